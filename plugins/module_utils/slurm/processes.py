# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Slurm's processes on this host, as /proc shows them. A process is its directory there."""

import contextlib
import glob
import os
from typing import List, Set

PROC = "/proc"


def read(path: str) -> str:
    """A file of /proc, or nothing if its process has ended."""
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as handle:
        return handle.read()
    return ""


def stat(process: str, field: int) -> List[str]:
    """A field of stat, numbered as in proc(5), where the third is the first after the name. Empty once it ends."""
    return read(f"{process}/stat").rpartition(")")[2].split()[field - 3 : field - 2]


def _named(name: str) -> List[str]:
    return [process for process in glob.glob(f"{PROC}/[0-9]*") if read(f"{process}/comm") == f"{name}\n"]


def daemons() -> List[str]:
    return [process for process in _named("slurmd") if stat(process, 3) != ["Z"]]


def daemons_in_unit() -> Set[int]:
    """The ids of those in the cgroup of slurmd.service."""
    in_unit = (each for each in daemons() if ":/system.slice/slurmd.service\n" in read(f"{each}/cgroup"))
    return {int(os.path.basename(each)) for each in in_unit}


def steps(title: str = "slurmstepd: [") -> List[str]:
    """The job steps with that in their title. With cgroup v2, an idle node too has a ``slurmstepd infinity``."""
    return [process for process in _named("slurmstepd") if title in read(f"{process}/cmdline")]


def extern_steps() -> List[str]:
    """Those that run scripts under PrologFlags=RunInJob. A title may go on, as in ``[5.extern stepmgr]``."""
    return steps(".extern")


def children(process: str) -> List[int]:
    return [int(pid) for thread in glob.glob(f"{process}/task/*") for pid in read(f"{thread}/children").split()]


def environment(pid: int) -> List[str]:
    return read(f"{PROC}/{pid}/environ").split("\0")
