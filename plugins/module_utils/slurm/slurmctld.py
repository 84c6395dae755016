# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The controller: its files, its state directory, and making the daemon use them."""

import os
import stat
from functools import partial
from typing import List, Optional

from .. import files, values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Findings
from ..runtime import Marker
from ..systemd import sections
from ..systemd.unit import Unit
from . import daemon, fit, programs
from .conf import compare, guards, includes, keys, nodes
from .conf.declaration import SERVICE_ARGUMENTS, Declaration, declare_for_roles
from .conf.plan import ConfChange, plan_files
from .conf.text import Line, setting

ARGUMENTS = {**SERVICE_ARGUMENTS, "scripts_on": {"type": "list", "elements": "str", "default": []}}
RECONFIGURE_OWED = Marker("reconfigure-slurmctld")


def declare(params: Params, findings: Findings, site: Optional[Declaration] = None) -> Declaration:
    """Every check that needs no host. ``site`` spares a caller with many hosts the rendering of the files."""
    site = site or declare_for_roles(params, findings)
    values.seconds(params, "wait", findings)
    if params["manage_config"]:
        _check_started_here(site.lines, findings)
        for line in includes.not_handed_out(site.lines) if params["enable_configless"] else []:
            findings.warn(line.place, f"configless nodes need their own {line.value}; Slurm sends only a bare name")
    return site


def plan(params: Params, findings: Findings) -> Plan:
    planned, site = Plan(), declare(params, findings)
    unit, path = Unit(planned, "slurmctld", findings), site.path
    change = plan_files(planned, site, findings) if params["manage_config"] else _site_written(path, findings)
    _check_started_here(change.new, findings)
    fit.check_controller(site, change.old, change.new, findings)
    findings.refuse_if_faulty()
    version = change.version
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
    plan_delivery(planned, unit, path, change, params["wait"])
    state = setting(change.new, "statesavelocation", "/var/spool")
    planned.facts.update(
        daemon.facts(change.old, change.new, unit),
        primary=bool(nodes.own_names() & set(nodes.controllers(change.new)[:1])),
        has_state=os.path.exists(os.path.join(state, "node_state")),
    )
    return planned


def plan_delivery(planned: Plan, unit: Unit, path: str, change: ConfChange, seconds: float) -> None:
    """Make slurmctld run on the files as the plan leaves them, and tell the nodes."""
    ping = partial(programs.ping_slurmctld, path, nodes.own_names())
    watch = daemon.watch(ping, seconds)
    needs, pending = change.action(compare.controller_restart_keys(change.version)), RECONFIGURE_OWED.is_set()
    primary = bool(change.old and nodes.own_names() & set(nodes.controllers(change.new)[:1]))
    restart, reconfigure = compare.controller_actions(needs, change.changed_keys, primary, pending)
    silent = unit.state.active and not restart and daemon.why_silent(ping)
    done = unit.keep_running(restart, "slurmctld does not answer" if silent else "", watch)
    if reconfigure:
        planned.changes += ["slurmctld has not been reconfigured since its files changed"] if pending else []
        work = Step("reconfigure Slurm", partial(programs.reconfigure, path))
        unit.reload(work, watch, RECONFIGURE_OWED, lambda: bool(daemon.why_silent(ping)))
    planned.result.update(restarted=done.restarted, reconfigured=reconfigure)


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
