# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A compute node: its directories, options and limits, and a slurmd that answers."""

import contextlib
import os
import re
import signal
import socket
from functools import partial
from typing import Any, Dict, List, Optional, Set

from .. import files, values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Findings, HpcError
from ..runtime import wait_until
from ..systemd import restart, sections, systemctl
from ..systemd.unit import Unit
from . import auth, daemon, daemon_options, fit, installed, live, processes, programs, slurmd_options
from .conf import guards, includes, keys, nodes, rules
from .conf.declaration import SERVICE_ARGUMENTS, Declaration
from .conf.text import setting
from .fetched import FETCHED
from .slurmd_conf import DROP_IN, NodeConf, plan_conf, spool_directory

ARGUMENTS = {
    **SERVICE_ARGUMENTS,
    "configless": {"type": "bool", "default": True},
    "conf_server": {"type": "str"},
    "options": {"type": "str"},
    "spool_dir": {"type": "str"},
    "user": {"type": "str"},
    "group": {"type": "str"},
    "limits": {"type": "dict"},
    "set_aside_conf": {"type": "bool", "default": False},
}
UNIT = "slurmd.service"
# slurmd's own words for any of these causes are "failed to fetch remote configs".
FIRST_START = (
    ", which needs its controller to be up, to have the same key and time, and to have SlurmctldPort (6817 by"
    " default) open in any firewall"
)


def declare(params: Params, findings: Findings, site: Optional[Declaration] = None) -> Declaration:
    site = daemon.declare(params, findings, site)
    slurmd_options.check(params["options"] or "", (params["configless"] and params["conf_server"]) or "", findings)
    sections.render({"Service": params["limits"]}, "slurmd_limits", findings)
    is_whole = params["manage_config"] and not setting(site.lines, "include")
    spool_directory(params["spool_dir"], site.lines if is_whole else [], findings)
    if params["manage_config"] and params["configless"] and not rules.hands_out(site.lines):
        findings.fault("slurmd_configless", "needs the controller to hand out its files; set slurm_enable_configless")
    return site


def plan(params: Params, findings: Findings) -> Plan:
    planned, site = Plan(), declare(params, findings)
    planned.facts["stale"] = []
    programs.use_prefix(params["prefix"], findings)
    unit = Unit(planned, UNIT, findings)
    conf = plan_conf(unit, params, site)
    findings.refuse_if_faulty()
    _check_slurm_user(conf, findings)
    for place, harm in guards.spool_move(conf.old, conf.new):
        if not params["force"] and processes.steps():
            findings.fault(place, f"{harm}. Wait until they end, or set slurmd_force")
    _plan_directories(planned, params, conf, findings)

    options = daemon_options.plan(unit, (params["options"] or "").strip(), _server(params, conf))
    if params["manage_config"] and not params["configless"]:
        _check_path(unit, site.path, options.after, options.before)
    own_keys = auth.declare(params, site.path, conf.new, Findings())
    auth.expect(own_keys, findings)
    new_key = bool(auth.plan_keys(unit, own_keys, conf.old, conf.new, params["key_force"]))
    _plan_drop_in(unit, params, conf, findings)
    conf = conf._replace(action=restart.RESTART) if options.change or new_key else conf
    _plan_daemon(unit, params, site, conf, options.after)
    fit.check_node(site, conf.old, conf.new, conf.path, options.after, unit.state.get("User") or "root", findings)
    planned.facts.update(_facts(site, conf, unit, params["configless"], new_key))
    return planned


def _server(params: Params, conf: NodeConf) -> Optional[str]:
    if not params["configless"]:
        return None
    servers: str = params["conf_server"] or slurmd_options.default_server(conf.new)
    takes_one = "," in servers and (installed.version() or keys.NEWEST) < keys.SEVERAL_SERVERS
    return servers.partition(",")[0] if takes_one else servers


def _plan_daemon(unit: Unit, params: Params, site: Declaration, conf: NodeConf, options: str) -> None:
    planned, findings = unit.plan, unit.findings
    ping = partial(_ping, conf.path, site.path, FETCHED)
    watch = daemon.watch(ping, params["wait"], conf.old + conf.new)
    must_restart = conf.action == restart.RESTART
    silent = unit.state.active and not must_restart and not wait_until(lambda: not programs.why_silent(ping), 2, 0.5)
    if must_restart and not planned.changes:
        planned.changes.append("slurmd runs with settings that only a restart can change")
    # A configless slurmd that could not start keeps its settings, and tries until the controller is there.
    undo = not params["configless"] or (unit.state.active and not silent)
    if not unit.state.active and _strays(unit.state):
        planned.changes.append("a slurmd runs that systemd has lost track of")
        planned.steps.append(Step("end the slurmd that systemd has lost track of", partial(_end_strays, watch.seconds)))
    start = watch if undo else watch._replace(hint=FIRST_START)
    outcome = unit.keep_running(must_restart, "slurmd does not answer" if silent else "", start, undo)
    reload = conf.action == restart.RELOAD and not (outcome.restarted or outcome.started)
    if reload:
        # If the run dies before the reload, the next one restarts slurmd.
        work = Step("make slurmd read its files", partial(_reload, ping))
        unit.reload(work, watch, restart.owed(UNIT), partial(_end_strays, watch.seconds))
    # A working slurmd that is stopped while every controller is away does not come back.
    if outcome.restarted and undo and params["configless"] and not findings.check_mode:
        causes = live.why_unreachable(slurmd_options.server(options), 10)
        if causes:
            findings.fault("slurmd_conf_server", f"slurmd must restart, but could not fetch its files from {causes}")
    daemon.announce(planned, "slurmd", outcome.restarted)
    planned.result["reconfigured"] = reload


