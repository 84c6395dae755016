# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_service: the server's files, its database, and having it run and answer."""

from typing import Any, Dict, Optional

from .. import restore
from ..change import Plan, Step
from ..entry import FOR_ROLE
from ..errors import Findings, HpcError
from ..restore import Saved
from ..systemd import restart
from ..systemd.restart import Watch
from ..systemd.unit import Actions, Unit
from . import daemons, home, safeguard, server_restart, settings, trial
from .client import CLIENT_ARGUMENTS, Client, NotInstalled, Params, cannot_run, connect
from .database import Database
from .table import OPENPBS, TORQUE

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **FOR_ROLE,
    **trial.ARGUMENTS,
    "pbsroot": {"type": "str"},
    "server_name": {"type": "str"},
    "env": {"type": "dict"},
    "submitfilter": {"type": "str"},
    "ignoretorquecfg": {"type": "bool", "default": False},
    "manage_service": {"type": "bool", "default": True},
    "service": {"type": "str"},
    "scheduler_service": {"type": "str"},
    "wait": {"type": "int", "default": 300},
}
UNITS = {TORQUE: "pbs_server", OPENPBS: "pbs"}
FORGOTTEN = "OpenPBS forgets at a start which nodes were offline, so check pbsnodes -l"


def find(params: Params, planned: Plan, findings: Findings) -> Optional[Client]:
    try:
        return connect(params)
    except NotInstalled as error:
        findings.missing("", str(error))
        planned.changes.append("PBS is not installed")
        planned.steps.append(cannot_run(error))
        return None


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    client = find(params, planned, findings)
    flavor = client.flavor if client else OPENPBS if params["flavor"] == OPENPBS else TORQUE
    wanted, trying = settings.parse(params, flavor, findings), trial.on_host(params, findings)
    findings.refuse_if_faulty()
    path = wanted.pbsroot or (home.locate(client) if client else home.USUAL[flavor])
    directory = home.Home(planned, path, flavor, wanted, findings)
    renamed = directory.server_name()
    changed = directory.environment() or renamed
    filtered = flavor == TORQUE and directory.submit_filter()
    planned.result.update(flavor=flavor, pbsroot=path, restarted=False, started=False)
    planned.facts["configured"] = bool(home.logs_of(path, "server"))
    planned.memo.update({name: params[name] for name in ("manage_service", "service", "wait")}, pbsroot=path)
    planned.memo.update({name: True for name, is_so in (("renamed", renamed), ("changed", changed)) if is_so})
    if client and params["manage_service"]:
        _plan_daemons(planned, client, params, findings, renamed, changed)
    elif client and changed:
        findings.warn("", "The server reads its environment and its name only when it starts, so restart it.")
    if client and filtered:
        safeguard.around(planned, client, trying, runs=False)
    return planned


def undo(client: Client, memo: Params, before: Dict[str, Saved]) -> Plan:
    planned = Plan()
    planned.result["pbsroot"] = memo["pbsroot"]
    if restore.plan_files(planned, before) and memo["manage_service"] and memo.get("changed"):
        _plan_daemons(planned, client, memo, Findings(), bool(memo.get("renamed")), True)
    return planned


def keep_authenticator(planned: Plan, renamed: bool, findings: Findings) -> None:
    """Torque's trqauthd finds the server for every command, and reads the server's name only when it starts."""
    unit = Unit(planned, "trqauthd", findings, "service")
    if unit.state.installed:
        unit.keep_running(renamed, watch=Watch(settle=0.5))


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
        keep_authenticator(planned, renamed, findings)
        if not unit.state.running:
            creating = Database(client, planned.result["pbsroot"], params["wait"]).plan(planned, findings)
    if not (unit.state.running or creating) and client.answers():
        message = (
            f"a PBS server answers, but {unit.name} is not running; stop that server, or set manage_service to false"
        )
        findings.fault("service", message)
    if client.flavor == OPENPBS and (unit.state.active or server_restart.is_unfinished()):
        outcome = _keep_openpbs(planned, unit, client, params["wait"], changed)
    else:
        outcome = unit.keep_running(changed, watch=Watch(ready=why_not_ready, seconds=params["wait"]))
    planned.result.update(restarted=outcome.restarted, started=outcome.started)
    if params.get("scheduler_service"):
        Unit(planned, params["scheduler_service"], findings, "scheduler_service").keep_running()


def _keep_openpbs(planned: Plan, unit: Unit, client: Client, seconds: float, changed: bool) -> Actions:
    path, marker = planned.result["pbsroot"], restart.owed(unit.state.name)
    job = server_restart.ServerRestart(client, path, unit.state.name, seconds)
    dead = daemons.dead(path, daemons.SERVER, daemons.SCHED, daemons.COMM)
    is_dead = daemons.SERVER.name in dead
    unit.enable()
    planned.changes += [f"{name} is not running" for name in dead]
    if is_dead and not server_restart.is_unfinished():
        unit.findings.warn("", FORGOTTEN)
    if changed or marker.is_set():
        planned.changes += [] if changed else ["pbs_server has not been restarted since its settings changed"]
        planned.owe(marker, Step("restart pbs_server", job.restart), Step("bring pbs_server back", job.take_back))
        return Actions(restarted=not is_dead, started=is_dead)
    if dead or server_restart.is_unfinished():
        planned.changes += [] if dead else ["what the server forgot at a restart is not back yet"]
        planned.steps.append(Step(f"start {' and '.join(dead) or 'scheduling'}", job.start))
    return Actions(started=is_dead)
