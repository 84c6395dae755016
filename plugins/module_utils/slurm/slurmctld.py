# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The controller: its files, its state directory, and making the daemon use them."""

import os
import stat
from functools import partial
from typing import List, Set

from .. import files, values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Findings
from ..runtime import Marker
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
    findings.refuse_if_faulty()
    version = programs.version() if change.writes else None
    uid = values.user_id(setting(change.new, "slurmuser", "root"), "slurm_config.SlurmUser", findings)
    if change.changed_keys and not params["force"]:
        guards.script_paths(change.old, change.new, params["scripts_on"] or [], findings)
        guards.state_directory(change.old, change.new, unit.state.active, findings)
        guards.state_owner(change.new, uid, findings)
        if change.old and unit.state.active:
            guards.jobs(change.old, change.new, version or keys.NEWEST, partial(programs.queue, path), findings)
    findings.refuse_if_faulty()
    _plan_directories(planned, change.new, uid, findings)
    unit.drop_in("batchyard", sections.render({"Service": daemon.RETRY}, "unit", findings))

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
        declaration = declare_for_roles(params, findings)
        for line in includes.not_handed_out(declaration.lines) if params["enable_configless"] else []:
            findings.warn(line.place, f"configless nodes need their own {line.value}; Slurm sends only a bare name")
        return plan_files(planned, declaration, path, findings)
    lines = daemon.site_written(path, findings)
    return Change(lines, lines, set(), other_files=False, writes=False)


def _check_host(lines: List[Line], findings: Findings) -> None:
    controllers = nodes.controllers(lines)
    names: Set[str] = nodes.own_names()
    if controllers and not names & set(controllers):
        own = max(names - {"localhost"} or names)
        findings.fault("slurm_config.SlurmctldHost", f"names {', '.join(controllers)}, but this host is {own}")
    for line in (line for line in lines if line.key in ("slurmctldhost", "controlmachine") and "," in line.value):
        findings.fault(
            line.place,
            "hosts joined by commas leave it to a cluster manager to start slurmctld on one of them, and this would"
            " start it on each. For a primary and its backups give a list; under a cluster manager use slurm_conf",
        )
    no_partition = controllers and not setting(lines, "partitionname") and not setting(lines, "include")
    if no_partition and (programs.version() or keys.NEWEST) < keys.NO_PARTITION:
        findings.fault("slurm_partitions", "needs a partition, or this slurmctld would not start")
    for finding in daemon.scripts_without_match(lines, keys.CONTROLLER_SCRIPTS, findings.check_mode):
        findings.missing(*finding)


def _plan_directories(planned: Plan, lines: List[Line], uid: int, findings: Findings) -> None:
    gid = values.primary_group(uid)
    state = os.path.realpath(setting(lines, "statesavelocation", "/var/spool"))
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


def _plan_reconfigure(planned: Plan, path: str, ping: daemon.Ping, watch: restart.Watch) -> None:
    was_owed = RECONFIGURE_OWED.is_set()
    tried = []

    def deliver() -> None:
        tried.append(True)
        programs.reconfigure(path)
        daemon.await_answer("slurmctld", ping, watch.seconds)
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
