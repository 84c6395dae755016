# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From a site's mappings and lists to the lines of Slurm's files."""

import re
from typing import Any, Dict, Iterator, List, Mapping, Optional, Tuple

from ...errors import Findings
from . import keys
from .text import Line, parse_line, quote

MAX_LINES = 100_000
#: AWX sorts a mapping's keys, so their order must not count. These come before or after the rest, which is sorted.
#: The primary must be named before its backup, and no included file may take enable_configless away.
_RANKS = {"clustername": -2, "slurmctldhost": -1, "controlmachine": -1, "include": 1, "slurmctldparameters": 2}


def settings(mapping: Mapping[Any, Any], place: str, findings: Findings) -> List[Line]:
    """One line for each key. A null or empty value is left out."""
    lines = []
    for name, value in _items(mapping, place, findings):
        here, key = f"{place}.{name}", name.lower()
        for item in value if key in keys.REPEATED and isinstance(value, list) else [value]:
            if item is None or item in ("", [], {}):
                continue
            if key in keys.RECORDS and isinstance(item, str):
                lines += _record_from_text(name, item, here, findings)
            elif key in keys.RECORDS:
                lines += record(item, name, here, findings)
            else:
                text = _value(key, item, here, findings)
                separator = " " if key == "include" else "="
                parsed = parse_line(f"{name}{separator}{text}", here, findings) if text else []
                lines += _marked(parsed, {key: item})
    return sorted(lines, key=lambda line: (_RANKS.get(line.key, 0), line.key))


def records(items: List[Any], first: str, place: str, findings: Findings) -> List[Line]:
    """One line for each mapping, led by the key ``first``. An ``Include`` keeps its place among them."""
    if len(items) > MAX_LINES:
        findings.fault(place, f"has over {MAX_LINES:,} entries; use ranges such as n[001-128]")
        return []
    return [line for index, item in enumerate(items) for line in record(item, first, f"{place}[{index}]", findings)]


def record(item: Any, first: str, place: str, findings: Findings) -> List[Line]:
    pairs = _pairs(item, place, findings)
    if pairs is not None and first.lower() not in pairs and list(pairs) == ["include"]:
        return settings(item, place, findings)
    if pairs is not None and first.lower() not in pairs:
        findings.fault(place, f"needs the key {first}" + (" in place of name" if "name" in pairs else ""))
    elif pairs is not None:
        words = [pairs.pop(first.lower()), *(pairs[key] for key in sorted(pairs))]
        return _marked(parse_line(" ".join(words), place, findings), item)
    return []


def gres(items: List[Any], place: str, findings: Findings) -> List[Line]:
    """The lines of gres.conf, which Slurm wants led by NodeName, or else by Name."""
    lines = []
    for index, item in enumerate(items):
        here = f"{place}[{index}]"
        pairs = _pairs(item, here, findings)
        if pairs:
            ordered = sorted(pairs, key=lambda key: (key != "nodename", key != "name", key))
            fields = {key: pairs[key].partition("=")[2] for key in ordered}
            text = " ".join(pairs[key] for key in ordered)
            lines += _marked([Line(here, ordered[0], fields[ordered[0]], fields, text)], item)
    return lines


def _marked(lines: List[Line], given: Mapping[Any, Any]) -> List[Line]:
    unordered = frozenset(
        str(name).strip().lower()
        for name, value in given.items()
        if any(isinstance(item, Mapping) for item in (value if isinstance(value, list) else [value]))
    )
    return [line._replace(unordered=unordered) for line in lines] if unordered else lines


def _record_from_text(name: str, item: str, place: str, findings: Findings) -> List[Line]:
    if re.search(r"[\x00-\x1f#\\]", item.strip()):
        findings.fault(place, "must be one line with no # or backslash; write it as a mapping")
        return []
    return parse_line(f"{name}={item.strip()}", place, findings)


def _pairs(item: Any, place: str, findings: Findings) -> Optional[Dict[str, str]]:
    """``Key=value`` for each key of a mapping, by the key in lower case."""
    if not isinstance(item, Mapping):
        findings.fault(place, f"expected a mapping of Slurm's keys, got {str(item)[:60]!r}")
        return None
    given = [(name, value) for name, value in _items(item, place, findings) if value is not None]
    texts = [(name, _value(name.lower(), value, f"{place}.{name}", findings)) for name, value in given]
    return {name.lower(): f"{name}={text}" for name, text in texts if text}


def _items(mapping: Mapping[Any, Any], place: str, findings: Findings) -> Iterator[Tuple[str, Any]]:
    seen: Dict[str, str] = {}
    for raw, value in mapping.items():
        name = str(raw).strip()
        if not re.fullmatch(r"[A-Za-z0-9_]+", name):
            findings.fault(place, f"{name.partition('=')[0][:60]!r} is no Slurm key; write each as Key: value")
        elif name.lower() in seen:
            findings.fault(f"{place}.{name}", f"is also given as {seen[name.lower()]}, and Slurm ignores case")
        else:
            seen[name.lower()] = name
            yield name, value


def _value(key: str, value: Any, place: str, findings: Findings) -> Optional[str]:
    # Nothing that YAML makes of a time with colons is under 60.
    if isinstance(value, (int, float)) and (key in keys.PARTITION_TIMES or (key in keys.TIMES and value >= 60)):
        findings.fault(
            place,
            f"arrived as the number {value}. YAML reads an unquoted 48:00:00 as 172800, which Slurm would take as"
            ' minutes. Put the time in quotes, as in "48:00:00" or "2-00:00:00"',
        )
        return None
    text = quote("OFF" if key in keys.TAKES_OFF and value is False else _flat(value))
    if text is None:
        findings.fault(place, "Slurm cannot read a value with a line break, or with both a blank and a double quote")
    return text


def _flat(value: Any) -> str:
    if isinstance(value, bool):
        return "YES" if value else "NO"
    if isinstance(value, Mapping):
        given = [(name, item) for name, item in value.items() if item is not None and item is not False]
        return ",".join(sorted(str(name) if item is True else f"{name}={_flat(item)}" for name, item in given))
    if isinstance(value, list):
        return ",".join(_flat(item) for item in value if item is not None)
    return str(value).strip()
