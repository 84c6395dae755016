# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether a job has to try the scripts and whether one can, and the steps that follow from that."""

import os
from functools import partial
from typing import Any, Dict, List, Mapping, Tuple

from ...change import Plan, Step
from ...errors import Findings, HpcError
from .. import programs
from ..conf import keys
from . import canary, candidate, holding, patterns
from .candidate import Candidate
from .outcome import UNTRIED, Outcome

NEEDED, OPTIONAL, USELESS = "needed", "optional", "useless"


def plan(planned: Plan, outcome: Outcome, params: Mapping[str, Any], findings: Findings) -> None:
    owed = outcome.untried
    if owed and not params["canary"]:
        _plan_without(planned, outcome.changes_jobs, params["probe"], findings)
    if not (params["canary"] or params["probe"]) or not (outcome.changes_jobs or owed):
        return
    node, summary = _look(outcome, params, owed, params["canary"] and not findings.check_mode)
    planned.result["node"] = summary
    wanted = summary["job"] == NEEDED or (summary["job"] == OPTIONAL and summary["room_in"] == 0)
    if params["canary"] and summary["unnamed"]:
        unnamed = ", ".join(summary["unnamed"])
        findings.warn("canary", f"the loaded slurm.conf does not name {unnamed}, so no job has to try that")
    if wanted and node.takes_jobs and (params["canary"] or findings.check_mode):
        _plan_job(planned, canary.Canary(node, params, owed, findings), node, owed)
        if not findings.check_mode:
            planned.result["canary"] = "passed"
    elif params["canary"]:
        planned.result["canary"] = "skipped"
        if wanted:
            _plan_no_job(planned, node, outcome.changes_jobs, findings)


def _plan_without(planned: Plan, changing: bool, probe: bool, findings: Findings) -> None:
    """A job is pending, and this run has no canary."""
    if changing:
        # The untried scripts give way to ones that another node has tried, or that nobody wants tried.
        planned.final.append(Step("release the node", holding.release_left))
        planned.forget(UNTRIED)
    elif not probe:
        node = candidate.this_node()
        if holding.is_held(node):
            findings.warn("canary", canary.still_held(node))


def _look(outcome: Outcome, params: Mapping[str, Any], owed: bool, waits: bool) -> Tuple[Candidate, Dict[str, Any]]:
    node = candidate.once_called(owed, params["canary_timeout"]) if waits else candidate.this_node(owed)
    room_in = None
    try:
        if node.takes_jobs:
            room_in = candidate.room(node, params["canary_partition"]).seconds
    except HpcError as error:
        node = node._replace(state=candidate.UNKNOWN, slurm_state="", reason=str(error))
    job, unnamed = _need(outcome, node)
    if owed:
        # With no script to change, a node that cannot be asked must not hold up its own repair.
        job = NEEDED if outcome.changes_jobs or node.state != candidate.UNKNOWN else OPTIONAL
    summary: Dict[str, Any] = {"name": node.name, "state": node.state, "detail": node.detail, "room_in": room_in}
    summary.update(wait=canary.wait_seconds(params), reserved=node.slurm_state == "reserved")
    return node, {**summary, "untried": owed, "job": job, "unnamed": unnamed}


def _need(outcome: Outcome, node: Candidate) -> Tuple[str, List[str]]:
    """How much a job would prove, and the changed paths that slurm.conf does not name."""
    loaded = programs.script_paths(node.conf) if node.slurm_state else None
    if loaded is None:
        return NEEDED, []
    named = {form for value in [*loaded, *node.settings(*keys.NODE_SCRIPTS)] for form in (value, _real(value))}
    targets = {os.path.realpath(path) for value in named for path in patterns.expand(value)}
    changed = {path: item.declared.path for path, item in outcome.items.items() if item.changes_jobs}
    run = {
        value
        for path, value in changed.items()
        if _real(path) in targets or any(patterns.matches(each, form) for each in named for form in (path, _real(path)))
    }
    # A wrapper may run a path that slurm.conf does not name, but hardly one that had no script.
    in_use = any(patterns.expand(value) for value in set(changed.values()))
    return NEEDED if run else OPTIONAL if in_use else USELESS, sorted(set(changed.values()) - run)


def _real(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _plan_no_job(planned: Plan, node: Candidate, changing: bool, findings: Findings) -> None:
    if changing and node.state in (candidate.UNAVAILABLE, candidate.UNKNOWN):
        findings.missing("canary", f"{node.name} cannot take a job now ({node.detail})")
        return
    findings.warn("canary", f"no job has tried the scripts: {node.detail}")
    if changing and node.state == candidate.NO_CONTROLLER:
        # The scripts may be part of the repair, so they go in. The next run tries them.
        planned.owe(UNTRIED, None)


def _plan_job(planned: Plan, job: canary.Canary, node: Candidate, owed: bool) -> None:
    tried = "; ".join(planned.changes[:10])
    planned.changes += ["the scripts have not passed a canary job"] if owed else []
    work = Step("run a job with the new scripts" + (f" ({tried})" if tried else ""), job.run, job.end_job)
    # The long hold is there only while the marker is, so that the next run knows of it.
    planned.steps.insert(0, Step(f"hold {node.name}", partial(job.renew, untried=True), job.renew))
    planned.owe(UNTRIED, work, Step("resume the node", job.resume))
    planned.steps.insert(0, Step(f"find room for a test job on {node.name}", job.make_room))
    release = Step(f"release {node.name}", job.release)
    planned.steps.append(release)
    planned.recovery.append(release)
