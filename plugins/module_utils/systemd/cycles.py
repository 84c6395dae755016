# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Ordering cycles, which show only among units that start together, so mostly not before the next boot."""

import re
from typing import List, Mapping

from ..errors import Findings
from . import names, systemctl

REMARK = re.compile(r"ordering cycle|Found dependency on |Transaction order is cyclic|Unable to break cycle")
BOOT = "batchyard-boot.target"


def check(
    unit: str, real_name: str, generated: Mapping[str, str], ours: Mapping[str, str], place: str, findings: Findings
) -> None:
    """Refuse a cycle that our files bring. Of one that the unit is in already, only warn."""
    after = _at_boot(unit, {**generated, **ours})
    if not after:
        return
    before = _at_boot(unit, generated)
    is_in, was_in = (unit in cycle or real_name in cycle for cycle in (after, before))
    words = f"an ordering cycle of {', '.join(after)}; at boot, systemd breaks it by not starting one of them"
    # Of the ways through a wide cycle, systemd reports one by chance.
    names_one = any(member in text for member in after for text in ours.values())
    if not before or (is_in and not was_in and names_one):
        findings.fault(place, f"this makes {words}")
    elif is_in:
        findings.warn(place, f"{unit} is in {words}")


def _at_boot(unit: str, staged: Mapping[str, str]) -> List[str]:
    # The unit may be enabled only later. Shutdown orders all that runs, enabled or not.
    boot = f"[Unit]\nDefaultDependencies=no\nWants=default.target {unit}\n"
    output = systemctl.verify(BOOT, {**staged, f"{names.ROOT}/{BOOT}": boot}, names.ROOT)
    return members(output.stderr) if output else []


def members(said: str) -> List[str]:
    """The units of the cycles in systemd's log. Before 258 each has a line of its own."""
    lines = (line.partition(": Found ")[2] for line in said.splitlines() if REMARK.search(line))
    return sorted({name for line in lines for name in re.findall(r"(\S+)/(?:start|verify-active|stop)\b", line)})
