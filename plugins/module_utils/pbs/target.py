# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Comparing a declaration with a server's state, to find the changes between them. Pure."""

from typing import Dict, Iterable, List, NamedTuple, Optional, Set, Tuple

from ..errors import HpcError
from ..values import entries
from . import datatypes, table
from .datatypes import LIMIT_OF, OFFLINE, STATE, host_key
from .declaration import Declaration, Edit, Section, Wanted
from .schema import Schema
from .state import Attributes, Objects, State, is_reservation, is_vnode
from .table import OPENPBS, TORQUE


class Change(NamedTuple):
    """What happens to one object. ``before`` is None for a new one. An empty value in ``writes`` unsets."""

    kind: str
    name: str
    before: Optional[Attributes]
    writes: Attributes
    #: The object is deleted, after any writes.
    delete: bool = False

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}".strip()

    @property
    def after(self) -> Attributes:
        merged = {} if self.delete else {**(self.before or {}), **self.writes}
        return {name: value for name, value in merged.items() if value}


def holds(schema: Schema, kind: str, name: str, held: str, wanted: str) -> bool:
    """Whether the server has the wanted value. Back at its default, an attribute counts as unset."""
    if held == wanted:
        return True
    spec = schema.spec(kind, name)
    default = spec.default if spec else None
    if not wanted:
        return held == default or (default is not None and entries(held) == entries(default))
    if not held:
        if spec and spec.type == STATE:
            return wanted != OFFLINE
        return (kind, schema.flavor) == ("node", TORQUE) and wanted == default
    return datatypes.satisfies(schema.type(kind, name), held, wanted)


def changes(schema: Schema, state: State, declaration: Declaration) -> List[Change]:
    found: List[Change] = []
    for kind, section in declaration.items():
        live = state[kind] if section.objects or section.purge else {}
        for name, wanted in _with_vnodes(live, section).items():
            before = live.get(name)
            if wanted.present:
                writes = _writes(schema, state, kind, before or {}, wanted)
                if writes or before is None:
                    found.append(Change(kind, name, before, writes))
        found.extend(
            Change(kind, name, live[name], {}, delete=True) for name in _doomed(state.flavor, kind, live, section)
        )
    return _free_limits(schema, found)


def _with_vnodes(live: Objects, section: Section) -> Dict[str, Wanted]:
    """Jobs start on a host's vnodes whatever its own state, so they get that too, as with ``pbsnodes -o``."""
    objects = dict(section.objects)
    stated = [name for name, each in objects.items() if "state" in each.settings and "Mom" in live.get(name, {})]
    hosts = {live[name]["Mom"]: objects[name] for name in stated if not is_vnode(name, live[name])}
    for name, held in live.items() if hosts else ():
        host = hosts.get(held["Mom"])
        if host and is_vnode(name, held) and host.present:
            own = objects.get(name, Wanted(host.place, True, {}))
            objects[name] = own._replace(settings={"state": host.settings["state"], **own.settings})
    return objects


def _doomed(flavor: str, kind: str, live: Objects, section: Section) -> List[str]:
    declared = section.objects
    hosts = set()
    if section.purge and kind == "node":
        hosts = {host_key(name) for name, wanted in declared.items() if wanted.present}

    def unwanted(name: str) -> bool:
        if name in declared:
            return not declared[name].present
        if not section.purge or (kind == "queue" and is_reservation(flavor, name)):
            return False
        # A host's node may have another name than its MoM, and then its vnodes are named after the node.
        owners = (live[name]["Mom"], name.partition("[")[0]) if is_vnode(name, live[name]) else ()
        return not any(host_key(owner) in hosts for owner in owners if owner != name)

    return [name for name in live if unwanted(name)]


