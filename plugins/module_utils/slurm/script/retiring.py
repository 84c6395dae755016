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
from typing import Dict, Iterator, List, NamedTuple, Optional, Sequence

from ... import files
from .. import processes
from ..processes import children, environment, read, stat
from . import patterns

# Only comments: an interpreter that was started for the former script may open this one instead.
NO_OP = b"#!/bin/sh\n# Retired by batchyard.hpc.slurm_script. This does nothing, and a later run deletes it.\n"
CONTEXTS = {"SLURM_SCRIPT_CONTEXT=prolog_slurmd", "SLURM_SCRIPT_CONTEXT=epilog_slurmd"}
QUIET_SECONDS = 0.5
POLL_SECONDS = 0.05


def no_op() -> files.Entry:
    return files.Entry(files.FILE, NO_OP, 0o755, os.geteuid(), os.getegid())


def is_retired(entry: files.Entry) -> bool:
    return entry.content == NO_OP


class Watched(NamedTuple):
    daemons: List[str]
    steps: List[str]


class Activity(NamedTuple):
    """What changes in a slurmd when it runs scripts. The counters only grow, so nothing between two looks is missed."""

    scripts: List[int]
    #: On a loaded node, a thread can wait long for a processor between two scripts, with no child to show for it.
    thread_states: List[str]
    page_faults_of_children: List[str]
    #: slurmd reads munged's verdict on a job's request before it lists the scripts.
    reads: List[str]

    @property
    def is_idle(self) -> bool:
        return not self.scripts and all(state == "S" for state in self.thread_states)


def _look(watched: Watched) -> Activity:
    in_jobs = [pid for step in watched.steps for pid in children(step) if CONTEXTS.intersection(environment(pid))]
    slurmds = watched.daemons
    return Activity(
        scripts=in_jobs + [pid for each in slurmds for pid in children(each)],
        thread_states=[state for each in slurmds for task in glob.glob(f"{each}/task/*") for state in stat(task, 3)],
        page_faults_of_children=[count for each in slurmds for count in stat(each, 11)],
        reads=[line for each in slurmds for line in read(f"{each}/io").splitlines() if line.startswith("syscr")],
    )


def _quiet(watched: Watched) -> Optional[Activity]:
    """Watch slurmd for a while, and return its counters if they stood still."""
    activity = _look(watched)
    end = time.monotonic() + (QUIET_SECONDS if any(watched) else 0)
    while activity.is_idle and _look(watched) == activity:
        if time.monotonic() >= end:
            return activity
        time.sleep(POLL_SECONDS)
    return None


def _watched() -> Watched:
    return Watched(processes.daemons(), processes.extern_steps())


def is_quiet() -> bool:
    return _quiet(_watched()) is not None


def first_to_run(going: Sequence[str], values: Sequence[str], coming: Sequence[str] = ()) -> Dict[str, str]:
    """For each pattern that keeps a match, the no-op that must stay while slurmd runs, if it has one.

    A job that has listed the scripts is held back at the first of them, so that one must be there when it arrives.
    """
    staying = {}
    for pattern in values if going and processes.daemons() else ():
        matched = {*patterns.expand(pattern), *(path for path in coming if patterns.matches(pattern, path))}
        if matched.difference(going) and patterns.run_order(matched)[0] in going:
            staying[pattern] = patterns.run_order(matched)[0]
    return staying


@contextlib.contextmanager
def _jobs_held_back(values: Sequence[str]) -> Iterator[None]:
    """Make a job that starts now wait at each pattern's first script.

    A write lease blocks whoever executes the file, and the kernel lifts it if we die. Some file systems have none.
    """
    with contextlib.ExitStack() as stack:
        for first in {path for pattern in values for path in patterns.run_order(patterns.expand(pattern))[:1]}:
            with contextlib.suppress(OSError):
                handle = os.open(first, os.O_RDONLY | os.O_NONBLOCK)
                stack.callback(os.close, handle)
                # The kernel tells us of a waiting job by a signal. The usual one, SIGIO, would end this process.
                fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        yield


def _delete(in_run_order: Sequence[str], watched: Watched, quiet: Activity) -> bool:
    if _look(watched) != quiet:
        return False
    # The first to run goes last, so a job that lists any of them also lists the script that holds it back.
    for path in reversed(in_run_order):
        os.unlink(path)
    if _look(watched) == quiet:
        return True
    # A job began at that very moment, and may have listed them.
    for path in in_run_order:
        files.put(path, no_op())
    return False


def delete_when_quiet(paths: Sequence[str], values: Sequence[str], seconds: float) -> bool:
    """Delete no-ops if slurmd falls quiet in time, and say whether they are gone. ``values`` are their patterns."""
    deadline = time.monotonic() + seconds
    in_order = patterns.run_order(paths)
    while True:
        watched = _watched()
        quiet = _quiet(watched)
        if quiet:
            with _jobs_held_back(values):
                if _delete(in_order, watched, quiet):
                    return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(POLL_SECONDS)
