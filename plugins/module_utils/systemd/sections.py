# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Writing ``{section: {key: value}}`` as unit text, so that each value arrives as it was meant."""

import re
from typing import Any, List, Mapping

from .. import values
from ..errors import Findings
from .unitfile import Text, checked, continues, parse, warn_of_one_quote

HEADER = "# Managed by Ansible (batchyard.hpc). Changes made here will be overwritten.\n"
NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]*")
# An empty value of one of these resets its whole family: OnCalendar= also drops OnBootSec.
RESETS_OTHERS = re.compile(r"(On\w+Sec|OnCalendar|Listen\w+|Condition\w+|Assert\w+|Path\w+|DirectoryNotEmpty)=")


def quote(text: str) -> str:
    """Make any text one literal word of an Environment line."""
    escaped = re.sub(r'[\\"]', r"\\\g<0>", text).replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda match: f"\\x{ord(match.group()):02x}", escaped) + '"'


def command(*argv: str) -> str:
    """Make a value for ExecStart and its like from a program and its literal arguments."""
    words = [argv[0], *(word.replace("$", "$$") for word in argv[1:])]
    return " ".join(word if re.fullmatch(r"[\w/.,:=@+-]+", word, re.ASCII) else quote(word) for word in words)


def render(sections: Mapping[str, Any], place: str, findings: Findings, drop_in: bool = True) -> Text:
    """Return the file's text. A faulty key is reported and left out, so that systemd can judge the rest."""
    blocks = []
    for section, keys in sections.items():
        here = f"{place}.{section}"
        if not NAME.fullmatch(str(section)):
            findings.fault(place, f"expected a section's name without brackets, such as Service, got {section!r}")
        elif isinstance(keys, Mapping):
            resets, lines = [], []
            for key, value in keys.items():
                written = _key(str(key), value, drop_in and section == "Service", here, findings)
                if written and RESETS_OTHERS.fullmatch(written[0]):
                    resets.append(written.pop(0))
                lines += written
            blocks.append("".join(f"{line}\n" for line in [f"[{section}]", *resets, *lines]))
        elif keys is not None:
            findings.fault(here, "expected a section with a mapping of keys, as in Service: {Nice: 5}")
    return checked(Text(HEADER + "\n".join(blocks), place, rendered=True), findings)


def _key(key: str, given: Any, reset_start: bool, place: str, findings: Findings) -> List[str]:
    if not NAME.fullmatch(key):
        shown = re.sub(r"(?s)=.+", "=...", key)
        findings.fault(place, f"expected the name of a key, such as LimitNOFILE, got {shown!r}")
        return []
    if given is None:
        return []
    place, faults = f"{place}.{key}", len(findings.faults)
    texts = []
    for item in given if isinstance(given, (list, tuple)) else [given]:
        if key == "Environment" and isinstance(item, Mapping):
            texts += _environment(item, place, findings)
        else:
            texts.append(_value(key, item, place, findings))
            for line in parse(f"{key}={texts[-1]}") if key == "Environment" else []:
                warn_of_one_quote(line, place, findings)
    if reset_start and key == "ExecStart" and texts and texts[0]:
        texts.insert(0, "")
    return [f"{key}={value}" for value in texts] if len(findings.faults) == faults else []


def _value(key: str, value: Any, place: str, findings: Findings) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int) and key.endswith(("UMask", "DirectoryMode", "SocketMode")):
        return f"{values.mode(value, place, findings, 0o7777):04o}"
    if isinstance(value, int) and key == "OnCalendar":
        findings.fault(place, f"got the number {value}, which is what YAML makes of a time such as 12:30; quote it")
    if isinstance(value, (Mapping, list, tuple)):
        findings.fault(place, "expected a value or a list of values; only Environment takes a mapping")
        return ""
    *rows, last = re.split(r"\r?\n", "" if value is None else str(value).strip())
    if not all(map(continues, rows)) or "\r" in "".join([*rows, last]):
        findings.fault(place, "a line break in a value would start another key; give a list to repeat the key")
    if continues(last):
        findings.fault(place, "a backslash at the end of a value would swallow the next line; double or drop it")
    return " ".join([*(row[:-1] for row in rows), last])


def _environment(variables: Mapping[str, Any], place: str, findings: Findings) -> List[str]:
    words = []
    for name, value in variables.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", str(name)):
            shown = re.sub(r"(?s)=.+", "=...", str(name))
            findings.fault(place, f"expected a variable's name of letters, digits and _, got {shown!r}")
        elif isinstance(value, (Mapping, list, tuple)) or "\0" in str(value):
            findings.fault(f"{place}.{name}", "expected text with no NUL, or a number")
        elif isinstance(value, (bool, float)):
            findings.warn(f"{place}.{name}", "YAML does not keep the spelling of a boolean or a fraction; quote it")
            words.append(quote(f"{name}={str(value).lower()}"))
        elif value is not None:
            words.append(quote(f"{name}={value}"))
    return words
