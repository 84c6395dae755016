# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What Slurm's parser lets through, and a daemon then dies of when it starts."""

import re
from typing import Dict, Iterator, List, NamedTuple, Optional

from ...errors import Finding, Findings
from . import gres, keys, nodes, topology
from .declaration import Declaration
from .text import Line, setting, values


class Rule(NamedTuple):
    """Where the value of ``key`` has ``pattern``, that of ``other`` must have ``needed``."""

    key: str
    pattern: str
    other: str
    needed: str
    message: str
    since: keys.Version = (0, 0)
    before: keys.Version = (99, 0)


_UNIT = r"\b(cr_)?(cpu|core|socket)(_memory)?\b"
_NEEDS_UNIT = "needs CR_CPU, CR_Core or CR_Socket in SelectTypeParameters, alone or as in CR_Core_Memory"
_SHARED = r"\b(mps|shard)\b"
_CONTAIN = "contain|x11|runinjob"
#: The keys are those of slurm.conf and of cgroup.conf.
RULES = (
    Rule("selecttypeparameters", _UNIT, "selecttype", "^(?!.*linear)", "needs SelectType select/cons_tres"),
    Rule("selecttype", "cons_", "selecttypeparameters", f"^$|{_UNIT}", _NEEDS_UNIT),
    Rule("selecttype", "cons_", "selecttypeparameters", ".", _NEEDS_UNIT, before=(21, 8)),
    Rule("grestypes", _SHARED, "grestypes", r"\bgpu\b", "needs gpu too, which mps and shard are shares of"),
    Rule("grestypes", _SHARED, "selecttype", "^$|cons_tres", "needs SelectType select/cons_tres for mps and shard"),
    Rule("slurmctldparameters", "enable_stepmgr", "prologflags", _CONTAIN, "needs PrologFlags=Contain", (24, 5)),
    *(
        Rule(key, "cgroup", "cgroupplugin", "^(?!disabled)", "needs cgroups, and CgroupPlugin is disabled")
        for key in ("proctracktype", "taskplugin", "jobacctgathertype")
    ),
)

_OWN_TRES = r"(?i)cpu|mem|energy|node|billing|vmem|pages|fs/disk"
_DATABASE_TRES = r"(?i)(bb|gres|license|fs|ic)/.+"


def check(site: Declaration, findings: Findings) -> None:
    """For a controller's files where no host is at hand, and so nothing is known to be in force."""
    beside = {name: content.lines for name, content in site.beside.items()}
    switches = site.beside.get("topology.conf")
    for finding in (
        *(topology.faults(switches.text, switches.place, site.lines) if switches else ()),
        *of_daemons(site.lines, beside.get("cgroup.conf", []), None),
        *of_controller(site.lines, beside.get("gres.conf", []), site.place, None),
    ):
        findings.fault(*finding)


def of_daemons(lines: List[Line], cgroup: List[Line], version: Optional[keys.Version]) -> Iterator[Finding]:
    """With no version, only what holds for all of them. An Include that is left in the lines may fix anything."""
    if setting(lines, "include"):
        return
    last = {line.key: line for line in (*cgroup, *lines)}
    stated = {key: line.value.lower() for key, line in last.items()}
    if version:
        stated.setdefault("selecttype", "linear" if version < keys.CONS_TRES_DEFAULT else "cons_tres")
    for rule in RULES:
        holds = rule.since <= (version or (0, 0)) and (version or keys.NEWEST) < rule.before
        value, other = stated.get(rule.key, ""), stated.get(rule.other, "")
        if holds and re.search(rule.pattern, value) and not re.search(rule.needed, other):
            yield Finding((last.get(rule.key) or last[rule.other]).place, f"{value} {rule.message}")
    limited = any(stated.get(key) in ("yes", "true", "1") for key in ("constrainramspace", "constrainswapspace"))
    if (
        limited
        and "cgroup" in stated.get("taskplugin", "")
        and "overmemorykill" in stated.get("jobacctgatherparams", "")
    ):
        yield Finding(last["jobacctgatherparams"].place, "OverMemoryKill cannot join a cgroup's memory limit")
    yield from _tres(lines, last)
    yield from _mixed_types(lines)
    for item in re.split("[,;]", stated.get("licenses", "")):
        if not re.fullmatch(r"[^\s:=]*([:=]\+?[0-9]*)?", item):
            yield Finding(last["licenses"].place, f"expected a name and a count, as in matlab:10, got {item!r}")


