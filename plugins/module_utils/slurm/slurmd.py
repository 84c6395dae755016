# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A compute node: its directories, options and limits, and a slurmd that answers."""

import contextlib
import os
import re
import signal
import socket
from functools import partial
from typing import Iterator, List, Set

from .. import files, values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Finding, Findings, HpcError
from ..runtime import wait_until
from ..systemd import restart, sections, systemctl
from ..systemd.unit import Unit
from . import daemon, programs, slurmd_options
from .conf import compare, guards, includes, keys, nodes
from .conf.text import Line, setting
from .slurmd_conf import NodeConf, plan_conf, spool_directory

UNIT = "slurmd.service"
# slurmd's own words for either cause are "failed to fetch remote configs".
FIRST_START = f"start {UNIT}, which needs its controller to be up and to have the same munge key and time"


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    unit = Unit(planned, UNIT, findings)
    path = values.absolute_path(params["path"], "path", findings)
    conf = plan_conf(planned, params, path, unit.state.active, findings)
    findings.refuse_if_faulty()
    for place, harm in guards.spool_move(conf.old, conf.new):
        if not params["force"] and programs.local_jobs():
            findings.fault(place, f"{harm}. Wait until they end, or set slurmd_force")
    _plan_directories(planned, params, conf, findings)

    options_file = "/etc/default/slurmd" if os.path.exists("/etc/debian_version") else "/etc/sysconfig/slurmd"
    old_text = includes.read_text(options_file)
    server = params["conf_server"] or slurmd_options.default_server(conf.new) if params["configless"] else None
    options = slurmd_options.wanted(old_text, (params["options"] or "").strip(), server, findings)
    new_text = slurmd_options.rewrite(old_text, options)
    if new_text != old_text:
        files.plan_path(planned, options_file, files.Entry(files.FILE, new_text.encode(), 0o644), "options", findings)
    _plan_drop_in(unit, params, conf, findings)

    ping = partial(programs.ping_slurmd, conf.path)
    watch = daemon.watch(ping, params, findings)
    must_restart = new_text != old_text or conf.action == compare.RESTART
    silent = unit.state.active and not must_restart and not wait_until(lambda: not daemon.silence(ping), 2, 0.5)
    if must_restart and not planned.changes:
        planned.changes.append("slurmd runs with settings that only a restart can change")
    # A configless slurmd that could not start keeps its settings, and tries until the controller is there.
    undo = not params["configless"] or (unit.state.active and not silent)
    if not unit.state.active and _strays(unit.state):
        planned.changes.append("a slurmd runs that systemd has lost track of")
        planned.steps.append(Step("end the slurmd that systemd has lost track of", partial(_end_strays, watch.seconds)))
    outcome = unit.keep_running(must_restart, "slurmd does not answer" if silent else "", watch, undo)
    if not undo and planned.final:
        planned.final[-1] = planned.final[-1]._replace(what=FIRST_START)
    reload = conf.action == compare.RECONFIGURE and not (outcome.restarted or outcome.started)
    if reload:
        _plan_reload(planned, ping, watch)
    if outcome.restarted and undo and params["configless"] and not findings.check_mode:
        _check_servers(slurmd_options.server(options), findings)
    for finding in _misfits(conf.new, options, findings.check_mode):
        (findings.missing if planned.changed else findings.warn)(*finding)
    planned.result.update(restarted=outcome.restarted, reconfigured=reload)
    return planned


def _plan_directories(planned: Plan, params: Params, conf: NodeConf, findings: Findings) -> None:
    spool = spool_directory(params["spool_dir"], conf.new, findings)
    host = socket.gethostname().partition(".")[0]
    node = nodes.own_node(nodes.defined(conf.new, Findings())) if "%n" in spool else None
    spool = spool.replace("%h", host).replace("%n", node.name if node else host)

    uid = values.user_id(params["user"] or setting(conf.new, "slurmduser", "root"), "slurmd_user", findings)
    group = params["group"]
    gid = values.group_id(group, "slurmd_user_group", findings) if group else values.primary_group(uid)
    wanted = files.Entry(files.DIRECTORY, b"", 0o755, uid, gid)
    for directory in [spool, os.path.join(spool, "conf-cache")][: 2 if params["configless"] else 1]:
        daemon.plan_directory(planned, directory, wanted, "slurmd_spool_dir", findings)
    daemon.plan_log_directory(planned, setting(conf.new, "slurmdlogfile"), uid, gid, findings)


