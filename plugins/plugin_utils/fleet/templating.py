# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Templating the variables of many hosts, each only once for all the hosts on which it must come out the same."""

import json
import re
from typing import Any, Dict, FrozenSet, Iterator, List, Mapping, NamedTuple, Set, Tuple

from ansible.template import Templar

from . import messages

#: Through these a template can read variables that it does not name.
INDIRECT = frozenset({"vars", "varnames", "template", "include", "import"})
#: What ``omit`` gives before ansible-core 2.19.
OMITTED = "__omit_place_holder__"

Variables = Mapping[str, Any]


class Gap(NamedTuple):
    """A part of a variable that has no value here. It is a fault if it would have none in a real run either."""

    place: str
    reason: str
    is_fault: bool


class Value(NamedTuple):
    """A variable as a module would get it, in JSON, without its gaps."""

    text: str
    gaps: Tuple[Gap, ...] = ()


class Renderer:
    """Hosts that get a variable from one group hold the very same object, so its identity stands for its content."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader
        # Each entry keeps its object alive, so that no other takes over the id.
        self._words: Dict[int, Tuple[Any, FrozenSet[str]]] = {}
        self._values: Dict[Tuple[Tuple[str, int], ...], Value] = {}

    def value(self, name: str, variables: Variables) -> Value:
        needed = self._needs(variables[name], variables)
        key = tuple((each, id(variables[each])) for each in (name, *sorted(needed)) if each in variables)
        if key not in self._values:
            templar = Templar(loader=self._loader, variables={**variables, "vars": variables})
            gaps: List[Gap] = []
            data = self._render(variables[name], name, templar, variables, gaps)
            self._values[key] = Value(json.dumps(data), tuple(gaps))
        return self._values[key]

    def is_used(self, name: str, variables: Variables) -> bool:
        """Whether the template in some other variable names this one."""
        return any(name in self._mentions(raw) for other, raw in variables.items() if not other.startswith("ansible_"))

    def _mentions(self, raw: Any) -> FrozenSet[str]:
        if id(raw) not in self._words:
            self._words[id(raw)] = raw, frozenset(re.findall(r"\w+", " ".join(_templates(raw))))
        return self._words[id(raw)][1]

    def _needs(self, raw: Any, variables: Variables) -> Set[str]:
        """Every word in its templates, and in those of the variables that they name."""
        needed: Set[str] = set()
        waiting = [raw]
        while waiting:
            words = self._mentions(waiting.pop())
            new = (words | {"inventory_hostname"} if words & INDIRECT else words) - needed
            needed |= new
            waiting += [variables[word] for word in new if word in variables]
        return needed

    def _render(self, raw: Any, place: str, templar: Templar, variables: Variables, gaps: List[Gap]) -> Any:
        """Template as much as can be, so that one vaulted password does not hide the rest of a mapping."""
        try:
            return json.loads(json.dumps(templar.template(raw), default=_plain), object_hook=_without_omitted)
        except Exception as error:  # Filters and lookups raise what they like.
            if not isinstance(raw, (dict, list)):
                gaps.append(_gap(place, error, self._needs(raw, variables), variables))
                return None
        if isinstance(raw, list):
            return [self._render(item, f"{place}[{index}]", templar, variables, gaps) for index, item in enumerate(raw)]
        parts = {str(key): self._render(item, f"{place}.{key}", templar, variables, gaps) for key, item in raw.items()}
        return _without_omitted({key: part for key, part in parts.items() if part is not None})


def _templates(raw: Any) -> Iterator[str]:
    if isinstance(raw, (dict, list)):
        for item in raw.values() if isinstance(raw, dict) else raw:
            yield from _templates(item)
    elif isinstance(raw, str) and ("{{" in raw or "{%" in raw):
        yield raw


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else str(value)


def _without_omitted(mapping: Dict[str, Any]) -> Dict[str, Any]:
    return {key: item for key, item in mapping.items() if not (isinstance(item, str) and item.startswith(OMITTED))}


def _gap(place: str, error: Exception, words: Set[str], variables: Variables) -> Gap:
    """Ansible's own message may quote a whole variable, secrets included, so only known parts of it are passed on."""
    said = str(error)
    facts = sorted(w for w in words if w == "ansible_facts" or (w.startswith("ansible_") and w not in variables))
    undefined = messages.undefined(said)
    if messages.VAULT.search(said):
        return Gap(place, messages.NO_PASSWORD, False)
    if messages.SYNTAX.search(said):
        return Gap(place, "its template has a syntax error, or names a filter that is not installed", True)
    if "ecursive loop" in said:
        return Gap(place, "its template refers to itself", True)
    if facts:
        return Gap(place, f"needs a host's facts ({', '.join(facts)})", False)
    if undefined:
        return Gap(place, undefined, True)
    return Gap(place, "a lookup or filter in it fails here; ansible.builtin.debug will show why", False)
