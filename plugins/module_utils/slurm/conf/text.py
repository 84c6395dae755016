# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The syntax that slurm.conf, gres.conf and cgroup.conf share."""

import re
from typing import Dict, FrozenSet, Iterator, List, NamedTuple, Optional, Tuple

from ...errors import Findings
from ...values import clean_text
from . import keys

HEADER = "# Managed by Ansible (batchyard.hpc). Changes made here are overwritten.\n"

_PAIR = re.compile(r'\s*([\w.]+)\s*[-*+/]?=\s*(?:"([^"]*)"(?!\S)|(\S+))')
_BEFORE_COMMENT = re.compile(r"(?:[^#\\]+|\\.?)*")
_SECRET = re.compile(r'(?i)\b({})(\s*=\s*)(?:"[^"\n]*"|\S+)'.format("|".join(keys.SECRETS)))


class Line(NamedTuple):
    """One setting, or one record such as a NodeName line with its further ``fields``. Keys are in lower case."""

    place: str
    key: str
    value: str
    fields: Dict[str, str]
    #: The line as Slurm reads it.
    text: str
    #: Those of its keys whose value was given as a mapping, and so has no order.
    unordered: FrozenSet[str] = frozenset()


def quote(value: str) -> Optional[str]:
    """Write a value so that Slurm reads exactly that, or return None if there is no way."""
    if re.fullmatch(r'"[^"]*"', value):
        value = value[1:-1]
    needs_quotes = not value or " " in value
    if re.search(r"[\x00-\x1f\x7f]", value) or (needs_quotes and '"' in value):
        return None
    escaped = re.sub(r"[\\#]", r"\\\g<0>", value)
    return f'"{escaped}"' if needs_quotes else escaped


def join(lines: List[Line]) -> str:
    return "".join(f"{line.text}\n" for line in lines)


def without_secrets(text: str) -> str:
    text = re.sub(r"(://[^/@:\s]+:)[^/\s]+@", r"\1********@", text)
    return _SECRET.sub(r"\1\2********", text)


def parse(text: str, name: str, findings: Findings) -> List[Line]:
    return [line for number, raw in _logical_lines(text) for line in parse_line(raw, f"{name}:{number}", findings)]


def _logical_lines(text: str) -> Iterator[Tuple[int, str]]:
    """Yield each line's first number and its text, with comments dropped and continuations joined."""
    parts: List[str] = []
    for number, physical in enumerate([*clean_text(text).split("\n"), ""], 1):
        part = _BEFORE_COMMENT.findall(physical)[0].rstrip()
        if (len(part) - len(part.rstrip("\\"))) % 2:
            parts.append(part[:-1])
        else:
            yield number - len(parts), "".join([*parts, part]).strip()
            parts = []


def comments(text: str, name: str) -> Dict[str, Tuple[List[str], str]]:
    """By a line's place, the comments above it and the one beside it. Those after the last line are under ``name``."""
    starts = {number for number, raw in _logical_lines(text) if raw}
    found: Dict[str, Tuple[List[str], str]] = {}
    above: List[str] = []
    place = name
    for number, physical in enumerate(clean_text(text).split("\n"), 1):
        code = _BEFORE_COMMENT.findall(physical)[0]
        comment = physical[len(code) :].strip()
        if number in starts:
            place = f"{name}:{number}"
            found[place], above = (above, comment), []
        elif code.strip() and place in found:
            found[place] = found[place][0], f"{found[place][1]} {comment}".strip()
        elif comment:
            above.append(comment)
    return {**found, name: (above, "")}


def parse_line(raw: str, place: str, findings: Findings) -> List[Line]:
    """Read a line with no comment. It holds one record, or any number of settings."""
    include = re.fullmatch(r"(?i)include\s+(\S+)", raw)
    if include:
        return [Line(place, "include", include.group(1), {}, raw)]
    pairs = []
    position = 0
    while position < len(raw):
        match = _PAIR.match(raw, position)
        if not match:
            findings.fault(place, f"expected Key=value, got {without_secrets(raw[position:].strip())[:60]!r}")
            return []
        value = re.sub(r"\\(.)", r"\1", match.group(3) or match.group(2))
        pairs.append(Line(place, match.group(1).lower(), value, {}, match.group().strip()))
        position = match.end()
    if pairs and pairs[0].key in keys.RECORDS:
        return [pairs[0]._replace(fields={pair.key: pair.value for pair in pairs[1:]}, text=raw)]
    return pairs


def records(lines: List[Line]) -> List[Line]:
    """The lines of a file such as gres.conf that was read as a slurm.conf, each with all its keys as ``fields``."""
    merged: Dict[str, Line] = {}
    for line in lines:
        merged.setdefault(line.place, line._replace(fields={})).fields.update({line.key: line.value, **line.fields})
    return list(merged.values())


def values(lines: List[Line], key: str) -> List[str]:
    return [line.value for line in lines if line.key == key]


def setting(lines: List[Line], key: str, default: str = "") -> str:
    """The value in force: the last one."""
    return [default, *values(lines, key)][-1]


def state_location(lines: List[Line]) -> str:
    return setting(lines, "statesavelocation", "/var/spool")
