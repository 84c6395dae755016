# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Putting scripts back as an earlier run found them, in an order that is safe while jobs run."""

import contextlib
import os
from functools import partial
from typing import List, Mapping, Optional, Sequence

from ... import files
from ...change import Plan, Step
from ...errors import HpcError
from .. import reservation
from ..conf import keys
from . import candidate, holding, retiring
from .outcome import UNTRIED
from .patterns import expand, run_order

UNDO_WAIT_SECONDS = 10


def plan_undo(plan: Plan, before: Mapping[str, Optional[files.Entry]], patterns: Sequence[str]) -> None:
    """Plan that each path holds its former entry again. ``patterns`` are the planner's ``facts["patterns"]``.

    A script that cannot be deleted safely stays as a no-op, and ``plan.result["retired"]`` then lists it.
    """
    now = {path: files.read(path) for path in sorted(before)}
    going = {path: entry for path, entry in now.items() if entry and before[path] is None}
    directories = [path for path, entry in going.items() if entry.kind == files.DIRECTORY]
    # A backup is hidden, so no job has listed it.
    hidden = [path for path in going if os.path.basename(path).startswith(".") and path not in directories]
    scripts = sorted(going.keys() - {*directories, *hidden})
    # What is missing comes first, parents before their files, so that a pattern has a match at every moment.
    for path in sorted((path for path in now if path not in going), key=lambda path: now[path] is not None):
        files.plan_entry(plan, path, now[path], before[path], files.hide)
    for path in hidden:
        files.plan_entry(plan, path, now[path], None, files.hide)
    for path in scripts:
        plan.steps.append(files.step(path, now[path], retiring.no_op())._replace(what=f"retire {path}"))
    for path in scripts + directories:
        files.show(plan, path, now[path], None, files.hide)
    plan.result.setdefault("retired", [])
    if scripts or directories:
        plan.final.append(Step("delete the retired scripts", partial(_delete, plan, scripts, directories, patterns)))
    if UNTRIED.is_set() and plan.changed:
        # The marker stays, as the former scripts may be untried too.
        plan.final.append(Step("release the node", holding.release_left))


def take_back(paths: Sequence[str], values: Sequence[str]) -> List[str]:
    """Delete the no-ops that stand for scripts which were added, and return those that must stay."""
    added = [path for path in paths if os.path.lexists(path)]
    if not added:
        return []
    node = candidate.this_node()
    named = node.settings(*keys.NODE_SCRIPTS) if node.state != candidate.NO_SLURMD else []
    values = [*values, *named]
    matches = (run_order(expand(value)) for value in named)
    staying = {matched[0] for matched in matches if matched and set(added).issuperset(matched)}
    first = retiring.first_to_run(added, values)
    with contextlib.ExitStack() as stack:
        unused = _hold(node, stack, values) if first else []
        staying.update(path for pattern, path in first.items() if pattern not in unused)
        going = [path for path in added if path not in staying]
        return sorted(staying) if retiring.delete_when_quiet(going, values, UNDO_WAIT_SECONDS) else added


def _hold(node: candidate.Candidate, stack: contextlib.ExitStack, values: Sequence[str]) -> Sequence[str]:
    """Keep jobs from starting here for a moment, and return the patterns that slurmd then does not run."""
    name = f"batchyard-undo-{node.name}"

    def release() -> None:
        with contextlib.suppress(HpcError):
            reservation.release(name, node.conf)

    with contextlib.suppress(HpcError):
        if node.slurm_state:
            reservation.hold(name, node.name, "root", 3 * UNDO_WAIT_SECONDS, node.conf)
            stack.callback(release)
            epilogs = node.settings("epilog") if candidate.time_left(node) else None
            return values if epilogs is None else [each for each in node.settings("prolog") if each not in epilogs]
    return []


def _delete(plan: Plan, scripts: List[str], directories: List[str], values: Sequence[str]) -> None:
    staying = take_back(scripts, values)
    plan.result["retired"] += staying
    for path in reversed(directories):
        if not os.listdir(path):
            os.rmdir(path)
    plan.paths.update((path, files.read(path)) for path in staying + directories)
