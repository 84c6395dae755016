# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_mom: a MoM's server, its config, and having it run on those."""

import os
import socket
from functools import partial
from typing import Any, Dict, List, NamedTuple, Optional

from .. import restore, runtime
from ..change import Plan, Step
from ..entry import FOR_ROLE
from ..errors import Findings, HpcError
from ..restore import Saved
from ..systemd.unit import Unit
from . import daemons, home, lines, mom_config, mom_program, moms, settings
from .client import CLIENT_ARGUMENTS, NotInstalled, Params, cannot_run, connect, look_up, pbs_conf, pbs_conf_path
from .datatypes import host_key
from .mom_daemon import MomDaemon
from .mom_program import Program
from .table import OPENPBS, TORQUE

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **FOR_ROLE,
    "server": {"type": "str"},
    "config": {"type": "dict"},
    "resources": {"type": "dict"},
    "node_name": {"type": "str"},
    "pbsroot": {"type": "str"},
    "service": {"type": "str"},
    "wait": {"type": "int", "default": 120},
    "await_server": {"type": "bool", "default": True},
}
UNITS = {TORQUE: "pbs_mom", OPENPBS: "pbs"}
UNREAD = runtime.Marker("pbs-mom-config-unread")
UP, DOWN = "up", "down"


class Declared(NamedTuple):
    flavor: str
    server: str
    lines: mom_config.Wanted


def declare(params: Params, flavor: str, findings: Findings) -> Declared:
    """Needs no host. If the flavour is not known, the one that fits best is taken."""
    if flavor not in (TORQUE, OPENPBS):
        tried = {each: Findings() for each in (TORQUE, OPENPBS)}
        for each, found in tried.items():
            declare(params, each, found)
        flavor = min(tried, key=lambda each: len(tried[each].faults))
    server = settings.of_other_role(params, flavor, findings).server_name
    wanted = mom_config.declare(params.get("config"), params.get("resources"), flavor, findings)
    if server and wanted.get("$pbsserver"):
        findings.fault("config.pbsserver", f"{findings.name('server')} names the server; give only that")
    return Declared(flavor, server, wanted)


def find(params: Params, planned: Plan, findings: Findings) -> Optional[Program]:
    try:
        return mom_program.find(params)
    except NotInstalled as error:
        findings.missing("", str(error))
        planned.changes.append("PBS's MoM is not installed")
        planned.steps.append(cannot_run(error))
        return None


def server_of(program: Program) -> str:
    """On Torque, $pbsserver wins over the file server_name."""
    named = lines.by_key(home.text(program.config), mom_config.key_of).get("$pbsserver", [])
    return ",".join(str(mom_config.meaning(line)) for line in named) or home.server_name(program.home, program.flavor)


def export(program: Program, findings: Findings) -> Dict[str, Any]:
    options = mom_config.exported(home.text(program.config), program.flavor, findings)
    options["config"].pop("pbsserver", None)
    return {"pbsmom_server": server_of(program), **{f"pbsmom_{name}": value for name, value in options.items()}}


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    node = host_key(params["node_name"] or socket.gethostname())
    planned.result.update(restarted=False, started=False, pending="")
    planned.facts.update(node=node, cpus=os.cpu_count())
    program = find(params, planned, findings)
    declared = declare(params, program.flavor if program else params["flavor"], findings)
    findings.refuse_if_faulty()
    planned.result["flavor"] = declared.flavor
    if not program:
        return planned
    unit = Unit(planned, params["service"] or UNITS[program.flavor], findings, "service")
    daemon = MomDaemon(program, unit.state.name, params["wait"])
    former, before = server_of(program), home.text(program.config)
    server, wanted = declared.server or former, declared.lines
    planned.facts.update(running=bool(daemon.pid), configured=bool(home.logs_of(program.home, "mom")))
    planned.facts.update(server=server, moves=server != former)
    _check_host(program, server, server != former, unit, findings)
    _judge(program, before, mom_config.render(before, wanted), findings)
    slow = mom_config.needing_restart(program.flavor, before, mom_config.render(before, wanted))
    slow += ["its server"] if server != former else []
    if slow and daemon.is_busy:
        # Written now, they would come into force at some later start, with no proof and no way back.
        _leave_pending(planned, f"the change of {' and '.join(slow)}", findings)
        server, wanted, slow = former, {key: each for key, each in wanted.items() if key not in slow}, []
    after = _plan_files(planned, program, wanted, server, server != former, findings)
    planned.memo.update({name: params[name] for name in (*CLIENT_ARGUMENTS, "pbsroot", "wait")}, unit=daemon.unit)
    planned.memo.update(pid=daemon.pid, was_outdated=daemon.outdated.is_set())
    planned.memo.update({"moved": True} if server != former else {})
    unit.enable()
    if _plan_daemon(planned, daemon, before, after, bool(slow), findings) and params["await_server"]:
        _plan_joining(planned, params, node, findings)
    return planned


