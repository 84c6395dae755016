# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How a node gets its configuration: a copy of its own, or from the controller."""

import os
from typing import List, NamedTuple, Optional

from .. import values
from ..change import Plan
from ..entry import Params
from ..errors import Findings
from ..runtime import wait_until
from . import daemon, programs
from .conf import checks, compare, guards, includes, keys, nodes, text
from .conf.declaration import Declaration, declare, declare_for_roles
from .conf.plan import plan_files, plan_removal
from .conf.text import Line

#: slurmd links this to the files that it fetched.
FETCHED = "/run/slurm/conf/slurm.conf"
DELIVERY_SECONDS = 3


class NodeConf(NamedTuple):
    #: The file that slurmd reads, and its lines now and after this run.
    path: str
    old: List[Line]
    new: List[Line]
    action: str = compare.NOTHING
    #: Kept in the drop-in, so that a new value restarts slurmd.
    digest: str = ""


def plan_conf(plan: Plan, params: Params, path: str, running: bool, findings: Findings) -> NodeConf:
    if not params["manage_config"]:
        return _site_written(params, path, findings)
    declaration = declare_for_roles(params, findings)
    if params["configless"]:
        return _fetched(plan, declaration, path, running, findings)
    change = plan_files(plan, declaration, path, findings)
    version = programs.version()
    old = change.old or includes.load(FETCHED)
    # On the controller's own host, or in a shared directory, the files are already new, and only the digest tells.
    digest = _digest(change.new, declaration, version)
    return NodeConf(path, old, change.new, change.action(compare.node_restart_keys(version), version), digest)


def _digest(lines: List[Line], declaration: Declaration, version: Optional[keys.Version]) -> str:
    others = [text.join(each or []) for each in (declaration.gres, declaration.cgroup)]
    return compare.restart_digest(lines, others, version)


def check_configless(lines: List[Line], findings: Findings) -> None:
    if "enable_configless" not in text.setting(lines, "slurmctldparameters").lower():
        findings.fault("slurmd_configless", "needs the controller to hand out its files; set slurm_enable_configless")


def spool_directory(given: Optional[str], lines: List[Line], findings: Findings) -> str:
    stated = text.setting(lines, "slurmdspooldir")
    spool = values.absolute_path(given or stated or guards.SLURM_SPOOL, "slurmd_spool_dir", findings)
    if stated and spool != os.path.normpath(stated):
        findings.fault("slurmd_spool_dir", f"is {spool}, but slurmd will use {stated}; set SlurmdSpoolDir instead")
    return spool


def _site_written(params: Params, path: str, findings: Findings) -> NodeConf:
    lines = includes.load(FETCHED) if params["configless"] else daemon.site_written(path, findings)
    # Until a configless node has fetched its files, slurm_config is all that we know.
    return NodeConf(
        FETCHED if params["configless"] else path, lines, lines or declare(params, findings, "slurm_").lines
    )


def _fetched(plan: Plan, declaration: Declaration, path: str, running: bool, findings: Findings) -> NodeConf:
    """The controller pushes each change, but cannot tell slurmd to restart, nor reach one that has old ports."""
    wanted = declaration.lines
    checks.slurm_conf(wanted, declaration.place, findings, complete=not text.values(wanted, "include"))
    findings.refuse_if_faulty()
    check_configless(wanted, findings)
    for line in includes.not_handed_out(wanted):
        if "%" not in line.value and not os.path.isfile(os.path.join(os.path.dirname(FETCHED), line.value)):
            findings.missing(line.place, f"{line.value} is not on this node, and the controller sends only a bare name")
    if not nodes.own_names() & set(nodes.controllers(wanted)):
        _plan_leftovers(plan, path, findings)

    def fetched() -> List[Line]:
        return text.parse(includes.read_text(FETCHED), FETCHED, Findings())

    old = fetched()
    differences = compare.changed_keys(old, wanted) if running and old else set()
    cut_off = bool(differences & keys.REJOIN.keys())
    lines = wanted
    awaited = differences and not cut_off and not findings.check_mode
    if awaited and not wait_until(lambda: not compare.changed_keys(fetched(), wanted), DELIVERY_SECONDS, 0.25):
        findings.warn(declaration.place, "differs from what the controller has sent; run the slurmctld role")
        lines = fetched()
    digest = _digest(lines, declaration, programs.version())
    old = old or includes.load(path)
    return NodeConf(FETCHED, old, lines, compare.RESTART if cut_off else compare.NOTHING, digest)


def _plan_leftovers(plan: Plan, path: str, findings: Findings) -> None:
    for name in ("gres.conf", "cgroup.conf"):
        plan_removal(plan, os.path.join(os.path.dirname(path), name))
    if os.path.exists(path) and not plan_removal(plan, path):
        findings.warn("slurmd_configless", f"commands on this node obey {path}, not the controller; remove that file")
