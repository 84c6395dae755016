# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_service: the server's files, its database, and having it run and answer."""

from typing import Optional

from ..change import Plan
from ..errors import Findings, HpcError
from ..systemd.restart import Watch
from ..systemd.unit import Unit
from . import home, settings
from .client import Client, NotInstalled, Params, cannot_run, connect
from .database import Database
from .table import OPENPBS, TORQUE

UNITS = {TORQUE: "pbs_server", OPENPBS: "pbs"}


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    client: Optional[Client] = None
    try:
        client = connect(params)
    except NotInstalled as error:
        findings.missing("", str(error))
        planned.changes.append("PBS is not installed")
        planned.steps.append(cannot_run(error))
    flavor = client.flavor if client else OPENPBS if params["flavor"] == OPENPBS else TORQUE
    wanted = settings.parse(params, flavor, findings)
    findings.refuse_if_faulty()
    path = wanted.pbsroot or (home.locate(client) if client else home.USUAL[flavor])
    directory = home.Home(planned, path, flavor, wanted, findings)
    renamed = directory.server_name()
    changed = directory.environment() or renamed
    if flavor == TORQUE:
        directory.submit_filter()
    planned.result.update(flavor=flavor, pbsroot=path, restarted=False, started=False)
    if client and params["manage_service"]:
        _plan_daemons(planned, client, params, findings, renamed, changed)
    elif client and changed:
        findings.warn("", "The server reads its environment and its name only when it starts, so restart it.")
    return planned


def _plan_daemons(
    planned: Plan, client: Client, params: Params, findings: Findings, renamed: bool, changed: bool
) -> None:
    def why_not_ready() -> str:
        try:
            client.state()["server"]
        except HpcError as error:
            return str(error)
        return ""

    unit = Unit(planned, params["service"] or UNITS[client.flavor], findings, "service")
    creating = False
    if client.flavor == TORQUE:
        # It finds the server for every command, and reads the server's name only when it starts.
        authenticator = Unit(planned, "trqauthd", findings, "service")
        if authenticator.state.installed:
            authenticator.keep_running(renamed, watch=Watch(settle=0.5))
        if not unit.state.running:
            creating = Database(client, planned.result["pbsroot"], params["wait"]).plan(planned, findings)
    if not (unit.state.running or creating) and client.answers():
        message = (
            f"a PBS server answers, but {unit.name} is not running; stop that server, or set manage_service to false"
        )
        findings.fault("service", message)
    outcome = unit.keep_running(changed, watch=Watch(ready=why_not_ready, seconds=params["wait"]))
    planned.result.update(restarted=outcome.restarted, started=outcome.started)
