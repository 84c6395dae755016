# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Creating Torque's database, which ``pbs_server -t create`` does by wiping the queues, jobs and nodes."""

import os
from typing import Dict, List, Optional

from .. import commands, files, runtime
from ..change import Plan, Step
from ..errors import Findings, HpcError
from ..systemd import systemctl
from .client import Client

#: The creating server runs under this name, so that the next run can stop it if this one is killed.
UNIT = "batchyard-pbs-create.service"


def _files(directory: str) -> List[str]:
    def fail(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):
            raise error

    return [
        os.path.join(parent, name) for parent, _directories, names in os.walk(directory, onerror=fail) for name in names
    ]


def _holds_data(path: str) -> bool:
    name = os.path.basename(path)
    if name != "nodes":
        return name != "server.lock" and os.path.getsize(path) > 0
    # A fresh installation has a nodes file of comments.
    with open(path, "rb") as handle:
        return any(line.strip() and not line.lstrip().startswith(b"#") for line in handle)


class Database:
    def __init__(self, client: Client, home: str, seconds: float) -> None:
        self.client, self.home, self.seconds = client, home, seconds
        self.directory = f"{home}/server_priv"

    def plan(self, plan: Plan, findings: Findings) -> bool:
        """For a server whose unit is not running. Says whether the database is still to be made or finished."""
        if systemctl.state(UNIT).running:
            plan.changes.append("the creation of Torque's database is not finished")
            plan.steps.append(Step("finish Torque's database", self._finish))
            return True
        serverdb = f"{self.directory}/serverdb"
        found = _files(self.directory)
        if serverdb in found and os.path.getsize(serverdb):
            return False
        data = sorted(path for path in found if _holds_data(path))
        if not os.path.isdir(self.directory):
            findings.missing("pbsroot", f"{self.directory} does not exist; is Torque's server installed there?")
        elif data:
            findings.fault(
                "",
                f"{serverdb} is missing or empty, but server_priv is not: it holds {data[0]}. A new database would "
                "wipe the queues, jobs and nodes there, so restore serverdb from a backup, or move those files away",
            )
        before = {path: files.read(path) for path in found if not data}
        plan.changes.append("Torque has no database")
        plan.steps.append(Step("create Torque's database", self._create, lambda: self._remove(before)))
        return True

    def _create(self) -> None:
        beside = [os.path.join(os.path.dirname(self.client.binpath), "sbin"), self.client.binpath]
        program = commands.find("pbs_server", beside)
        if not program:
            raise HpcError("there is no pbs_server on this host")
        commands.check(
            ["systemd-run", "--collect", f"--unit={UNIT}", program, "-F", "-f", "-t", "create", "-d", self.home]
        )
        self._finish()

    def _finish(self) -> None:
        runtime.wait_until(lambda: self.client.answers() or not systemctl.state(UNIT).running, self.seconds, 0.25)
        if not (systemctl.state(UNIT).running and self.client.answers()):
            raise HpcError(
                f"pbs_server -t create did not come up; see journalctl -u {UNIT} and {self.home}/server_logs"
            )
        systemctl.do("stop", UNIT, seconds=self.seconds)

    def _remove(self, before: Dict[str, Optional[files.Entry]]) -> None:
        systemctl.run("stop", UNIT, seconds=self.seconds)
        for path in {*_files(self.directory), *before}:
            files.put(path, before.get(path))
