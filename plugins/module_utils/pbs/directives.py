# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writing changes as qmgr directives, in an order in which each one is legal. Pure."""

import re
from functools import lru_cache
from typing import Dict, Iterator, List, NamedTuple, Sequence, Tuple

from ..values import entries
from . import table
from .datatypes import LIMIT_OF, LIST, OFFLINE, PENDING, ROUTE, SET
from .schema import Schema
from .state import Attributes, is_vnode
from .table import OPENPBS, TORQUE
from .target import Change, side_effects

#: Torque reads lines of up to 32,767 bytes.
MAX_LINE = 30_000
#: Properties that a Torque node has for a moment, to make the server write its nodes file.
PLACEHOLDERS = ("batchyard_saving1", "batchyard_saving2")

# Unsetting comes first: it clears the way for another queue type, or another style of limit.
PHASES = (
    *("resource", "unset", "queue", "server", "sched", "node", "late", "one way"),
    *("state", "no node", "no queue", "no resource"),
)

#: The state in which Torque creates a node.
NEW = {"state": f"down,offline,{PENDING}"}

Phased = Iterator[Tuple[str, str]]


class Script(NamedTuple):
    """``first`` and ``last`` are one batch, unless Torque must release the ``awaited`` nodes in between."""

    first: List[str]
    last: List[str]
    awaited: List[str]
    #: Nodes by the note that they get from pbsnodes, because qmgr cannot quote it.
    notes: Dict[str, List[str]]


@lru_cache(maxsize=1024)
def why_unquotable(flavor: str, value: str, in_argument: bool = False) -> str:
    """Why qmgr cannot be given a value, or nothing. ``in_argument`` asks the same of pbsnodes."""
    if re.search("[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]", value):
        return "holds a line break or control character, which would start a second directive"
    if flavor == OPENPBS and re.search("[\x80-\U0010ffff]", value):
        return "holds a character outside ASCII, which OpenPBS refuses"
    if in_argument:
        return ""
    if '"' in value and "'" in value:
        return "holds both kinds of quote, and qmgr has no way to escape either"
    if flavor == OPENPBS and "&" in value:
        return "holds &, which OpenPBS's qmgr refuses"
    return ""


def is_note(schema: Schema, kind: str, name: str) -> bool:
    return kind == "node" and name == table.NOTE[schema.flavor]


def is_divisible(kind: str) -> bool:
    """Whether a value of this type can be sent in parts."""
    return kind in (SET, LIST) or kind.startswith(LIMIT_OF)


def quote(value: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.:-]*", value):
        return value
    return f"'{value}'" if '"' in value else f'"{value}"'


def script(schema: Schema, changes: Sequence[Change]) -> Script:
    phases: Dict[str, List[str]] = {phase: [] for phase in PHASES}
    notes: Dict[str, List[str]] = {}
    # A host is made before its vnodes, and deleted after them.
    for change in sorted(changes, key=lambda each: is_vnode(each.name, each.before or each.writes) != each.delete):
        writes = dict(change.writes)
        note = table.NOTE[schema.flavor]
        if change.kind == "node" and why_unquotable(schema.flavor, writes.get(note, "")):
            notes.setdefault(writes.pop(note), []).append(change.name)
        # Only an undo can meet such a value, one that the server held. Reading back then names it.
        writes = {name: value for name, value in writes.items() if not why_unquotable(schema.flavor, value)}
        for phase, line in _lines(schema, change, writes):
            phases[phase].append(line)
    nodes = [change for change in changes if change.kind == "node" and schema.flavor == TORQUE]
    unsaved = [each for each in nodes if each.before and set(each.writes) & set(table.NODES_FILE)]
    if unsaved:
        phases["one way"].extend(_save_nodes(unsaved[-1]))
    awaited = [each.name for each in nodes if "state" in each.writes and PENDING in (each.before or NEW)["state"]]
    split = PHASES.index("state")
    first, last = ([line for phase in part for line in phases[phase]] for part in (PHASES[:split], PHASES[split:]))
    return Script(first, last, awaited, notes)


