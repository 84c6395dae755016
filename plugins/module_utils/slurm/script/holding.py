# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a canary has in Slurm, its reservation and its jobs, and taking those away."""

import contextlib
import os
import signal
from typing import List

from ... import runtime
from ...errors import HpcError
from .. import processes, programs, reservation
from . import candidate, retiring
from .candidate import Candidate

CLEAN_UP_SECONDS = 60


def name(node: Candidate) -> str:
    return reservation.CANARY + node.name


def is_held(node: Candidate) -> bool:
    listing = programs.run("scontrol", "show", "reservation", conf=node.conf).stdout if node.slurm_state else ""
    return f"ReservationName={name(node)} " in listing


def release_left() -> bool:
    """End the hold of an interrupted canary, and say whether there was one."""
    node = candidate.this_node()
    if not is_held(node):
        return False
    cancel_jobs(node)
    reservation.release(name(node), node.conf)
    return True


def jobs(node: Candidate) -> List[str]:
    return programs.jobs_named(name(node), node.conf)


def cancel_jobs(node: Candidate) -> None:
    """Cancel our job if it is still there, and end those of its scripts that hang."""

    def ended() -> bool:
        for job in jobs(node):
            programs.cancel(job, node.conf)
            _kill_scripts(job)
        return not jobs(node)

    try:
        gone = runtime.wait_until(ended, CLEAN_UP_SECONDS, interval=2)
    except HpcError as error:
        raise HpcError(f"the job {name(node)} may still be in the queue: {error}") from error
    if not gone:
        raise HpcError(f"the job {name(node)} is cancelled, but has not left the queue")


def _kill_scripts(job: str) -> None:
    """End the prolog or epilog that slurmd runs for a job. Each leads a process group."""
    for parent in processes.daemons() + processes.extern_steps():
        for pid in processes.children(parent):
            variables = processes.environment(pid)
            if f"SLURM_JOB_ID={job}" in variables and retiring.CONTEXTS.intersection(variables):
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
