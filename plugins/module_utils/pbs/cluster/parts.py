# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The module calls of PBS's roles, each with the way to take it back."""

from functools import partial
from typing import Any, Callable, Dict, Mapping

from ... import commands, restore
from ...change import Plan, Step
from ...entry import Planner
from ...errors import Findings
from ...phases import Host, Json, Part, Undoer
from ...restore import Point, Saved
from .. import engine, home, hook_plan, mom, prologue, role_run, sched, server, service, submit_host
from ..client import CLIENT_ARGUMENTS, USUAL_DIRECTORIES, Client, connect


def _undo_objects(memo: Json, _before: Dict[str, Saved]) -> Plan:
    plan = Plan()
    plan.steps.append(Step("undo the server's settings", partial(engine.undo, connect(memo["client"]), memo)))
    return plan


def _undo_sched(memo: Json, before: Dict[str, Saved]) -> Plan:
    plan, client = Plan(), connect(memo["client"])
    if restore.plan_files(plan, before):
        plan.steps.append(Step("have pbs_sched read its former file", partial(sched.reread, home.locate(client))))
    plan.steps += _undo_objects(memo, before).steps
    return plan


def _undo_hooks(memo: Json, _before: Dict[str, Saved]) -> Plan:
    plan = Plan()
    plan.steps.append(Step("put the former hooks back", partial(hook_plan.undo, connect(memo["client"]), memo)))
    return plan


def _undo_files(_memo: Json, before: Dict[str, Saved]) -> Plan:
    plan = Plan()
    restore.plan_files(plan, before)
    return plan


def _with_client(undo: Callable[[Client, Json, Dict[str, Saved]], Plan]) -> Undoer:
    return lambda memo, before: undo(connect(memo["client"]), memo, before)


def _memo(options: Json, plan: Plan) -> Json:
    client = {name: options.get(name, spec.get("default")) for name, spec in CLIENT_ARGUMENTS.items()}
    return {"client": client, **plan.memo}


def _part(arguments: Mapping[str, Any], plan: Planner, undo: Undoer) -> Part:
    return Part(arguments, plan, undo, _memo)


def _version() -> str:
    program = commands.find("pbs_mom", [f"{each[:-3]}sbin" for each in USUAL_DIRECTORIES])
    program = program or commands.find("qstat", USUAL_DIRECTORIES)
    return commands.run([program, "--version"]).words if program else "none"


HOST = Host(
    {
        "pbsserver": _part(service.ARGUMENTS, service.plan, _with_client(service.undo)),
        "pbsserver_objects": _part(server.ARGUMENTS, server.plan_objects, _undo_objects),
        "pbsserver_sched": _part(server.ARGUMENTS, server.plan_sched, _undo_sched),
        "pbsserver_hooks": _part(server.ARGUMENTS, server.plan_hooks, _undo_hooks),
        "pbsmom_scripts": _part(prologue.ARGUMENTS, prologue.plan, _undo_files),
        "pbsmom": _part(mom.ARGUMENTS, mom.plan, mom.undo),
        "pbsclient": _part(submit_host.ARGUMENTS, submit_host.plan, submit_host.undo),
    },
    _version,
    "restore-point-pbs",
    fills_files=True,
)


def plan_restore(params: Json, _findings: Findings) -> Plan:
    """The planner of pbs_restore. It undoes what the modules of one run of a role have kept."""
    plan, point = Plan(), Point.load(role_run.point_name())

    def put_back(kept: Point) -> None:
        left = HOST.put_back([(name, {}) for name in reversed(list(kept.memos))], kept, plan.mended)
        plan.result["not_restored"] = left
        if not left:
            kept.drop()

    plan.result["not_restored"] = []
    if point and point.run == params["part_of"]:
        plan.changes.append("the role's earlier tasks are undone")
        plan.steps.append(Step("undo the role's earlier tasks", partial(put_back, point)))
    return plan