def _lines(schema: Schema, change: Change, writes: Attributes) -> Phased:
    kind, is_torque = change.kind, schema.flavor == TORQUE
    if kind == "node" and "state" in writes and (is_torque or change.before is not None):
        yield "state", f"set {change.label} {_state(is_torque, change, writes.pop('state'))}"
    # What OpenPBS overwrites along with another attribute is written after that one.
    overwritten = {name: writes.pop(name) for name in side_effects(schema, list(writes)) if name in writes}
    unset = [name for name in writes if not writes[name]]
    if is_torque and change.before is not None and writes.get("queue_type") == ROUTE:
        # Once a resource has been under it, Torque counts this as set, although no command shows it.
        unset = [name for name in unset if not name.startswith("resources_available.")] + ["resources_available"]
    yield from (("unset", line) for line in _unset(schema, change, unset))
    values = {name: value for name, value in writes.items() if value}
    late = [name for name in (*table.AFTER_QUEUES, *table.AFTER_NODES) if values.get(name, "False") != "False"]
    yield from (("late", line) for line in _assign(schema, change, {name: values.pop(name) for name in late}))
    if change.before is None:
        yield from ((kind, line) for line in _assign(schema, change, values, "create"))
    else:
        yield from _set(schema, change, values)
    yield from (
        (kind, line) for line in _unset(schema, change, [name for name in overwritten if not overwritten[name]])
    )
    yield from ((kind, line) for line in _assign(schema, change, {n: v for n, v in overwritten.items() if v}))
    if change.delete:
        if is_torque and "note" in (change.before or {}):
            # Or the note comes back, at a restart, on a later node of the same name.
            yield "no node", f'set {change.label} note = ""'
        yield f"no {kind}", f"delete {change.label}"


def _state(is_torque: bool, change: Change, state: str) -> str:
    """Add or remove the offline flag, and keep ``down``."""
    if state != OFFLINE:
        return "state -= offline"
    if not is_torque:
        return "state += offline"
    return 'state = "offline,down"' if "down" in (change.before or NEW)["state"].split(",") else "state = offline"


def _unset(schema: Schema, change: Change, names: List[str]) -> List[str]:
    if schema.flavor == TORQUE and change.kind == "node":
        # Torque has no "unset node". It hides a property that is the node's own name.
        blanks = {"note": '""', "properties": change.name}
        return [f"set {change.label} {name} = {blanks[name]}" for name in names if name in blanks]
    if change.kind == "server":
        return [f"unset server {name}" for name in names]
    # Torque takes a comma straight after a resource for a part of its name.
    return [f"unset {change.label} " + (" ," if schema.flavor == TORQUE else ",").join(names)] if names else []


def _set(schema: Schema, change: Change, values: Attributes) -> Phased:
    """Set attributes of an existing object: the queue type first, then the rest, then what opens a queue."""
    groups: List[Attributes] = [{}, {}, {}, {}]
    for name, value in values.items():
        spec, held = schema.spec(change.kind, name), (change.before or {}).get(name, "")
        if name in ("managers", "operators") and set(entries(held)) & set(entries(value)):
            yield from (("one way", line) for line in _edit_members(name, held, value))
        elif name == "queue_type":
            groups[0][name] = value
        elif spec and not spec.can_unset and not held:
            groups[3][name] = value
        else:
            groups[2 if name in ("enabled", "started") else 1][name] = value
    for phase, group in zip((change.kind, change.kind, change.kind, "one way"), groups):
        yield from ((phase, line) for line in _assign(schema, change, group))


def _edit_members(name: str, held: str, wanted: str) -> Iterator[str]:
    """With ``=``, an entry that stays is checked again, and refused if its host has since left the DNS."""
    for operator, listed, others in (("+=", wanted, set(entries(held))), ("-=", held, set(entries(wanted)))):
        for part in _parts(",".join(entry for entry in entries(listed) if entry not in others)):
            yield f"set server {name} {operator} {quote(part)}"


def _assign(schema: Schema, change: Change, values: Attributes, verb: str = "set") -> List[str]:
    """Join assignments with commas, in as few lines as qmgr can read."""
    assignments: List[str] = []
    additions: List[str] = []
    # Should it take several lines, the queue type is in the first and what opens the queue in the last.
    for name in sorted(values, key=lambda each: (each in ("enabled", "started")) - (each == "queue_type")):
        divisible = len(values[name]) > MAX_LINE // 4 and is_divisible(schema.type(change.kind, name))
        first, *rest = _parts(values[name]) if divisible else [values[name]]
        assignments.append(f"{name} = {quote(first)}")
        additions.extend(f"set {change.label} {name} += {quote(part)}" for part in rest)
    lines = _pack(assignments, ", ") or ([""] if verb == "create" else [])
    return [
        f"{'set' if number else verb} {change.label} {line}".strip() for number, line in enumerate(lines)
    ] + additions


def _parts(value: str) -> List[str]:
    return _pack(entries(value), ",")


def _pack(pieces: List[str], separator: str) -> List[str]:
    groups: List[List[str]] = []
    room = 0
    for piece in pieces:
        size = len(piece.encode("utf-8", "replace")) + len(separator)
        if size > room:
            groups.append([])
            room = MAX_LINE
        groups[-1].append(piece)
        room -= size
    return [separator.join(group) for group in groups]


def _save_nodes(change: Change) -> List[str]:
    """Torque writes its nodes file, for all nodes, only when the number of some node's properties changes."""
    properties = entries(change.after.get("properties", ""))
    return [
        f"set {change.label} properties = {quote(','.join(listed))}"
        for listed in ([*properties, *PLACEHOLDERS], properties or [change.name])
    ]
