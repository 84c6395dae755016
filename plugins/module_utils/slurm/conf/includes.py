# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading a slurm.conf from disk, with the files that it includes."""

import os
from typing import List, Mapping, NamedTuple, Optional, Tuple

from ...errors import Findings
from . import text
from .text import Line

MAX_DEPTH = 10


def read_text(path: str) -> str:
    """A file's text, or nothing if there is no such file."""
    if not os.path.isfile(path):
        return ""
    with open(path, encoding="utf-8", errors="replace") as handle:
        return handle.read()


def load(path: str) -> List[Line]:
    """The lines of an installed slurm.conf, whatever its faults."""
    unheard = Findings()
    return follow(text.parse(read_text(path), path, unheard), path, unheard)


class Given(NamedTuple):
    """A file's text in place of what the disk has. With none, the file is not there."""

    place: str
    text: str


def target(line: Line, path: str, cluster: str = "") -> str:
    return os.path.normpath(os.path.join(os.path.dirname(path), line.value.replace("%c", cluster or "%c")))


def follow(
    lines: List[Line],
    path: str,
    findings: Findings,
    given: Optional[Mapping[str, Given]] = None,
    on_disk: bool = True,
) -> List[Line]:
    """Put each included file's lines in place of its Include. One that cannot be followed stays.

    ``given`` has files by their paths. Without ``on_disk`` only those are followed, and no host is needed.
    """
    flat: List[Line] = []
    cluster = [""]

    def walk(some: List[Line], chain: Tuple[str, ...]) -> None:
        for line in some:
            if line.key != "include":
                flat.append(line)
                cluster[0] = line.value.lower() if line.key == "clustername" else cluster[0]
                continue
            name = target(line, path, cluster[0])
            found = (given or {}).get(name)
            if "*" in line.value:
                findings.fault(line.place, "Slurm takes no pattern in an Include")
            elif name in chain or len(chain) > MAX_DEPTH:
                findings.fault(line.place, f"{name} includes itself, or includes are nested over {MAX_DEPTH} deep")
            elif found.text if found else on_disk and os.path.isfile(name):
                place, whole = found or (name, read_text(name))
                walk(text.parse(whole, place, findings), (*chain, name))
            else:
                flat.append(line)
                if found:
                    findings.fault(line.place, f"includes {name}, which {found.place} removes")
                elif on_disk:
                    findings.missing(line.place, f"the included file {name} is not on this host")

    walk(lines, (path,))
    return flat


def source(line: Line) -> str:
    """The file that a line was read from, or nothing if it was declared."""
    path = line.place.rpartition(":")[0]
    return path if path.startswith("/") else ""


def not_handed_out(lines: List[Line]) -> List[Line]:
    """The Include lines whose files a configless node must have itself. Slurm sends only those with a bare name."""
    return [line for line in lines if line.key == "include" and "/" in line.value]
