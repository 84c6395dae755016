# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The module calls of the slurmdbd role in a change to a cluster, each with the way to take it back."""

from functools import partial
from typing import Dict

from ... import restore
from ...change import Plan, Step, apply
from ...entry import Params
from ...errors import Findings, HpcError
from ...phases import Json, Part
from ...restore import Saved
from ...runtime import wait_until
from ...systemd import restart, systemctl
from ..conf import includes
from ..slurmdbd import conf, mariadb, service
from ..slurmdbd.database import Database
from . import access, declaration, planner, transaction

TRES_SECONDS = 60


def _slurmdbd_memo(options: Json, plan: Plan) -> Json:
    """A first installation and a conversion are never undone."""
    undoable = plan.facts.get("running") and not plan.facts.get("converts")
    own = {"wait": options["wait"], "has_database": options.get("manage_database", True)}
    return {"undoable": undoable, "conf": conf.path_beside(options["path"]), **own}


def _undo_slurmdbd(memo: Json, before: Dict[str, Saved]) -> Plan:
    plan = Plan()
    paths = restore.plan_files(plan, before) if memo["undoable"] else []
    if mariadb.path() in paths:
        plan.steps.append(Step("restart MariaDB", partial(restart.start, mariadb.UNIT, mariadb.watch(memo["wait"]))))
    if paths and memo["has_database"]:
        plan.steps.append(Step("give slurmdbd its former login", partial(_admit, memo["conf"])))
    if paths:
        watch = service.watch(memo["conf"], includes.load(memo["conf"]), memo["wait"])
        plan.steps.append(Step("reload systemd", partial(systemctl.do, "daemon-reload")))
        plan.steps.append(Step("restart slurmdbd with its former files", partial(service.start_again, watch)))
    return plan


def _admit(path: str) -> None:
    plan = Plan()
    mariadb.plan_account(plan, Database(includes.load(path)), True)
    apply(plan)


def _accounting_memo(options: Json, plan: Plan) -> Json:
    """A key for each object, so that a later step adds to what an earlier one has noted."""
    reach = {name: options.get(name) for name in ("cluster", "path", "for_role", "slurm_config", "slurm_partitions")}
    return {"options": reach, **{f"row {row[0]}": row for row in plan.facts.get("before", [])}}


def _undo_accounting(memo: Json, _before: Dict[str, Saved]) -> Plan:
    rows = transaction.from_json([row for key, row in memo.items() if key.startswith("row ")])
    return planner.plan_restore(memo["options"], rows) if rows else Plan()


def _plan_tres(params: Params, findings: Findings) -> Plan:
    """The limits that had to wait until the controller has told the database of their TRES."""
    planned, declared = Plan(), declaration.declare(params, Findings())
    wanted = planner.listed_tres(declared)

    def lacking() -> bool:
        try:
            return bool(wanted - access.connect(access.read_files(params), for_role=True).tres())
        except HpcError:
            return True

    if not findings.check_mode:
        wait_until(lambda: not (wanted and lacking()), TRES_SECONDS, 1)
        return planner.plan(params, findings)
    if wanted and lacking():
        planned.changes.append(f"the limits on {', '.join(sorted(wanted))} wait for slurmctld to register that TRES")
        planned.steps.append(Step("set those limits", lacking))
    return planned


PARTS = {
    "slurmdbd": Part(service.ARGUMENTS, service.plan, _undo_slurmdbd, _slurmdbd_memo),
    "accounting": Part(declaration.ARGUMENTS, planner.plan, _undo_accounting, _accounting_memo),
    "accounting_tres": Part(declaration.ARGUMENTS, _plan_tres, _undo_accounting, _accounting_memo),
}
