# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How a node gets its configuration: a copy of its own, or from the controller."""

import os
from functools import partial
from typing import List, NamedTuple, Optional

from .. import values
from ..change import Plan, Step
from ..entry import Params
from ..errors import Findings
from ..runtime import wait_until
from ..systemd.restart import NOTHING, RESTART
from ..systemd.unit import Unit
from . import daemon, installed, live
from .conf import alike, compare, guards, includes, keys, nodes, text
from .conf.declaration import Declaration
from .conf.judge import judge
from .conf.plan import plan_files
from .conf.text import Line
from .leftovers import plan_leftovers

#: slurmd links this to the files that it fetched.
FETCHED = "/run/slurm/conf/slurm.conf"
DELIVERY_SECONDS = 3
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
        return _fetched(plan, site, unit.state.active, findings)
    change = plan_files(plan, site, findings, on_node=True).with_text_of(plan, site.path)
    daemon.plan_way_to(plan, site.path, findings)
    version = change.version or installed.version()
    action = change.action(compare.node_restart_keys(version))
    # On the controller's own host, or in a shared directory, the files are already new, and only the digest tells.
    digest = _digest(change.new, site, site.path, version)
    return NodeConf(site.path, change.old or includes.load(FETCHED), change.new, action, digest)


def _digest(lines: List[Line], site: Declaration, path: str, version: Optional[keys.Version]) -> str:
    """The drop-in keeps a digest that was taken of the files at ``path``, while they say the same in another order."""
    lying = alike.as_it_lies(site, path)
    found = lines if lying.text == site.text else _as_fetched() if path == FETCHED else includes.load(path)
    former = compare.restart_digest(found, lying, version)
    return former if former in includes.read_text(DROP_IN) else compare.restart_digest(lines, site, version)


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
    old = _as_fetched()
    if compare.changed_keys(old, wanted) or findings.faults:
        judge(declaration, wanted, version, findings, old)
    else:
        declaration.check_beside(version, findings)
    findings.refuse_if_faulty()
    cut_off = running and old and compare.changed_keys(old, wanted) & keys.REJOIN.keys()
    action = RESTART if cut_off else _catch_up(plan, declaration, findings) if running and old else NOTHING
    # A restart for settings that have not arrived would be of no use, and would leave none due when they do.
    there = _as_arrived(declaration) if action is None else declaration
    digest = _digest(there.lines, there, FETCHED, version)
    return NodeConf(FETCHED, old or includes.load(path), there.lines, action or NOTHING, digest)


def _as_arrived(site: Declaration) -> Declaration:
    found = {name: includes.read_text(os.path.join(os.path.dirname(FETCHED), name)) for name in _outdated(site)}
    beside = {name: each._replace(text=found.get(name, each.text)) for name, each in site.beside.items()}
    return site._replace(lines=_as_fetched(), beside=beside)


def _as_fetched() -> List[Line]:
    return text.parse(includes.read_text(FETCHED), FETCHED, Findings())


def _outdated(site: Declaration) -> List[str]:
    """The names of the fetched files that are not as declared. Of included files, only the controller can tell."""
    directory = os.path.dirname(FETCHED)
    names = ["slurm.conf"] if compare.changed_keys(_as_fetched(), site.lines) else []
    for name, (file, wanted, lines) in site.beside.items():
        found = includes.read_text(os.path.join(directory, name))
        by_hand = file.form and not (wanted or found.startswith(text.HEADER))
        names += [] if by_hand or not file.on_nodes or alike.says_the_same(found, wanted, lines) else [name]
    if names or not text.setting(site.lines, "include"):
        return names
    lines = includes.load(FETCHED)
    all_sent = all(os.path.dirname(includes.source(line)) == directory for line in lines)
    return ["included file"] if all_sent and live.has_other_text(live.settings(FETCHED, lines)) else []


def _catch_up(plan: Plan, site: Declaration, findings: Findings) -> Optional[str]:
    """What gets slurmd the declared files, or None if the controller lacks them. slurmd fetches only as it starts."""
    arrived = wait_until(lambda: not _outdated(site), 0 if findings.check_mode else DELIVERY_SECONDS, 0.25)
    names = [] if arrived else _outdated(site)
    if not names:
        return NOTHING
    phrase = f"slurmd's fetched {' and '.join(names)} is not as declared"
    held = live.settings(FETCHED, includes.load(FETCHED))
    # The controller tells only of slurm.conf. It reads the other files when it starts.
    if live.has_other_text(held) or ("slurm.conf" not in names and os.path.getmtime(FETCHED) < live.started(held)):
        plan.changes.append(phrase)
        plan.final.append(Step("read what slurmd fetched", partial(_read_back, plan, site, findings), quiet=True))
        return RESTART
    if findings.check_mode:  # A real run would have changed the controller by now.
        plan.changes.append(phrase)
        plan.steps.append(Step("wait for the controller's files", lambda: False))
        return NOTHING
    _report(plan, site, names, bool(held), findings)
    return None


def _read_back(plan: Plan, site: Declaration, findings: Findings) -> None:
    names = _outdated(site)
    if names:
        _report(plan, site, names, True, findings)


def _report(plan: Plan, site: Declaration, names: List[str], answers: bool, findings: Findings) -> None:
    cause = "the controller itself still hands that out" if answers else "the controller cannot be asked"
    phrase = f"slurmd's fetched {' and '.join(names)} is not as declared, and {cause}"
    daemon.report_stale(plan, site.place, phrase, "run the slurmctld role", findings)