def _plan_drop_in(unit: Unit, params: Params, conf: NodeConf, findings: Findings) -> None:
    settings = {"Service": {**daemon.RETRY, **(params["limits"] or {})}}
    if params["configless"]:
        # Debian 12's unit skips slurmd, in silence, on a node with no slurm.conf.
        settings["Unit"] = {"ConditionPathExists": ""}
    if conf.digest:
        settings.setdefault("Unit", {})["X-SlurmSettings"] = conf.digest
    unit.drop_in("batchyard", sections.render(settings, "slurmd_limits", findings))


def _plan_reload(planned: Plan, ping: daemon.Ping, watch: restart.Watch) -> None:
    """If the run dies before the reload, the next one restarts slurmd."""
    marker = restart.owed(UNIT)
    tried = []

    def reload() -> None:
        tried.append(True)
        systemctl.do("reload", UNIT)
        # The signal only starts the reload, so one answer proves nothing.
        wait_until(lambda: daemon.silence(ping), 1, 0.25)
        daemon.await_answer("slurmd", ping, watch.seconds)
        state = systemctl.state(UNIT)
        if not state.active:
            raise HpcError(f"it did not stay up. {restart.describe(state)}")
        marker.clear()

    def take_back() -> None:
        if tried:
            _end_strays(watch.seconds)
            restart.start(UNIT, watch)
        marker.clear()

    planned.steps.insert(0, Step(f"set {marker.path}", marker.set))
    planned.steps.append(Step("make slurmd read its files", reload))
    planned.recovery.append(Step("restart slurmd with the old files", take_back))


def _strays(state: systemctl.State) -> Set[int]:
    """Since 23.11 a reconfigure hands over to a new process. If the old one dies meanwhile, the new one is left
    outside systemd's control, and keeps the port from every slurmd that systemd starts.
    """
    return programs.slurmd_processes() - {state.main_pid}


def _end_strays(seconds: float) -> None:
    strays = _strays(systemctl.state(UNIT))
    for pid in strays:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    if not wait_until(lambda: not strays & programs.slurmd_processes(), seconds):
        raise HpcError(f"slurmd (process {min(strays)}) did not end within {seconds:g} seconds")


def _check_servers(servers: str, findings: Findings) -> None:
    """A working slurmd that is stopped while every controller is away does not come back."""
    failures = []
    for server in values.entries(servers):
        host, colon, port = server.rpartition(":")
        host, port = (host, port) if colon and port.isdigit() else (server, "6817")
        try:
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
            return
        except (OSError, OverflowError, UnicodeError) as error:
            failures.append(f"{server}: {error}")
    if failures:
        causes = "; nor from ".join(failures)
        findings.fault("slurmd_conf_server", f"slurmd must restart, but could not fetch its files from {causes}")


def _misfits(lines: List[Line], options: str, check_mode: bool) -> Iterator[Finding]:
    """Where this host is not what slurm.conf says."""
    yield from daemon.scripts_without_match(lines, keys.NODE_SCRIPTS, check_mode)
    defined = nodes.defined(lines, Findings())
    if slurmd_options.names_itself(options) or not defined or setting(lines, "include"):
        return
    node = nodes.own_node(defined)
    if node is None:
        yield Finding("slurm_nodes", f"no NodeName or NodeHostname is this host, {socket.gethostname()}")
    elif "config_overrides" not in setting(lines, "slurmdparameters").lower():
        found = programs.hardware()
        # A site may let nodes register with a share of their stated memory.
        percent = re.findall(r"(?i)node_reg_mem_percent=([0-9]{1,3})", setting(lines, "slurmctldparameters"))
        memory = node.number("realmemory")
        needs = [("CPUs", node.threads, 100), ("RealMemory", memory, int(percent[0]) if percent else 100)]
        for name, declared, share in needs:
            real = found.get(name.lower(), "")
            if real.isdigit() and declared * share > int(real) * 100:
                yield Finding(node.place, f"{name} is {declared}, but {node.name} has {real}; Slurm would not use it")
