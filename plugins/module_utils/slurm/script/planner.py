# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""slurm_script from its options to its plan."""

from functools import partial
from typing import Any, List, Mapping

from ... import values
from ...change import Plan, Step
from ...errors import Findings
from .. import processes, programs
from . import bundle, candidate, claims, declaration, hazards, retiring, steps, trying
from .outcome import Outcome


def plan(params: Mapping[str, Any], findings: Findings) -> Plan:
    outcome = Outcome(_declared(params, findings), findings)
    claimed = claims.read()
    hazards.check(outcome, findings)
    claims.check(outcome, claimed, findings)
    planned = Plan()
    planned.facts["patterns"] = outcome.patterns
    planned.result = {
        "run_order": outcome.run_order(),
        # Ansible takes a result with a true "skipped" for a skipped task.
        "skipped_files": [path for each in outcome.sets for path in each.skipped],
        "fingerprint": outcome.fingerprint(),
        "removed": [],
        "retired": [],
        "backups": [],
    }
    steps.plan_directories(planned, outcome, findings)
    findings.refuse_if_faulty()
    steps.plan_scripts(planned, outcome)
    trying.plan(planned, outcome, params, findings)
    _plan_removal(planned, outcome, params["delete_wait"], findings)
    planned.final.append(Step("record the scripts' types", partial(claims.record, outcome, claimed), quiet=True))
    return planned


def _declared(params: Mapping[str, Any], findings: Findings) -> List[declaration.ScriptSet]:
    sets = declaration.declare(params, findings)
    if params["bundle"]:
        sets = bundle.unpack(params["bundle"], sets)
    for each in sets:
        if each.sources:
            findings.fault(
                f"{each.place}src", "sources are read on the control node, and its action plugin did not run"
            )
    declaration.check_together(sets, findings)
    if params["canary"] and params["canary_user"]:
        values.user_id(params["canary_user"], "canary_user", findings)
    findings.refuse_if_faulty()
    return sets


def _plan_removal(planned: Plan, outcome: Outcome, seconds: float, findings: Findings) -> None:
    going = sorted(path for path, item in outcome.items.items() if item.after is None)
    held: List[str] = []
    configured = None
    # A set that is present always keeps a match. One that is absent may take the last.
    may_take_last = any(not outcome.items[path].declared.present for path in going)
    if may_take_last and (processes.daemons() or programs.is_configured()):
        configured = programs.script_paths(candidate.conf_of_slurmd())
        held = steps.last_matches(outcome, going, configured)
    for path in held:
        findings.warn(path, "stays as a script that does nothing, until slurm.conf is seen not to need it")
    # One file that is absent may be a match of a pattern that only slurm.conf names.
    in_use = [*outcome.patterns, *(configured or [])]
    coming = [path for path, item in outcome.items.items() if item.after]
    first = retiring.first_to_run(going, in_use, coming).values()
    planned.result["retired"] = sorted({*held, *first}) if seconds else going
    deletable = sorted(set(going) - set(planned.result["retired"]))
    if deletable:
        steps.plan_deletion(planned, outcome, deletable, in_use, seconds)
