# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The steps that lead to an outcome, in an order that is safe while jobs run."""

import contextlib
import os
import time
from functools import partial
from typing import List, Optional, Sequence

from ... import files
from ...change import Plan, Step
from ...errors import Findings, HpcError
from . import hazards, patterns, retiring, undoing
from .outcome import Item, Outcome


def plan_directories(plan: Plan, outcome: Outcome, findings: Findings) -> None:
    own = files.Entry(files.DIRECTORY, b"", 0o755, os.geteuid(), os.getegid())
    planned = set()
    for each in outcome.sets:
        if not each.present or patterns.is_pattern(each.directory):
            continue
        if each.scripts:
            files.plan_parents(plan, each.path, f"{each.place}path", findings)
        real = os.path.realpath(each.directory)
        if each.is_pattern and os.path.isdir(real) and not hazards.is_shared(each.directory) and real not in planned:
            planned.add(real)
            files.plan_entry(plan, real, files.read(real), own)


def plan_scripts(plan: Plan, outcome: Outcome) -> None:
    """Add, then update, then retire, so that a pattern has a match at every moment."""
    changing = {path: item for path, item in sorted(outcome.items.items()) if item.before != item.after}
    new = [path for path, item in changing.items() if item.before is None]
    updated = [path for path, item in changing.items() if item.before and item.after]
    going = [path for path, item in changing.items() if item.after is None]
    if new:
        plan.steps.append(Step("add scripts", lambda: False, partial(_take_back, new, outcome)))
    for path in new:
        plan.steps.append(files.step(path, None, changing[path].after, partial(_disarm, path)))
    for path in updated + going:
        item = changing[path]
        _plan_backup(plan, path, item)
        if item.after:
            plan.steps.append(files.step(path, item.before, item.after))
        elif not item.is_leftover:
            plan.steps.append(files.step(path, item.before, retiring.no_op())._replace(what=f"retire {path}"))
    for path, item in changing.items():
        if item.after or not item.is_leftover:
            # A script that goes, or only changes its mode, may once have come from a vault.
            files.show(plan, path, item.before, item.after, files.hide if item.secret or not item.has_new_text else str)
            plan.paths[path] = item.after or retiring.no_op()
    for item in outcome.items.values():
        if item.secret and item.after:
            files.note_secret(plan, item.after.content)
    revived = [path for path in updated if changing[path].is_leftover]
    plan.result.update(added=sorted(new + revived), updated=sorted(set(updated) - set(revived)))


def _plan_backup(plan: Plan, path: str, item: Item) -> None:
    if item.declared.backup and item.before and not item.is_leftover and (item.after is None or item.has_new_text):
        # Hidden, so that no pattern matches it.
        directory, name = os.path.split(path)
        backup = os.path.join(directory, f".{name}.{time.strftime('%Y%m%dT%H%M%S')}.{os.getpid()}~")
        copy = item.before._replace(mode=0o600) if item.before.kind == files.FILE else item.before
        plan.steps.append(files.step(backup, None, copy))
        plan.paths[backup] = copy
        plan.result["backups"].append(backup)


def _disarm(path: str) -> None:
    # A job may have listed the new script already. On a full disk this fails, and _take_back still deletes it.
    with contextlib.suppress(OSError):
        if os.path.lexists(path):
            files.put(path, retiring.no_op())


def _take_back(paths: Sequence[str], outcome: Outcome) -> None:
    staying = undoing.take_back(paths, outcome.patterns)
    if staying:
        raise HpcError(f"a job may need these, so they stay as scripts that do nothing: {', '.join(staying)}")


def last_matches(outcome: Outcome, going: Sequence[str], configured: Optional[Sequence[str]]) -> List[str]:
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


def plan_deletion(plan: Plan, outcome: Outcome, paths: List[str], values: Sequence[str], seconds: float) -> None:
    """Delete the no-ops last: that cannot be undone, and may have to be left to a later run."""
    leftovers = [f"{path} is retired and not yet deleted" for path in paths if outcome.items[path].is_leftover]

    def delete() -> bool:
        if retiring.delete_when_quiet(paths, values, seconds):
            return True
        plan.result.update(removed=[], retired=sorted(plan.result["retired"] + paths))
        plan.paths.update(dict.fromkeys(paths, retiring.no_op()))
        plan.changes[:] = [change for change in plan.changes if change not in leftovers]
        return False

    plan.changes.extend(leftovers)
    plan.result["removed"] = paths
    plan.paths.update(dict.fromkeys(paths))
    plan.final.append(Step("delete the retired scripts", delete))
