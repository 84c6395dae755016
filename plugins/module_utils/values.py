# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Values as YAML, ``-e`` and surveys deliver them, turned into what the user meant."""

import grp
import os
import pwd
import re
import shlex
from typing import Any, Dict, Iterable, List, Mapping, Tuple, TypeVar

from .errors import Findings, suggestion

# YAML reads 0027 as octal and hands over 23. These numbers are far likelier to be a mode typed without its zero.
MODE_WITHOUT_ZERO = re.compile(r"22|27|66|1?[37]7|117|[1-7]?[67][0-7][0-7]|4[04]0|444|5[05]0|555")
_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


def clean_text(text: str) -> str:
    """Drop the byte order mark and the CRLF line ends that Windows editors add."""
    return text.lstrip("\ufeff").replace("\r\n", "\n")


def entries(value: Any) -> List[str]:
    """Flatten a list, a comma string or one entry a line. Commas inside brackets do not separate."""
    if value is None:
        return []
    if isinstance(value, (list, tuple)):
        return [entry for item in value for entry in entries(item)]
    pieces = re.findall(r"(?:\[[^][\r\n]*\]|[^,\r\n])+", clean_text(str(value)))
    return [piece.strip() for piece in pieces if piece.strip()]


def grouped(pairs: Iterable[Tuple[_Key, _Item]]) -> Dict[_Key, List[_Item]]:
    """The items of each key. Keys and items keep their order."""
    groups: Dict[_Key, List[_Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def command_options(value: Any, program: str, place: str, findings: Findings) -> List[str]:
    """The words of a text, or of a list of texts, as a shell splits them."""
    # Given None, shlex would read standard input.
    texts = [each for each in (value if isinstance(value, list) else [value]) if each is not None]
    try:
        return [word for text in texts for word in shlex.split(text)]
    except (ValueError, AttributeError):
        findings.fault(place, f"expected {program}'s options, with each quote closed")
        return []


def absolute_path(value: Any, place: str, findings: Findings) -> str:
    """Return the path without doubled or trailing slashes. A relative one is a fault."""
    path = str(value).strip()
    if not path.startswith("/") or re.search(r"[\x00-\x1f]", path):
        findings.fault(place, f"expected an absolute path, got {path!r}")
    return os.path.normpath("/" + path.lstrip("/").replace("\0", ""))


def mode(value: Any, place: str, findings: Findings, most: int = 0o777) -> int:
    """A file mode, from octal text or from the number that YAML makes of 0755. After a fault, -1."""
    number = int(value, 8) if isinstance(value, str) and re.fullmatch(r"\s*(0o?)?[0-7]{3}\s*", value) else value
    ambiguous = isinstance(value, bool) or (isinstance(value, int) and MODE_WITHOUT_ZERO.fullmatch(str(value)))
    if isinstance(number, int) and 0 <= number <= most and not ambiguous:
        return int(number)
    example = f"{value:04d}" if ambiguous else "0755"
    findings.fault(place, f'expected an octal mode up to {most:04o} in quotes, such as "{example}", got {value!r:.60}')
    return -1


def seconds(params: Mapping[str, Any], option: str, findings: Findings, least: int = 1, most: int = 3600) -> Any:
    """An option that is a time limit."""
    if params[option] is None or not least <= params[option] <= most:
        findings.fault(option, f"expected {least} to {most} seconds, got {params[option]}")
    return params[option]


def version_key(version: str) -> List[Tuple[int, str]]:
    """Sorts as rpm does, where a number beats a word: 553.16.el8 is newer than 553.el8."""
    return [(int(part), "") if part.isdigit() else (-1, part) for part in re.findall(r"[0-9]+|[A-Za-z]+", version)]


def user_id(name: Any, place: str, findings: Findings) -> int:
    if re.fullmatch(r"[0-9]{1,9}", str(name)):
        return int(name)
    try:
        return pwd.getpwnam(str(name)).pw_uid
    except (KeyError, ValueError):
        hint = suggestion(str(name), (user.pw_name for user in pwd.getpwall()))
        findings.missing(place, f"there is no user {name!r} on this host{hint}")
        return 0


def group_id(name: Any, place: str, findings: Findings) -> int:
    if re.fullmatch(r"[0-9]{1,9}", str(name)):
        return int(name)
    try:
        return grp.getgrnam(str(name)).gr_gid
    except (KeyError, ValueError):
        hint = suggestion(str(name), (group.gr_name for group in grp.getgrall()))
        findings.missing(place, f"there is no group {name!r} on this host{hint}")
        return 0


def primary_group(uid: int) -> int:
    try:
        return pwd.getpwuid(uid).pw_gid
    except KeyError:
        return 0
