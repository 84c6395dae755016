"""The pure part of slurm_accounting, from options to commands."""

from typing import NamedTuple

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, Refused
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting import declaration, guards, script, target
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting.model import BUILT_IN, Scope, State

OLD, NEW = Scope("lab", (22, 5)), Scope("lab", (24, 11))


class Planned(NamedTuple):
    state: State
    commands: list
    faults: list
    warnings: list


def plan(state=None, scope=NEW, jobs=(), enforced=True, **options):
    state, findings = state or State(dict(BUILT_IN)), Findings()
    wanted, commands = state.objects, []
    try:
        declared = declaration.declare(options, findings)
        findings.refuse_if_faulty()
        wanted = target.build(state, declared, findings)
        outlook = guards.Outlook(state.objects, wanted, declared, findings)
        outlook.check_access(lambda: enforced)
        outlook.check_users(lambda: enforced)
        outlook.check_jobs(jobs)
        findings.refuse_if_faulty()
        commands = [" ".join(each) for run in script.write(state, wanted, scope) for each in run.commands]
    except Refused:
        pass
    return Planned(State(wanted), commands, list(map(str, findings.faults)), list(map(str, findings.warnings)))


def state(**options):
    planned = plan(**options)
    assert planned.faults == []
    return planned.state
