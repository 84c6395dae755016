# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of slurm_node_state."""

import re
from typing import Any, Dict, FrozenSet, List, NamedTuple, Optional, Tuple

from .. import hostlist
from ..change import Plan, Step
from ..errors import LISTED_FAULTS, Findings, HpcError, suggestion
from ..values import clean_text, grouped
from . import programs

MAX_REASON = 1000
#: Keeps the host list of one call under the kernel's limit for an argument.
NAMES_PER_CALL = 500
OUT_OF_SERVICE = frozenset({"DOWN", "DRAIN", "FAIL"})
WITH_JOBS = frozenset({"ALLOCATED", "MIXED", "COMPLETING"})

_STATE = re.compile(r"^   State=(\S+)", re.MULTILINE)
# Slurm ends the first line with the author and the time, and indents further lines more deeply.
_REASON = re.compile(r"^   Reason=(.*?)(?: \[[^][@]*@[^][]*\])?((?:\n {10}.*)*)$", re.MULTILINE)


class Closure(NamedTuple):
    """Which of DOWN, DRAIN and FAIL keep jobs off a node, and why."""

    flags: FrozenSet[str] = frozenset()
    reason: str = ""

    def __str__(self) -> str:
        return f"{'+'.join(sorted(self.flags)).lower()} ({self.reason})" if self.flags else "in service"


class NodeState(NamedTuple):
    closure: Closure
    #: Every word of its state, and the record's other ``Name=value`` pairs.
    flags: FrozenSet[str]
    fields: Dict[str, str]
    comment: str = ""

    @property
    def busy(self) -> bool:
        """A suspended job does not show here, but only in the queue."""
        return bool(self.flags & WITH_JOBS)

    @property
    def version(self) -> str:
        """Its slurmd's. That of a node which is down may be long out of date, and counts as unknown."""
        return "" if "DOWN" in self.flags else self.fields.get("Version", "")


def parse_nodes(listing: str) -> Dict[str, NodeState]:
    """Read the output of ``scontrol show nodes``."""
    nodes = {}
    pieces = re.split(r"^NodeName=(\S+)", listing, flags=re.MULTILINE)
    for name, record in zip(pieces[1::2], pieces[2::2]):
        state, reason = _STATE.search(record), _REASON.search(record)
        if not state:
            raise HpcError(f"scontrol shows no state for {name}")
        flags = frozenset(re.findall(r"[A-Z_]+", state.group(1)))
        text = "".join(reason.groups()).replace("\n" + " " * 10, "\n") if reason else ""
        closure = Closure(flags & OUT_OF_SERVICE, text) if flags & OUT_OF_SERVICE else Closure()
        # The first of a name counts, since free text, such as the reason, comes last.
        fields = dict(re.findall(r"(?<!\S)(\w+)=(\S*)", record)[::-1])
        nodes[name] = NodeState(closure, flags, fields, "".join(re.findall(r"(?m)^   Comment=(.*)$", record)[:1]))
    return nodes


class Controller(NamedTuple):
    conf: Optional[str]

    def nodes(self) -> Dict[str, NodeState]:
        return parse_nodes(programs.node_records(self.conf))

    def update(self, names: List[str], state: str, reason: str) -> None:
        for start in range(0, len(names), NAMES_PER_CALL):
            programs.update_nodes(hostlist.compress(names[start : start + NAMES_PER_CALL]), state, reason, self.conf)


def parse_names(items: List[str], findings: Findings) -> List[str]:
    # Ansible splits a string at every comma, also inside brackets.
    try:
        names = hostlist.expand(clean_text(",".join(items)))
    except HpcError as error:
        findings.fault("name", str(error))
        return []
    if not names:
        findings.fault("name", "expected at least one node")
    return list(dict.fromkeys(names))


def parse_reason(value: Any, findings: Findings) -> str:
    if value is not None and not isinstance(value, str):
        findings.fault("reason", f"expected text, but YAML read it as {str(value)[:80]}; add a word to it")
        return ""
    text = " ".join(clean_text(value or "").split())
    if not text:
        findings.fault("reason", "Slurm needs a reason to drain a node")
    elif len(text) > MAX_REASON:
        findings.fault("reason", f"is longer than the limit of {MAX_REASON:,} characters")
    elif re.search(r"[\x00-\x1f\x7f]", text):
        findings.fault("reason", "holds a control character")
    return text


