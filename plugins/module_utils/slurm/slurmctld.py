# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The controller: its files, its state directory, and making the daemon use them."""

import contextlib
import os
import stat
from functools import partial
from typing import List, Optional

from .. import files, values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Finding, Findings, HpcError
from ..runtime import Marker, wait_until
from ..systemd import sections
from ..systemd.restart import RELOAD, RESTART
from ..systemd.unit import Unit
from . import auth, daemon, fit, installed, live, partitions, programs
from .accounting import joining
from .conf import compare, guards, includes, keys, nodes
from .conf.declaration import SERVICE_ARGUMENTS, Declaration
from .conf.judge import judge
from .conf.plan import ConfChange, plan_files
from .conf.text import Line, setting, state_location
from .node_state import Controller

ARGUMENTS = {
    **SERVICE_ARGUMENTS,
    "jwt_key": {"type": "str", "no_log": True},
    "scripts_on": {"type": "list", "elements": "str", "default": []},
}
RECONFIGURE_OWED = Marker("reconfigure-slurmctld")
BACKUP_START = ", which as a backup needs the primary's StateSaveLocation on a shared file system"
SHARED_STATE = "All controllers must share that directory, or a backup takes over with no jobs"
OTHER_PATH = "To move the file, point the daemon's options at the new one, and set slurmctld_force"


def declare(params: Params, findings: Findings, site: Optional[Declaration] = None) -> Declaration:
    site = daemon.declare(params, findings, site)
    if params["manage_config"]:
        _check_started_here(site.lines, findings)
        for line in includes.not_handed_out(site.lines) if params["enable_configless"] else []:
            findings.warn(line.place, f"configless nodes need their own {line.value}; Slurm sends only a bare name")
    return site


def plan(params: Params, findings: Findings) -> Plan:
    planned, site = Plan(), declare(params, findings)
    planned.facts["stale"] = []
    programs.use_prefix(params["prefix"], findings)
    unit, path, managed = Unit(planned, "slurmctld", findings), site.path, params["manage_config"]
    change = plan_files(planned, site, findings) if managed else _site_written(path, findings)
    _check_started_here(change.new, findings)
    own_keys = auth.declare(params, path, change.new, Findings())
    auth.expect(own_keys, findings)
    fit.check_controller(site, change.old, change.new, findings)
    findings.refuse_if_faulty()
    uid = values.user_id(setting(change.new, "slurmuser", "root"), "slurm_config.SlurmUser", findings)
    _check_user(unit, change.new, uid, findings)
    held = live.settings(path, change.old or change.new)
    if managed and unit.state.active:
        change = _with_what_it_runs_on(unit, site, change, held, params["force"])
    if change.changed_keys and not params["force"]:
        guards.script_paths(change.old, change.new, params["scripts_on"] or [], findings)
        guards.state_directory(change.old, change.new, unit.state.active, findings)
        guards.state_owner(change.new, uid, findings)
    if managed:
        daemon.plan_way_to(planned, path, findings)
    _plan_directories(planned, change.new, uid, findings)
    change = with_keys(change, auth.plan_keys(unit, own_keys, change.old, change.new, params["key_force"]))
    if _plan_log_file(unit, change, uid):
        change = change.at_least(RELOAD)
    unit.drop_in("batchyard", sections.render({"Service": daemon.RETRY}, "unit", findings))
    for harm in plan_delivery(planned, unit, path, change, params["wait"]):
        if not params["force"]:
            findings.fault(*harm)
    if not params["force"]:
        joining.guard(planned, path, change.old, change.new)
    joining.plan(planned, change.old, change.new, params["wait"], params["force"], findings)
    _plan_standing(unit, site, change, held, managed)
    return planned


def with_keys(change: ConfChange, due: List[str]) -> ConfChange:
    """``due`` has the options of the keys that slurmctld has yet to read."""
    change = change._replace(changed_keys=change.changed_keys | {keys.NEW_KEY}) if "key" in due else change
    return change.at_least(RESTART) if due else change


def _plan_standing(unit: Unit, site: Declaration, change: ConfChange, held: live.Settings, managed: bool) -> None:
    """That the primary reads our file, and that a backup has the primary's state."""
    planned, findings, path = unit.plan, unit.findings, site.path
    primary, state = _rank(change.new) == 0, state_location(change.new)
    if managed and primary and unit.online and (planned.result["restarted"] or not unit.state.active):
        planned.steps.append(Step(f"have slurmctld read {path}", partial(_read_back, path, change.new)))
    has_state = os.path.exists(os.path.join(state, "node_state"))
    shared = primary or has_state or os.path.exists(os.path.join(state, "heartbeat"))
    if not shared and (held or not findings.check_mode):
        findings.warn("slurm_config.StateSaveLocation", f"{state} lacks the primary's state here. {SHARED_STATE}")
    facts = daemon.facts(site, change.old, change.new, unit, keys.NEW_KEY in change.changed_keys)
    planned.facts.update(facts, primary=primary, has_state=has_state)


