# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Host lists such as ``n[001-128],gpu[1,3]``, as Slurm writes them."""

import itertools
import re
from typing import Dict, Iterable, List, Tuple, Union

from .errors import HpcError

MAX_HOSTS = 100_000
#: Slurm's own limit for one range.
MAX_RANGE = 65_536
MAX_NAME = 255

_ITEM = re.compile(r"(?:\[[^][]*\]|[^\s,])+")
_BRACKETS = re.compile(r"\[([^][]*)\]")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")

Span = Tuple[int, int, int]  # first, last, width


class HostlistError(HpcError):
    """The text is no host list, or names too many hosts."""


def expand(text: str, limit: int = MAX_HOSTS, max_range: int = MAX_RANGE) -> List[str]:
    """List the names in order, duplicates kept. The size is checked before any name is made."""
    items = []
    total = 0
    for item in _ITEM.findall(text):
        pieces = _BRACKETS.split(item)
        literals, groups = pieces[::2], [_spans(group, item, max_range) for group in pieces[1::2]]
        if any("[" in literal or "]" in literal for literal in literals):
            raise HostlistError(f"the brackets of {item[:80]!r} do not match")
        if sum(map(len, literals)) + sum(max(span[2] for span in spans) for spans in groups) > MAX_NAME:
            raise HostlistError(f"{item[:80]!r}... gives a name of over {MAX_NAME} characters")
        count = 1
        for spans in groups:
            count *= sum(last - first + 1 for first, last, _width in spans)
        total += count
        if total > limit:
            raise HostlistError(f"{text[:80]!r} names more than {limit:,} hosts")
        items.append((literals, groups))
    return [name for literals, groups in items for name in _names(literals, groups)]


def _spans(group: str, item: str, max_range: int) -> List[Span]:
    spans = []
    for part in group.split(","):
        match = _RANGE.fullmatch(part)
        if not match:
            raise HostlistError(f"expected a number or a range like 01-16 in {item[:80]!r}, got {part[:40]!r}")
        first, last = int(match.group(1)), int(match.group(2) or match.group(1))
        if last < first:
            raise HostlistError(f"the range {part} in {item[:80]!r} runs backwards")
        if last - first >= max_range:
            raise HostlistError(f"the range {part} in {item[:80]!r} has more than {max_range:,} hosts")
        spans.append((first, last, len(match.group(1))))
    return spans


def _names(literals: List[str], groups: List[List[Span]]) -> Iterable[str]:
    choices = [
        [f"{number:0{width}d}{literal}" for first, last, width in spans for number in range(first, last + 1)]
        for spans, literal in zip(groups, literals[1:])
    ]
    return map("".join, itertools.product(literals[:1], *choices))


def short_name(host: str) -> str:
    """A name without its domain. An address stays whole."""
    return host if host.replace(".", "").isdigit() else host.partition(".")[0]


def natural_key(name: str) -> List[Union[str, Tuple[int, str]]]:
    """Sort key that puts n2 before n10."""
    pieces = re.split(r"([0-9]+)", name)
    return [(len(piece.lstrip("0")), piece.lstrip("0")) if index % 2 else piece for index, piece in enumerate(pieces)]


def ranges(names: Iterable[str]) -> List[str]:
    """Fold distinct names by their trailing number, padding kept: one sorted item for each prefix."""
    numbers: Dict[str, List[str]] = {}
    items = []
    for name in set(names):
        prefix = name.rstrip("0123456789")
        if 0 < len(name) - len(prefix) <= 18:
            numbers.setdefault(prefix, []).append(name[len(prefix) :])
        else:
            items.append((name, name))
    for prefix, digits in numbers.items():
        items.append((prefix + "0", prefix + (digits[0] if len(digits) == 1 else f"[{_fold(digits)}]")))
    return [item for name, item in sorted(items, key=lambda pair: (natural_key(pair[0]), pair))]


def full_ranges(names: Iterable[str]) -> List[str]:
    """As ``ranges``, but full names fold too, as in ``n[01-16].example.org``."""
    by_domain: Dict[str, List[str]] = {}
    for name in names:
        by_domain.setdefault(name[len(short_name(name)) :], []).append(short_name(name))
    items = (item + domain for domain, labels in by_domain.items() for item in ranges(labels))
    return sorted(items, key=lambda item: (natural_key(item.replace("[", "")), item))


def _fold(digits: List[str]) -> str:
    runs: List[List[str]] = []
    for number in sorted(digits, key=lambda each: (len(each), each)):
        if runs and number == f"{int(runs[-1][-1]) + 1:0{len(runs[-1][0])}d}" and len(runs[-1]) < MAX_RANGE:
            runs[-1].append(number)
        else:
            runs.append([number])
    return ",".join(run[0] if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)


def compress(names: Iterable[str]) -> str:
    """The sorted host list of distinct names."""
    return ",".join(ranges(names))