def _check_host(program: Program, server: str, moves: bool, unit: Unit, findings: Findings) -> None:
    is_running, own = daemons.MOM.pid(program.home), socket.gethostname()
    if not unit.state.installed or unit.state.masked:
        findings.missing("service", f"{unit.name} is not installed, or is masked")
    elif is_running and not unit.state.active:
        findings.fault("service", f"a pbs_mom runs, but {unit.name} does not; stop that MoM once it has no jobs")
    if not server or server.startswith("CHANGE_THIS"):
        findings.fault("server", "this host names no PBS server yet, so give one")
    elif moves or not is_running:
        home.check_resolves(server, "server", findings)
    was_server = pbs_conf().get(daemons.SERVER.switch, "0") != "0" and home.logs_of(program.home, "server")
    if moves and (was_server or daemons.SERVER.pid(program.home)) and not _is_here(server):
        advice = "If it is to be none, stop that server, and on OpenPBS set PBS_START_SERVER to 0"
        findings.fault("server", f"this host is a PBS server itself, and not {server}. {advice}")
    if program.flavor == OPENPBS and not is_running and look_up("host", own)[:4] in ("", "127."):
        findings.missing("", f"{own} resolves to a loopback address or to none, and so OpenPBS's MoM would end")


def _is_here(server: str) -> bool:
    names = [server, pbs_conf().get("PBS_PRIMARY", ""), pbs_conf().get("PBS_SECONDARY", "")]
    own = socket.gethostname()
    is_alias = look_up("host", server) == look_up("host", own) != ""
    return is_alias or host_key(own) in [host_key(each) for name in names for each in name.split(",") if each]


def _plan_files(
    planned: Plan, program: Program, wanted: mom_config.Wanted, server: str, moves: bool, findings: Findings
) -> str:
    """Returns the config's text."""
    before = home.text(program.config)
    if program.flavor == OPENPBS:
        conf = settings.with_setting(settings.with_server(home.text(pbs_conf_path()), server), daemons.MOM.switch, "1")
        # A full installation starts out as a server, even from an image that names the right one.
        is_fresh = moves or not (home.logs_of(program.home, "server") or daemons.SERVER.pid(program.home))
        if is_fresh and pbs_conf().get(daemons.SERVER.switch, "0") != "0" and not _is_here(server):
            for each in (daemons.SERVER, daemons.SCHED, daemons.COMM):
                conf = settings.with_setting(conf, each.switch, "0")
        home.write(planned, pbs_conf_path(), os.fsencode(conf), "server", findings, home.ALL_READ)
    elif moves:
        home.write(planned, f"{program.home}/server_name", f"{server}\n".encode(), "server", findings, home.ALL_READ)
        if "$pbsserver" in lines.by_key(before, mom_config.key_of):
            wanted = {**wanted, "$pbsserver": [f"$pbsserver {each}" for each in server.split(",")]}
    after = mom_config.render(before, wanted)
    if after != before or os.path.exists(program.config):
        home.write(planned, program.config, os.fsencode(after), "config", findings)
    return after


def _judge(program: Program, before: str, after: str, findings: Findings) -> None:
    faults = len(findings.faults) + len(findings.absent)
    for line in sorted(set(after.splitlines()) - set(before.splitlines())):
        key, value = mom_config.key_of(line), mom_config.value_of(line)
        form = mom_config.FORMS[program.flavor].get(key)
        if (form == mom_config.PATH or (key == "$node_check_script" and value[0] == "/")) and not os.path.exists(
            value.split()[0]
        ):
            findings.missing(f"config.{key[1:]}", f"there is no {value.split()[0]} on this host")
        elif form == mom_config.HOST and "*" not in value and not look_up("host", value.partition(":")[0]):
            findings.missing(f"config.{key[1:]}", f"{value} does not resolve on this host")
    if program.flavor == OPENPBS and after != before and faults == len(findings.faults) + len(findings.absent):
        try:
            objection = program.objection(after)
        except (HpcError, OSError) as error:
            objection = ""
            findings.warn("config", f"could not be checked beforehand: {error}")
        if objection:
            findings.fault("config", f"pbs_mom would end at this file: {objection}")


