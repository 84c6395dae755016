# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The files in a PBS server's home directory: reading them, and planning their change."""

import os
import socket
from typing import Any, Dict, Optional

from .. import files, scripts
from ..change import Plan
from ..errors import Findings
from . import settings
from .client import Client, pbs_conf, pbs_conf_path
from .settings import Settings
from .table import OPENPBS, TORQUE

USUAL = {TORQUE: "/var/spool/torque", OPENPBS: "/var/spool/pbs"}
OTHERS_WRITE, ALL_READ, ALL_RUN = 0o022, 0o444, 0o555


def locate(client: Client) -> str:
    found = client.about().get("HomeDir") if client.flavor == TORQUE else pbs_conf().get("PBS_HOME")
    return os.path.normpath(found or USUAL[client.flavor])


def _read(path: str) -> Optional[files.Entry]:
    return files.read(os.path.realpath(path))


def _text(path: str) -> str:
    entry = _read(path)
    return os.fsdecode(entry.content) if entry else ""


def variables(home: str, flavor: str) -> Dict[str, Any]:
    """The role's variables for the files that are there."""
    found: Dict[str, Any] = {"pbsserver_env": settings.read_environment(_text(f"{home}/pbs_environment"))}
    if flavor == TORQUE and settings.filter_path(_text(f"{home}/torque.cfg")) == f"{home}/submit_filter":
        found["pbsserver_submitfilter"] = _text(f"{home}/submit_filter")
    return {name: value for name, value in found.items() if value}


class Home:
    """Plans the files. Each method says whether what a daemon reads will change."""

    def __init__(self, plan: Plan, path: str, flavor: str, wanted: Settings, findings: Findings) -> None:
        self.plan, self.path, self.flavor, self.wanted, self.findings = plan, path, flavor, wanted, findings

    def _write(self, path: str, content: bytes, place: str, needs: int = 0) -> bool:
        """Keep the file's owner and mode, as far as they work: PBS refuses one that others may write."""
        path = os.path.realpath(path)
        current = files.read(path) or files.Entry(files.FILE, b"", 0o644, os.geteuid(), os.getegid())
        entry = current._replace(kind=files.FILE, content=content, mode=current.mode & ~OTHERS_WRITE | needs)
        files.plan_path(self.plan, path, entry, place, self.findings)
        return content != current.content

    def environment(self) -> bool:
        if not self.wanted.env:
            return False
        path = f"{self.path}/pbs_environment"
        text = _text(path)
        if settings.read_environment(text) != self.wanted.env:
            text = settings.environment_text(self.wanted.env)
        return self._write(path, os.fsencode(text), "env")

    def server_name(self) -> bool:
        name = self.wanted.server_name
        if not name:
            return False
        path = f"{self.path}/server_name" if self.flavor == TORQUE else pbs_conf_path()
        text = _text(path)
        if self.flavor == OPENPBS:
            text = settings.with_server(text, name)
        elif text.strip() != name:
            text = name + "\n"
        changed = self._write(path, os.fsencode(text), "server_name", ALL_READ)
        for host in (entry.partition(":")[0] for entry in name.split(",") if changed):
            try:
                socket.gethostbyname(host)
            except (OSError, UnicodeError):
                self.findings.missing("server_name", f"{host} does not resolve, so no command would find the server")
        return changed

    def submit_filter(self) -> None:
        """qsub reads both files anew for each job. It rejects all jobs while torque.cfg names a missing filter."""
        script, config = f"{self.path}/submit_filter", f"{self.path}/torque.cfg"
        content = self.wanted.submitfilter
        if content and self._write(script, content, "submitfilter", ALL_RUN):
            scripts.check({"submitfilter": content}, self.findings)
        if self.wanted.ignoretorquecfg:
            return
        before = _text(config)
        after = settings.with_filter(before, script) if content else settings.without_our_filter(before, script)
        if content or after != before:
            # A user who cannot read torque.cfg silently skips the filter.
            self._write(config, os.fsencode(after), "submitfilter", ALL_READ)
        if not content and after != before and settings.filter_path(after) != script:
            files.plan_entry(self.plan, script, files.read(script), None)