def _ping(*paths: str) -> None:
    """The undo of a move to or from configless leaves slurmd with the other file."""
    programs.ping_slurmd(next(filter(os.path.isfile, paths), paths[0]))


def _check_slurm_user(conf: NodeConf, findings: Findings) -> None:
    """With another uid than on the controller, the node stays idle and fails every job that it attracts."""
    place, held = "slurm_config.SlurmUser", live.settings(conf.path, conf.old or conf.new)
    theirs = re.fullmatch(r"(.+)\((\d+)\)", held.get("slurmuser", ""))
    name = setting(conf.new, "slurmuser", "root")
    if setting(conf.new, "include") or not conf.new:  # What this node has not read may name another.
        name = theirs.group(1) if theirs else "root"
    before = len(findings.faults + findings.absent)
    uid = values.user_id(name, place, findings)
    exists = before == len(findings.faults + findings.absent)
    if exists and theirs and theirs.group(1) == name and uid != int(theirs.group(2)):
        findings.fault(
            place,
            f"{name} has uid {uid} on this node and {theirs.group(2)} on the controller, so every job here would"
            " fail. Give that user one uid on all hosts",
        )


def _check_path(unit: Unit, path: str, options: str, former: str) -> None:
    """Refuse to write a file that slurmd is told not to read."""
    pid = unit.state.main_pid
    arguments = processes.read(f"{processes.PROC}/{pid}/cmdline").replace("\0", " ")
    by_unit = "" if slurmd_options.conf_file(former) else slurmd_options.conf_file(arguments)
    variables = dict(each.partition("=")[::2] for each in processes.environment(pid))
    by_variable = "" if slurmd_options.server(arguments) else variables.get("SLURM_CONF", "")
    told = slurmd_options.conf_file(options) or by_unit or by_variable
    if told and not daemon.same_file(told, path):
        unit.findings.fault("path", f"is {path}, but slurmd reads {told}. Give that path, or -f in slurmd_options")


def _facts(site: Declaration, conf: NodeConf, unit: Unit, configless: bool, new_key: bool) -> Dict[str, Any]:
    node = nodes.own_node(nodes.defined(conf.new, Findings()))
    port = (node.fields.get("port", "") if node else "") or setting(conf.new, "slurmdport", "6818")
    return {
        **daemon.facts(site, conf.old, conf.new, unit, new_key),
        "configless": configless,
        "node": node.name if node else socket.gethostname().partition(".")[0],
        "address": node.address if node else "",
        "port": int(port) if port.isdigit() else 0,
    }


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
    settings = {"Service": {**daemon.RETRY, **_sorted(params["limits"] or {})}}
    if params["configless"]:
        # Debian 12's unit skips slurmd, in silence, on a node with no slurm.conf.
        settings["Unit"] = {"ConditionPathExists": ""}
    if conf.digest:
        settings.setdefault("Unit", {})["X-SlurmSettings"] = conf.digest
    source, found = sections.render(settings, "slurmd_limits", findings), includes.read_text(DROP_IN)
    # The same limits in another order are no reason to restart.
    unit.drop_in("batchyard", source._replace(text=found) if _by_key(found) == _by_key(source.text) else source)


def _sorted(value: Any) -> Any:
    return {key: _sorted(value[key]) for key in sorted(value, key=str)} if isinstance(value, dict) else value


def _by_key(unit_text: str) -> List[str]:
    return sorted(unit_text.splitlines(), key=lambda line: re.findall(r'^(?:Environment=")?[^=]*', line))


def _reload(ping: daemon.Ping) -> None:
    systemctl.do("reload", UNIT)
    # The signal only starts the reload, so one answer proves nothing.
    wait_until(lambda: programs.why_silent(ping), 1, 0.25)


def _strays(state: systemctl.State) -> Set[int]:
    """Since 23.11 a reconfigure hands over to a new process. If the old one dies meanwhile, the new one is left
    outside systemd's control, and keeps the port from every slurmd that systemd starts.
    """
    return processes.daemons_in_unit() - {state.main_pid}


def _end_strays(seconds: float) -> bool:
    strays = _strays(systemctl.state(UNIT))
    for pid in strays:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    if not wait_until(lambda: not strays & processes.daemons_in_unit(), seconds):
        raise HpcError(f"slurmd (process {min(strays)}) did not end within {seconds:g} seconds")
    return True
