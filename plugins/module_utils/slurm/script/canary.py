# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Trying new scripts with a real job on this node, and cleaning up after one that fails."""

import contextlib
import os
import re
import signal
import socket
import time
from typing import Any, Dict, List, Mapping, NamedTuple

from ... import commands, runtime
from ...errors import HpcError
from .. import processes, programs

#: Set while the node has scripts that a canary has yet to pass.
UNTRIED = runtime.Marker("slurm-script-untried")
SCRIPT_REASONS = ("Prolog error", "Epilog error", "Prolog/Epilog failure")
CLEAN_UP_SECONDS = 60
POLL_SECONDS = 0.25
LOG_LINES = 12
LOG_BYTES = 1024 * 1024
IDLE, BUSY, UNAVAILABLE, NO_SLURMD = "idle", "busy", "unavailable", "no_slurmd"
# Any other state, or one with a suffix such as * (not responding), takes no job now.
STATES = {"idle": IDLE, "mixed": BUSY, "allocated": BUSY, "completing": BUSY, "planned": BUSY}


class Candidate(NamedTuple):
    name: str
    state: str
    #: Slurm's own word for the state, and its reason.
    slurm_state: str = ""
    reason: str = ""
    #: One that is up and holds the node, the default one if possible.
    partition: str = ""

    @property
    def is_drained(self) -> bool:
        return self.slurm_state.startswith(("drain", "down", "fail"))

    def summary(self) -> Dict[str, str]:
        detail = f"{self.slurm_state}: {self.reason}" if self.slurm_state and self.reason else self.slurm_state
        return {"name": self.name, "state": self.state, "detail": detail or self.reason}


def this_node() -> Candidate:
    """This host as Slurm sees it. Without a slurmd the commands are not tried, as they may wait long."""
    name = socket.gethostname().partition(".")[0]
    if not processes.daemons():
        return Candidate(name, NO_SLURMD, reason="slurmd is not running")
    state_on_failure = NO_SLURMD
    try:
        programs.ping_slurmd()
        state_on_failure = UNAVAILABLE
        return _read_node(programs.node_name(name))
    except HpcError as error:
        return Candidate(name, state_on_failure, reason=str(error))


def _read_node(name: str) -> Candidate:
    return parse_node(name, programs.node_in_partitions(name))


def parse_node(name: str, listing: str) -> Candidate:
    rows = [line.split("|", 3) for line in listing.splitlines() if line.count("|") >= 3]
    if not rows:
        return Candidate(name, UNAVAILABLE, reason="it is in no partition")
    partition, availability, state, reason = min(rows, key=lambda row: (row[1] != "up", not row[0].endswith("*")))
    # A resumed node can keep its reason for a while.
    reason = "" if reason == "none" or state in STATES else reason
    if availability != "up":
        return Candidate(name, UNAVAILABLE, state, reason or "none of its partitions is up")
    return Candidate(name, STATES.get(state.rstrip("+-"), UNAVAILABLE), state, reason, partition.rstrip("*"))


