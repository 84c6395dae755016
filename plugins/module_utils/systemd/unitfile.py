# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The text of a unit file or drop-in: taking it in, reading it as systemd does, and hiding its secrets."""

import re
from typing import Iterator, List, NamedTuple, Tuple

from ..errors import Findings
from ..values import clean_text

LARGEST = 256 * 1024
# Loose, so that a misspelt key and a line that a backslash swallowed are covered too.
SECRET = re.compile(r"^env[a-z]{0,12}\b(?<!file)[\s=:]+|\b(environment|setcredential[a-z]{0,9})\s*=", re.IGNORECASE)
# systemd gives up on a file at any of these.
PLANE_ENDS = "".join(chr(plane << 16 | low) for plane in range(17) for low in (0xFFFE, 0xFFFF))
NOT_TEXT = re.compile(f"[\0\ud800-\udfff\ufdd0-\ufdef{PLANE_ENDS}]")
LINE_END = re.compile(r"\r\n|\n\r|\n|\r")
# An empty value of one of these is no reset.
DEPENDENCY = re.compile(
    r"After|Before|Wants|Requires|Requisite|BindsTo|PartOf|Upholds|Conflicts|On(Failure|Success)|JoinsNamespaceOf"
    r"|(Requires|Wants)MountsFor|Propagates(Reload|Stop)To|(Reload|Stop)PropagatedFrom|Sockets"
)
# A value that goes on with what looks like the next variable. Options, such as "-e A=1", are meant so.
SEVERAL = re.compile(r"(?!-)\S*\s+([A-Z][A-Z0-9_]*|[a-z]+_proxy)=")
WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"?|'[^']*'?|\\.?|[^\s"'\\])+""")


class Line(NamedTuple):
    """A line with its continuations. ``key`` is empty for a header and for what is no assignment."""

    first: int
    last: int
    section: str
    key: str
    value: str
    text: str

    @property
    def is_secret(self) -> bool:
        return bool(SECRET.search(self.text))

    @property
    def shown(self) -> str:
        """The line, fit for a message or a diff."""
        found = SECRET.search(self.text)
        if not (found and self.text[found.end() :]):
            return self.text
        names = [f"{name}=" for name, value in self.variables]
        return self.text[: found.end()] + " ".join(f"{name}(hidden)" for name in names or [""])

    @property
    def variables(self) -> List[Tuple[str, str]]:
        """The names that an Environment line sets, each with its value, still escaped."""
        words = WORD.findall(self.value) if self.key == "Environment" else []
        matches = (re.fullmatch(r"""["']?([A-Za-z_]\w*)=["']?(.*?)["']?""", word) for word in words)
        return [(match.group(1), match.group(2)) for match in matches if match]


class Text(NamedTuple):
    """A file's text and the place it came from. ``rendered`` says that the user gave sections, not lines."""

    text: str
    place: str
    rendered: bool = False

    def place_of(self, line: Line) -> str:
        return (
            f"{self.place}.{line.section}.{line.key}".rstrip(".")
            if self.rendered
            else f"{self.place}, line {line.first}"
        )


def from_content(content: str, place: str, findings: Findings) -> Text:
    return checked(Text(clean_text(content), place), findings)


def checked(source: Text, findings: Findings) -> Text:
    """Return the text, or none of it if no unit file can hold it. Warn of what is valid but hardly meant."""
    if len(source.text) > LARGEST:
        findings.fault(source.place, f"the text is longer than the limit of {LARGEST} characters")
    elif NOT_TEXT.search(source.text):
        findings.fault(source.place, "expected UTF-8 text, with no NUL, Unicode noncharacter or other encoding")
    else:
        _warn_of_surprises(source, findings)
        return source
    return source._replace(text="")


def _warn_of_surprises(source: Text, findings: Findings) -> None:
    rows = LINE_END.split(source.text)
    for line in parse(source.text):
        if DEPENDENCY.fullmatch(line.key) and not line.value:
            findings.warn(source.place_of(line), "systemd cannot reset a dependency; it only adds to them")
        if not source.rendered:
            warn_of_one_quote(line, source.place_of(line), findings)
        for row in rows[line.first : line.last]:
            swallowed = re.match(r"[A-Z][a-z]\w*=", row)
            if swallowed and not line.is_secret:
                findings.warn(source.place_of(line), f"the backslash makes {swallowed.group()} a part of this value")


def warn_of_one_quote(line: Line, place: str, findings: Findings) -> None:
    for name in (name for name, value in line.variables if SEVERAL.match(value)):
        findings.warn(place, f"all that is inside the quotes becomes the value of {name}; quote each variable apart")


def continues(text: str) -> bool:
    """Whether the text ends in a backslash that is not itself escaped."""
    return (len(text) - len(text.rstrip("\\"))) % 2 == 1


def parse(text: str) -> List[Line]:
    """Split a file into lines, without the comments, numbered as in systemd's messages."""
    lines, section = [], ""
    for first, last, joined in _joined(text):
        key, equals, value = joined.partition("=")
        if joined.startswith("["):
            section, equals = joined.strip("[]"), ""
        lines.append(Line(first, last, section, key.strip() if equals else "", value.strip(), joined))
    return lines


def _joined(text: str) -> Iterator[Tuple[int, int, str]]:
    parts: List[str] = []
    first = 0
    rows = LINE_END.split(text.lstrip("\ufeff"))
    for number, row in enumerate([*rows, ""], 1):
        if row.lstrip().startswith(("#", ";")):
            continue
        first = first if parts else number
        parts.append(row[:-1] if continues(row) else row)
        if not continues(row):
            joined, parts = " ".join(parts).strip(), []
            if joined:
                yield first, number, joined


def row_ends(text: str) -> List[int]:
    """The numbers of the rows that no backslash joins to the next."""
    return [number for number, row in enumerate([*LINE_END.split(text), ""], 1) if not continues(row)]


def masked(text: str) -> str:
    """The text for a diff: as it is, but for the values of Environment and SetCredential."""
    rows = LINE_END.split(text)
    for line in reversed(parse(text)):
        if line.is_secret:
            rows[line.first - 1 : line.last] = [line.shown]
    return "\n".join(re.sub(r"^(\s*[#;]\s*Environment\s*=).+", r"\1(hidden)", row) for row in rows)


def secrets(text: str) -> List[str]:
    """The Environment values as a process might print them, longest first. Very short ones would match anything."""
    escaped = (value for line in parse(text) for name, value in line.variables)
    values = {re.sub(r"""\\([\\"'])|%(%)""", lambda match: match.group()[1], value) for value in escaped}
    pieces = {piece for value in values for piece in re.split(r"\\x[0-9a-f]{2}|\\n", value)}
    return sorted((piece for piece in pieces if len(piece) >= 4), key=len, reverse=True)
