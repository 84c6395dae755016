# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The module calls of Slurm's roles, each with the way to take it back."""

import contextlib
import os
from functools import partial
from typing import Any, Callable, Dict, List, Optional

from ... import files, restore
from ...change import Plan, Step
from ...errors import Findings, HpcError
from ...phases import Host, Json, Part
from ...restore import Saved
from ...runtime import wait_until
from ...systemd import restart, systemctl
from ...systemd.unit import Unit
from .. import auth, daemon, installed, login, munge, programs, slurmctld, slurmd
from ..accounting import parts as accounting
from ..conf import compare, includes, table, text
from ..conf.plan import ConfChange
from ..fetched import FETCHED
from ..script import declaration, planner, undoing


def _daemon_memo(unit: str, options: Json, _plan: Plan) -> Json:
    state = systemctl.state(unit)
    conf = FETCHED if options.get("configless") else options.get("path")
    return {"active": state.active, "process": state.get("InvocationID"), "conf": conf, "wait": options.get("wait")}


def _restore(plan: Plan, before: Dict[str, Saved]) -> List[str]:
    paths = restore.plan_files(plan, before)
    if any("/systemd/" in path for path in paths):
        plan.steps.append(Step("reload systemd", partial(systemctl.do, "daemon-reload")))
    return paths


def _restart(plan: Plan, unit: str, memo: Json, watch: restart.Watch) -> None:
    def start() -> None:
        # One that did not run before may not be able to run on its former files.
        with contextlib.suppress(*(() if memo["active"] else (HpcError,))):
            restart.start(unit, watch)
        restart.owed(unit).clear()

    plan.steps.append(Step(f"restart {unit} with its former files", start))


def _undo_munge(memo: Json, before: Dict[str, Saved]) -> Plan:
    plan = Plan()
    if _restore(plan, before):
        _restart(plan, "munge.service", memo, munge.WATCH)
    return plan


def _undo_scripts(memo: Json, before: Dict[str, Saved]) -> Plan:
    plan = Plan()
    undoing.plan_undo(plan, {path: saved.entry for path, saved in before.items()}, memo["patterns"])
    return plan


def _text(entry: Optional[files.Entry]) -> str:
    return entry.content.decode("utf-8", "replace") if entry and entry.kind == files.FILE else ""


def _undo_slurmctld(memo: Json, before: Dict[str, Saved]) -> Plan:
    plan, path, unheard = Plan(), memo["conf"], Findings()
    paths = _restore(plan, before)
    given = {name: includes.Given(name, _text(saved.entry)) for name, saved in before.items()}
    now, former = includes.load(path), before[path].entry if path in before else files.read(path)
    lines = text.parse(_text(former), path, unheard)
    lines = includes.follow(lines, path, unheard, given) if former and former.kind == files.FILE else now
    directory = os.path.dirname(path)
    beside = [table.find(os.path.relpath(each, directory)) for each in paths if each.startswith(f"{directory}/")]
    change = ConfChange(now, lines, compare.changed_keys(now, lines), beside, installed.version())
    keyed = {"key": auth.key_path(path), "jwt_key": auth.jwt_key_path(now)}
    change = slurmctld.with_keys(change, [option for option in keyed if os.path.realpath(keyed[option]) in paths])
    if memo["active"] or systemctl.state("slurmctld.service").active:
        slurmctld.plan_delivery(plan, Unit(plan, "slurmctld", unheard), path, change, memo["wait"])
    return plan


def _undo_slurmd(memo: Json, before: Dict[str, Saved]) -> Plan:
    """A configless node that was sent no step may yet have died of what the controller handed out."""
    plan, state = Plan(), systemctl.state(slurmd.UNIT)
    ping = partial(programs.ping_slurmd, memo["conf"])
    restarted = state.get("InvocationID") != memo.get("process", state.get("InvocationID"))
    if _restore(plan, before) or restarted or not wait_until(lambda: not programs.why_silent(ping), 3, 0.5):
        _restart(plan, slurmd.UNIT, memo, daemon.watch(ping, memo["wait"]))
    return plan


def _undo_login(memo: Json, before: Dict[str, Saved]) -> Plan:
    """A restart of sackd costs no job, and makes it read or fetch all that is back."""
    plan = Plan()
    _restore(plan, before)
    if memo["active"]:
        _restart(plan, login.UNIT, memo, login.watch(memo["conf"], memo["wait"]))
    elif systemctl.state(login.UNIT).running:
        plan.steps.append(Step("stop sackd", partial(systemctl.do, "disable", "--now", login.UNIT)))
    return plan


def _version() -> str:
    return ".".join(map(str, installed.version() or ("none",)))


def _of(unit: str) -> Callable[[Json, Plan], Dict[str, Any]]:
    return partial(_daemon_memo, f"{unit}.service")


_SCRIPTS = Part(
    declaration.ARGUMENTS, planner.plan, _undo_scripts, lambda _, plan: {"patterns": plan.facts["patterns"]}
)
HOST = Host(
    {
        "munge": Part(munge.ARGUMENTS, munge.plan, _undo_munge, _of("munge")),
        "slurmctld_scripts": _SCRIPTS,
        "slurmd_scripts": _SCRIPTS,
        "slurmctld": Part(slurmctld.ARGUMENTS, slurmctld.plan, _undo_slurmctld, _of("slurmctld")),
        "slurmd": Part(slurmd.ARGUMENTS, slurmd.plan, _undo_slurmd, _of("slurmd")),
        "slurm_login": Part(login.ARGUMENTS, login.plan, _undo_login, _of("sackd")),
        **accounting.PARTS,
    },
    _version,
)
