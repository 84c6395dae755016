# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Templating the variables of many hosts, each only once for all the hosts on which it must come out the same."""

import fcntl
import hashlib
import json
import re
from pathlib import Path
from typing import Any, Dict, FrozenSet, Iterator, Mapping, NamedTuple, Optional, Pattern, Set, Tuple

from ansible.template import Templar

from . import messages

#: Through these a template can read variables that it does not name.
INDIRECT = frozenset({"vars", "varnames", "template", "include", "import"})
WORDS = re.compile(r"\w+")
#: After a dot or a quote, a word is no variable of this host: ``hostvars.n1.x``, ``map('extract', hostvars, 'x')``.
NAMES = re.compile(rf"""(?<![\w.'"])\w+|\b(?:{"|".join(INDIRECT)})\b""")
#: What ``omit`` gives before ansible-core 2.19.
OMITTED = "__omit_place_holder__"
#: Sites build these from every host's variables. They hold no secret, so they may be kept in a file.
SHARED = ("slurm_nodes", "slurm_partitions", "slurm_gres")

Variables = Mapping[str, Any]


class Unrendered(NamedTuple):
    """A part of a variable that has no value here. It is a fault if it would have none in a real run either."""

    place: str
    reason: str
    is_fault: bool


class Value(NamedTuple):
    """A variable as a module would get it, in JSON, without its gaps."""

    text: str
    gaps: Tuple[Unrendered, ...] = ()


class Renderer:
    """Hosts that get a variable from one group hold the very same object, so its identity stands for its content.

    ``shared`` is a directory through which Ansible's forks spare one another the values that read ``hostvars``.
    """

    def __init__(self, loader: Any, shared: Optional[Path] = None) -> None:
        self._loader, self._shared = loader, shared
        # Each entry keeps its object alive, so that no other takes over the id.
        self._found: Dict[Tuple[int, Pattern[str]], Tuple[Any, FrozenSet[str]]] = {}
        self._rendered: Dict[Tuple[Tuple[str, int], ...], Tuple[str, Dict[str, Tuple[Any, str]]]] = {}

    def value(self, name: str, variables: Variables) -> Value:
        if _is_plain(variables[name]):
            return Value(json.dumps(variables[name]))
        needed = self._needs(variables[name], variables, NAMES)
        if not (self._shared and name in SHARED and "hostvars" in needed):
            return self._value(name, variables, needed)
        inputs = [
            (each, variables[each]) for each in sorted({name, *needed} - {"hostvars", "groups"}) if each in variables
        ]
        self._shared.mkdir(parents=True, exist_ok=True)
        with open(
            self._shared / hashlib.sha256(repr((name, inputs)).encode()).hexdigest(), "a+", encoding="ascii"
        ) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(0)
            known = file.read()
            value = Value(known) if known else self._value(name, variables, needed)
            file.write("" if known or value.gaps else value.text)
        return value

    def _value(self, name: str, variables: Variables, needed: Set[str]) -> Value:
        key = tuple((each, id(variables[each])) for each in (name, *sorted(needed)) if each in variables)
        if key not in self._rendered:
            templar = Templar(loader=self._loader, variables={**variables, "vars": variables})
            failures: Dict[str, Tuple[Any, str]] = {}
            self._rendered[key] = json.dumps(_render(variables[name], name, templar, failures)), failures
        text, failures = self._rendered[key]
        gaps = (_why(at, said, self._needs(raw, variables, WORDS), variables) for at, (raw, said) in failures.items())
        return Value(text, tuple(gaps))

    def is_used(self, name: str, variables: Variables) -> bool:
        """Whether the template in some other variable names this one."""
        return any(name in self._find(raw, WORDS) for key, raw in variables.items() if not key.startswith("ansible_"))

    def _find(self, raw: Any, pattern: Pattern[str]) -> FrozenSet[str]:
        if (id(raw), pattern) not in self._found:
            self._found[id(raw), pattern] = raw, frozenset(pattern.findall(" ".join(_templates(raw))))
        return self._found[id(raw), pattern][1]

    def _needs(self, raw: Any, variables: Variables, pattern: Pattern[str]) -> Set[str]:
        """What the pattern finds in its templates, and in those of the variables that they name."""
        needed: Set[str] = set()
        waiting = [raw]
        while waiting:
            words = self._find(waiting.pop(), pattern)
            new = (words | {"inventory_hostname"} if words & INDIRECT else words) - needed
            needed |= new
            waiting += [variables[word] for word in new if word in variables]
        return needed


def _render(raw: Any, place: str, templar: Templar, failures: Dict[str, Tuple[Any, str]]) -> Any:
    """Template as much as can be, so that one vaulted password does not hide the rest of a mapping."""
    try:
        text = json.dumps(templar.template(raw), default=lambda it: dict(it) if isinstance(it, Mapping) else str(it))
        return json.loads(text, object_hook=_without_omitted)
    except Exception as error:  # Filters and lookups raise what they like.
        if not isinstance(raw, (dict, list)):
            failures[place] = raw, str(error)
            return None
    if isinstance(raw, list):
        return [_render(item, f"{place}[{index}]", templar, failures) for index, item in enumerate(raw)]
    parts = {str(key): _render(item, f"{place}.{key}", templar, failures) for key, item in raw.items()}
    return _without_omitted({key: part for key, part in parts.items() if part is not None})


def _is_plain(raw: Any) -> bool:
    if isinstance(raw, dict):
        return all(isinstance(key, str) and _is_plain(key) and _is_plain(item) for key, item in raw.items())
    if isinstance(raw, list):
        return all(map(_is_plain, raw))
    return not re.search(r"\{[{%#]", raw) if isinstance(raw, str) else isinstance(raw, (int, float, type(None)))


def _templates(raw: Any) -> Iterator[str]:
    if isinstance(raw, (dict, list)):
        for item in raw.values() if isinstance(raw, dict) else raw:
            yield from _templates(item)
    elif isinstance(raw, str) and ("{{" in raw or "{%" in raw):
        yield raw


def _without_omitted(mapping: Dict[str, Any]) -> Dict[str, Any]:
    return {key: item for key, item in mapping.items() if not (isinstance(item, str) and item.startswith(OMITTED))}


def _why(place: str, said: str, words: Set[str], variables: Variables) -> Unrendered:
    """Ansible's own message may quote a whole variable, secrets included, so only known parts of it are passed on."""
    facts = sorted(w for w in words if w == "ansible_facts" or (w.startswith("ansible_") and w not in variables))
    if messages.VAULT.search(said):
        return Unrendered(place, messages.NO_PASSWORD, False)
    if messages.SYNTAX.search(said):
        return Unrendered(place, "its template has a syntax error, or names a filter that is not installed", True)
    if "ecursive loop" in said:
        return Unrendered(place, "its template refers to itself", True)
    if facts:
        return Unrendered(place, f"needs a host's facts ({', '.join(facts)})", False)
    undefined = messages.undefined(said)
    reason = undefined or "a lookup or filter in it fails here; ansible.builtin.debug will show why"
    return Unrendered(place, reason, bool(undefined))
