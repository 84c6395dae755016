# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the modules share: read, compare, guard, and a plan that applies one batch, reads back and can undo."""

from typing import Any, Dict, List, Sequence, Tuple

from .. import runtime
from ..change import Plan, Step
from ..errors import Findings, HpcError
from ..values import entries
from . import directives, names, target
from .client import CLIENT_ARGUMENTS, Client, NotInstalled, Params, ServerDown, cannot_run, connect
from .comparison import Comparison, Declare, compare, compare_with_nothing
from .datatypes import PENDING
from .declaration import Declaration, Reader, Switches
from .schema import Schema
from .state import State
from .table import TORQUE
from .target import Change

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
LISTED_PROBLEMS = 10


def plan_server(params: Params, findings: Findings) -> Plan:
    switches = Switches(purge_attributes=params["purge_attributes"], allow_empty=params["allow_empty"])

    def declare(state: State, found: Findings) -> Tuple[Schema, Declaration]:
        schema = Schema(state)
        return schema, {"server": Reader(schema, found).server(params["attributes"], params["extended_att"], switches)}

    return _plan(params, declare, findings)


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

    return _plan(params, declare, findings)


def _plan(params: Params, declare: Declare, findings: Findings) -> Plan:
    flavor = params["flavor"]
    try:
        client = connect(params)
        flavor, state = client.flavor, client.state()
        schema, declaration, changes = compare(state, declare, findings)
    except (NotInstalled, ServerDown) as error:
        if not findings.check_mode:
            raise
        return _preview(error, compare_with_nothing(flavor, declare, findings), findings)
    owed = "node" in declaration and flavor == TORQUE and UNSAVED.is_set()
    changes = _with_owed_save(state, changes) if owed else changes
    plan = _outline(schema, changes, findings)
    if changes:
        plan.changes.extend(["Torque's nodes file is not saved"] if owed else [])
        transaction = _Transaction(client, schema, changes)
        plan.steps.append(Step("change the PBS server", transaction.apply, transaction.undo))
    return plan


def _preview(error: HpcError, comparison: Comparison, findings: Findings) -> Plan:
    """Check mode with no server to ask."""
    findings.warn("", f"{error} The preview is that of an empty server.")
    plan = _outline(comparison.schema, comparison.changes, findings)
    if isinstance(error, ServerDown):
        plan.changes = [
            f"the PBS server does not answer, so its {kind} settings are unknown" for kind in comparison.declaration
        ]
    if plan.changes:
        plan.steps.append(cannot_run(error))
    return plan


def _outline(schema: Schema, changes: List[Change], findings: Findings) -> Plan:
    """A plan with its result and diff, and as yet no step."""
    findings.refuse_if_faulty()
    plan, script = Plan(), directives.script(schema, changes)
    plan.result.update(flavor=schema.flavor, directives=script.first + script.last)
    _describe(plan, schema, changes)
    _advise_scheduler(changes, findings)
    return plan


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


def _describe(plan: Plan, schema: Schema, changes: Sequence[Change]) -> None:
    """Fill in the diff. Nodes that change in the same way share one entry."""
    groups: Dict[Tuple[str, str, str, str], List[str]] = {}
    for change in changes:
        held = change.before or {}
        if change.delete:
            old, new, phrase = (
                _lines(target.settable(schema, change.kind, change.name, held), True),
                "",
                " is not wanted",
            )
        elif change.before is None:
            old, new, phrase = "", _lines(change.writes, True), " is missing"
        else:
            differing = [name for name, value in change.writes.items() if value != held.get(name, "")]
            old = _lines({name: held.get(name, "") for name in differing})
            new = _lines({name: change.writes[name] for name in differing})
            phrase = f": {', '.join(sorted(differing))} differ{'s' if len(differing) == 1 else ''}"
        groups.setdefault((change.kind, old, new, phrase), []).append(change.name)
    for (kind, old, new, phrase), members in groups.items():
        for name in [",".join(names.ranges(members))] if kind == "node" else members:
            label = f"{kind} {name}".strip()
            plan.show(label, old, new, [label + phrase])


def _lines(values: Dict[str, str], whole: bool = False) -> str:
    return ("# present\n" if whole else "") + "".join(
        f"{name} = {values[name]}\n" for name in sorted(values) if values[name]
    )


def _advise_scheduler(changes: Sequence[Change], findings: Findings) -> None:
    for change in changes:
        if change.kind == "resource" and set(change.writes.get("flag", "")) & set("hnfq"):
            advice = 'the scheduler honours it only once it is on the "resources:" line of sched_priv/sched_config'
            findings.warn(change.label, f"{advice}, and pbs_sched has had a SIGHUP")
        elif change.kind == "resource" and change.delete:
            findings.warn(change.label, "take it out of sched_priv/sched_config too, if it is there")


class _Transaction:
    """Makes changes on the server, and takes back whatever part of them was made."""

    def __init__(self, client: Client, schema: Schema, changes: List[Change]) -> None:
        self.client, self.schema, self.changes = client, schema, changes
        self.save_was_owed = UNSAVED.is_set()

    def apply(self) -> None:
        problems = self._make(self.changes, stop_at_error=True)
        if problems:
            raise HpcError(f"the server took the directives, but {_listed(problems)}.")

    def undo(self) -> None:
        try:
            back = target.reversal(self.schema, self.client.state(), self.changes)
            problems = self._make(back, stop_at_error=False)
        except HpcError as error:
            labels = _listed([change.label for change in self.changes])
            raise HpcError(
                f"{str(error).rstrip('.')}. These may have their old or new settings until the next run: {labels}."
            ) from error
        if problems:
            raise HpcError(_listed(problems))
        if self.save_was_owed:
            UNSAVED.set()
        else:
            UNSAVED.clear()

    def _make(self, changes: List[Change], stop_at_error: bool) -> List[str]:
        """Send the changes, and return what does not read back."""
        script = directives.script(self.schema, changes)
        if script.saves_nodes:
            UNSAVED.set()
        if script.awaited or script.notes:
            self.client.batch(script.first, stop_at_error)
            for text, nodes in script.notes.items():
                self.client.set_note(text, nodes)
            self._await_release(script.awaited)
            self.client.batch(script.last, stop_at_error)
        else:
            self.client.batch(script.first + script.last, stop_at_error)
        problems = target.unmet(self.schema, self.client.state(), changes)
        if script.saves_nodes and not problems:
            UNSAVED.clear()
        return problems

    def _await_release(self, awaited: List[str]) -> None:
        def released() -> bool:
            nodes = self.client.state()["node"]
            return not any(PENDING in nodes.get(name, {}).get("state", "") for name in awaited)

        seconds = self.client.seconds + len(awaited)
        if awaited and not runtime.wait_until(released, seconds, interval=0.5):
            raise HpcError(f"Torque has not released its new nodes ({PENDING}) within {seconds:g} seconds.")


def _listed(problems: List[str]) -> str:
    more = f"; and {len(problems) - LISTED_PROBLEMS} more" if len(problems) > LISTED_PROBLEMS else ""
    return "; ".join(problems[:LISTED_PROBLEMS]) + more
