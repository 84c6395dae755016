# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""gres.conf as each node reads it, and whether that gives the node what slurm.conf says."""

import re
from collections import Counter
from typing import Dict, Iterable, Iterator, List, Optional, Set, Tuple

from ...errors import Finding, Findings
from ...values import grouped
from . import keys, nodes
from .text import Line, setting

_COUNT = re.compile(r"(?i)([0-9]{1,19})(?:([kmgtp])(b|ib)?)?")
#: Their count is a share of each device, and not a number of devices.
_SHARED = ("mps", "shard")


def types(lines: List[Line]) -> Set[str]:
    """With none, Slurm does not read gres.conf."""
    return set(setting(lines, "grestypes").lower().split(",")) - {""}


def _value(line: Line, *names: str) -> str:
    return next((line.fields[name].strip('"') for name in names if name in line.fields), "")


def _names(line: Line, *names: str) -> List[str]:
    return nodes.expand(_value(line, *names), line.place, Findings())


def devices(line: Line) -> List[str]:
    return _names(line, "file", "files", "multiplefiles")


def named(gres: List[Line]) -> Set[str]:
    return {name for line in gres for name in _names(line, "nodename")}


def for_node(gres: List[Line], name: str) -> List[Line]:
    return [line for line in gres if "nodename" not in line.fields or name in _names(line, "nodename")]


def detection(own: List[Line]) -> Optional[Line]:
    """The line that turns AutoDetect on for a node. One that names the node wins over one for all."""
    stated = sorted((line for line in own if "autodetect" in line.fields), key=lambda line: "nodename" in line.fields)
    return stated[-1] if stated and _value(stated[-1], "autodetect").lower() != "off" else None


def _number(text: str) -> Optional[int]:
    match = _COUNT.fullmatch(text)
    if not match:
        return None
    digits, prefix, unit = match.group(1), (match.group(2) or " ").lower(), (match.group(3) or "").lower()
    return int(int(digits) * (1000 if unit == "b" else 1024) ** " kmgtp".index(prefix))


def _device_count(line: Line) -> int:
    return 1 if "multiplefiles" in line.fields else len(devices(line))


def wanted(node: nodes.Node) -> Dict[Tuple[str, str], int]:
    """How many of each name and type a node's Gres asks for."""
    counts: Dict[Tuple[str, str], int] = Counter()
    for item in filter(None, re.sub(r"\([^)]*\)", "", node.fields.get("gres", "")).split(",")):
        name, *rest = (part for part in item.split(":") if part != "no_consume" or item == part)
        count = _number(rest.pop()) if rest and rest[-1][:1].isdigit() else 1
        counts[name.lower(), "".join(rest[:1])] += count or 0
    return counts


def faults(
    lines: List[Line], gres: List[Line], judged: Iterable[nodes.Node], version: Optional[keys.Version]
) -> Iterator[Finding]:
    """What would stop slurmd on the nodes that are ``judged``, or make Slurm reject them."""
    known = types(lines)
    common = [number for number, line in enumerate(gres) if "nodename" not in line.fields]
    by_node = grouped((name, number) for number, line in enumerate(gres) for name in set(_names(line, "nodename")))
    kinds: Dict[Tuple[str, Tuple[int, ...]], nodes.Node] = {}
    for node in judged if known else ():
        kinds.setdefault((node.fields.get("gres", ""), tuple(by_node.get(node.name, ()))), node)
    for (_stated, numbers), node in kinds.items():
        own = [gres[number] for number in sorted([*common, *numbers])]
        yield from (Finding(line.place, message) for line in own for message in _of_line(line))
        for name in sorted(known):
            yield from _together(name, [line for line in own if _value(line, "name").lower() == name])
        if "gpu" in known and not detection(own):
            yield from too_few(own, node, version)


def _of_line(line: Line) -> Iterator[str]:
    count, present, unreadable = _value(line, "count"), _device_count(line), Findings()
    nodes.expand(_value(line, "file", "files", "multiplefiles"), "", unreadable)
    yield from (fault.message for fault in unreadable.faults)
    if count and _number(count) is None:
        yield f"expected a Count such as 4 or 10G, got {count!r}"
    elif count and present and _number(count) != present and _value(line, "name").lower() not in _SHARED:
        yield f"Count is {count}, but the line has {present} device(s); leave Count out"
    if "multiplefiles" in line.fields and (_value(line, "file", "files") or len(devices(line)) < 2):
        yield "MultipleFiles takes two files or more, and no File beside it"


def _together(name: str, own: List[Line]) -> Iterator[Finding]:
    """A node's lines for one resource."""
    forms = {"File": {bool(devices(line)) for line in own}, "Type": {"type" in line.fields for line in own}}
    for key in (key for key, form in forms.items() if len(form) > 1):
        yield Finding(own[-1].place, f"of a node's lines for {name}, all must have {key} or none")
    if len(own) > 1 and forms["File"] == forms["Type"] == {False}:
        yield Finding(own[-1].place, f"is a node's second line for {name} with no File or Type; give one, with a Count")
    paths = Counter(path for line in own if "multiplefiles" not in line.fields for path in devices(line))
    for path in [path for path, times in paths.items() if times > 1 and name == "gpu"][:1]:
        yield Finding(own[-1].place, f"a node has {path} twice")


def too_few(own: List[Line], node: nodes.Node, version: Optional[keys.Version]) -> Iterator[Finding]:
    """Slurm takes slurm.conf's word for other resources, but counts a GPU only if it has a device file."""
    fold = str if version and version >= keys.STRICT_GRES else str.lower
    gpus = [line for line in own if _value(line, "name").lower() == "gpu"]
    for (name, kind), count in wanted(node).items():
        shares = [_number(_value(line, "count") or "1") or 0 for line in own if _value(line, "name").lower() == name]
        if name in _SHARED and shares and sum(shares) < count:
            yield Finding(node.place, f"Gres has {count} of {name}, but gres.conf gives {node.name} {sum(shares)}")
        found = sum(_device_count(line) for line in gpus if not kind or fold(_value(line, "type")) == fold(kind))
        if name == "gpu" and found < count:
            what = f"gpu:{kind}" if kind else "gpu"
            given = f"gres.conf gives {node.name} a File for {found}"
            yield Finding(node.place, f"Gres has {count} of {what}, but {given}; Slurm would not use the node")


def misplaced_cores(own: List[Line], node: nodes.Node, real_per_socket: int) -> Iterator[Finding]:
    """Cores must be whole sockets of the node, which slurmd takes from slurm.conf or from the hardware."""
    used = {name for name, _kind in wanted(node)}
    total = node.threads // max(node.number("threadspercore"), 1)
    sizes = [max(size, 1) for size in (node.number("corespersocket"), real_per_socket)]
    for line in (line for line in own if _value(line, "name").lower() in used):
        given = _value(line, "cores", "cpus")
        cores = {int(core) for core in nodes.expand(f"[{given.strip('[]')}]", "", Findings()) if core.isdigit()}
        if cores and max(cores) >= total:
            yield Finding(line.place, f"Cores is {given}, but slurm.conf gives {node.name} the cores 0 to {total - 1}")
        elif all(len({core // size for core in cores}) * size != len(cores) for size in sizes):
            yield Finding(line.place, f"Cores is {given}, but must be whole sockets, of {sizes[0]} cores each")
