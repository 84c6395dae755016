# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planners of the modules that only read: pbs_info and pbs_validate."""

import contextlib
from typing import Optional

from .. import scripts
from ..change import Plan
from ..errors import Findings
from . import engine, export, home, settings, site
from .client import Client, NotInstalled, Params, ServerDown, connect
from .state import State
from .table import TORQUE


def info(params: Params, findings: Findings) -> Plan:
    client = connect(params)
    config = export.variables(client.state(), findings)
    # The server's files may be closed to a plain user.
    with contextlib.suppress(PermissionError):
        config.update(home.variables(home.locate(client), client.flavor))
    plan = Plan()
    plan.result.update(flavor=client.flavor, config=config)
    return plan


def validate(params: Params, findings: Findings) -> Plan:
    variables = site.resolve(params["config"], findings)
    findings.refuse_if_faulty()
    flavor = variables["pbsserver_flavor"]
    state: Optional[State] = None
    try:
        client = Client(variables["pbsserver_binpath"], flavor, params["timeout"] if params["timeout"] > 0 else 60)
        flavor, live = client.flavor, client.state()
        state = live if live["server"] else None
    except (NotInstalled, ServerDown):
        if params["require_server"] and not findings.check_mode:
            raise
    schema, _declaration, changes = site.judge(variables, flavor, state, findings)
    if not state and not findings.faults:
        _check_filter(variables, findings)
    stages = site.stages(schema, changes)
    if state and flavor == TORQUE and engine.UNSAVED.is_set():
        stages.setdefault("nodes", {})
    given = {name: variables.get(site.PREFIX + name) for name in ("binpath", *settings.Settings._fields)}
    options = {name: value for name, value in given.items() if value}
    plan = Plan()
    plan.result.update(flavor=schema.flavor, live=bool(state), options=options, stages=stages)
    return plan


def _check_filter(variables: site.Variables, findings: Findings) -> None:
    """Find a syntax error before the packages are installed. They may bring the interpreter."""
    found = Findings(check_mode=True)
    content = site.file_settings(variables, TORQUE, Findings()).submitfilter
    if content:
        scripts.check({"pbsserver_submitfilter": content}, found)
    findings.faults.extend(found.faults)
