# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Handing the Slurm roles' variables to the modules' own validation. No rule is stated here."""

import re
from typing import Any, Dict, List, Mapping, Set, Tuple

from ansible.errors import AnsibleFilterError

from ...module_utils import values
from ...module_utils.errors import Findings, Refused
from ...module_utils.hostlist import short_name
from ...module_utils.slurm import daemon, munge, slurmd_conf, slurmd_options
from ...module_utils.slurm.conf import declaration as conf
from ...module_utils.slurm.conf import keys, nodes
from ...module_utils.slurm.conf.text import Line, setting
from ...module_utils.slurm.script import declaration
from ...module_utils.systemd import sections
from .. import script_sources
from ..slurmd_scripts import slurmd_scripts
from . import syntax
from .case import Case

#: The slurmd role's variable for each option of one type of script.
SCRIPT_VARIABLES = {
    "manage": "slurmd_manage_{}",
    "path": "slurmd_{}",
    "src": "slurmd_{}_source",
    "sourceselect": "slurmd_{}_sourceselect",
}
NODE_TYPES = (*declaration.PATTERN_TYPES, *declaration.TASK_TYPES)
#: Passwords and a node's hardware, the usual gaps, which nothing else refers to.
HARMLESS_GAP = re.compile(rf"(?i)slurm_config\.({'|'.join(keys.SECRETS)})|slurm_nodes\[\d+\]\.(?!nodename$)\w+")


def key(case: Case, findings: Findings) -> None:
    munge.decode_key(case.variables["munge_key"], "munge_key", findings)


def configuration(case: Case, findings: Findings) -> None:
    params = _site_options(case)
    values.absolute_path(params["conf_path"], "slurm_conf_path", findings)
    if params["manage_config"]:
        declared = conf.declare_for_roles(params, findings)
        # Any other gap may define what the rest refers to, like an Include that cannot be followed.
        unseen = [Line(place, "include", place, {}, "") for place in case.gaps if not HARMLESS_GAP.fullmatch(place)]
        conf.check_offline(declared._replace(lines=declared.lines + unseen), findings)


def node_agreement(case: Case, findings: Findings) -> None:
    """The node's own variables against slurm.conf, whose faults ``configuration`` reports."""
    params = _site_options(case)
    managed = params["manage_config"] and all(map(HARMLESS_GAP.fullmatch, case.gaps))
    lines = conf.declare_for_roles(params, Findings()).lines if managed else []
    if case.variables["slurmd_spool_dir"]:
        slurmd_conf.spool_directory(case.variables["slurmd_spool_dir"], lines, findings)
    if managed and case.variables["slurmd_configless"]:
        slurmd_conf.check_configless(lines, findings)


def listed_hosts(case: Case) -> Dict[str, Set[str]]:
    """By role, the short names and addresses that slurm.conf gives its hosts. Nothing, if it may have more."""
    params, findings = _site_options(case), Findings()
    if not params["manage_config"] or not all(map(HARMLESS_GAP.fullmatch, case.gaps)):
        return {}
    try:
        lines = conf.declare_for_roles(params, findings).lines
        names = {alias for node in nodes.defined(lines, findings).values() for alias in node.aliases}
    except Refused:
        return {}
    if findings.faults or setting(lines, "include") or setting(lines, "maxnodecount"):
        return {}
    listed = {"slurmd": names, "slurmctld": set(nodes.controllers(lines))}
    # Any host answers to localhost.
    return {role: set(map(short_name, some)) for role, some in listed.items() if "localhost" not in some}


def _site_options(case: Case) -> Dict[str, Any]:
    return {name[len("slurm_") :]: value for name, value in case.variables.items() if name.startswith("slurm_")}


def waiting(case: Case, findings: Findings) -> None:
    for name, seconds in case.variables.items():
        found = Findings()
        daemon.watch(lambda: None, {"wait": seconds}, found)
        findings.faults += [fault._replace(place=name) for fault in found.faults]


def node_service(case: Case, findings: Findings) -> None:
    given = case.variables
    server = given["slurmd_conf_server"] if given["slurmd_configless"] else None
    slurmd_options.wanted("", (given["slurmd_options"] or "").strip(), server, findings)
    sections.render({"Service": given["slurmd_limits"]}, "slurmd_limits", findings)


def controller_scripts(case: Case, findings: Findings) -> None:
    _scripts(_numbered(case, "slurmctld_scripts"), case, findings)


def node_scripts(case: Case, findings: Findings) -> None:
    given = case.variables
    if not given["slurmd_manage_scripts"]:
        return
    found = Findings()
    entries = _numbered(case, "slurmd_extra_scripts")
    for kind in NODE_TYPES:
        options = {option: given.get(name.format(kind)) for option, name in SCRIPT_VARIABLES.items()}
        shared = given["slurmd_purge_scripts"], given["slurmd_keep_scripts"]
        try:
            made = slurmd_scripts({kind: options}, given["slurm_config"], [], *shared)
        except AnsibleFilterError as error:
            if not case.gaps:
                name, _blank, message = str(error).partition(" ")
                found.fault(name, message)
        else:
            entries += [(f"slurmd_{kind}.", entry) for entry in made]
    _scripts(entries, case, found)
    findings.faults += [each._replace(place=_variable(each.place, given)) for each in found.faults]
    findings.warnings += [each._replace(place=_variable(each.place, given)) for each in found.warnings]


def _variable(place: str, given: Mapping[str, Any]) -> str:
    """Turn a place such as ``slurmd_prolog.src`` into the variable that the site wrote."""
    match = re.fullmatch(rf"slurmd_({'|'.join(NODE_TYPES)})(?:\.(\w+)|( \(.*))", place)
    if not match:
        return place
    kind, option, script = match.groups()
    if option == "path" and not given[f"slurmd_{kind}"]:
        return f"slurm_config.{kind.title().replace('_', '')}"
    return SCRIPT_VARIABLES.get(option, SCRIPT_VARIABLES["src"]).format(kind) + (script or "")


def _numbered(case: Case, name: str) -> List[Tuple[str, Any]]:
    return [(f"{name}[{index}].", entry) for index, entry in enumerate(case.variables[name] or [])]


def _scripts(entries: List[Tuple[str, Any]], case: Case, findings: Findings) -> None:
    parsed = [declaration.parse_entry(entry, place, findings) for place, entry in entries]
    sets = script_sources.load([each for each in parsed if each], case.loader, case.directories, findings)
    unread = {fault.place for fault in findings.faults}
    # A source that could not be read is not also an empty one.
    script_sources.check_texts([each for each in sets if each.scripts or f"{each.place}src" not in unread], findings)
    # An interpreter quotes the line that it rejects, so a script from a vault is left to the host.
    contents = {
        f"{each.place[:-1]} ({path})": script.content
        for each in sets
        for path, script in each.by_path().items()
        if each.check_syntax and not script.secret
    }
    syntax.check(contents, findings)
