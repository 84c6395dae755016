# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Variables as the YAML that a person would write, with comments. A library would drop those."""

import re
from typing import Any, Iterator, List, Mapping, Optional

from .reading import SECRET, TEMPLATE

WIDTH = 120
_PLAIN = re.compile(r"(?a)[A-Za-z_/][\w./@=+-]*")
_PLAIN_IN_BLOCK = re.compile(r"(?a)[A-Za-z_/][\w./@=+,*()-]*")
_OTHER_TYPE = re.compile(r"(?i)y|n|yes|no|true|false|on|off|null")
_JINJA = re.compile(r"\{[{%#]|^#jinja2:")


class Writer:
    """``comments`` has those ``above`` and ``beside`` places such as ``a.b[0]``. ``sealed`` has the secrets."""

    def __init__(self, comments: Mapping[str, Any], sealed: Mapping[str, str]) -> None:
        self._comments, self._sealed = comments, sealed

    def text(self, variables: Mapping[str, Any]) -> str:
        blocks = [list(self._entry(f"{_scalar(name)}:", value, name, "")) for name, value in variables.items()]
        blocks += [self._above("end", "")] if self._above("end", "") else []
        lines: List[str] = []
        for before, block in zip([[], *blocks], blocks):
            lines += [""] * (bool(before) and len(before + block) > 2) + block
        return "".join(f"{line}\n" for line in lines)

    def _above(self, place: str, indent: str) -> List[str]:
        return [indent + comment(line) for line in self._comments.get(place, {}).get("above", [])]

    def _entry(self, lead: str, value: Any, place: str, indent: str) -> Iterator[str]:
        """``lead`` is a key with its colon, or a dash."""
        yield from self._above(place, indent)
        beside = self._comments.get(place, {}).get("beside")
        beside, deeper = f"  {comment(beside)}" if beside else "", f"{indent}  "
        line = _flow(value) if indent and (lead == "-" or not isinstance(value, list)) else None
        if isinstance(value, dict) and SECRET in value:
            yield f"{indent}{lead} !vault |{beside}"
            yield from (deeper + each for each in self._sealed[value[SECRET]].splitlines())
        elif _is_literal(value):
            yield f"{indent}{lead} {'!unsafe ' * bool(_JINJA.search(value))}|{beside}"
            yield from (deeper + each if each else "" for each in value[:-1].split("\n"))
        elif not _is_nested(value) or (line and len(f"{indent}{lead} {line}") <= WIDTH):
            yield f"{indent}{lead} {line if _is_nested(value) else _scalar(value, in_block=True)}{beside}"
        elif isinstance(value, list):
            yield f"{indent}{lead}{beside}"
            for index, item in enumerate(value):
                yield from self._entry("-", item, f"{place}[{index}]", deeper)
        else:
            rows = [
                row for key in value for row in self._entry(f"{_scalar(key)}:", value[key], f"{place}.{key}", deeper)
            ]
            joins = lead == "-" and not beside
            yield from [f"{indent}- {rows[0].lstrip()}", *rows[1:]] if joins else [f"{indent}{lead}{beside}", *rows]


def comment(text: str) -> str:
    """One line that YAML takes, whatever the text holds."""
    return "".join(letter if letter.isprintable() else " " for letter in text).rstrip()


def _is_nested(value: Any) -> bool:
    return isinstance(value, (dict, list)) and bool(value) and not (isinstance(value, dict) and TEMPLATE in value)


def _is_literal(value: Any) -> bool:
    if not (isinstance(value, str) and re.fullmatch(r"(?s)\S.*\n.*\S\n", value)):
        return False
    return re.sub(r"[\n\t]", "", value).isprintable() and not re.search(r"(?m)^[ \t]+$", value)


def _flow(value: Any) -> Optional[str]:
    """A mapping of plain values on one line, or None."""
    if not (_is_nested(value) and isinstance(value, dict)) or any(map(_is_nested, value.values())):
        return None
    return "{" + ", ".join(f"{_scalar(key)}: {_scalar(item)}" for key, item in value.items()) + "}"


def _scalar(value: Any, in_block: bool = False) -> str:
    if isinstance(value, dict) and value:
        return _quoted(value[TEMPLATE])
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if (_PLAIN_IN_BLOCK if in_block else _PLAIN).fullmatch(value) and not _OTHER_TYPE.fullmatch(value):
        return value
    return "!unsafe " * bool(_JINJA.search(value)) + _quoted(value)


def _quoted(text: str) -> str:
    escaped = re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n").replace("\t", "\\t")
    return '"' + "".join(letter if letter.isprintable() else f"\\U{ord(letter):08x}" for letter in escaped) + '"'
