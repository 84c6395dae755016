# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps that lead to an outcome, in an order that is safe while jobs run."""

import contextlib
import os
import time
from functools import partial
from typing import Any, List, Mapping, Optional, Sequence

from ... import files
from ...change import Plan, Step
from ...errors import Findings, HpcError
from .. import processes, programs
from . import candidate, patterns, retiring, trying, undoing
from .outcome import Item, Outcome


def plan(planned: Plan, outcome: Outcome, params: Mapping[str, Any], findings: Findings) -> None:
    _plan_scripts(planned, outcome)
    trying.plan(planned, outcome, params, findings)
    _plan_removal(planned, outcome, params["delete_wait"], findings)


def _plan_scripts(planned: Plan, outcome: Outcome) -> None:
    """Add, then update, then retire, so that a pattern has a match at every moment."""
    changing = {path: item for path, item in sorted(outcome.items.items()) if item.before != item.after}
    new = [path for path, item in changing.items() if item.before is None]
    updated = [path for path, item in changing.items() if item.before and item.after]
    going = [path for path, item in changing.items() if item.after is None]
    if new:
        planned.steps.append(Step("add scripts", lambda: False, partial(_take_back, new, outcome)))
    for path in new:
        planned.steps.append(files.step(path, None, changing[path].after, partial(_disarm, path)))
    for path in updated + going:
        item = changing[path]
        _plan_backup(planned, path, item)
        if item.after:
            planned.steps.append(files.step(path, item.before, item.after))
        elif not item.is_leftover:
            planned.steps.append(files.step(path, item.before, retiring.no_op())._replace(what=f"retire {path}"))
    for path, item in changing.items():
        if item.after or not item.is_leftover:
            # A script that goes, or only changes its mode, may once have come from a vault.
            files.show(
                planned, path, item.before, item.after, files.hide if item.secret or not item.has_new_text else str
            )
            planned.paths[path] = item.after or retiring.no_op()
    revived = [path for path in updated if changing[path].is_leftover]
    planned.result.update(added=sorted(new + revived), updated=sorted(set(updated) - set(revived)))


def _plan_backup(planned: Plan, path: str, item: Item) -> None:
    if item.declared.backup and item.before and not item.is_leftover and (item.after is None or item.has_new_text):
        # Hidden, so that no pattern matches it.
        directory, name = os.path.split(path)
        backup = os.path.join(directory, f".{name}.{time.strftime('%Y%m%dT%H%M%S')}.{os.getpid()}~")
        copy = item.before._replace(mode=0o600) if item.before.kind == files.FILE else item.before
        planned.steps.append(files.step(backup, None, copy))
        planned.paths[backup] = copy
        planned.result["backups"].append(backup)


def _disarm(path: str) -> None:
    # A job may have listed the new script already. On a full disk this fails, and _take_back still deletes it.
    with contextlib.suppress(OSError):
        if os.path.lexists(path):
            files.put(path, retiring.no_op())


def _take_back(paths: Sequence[str], outcome: Outcome) -> None:
    staying = undoing.take_back(paths, outcome.patterns)
    if staying:
        raise HpcError(f"a job may need these, so they stay as scripts that do nothing: {', '.join(staying)}")


def _plan_removal(planned: Plan, outcome: Outcome, seconds: float, findings: Findings) -> None:
    going = sorted(path for path, item in outcome.items.items() if item.after is None)
    held: List[str] = []
    configured = None
    # A set that is present always keeps a match. One that is absent may take the last.
    may_take_last = any(not outcome.items[path].declared.present for path in going)
    if may_take_last and (processes.daemons() or programs.is_configured()):
        configured = programs.script_paths(candidate.conf_of_slurmd())
        held = _last_matches(outcome, going, configured)
    for path in held:
        findings.warn(path, "stays as a script that does nothing, until slurm.conf is seen not to need it")
    # One file that is absent may be a match of a pattern that only slurm.conf names.
    in_use = [*outcome.patterns, *(configured or [])]
    coming = [path for path, item in outcome.items.items() if item.after]
    first = retiring.first_to_run(going, in_use, coming).values()
    planned.result["retired"] = sorted({*held, *first}) if seconds else going
    deletable = sorted(set(going) - set(planned.result["retired"]))
    if deletable:
        _plan_deletion(planned, outcome, deletable, in_use, seconds)


def _last_matches(outcome: Outcome, going: Sequence[str], configured: Optional[Sequence[str]]) -> List[str]:
    """The no-ops that must stay because slurm.conf needs them. With the configuration unknown, any path may."""
    absent = [each.path for each in outcome.sets if not each.present]
    leaving, held = set(going), []
    for pattern in absent if configured is None else configured:
        added = [path for path, item in outcome.items.items() if item.after and patterns.matches(pattern, path)]
        matched = patterns.run_order(patterns.expand(pattern))
        if matched and not added and leaving.issuperset(matched):
            held.append(matched[0])
            leaving.remove(matched[0])
    return held


def _plan_deletion(planned: Plan, outcome: Outcome, paths: List[str], values: Sequence[str], seconds: float) -> None:
    """Delete the no-ops last: that cannot be undone, and may have to be left to a later run."""
    leftovers = [f"{path} is retired and not yet deleted" for path in paths if outcome.items[path].is_leftover]

    def delete() -> bool:
        if retiring.delete_when_quiet(paths, values, seconds):
            return True
        planned.result.update(removed=[], retired=sorted(planned.result["retired"] + paths))
        planned.paths.update(dict.fromkeys(paths, retiring.no_op()))
        planned.changes[:] = [change for change in planned.changes if change not in leftovers]
        return False

    planned.changes.extend(leftovers)
    planned.result["removed"] = paths
    planned.paths.update(dict.fromkeys(paths))
    planned.final.append(Step("delete the retired scripts", delete))
