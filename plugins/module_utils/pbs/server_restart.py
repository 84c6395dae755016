# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Restarting an OpenPBS server, and not its unit, which would kill the jobs of this host's MoM.

The server forgets offline states and comments, so they wait in a file, with scheduling off, until they are back.
"""

import os
from typing import Any, Dict, List

from .. import files, records, runtime
from ..errors import HpcError
from ..systemd import systemctl
from . import daemons, moms
from .client import Client
from .datatypes import OFFLINE, is_offline
from .schema import Schema
from .state import State
from .target import Change
from .transaction import Transaction

LAUNCH_SECONDS = 60
#: A job that is being handed to its MoM. A restart would requeue it.
LAUNCHING = "41"


def _path() -> str:
    return os.path.join(runtime.state_directory(), "pbs-server-restart.json")


def is_unfinished() -> bool:
    return os.path.exists(_path())


def _forgotten(state: State) -> Dict[str, Any]:
    """The comment of a node that is merely down is the server's own."""
    nodes = {name: node for name, node in state["node"].items() if is_offline(node["state"])}
    noted = {k: v for k, v in state["node"].items() if "comment" in v and not moms.AWAY.intersection(moms.flags(v))}
    return {
        "format": 1,
        "node": {
            name: {**({"state": OFFLINE} if name in nodes else {}), "comment": node.get("comment", "")}
            for name, node in {**noted, **nodes}.items()
        },
        "queue": {name: {"comment": queue["comment"]} for name, queue in state["queue"].items() if "comment" in queue},
        "server": {"": {"scheduling": state["server"][""].get("scheduling", "False")}},
    }


class ServerRestart:
    def __init__(self, client: Client, home: str, unit: str, seconds: float) -> None:
        self.client, self.home, self.unit, self.seconds = client, home, unit, seconds
        self._has_stopped = False

    def restart(self) -> None:
        if self.client.answers():
            self._quieten()
        self._has_stopped = True
        for daemon in (daemons.SCHED, daemons.SERVER):
            daemon.stop(self.home, self.seconds)
        self.start()

    def take_back(self) -> None:
        """A server that was never stopped only needs its scheduling again."""
        if self._has_stopped:
            self.restart()
        else:
            self.start()

    def start(self) -> None:
        """Start the daemons that are missing, and put back what a restart has lost."""
        daemons.start_missing(self.unit, self.home, self.seconds)
        runtime.wait_until(lambda: self.client.answers() or not systemctl.state(self.unit).active, self.seconds, 0.5)
        self.client.state()["server"]
        kept = records.load(_path())
        if kept:
            self._put_back(kept)
            files.put(_path(), None)
        if not runtime.wait_until(lambda: not daemons.dead(self.home, daemons.SCHED, daemons.COMM), 10):
            dead = " and ".join(daemons.dead(self.home, daemons.SCHED, daemons.COMM))
            raise HpcError(f"{dead} did not stay up; see the logs under {self.home}")

    def _quieten(self) -> None:
        """Since a killed run, an operator may have closed more nodes, or the server forgotten some."""
        now = _forgotten(self.client.state())
        earlier = records.load(_path(), now)
        nodes = {name: {**earlier["node"].get(name, {}), **each} for name, each in now["node"].items()}
        merged = {**earlier, "node": {**earlier["node"], **nodes}, "queue": {**earlier["queue"], **now["queue"]}}
        records.save(_path(), merged)
        self.client.batch(["set server scheduling = false"])

        def is_quiet() -> bool:
            return all(job.get("substate") != LAUNCHING for job in self.client.state()["job"].values())

        if not runtime.wait_until(is_quiet, LAUNCH_SECONDS, 1):
            raise HpcError(f"a job has been starting for {LAUNCH_SECONDS} seconds, and a restart would requeue it")

    def _put_back(self, kept: Dict[str, Any]) -> None:
        state = self.client.state()
        for kinds in (("node", "queue"), ("server",)):
            changes: List[Change] = [
                Change(kind, name, state[kind][name], {key: value for key, value in writes.items() if value})
                for kind in kinds
                for name, writes in kept[kind].items()
                if name in state[kind]
            ]
            Transaction(self.client, Schema(state), changes).apply()
