# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the plans of slurmctld and slurmd have in common."""

import os
import shutil
from functools import partial
from typing import Any, Callable, Dict, List, Optional

from .. import files, values
from ..change import Plan
from ..errors import Findings, HpcError
from ..systemd.restart import Watch
from ..systemd.unit import Unit
from .conf import compare, includes, keys
from .conf.text import Line, setting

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


def facts(old: List[Line], new: List[Line], unit: Unit) -> Dict[str, Any]:
    """What a change to the whole cluster must know of a daemon."""
    changed, user, unknown = compare.changed_keys(old, new), setting(new, "slurmuser", "root"), Findings()
    uid = values.user_id(user, "", unknown)
    return {
        "running": unit.state.active,
        "configured": bool(old),
        "conf_changes": bool(changed),
        "cuts_off": sorted(keys.REJOIN[key] for key in changed if old and key in keys.REJOIN),
        "slurm_user": [user, None if unknown.faults else uid],
    }


def site_written(path: str, findings: Findings) -> List[Line]:
    """The lines of a slurm.conf that the roles do not manage."""
    if not os.path.isfile(path):
        findings.missing("slurm_manage_config", f"is false, so {path} must be there before the role runs")
    return includes.load(path)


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
