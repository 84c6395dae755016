"""Planning the role's variables against a server that is given as plain data."""

from typing import NamedTuple

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import directives, site
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.state import SERVER_NAME, Caller, State

T, O = "torque", "openpbs"  # noqa: E741
EXECUTION = {"queue_type": "Execution"}


class Planned(NamedTuple):
    lines: list
    faults: str
    warnings: str
    comparison: tuple


def server(flavor, caller=("root", "head"), attributes=None, **objects):
    parts = {"server": {"": {SERVER_NAME: "head.example.org", **(attributes or {})}}, **objects}
    parts.setdefault("sched", {"default": {"preempt_order": "SCR"}} if flavor == O else {})
    return State(flavor, lambda kind: parts.get(kind, {}), Caller(*caller), lambda: ("head",), look_up)


def look_up(_kind, name):
    """The server knows every name but those with "typo", and n1 under any domain but one."""
    return "" if "typo" in name else name if "elsewhere" in name else name.partition(".")[0].lower()


def plan(state, **variables):
    state = server(state) if isinstance(state, str) else state
    findings = Findings()
    resolved = site.resolve({f"pbsserver_{name}": value for name, value in variables.items()}, findings)
    comparison = site.judge(resolved, state.flavor, state, findings)
    script = directives.script(comparison.schema, [] if findings.faults else comparison.changes)
    faults, warnings = ("\n".join(map(str, each)) for each in (findings.faults, findings.warnings))
    return Planned(script.first + script.last, faults, warnings, comparison)


def lines(state, **variables):
    planned = plan(state, **variables)
    assert not planned.faults
    return planned.lines


def one(name, **attributes):
    """One queue or node. Two underscores stand for a dot."""
    return {name: {"attributes": {key.replace("__", "."): value for key, value in attributes.items()}}}
