# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading a slurm.conf from disk, with the files that it includes."""

import os
from typing import List, Tuple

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


def follow(
    lines: List[Line], path: str, findings: Findings, chain: Tuple[str, ...] = (), cluster: str = ""
) -> List[Line]:
    """Put each included file's lines in place of its Include. One that cannot be followed stays."""
    flat: List[Line] = []
    for line in lines:
        if line.key != "include":
            flat.append(line)
            cluster = line.value.lower() if line.key == "clustername" else cluster
            continue
        target = os.path.normpath(os.path.join(os.path.dirname(path), line.value.replace("%c", cluster or "%c")))
        if "*" in line.value:
            findings.fault(line.place, "Slurm takes no pattern in an Include")
        elif target in (path, *chain) or len(chain) >= MAX_DEPTH:
            findings.fault(line.place, f"{target} includes itself, or includes are nested over {MAX_DEPTH} deep")
        elif not os.path.isfile(target):
            findings.missing(line.place, f"the included file {target} is not on this host")
            flat.append(line)
        else:
            included = follow(
                text.parse(read_text(target), target, findings), path, findings, (*chain, target), cluster
            )
            cluster = text.setting(included, "clustername", cluster).lower()
            flat += included
    return flat


def source(line: Line) -> str:
    """The file that a line was read from, or nothing if it was declared."""
    path = line.place.rpartition(":")[0]
    return path if path.startswith("/") else ""


def not_handed_out(lines: List[Line]) -> List[Line]:
    """The Include lines whose files a configless node must have itself. Slurm sends only those with a bare name."""
    return [line for line in lines if line.key == "include" and "/" in line.value]
