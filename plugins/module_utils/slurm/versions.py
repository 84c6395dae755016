# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which releases of Slurm work together, and which slurmdbd may open which database.

It converts an older one without asking, and some damage a newer one.
"""

import re
from typing import Optional

from ..systemd import sections
from .conf.keys import Version

#: For each release, the number of its tables' layout, and the oldest that it converts.
SCHEMAS = {
    (22, 5): (12, 0),
    (23, 2): (13, 10),
    (23, 11): (15, 11),
    (24, 5): (15, 13),
    (24, 11): (16, 13),
    (25, 5): (16, 14),
    (25, 11): (16, 15),
}
#: The releases of the years with no fixed months. From 2024 on they come in May and November.
_EARLY = ((18, 8), (19, 5), (20, 2), (20, 11), (21, 8), (22, 5), (23, 2), (23, 11))
RELEASES = (*_EARLY, *((year, month) for year in range(24, 100) for month in (5, 11)))
#: From this release on, an upgrade may span three of them, and not only two.
WIDER = (24, 11)


def parse(text: str) -> Optional[Version]:
    match = re.search(r"([0-9]+)\.([0-9]+)", text)
    return (int(match.group(1)), int(match.group(2))) if match else None


def name(version: Version) -> str:
    return f"{version[0]}.{version[1]:02d}"


def reaches(newer: Version, older: Version) -> bool:
    """Whether a daemon takes the messages and the state of an older one."""
    return sum(older < each <= newer for each in RELEASES) <= (3 if newer >= WIDER else 2)


def next_stop(older: Version) -> Version:
    """The newest release that reaches it."""
    return max(each for each in RELEASES if reaches(each, older))


def obstacle(installed: Version, last: Optional[Version], schema: Optional[int]) -> str:
    """Why the installed slurmdbd must not start. ``last`` is the one that last ran, if that is known."""
    own, oldest = SCHEMAS.get(installed, (None, 0))
    former = f"Slurm {name(last)}" if last else f"another Slurm (schema {schema})"
    if schema is None:
        return ""
    if (last and last > installed) or (own and schema > own):
        cure = "Install that version again, or restore a dump from before it"
        return f"the database is that of {former}, which the older {name(installed)} would damage. {cure}"
    if schema < oldest or (last and not reaches(installed, last)):
        stop = name(next_stop(last)) if last and next_stop(last) < installed else "a release in between"
        return f"slurmdbd {name(installed)} cannot convert the database of {former}. Upgrade to {stop} first"
    return ""


def converts(installed: Version, last: Optional[Version], schema: Optional[int]) -> bool:
    """Releases share their numbers, and still change tables. Where nothing tells, it may."""
    if schema is None:
        return False
    own = SCHEMAS.get(installed, (None, 0))[0]
    return (last != installed or schema != (own or schema)) if last else schema != own


def gate(program: str, version: Version) -> str:
    """A command for ExecStartPre. A package upgrade restarts slurmdbd, which must first wait for its dump."""
    test = f'"$0" -V | grep -q " {name(version)}[.]"'
    words = f"The database is that of Slurm {name(version)}. Run the role batchyard.hpc.slurmdbd to upgrade it."
    return sections.command("/bin/sh", "-c", f"{test} || {{ echo {words} >&2; exit 1; }}", program)
