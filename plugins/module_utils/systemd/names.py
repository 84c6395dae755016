# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Names of units and drop-ins, and which units a name stands for."""

import re
from typing import NamedTuple

from ..errors import Findings, suggestion

ROOT = "/etc/systemd/system"
TYPES = ("service", "socket", "timer", "path", "mount", "automount", "swap", "slice", "scope", "target", "device")
# A file name holds 255 bytes, and a marker's name adds to the unit's.
LONGEST = 240


class Name(NamedTuple):
    """A unit, or a family: a template (``a@.service``), a prefix (``user-.slice``) or a type (``service``)."""

    stem: str
    type: str

    def __str__(self) -> str:
        return f"{self.stem}.{self.type}" if self.stem else self.type

    @property
    def is_family(self) -> bool:
        if "@" in self.stem:
            return self.stem.index("@") == len(self.stem) - 1
        return not self.stem or (self.stem.endswith("-") and self.stem != "-")

    @property
    def pattern(self) -> str:
        """What systemctl is asked about."""
        return f"{self.stem}*.{self.type}" if self.is_family else str(self)

    @property
    def example(self) -> str:
        """The unit itself, or a made-up member of the family."""
        return self.pattern.replace("*", "example")

    @property
    def directory(self) -> str:
        return f"{ROOT}/{self}.d"


def unit(text: str, place: str, findings: Findings) -> Name:
    """Read a unit's name, in which ``.service`` is implied."""
    text = text.strip()
    if text in TYPES:
        return Name("", text)
    stem, dot, suffix = text.rpartition(".")
    name = Name(stem, suffix.lower()) if dot and suffix.lower() in TYPES else Name(text, "service")
    if not re.fullmatch(r"[\w:.\\-]+(@[\w:.@\\-]*)?", name.stem, re.ASCII) or len(str(name)) > LONGEST:
        findings.fault(place, f"expected the name of a unit, such as slurmd or getty@tty1.service, got {text[:300]!r}")
    elif suffix == "d" and stem.endswith(TYPES):
        findings.fault(place, f"expected the name of a unit, not of its directory (did you mean {stem}?)")
    elif dot and name.stem == text and suggestion(suffix, TYPES):
        findings.warn(place, f"{suffix} is no type of unit{suggestion(suffix, TYPES)}, so this is taken as {name}")
    return name


def service(text: str, place: str, findings: Findings) -> str:
    name = unit(text, place, findings)
    if name.type != "service" or name.is_family:
        findings.fault(place, f"expected the name of one service, got {name}")
    return str(name)


def drop_in(text: str, place: str, findings: Findings) -> str:
    """Return a drop-in's file name. systemd passes over a dot file, and any that does not end in ``.conf``."""
    stem = re.sub(r"\.conf$", "", text.strip())
    if not re.fullmatch(r"\w[\w.@:+-]*", stem, re.ASCII) or len(stem) > LONGEST:
        expected = "a file name that starts with a letter or digit and has no space or slash, such as 50-limits"
        findings.fault(place, f"expected {expected}, got {text[:300]!r}")
    return f"{stem}.conf"
