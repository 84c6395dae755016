# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planners of the modules that only read: pbs_info and pbs_validate."""

import contextlib
import uuid
from typing import Any, Dict

from .. import scripts
from ..change import Plan
from ..errors import Findings
from ..systemd import systemctl
from . import engine, export, home, hook_plan, mom, mom_program, prologue, sched, server, settings, site, submit_host
from .client import Client, Params, connect
from .table import OPENPBS, TORQUE


def info(params: Params, findings: Findings) -> Plan:
    plan = Plan()
    config: Dict[str, Any] = {}
    if "pbsmom" in params["roles"]:
        program = mom_program.find(params)
        plan.result["flavor"] = program.flavor
        config.update(mom.export(program, findings), **prologue.export(program, findings))
    if {"pbsserver", "pbsclient"}.intersection(params["roles"]):
        client = connect(params)
        plan.result["flavor"] = client.flavor
        config.update(_server(client, params["node_states"], findings) if "pbsserver" in params["roles"] else {})
        config.update(submit_host.export(client) if "pbsclient" in params["roles"] else {})
    plan.result["config"] = config
    return plan


def _server(client: Client, with_states: bool, findings: Findings) -> Dict[str, Any]:
    config = export.variables(client.state(), findings, with_states)
    # The server's files may be closed to a plain user.
    with contextlib.suppress(PermissionError):
        config.update(home.variables(home.locate(client), client.flavor))
    if client.flavor == TORQUE and systemctl.state("pbs_sched.service").active:
        config["pbsserver_scheduler_service"] = "pbs_sched"
    try:
        if client.flavor == OPENPBS:
            config.update(pbsserver_hooks=hook_plan.export(client, findings), **sched.export(client, findings))
    except PermissionError:
        findings.warn("", "The hooks and sched_config are left out, as only root on the server's host sees them.")
    return config


def validate(params: Params, findings: Findings) -> Plan:
    variables = site.resolve(params["config"], findings)
    findings.refuse_if_faulty()
    variables["pbsserver_timeout"] = params["timeout"]
    client, state, error = server.read(server.reach(variables))
    if error and params["require_server"] and not findings.check_mode:
        raise error
    comparison = site.judge(variables, client.flavor if client else variables["pbsserver_flavor"], state, findings)
    if not state and not findings.faults:
        _check_filter(variables, findings)
    stages = site.stages(comparison.schema, comparison.changes)
    if state and state.flavor == TORQUE and engine.UNSAVED.is_set():
        stages.setdefault("nodes", {})
    if comparison.schema.flavor == OPENPBS and not findings.faults:
        options = server.sched_options(variables, comparison)
        # With no server yet, all that is declared is still to do.
        if any(options.values()) and (not state or server.plan_sched({"config": variables}, findings).changed):
            stages["sched"] = {**stages.get("sched", {}), **{k: v for k, v in options.items() if k != "config"}}
        if variables.get("pbsserver_hooks") and (
            not state or server.plan_hooks({"config": variables}, findings).changed
        ):
            stages["hooks"] = sorted(variables["pbsserver_hooks"])
    given = {name: variables.get(site.PREFIX + name) for name in ("binpath", *settings.Settings._fields)}
    plan = Plan()
    plan.result.update(flavor=comparison.schema.flavor, live=bool(state), stages=stages, run=uuid.uuid4().hex)
    plan.result["options"] = {name: value for name, value in given.items() if value}
    return plan


def _check_filter(variables: site.Variables, findings: Findings) -> None:
    """Find a syntax error before the packages are installed. They may bring the interpreter."""
    found = Findings(check_mode=True)
    content = site.file_settings(variables, TORQUE, Findings()).submitfilter
    if content:
        scripts.check({"pbsserver_submitfilter": content}, found)
    findings.faults.extend(found.faults)
