# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looking attributes up in the table, for one flavour and the resources that one server has."""

import re
from typing import Dict, Mapping, Optional, Tuple

from ..errors import suggestion
from . import table
from .datatypes import ANY, INTEGER, LIMIT_OF, STRING, exceeds
from .state import State
from .table import OPENPBS, TITLES, TORQUE, Spec

_READ_ONLY = Spec(ANY, refusal="it is read-only: the server sets it")
_RESOURCE_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")


class Schema:
    """``declared`` maps custom resources that are about to be made or changed to their OpenPBS type."""

    def __init__(self, state: State, declared: Optional[Mapping[str, str]] = None) -> None:
        self.flavor = state.flavor
        self.title = TITLES[state.flavor]
        groups = table.TORQUE_RESOURCES if self.flavor == TORQUE else table.OPENPBS_RESOURCES
        self.built_in = {name: kind for kind, names in groups.items() for name in names.split()}
        self._state = state
        self._declared = declared or {}
        self._spellings = {kind: {name.lower(): name for name in rows} for kind, rows in table.ROWS.items()}
        self._read_only = {kind: set(table.READ_ONLY.get(kind, "").split()) for kind in table.ROWS}
        self._specs: Dict[Tuple[str, str], Optional[Spec]] = {}

    def custom(self) -> Dict[str, str]:
        """The types of the site's own resources."""
        if self.flavor == TORQUE:
            return {name: ANY for name in self._state["server"][""].get("extra_resc", "").split(",") if name}
        types = {name: attributes.get("type", "") for name, attributes in self._state["resource"].items()}
        return {name: table.CUSTOM_TYPES.get(kind, STRING) for name, kind in {**types, **self._declared}.items()}

    def resource_type(self, name: str) -> Optional[str]:
        return self.built_in.get(name) or self.custom().get(name)

    def spell(self, kind: str, name: str) -> str:
        """The name in the server's own letter case."""
        base, dot, resource = name.strip().partition(".")
        base = table.ALIASES.get((kind, base.lower()), self._spellings[kind].get(base.lower(), base))
        if resource.lower() in self.built_in:
            resource = resource.lower()
        elif resource:
            resource = {known.lower(): known for known in self.custom()}.get(resource.lower(), resource)
        return base + dot + resource

    def is_attribute(self, kind: str, word: str) -> bool:
        """Whether qmgr takes a word, in the place of an object's name, for an attribute."""
        name = word.partition(".")[0]
        # Torque's qmgr heeds the letter case here, so it can have a queue called priority.
        if self.flavor == OPENPBS:
            name = self._spellings[kind].get(name.lower(), name.lower())
        return self.flavor in table.ROWS[kind].get(name, ()) or name in self._read_only[kind]

    def spec(self, kind: str, name: str) -> Optional[Spec]:
        """What the table says of a rightly spelt name. An unknown resource has any type."""
        if (kind, name) not in self._specs:
            self._specs[kind, name] = self._find(kind, name)
        return self._specs[kind, name]

    def type(self, kind: str, name: str) -> str:
        spec = self.spec(kind, name)
        return spec.type if spec else ANY

    def _find(self, kind: str, name: str) -> Optional[Spec]:
        rows = table.ROWS[kind]
        base, _dot, resource = name.partition(".")
        if self.flavor in rows.get(name, {}):
            return rows[name][self.flavor]
        if {name, base} & self._read_only[kind]:
            return _READ_ONLY
        spec = rows.get(base, {}).get(self.flavor)
        if not spec or spec.type not in table.DOTTED or not is_resource_name(resource):
            return None
        inner = ANY if spec.type == table.KEYED else self.resource_type(resource) or ANY
        return spec._replace(type=LIMIT_OF + inner if spec.type == table.RESOURCE_LIMIT else inner)

    def resource_of(self, kind: str, name: str) -> str:
        """The resource that an attribute names after its dot, if any."""
        base, _dot, resource = name.partition(".")
        spec = self.spec(kind, base)
        return resource if spec and spec.type != table.KEYED else ""

    def limit_style(self, kind: str, name: str) -> str:
        """``old`` or ``new`` for the OpenPBS limits that exclude one another, and otherwise empty."""
        if self.flavor != OPENPBS or kind not in ("server", "queue"):
            return ""
        if name.partition(".")[0] in table.OLD_LIMITS:
            return "old"
        return "new" if self.type(kind, name).startswith(LIMIT_OF) else ""

    def is_unusual(self, kind: str, name: str, value: str) -> bool:
        """Whether a value is below the range of Quattor's schema, which Torque itself does not enforce."""
        spec = self.spec(kind, name)
        if self.flavor != TORQUE or kind == "node" or not spec or spec.low is None:
            return False
        return exceeds(INTEGER, str(spec.low), value)

    def why_unknown(self, kind: str, name: str) -> str:
        """The message for a name that this flavour lacks."""
        for pair in table.EQUIVALENTS.get(kind, ()):
            ours, theirs = pair if self.flavor == TORQUE else pair[::-1]
            if name == theirs:
                return f"{self.title} has no {kind} attribute {name}; its equivalent is {ours}"
        base = name.partition(".")[0]
        row = table.ROWS[kind].get(base, {})
        if row and self.flavor not in row:
            return f"{self.title} has no {kind} attribute {base}; only {TITLES[next(iter(row))]} has"
        names = [known for known, columns in table.ROWS[kind].items() if self.flavor in columns and "." not in known]
        hint = suggestion(base, names)
        owners = [other for other, rows in table.ROWS.items() if other != kind and self.flavor in rows.get(base, {})]
        if owners and not row:
            hint = f"; it belongs to a {owners[0]}"
        return f"{self.title} has no {kind} attribute {name[:80]!r}{hint}"


def is_resource_name(name: str) -> bool:
    return bool(_RESOURCE_NAME.fullmatch(name))
