# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planners of the modules that change a server's objects: read, compare, guard, and plan one batch."""

from typing import Any, Dict, List, Mapping, Sequence, Tuple

from .. import runtime
from ..change import Plan, Step
from ..errors import Findings, HpcError
from ..values import entries
from . import diff, directives, home
from .client import CLIENT_ARGUMENTS, Client, NotInstalled, Params, ServerDown, cannot_run, connect
from .comparison import Comparison, Declare, compare, compare_with_nothing
from .declaration import Declaration, Reader, Switches
from .schema import Schema
from .state import Attributes, State
from .table import TORQUE
from .target import Change
from .transaction import Transaction

OBJECT_ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    "attributes": {"type": "dict"},
    "state": {"type": "str", "choices": ["present", "absent"]},
    "create": {"type": "bool", "default": True},
    "purge": {"type": "bool", "default": False},
    "purge_attributes": {"type": "bool", "default": False},
    "allow_empty": {"type": "bool", "default": False},
}

#: Set while Torque holds node settings that are not in its nodes file.
UNSAVED = runtime.Marker("pbs-nodes-unsaved")


def plan_server(params: Params, findings: Findings) -> Plan:
    switches = Switches(purge_attributes=params["purge_attributes"], allow_empty=params["allow_empty"])

    def declare(state: State, found: Findings) -> Tuple[Schema, Declaration]:
        schema = Schema(state)
        return schema, {"server": Reader(schema, found).server(params["attributes"], params["extended_att"], switches)}

    return plan(params, declare, findings)


def plan_objects(kind: str, params: Params, findings: Findings) -> Plan:
    """The planner of pbs_queue, pbs_node and pbs_resource."""
    switches = Switches(**{name: params[name] for name in Switches._fields if params.get(name) is not None})
    single = {key: params[key] for key in ("attributes", "state", "type", "flag") if params.get(key) is not None}
    place, data = f"{kind}s", params[f"{kind}s"]
    if params["name"] is not None:
        place, data = "", {",".join(params["name"]) if kind == "node" else params["name"]: single}
    elif single:
        findings.fault(next(iter(single)), f"goes with name; with {place}, give it in each entry")

    def declare(state: State, found: Findings) -> Tuple[Schema, Declaration]:
        schema = Schema(state)
        return schema, {kind: Reader(schema, found).objects(kind, data, switches, place)}

    return plan(params, declare, findings)


def plan(params: Params, declare: Declare, findings: Findings) -> Plan:
    flavor = params["flavor"]
    try:
        client = connect(params)
        flavor, state = client.flavor, client.state()
        schema, declaration, changes = compare(state, declare, findings)
    except (NotInstalled, ServerDown) as error:
        if not findings.check_mode:
            raise
        return _preview(error, compare_with_nothing(flavor, declare, findings), findings)
    planned = plan_changes(client, state, schema, changes, "node" in declaration, findings)
    _advise_scheduler(client, changes, findings)
    return planned


def plan_changes(
    client: Client, state: State, schema: Schema, changes: List[Change], with_nodes: bool, findings: Findings
) -> Plan:
    owed = with_nodes and client.flavor == TORQUE and UNSAVED.is_set()
    changes = _with_owed_save(state, changes) if owed else changes
    planned = outline(schema, changes, findings)
    if changes:
        planned.changes.extend(["Torque's nodes file is not saved"] if owed else [])
        transaction = Transaction(client, schema, changes)
        step = Step("change the PBS server", transaction.apply, transaction.undo)
        if client.flavor == TORQUE and any(change.kind == "node" for change in changes):
            planned.owe(UNSAVED, step)
        else:
            planned.steps.append(step)
    for change in changes:
        planned.memo[f"was {change.kind} {change.name}"] = change.before
        planned.memo.update((f"set {change.kind} {change.name} {name}", None) for name in change.writes)
    return planned


def undo(client: Client, memo: Mapping[str, Any]) -> None:
    """Take back the changes of one or more plans, from their memos."""
    rows = [key.split(" ") for key in memo]
    changes = {(row[1], row[2]): Change(row[1], row[2], memo[" ".join(row)], {}) for row in rows if row[0] == "was"}
    for _verb, kind, name, attribute in (row for row in rows if row[0] == "set"):
        changes[kind, name].writes[attribute] = ""
    if changes:
        Transaction(client, Schema(client.state()), list(changes.values())).undo()


def _preview(error: HpcError, comparison: Comparison, findings: Findings) -> Plan:
    """Check mode with no server to ask."""
    findings.warn("", f"{error} The preview is that of an empty server.")
    planned = outline(comparison.schema, comparison.changes, findings)
    if isinstance(error, ServerDown):
        planned.changes = [
            f"the PBS server does not answer, so its {kind} settings are unknown" for kind in comparison.declaration
        ]
    if planned.changes:
        planned.steps.append(cannot_run(error))
    return planned


def outline(schema: Schema, changes: List[Change], findings: Findings) -> Plan:
    """A plan with its result and diff, and as yet no step."""
    findings.refuse_if_faulty()
    planned, script = Plan(), directives.script(schema, changes)
    planned.result.update(flavor=schema.flavor, directives=script.first + script.last)
    diff.describe(planned, schema, changes)
    return planned


def _with_owed_save(state: State, changes: List[Change]) -> List[Change]:
    """Finish what a killed run began: take its placeholders away, and have the nodes file written."""
    by_name = {change.name: change for change in changes}
    kept = [name for name in state["node"] if not (name in by_name and by_name[name].delete)]
    marked = [name for name in kept if directives.PLACEHOLDERS[0] in state["node"][name].get("properties", "")]
    for name in marked or kept[:1]:
        held = state["node"][name]
        properties = ",".join(each for each in entries(held.get("properties")) if each not in directives.PLACEHOLDERS)
        writes = {"properties": properties, **(by_name[name].writes if name in by_name else {})}
        by_name[name] = Change("node", name, held, writes)
    return list(by_name.values())


def is_scheduled(resource: Attributes) -> bool:
    """Whether a resource is of a host, or is counted, and so must be on the scheduler's ``resources:`` line."""
    return bool(set(resource.get("flag", "")) & set("hnfq"))


def _advise_scheduler(client: Client, changes: Sequence[Change], findings: Findings) -> None:
    resources = [change for change in changes if change.kind == "resource"]
    listed = home.scheduled(client) if resources else []
    for change in resources:
        if is_scheduled(change.writes) and change.name not in listed:
            advice = 'the scheduler honours it only once it is on the "resources:" line of sched_config'
            findings.warn(change.label, f"{advice}, where pbs_sched can put it")
        elif change.delete and change.name in listed:
            findings.warn(change.label, 'take it off the "resources:" line of sched_config too')
