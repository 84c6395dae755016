# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Taking a script away without draining the node.

slurmd lists a pattern's matches once for each job, and drains the node if one has gone when its turn comes. So a
script is first replaced by a no-op, and the no-op is deleted only while slurmd runs no script.
"""

import contextlib
import fcntl
import glob
import os
import signal
import time
from typing import Iterator, List, NamedTuple, Optional, Sequence, Set

from ... import files
from . import patterns

# Only comments: an interpreter that was started for the former script may open this one instead.
NO_OP = b"#!/bin/sh\n# Retired by batchyard.hpc.slurm_script. This does nothing, and a later run deletes it.\n"
QUIET_SECONDS = 0.5
POLL_SECONDS = 0.05


def no_op() -> files.Entry:
    return files.Entry(files.FILE, NO_OP, 0o755, os.geteuid(), os.getegid())


def is_retired(entry: files.Entry) -> bool:
    return entry.content == NO_OP


def _read(path: str) -> str:
    """A file of /proc, or nothing if its process has ended."""
    with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as handle:
        return handle.read()
    return ""


def daemons() -> List[str]:
    """The /proc directories of the running slurmd daemons."""
    return [process for process in glob.glob("/proc/[0-9]*") if _read(f"{process}/comm") == "slurmd\n"]


def children(daemon: str) -> List[int]:
    return [int(pid) for thread in glob.glob(f"{daemon}/task/*") for pid in _read(f"{thread}/children").split()]


class Activity(NamedTuple):
    """What changes in a slurmd when it runs scripts. The counters only grow, so nothing between two looks is missed."""

    children: List[int]
    threads: List[str]
    page_faults_of_children: List[str]
    #: slurmd reads a job's request before it lists the scripts.
    reads: List[str]


def _look(watched: Sequence[str]) -> Activity:
    # proc(5) counts the fields of stat from 1, and the third is the first after the name.
    stats = [fields for fields in (_read(f"{each}/stat").rpartition(")")[2].split() for each in watched) if fields]
    return Activity(
        children=[pid for each in watched for pid in children(each)],
        threads=[fields[20 - 3] for fields in stats],
        page_faults_of_children=[fields[11 - 3] for fields in stats],
        reads=[line for each in watched for line in _read(f"{each}/io").splitlines() if line.startswith("syscr")],
    )


def _quiet(watched: Sequence[str]) -> Optional[Activity]:
    """Watch slurmd for a while, and return its counters if they stood still."""
    activity = _look(watched)
    end = time.monotonic() + (QUIET_SECONDS if watched else 0)
    while not activity.children and _look(watched) == activity:
        if time.monotonic() >= end:
            return activity
        time.sleep(POLL_SECONDS)
    return None


@contextlib.contextmanager
def _jobs_held_back(values: Sequence[str], going: Set[str]) -> Iterator[None]:
    """Make a job that starts now wait at each pattern's first script that stays.

    A write lease blocks whoever executes the file, and the kernel lifts it if we die. Some file systems have none.
    """
    with contextlib.ExitStack() as stack:
        for pattern in values:
            staying = [path for path in patterns.run_order(patterns.expand(pattern)) if path not in going]
            with contextlib.suppress(OSError, IndexError):
                handle = os.open(staying[0], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                stack.callback(os.close, handle)
                # The kernel tells us of a waiting job by a signal. The usual one, SIGIO, would end this process.
                fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield


def _delete(paths: Sequence[str], watched: Sequence[str], quiet: Activity) -> bool:
    if _look(watched) != quiet:
        return False
    for path in paths:
        os.unlink(path)
    if _look(watched) == quiet:
        return True
    # A job began at that very moment, and may have listed them.
    for path in paths:
        files.put(path, no_op())
    return False


def delete_when_quiet(paths: Sequence[str], values: Sequence[str], seconds: float) -> bool:
    """Delete no-ops if slurmd falls quiet in time, and say whether they are gone. ``values`` are their patterns."""
    deadline = time.monotonic() + seconds
    in_order = patterns.run_order(paths)
    while True:
        watched = daemons()
        quiet = _quiet(watched)
        if quiet:
            with _jobs_held_back(values, set(paths)):
                if _delete(in_order, watched, quiet):
                    return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_SECONDS)
