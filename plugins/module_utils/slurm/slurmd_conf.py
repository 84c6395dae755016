# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How a node gets its configuration: a copy of its own, or from the controller."""

import os
from typing import Callable, List, NamedTuple, Optional

from .. import values
from ..entry import Params
from ..errors import Findings
from ..systemd.restart import NOTHING
from ..systemd.unit import Unit
from . import daemon, installed
from .conf import alike, compare, guards, includes, keys, nodes, table, text
from .conf.declaration import Declaration
from .conf.plan import plan_files
from .conf.text import Line
from .fetched import FETCHED, Fetcher
from .leftovers import plan_leftovers

DROP_IN = "/etc/systemd/system/slurmd.service.d/batchyard.conf"


class NodeConf(NamedTuple):
    #: The file that slurmd reads, and its lines now and after this run.
    path: str
    old: List[Line]
    new: List[Line]
    action: str = NOTHING
    #: Kept in the drop-in, so that a new value restarts slurmd.
    digest: str = ""


def plan_conf(unit: Unit, params: Params, site: Declaration) -> NodeConf:
    plan, findings = unit.plan, unit.findings
    if not params["manage_config"]:
        lines = includes.load(FETCHED) if params["configless"] else daemon.site_written(site.path, findings)
        return NodeConf(FETCHED if params["configless"] else site.path, lines, lines or site.lines)
    if params["configless"]:
        if not nodes.own_names() & set(nodes.controllers(site.lines)):
            plan_leftovers(plan, site.path, FETCHED, params["set_aside_conf"], findings)
        fetcher = Fetcher(plan, site, table.NODE, findings)
        old, there, action = fetcher.plan(unit.state.active)
        digest = _digest(there.lines, there, FETCHED, fetcher.lines, fetcher.version)
        return NodeConf(FETCHED, old or includes.load(site.path), there.lines, action, digest)
    change = plan_files(plan, site, findings, table.NODE).with_text_of(plan, site.path)
    daemon.plan_way_to(plan, site.path, findings)
    version = change.version or installed.version()
    action = change.action(compare.node_restart_keys(version))
    # On the controller's own host, or in a shared directory, the files are already new, and only the digest tells.
    digest = _digest(change.new, site, site.path, lambda: includes.load(site.path), version)
    return NodeConf(site.path, change.old or includes.load(FETCHED), change.new, action, digest)


def _digest(
    lines: List[Line], site: Declaration, path: str, read: Callable[[], List[Line]], version: Optional[keys.Version]
) -> str:
    """The drop-in keeps a digest that was taken of the files at ``path``, while they say the same in another order."""
    lying = alike.as_it_lies(site, path)
    found = lines if lying.text == site.text else read()
    former = compare.restart_digest(found, lying, version)
    return former if former in includes.read_text(DROP_IN) else compare.restart_digest(lines, site, version)


def spool_directory(given: Optional[str], lines: List[Line], findings: Findings) -> str:
    stated = text.setting(lines, "slurmdspooldir")
    spool = values.absolute_path(given or stated or guards.SLURM_SPOOL, "slurmd_spool_dir", findings)
    if stated and spool != os.path.normpath(stated):
        findings.fault("slurmd_spool_dir", f"is {spool}, but slurmd will use {stated}; set SlurmdSpoolDir instead")
    return spool
