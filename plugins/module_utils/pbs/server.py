# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The pbsserver role's variables, as plans of the modules' own planners: for pbs_validate, and for the playbooks."""

from typing import Any, Dict, List, Optional, Tuple

from .. import hostlist
from ..change import Plan
from ..errors import Findings, HpcError
from . import engine, hook_plan, moms, sched, site, trial
from .client import Client, NotInstalled, Params, ServerDown, cannot_run, connect
from .comparison import Comparison
from .datatypes import host_key
from .declaration import switch
from .state import State
from .table import OPENPBS, TORQUE

#: ``join`` has the MoMs that are to become nodes, each with its number of CPUs.
ARGUMENTS: Dict[str, Dict[str, Any]] = {"config": {"type": "dict"}, "join": {"type": "dict", "default": {}}}


def reach(variables: site.Variables) -> Params:
    """The options with which a module finds the server."""
    seconds = variables.get("pbsserver_timeout")
    return {
        "binpath": variables["pbsserver_binpath"],
        "flavor": variables["pbsserver_flavor"],
        "timeout": seconds if isinstance(seconds, int) and seconds > 0 else 60,
    }


def read(params: Params) -> Tuple[Optional[Client], Optional[State], Optional[HpcError]]:
    """As much as there is of a server, and why there is no more."""
    client = None
    try:
        client = connect(params)
        state = client.state()
        return client, state if state["server"] else None, None
    except (NotInstalled, ServerDown) as error:
        return client, None, error


def plan_objects(params: Params, findings: Findings) -> Plan:
    """Resources, queues, attributes, nodes and the sched object, in one batch."""
    variables = site.resolve(params["config"], findings)
    findings.refuse_if_faulty()
    client, state, error = read(reach(variables))
    if error and not findings.check_mode:
        raise error
    flavor = client.flavor if client else variables["pbsserver_flavor"]
    if params["join"] and state:
        variables["pbsserver_nodes"] = {**_joining(state, params["join"]), **(variables.get("pbsserver_nodes") or {})}
    schema, declaration, changes = site.judge(variables, flavor, state, findings)
    if client and state:
        planned = engine.plan_changes(client, state, schema, changes, True, findings)
    else:
        planned = engine.outline(schema, changes, findings)
        if isinstance(error, ServerDown) and changes:
            planned.changes = ["the PBS server does not answer, so its settings are unknown"]
        planned.steps += [cannot_run(error)] if error and changes else []
    nodes = declaration["node"]
    planned.memo["client"] = reach(variables)
    planned.facts.update(running=bool(state), purges=nodes.purge, client=reach(variables))
    planned.facts["declared"] = hostlist.compress({host_key(name.partition("[")[0]) for name in nodes.objects})
    return planned


def _joining(state: State, join: Dict[str, int]) -> Dict[str, Any]:
    known, counts = moms.of(state["node"]), state["server"][""].get("auto_node_np") != "True"
    return {
        name: {"attributes": {"np": cpus} if state.flavor == TORQUE and counts else {}}
        for name, cpus in join.items()
        if name not in known
    }


def _module_options(variables: site.Variables, findings: Findings) -> Params:
    given = site.options(variables, findings)
    return {**reach(variables), **{name: given.get(name) for name in trial.ARGUMENTS}}


def sched_options(variables: site.Variables, comparison: Comparison) -> Params:
    """What pbs_sched gets beside the attributes."""
    declared = comparison.declaration["resource"].objects if comparison.schema.flavor == OPENPBS else {}
    flags = {name: {key: each.value for key, each in wanted.settings.items()} for name, wanted in declared.items()}
    joins = switch(variables.get("pbsserver_sched_join_resources"), "", Findings(), default=True)
    counted: List[str] = [name for name in declared if declared[name].present and engine.is_scheduled(flags[name])]
    return {
        "config": variables.get("pbsserver_sched_config") or {},
        "resources": counted if joins else [],
        "absent_resources": [name for name in declared if not declared[name].present],
    }


def plan_sched(params: Params, findings: Findings) -> Plan:
    variables, planned = site.resolve(params["config"], findings), Plan()
    # Only the resources count here, and another plan reports their faults.
    resources = {"pbsserver_resources": variables.get("pbsserver_resources")}
    comparison = site.judge(resources, OPENPBS, None, Findings())
    coming = [name for name, each in comparison.declaration["resource"].objects.items() if each.present]
    options = {**_module_options(variables, findings), **sched_options(variables, comparison)}
    sched.plan_config(planned, options, coming, findings)
    planned.memo["client"] = reach(variables)
    return planned


def plan_hooks(params: Params, findings: Findings) -> Plan:
    variables = site.resolve(params["config"], findings)
    options = {**_module_options(variables, findings), "hooks": variables.get("pbsserver_hooks") or {}}
    planned = hook_plan.plan(options, findings) if options["hooks"] else Plan()
    planned.memo["client"] = reach(variables)
    return planned
