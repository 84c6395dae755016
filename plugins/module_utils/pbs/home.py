# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The files in PBS's home directory: reading them, and planning their change."""

import contextlib
import os
from typing import Any, Dict, List, Optional

from .. import files, scripts
from ..change import Plan
from ..errors import Findings
from . import lines, logs, settings
from .client import Client, look_up, pbs_conf, pbs_conf_path
from .sched_config import key_of, resources
from .settings import Settings
from .table import OPENPBS, TORQUE

USUAL = {TORQUE: "/var/spool/torque", OPENPBS: "/var/spool/pbs"}
OTHERS_WRITE, ALL_READ, ALL_RUN = 0o022, 0o444, 0o555


def locate(client: Client) -> str:
    found = client.about().get("HomeDir") if client.flavor == TORQUE else pbs_conf().get("PBS_HOME")
    return os.path.normpath(found or USUAL[client.flavor])


def _read(path: str) -> Optional[files.Entry]:
    return files.read(os.path.realpath(path))


def text(path: str) -> str:
    entry = _read(path)
    return os.fsdecode(entry.content) if entry else ""


def write(plan: Plan, path: str, content: bytes, place: str, findings: Findings, needs: int = 0) -> bool:
    """Keep the file's owner and mode, as far as they work: PBS refuses one that others may write."""
    path = os.path.realpath(path)
    current = files.read(path) or files.Entry(files.FILE, b"", 0o644, os.geteuid(), os.getegid())
    entry = current._replace(kind=files.FILE, content=content, mode=current.mode & ~OTHERS_WRITE | needs)
    files.plan_path(plan, path, entry, place, findings)
    return content != current.content


def sched_config(client: Client) -> str:
    return f"{locate(client)}/sched_priv/sched_config"


def scheduled(client: Client) -> List[str]:
    """The resources that OpenPBS's scheduler heeds, as far as the caller can see."""
    with contextlib.suppress(PermissionError):
        return resources("resources", lines.by_key(text(sched_config(client)), key_of).get("resources", []))
    return []


def variables(home: str, flavor: str) -> Dict[str, Any]:
    """The role's variables for the files that are there."""
    found: Dict[str, Any] = {"pbsserver_env": settings.read_environment(text(f"{home}/pbs_environment"))}
    if flavor == TORQUE and settings.filter_path(text(f"{home}/torque.cfg")) == f"{home}/submit_filter":
        found["pbsserver_submitfilter"] = text(f"{home}/submit_filter")
    return {name: value for name, value in found.items() if value}


def logs_of(path: str, daemon: str) -> str:
    """The newest log of a daemon, or nothing if it has never run."""
    return logs.mark(f"{path}/{daemon}_logs")[0]


def server_name(path: str, flavor: str) -> str:
    return text(f"{path}/server_name").strip() if flavor == TORQUE else pbs_conf().get("PBS_SERVER", "")


def check_resolves(servers: str, place: str, findings: Findings) -> None:
    for host in (entry.partition(":")[0] for entry in servers.split(",") if entry):
        if not look_up("host", host):
            findings.missing(place, f"{host} does not resolve, so no command would find the server")


class Home:
    """Plans the files. Each method says whether what a daemon reads will change."""

    def __init__(self, plan: Plan, path: str, flavor: str, wanted: Settings, findings: Findings) -> None:
        self.plan, self.path, self.flavor, self.wanted, self.findings = plan, path, flavor, wanted, findings

    def _write(self, path: str, content: bytes, place: str, needs: int = 0) -> bool:
        return write(self.plan, path, content, place, self.findings, needs)

    def environment(self) -> bool:
        if not self.wanted.env:
            return False
        path = f"{self.path}/pbs_environment"
        held = text(path)
        if settings.read_environment(held) != self.wanted.env:
            held = settings.environment_text(self.wanted.env)
        return self._write(path, os.fsencode(held), "env")

    def server_name(self) -> bool:
        name = self.wanted.server_name
        if not name:
            return False
        path = f"{self.path}/server_name" if self.flavor == TORQUE else pbs_conf_path()
        held = text(path)
        if self.flavor == OPENPBS:
            held = settings.with_server(held, name)
        elif held.strip() != name:
            held = name + "\n"
        changed = self._write(path, os.fsencode(held), "server_name", ALL_READ)
        check_resolves(name if changed else "", "server_name", self.findings)
        return changed

    def submit_filter(self, role: str = "pbsserver") -> bool:
        """qsub reads both files anew for each job. It rejects all jobs while torque.cfg names a missing filter."""
        script, config = f"{self.path}/submit_filter", f"{self.path}/torque.cfg"
        content, steps = self.wanted.submitfilter, len(self.plan.steps)
        if content and self._write(script, content, "submitfilter", ALL_RUN):
            scripts.check({"submitfilter": content}, self.findings)
        if self.wanted.ignoretorquecfg:
            return len(self.plan.steps) > steps
        before = text(config)
        after = (settings.with_filter if content else settings.without_our_filter)(before, script, role)
        if content or after != before:
            # A user who cannot read torque.cfg silently skips the filter.
            self._write(config, os.fsencode(after), "submitfilter", ALL_READ)
        if not content and after != before and settings.filter_path(after) != script:
            files.plan_entry(self.plan, script, files.read(script), None)
        return len(self.plan.steps) > steps
