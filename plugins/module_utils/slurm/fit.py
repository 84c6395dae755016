# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether this host is what Slurm's files say, and has what they name.

Each check runs on the new files. What it also finds in those in force is only a warning: the run does not bring it.
"""

import os
import re
import socket
from typing import Callable, Iterable, Iterator, List, NamedTuple, Optional, Tuple

from .. import values
from ..errors import Finding, Findings
from . import contents, installed, needs, slurmd_options
from .conf import gres, guards, includes, keys, nodes, rules, table, text
from .conf.beside import Content
from .conf.declaration import Declaration
from .conf.text import Line, setting, state_location
from .needs import ANY, CONTROLLER, JOB, NODE


class Files(NamedTuple):
    """slurm.conf with its included files in place, and what is beside it."""

    lines: List[Line]
    #: None where the host cannot know it.
    gres: Optional[List[Line]]
    cgroup: List[Line]
    disk: needs.Disk
    #: The files that the site declares.
    declared: List[Content]
    #: This host, if it is a node that slurm.conf describes.
    node: Optional[nodes.Node] = None


#: The settings for which Slurm's commands need something on their own host.
CLIENT_KEYS = {"authtype", "clifilterparameters", "clifilterplugins", "hashplugin", "plugindir", "slurmuser", "tlstype"}

Report = Callable[[str, str], None]
Check = Tuple[Report, Callable[[Files], Iterable[Finding]]]


def check_controller(site: Declaration, old: List[Line], lines: List[Line], findings: Findings) -> None:
    """``old`` is the slurm.conf in force, and ``lines`` the new one, both with their included files in place."""
    controllers = nodes.controllers(lines)
    names = nodes.own_names()
    if controllers and not names & set(controllers):
        own = max(names - {"localhost"} or names)
        findings.fault("slurm_config.SlurmctldHost", f"names {', '.join(controllers)}, but this host is {own}")
    before, after = _files(site, old, lines, findings)
    # The role makes these.
    made = [os.path.dirname(setting(lines, "slurmctldlogfile")), setting(lines, "statesavelocation")]
    after.disk.planned.update({os.path.normpath(path): True for path in made})
    version, checks = installed.version(), []
    # The host's slurmd shares these files, and by its turn would find them in force.
    if any(node.aliases & names for node in nodes.present(lines)):
        before, after = _as_node(before), _as_node(after)
        checks = _of_node(False, version, findings.fault, findings.missing, findings)
    checks += _of_controller(site, before, version, findings.fault, findings.missing, findings)
    checks.append((findings.missing, lambda files: needs.scripts(files.lines, keys.CONTROLLER_SCRIPTS, files.disk)))
    _run(checks, before, after, findings)


def check_node(
    site: Declaration, old: List[Line], lines: List[Line], path: str, options: str, user: str, findings: Findings
) -> None:
    """As ``check_controller``. slurmd reads the slurm.conf at ``path``, and runs with ``options`` as ``user``."""
    fetches = path != site.path
    if fetches:
        # A slurmd that has stopped leaves only its cache.
        cached = os.path.join(setting(lines, "slurmdspooldir", guards.SLURM_SPOOL), "conf-cache", "slurm.conf")
        path = next(filter(os.path.isfile, (path, cached)), site.path)
        old, lines = includes.load(path), includes.follow(lines, path, Findings())
    before, after = _files(site, old, lines, findings, path if fetches else "")
    checks = _of_node(fetches, installed.version(), findings.fault, findings.missing, findings)
    checks.append((findings.missing, lambda files: needs.scripts(files.lines, keys.NODE_SCRIPTS, files.disk)))
    checks.append((findings.missing, lambda files: _users(files.lines, user)))
    if not slurmd_options.names_itself(options):
        before, after = _as_node(before), _as_node(after)
        checks.append((findings.missing, _listed))
    _run(checks, before, after, findings)


def check_client(site: Declaration, old: List[Line], lines: List[Line], fetched: str, findings: Findings) -> None:
    """As ``check_controller``, for a login node. A configless one has its files beside ``fetched``."""

    def own(files: Files) -> List[Line]:
        return [line for line in files.lines if line.key in CLIENT_KEYS]

    checks: List[Check] = [
        (_plugin_report(findings), lambda files: needs.plugins(own(files), {ANY})),
        (findings.warn, lambda files: needs.plugins(files.lines, {JOB})),
        (findings.missing, lambda files: needs.second_files(own(files), {ANY}, files.disk, False, bool(fetched))),
        (findings.missing, lambda files: _users(own(files), "root")),
        *_of_texts(table.CLIENT, findings.fault, findings.missing, findings),
    ]
    _run(checks, *_files(site, old, lines, findings, fetched), findings)


def check_any_host(site: Declaration, old: List[Line], lines: List[Line], findings: Findings) -> None:
    """For a slurm.conf that no daemon is told of. The file itself says what the host is."""
    version, (before, after) = installed.version(), map(_as_node, _files(site, old, lines, findings))
    # A first file breaks nothing, and later tasks may bring the rest.
    fault, missing = (findings.fault, findings.missing) if old else (findings.warn, findings.warn)
    checks: List[Check] = [(_plugin_report(findings), lambda files: needs.plugins(files.lines, {ANY}))]
    if after.node:
        checks += _of_node(False, version, fault, missing, findings)
    if nodes.own_names() & set(nodes.controllers(lines)):
        checks += _of_controller(site, before, version, fault, missing, findings)
    _run(checks, before, after, findings)


def _run(checks: List[Check], before: Files, after: Files, findings: Findings) -> None:
    said = set()
    for report, check in checks:
        found = [finding for finding in dict.fromkeys(check(after)) if finding not in said]
        in_force = {finding.message for finding in check(before)} if found and before.lines else set()
        for finding in found:
            (findings.warn if finding.message in in_force else report)(*finding)
        said.update(found)


def _files(
    site: Declaration, old: List[Line], lines: List[Line], findings: Findings, fetched: str = ""
) -> Tuple[Files, Files]:
    """The files in force, and the new ones. A configless node has the former beside ``fetched``."""
    directory = os.path.dirname(site.path)

    def read(name: str) -> Tuple[List[Line], Optional[List[Line]]]:
        path, given = os.path.join(os.path.dirname(fetched or site.path), name), site.beside.get(name)
        held = includes.read_text(path)
        now = includes.follow(text.parse(held, path, Findings()), path, Findings())
        now = text.records(now) if name == "gres.conf" else now
        if given and given.lines:
            return now, given.lines
        if given and given.text:  # It has an Include.
            new = includes.follow(text.parse(given.text, given.place, Findings()), path, Findings(), site.given)
            return now, text.records(new) if name == "gres.conf" else new
        if fetched:
            return now, None
        return now, [] if given and held.startswith(text.HEADER) else now

    (old_gres, new_gres), (old_cgroup, new_cgroup) = read("gres.conf"), read("cgroup.conf")
    planned = dict.fromkeys(findings.coming, True)
    planned.update({os.path.join(directory, name): bool(content.text) for name, content in site.beside.items()})
    declared = [each for each in site.beside.values() if each.text and not each.lines]
    held = [each._replace(text=_held_text(each.file.name, fetched, site.path)) for each in declared]
    return (
        Files(old, old_gres, old_cgroup, needs.Disk(directory, {}), held),
        Files(lines, new_gres, new_cgroup or [], needs.Disk(directory, planned), declared),
    )


def _held_text(name: str, *confs: str) -> str:
    texts = (includes.read_text(os.path.join(os.path.dirname(conf), name)) for conf in confs if conf)
    return next(filter(None, texts), "")


def _of_texts(who: int, fault: Report, lacking: Report, findings: Findings) -> List[Check]:
    def each(check: Callable[[Content, Files], Iterable[Finding]]) -> Callable[[Files], Iterable[Finding]]:
        return lambda files: [
            found for content in files.declared if content.file.reach >= who for found in check(content, files)
        ]

    return [
        (fault, each(lambda content, files: contents.faults(content, files.lines))),
        (lacking, each(lambda content, files: contents.spank_plugins(content, files.lines, files.disk))),
        (findings.warn, each(lambda content, _files: contents.spank_oddities(content))),
    ]


def _plugin_report(findings: Findings) -> Report:
    """An earlier task may install a plugin, but none that is misspelt."""
    return lambda place, message: (findings.fault if "did you mean" in message else findings.missing)(place, message)


def _of_controller(
    site: Declaration, now: Files, version: Optional[keys.Version], fault: Report, missing: Report, findings: Findings
) -> List[Check]:
    who = {ANY, CONTROLLER}
    # Nodes may be asleep, and no job would wake them.
    asleep = needs.saves_power(now.lines) or any(line.fields.get("state", "").upper() == "CLOUD" for line in site.lines)
    declared = "gres.conf" in site.beside and bool(site.beside["gres.conf"].lines)

    def own_rules(files: Files) -> Iterator[Finding]:
        return rules.of_controller(files.lines, files.gres or [], site.place, version)

    def seconds(files: Files) -> Iterator[Finding]:
        return needs.second_files(files.lines, who, files.disk, gives=rules.hands_out(files.lines), fetches=False)

    return [
        (fault, lambda files: rules.of_daemons(files.lines, files.cgroup, version)),
        (fault, lambda files: own_rules(files if declared else files._replace(gres=None))),
        (findings.warn, lambda files: () if declared else _unsent_gres(files, version)),
        (fault, lambda files: _cluster_name(files.lines)),
        (_plugin_report(findings), lambda files: needs.plugins(files.lines, who)),
        (findings.warn, lambda files: needs.plugins(files.lines, {JOB})),
        (missing, seconds),
        (missing if asleep else findings.warn, lambda files: needs.power_programs(files.lines, files.disk)),
        (findings.warn, lambda files: needs.programs(files.lines, CONTROLLER, files.disk)),
        # slurmctld itself loads no SPANK plugin.
        *_of_texts(table.CONTROLLER, fault, findings.warn, findings),
    ]


def _of_node(
    fetches: bool, version: Optional[keys.Version], fault: Report, missing: Report, findings: Findings
) -> List[Check]:
    who = {ANY, NODE, JOB}
    return [
        (fault, lambda files: rules.of_daemons(files.lines, files.cgroup, version)),
        (fault, lambda files: _size(files.lines, files.node) if files.node else ()),
        (missing, lambda files: _tmp_disk(files.lines, files.node) if files.node else ()),
        (missing, lambda files: _resources(files, files.node, version) if files.node else ()),
        (_plugin_report(findings), lambda files: needs.plugins([*files.lines, *files.cgroup], who)),
        (missing, lambda files: needs.second_files(files.lines, who, files.disk, gives=False, fetches=fetches)),
        (findings.warn, lambda files: needs.programs(files.lines, NODE, files.disk)),
        *_of_texts(table.NODE, fault, missing, findings),
    ]


def _as_node(files: Files) -> Files:
    """An Include that cannot be followed may hold the node, or its defaults."""
    defined = {} if setting(files.lines, "include") else nodes.defined(files.lines, Findings())
    return files._replace(node=nodes.own_node(defined) if defined else None)


def _listed(files: Files) -> Iterator[Finding]:
    if setting(files.lines, "nodename") and not setting(files.lines, "include") and not files.node:
        yield Finding("slurm_nodes", f"no NodeName or NodeHostname is this host, {socket.gethostname()}")


def _cluster_name(lines: List[Line]) -> Iterator[Finding]:
    path = os.path.join(state_location(lines), "clustername")
    saved = includes.read_text(path).partition("|")[0].strip() if os.access(path, os.R_OK) else ""
    for line in [line for line in lines if line.key == "clustername"][-1:]:
        if saved and saved.lower() != line.value.lower():
            yield Finding(
                line.place,
                f"is {line.value}, but the saved state is that of {saved}, so slurmctld would not start."
                f" To rename the cluster, stop slurmctld and remove {path}",
            )


def _unsent_gres(files: Files, version: Optional[keys.Version]) -> Iterator[Finding]:
    """The controller does not know which nodes take a gres.conf that the site wrote, or go without."""
    if rules.hands_out(files.lines) and gres.types(files.lines) and not setting(files.lines, "include"):
        yield from gres.faults(files.lines, files.gres or [], nodes.present(files.lines), version)


def _users(lines: List[Line], user: str) -> Iterator[Finding]:
    absent = Findings()
    values.user_id(setting(lines, "slurmuser", "root"), "slurm_config.SlurmUser", absent)
    yield from absent.faults
    stated, unknown = setting(lines, "slurmduser", "root"), Findings()
    same = values.user_id(stated, "", unknown) == values.user_id(user, "", unknown) and not unknown.faults
    if stated != user and not same and nodes.controllers(lines) and not setting(lines, "include"):
        yield Finding("slurm_config.SlurmdUser", f"is {stated}, but slurmd's unit runs it as {user}, so it would stop")


def _size(lines: List[Line], node: nodes.Node) -> Iterator[Finding]:
    found = installed.hardware() if "config_overrides" not in setting(lines, "slurmdparameters").lower() else {}
    # A site may let nodes register with a share of their stated memory.
    percent = re.findall(r"(?i)node_reg_mem_percent=([0-9]{1,3})", setting(lines, "slurmctldparameters"))
    sizes = [("CPUs", node.threads, 100), ("RealMemory", node.number("realmemory"), int([*percent, 100][0]))]
    for name, declared, share in sizes:
        real = found.get(name.lower(), "")
        if real.isdigit() and declared * share > int(real) * 100:
            yield Finding(node.place, f"{name} is {declared}, but {node.name} has {real}; Slurm would not use it")


def _tmp_disk(lines: List[Line], node: nodes.Node) -> Iterator[Finding]:
    declared = node.number("tmpdisk", 0)
    if declared and "config_overrides" not in setting(lines, "slurmdparameters").lower():
        path = setting(lines, "tmpfs", "/tmp").replace("%n", node.name).replace("%h", node.hostname)
        real = installed.megabytes(path)
        if declared > real:
            yield Finding(node.place, f"TmpDisk is {declared}, but {path} has {real} MB; Slurm would not use the node")


def _resources(files: Files, node: nodes.Node, version: Optional[keys.Version]) -> Iterator[Finding]:
    if files.gres is None or not gres.types(files.lines):
        return
    own = gres.for_node(files.gres, node.name)
    yield from gres.faults(files.lines, own, [node], version)
    for line in own:
        for path in (path for path in gres.devices(line) if not files.disk.has(os.path.join("/", path))):
            yield Finding(line.place, f"{path} is not on {node.name}, so slurmd would not start")
    if version and version >= keys.STRICT_GRES and any({"cores", "cpus"} & line.fields.keys() for line in own):
        yield from gres.misplaced_cores(own, node, int(installed.hardware().get("corespersocket", "1")))
    detection, present = gres.detection(own), installed.plugins(setting(files.lines, "plugindir"))
    if detection and version and present:
        method = detection.fields["autodetect"].lower()
        relied_on = version < keys.DETECTION_MAY_FAIL or any(gres.too_few(own, node, version))
        if relied_on and not any(name[4:] in method for name in present if name.startswith("gpu_")):
            yield Finding(detection.place, f"this Slurm has no plugin for AutoDetect={method}; give each GPU's File")
