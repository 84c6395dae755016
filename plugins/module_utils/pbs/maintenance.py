# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""PBS's side of a campaign. A file on the server has each node's progress, and the closures that OpenPBS forgets."""

import contextlib
import os
import re
import time
from typing import Dict, List, Sequence

from .. import records, runtime
from ..campaign import PREFIX, Job, Node
from ..campaign_pass import Json, Scheduler
from ..errors import HpcError
from . import aftermath, daemons, home, moms, trial
from .client import connect
from .datatypes import FREE, OFFLINE, host_key
from .moms import Mom
from .state import Attributes
from .table import OPENPBS, TORQUE

FORMAT = 1
#: A job in another state has processes on its nodes, or will again.
NOT_STARTED = set("QHWTCFX")
SUSPENDED = set("SU")


def _seconds(duration: str) -> int:
    return sum(int(part) * 60**power for power, part in enumerate(reversed(re.findall(r"\d+", duration))))


def job_of(name: str, job: Attributes, now: float) -> Job:
    is_suspended, limit = job["job_state"] in SUSPENDED, job.get("Resource_List.walltime")
    end = now + _seconds(limit) - _seconds(job.get("resources_used.walltime", "")) if limit else None
    return Job(name.partition(".")[0], None if is_suspended else end, is_suspended)


def node_of(mom: Mom, jobs: List[Job], flavor: str, progress: str, is_server: bool) -> Node:
    """Where an operator has closed some of a host's vnodes, the whole host is theirs."""
    offline = [node for node in mom.vnodes.values() if OFFLINE in moms.flags(node)]
    notes = [moms.note(node) for node in offline]
    reason = next((note for note in notes if not note.startswith(mom.hold)), "".join(notes[:1]))
    is_closed = bool(offline) and (len(offline) == len(mom.vnodes) or not reason.startswith(mom.hold))
    unfit = "is the server's own node" if is_server else "is down" if mom.is_away and not offline else ""
    has_jobs = any(node.get("jobs") or node.get("maintenance_jobs") for node in mom.vnodes.values())
    # OpenPBS's scheduler resumes no job on an offline node.
    stalls = flavor == OPENPBS and any(job.is_suspended for job in jobs)
    return Node(is_closed, reason, progress, unfit, has_jobs or bool(jobs), tuple(jobs), stalls)


class Pbs(Scheduler):
    def __init__(self, request: Json) -> None:
        self._client, self._campaign = connect(request["client"]), request["campaign"]
        given = request["trial"]
        self._settings = trial.Settings(given["user"], given["options"], given["timeout"])
        self._path = os.path.join(runtime.state_directory(), f"campaign-{self._campaign}.json")
        self._moms: Dict[str, Mom] = {}
        self._own = {host_key(name) for name in (self._client.caller.host, self._client.state().server_name)}
        self._load()

    def _load(self) -> None:
        """``closed`` has each node's reason, and ``notes`` what its vnodes' notes were before."""
        empty = {"format": FORMAT, "progress": {}, "closed": {}, "notes": {}, "server": "", "scheduling": None}
        self._kept: Json = records.load(self._path, empty)

    def _save(self) -> None:
        records.save(self._path, self._kept)

    def _server(self) -> str:
        """Changes with each start of a server that forgets."""
        if self._client.flavor != OPENPBS:
            return ""
        return f"{runtime.boot_id()} {daemons.SERVER.pid(home.locate(self._client))}"

    def _read(self) -> Dict[str, Mom]:
        self._moms = moms.of(self._client.state()["node"], f"{PREFIX}{self._campaign}:")
        return self._moms

    def nodes(self) -> Dict[str, Node]:
        self._load()
        self._read()
        jobs: Dict[str, List[Job]] = {}
        now = time.time()
        for name, job in self._client.all_jobs().items():
            hosts = {host_key(each.partition("/")[0]) for each in job.get("exec_host", "").split("+")}
            for host in hosts if job["job_state"] not in NOT_STARTED else ():
                jobs.setdefault(host, []).append(job_of(name, job, now))
        return {name: self._node(mom, jobs.get(name, [])) for name, mom in self._moms.items()}

    def _node(self, mom: Mom, jobs: List[Job]) -> Node:
        return node_of(mom, jobs, self._client.flavor, self._kept["progress"].get(mom.name, ""), mom.name in self._own)

    def names(self) -> Dict[str, List[str]]:
        return {name: [next(iter(mom.vnodes.values())).get("Mom", name)] for name, mom in self._moms.items()}

    def _vnodes(self, names: Sequence[str]) -> Dict[str, Attributes]:
        return {vnode: node for name in names for vnode, node in self._moms[name].vnodes.items()}

    def close(self, names: Sequence[str], reason: str) -> None:
        vnodes = self._vnodes(names)
        own = {name: moms.note(node) for name, node in vnodes.items() if not moms.note(node).startswith(PREFIX)}
        self._kept["notes"].update((name, note) for name, note in own.items() if note)
        self._kept["closed"].update(dict.fromkeys(names, reason))
        self._kept["server"] = self._kept["server"] or self._server()
        self._save()
        aftermath.set_state(self._client, vnodes, OFFLINE, dict.fromkeys(vnodes, moms.as_note(reason)))

    def open(self, names: Sequence[str]) -> None:
        vnodes = self._vnodes(names)
        aftermath.set_state(self._client, vnodes, FREE, {name: self._kept["notes"].pop(name, "") for name in vnodes})
        self._kept["closed"] = {name: reason for name, reason in self._kept["closed"].items() if name not in names}
        self._save()

    def note(self, names: Sequence[str], progress: str) -> None:
        if names:
            self._kept["progress"].update(dict.fromkeys(names, progress))
            self._save()

    def recover(self) -> None:
        """Unless the server has restarted or a test was cut short, a node that is open was opened by an operator."""
        self._load()
        known, was_testing = self._read(), self._kept["scheduling"] is not None
        forgot = was_testing or self._kept["server"] != self._server()
        opened: Dict[str, List[str]] = {}
        for name, reason in list(self._kept["closed"].items()):
            if forgot and name in known and not self._node(known[name], []).closed:
                opened.setdefault(reason, []).append(name)
            elif name not in known or not known[name].is_held:
                del self._kept["closed"][name]
                self._save()
        for reason, names in opened.items():
            self.close(names, reason)
        if was_testing:
            self._client.batch([f"set server scheduling = {self._kept['scheduling']}"])
        if forgot and os.path.exists(self._path):
            self._kept.update(server=self._server(), scheduling=None)
            self._save()

    def test(self, names: Sequence[str], command: str) -> Dict[str, str]:
        """qrun starts the job on the closed node. Torque needs it open for that moment, with scheduling off."""

        def away() -> List[str]:
            with contextlib.suppress(HpcError):
                self._read()
            return [name for name in names if self._moms[name].is_away]

        runtime.wait_until(lambda: not away(), self._settings.timeout, 1)
        failures = dict.fromkeys(away(), "its MoM is down")
        ours = [name for name in names if name not in failures and self._moms[name].is_held]
        if self._client.flavor == TORQUE:
            self._kept["scheduling"] = self._client.state()["server"][""].get("scheduling", "False")
            self._save()
        tried = (
            trial.Trial(self._client, self._settings, command, f"{PREFIX}{self._campaign}:").run(ours) if ours else []
        )
        self._kept["scheduling"] = None
        self._save()
        good = {each.node for each in tried if each.has_run}
        said = {each.node: "the test job" + str(each).partition("trial job")[2] for each in tried}
        return {name: failures.get(name) or said.get(name, "no test job ran") for name in names if name not in good}