def _writes(schema: Schema, state: State, kind: str, before: Attributes, wanted: Wanted) -> Attributes:
    values = {name: setting.value for name, setting in wanted.settings.items()}
    for edit in wanted.edits:
        values[edit.attribute] = _edited(
            schema.type(kind, edit.attribute), edit, values.get(edit.attribute, before.get(edit.attribute, ""))
        )
    # A bare resources_max that is null stands for all that is under it.
    groups = [name for name, value in values.items() if not value and schema.type(kind, name) in table.DOTTED]
    if wanted.purge or groups:
        for name in _purgeable(schema, kind, before, values):
            if wanted.purge or name.partition(".")[0] in groups:
                values[name] = ""
    if (kind, schema.flavor) == ("server", TORQUE) and "acl_hosts" in values:
        values["acl_hosts"] = _with_own_names(state, values["acl_hosts"], before.get("acl_hosts", ""))
    writes = {
        name: value for name, value in values.items() if not holds(schema, kind, name, before.get(name, ""), value)
    }
    note = table.NOTE[schema.flavor]
    if kind == "node" and writes.get("state") == datatypes.FREE and before.get(note) and note not in values:
        writes[note] = ""
    if writes and kind == "queue":
        queue_type = writes.get("queue_type", before.get("queue_type", ""))
        # Left in place, an attribute of the other type makes every directive on the queue fail.
        writes.update((name, "") for name in foreign(schema, queue_type, before) if not values.get(name))
    for name in side_effects(schema, writes):
        if name in values:
            writes[name] = values[name]
    return writes


def _edited(kind: str, edit: Edit, current: str) -> str:
    if kind.startswith(LIMIT_OF):
        try:
            amounts = datatypes.limits(kind, current)
        except ValueError:
            raise HpcError(f"{edit.place}: cannot edit the server's {current[:200]!r}; give the whole limit") from None
        given = datatypes.limits(kind, edit.value, names_only=edit.operator == "-=")
        kept = {entity: amount for entity, amount in amounts.items() if entity not in given}
        return datatypes.limit_text({**kept, **given} if edit.operator == "+=" else kept)
    held, members = entries(current), entries(edit.value)
    known, named = set(held), set(members)
    if edit.operator == "+=":
        return ",".join(held + [member for member in members if member not in known])
    return ",".join(member for member in held if member not in named)


def _with_own_names(state: State, wanted: str, held: str) -> str:
    members = entries(wanted)
    extra = set(entries(held)) - set(members)
    return ",".join(members + [name for name in (state.own_names() if extra else ()) if name in extra])


def _purgeable(schema: Schema, kind: str, before: Attributes, declared: Attributes) -> List[str]:
    spared = {"queue_type", *declared, *side_effects(schema, [name for name in declared if declared[name]])}
    if kind == "node" and datatypes.is_offline(declared.get("state", before.get("state", ""))):
        spared.add(table.NOTE[schema.flavor])
    specs = ((name, schema.spec(kind, name)) for name in before if name not in spared)
    return [
        name for name, spec in specs if spec and spec.can_unset and not (spec.refusal or spec.reported or spec.default)
    ]


def foreign(schema: Schema, queue_type: str, names: Iterable[str]) -> List[str]:
    """The attributes that a queue of this type cannot have."""
    specs = ((name, schema.spec("queue", name)) for name in names if queue_type)
    return [name for name, spec in specs if spec and spec.only not in ("", queue_type)]


def side_effects(schema: Schema, names: Iterable[str]) -> List[str]:
    if schema.flavor != OPENPBS:
        return []
    return [other for name in names for other in table.SIDE_EFFECTS.get(name, ())]


def written_styles(schema: Schema, found: Iterable[Change]) -> Set[str]:
    """The styles of the limits that the changes set."""
    relevant = (change for change in found if change.kind != "node")
    return {schema.limit_style(each.kind, name) for each in relevant for name in each.writes if each.writes[name]} - {
        ""
    }


