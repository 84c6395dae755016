# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From a user's data to a declaration: names spelt as the server spells them, and values as qmgr takes them."""

from typing import Any, Dict, Iterator, List, Mapping, NamedTuple, Optional, Tuple

from ..errors import Findings, HpcError, suggestion
from ..values import entries
from . import cautions, datatypes, names, table
from .datatypes import ANY, BOOLEAN, LIMIT_OF, LIST, SET, STATE
from .schema import Schema, is_resource_name
from .state import SINGLE, Objects
from .table import OPENPBS, Spec

#: Overlapping ranges count each time that they name a node.
MAX_MENTIONS = 5 * names.MAX_OBJECTS
ENTRY_KEYS = ("attributes", "extended_att", "state", "purge_attributes")
EMPTY_PURGE = "is empty, so the purge would unset every attribute; allow_empty permits that"


class Setting(NamedTuple):
    """An attribute's value, empty to unset it."""

    value: str
    place: str
    #: It came through extended_att.
    extended: bool = False


class Edit(NamedTuple):
    """Members that must be present (``+=``) in a list, or absent (``-=``) from it."""

    attribute: str
    operator: str
    value: str
    place: str


class Wanted(NamedTuple):
    """One object. The nodes of a range share one."""

    place: str
    present: bool
    settings: Dict[str, Setting]
    purge: bool = False
    edits: Tuple[Edit, ...] = ()


class Section(NamedTuple):
    """The declared objects of one kind."""

    place: str
    objects: Dict[str, Wanted]
    purge: bool = False
    create: bool = True

    def types(self, live: Objects) -> Dict[str, str]:
        """For resources, the type that each declared one will have."""
        held = {name: live.get(name, {}).get("type", "string") for name, each in self.objects.items() if each.present}
        return {name: self.objects[name].settings.get("type", Setting(kind, "")).value for name, kind in held.items()}


#: Sections by kind: resource, queue, server, sched and node.
Declaration = Dict[str, Section]


class Switches(NamedTuple):
    purge: bool = False
    purge_attributes: bool = False
    allow_empty: bool = False
    create: bool = True


def within(place: str, key: Any) -> str:
    return f"{place}.{str(key)[:80]}" if place else str(key)[:80]


def mapping(value: Any, place: str, findings: Findings) -> Mapping[Any, Any]:
    """The value if it is a mapping. Anything else is an empty one, and a fault unless it means "not given"."""
    if isinstance(value, dict):
        return value
    if value not in (None, "", []):
        findings.fault(place, f"expected a mapping, got {_shown(value)}")
    return {}


def switch(value: Any, place: str, findings: Findings, default: bool = False) -> bool:
    text = _convert(BOOLEAN, value, place, findings)
    return text == "True" if text else default


def check_keys(data: Mapping[Any, Any], known: Tuple[str, ...], place: str, findings: Findings, hint: str = "") -> None:
    for key in data:
        if key not in known:
            findings.fault(within(place, key), f"expected one of {', '.join(known)}{suggestion(str(key), known)}{hint}")


