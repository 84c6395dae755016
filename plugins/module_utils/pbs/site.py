# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The whole declaration of the pbsserver role: validating it, and dividing its changes among the modules. Pure."""

from functools import partial
from typing import Any, Dict, List, Mapping, Optional, Tuple

from .. import hostlist, roles
from ..errors import Finding, Findings
from ..values import absolute_path, grouped
from . import hooks, quattor, sched_config, settings, target, trial
from .comparison import Comparison, compare, compare_with_nothing
from .declaration import Declaration, Reader, Switches, switch
from .schema import Schema
from .state import Attributes, State
from .table import AFTER_NODES, OPENPBS
from .target import Change

PREFIX = "pbsserver_"

STAGES = (
    "resources",
    "server_before_queues",
    "queues",
    "server",
    "nodes",
    "server_after_nodes",
    "sched",
    "hooks",
    "absent_queues",
    "absent_resources",
)

Variables = Dict[str, Any]


def resolve(given: Mapping[str, Any], findings: Findings) -> Variables:
    """The role's variables, with a Quattor tree turned into them, and the flavour and binpath checked."""
    variables = dict(given)
    if given.get(quattor.ROOT):
        for name, value in quattor.variables(given[quattor.ROOT], findings).items():
            # False is the role's default, but the text "false" comes from -e or a survey, and is meant.
            stated = given.get(name)
            if stated and (switch(stated, name, findings) if isinstance(value, bool) else stated) != value:
                findings.fault(name, f"{quattor.ROOT} sets this too; give one or the other")
            variables[name] = value
    flavor = settings.flavor_of(variables.get("pbsserver_flavor"), "pbsserver_flavor", findings)
    binpath = variables.get("pbsserver_binpath")
    binpath = absolute_path(binpath, "pbsserver_binpath", findings) if binpath else ""
    return {**variables, "pbsserver_flavor": flavor, "pbsserver_binpath": binpath}


def validate(given: Mapping[str, Any], findings: Findings, flavor: str = "auto") -> Comparison:
    """Check the role's variables with no host. What depends on the server's present state is only a warning.

    ``flavor`` counts where pbsserver_flavor is auto. If both are, the one that fits the declaration best is taken.
    """
    variables = resolve(given, findings)
    stated = variables["pbsserver_flavor"]
    return judge(variables, flavor if stated == "auto" else stated, None, findings)


def judge(variables: Variables, flavor: str, state: Optional[State], findings: Findings) -> Comparison:
    """Compare resolved variables with a server, or with none. With a server, check mode softens no fault."""
    found, declare = Findings(), partial(_declare, variables)
    if flavor == "auto" and any(variables.get(PREFIX + name) for name in ("hooks", "sched", "sched_config")):
        flavor = OPENPBS
    comparison = compare(state, declare, found) if state else compare_with_nothing(flavor, declare, found)
    for source, sink in ((found.faults, findings.faults), (found.warnings, findings.warnings)):
        sink.extend(Finding(_origin(variables, each.place), each.message) for each in source)
    return comparison


def file_settings(variables: Variables, flavor: str, findings: Findings) -> settings.Settings:
    """What the role hands to pbs_service."""
    params = options(variables, findings)
    trial.declare(params, findings)
    return settings.parse(params, flavor, findings)


def options(variables: Variables, findings: Findings) -> Variables:
    """The variables as the modules' options, whose faults then name the variables."""
    params = roles.ROLES["pbsserver"].options(variables)
    findings.names.update(roles.variable_names(params), config="pbsserver_sched_config")
    return params


def _origin(variables: Variables, place: str) -> str:
    return quattor.place_in_tree(place) if variables.get(quattor.ROOT) else place


def _declare(variables: Variables, state: State, findings: Findings) -> Tuple[Schema, Declaration]:
    def flag(name: str) -> bool:
        return switch(variables.get(PREFIX + name), PREFIX + name, findings)

    def given(name: str) -> Any:
        return variables.get(PREFIX + name)

    file_settings(variables, state.flavor, findings)
    hooks.declare(given("hooks"), state.flavor, PREFIX + "hooks", findings)
    sched_config.declare(given("sched_config"), state.flavor, PREFIX + "sched_config", findings)
    plain = Switches(allow_empty=flag("allow_empty"))
    resources = Reader(Schema(state), findings).objects("resource", given("resources"), plain, PREFIX + "resources")
    schema = Schema(state, resources.types(state["resource"]) if resources.objects else None)
    reader = Reader(schema, findings)
    switches = plain._replace(purge_attributes=flag("purge_attributes"))
    return schema, {
        "resource": resources,
        "queue": reader.objects(
            "queue", given("queues"), plain._replace(purge=flag("purge_queues")), PREFIX + "queues"
        ),
        "server": reader.server(given("attributes"), given("extended_att"), switches, PREFIX),
        "node": reader.objects("node", given("nodes"), plain._replace(purge=flag("purge_nodes")), PREFIX + "nodes"),
        "sched": reader.sched(given("sched"), PREFIX + "sched"),
    }


def stages(schema: Schema, changes: List[Change]) -> Dict[str, Any]:
    """What to hand to the modules, in an order in which each call is legal. A stage with nothing to do is left out."""
    resources, queues, nodes = (
        [each for each in changes if each.kind == kind] for kind in ("resource", "queue", "node")
    )
    server = next((dict(change.writes) for change in changes if change.kind == "server"), {})
    blocking = [name for name in server if not server[name] and schema.limit_style("server", name)]
    before = {name: server.pop(name) for name in blocking if target.written_styles(schema, queues)}
    after = {name: server.pop(name) for name in AFTER_NODES if nodes and server.get(name, "") not in ("", "False")}
    found = {
        "resources": {each.name: each.writes for each in resources if not each.delete},
        "server_before_queues": _assignments(before),
        "queues": {each.name: _entry(schema, each) for each in queues if each.writes or not each.delete},
        "server": _assignments(server),
        "nodes": _nodes(schema, nodes),
        "server_after_nodes": _assignments(after),
        "sched": next(({"attributes": each.writes} for each in changes if each.kind == "sched"), {}),
        "absent_queues": {each.name: {"state": "absent"} for each in queues if each.delete},
        "absent_resources": {each.name: {"state": "absent"} for each in resources if each.delete},
    }
    return {name: found[name] for name in STAGES if found.get(name)}


def _assignments(writes: Attributes) -> List[Dict[str, str]]:
    """As extended_att, which takes attributes both in the table and outside it."""
    return [{"attribute": name, "value": value} for name, value in writes.items()]


def _entry(schema: Schema, change: Change) -> Dict[str, Any]:
    kind = change.kind
    outside = {
        name: value
        for name, value in change.writes.items()
        if not schema.spec(kind, name) or schema.is_unusual(kind, name, value)
    }
    inside = {name: value for name, value in change.writes.items() if name not in outside}
    return {"attributes": inside, "extended_att": _assignments(outside)}


def _nodes(schema: Schema, changes: List[Change]) -> Dict[str, Any]:
    alike = grouped(((change.delete, tuple(change.writes.items())), change) for change in changes)
    return {
        item: {"state": "absent"} if group[0].delete else _entry(schema, group[0])
        for group in alike.values()
        for item in hostlist.full_ranges(change.name for change in group)
    }
