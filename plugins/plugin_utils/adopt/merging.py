# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From the readings of many hosts to the variables of all, and to those of the hosts that differ."""

import json
from typing import Any, Dict, Iterator, List, Mapping, Sequence, Tuple

from ..fleet.messages import fold
from .reading import TEMPLATE, Reading, is_under

#: For each role, its variables and their defaults.
Defaults = Mapping[str, Mapping[str, Any]]


class Merged:
    """``readings`` has the leading host first. What that states holds for all, and otherwise what most hosts have."""

    def __init__(self, readings: Sequence[Reading], defaults: Defaults) -> None:
        self.shared: Dict[str, Any] = {}
        self.comments: Dict[str, Any] = {}
        self.own: Dict[str, Dict[str, Any]] = {}
        #: The content of each file to write, in base64.
        self.files: Dict[str, str] = {}
        self.sealed = {key: text for reading in readings for key, text in reading.sealed.items()}
        #: For each set of hosts that differ alike, a sentence.
        self.differences: List[str] = []
        self._digests: Dict[str, Any] = {}
        self._readings, self._defaults = readings, defaults
        for name in dict.fromkeys(name for each in readings for name in each.variables if name not in each.silent):
            self._merge(name)
        self.comments.update((key, value) for key, value in readings[0].comments.items() if key == "end")

    def _merge(self, name: str) -> None:
        default = next((each[name] for each in self._defaults.values() if name in each), None)
        default = {TEMPLATE: str(default)} if isinstance(default, str) and "{{" in default else default
        alike: Dict[str, List[Reading]] = {}
        for reading in self._readings:
            if name not in reading.silent and (name in reading.variables or self._reads(reading, name)):
                value = reading.variables.get(name, default)
                mark = [value, [_digests(reading, source) for source in sorted(_sources(value, reading))]]
                alike.setdefault(json.dumps(mark, sort_keys=True), []).append(reading)
        first = self._readings[0]
        common = max(alike.values(), key=lambda some: (some[0] is first and name in first.variables, len(some)))
        shared = self._with_files(common[0].variables.get(name, default), common[0])
        if shared != default:
            self.shared[name] = shared
            self.comments.update(_comments_of(name, common[0]))
        for some in (some for some in alike.values() if some is not common):
            value = self._with_files(some[0].variables.get(name, default), some[0])
            for reading in some:
                self.own.setdefault(reading.host, {})[name] = value
            hosts, others = (fold(each.host for each in group) for group in (some, common))
            self.differences.append(f"{name} on {hosts} is not as on {others}{_where(shared, value)}")

    def _reads(self, reading: Reading, name: str) -> bool:
        return any(name in self._defaults[role] for role in reading.roles)

    def _with_files(self, value: Any, reading: Reading) -> Any:
        """Take the files that a value names. Those that differ from what is taken get a folder for their host."""
        moved = {}
        for source in _sources(value, reading):
            digests = _digests(reading, source)
            if self._digests.setdefault(source, digests) != digests:
                moved[source] = source.replace("files/", f"files/hosts/{reading.host}/", 1)
            for name, _digest in digests:
                self.files[moved.get(source, source) + name[len(source) :]] = reading.files[name]["content"]
        return _renamed(value, moved) if moved else value


def _sources(value: Any, reading: Reading) -> Iterator[str]:
    if isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _sources(item, reading)
    elif isinstance(value, str) and value.startswith("files/") and _digests(reading, value):
        yield value


def _digests(reading: Reading, source: str) -> List[Tuple[str, str]]:
    return [(name, reading.files[name]["digest"]) for name in sorted(reading.files) if is_under(name, source)]


def _renamed(value: Any, moved: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _renamed(item, moved) for key, item in value.items()}
    if isinstance(value, list):
        return [_renamed(item, moved) for item in value]
    return moved.get(value, value)


def _comments_of(name: str, reading: Reading) -> Dict[str, Any]:
    return {place: each for place, each in reading.comments.items() if place.startswith((f"{name}.", f"{name}["))}


def _where(one: Any, other: Any) -> str:
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return ""
    keys = sorted(key for key in {*one, *other} if one.get(key) != other.get(key) and not key.startswith("batchyard "))
    return f", in {', '.join(keys[:8])}{' and more' if keys[8:] else ''}" if keys else ""
