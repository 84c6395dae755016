# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A login node: its files or a sackd that fetches them, its key, and commands that reach the controller."""

import os
from functools import partial
from typing import List, NamedTuple, Optional

from ..change import Plan, Step
from ..entry import Params
from ..errors import Findings, HpcError
from ..systemd import sections, systemctl
from ..systemd.restart import RESTART, Watch
from ..systemd.unit import Unit
from . import auth, daemon, daemon_options, fit, installed, live, programs, slurmd_options
from .conf import compare, includes, keys, rules, table
from .conf.declaration import SERVICE_ARGUMENTS, Declaration
from .conf.plan import plan_files
from .conf.text import Line, setting
from .fetched import FETCHED, Fetcher
from .leftovers import plan_leftovers

ROLE, UNIT = "slurm_login", "sackd.service"
ARGUMENTS = {
    **{name: spec for name, spec in SERVICE_ARGUMENTS.items() if name != "force"},
    "configless": {"type": "bool", "default": False},
    "conf_server": {"type": "str"},
    "set_aside_conf": {"type": "bool", "default": False},
}
FIRST_START = ", which needs its controller to be up, and to have the same key and time"


class ClientConf(NamedTuple):
    #: The file that commands read, and its lines now and after this run.
    path: str
    old: List[Line]
    new: List[Line]
    restart: bool = False


def declare(params: Params, findings: Findings, site: Optional[Declaration] = None) -> Declaration:
    site = daemon.declare(params, findings, site)
    slurmd_options.check("", (params["configless"] and params["conf_server"]) or "", findings, ROLE)
    if params["manage_config"] and params["configless"] and not rules.hands_out(site.lines):
        findings.fault("configless", "needs the controller to hand out its files; set slurm_enable_configless")
    return site


def plan(params: Params, findings: Findings) -> Plan:
    planned, site = Plan(), declare(params, findings)
    planned.facts["stale"] = []
    planned.result["restarted"] = False
    programs.use_prefix(params["prefix"], findings)
    findings.refuse_if_faulty()
    # Those daemons bring the files, do sackd's work, and have its port.
    states = {name: systemctl.state(f"{name}.service") for name in ("slurmd", "slurmctld")}
    running = {name: state for name, state in states.items() if state.active}
    if running and not any(path.endswith("/batchyard.conf") for each in running.values() for path in each.drop_ins):
        name = next(iter(running))
        findings.warn("", f"{name} runs here, so this role gives the host no file or key. Put it in the group {name}")
    if running:
        return planned
    unit = Unit(planned, UNIT, findings)
    conf = _plan_conf(unit, params, site)
    own_keys = auth.declare(params, site.path, conf.new, Findings())
    auth.expect(own_keys, findings)
    fit.check_client(site, conf.old, conf.new, FETCHED if params["configless"] else "", findings)
    findings.refuse_if_faulty()
    new_key = bool(auth.plan_keys(unit, own_keys, conf.old, conf.new, params["key_force"]))
    if params["configless"] or setting(conf.new, "authtype").lower().endswith("slurm"):
        _plan_sackd(unit, params, conf._replace(restart=conf.restart or new_key))
    elif unit.state.running or unit.state.get("UnitFileState") == "enabled":
        unit.stop()
    if planned.changed and unit.online and not findings.check_mode:
        planned.steps.append(Step("use Slurm from this host", partial(_prove, conf, _submits(site.path), findings)))
    facts = daemon.facts(site, conf.old, conf.new, unit, new_key)
    planned.facts.update(facts, configless=params["configless"])
    return planned


def _plan_conf(unit: Unit, params: Params, site: Declaration) -> ClientConf:
    planned, findings = unit.plan, unit.findings
    if not params["manage_config"]:
        lines = includes.load(FETCHED) if params["configless"] else daemon.site_written(site.path, findings)
        return ClientConf(FETCHED if params["configless"] else site.path, lines, lines or site.lines)
    if params["configless"]:
        plan_leftovers(planned, site.path, FETCHED, params["set_aside_conf"], findings, ROLE)
        old, there, action = Fetcher(planned, site, table.CLIENT, findings).plan(unit.state.active)
        return ClientConf(FETCHED, old or includes.load(site.path), there.lines, action == RESTART)
    change = plan_files(planned, site, findings, table.CLIENT)
    daemon.plan_way_to(planned, site.path, findings)
    default = installed.default_conf() if planned.changed else ""
    if default and not daemon.same_file(default, site.path):
        findings.warn("path", f"this Slurm's commands read {default}, unless each user has SLURM_CONF={site.path}")
    restart = not compare.changed_keys(change.old, change.new).isdisjoint({*keys.REJOIN, "authinfo"})
    return ClientConf(site.path, change.old or includes.load(FETCHED), change.new, restart)


def watch(path: str, seconds: float) -> Watch:
    """sackd tells systemd when it is ready, and has nothing to ask."""
    return Watch(
        lambda: None if os.path.isfile(path) else f"{path} is not there", seconds, complaints=daemon.complaints
    )


def _plan_sackd(unit: Unit, params: Params, conf: ClientConf) -> None:
    if unit.online and not unit.state.installed:
        cause = "configless" if params["configless"] else "slurm_config.AuthType"
        unit.findings.missing(cause, "needs sackd on a login node, which comes with Slurm 23.11, and is not here")
        unit.findings.refuse_if_faulty()
    server = params["conf_server"] or slurmd_options.default_server(conf.new) if params["configless"] else None
    options = daemon_options.plan(unit, "", server)
    settings = {"Service": daemon.RETRY, "Unit": {"ConditionPathExists": ""}}
    unit.drop_in("batchyard", sections.render(settings, "unit", unit.findings))
    start = watch(conf.path, params["wait"])._replace(hint="" if unit.state.active else FIRST_START)
    outcome = unit.keep_running(conf.restart or options.change, watch=start)
    if outcome.restarted and params["configless"] and not unit.findings.check_mode:
        causes = live.why_unreachable(slurmd_options.server(options.after), 10)
        if causes:
            unit.findings.fault("conf_server", f"sackd must restart, but could not fetch its files from {causes}")
    daemon.announce(unit.plan, "sackd", outcome.restarted)


def _why_away(lines: List[Line]) -> str:
    return live.why_unreachable(slurmd_options.default_server(lines), live.SECONDS)


def _submits(path: str) -> bool:
    """Whether a job could be submitted before the change. A site's rules may turn root's away."""
    found = [each for each in (path, FETCHED) if os.path.isfile(each)]
    return bool(found) and not _why_away(includes.load(found[0])) and not _why_not_submitted(found[0])


def _why_not_submitted(conf: str) -> Optional[str]:
    """This loads the SPANK plugins and runs cli_filter.lua and job_submit.lua, and queues nothing."""
    return programs.why_silent(partial(programs.ask, "sbatch", "--test-only", "--time=1", "--wrap=true", conf=conf))


def _prove(conf: ClientConf, submitted: bool, findings: Findings) -> bool:
    away = _why_away(includes.load(conf.path))
    if away:
        findings.warn("slurm_config.SlurmctldHost", f"Slurm's commands are untried, with no answer from {away}")
        return False
    programs.partition_states(conf.path)
    problem = _why_not_submitted(conf.path) if submitted else None
    if problem:
        raise HpcError(f"a job could be submitted before, and now {problem}")
    return False