class Canary:
    """One job. srun submits it, because Slurm requeues and holds only batch jobs when a prolog fails."""

    def __init__(self, node: Candidate, params: Mapping[str, Any], was_untried: bool) -> None:
        self._node = node
        self._was_untried = was_untried
        self._seconds: int = params["canary_timeout"]
        self._partition: str = params["canary_partition"] or node.partition
        self._account: str = params["canary_account"]
        self._user: str = params["canary_user"]
        self._name = f"batchyard-canary-{os.urandom(4).hex()}"
        self._submitted = False

    def run(self) -> None:
        log, started = programs.ping_slurmd(), int(time.time())
        offset = os.path.getsize(log) if os.path.isfile(log) else 0
        try:
            problems = self._run_job()
            node = _read_node(self._node.name)
        except HpcError as error:
            if processes.daemons():
                raise
            # A configless node's commands may lose their configuration with it, and then speak only of DNS.
            raise HpcError(f"slurmd no longer runs, and {error}") from error
        if node.is_drained:
            left = (
                "" if node.reason.startswith(SCRIPT_REASONS) else ", and is left so, as that is not Slurm's own reason"
            )
            problems.append(f"that made {node.name} {node.slurm_state} ({node.reason}){left}")
        if problems:
            words = _slurmd_words(log, offset, started)
            raise HpcError("\n".join([*problems, *(["slurmd says:", *words] if words else [])]))

    def _run_job(self) -> List[str]:
        deadline = time.monotonic() + self._seconds
        self._submitted = True
        try:
            output = programs.run_job(self._options(), self._user, self._seconds)
        except commands.TimedOut:
            return [f"the job did not end within {self._seconds} seconds (the node was {self._node.slurm_state})"]
        problems = []
        # A task epilog that fails leaves the exit status at 0.
        if output.rc != 0 or re.search(r"error: .*task[_-]?(pro|epi)log", output.stderr, re.IGNORECASE):
            problems.append(f"the job ended with status {output.rc} and says:\n{output.words[-2000:]}")
        if not runtime.wait_until(self._is_gone, deadline - time.monotonic(), POLL_SECONDS):
            problems.append(f"the epilog did not end within {self._seconds} seconds")
        return problems

    def _options(self) -> List[str]:
        options = [f"--job-name={self._name}", f"--nodelist={self._node.name}", f"--partition={self._partition}"]
        options += ["--nodes=1", "--ntasks=1", f"--time={self._seconds // 60 + 1}"]
        return [*options, f"--account={self._account}"] if self._account else options

    def _is_gone(self) -> bool:
        return not programs.jobs_named(self._name)

    def end_job(self) -> None:
        """Cancel the job if it is still there, and end those of its scripts that hang."""

        def ended() -> bool:
            jobs = programs.jobs_named(self._name)
            for job in jobs:
                programs.cancel(job)
                _kill_scripts(job)
            return not jobs

        try:
            gone = not self._submitted or runtime.wait_until(ended, CLEAN_UP_SECONDS, interval=2)
        except HpcError as error:
            raise HpcError(f"the job {self._name} may still be in the queue: {error}") from error
        if not gone:
            raise HpcError(f"the job {self._name} is cancelled, but has not left the queue")

    def resume(self) -> None:
        """Lift a drain that the scripts caused. The node was not drained before, or there would be no canary."""
        if not self._submitted:
            return
        node = _read_node(self._node.name)
        if not (node.is_drained and node.reason.startswith(SCRIPT_REASONS)):
            return
        if self._was_untried:
            raise HpcError("an interrupted run left scripts here that no job has passed; fix them, then resume it")
        programs.update_nodes(self._node.name, "resume")
        node = _read_node(self._node.name)
        if node.is_drained:
            raise HpcError(f"it is {node.slurm_state} again ({node.reason})")


def _kill_scripts(job: str) -> None:
    """End the prolog or epilog that slurmd runs for a job. Each leads a process group."""
    for daemon in processes.daemons():
        for pid in processes.children(daemon):
            if f"SLURM_JOB_ID={job}" in processes.environment(pid):
                with contextlib.suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)


def _slurmd_words(log: str, offset: int, since: int) -> List[str]:
    text = ""
    with contextlib.suppress(OSError, HpcError):
        if log:
            with open(log, "rb") as handle:
                handle.seek(offset)
                text = handle.read(LOG_BYTES).decode("utf-8", "replace")
        else:
            commands.run(["journalctl", "--sync"], seconds=10)
            text = commands.check(["journalctl", "--quiet", "--unit=slurmd", f"--since=@{since}", "--output=cat"])
    lines = [line[:500] for line in text.splitlines() if line.strip() and not re.search(r"\bdebug\d?: ", line)]
    return lines[-LOG_LINES:]
