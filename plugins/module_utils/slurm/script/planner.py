# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""slurm_script from its options to its plan."""

import os
from functools import partial
from typing import Any, List, Mapping

from ... import files, values
from ...change import Plan, Step
from ...errors import Findings
from . import bundle, claims, declaration, hazards, patterns
from .outcome import Outcome


def plan(params: Mapping[str, Any], findings: Findings) -> Plan:
    outcome = Outcome(_declared(params, findings), findings)
    claimed = claims.read()
    hazards.check(outcome, findings)
    claims.check(outcome, claimed, findings)
    planned = Plan()
    planned.facts.update(patterns=outcome.patterns, untried=outcome.untried)
    planned.result = {
        "run_order": outcome.run_order(),
        # Ansible takes a result with a true "skipped" for a skipped task.
        "skipped_files": [path for each in outcome.sets for path in each.skipped],
        "fingerprint": outcome.fingerprint(),
        **{name: [] for name in ("added", "updated", "removed", "retired", "backups")},
    }
    _plan_directories(planned, outcome, findings)
    findings.refuse_if_faulty()
    for item in outcome.items.values():
        if item.secret and item.after:
            files.note_secret(planned, item.after.content)
    if not outcome.is_settled:
        # A host compiles what it imports at every call, and this brings in as much again as all the rest.
        from . import steps

        steps.plan(planned, outcome, params, findings)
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


def _plan_directories(planned: Plan, outcome: Outcome, findings: Findings) -> None:
    own = files.Entry(files.DIRECTORY, b"", 0o755, os.geteuid(), os.getegid())
    seen = set()
    for each in outcome.sets:
        if not each.present or patterns.is_pattern(each.directory):
            continue
        if each.scripts:
            files.plan_parents(planned, each.path, f"{each.place}path", findings)
        real = os.path.realpath(each.directory)
        if each.is_pattern and os.path.isdir(real) and not hazards.is_shared(each.directory) and real not in seen:
            seen.add(real)
            files.plan_entry(planned, real, files.read(real), own)
