# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Taking a script away without draining the node.

slurmd lists a pattern's matches once for each job, and drains the node if one has gone when its turn comes. So a
script is first replaced by a no-op, and the no-op is deleted only while slurmd runs no script.
"""

import contextlib
import glob
import os
import time
from typing import List, NamedTuple, Optional, Sequence

from ... import files

# Only comments: an interpreter that was started for the former script may open this one instead.
NO_OP = b"#!/bin/sh\n# Retired by batchyard.hpc.slurm_script. This does nothing, and a later run deletes it.\n"
QUIET_SECONDS = 0.5
SECOND_LOOK_SECONDS = 0.05
POLL_SECONDS = 0.005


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
    """What changes in a slurmd when it runs scripts."""

    children: List[int]
    #: Grows with every child that has ended, so a script between two looks is not missed.
    page_faults_of_children: List[str]
    threads: List[str]


def _look(watched: Sequence[str]) -> Activity:
    # proc(5) counts the fields of stat from 1, and the third is the first after the name.
    stats = [fields for fields in (_read(f"{each}/stat").rpartition(")")[2].split() for each in watched) if fields]
    running = [pid for each in watched for pid in children(each)]
    return Activity(running, [fields[11 - 3] for fields in stats], [fields[20 - 3] for fields in stats])


def _stays(watched: Sequence[str], activity: Activity, seconds: float) -> bool:
    end = time.monotonic() + seconds
    while _look(watched) == activity:
        if time.monotonic() >= end:
            return True
        time.sleep(POLL_SECONDS)
    return False


def _quiet(watched: Sequence[str]) -> Optional[Activity]:
    activity = _look(watched)
    return activity if not activity.children and _stays(watched, activity, QUIET_SECONDS) else None


def delete_when_quiet(paths: Sequence[str], seconds: float) -> bool:
    """Delete no-ops if slurmd falls quiet in time, and say whether they are gone."""
    deadline = time.monotonic() + seconds
    while True:
        watched = daemons()
        activity = _quiet(watched) if watched else _look(watched)
        if activity:
            for path in paths:
                os.unlink(path)
            if not watched or _stays(watched, activity, SECOND_LOOK_SECONDS):
                return True
            # A job began at that very moment, and may have listed them.
            for path in paths:
                files.put(path, no_op())
        if time.monotonic() >= deadline:
            return False
        time.sleep(10 * POLL_SECONDS)