def _shown(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def _convert(kind: str, value: Any, place: str, findings: Findings) -> Optional[str]:
    try:
        return datatypes.canonical(kind, value)
    except ValueError as error:
        findings.fault(place, f"{error}, got {_shown(value)}")
        return None


class Reader:
    """Turns the data for each kind of object into a section, and reports all that is wrong with it."""

    def __init__(self, schema: Schema, findings: Findings) -> None:
        self.schema = schema
        self.findings = findings

    def server(self, attributes: Any, extended: Any, switches: Switches, prefix: str = "") -> Section:
        place = prefix + "attributes"
        settings = self._settings("server", attributes, place)
        edits = self._extended("server", extended, settings, prefix + "extended_att")
        if table.NEW_RETRY in settings and settings.get(table.OLD_RETRY, Setting("", "")).value:
            self.findings.fault(settings[table.OLD_RETRY].place, f"is the old name of {table.NEW_RETRY}; give only one")
        if switches.purge_attributes and not (attributes or extended or switches.allow_empty):
            self.findings.fault(place, EMPTY_PURGE)
        return Section(place, {"": Wanted(place, True, settings, switches.purge_attributes, edits)})

    def sched(self, attributes: Any, place: str) -> Section:
        if attributes and self.schema.flavor != OPENPBS:
            self.findings.fault(place, "Torque has no sched object; only OpenPBS has")
        elif attributes:
            return Section(place, {SINGLE["sched"]: Wanted(place, True, self._settings("sched", attributes, place))})
        return Section(place, {})

    def objects(self, kind: str, data: Any, switches: Switches, place: str) -> Section:
        """Read a mapping of queues, nodes or resources. With no place, it is the one entry of a module's options."""
        objects: Dict[str, Wanted] = {}
        given = mapping(data, place, self.findings)
        if given and kind == "resource" and self.schema.flavor != OPENPBS:
            self.findings.fault(place, "Torque has no custom resources; its equivalent for nodes is properties")
            given = {}
        count = 0
        for key, entry in given.items():
            wanted = self._entry(kind, entry, switches, within(place, key) if place else "")
            for name in self._names(kind, str(key), wanted.place or "name"):
                objects[name] = self._merge(name, objects[name], wanted) if name in objects else wanted
                count += 1
            if len(objects) > names.MAX_OBJECTS or count > MAX_MENTIONS:
                limit = f"{names.MAX_OBJECTS:,} {kind}s, named {MAX_MENTIONS:,} times in all"
                self.findings.fault(place, f"more than the limit of {limit}")
                return Section(place, {})
        nothing = not any(wanted.present for wanted in objects.values()) and (objects or not given)
        if switches.purge and nothing and not switches.allow_empty:
            self.findings.fault(place, f"declares no {kind}, so the purge would delete all; allow_empty permits that")
        return Section(place, objects, switches.purge, switches.create)

    def _names(self, kind: str, key: str, place: str) -> List[str]:
        try:
            found = names.expand(key.strip()) if kind == "node" else [key.strip()]
            for name in found or [key]:
                names.check(self.schema, kind, name)
        except HpcError as error:
            self.findings.fault(place, str(error))
            return []
        return found

    def _entry(self, kind: str, data: Any, switches: Switches, place: str) -> Wanted:
        entry = mapping(data, place, self.findings)
        state = str(entry.get("state") or "present").strip().lower()
        if state not in ("present", "absent"):
            hint = "; offline and free go under attributes.state" if kind == "node" else ""
            self.findings.fault(within(place, "state"), f"expected present or absent, got {_shown(state)}{hint}")
        if kind == "resource":
            given = {key: value for key, value in entry.items() if key != "state"}
            return Wanted(place, state != "absent", self._settings(kind, given, place))
        check_keys(entry, ENTRY_KEYS, place, self.findings, f"; a {kind}'s settings go under attributes")
        settings = self._settings(kind, entry.get("attributes"), within(place, "attributes"))
        edits = self._extended(kind, entry.get("extended_att"), settings, within(place, "extended_att"))
        purge = switch(
            entry.get("purge_attributes"), within(place, "purge_attributes"), self.findings, switches.purge_attributes
        )
        declares = entry.get("attributes") or entry.get("extended_att")
        if (kind, state) == ("queue", "present") and purge and not (declares or switches.allow_empty):
            self.findings.fault(within(place, "attributes"), EMPTY_PURGE)
        return Wanted(place, state != "absent", settings, purge, edits)

    def _merge(self, name: str, first: Wanted, second: Wanted) -> Wanted:
        """Ranges may overlap, as long as they do not contradict one another."""
        if first.present != second.present:
            self.findings.fault(second.place, f"{name} is both present and absent; see also {first.place}")
        settings = dict(first.settings)
        for attribute, setting in second.settings.items():
            self._add(settings, "node", attribute, setting)
        return first._replace(settings=settings, purge=first.purge or second.purge, edits=first.edits + second.edits)

    def _add(self, settings: Dict[str, Setting], kind: str, name: str, setting: Setting) -> None:
        first = settings.setdefault(name, setting)
        if first.value != setting.value and not datatypes.satisfies(
            self.schema.type(kind, name), first.value, setting.value
        ):
            self.findings.fault(setting.place, f"contradicts {first.place}")

    def _settings(self, kind: str, data: Any, place: str) -> Dict[str, Setting]:
        settings: Dict[str, Setting] = {}
        for key, given in mapping(data, place, self.findings).items():
            for name, value, where in self._flatten(kind, str(key), given, within(place, key)):
                spec = self._spec(kind, name, where)
                text = self._value(spec, name, value, where) if spec else None
                if text is not None:
                    self._add(settings, kind, name, Setting(text, where))
        return settings

    def _flatten(self, kind: str, key: str, value: Any, place: str) -> Iterator[Tuple[str, Any, str]]:
        """Yield dotted names, whether resources are dotted, nested or a ``name=value,...`` string."""
        name = self.schema.spell(kind, key)
        if not name and key.strip():
            self.findings.warn(place, "no PBS server has this attribute, so it is ignored")
        elif value in (None, "") or (self.schema.type(kind, name) not in table.DOTTED and not isinstance(value, dict)):
            yield name, value, place
        elif not isinstance(value, dict):
            for item in entries(value):
                resource, equals, amount = item.partition("=")
                if equals:
                    yield self.schema.spell(kind, f"{name}.{resource.strip()}"), amount, place
                else:
                    self.findings.fault(place, f"needs a resource, as in {name}.ncpus or ncpus=4; got {_shown(item)}")
        elif self.schema.type(kind, name) in (*table.DOTTED, ANY):
            for resource, amount in value.items():
                yield self.schema.spell(kind, f"{name}.{resource}"), amount, within(place, resource)
        else:
            yield name, value, place

    def _spec(self, kind: str, name: str, place: str) -> Optional[Spec]:
        spec = self.schema.spec(kind, name)
        if not spec or spec.refusal:
            self.findings.fault(place, spec.refusal if spec else self.schema.why_unknown(kind, name))
            return None
        resource = self.schema.resource_of(kind, name)
        if resource and not self.schema.resource_type(resource):
            hint = suggestion(resource, [*self.schema.built_in, *self.schema.custom()])
            if self.schema.flavor == OPENPBS:
                self.findings.missing(place, f"there is no resource {resource}{hint}; declare a custom one first")
            else:
                self.findings.fault(place, f"Torque has no resource {resource}{hint}")
        return spec

    def _value(self, spec: Spec, name: str, value: Any, place: str) -> Optional[str]:
        if spec.type in table.DOTTED:
            return ""
        text = _convert(spec.type, value, place, self.findings)
        if text == "" and not spec.can_unset:
            self.findings.fault(place, f"{self.schema.title} cannot unset {name}; give it a value, or leave it out")
            return None
        odd = cautions.of_spelling(spec.type, name, value)
        if odd:
            self.findings.warn(place, odd)
        if text and spec.type == STATE and "down" in str(value).lower():
            self.findings.warn(place, "only the server marks a node down, so this is taken as offline")
        if text and spec.choices:
            choice = {each.lower(): each for each in spec.choices}.get(text.lower())
            if not choice:
                self.findings.fault(place, f"expected one of {', '.join(spec.choices)}, got {_shown(value)}")
            return choice
        return text

    def _extended(self, kind: str, data: Any, settings: Dict[str, Setting], place: str) -> Tuple[Edit, ...]:
        """Put each ``=`` of extended_att among the settings, and return the other entries."""
        if data not in (None, "") and not isinstance(data, list):
            self.findings.fault(place, f"expected a list, got {_shown(data)}")
            return ()
        edits: List[Edit] = []
        for number, item in enumerate(data or []):
            where = f"{place}[{number}]"
            entry = mapping(item, where, self.findings)
            check_keys(entry, ("attribute", "operator", "value"), where, self.findings)
            operator = str(entry.get("operator") or "=").strip()
            if operator not in ("=", "+=", "-=") or not entry.get("attribute") or "value" not in entry:
                self.findings.fault(where, "expected an attribute, a value, and one of the operators =, += and -=")
                continue
            for name, value, _place in self._flatten(kind, str(entry["attribute"]), entry["value"], where):
                spec = self._extended_spec(kind, name, where)
                if spec and operator != "=":
                    edits.extend(self._edit(spec, name, operator, value, where))
                elif spec:
                    text = self._value(spec, name, value, where)
                    if text is not None:
                        self._add(settings, kind, name, Setting(text, where, extended=True))
                        edits = [edit for edit in edits if edit.attribute != name]
        return tuple(edits)

    def _extended_spec(self, kind: str, name: str, place: str) -> Optional[Spec]:
        in_table = self.schema.spec(kind, name) or name.partition(".")[0] in table.ROWS[kind]
        if in_table or not all(is_resource_name(part) for part in name.split(".", 1)):
            return self._spec(kind, name, place)
        return Spec(ANY)

    def _edit(self, spec: Spec, name: str, operator: str, value: Any, place: str) -> List[Edit]:
        is_limit = spec.type.startswith(LIMIT_OF)
        try:
            text = datatypes.canonical(SET, value)
            if is_limit:
                datatypes.limits(spec.type, text, names_only=operator == "-=")
        except ValueError as error:
            self.findings.fault(place, f"{error}, got {_shown(value)}")
            return []
        is_amount = spec.type == ANY and text[:1].isdigit() and text.replace(":", "").isalnum()
        if is_amount or not (is_limit or spec.type in (SET, LIST, ANY)):
            self.findings.fault(place, f"{name} is no list, so {operator} would change it again on every run; use =")
            return []
        return [Edit(name, operator, text, place)]