def _leave_pending(planned: Plan, what: str, findings: Findings) -> None:
    words = (
        f"{what} needs a restart of pbs_mom, whose jobs would lose their exit status. Run this again once it has none"
    )
    planned.result["pending"] = words
    planned.facts["stale"] = [words]
    findings.warn("", words)


def _plan_daemon(planned: Plan, daemon: MomDaemon, before: str, after: str, is_slow: bool, findings: Findings) -> bool:
    """Says whether the MoM starts anew."""
    is_running, was_outdated = bool(daemon.pid), daemon.outdated.is_set()
    starts = not is_running or ((is_slow or was_outdated) and not daemon.is_busy)
    if was_outdated and not starts:
        _leave_pending(planned, "an earlier change", findings)
    if not (starts or before != after or UNREAD.is_set()):
        return False
    unexplained = "pbs_mom has not read its settings" if is_running else "pbs_mom is not running"
    planned.changes += [unexplained] if not (is_running and planned.paths) else []
    planned.result.update(restarted=starts and is_running, started=not is_running)
    keys = {mom_config.key_of(line) for line in set(after.splitlines()) - set(before.splitlines())}

    def deliver() -> None:
        daemon.deliver(starts, keys)
        planned.result["restarted"] = daemon.restarted
        if starts and daemon.outdated.is_set():
            _leave_pending(planned, "the change", findings)

    def take_back() -> None:
        back = daemon.restarted or bool(mom_config.needing_restart(daemon.program.flavor, after, before))
        _deliver_former(daemon, back, was_outdated)

    work = Step(
        "have pbs_mom read its config" if not starts else "restart pbs_mom" if is_running else "start pbs_mom", deliver
    )
    planned.owe(UNREAD, work, Step("give pbs_mom its former files", take_back if is_running else daemon.stop_if_idle))
    return starts


def _deliver_former(daemon: MomDaemon, needs_restart: bool, was_outdated: bool) -> None:
    if not (needs_restart or was_outdated):
        daemon.outdated.clear()
    daemon.deliver(needs_restart)


def undo(memo: Params, before: Dict[str, Saved]) -> Plan:
    planned, program = Plan(), mom_program.find(memo)
    daemon, now = MomDaemon(program, memo["unit"], memo["wait"]), home.text(program.config)
    saved = before.get(os.path.realpath(program.config))
    former = now if saved is None else os.fsdecode(saved.entry.content if saved.entry else b"")
    needs_restart = bool(memo.get("moved") or mom_config.needing_restart(program.flavor, now, former))
    if restore.plan_files(planned, before) and (memo["pid"] or daemon.pid):
        work = partial(_deliver_former, daemon, needs_restart, memo["was_outdated"])
        planned.steps += [Step("give pbs_mom its former files", work), Step("clear a marker", UNREAD.clear)]
        planned.steps.append(Step("finish", partial(_name_what_stays, planned, daemon)))
    return planned


def _name_what_stays(planned: Plan, daemon: MomDaemon) -> None:
    if daemon.outdated.is_set():
        planned.mended.append("pbs_mom has jobs, and so keeps a setting until a later run can restart it")


def _status(params: Params, node: str) -> str:
    """Up, down, or why this host cannot tell."""
    try:
        mom = moms.of(connect(params).state()["node"]).get(node)
    except HpcError as error:
        return str(error)
    return f"The server has no node {node}." if mom is None else DOWN if mom.is_away else UP


def _plan_joining(planned: Plan, params: Params, node: str, findings: Findings) -> None:
    before: List[str] = []

    def is_settled() -> bool:
        return _status(params, node) == UP or (_status(params, node) != DOWN and before != [UP])

    def join() -> None:
        runtime.wait_until(is_settled, params["wait"], 2)
        status = _status(params, node)
        if status == DOWN or (status != UP and before == [UP]):
            raise HpcError(
                f"{status if status != DOWN else 'It stays down.'} Check the server's name, and any firewall"
            )
        if status != UP:
            findings.warn("", f"It is not known whether this MoM has joined its server. {status}")

    planned.steps.insert(0, Step("ask the server", lambda: before.append(_status(params, node)), quiet=True))
    planned.steps.append(Step(f"see {node} up on the server", join, quiet=True))
