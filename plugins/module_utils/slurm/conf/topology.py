# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What in a topology.conf stops the daemons that read it."""

from typing import Dict, Iterator, List, Set

from ...errors import Finding, Findings, suggestion
from . import nodes, text
from .text import Line

_SWITCH_KEYS = {"switchname": "SwitchName", "switches": "Switches", "nodes": "Nodes", "linkspeed": "LinkSpeed"}


def faults(whole: str, place: str, conf: List[Line]) -> Iterator[Finding]:
    """``conf`` is slurm.conf. Only the tree's form is known here, and with another plugin it is not read."""
    found = Findings()
    lines = text.records(text.parse(whole, place, found))
    if "tree" not in text.setting(conf, "topologyplugin").lower():
        return
    children: Dict[str, List[str]] = {}
    leaves: Set[str] = set()
    for line in (line for line in lines if line.key != "include"):
        for key in (key for key in line.fields if key not in _SWITCH_KEYS):
            found.fault(line.place, f"{key} is no key of a switch{suggestion(key, _SWITCH_KEYS.values())}")
        if line.key != "switchname" or ("nodes" in line.fields) == ("switches" in line.fields):
            found.fault(line.place, "expected SwitchName, and then either Nodes or Switches")
        elif line.value in children:
            found.fault(line.place, f"the switch {line.value} is defined twice")
        children[line.value] = nodes.expand(line.fields.get("switches", ""), line.place, found)
        leaves.update(nodes.expand(line.fields.get("nodes", ""), line.place, found))
    yield from found.faults
    if not (found.faults or text.values(lines, "include")):
        yield from (Finding(place, problem) for problem in _of_tree(children, leaves, conf))


def _of_tree(children: Dict[str, List[str]], leaves: Set[str], conf: List[Line]) -> Iterator[str]:
    unknown = {name for names in children.values() for name in names} - children.keys()
    if unknown:
        yield f"names the switch {nodes.summary(unknown)}, which no SwitchName defines"
    placed, waiting = set(unknown), set(children)
    while waiting:
        ready = {name for name in waiting if placed.issuperset(children[name])}
        if not ready:
            yield f"is no tree: the switches {nodes.summary(waiting)} are in a loop, or above one"
            return
        placed, waiting = placed | ready, waiting - ready
    is_whole = not (text.setting(conf, "include") or text.setting(conf, "maxnodecount"))
    if children and is_whole and leaves.isdisjoint(nodes.defined(conf, Findings())):
        yield "no switch has a node of this cluster, so slurmctld would not start"
