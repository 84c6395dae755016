# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The parser of OAR's resource properties: one resource a line, as ``host = 'n1' , cpu = '1'``.

OAR quotes every value and escapes nothing. So a value ends at an apostrophe that is followed by a comma and the next
name, or by the end of the line.
"""

import functools
import io
import re
from typing import IO, Any, Dict, Iterable, Iterator, Mapping, Optional, Sequence

from ..errors import HpcError, suggestion

MAX_LINE = 1_000_000

Resource = Dict[str, str]

_NAME = r"\s*(\w+)\s*=\s*"
_START = re.compile(rf"\ufeff?{_NAME}'", re.ASCII)
_BETWEEN = re.compile(rf"\s*,{_NAME}", re.ASCII)
_SEPARATOR = re.compile(rf"'{_BETWEEN.pattern}'", re.ASCII)
_END = re.compile(r"\s*(?:,\s*)?", re.ASCII)
# What is left inside a value when a quote or a comma around it is missing.
_SWALLOWED_PROPERTY = re.compile(rf"'{_BETWEEN.pattern}|[',][^',]*=\s*'", re.ASCII)


class LineError(HpcError):
    """A line is cut or malformed, or lacks a property."""


def lines_of(stream: IO[str]) -> Iterator[str]:
    """The stream's lines, never holding more of one than the parser takes."""
    return iter(functools.partial(stream.readline, MAX_LINE + 1), "")


def parse(lines: Iterable[str], required: Sequence[str] = ()) -> Iterator[Resource]:
    """Yield a resource for each line that is not blank. Lines keep their ends, as those of a file do."""
    fewest = 0
    for number, line in enumerate(lines, 1):
        try:
            if len(line) > MAX_LINE:
                raise LineError(f"longer than {MAX_LINE:,} characters")
            if not line.lstrip("\ufeff").strip():
                continue
            resource = _resource(line)
            # A file that was cut between two properties gives no other sign of it.
            if len(resource) < fewest and not line.endswith("\n"):
                raise LineError(f"cut short: it has {len(resource)} of the {fewest} properties of the other lines")
            _require(resource, required)
        except LineError as error:
            raise LineError(f"line {number}: {error}") from None
        fewest = min(fewest or len(resource), len(resource))
        yield resource


def load(data: Any, required: Sequence[str] = ()) -> Iterator[Resource]:
    """Read resources as a playbook holds them: text, a list of lines, or a list of mappings."""
    if isinstance(data, str):
        return parse(io.StringIO(data), required)
    if isinstance(data, (list, tuple)):
        if all(isinstance(item, str) for item in data):
            return load("\n".join(data), required)
        if all(isinstance(item, Mapping) for item in data):
            return _from_mappings(data, required)
    raise HpcError(
        f"expected OAR's resource properties as text, a list of lines or a list of mappings, got {str(data)[:60]!r}"
    )


def _from_mappings(mappings: Iterable[Mapping[Any, Any]], required: Sequence[str]) -> Iterator[Resource]:
    for number, mapping in enumerate(mappings, 1):
        resource = {str(name): "" if value is None else str(value) for name, value in mapping.items()}
        try:
            _require(resource, required)
        except LineError as error:
            raise LineError(f"item {number}: {error}") from None
        yield resource


def _require(resource: Resource, names: Sequence[str]) -> None:
    for name in names:
        if name not in resource:
            raise LineError(f"Unknown property {name!r}{suggestion(name, resource)}")


def _resource(line: str) -> Resource:
    start = _START.match(line)
    if not start:
        raise LineError(f"not a list of properties such as \"host = 'n1' , cpu = '1'\": {line.strip()[:60]!r}")
    first, rest = start.group(1), line[start.end() :]
    return _plain(first, rest) or _with_apostrophes(first, rest)


@functools.lru_cache(maxsize=1024)
def _name_in(between_values: str) -> Optional[str]:
    match = _BETWEEN.fullmatch(between_values)
    return match.group(1) if match else None


def _plain(first: str, rest: str) -> Optional[Resource]:
    """The quick way, for a sound line with no apostrophe inside a value. Any other gives None."""
    pieces = rest.split("'")
    resource: Dict[Any, str] = dict(zip([first, *map(_name_in, pieces[1:-1:2])], pieces[::2]))
    sound = 2 * len(resource) == len(pieces) and None not in resource and _END.fullmatch(pieces[-1])
    return resource if sound else None


def _with_apostrophes(first: str, rest: str) -> Resource:
    pieces = [first, *_SEPARATOR.split(rest)]
    pieces[-1], quote, end = pieces[-1].rpartition("'")
    if not quote or not _END.fullmatch(end):
        raise LineError(f"cut short or malformed: expected a quoted value at its end, got {rest.strip()[-40:]!r}")
    resource = {}
    for name, value in zip(pieces[::2], pieces[1::2]):
        if name in resource:
            raise LineError(f"the property {name[:60]!r} is there twice")
        if _SWALLOWED_PROPERTY.search(value):
            raise LineError(f"a quote or a comma is missing after the property {name[:60]!r}: {value[:60]!r}")
        resource[name] = value
    return resource