def _free_limits(schema: Schema, found: List[Change]) -> List[Change]:
    """Queues are deleted last, so first unset those of their limits that would block limits of the other style."""
    styles = written_styles(schema, found)

    def freed(change: Change) -> Change:
        blocking = [name for name in change.before or {} if schema.limit_style("queue", name) not in ("", *styles)]
        return change._replace(writes=dict.fromkeys(blocking, ""))

    return [freed(change) if styles and change.delete and change.kind == "queue" else change for change in found]


def outcome(state: State, kind: str, found: Iterable[Change]) -> Objects:
    """The objects of a kind once the changes are made."""
    objects = dict(state[kind])
    for change in found:
        if change.kind == kind and change.delete:
            del objects[change.name]
        elif change.kind == kind:
            objects[change.name] = change.after
    return objects


def unmet(schema: Schema, now: State, found: Iterable[Change]) -> List[str]:
    """Say which of the changes the server does not show."""
    problems = []
    for change in found:
        held = now[change.kind].get(change.name)
        if change.delete != (held is None):
            problems.append(f"{change.label} {'is still there' if change.delete else 'is missing'}")
        elif held is not None:
            problems.extend(
                f"{change.label} has {name} {_quoted(held.get(name, ''))} instead of {_quoted(value)}"
                for name, value in change.writes.items()
                if not holds(schema, change.kind, name, held.get(name, ""), value)
            )
    return problems


def _quoted(value: str) -> str:
    return repr(value[:200]) if value else "unset"


def reversal(schema: Schema, now: State, found: Iterable[Change]) -> List[Change]:
    """The changes that lead back to the first state, from wherever a failed batch has left the server."""
    back = []
    for change in found:
        kind, first, held = change.kind, change.before, now[change.kind].get(change.name)
        if first is None:
            if held is not None:
                back.append(Change(kind, change.name, held, {}, delete=True))
        elif held is None:
            back.append(Change(kind, change.name, None, settable(schema, kind, change.name, first)))
        else:
            # On the way, a Torque node may lose its note, or have other properties for a moment.
            passing = ["note" if change.delete else "properties"] if (kind, schema.flavor) == ("node", TORQUE) else []
            touched = [*change.writes, *side_effects(schema, change.writes), *passing]
            values = {name: _as_declared(name, first.get(name, "")) for name in touched}
            writes = {
                name: old for name, old in values.items() if not holds(schema, kind, name, held.get(name, ""), old)
            }
            writes.update((name, values[name]) for name in side_effects(schema, list(writes)))
            if table.NEW_RETRY in writes and table.OLD_RETRY in first:
                del writes[table.NEW_RETRY]
                writes[table.OLD_RETRY] = first[table.OLD_RETRY]
            if writes:
                back.append(Change(kind, change.name, held, writes))
    return back


def _as_declared(name: str, held: str) -> str:
    if name == "state":
        return OFFLINE if datatypes.is_offline(held) else datatypes.FREE
    return held


def settable(schema: Schema, kind: str, name: str, held: Attributes) -> Attributes:
    """The settings that make an object like this one, without what the server would fill in by itself."""
    implied: List[Tuple[str, str]] = [("state", datatypes.FREE), (table.NEW_RETRY, held.get(table.OLD_RETRY, ""))]
    if kind == "node" and "Mom" in held:
        implied.append(("resources_available.host", held["Mom"].partition(".")[0]))
        if not is_vnode(name, held):
            implied.append(("Mom", held["Mom"]))
    wrong = foreign(schema, held.get("queue_type", ""), held) if kind == "queue" else []
    overwritten = side_effects(schema, held)
    values: Dict[str, str] = {}
    for attribute, text in held.items():
        spec, value = schema.spec(kind, attribute), _as_declared(attribute, text)
        if not spec or spec.refusal or attribute in wrong or (attribute, value) in implied:
            continue
        is_default = value == spec.default and attribute not in overwritten
        if value and not is_default and not (spec.reported and schema.flavor == TORQUE):
            values[attribute] = value
    return values