def _known(names: List[str], controller: Controller, findings: Findings) -> Dict[str, NodeState]:
    try:
        nodes = controller.nodes()
    except HpcError as error:
        findings.missing("", f"cannot read the nodes: {error}")
        return {}
    unknown = hostlist.ranges(name for name in names if name not in nodes)
    for item in unknown[:LISTED_FAULTS]:
        hint = suggestion(item, nodes) if len(unknown) <= 3 and "[" not in item else ""
        findings.missing("name", f"the cluster has no node {item[:200]}{hint}")
    return {name: nodes[name] for name in names if name in nodes}


class _Update(NamedTuple):
    """Some nodes, what they were, and the reason to drain them with. With no reason, they are resumed."""

    controller: Controller
    before: Dict[str, Closure]
    reason: str

    def wanted(self, closure: Closure) -> Closure:
        return Closure(closure.flags - {"FAIL"} | {"DRAIN"}, self.reason) if self.reason else Closure()

    def step(self) -> Step:
        return Step(f"{self._verb()} {hostlist.compress(self.before)}", self._apply, self._undo)

    def _verb(self) -> str:
        return "drain" if self.reason else "resume"

    def _apply(self) -> None:
        self.controller.update(list(self.before), self._verb(), self.reason)
        self._read_back({name: self.wanted(closure) for name, closure in self.before.items()})

    def _undo(self) -> None:
        for (_now, former), names in _by_change(self._differing(self.before), self.before).items():
            state = "fail" if "FAIL" in former.flags else "drain" if "DRAIN" in former.flags else "undrain"
            self.controller.update(names, state, former.reason)
        self._read_back(self.before)

    def _differing(self, wanted: Dict[str, Closure]) -> Dict[str, Closure]:
        nodes = self.controller.nodes()
        return {name: nodes[name].closure for name in wanted if name in nodes and nodes[name].closure != wanted[name]}

    def _read_back(self, wanted: Dict[str, Closure]) -> None:
        problems = [
            f"{hostlist.compress(names)} is {now}, not {expected}"
            for (now, expected), names in _by_change(self._differing(wanted), wanted).items()
        ]
        if problems:
            raise HpcError("; ".join(problems[:LISTED_FAULTS]))


def _by_change(held: Dict[str, Closure], wanted: Dict[str, Closure]) -> Dict[Tuple[Closure, Closure], List[str]]:
    """The nodes that are not as wanted, by what they are and what they should be."""
    return grouped(((closure, wanted[name]), name) for name, closure in held.items() if closure != wanted[name])


def plan(params: Dict[str, Any], findings: Findings) -> Plan:
    names = parse_names(params["name"], findings)
    reason = parse_reason(params["reason"], findings) if params["state"] == "drain" else ""
    controller = Controller(params["conf"])
    nodes = _known(names, controller, findings) if names else {}
    findings.refuse_if_faulty()

    planned = Plan()
    held = {name: node.closure for name, node in nodes.items()}
    undoable, lasting = _Update(controller, {}, reason), _Update(controller, {}, reason)
    for (before, after), members in _by_change(held, {name: undoable.wanted(held[name]) for name in held}).items():
        label = hostlist.compress(members)
        planned.show(label, f"{before}\n", f"{after}\n", [f"{label}: {before} becomes {after}"])
        (lasting if "DOWN" in before.flags - after.flags else undoable).before.update(dict.fromkeys(members, before))
    if undoable.before:
        planned.steps.append(undoable.step())
    if lasting.before:
        planned.final.append(lasting.step())
    planned.result["nodes"] = hostlist.compress([*undoable.before, *lasting.before])
    jobs = programs.queue(controller.conf) if nodes else []
    suspended = {name for job in jobs if job.is_suspended for name in hostlist.expand(job.nodes)}
    planned.result["busy"] = hostlist.compress(name for name, node in nodes.items() if node.busy or name in suspended)
    return planned
