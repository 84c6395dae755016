# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the plans of Slurm's daemons have in common."""

import glob
import os
import re
import shutil
import time
from functools import partial
from typing import Any, Callable, Dict, List, Optional, Sequence, Set, Tuple

from .. import files, values
from ..change import Plan
from ..entry import Params
from ..errors import Findings
from ..systemd import overhear, systemctl
from ..systemd.restart import Watch
from ..systemd.unit import Unit
from . import auth, installed, programs
from .conf import compare, includes, keys, nodes, table, text
from .conf.declaration import Declaration, declare_for_roles
from .conf.text import Line, setting

#: Both daemons give up when they start before the network or the controller, and their packaged units let them.
RETRY = {"Restart": "on-failure", "RestartSec": 5}
#: How much of the journal and of a log is searched for complaints, and how many are quoted.
JOURNAL_LINES, LOG_BYTES, QUOTED_LINES = 300, 256 * 1024, 8
_COMPLAINT = re.compile(r"\b(?:(?:fatal|error): |(?:unrecognized|invalid) option ).*")

#: Raises HpcError unless the daemon answers.
Ping = Callable[[], object]


def declare(params: Params, findings: Findings, site: Optional[Declaration]) -> Declaration:
    """The checks that need no host. ``site`` spares a caller with many hosts the rendering of the files."""
    site = site or declare_for_roles(params, findings)
    values.seconds(params, "wait", findings)
    auth.declare(params, site.path, site.lines if params["manage_config"] else [], findings)
    return site


def watch(ping: Ping, seconds: float, lines: Sequence[Line] = ()) -> Watch:
    return Watch(partial(programs.why_silent, ping), seconds, settle=0, complaints=partial(complaints, lines=lines))


def complaints(unit: str, since: float, lines: Sequence[Line] = ()) -> List[str]:
    """The last ``fatal:`` and ``error:`` lines of slurmctld or slurmd since a time, from its log file and the journal.

    ``lines`` name log files beside that of this host's slurm.conf. A failed change may have moved the log.
    """
    name = unit.partition(".")[0]
    known = [*lines, *(line for path in programs.CONFIGURATIONS for line in includes.load(path))]
    patterns = {re.sub("%[hn]", "*", glob.escape(path)) for path in text.values(known, f"{name}logfile")}
    logged = systemctl.journal(f"{name}.service", since, JOURNAL_LINES)
    for paths in map(glob.glob, sorted(patterns)):
        # With %h or %n, a shared directory has the logs of all nodes.
        own = [path for path in paths if len(paths) == 1 or nodes.own_names() & set(re.split(r"[/._-]", path))]
        logged += [line for path in own for line in _logged(path, since)]
    # With no log file, an older daemon's own lines never reach the journal.
    if not any("fatal: " in line for line in logged) and (installed.version() or keys.NEWEST) < keys.FULL_RECONFIGURE:
        logged += overhear.last_words(f"{name}.service")
    found = [words.strip() for line in logged for words in _COMPLAINT.findall(line)]
    telling = sorted(dict.fromkeys(found), key=lambda words: words.startswith("fatal"))
    return [text.without_secrets(words) for words in telling[-QUOTED_LINES:]]


def _logged(path: str, since: float) -> List[str]:
    """A log's lines since a time. Under a LogTimeFormat with no year, its last few if it was written since."""
    try:
        if not os.path.isfile(path) or os.path.getmtime(path) < since - 1:
            return []
        with open(path, "rb") as handle:
            handle.seek(max(0, os.path.getsize(path) - LOG_BYTES))
            lines = handle.read().decode("utf-8", "replace").splitlines()
    except OSError:
        return []
    start = time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(since)) + f".{int(since % 1 * 1000):03d}"
    stamped = [(stamp, line) for line in lines for stamp in re.findall(r"^\[(\d{4}-[\d-]+T[\d:.]+)", line)]
    return [line for stamp, line in stamped if stamp >= start[: len(stamp)]] if stamped else lines[-QUOTED_LINES:]


def announce(plan: Plan, name: str, restarted: bool) -> None:
    """Tell of a restart in the result, the changes and the diff."""
    plan.result["restarted"] = restarted
    if restarted:
        plan.changes.append(f"{name} needs a restart")
        plan.diffs.append({"before_header": name, "after_header": name, "before": "runs\n", "after": "restarts\n"})


def report_stale(plan: Plan, place: str, phrase: str, cure: str, findings: Findings) -> None:
    """Tell of drift that this run does not fix. It is no change, or every run would have one."""
    plan.facts["stale"].append(phrase)
    findings.warn(place, f"{phrase}; {cure}")


def same_file(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def plan_way_to(plan: Plan, conf: str, findings: Findings) -> None:
    """Every user's commands read slurm.conf. Its own directory is opened for that, but none above it."""
    directory = own = os.path.realpath(os.path.dirname(conf))
    while directory != "/":
        current = files.read(directory)
        if current and current.kind == files.DIRECTORY and directory == own:
            files.plan_entry(plan, directory, current, current._replace(mode=current.mode | 0o011))
        elif current and not current.mode & 0o001:
            findings.warn("path", f"ordinary users cannot reach {conf}, as {directory} has mode {current.mode:04o}")
        directory = os.path.dirname(directory)


def facts(site: Declaration, old: List[Line], new: List[Line], unit: Unit, new_key: bool = False) -> Dict[str, Any]:
    """What a change to the whole cluster must know of a daemon."""
    changed, user, unknown = compare.changed_keys(old, new), setting(new, "slurmuser", "root"), Findings()
    uid = values.user_id(user, "", unknown)
    changed |= {keys.NEW_KEY} if new_key else set()
    of_nodes = (site.path_of(name) for name, each in site.beside.items() if each.file.reach >= table.NODE)
    return {
        "running": unit.state.active,
        "configured": bool(old),
        "conf_changes": bool(changed) or not unit.plan.paths.keys().isdisjoint(of_nodes),
        "names_other_scripts": bool(old and _scripts(new) - _scripts(old)),
        "cuts_off": sorted(keys.REJOIN[key] for key in changed if old and key in keys.REJOIN),
        "slurm_user": [user, None if unknown.faults else uid],
    }


def _scripts(lines: List[Line]) -> Set[Tuple[str, str]]:
    return {(line.key, line.value) for line in lines if line.key in {*keys.NODE_SCRIPTS, *keys.CONTROLLER_SCRIPTS}}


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