def plan_delivery(planned: Plan, unit: Unit, path: str, change: ConfChange, seconds: float) -> List[Finding]:
    """Make slurmctld run on the files as the plan leaves them, tell the nodes, and keep closed partitions closed.

    Return the jobs that this would cost, as faults. Whether they stop the run is the caller's decision.
    """
    ping, rank = partial(programs.ping_slurmctld, path, nodes.own_names()), _rank(change.new)
    watch = daemon.watch(ping, seconds, change.old + change.new)
    up = _controllers_up(path)
    answers = bool(nodes.own_names() & set(up))
    in_control = up[0] in nodes.own_names() if answers else rank == 0
    needs = change.with_text_of(planned, path).action(compare.controller_restart_keys(change.version))
    pending = RECONFIGURE_OWED.is_set()
    restart, reconfigure = compare.controller_actions(
        needs, change.changed_keys, in_control and bool(change.old), pending
    )
    silent = unit.state.active and not restart and not answers
    start = watch._replace(hint=BACKUP_START) if rank and not answers else watch
    done = unit.keep_running(restart, "slurmctld does not answer" if silent else "", start)
    starts = done.restarted or done.started
    if starts and in_control and rank:
        take_over = Step("give this backup the control again", partial(_take_over, path, rank, seconds))
        planned.steps.append(take_over)
        planned.recovery.append(take_over._replace(do=partial(_take_over, path, _rank(change.old), seconds)))
    rereads = reconfigure or (starts and in_control)
    states = _partition_states(unit, path) if up and rereads else {}
    keeping = partitions.Keeping(path, states, change)
    if in_control:
        keeping.plan_closing(planned, starts)
    if reconfigure:
        planned.changes += ["slurmctld has not been reconfigured since its files changed"] if pending else []
        work = Step("reconfigure Slurm", partial(_reconfigure, path, keeping))
        unit.reload(work, watch, RECONFIGURE_OWED, lambda: bool(programs.why_silent(ping)))
    keeping.plan_undo(planned)
    daemon.announce(planned, "slurmctld", done.restarted)
    planned.result["reconfigured"] = reconfigure
    at_risk = (rereads or change.changed_keys) and change.old and (unit.state.active or states)
    return _jobs_at_risk(unit, path, change, states, starts) if at_risk else []


def _rank(lines: List[Line]) -> int:
    """0 on the primary, 1 on the first backup, and so on."""
    return next((index for index, name in enumerate(nodes.controllers(lines)) if name in nodes.own_names()), 0)


def _controllers_up(path: str) -> List[str]:
    with contextlib.suppress(HpcError):
        return programs.controllers_up(path)
    return []


def _partition_states(unit: Unit, path: str) -> partitions.States:
    try:
        return programs.partition_states(path, programs.SECONDS if unit.state.active else live.SECONDS)
    except HpcError as error:
        unit.findings.warn("slurm_partitions", f"partitions that were made or closed by hand may be lost, as {error}")
        return {}


def _reconfigure(path: str, keeping: partitions.Keeping) -> None:
    programs.reconfigure(path)
    keeping.close()


def _take_over(path: str, rank: int, seconds: float) -> None:
    """A backup that restarts only stands by."""
    in_control = partial(programs.partition_states, path, 2)
    if programs.why_silent(in_control):
        programs.take_over(path, rank)
    if not wait_until(lambda: not programs.why_silent(in_control), seconds):
        raise HpcError(f"it did not take over within {seconds:g} seconds")


def _jobs_at_risk(unit: Unit, path: str, change: ConfChange, states: partitions.States, starts: bool) -> List[Finding]:
    version = change.version or installed.version() or keys.NEWEST
    kept = "keeppartinfo" in setting(change.new, "reconfigflags").lower()
    held = guards.Held(partial(programs.queue, path))
    if not kept or (starts and version < keys.FULL_RECONFIGURE):
        held = held._replace(partitions=states)
    with contextlib.suppress(HpcError):
        held = held._replace(
            nodes={name: node.flags for name, node in (Controller(path).nodes() if states else {}).items()}
        )
    harms = list(guards.jobs(change.old, change.new, version, held))
    for name in [] if harms else guards.hand_made(change.old, change.new, held):
        unit.findings.warn("slurm_partitions", f"lacks {name}, made by hand, which Slurm now drops")
    return harms


