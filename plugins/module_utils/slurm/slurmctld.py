# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The controller: its files, its state directory, and making the daemon use them."""

import os
from functools import partial
from typing import Callable, List, Set

from .. import files, values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Findings, HpcError
from ..runtime import Marker, wait_until
from ..systemd import restart, sections
from ..systemd.unit import Unit
from . import daemon, programs
from .conf import compare, guards, includes, keys, nodes
from .conf.declaration import declare_for_roles
from .conf.plan import Change, plan_files
from .conf.text import Line, setting

RECONFIGURE_OWED = Marker("reconfigure-slurmctld")


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    path = values.absolute_path(params["path"], "path", findings)
    unit = Unit(planned, "slurmctld", findings)
    change = _plan_conf(planned, params, path, findings)
    _check_host(change.new, findings)
    if not params["force"]:
        guards.script_paths(change.old, change.new, params["scripts_on"] or [], findings)
        guards.state_directory(change.old, change.new, findings)
        if "slurmdspooldir" in change.changed_keys and unit.state.active:
            guards.spool_directory(change.old, change.new, bool(programs.running_jobs(path)), findings)
    findings.refuse_if_faulty()
    _plan_directories(planned, change.new, findings)
    unit.drop_in("batchyard", sections.render({"Service": daemon.RETRY}, "unit", findings))

    version = programs.version() if change.writes else None
    action = change.action(compare.controller_restart_keys(version), version)
    # A reconfigure goes to the primary, whose files may not be ready for it. A backup restarts instead.
    primary = bool(nodes.own_names() & set(nodes.controllers(change.new)[:1]))
    ping = partial(programs.ping_slurmctld, path, nodes.own_names())
    watch = daemon.watch(ping, params, findings)
    must_restart = action == compare.RESTART or (action == compare.RECONFIGURE and not primary)
    silent = unit.state.active and not must_restart and daemon.silence(ping)
    outcome = unit.keep_running(must_restart, "slurmctld does not answer" if silent else "", watch)

    # A restart alone tells the nodes nothing. What a running slurmd cannot follow is left for its own restart.
    has_news = action != compare.NOTHING and bool(change.old) and primary
    reconfigure = (has_news or RECONFIGURE_OWED.is_set()) and not change.changed_keys & keys.REJOIN.keys()
    if reconfigure:
        _plan_reconfigure(planned, path, ping, watch)
    planned.result.update(restarted=outcome.restarted, reconfigured=reconfigure)
    return planned


def _plan_conf(planned: Plan, params: Params, path: str, findings: Findings) -> Change:
    if params["manage_config"]:
        return plan_files(planned, declare_for_roles(params, findings), path, findings)
    if not os.path.isfile(path):
        findings.missing("slurm_manage_config", f"is false, so {path} must be there before the role runs")
    lines = includes.load(path)
    return Change(lines, lines, set(), other_files=False, writes=False)


def _check_host(lines: List[Line], findings: Findings) -> None:
    controllers = nodes.controllers(lines)
    names: Set[str] = nodes.own_names()
    if controllers and not names & set(controllers):
        own = max(names - {"localhost"} or names)
        findings.fault("slurm_config.SlurmctldHost", f"names {', '.join(controllers)}, but this host is {own}")
    no_partition = controllers and not setting(lines, "partitionname") and not setting(lines, "include")
    if no_partition and (programs.version() or keys.NEWEST) < keys.NO_PARTITION:
        findings.fault("slurm_partitions", "needs a partition, or this slurmctld would not start")
    for finding in daemon.scripts_without_match(lines, keys.CONTROLLER_SCRIPTS):
        findings.missing(*finding)


def _plan_directories(planned: Plan, lines: List[Line], findings: Findings) -> None:
    uid = values.user_id(setting(lines, "slurmuser", "root"), "slurm_config.SlurmUser", findings)
    gid = values.primary_group(uid)
    state = os.path.realpath(setting(lines, "statesavelocation", "/var/spool"))
    current = files.read(state)
    # Slurm's own default, /var/spool, belongs to the system.
    if state != "/var/spool" and not (current and current.kind == files.DIRECTORY and current.uid == uid):
        wanted = files.Entry(files.DIRECTORY, b"", current.mode if current else 0o700, uid, gid)
        daemon.plan_directory(planned, state, wanted, "slurm_config.StateSaveLocation", findings)
    daemon.plan_log_directory(planned, setting(lines, "slurmctldlogfile"), uid, gid, findings)


def _plan_reconfigure(planned: Plan, path: str, ping: Callable[[], None], watch: restart.Watch) -> None:
    was_owed = RECONFIGURE_OWED.is_set()
    tried = []

    def deliver() -> None:
        tried.append(True)
        programs.reconfigure(path)
        if not wait_until(lambda: not daemon.silence(ping), watch.seconds, 0.5):
            raise HpcError(f"slurmctld no longer answers: {daemon.silence(ping)}")
        RECONFIGURE_OWED.clear()

    def take_back() -> None:
        if tried:
            if daemon.silence(ping):
                restart.start("slurmctld.service", watch)
            deliver()
        elif not was_owed:
            RECONFIGURE_OWED.clear()

    if was_owed:
        planned.changes.append("slurmctld has not been reconfigured since its files changed")
    planned.steps.insert(0, Step(f"set {RECONFIGURE_OWED.path}", RECONFIGURE_OWED.set))
    planned.steps.append(Step("reconfigure Slurm", deliver))
    planned.recovery.append(Step("reconfigure Slurm with the old files", take_back))
