# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the plans of slurmctld and slurmd have in common."""

import glob
import os
import shutil
from functools import partial
from typing import Callable, Iterator, List, Optional

from .. import files
from ..change import Plan
from ..errors import Finding, Findings, HpcError
from ..systemd.restart import Watch
from .conf import includes, keys
from .conf.text import Line

#: Both daemons give up when they start before the network or the controller, and their packaged units let them.
RETRY = {"Restart": "on-failure", "RestartSec": 5}

#: Raises HpcError unless the daemon answers.
Ping = Callable[[], object]


def why_silent(ping: Ping) -> Optional[str]:
    """Why the daemon does not answer, or None if it does."""
    try:
        ping()
    except HpcError as error:
        return str(error)
    return None


def watch(ping: Ping, seconds: float) -> Watch:
    return Watch(ready=partial(why_silent, ping), seconds=seconds, settle=0)


def site_written(path: str, findings: Findings) -> List[Line]:
    """The lines of a slurm.conf that the roles do not manage."""
    if not os.path.isfile(path):
        findings.missing("slurm_manage_config", f"is false, so {path} must be there before the role runs")
    return includes.load(path)


def scripts_without_match(lines: List[Line], kinds: keys.Spellings, check_mode: bool) -> Iterator[Finding]:
    consequence = " yet; an earlier task must install it" if check_mode else ", so every job would fail"
    for line in lines:
        if line.key in kinds and line.value.startswith("/") and not glob.glob(line.value):
            yield Finding(line.place, f"nothing on this host matches {line.value}{consequence}")


def plan_directory(plan: Plan, path: str, wanted: files.Entry, place: str, findings: Findings) -> None:
    """Plan a directory that a daemon fills. Undoing a new one also removes what the failed start left in it."""
    files.plan_path(plan, path, wanted, place, findings, undo=None if os.path.lexists(path) else partial(_remove, path))


def _remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)


def plan_log_directory(plan: Plan, log_file: str, uid: int, gid: int, findings: Findings) -> None:
    """A daemon does not make the directory of its log. One that exists is left as it is."""
    directory = os.path.dirname(log_file)
    if directory.startswith("/") and "%" not in directory and not os.path.isdir(directory):
        plan_directory(plan, directory, files.Entry(files.DIRECTORY, b"", 0o755, uid, gid), log_file, findings)