def _tres(lines: List[Line], last: Dict[str, Line]) -> Iterator[Finding]:
    has_database = "slurmdbd" in setting(lines, "accountingstoragetype").lower()
    lists = [(line.place, line.value) for line in last.values() if line.key == "accountingstoragetres"]
    if not has_database:
        lists += [(line.place, line.fields.get("tresbillingweights", "")) for line in lines]
    if not has_database and "multifactor" in setting(lines, "prioritytype"):
        lists += [(line.place, line.value) for line in last.values() if line.key == "priorityweighttres"]
    for place, listed in lists:
        for name in (item.partition("=")[0].strip() for item in listed.split(",") if item.strip()):
            if re.fullmatch(_OWN_TRES, name):
                continue
            if not re.fullmatch(_DATABASE_TRES, name):
                yield Finding(place, f"{name} is no TRES; expected one such as cpu, mem or gres/gpu")
            elif not has_database:
                yield Finding(place, f"the TRES {name} needs AccountingStorageType accounting_storage/slurmdbd")


def _mixed_types(lines: List[Line]) -> Iterator[Finding]:
    known = gres.types(lines)
    for line in (line for line in lines if line.key == "nodename" and "gres" in line.fields):
        asked = gres.wanted(nodes.Node("", "", "", line.place, line.fields))
        for name in sorted({name for name, kind in asked if kind and name in known and asked.get((name, ""))}):
            yield Finding(line.place, f"in Gres={line.fields['gres']}, each {name} must have a type, or none")


def of_controller(
    lines: List[Line], gres_lines: List[Line], place: str, version: Optional[keys.Version]
) -> Iterator[Finding]:
    """What only the controller's files must have. ``place`` is that of the whole slurm.conf."""
    if setting(lines, "include") or not nodes.controllers(lines):
        return
    if all(name.upper() == "DEFAULT" for name in values(lines, "nodename")) and not setting(lines, "maxnodecount"):
        yield Finding(re.sub("config$", "nodes", place), "needs a node, or MaxNodeCount; slurmctld would not start")
    if version and version < keys.NO_PARTITION and not setting(lines, "partitionname"):
        yield Finding(re.sub("config$", "partitions", place), "needs a partition, or this slurmctld would not start")
    if version and version < keys.SOCKETS_AS_CPUS and "cons_" in setting(lines, "selecttype").lower():
        yield from _sockets_as_cpus(lines)
    if gres_lines:
        # A node with files of its own may be given another gres.conf.
        named, everyone = gres.named(gres_lines), hands_out(lines)
        judged = [node for node in nodes.present(lines) if everyone or node.name in named]
        yield from gres.faults(lines, gres_lines, judged, version)


def _sockets_as_cpus(lines: List[Line]) -> Iterator[Finding]:
    """Slurm's parser resets every other count of CPUs that is neither the cores nor the threads."""
    for node in {node.place: node for node in nodes.defined(lines, Findings()).values()}.values():
        cores = node.sockets * node.number("corespersocket")
        if node.cpus == node.sockets < cores:
            yield Finding(
                node.place,
                f"CPUs={node.cpus} counts the sockets of {node.name}, so this slurmctld would not start;"
                f" give its {cores} cores or its threads, or leave CPUs out",
            )


def hands_out(lines: List[Line]) -> bool:
    return "enable_configless" in setting(lines, "slurmctldparameters").lower()
