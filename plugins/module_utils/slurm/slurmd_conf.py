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
from ..systemd.restart import NOTHING, RESTART
from . import daemon, installed
from .conf import compare, guards, includes, keys, nodes, table, text
from .conf.declaration import Declaration
from .conf.judge import judge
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
    action: str = NOTHING
    #: Kept in the drop-in, so that a new value restarts slurmd.
    digest: str = ""


def plan_conf(plan: Plan, params: Params, site: Declaration, running: bool, findings: Findings) -> NodeConf:
    if not params["manage_config"]:
        lines = includes.load(FETCHED) if params["configless"] else daemon.site_written(site.path, findings)
        return NodeConf(FETCHED if params["configless"] else site.path, lines, lines or site.lines)
    if params["configless"]:
        return _fetched(plan, site, running, findings)
    change = plan_files(plan, site, findings, on_node=True)
    version = change.version or installed.version()
    # On the controller's own host, or in a shared directory, the files are already new, and only the digest tells.
    digest = compare.restart_digest(change.new, site, version)
    action = change.action(compare.node_restart_keys(version))
    return NodeConf(site.path, change.old or includes.load(FETCHED), change.new, action, digest)


def spool_directory(given: Optional[str], lines: List[Line], findings: Findings) -> str:
    stated = text.setting(lines, "slurmdspooldir")
    spool = values.absolute_path(given or stated or guards.SLURM_SPOOL, "slurmd_spool_dir", findings)
    if stated and spool != os.path.normpath(stated):
        findings.fault("slurmd_spool_dir", f"is {spool}, but slurmd will use {stated}; set SlurmdSpoolDir instead")
    return spool


def _fetched(plan: Plan, declaration: Declaration, running: bool, findings: Findings) -> NodeConf:
    """The controller pushes each change, but cannot tell slurmd to restart, nor reach one that has old ports."""
    wanted, path, version = declaration.lines, declaration.path, installed.version()
    for line in includes.not_handed_out(wanted):
        if "%" not in line.value and not os.path.isfile(os.path.join(os.path.dirname(FETCHED), line.value)):
            findings.missing(line.place, f"{line.value} is not on this node, and the controller sends only a bare name")
    if not nodes.own_names() & set(nodes.controllers(wanted)):
        _plan_leftovers(plan, path, findings)

    def fetched() -> List[Line]:
        return text.parse(includes.read_text(FETCHED), FETCHED, Findings())

    old = fetched()
    if compare.changed_keys(old, wanted) or findings.faults:
        judge(declaration, wanted, version, findings, old)
    else:
        declaration.check_beside(version, findings)
    findings.refuse_if_faulty()
    differences = compare.changed_keys(old, wanted) if running and old else set()
    cut_off = bool(differences & keys.REJOIN.keys())
    lines = wanted
    awaited = differences and not cut_off and not findings.check_mode
    if awaited and not wait_until(lambda: not compare.changed_keys(fetched(), wanted), DELIVERY_SECONDS, 0.25):
        findings.warn(declaration.place, "differs from what the controller has sent; run the slurmctld role")
        lines = fetched()
    digest = compare.restart_digest(lines, declaration, version)
    old = old or includes.load(path)
    return NodeConf(FETCHED, old, lines, RESTART if cut_off else NOTHING, digest)


def _plan_leftovers(plan: Plan, path: str, findings: Findings) -> None:
    for file in table.BESIDE:
        plan_removal(plan, os.path.join(os.path.dirname(path), file.name))
    if os.path.exists(path) and not plan_removal(plan, path):
        findings.warn("slurmd_configless", f"commands on this node obey {path}, not the controller; remove that file")
