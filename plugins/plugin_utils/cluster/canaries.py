# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Choosing the nodes that try changed scripts first, from each host's preview by slurm_script."""

import math
from typing import Any, Dict, List, Mapping, NamedTuple, Optional, Tuple

from ...module_utils import hostlist

Node = Mapping[str, Any]
Nodes = Dict[str, Node]

#: For each state in which a node takes no job, what a note says of it.
NO_JOB = {
    "no_slurmd": "slurmd does not run there",
    "no_controller": "no controller answers, so that job is pending until a later run",
    "unavailable": "they are drained, down or in no partition that is up",
    "unknown": "Slurm's commands fail there",
}
WITHOUT = "slurmd_canary=false to go without"


class Choice(NamedTuple):
    #: Run with ``canary``. One that no controller answers returns ``skipped``, and keeps the job pending.
    canaries: List[str]
    #: The other hosts whose scripts change.
    others: List[str]
    #: With any of these, no script may change.
    faults: List[str]
    #: Each case in which no job tries some scripts, and why.
    notes: List[str]


def choose(previews: Mapping[str, Mapping[str, Any]], on_busy: bool) -> Choice:
    """One canary for each distinct set of scripts that changes. ``on_busy`` waits for room that may not come."""
    choice = Choice([], [], [], [])
    by_scripts: Dict[str, Nodes] = {}
    for host, preview in previews.items():
        if preview.get("node"):
            by_scripts.setdefault(preview["fingerprint"], {})[host] = preview["node"]
    for nodes in by_scripts.values():
        _choose_one(nodes, on_busy, choice)
    chosen = set(choice.canaries)
    choice.others.extend(host for host, preview in previews.items() if preview.get("changes") and host not in chosen)
    return choice


def _choose_one(nodes: Nodes, on_busy: bool, choice: Choice) -> None:
    in_reach = {host: node for host, node in nodes.items() if node.get("job") != "useless"}
    working, mute = _in_state(in_reach, "idle", "busy"), _in_state(in_reach, "unknown")
    best = min(working, key=lambda host: _rank(working[host]), default=None)
    needed = any(node.get("job", "needed") == "needed" for node in in_reach.values())
    if best and (_room_in(working[best]) == 0 or (needed and (on_busy or _room_is_due(working[best])))):
        choice.canaries.append(best)
    elif best and needed:
        choice.faults.append(_no_room(working, best))
    elif mute and needed:
        choice.faults.append(
            f"The scripts of {hostlist.compress(mute)} change, and slurmd runs there, but Slurm's commands fail, so no"
            f" job can try them. On {min(mute)}: {mute[min(mute)]['detail']}. No script was changed."
            f" Fix that, or set {WITHOUT}"
        )
    elif not best:
        choice.canaries.extend(list(_in_state(in_reach, "no_controller"))[:1])
        cases = ((_in_state(in_reach, state), why) for state, why in NO_JOB.items())
        choice.notes.extend(f"No job tries the scripts of {hostlist.compress(of)}: {why}" for of, why in cases if of)
    unnamed = sorted({path for node in nodes.values() for path in node.get("unnamed", [])})
    if unnamed:
        hosts = hostlist.compress(host for host, node in nodes.items() if node.get("unnamed"))
        choice.notes.append(
            f"The loaded slurm.conf does not name {', '.join(unnamed)}, so no job has to try that first on {hosts}"
        )


def _in_state(nodes: Nodes, *states: str) -> Nodes:
    return {host: node for host, node in nodes.items() if node["state"] in states}


def _room_in(node: Node) -> float:
    seconds: Optional[int] = node.get("room_in", 0 if node["state"] == "idle" else None)
    return math.inf if seconds is None else seconds


def _room_is_due(node: Node) -> bool:
    return bool(_room_in(node) <= node.get("wait", 0))


def _rank(node: Node) -> Tuple[float, bool, bool, bool]:
    """Room first. Then a node that has untried scripts already, one that nobody has reserved, and one with no jobs."""
    return _room_in(node), not node.get("untried"), bool(node.get("reserved")), node["state"] != "idle"


def _no_room(working: Nodes, best: str) -> str:
    seconds = _room_in(working[best])
    when = f" The first time limit ends in {seconds} seconds, on {best}." if math.isfinite(seconds) else ""
    return (
        f"The scripts of {hostlist.compress(working)} change, and none of those nodes is idle or has room for a test"
        f" job.{when} No script was changed. Run this again later; or set slurmd_canary_on_busy=true to hold one node"
        f" until a job ends there, for at most slurmd_canary_wait seconds; or {WITHOUT}"
    )