def _with_what_it_runs_on(
    unit: Unit, site: Declaration, change: ConfChange, held: live.Settings, force: bool
) -> ConfChange:
    """The change as the running daemon will see it, which may have missed one."""
    path, findings, names = site.path, unit.findings, nodes.own_names()
    up = _controllers_up(path) or nodes.controllers(change.new)
    # The settings are those of the controller in control. A backup reads its files anew when it takes over.
    own = held if names & set(up[:1]) else {}
    if own and not daemon.same_file(own.get("slurm_conf", path), path):
        if not force:
            findings.fault("path", f"is {path}, but slurmctld reads {own['slurm_conf']}. Give that path. {OTHER_PATH}")
        unit.plan.changes.append(f"slurmctld reads {own['slurm_conf']}")
        return change._replace(due=RESTART)
    if not live.has_other_text(own):
        return change
    unit.plan.changes.append(f"slurmctld runs on older settings than those in {path}")
    version = change.version or installed.version()
    if not change.version:
        judge(site, change.new, version, findings)
    loaded = live.differing_settings(own, change.old, compare.controller_restart_keys(version))
    missed = {line.key for line in loaded} | ({"nodename"} if live.has_other_nodes(path, change.old) else set())
    return ConfChange(change.old + loaded, change.new, change.changed_keys | missed, change.beside, version, RELOAD)


def _read_back(path: str, lines: List[Line]) -> None:
    read = live.settings(path, lines).get("slurm_conf", path)
    if not daemon.same_file(read, path):
        raise HpcError(f"it reads {read}. Give that as the path of slurm.conf")


def _check_user(unit: Unit, lines: List[Line], uid: int, findings: Findings) -> None:
    """Only root can become another user, and from 23.11 on Slurm's unit starts slurmctld as slurm."""
    user, name = unit.state.get("User"), setting(lines, "slurmuser", "root")
    if not findings.faults and values.user_id(user or 0, "", Findings()) not in (0, uid):
        findings.fault(
            "slurm_config.SlurmUser",
            f"is {name}, but {unit.name} starts slurmctld as {user}. Give {user}, or first set the unit's User and"
            " Group with systemd_override",
        )


def _plan_log_file(unit: Unit, change: ConfChange, uid: int) -> bool:
    """slurmctld runs on without a log that it cannot open. Say whether it could not."""
    path = setting(change.new, "slurmctldlogfile")
    # One that starts as root makes the file then, but is SlurmUser by the time of a reconfigure.
    moves = unit.state.active and "slurmctldlogfile" in change.changed_keys
    as_user = uid and (moves or unit.state.get("User") not in ("", "root", "0"))
    if not (as_user and path.startswith("/") and "%" not in path):
        return False
    exists = os.path.exists(path)
    nearest = path if exists else os.path.dirname(path)
    if not os.path.exists(nearest) or _may_write(nearest, uid) or os.path.islink(path):
        return False
    owner = os.stat(nearest).st_uid

    def give() -> None:
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o600))
        os.chown(path, uid, -1, follow_symlinks=False)

    def take_back() -> None:
        with contextlib.suppress(FileNotFoundError):
            os.chown(path, owner, -1, follow_symlinks=False) if exists else os.unlink(path)

    # It is not in the plan's paths: a log goes on growing, and must never be put back as it was.
    unit.plan.steps.append(Step(f"let slurmctld write {path}", give, take_back))
    unit.plan.changes.append(f"slurmctld cannot write {path}")
    return True


def _may_write(path: str, uid: int) -> bool:
    info = os.stat(path)
    in_group = info.st_gid == values.primary_group(uid) and info.st_mode & stat.S_IWGRP
    return bool(info.st_uid == uid or in_group or info.st_mode & stat.S_IWOTH)


def _site_written(path: str, findings: Findings) -> ConfChange:
    lines = daemon.site_written(path, findings)
    return ConfChange(lines, lines, set(), [])


def _check_started_here(lines: List[Line], findings: Findings) -> None:
    for line in (line for line in lines if line.key in ("slurmctldhost", "controlmachine") and "," in line.value):
        findings.fault(
            line.place,
            "hosts joined by commas leave it to a cluster manager to start slurmctld on one of them, and this would"
            " start it on each. For a primary and its backups give a list; under a cluster manager use slurm_conf",
        )


def _plan_directories(planned: Plan, lines: List[Line], uid: int, findings: Findings) -> None:
    gid = values.primary_group(uid)
    state = os.path.realpath(state_location(lines))
    current = files.read(state)
    # Slurm's own default, /var/spool, belongs to the system, and so does a directory for everyone, such as /tmp.
    usable = current and current.kind == files.DIRECTORY and (current.uid == uid or current.mode & stat.S_IWOTH)
    if state != "/var/spool" and not usable:
        # Users run their batch scripts from the spool directory, which many sites put inside this one.
        spool = os.path.realpath(setting(lines, "slurmdspooldir", guards.SLURM_SPOOL))
        mode = current.mode if current else 0o755 if spool.startswith(f"{state}/") else 0o700
        wanted = files.Entry(files.DIRECTORY, b"", mode, uid, gid)
        daemon.plan_directory(planned, state, wanted, "slurm_config.StateSaveLocation", findings)
    daemon.plan_log_directory(planned, setting(lines, "slurmctldlogfile"), uid, gid, findings)
