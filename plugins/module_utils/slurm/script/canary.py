# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Trying new scripts with a real job on this node, and cleaning up after one that fails."""

import contextlib
import os
import re
import signal
import time
from functools import partial
from typing import Any, List, Mapping

from ... import commands, runtime
from ...errors import Findings, HpcError
from ...systemd import systemctl
from .. import processes, programs, reservation
from . import candidate, holding, retiring
from .candidate import Candidate

#: A hold lasts this much longer than the job may, for the writes before it and the undo after it.
MARGIN_SECONDS = 180
#: How long it lasts while untried scripts are in place, should the run be killed or the node reboot.
UNTRIED_SECONDS = 7 * 86400
RENEW_SECONDS = 30
POLL_SECONDS = 0.25
STOP_SECONDS = 3
UNIT = "slurmd.service"
LOG_LINES = 12
LOG_BYTES = 1024 * 1024


def wait_seconds(params: Mapping[str, Any]) -> int:
    return int(params["canary_wait"] or params["canary_timeout"])


def still_held(node: Candidate) -> str:
    return (
        f"{node.name} takes no job, as an interrupted run left scripts there that no job has passed. Run with a canary"
        f" and working scripts, or end the hold with: scontrol delete reservation={holding.name(node)}"
    )


class Canary:
    """One job, on a node that is held for it. srun submits it, because Slurm requeues a batch job if a prolog fails."""

    def __init__(self, node: Candidate, params: Mapping[str, Any], was_untried: bool, findings: Findings) -> None:
        self._node = node
        self._was_untried = was_untried
        self._findings = findings
        self._wait = wait_seconds(params)
        self._seconds: int = params["canary_timeout"]
        self._partition: str = params["canary_partition"] or node.partition
        self._account: str = params["canary_account"]
        self._user: str = params["canary_user"]
        self._name = holding.name(node)
        self._memory = 0
        self._held = False
        #: An interrupted run's hold ends only when a job has passed.
        self._inherited = False
        self._submitted = False

    def make_room(self) -> None:
        """Before any script changes, keep other jobs from starting here, and wait until ours can."""
        self._inherited = self._was_untried and holding.is_held(self._node)
        holding.cancel_jobs(self._node)
        self._hold()
        deadline = time.monotonic() + self._wait
        while not runtime.wait_until(self._has_room, min(RENEW_SECONDS, deadline - time.monotonic()), interval=2):
            if time.monotonic() >= deadline:
                wait, canary = self._findings.name("canary_wait"), self._findings.name("canary")
                raise HpcError(
                    f"its jobs left no CPU with free memory within {self._wait} seconds. Run this again later; or"
                    f" raise {wait}; or set {canary} to false, to go without a job"
                )
            self.renew()
        self.renew()
        if self._node.state != candidate.IDLE:
            # A job that began just before the hold may be in its prolog.
            runtime.wait_until(retiring.is_quiet, min(self._seconds, RENEW_SECONDS))

    def _hold(self) -> None:
        try:
            self._held = True
            self.renew()
            self._check_reservation()
        except HpcError as error:
            self._inherited = False
            self.release()
            self._findings.warn(
                "canary",
                f"{self._node.name} cannot be held, so other jobs may start under the untried scripts: {error}",
            )

    def renew(self, untried: bool = False) -> None:
        if self._held:
            seconds = UNTRIED_SECONDS if untried or self._inherited else self._seconds + MARGIN_SECONDS
            reservation.hold(self._name, self._node.name, self._user, seconds, self._node.conf)

    def _check_reservation(self) -> None:
        """A site's submit plugin may refuse a reservation, or drop it. A job that is never released shows which."""
        conf = self._node.conf
        probe = ["--hold", "--output=/dev/null", "--wrap=true", *self._options()]
        try:
            output = programs.run_as(self._user, "sbatch", *probe, f"--reservation={self._name}", conf=conf)
            if output.rc != 0 and programs.run_as(self._user, "sbatch", *probe, conf=conf).rc == 0:
                raise HpcError(output.words)
            used = programs.ask("squeue", "--noheader", "--all", f"--name={self._name}", "--format=%v", conf=conf)
            if used.strip() not in ("", self._name):
                raise HpcError("Slurm takes the reservation out of the job")
        finally:
            holding.cancel_jobs(self._node)

    def _has_room(self) -> bool:
        node = self._node.again()
        if not (node.takes_jobs or (self._node.is_drained and node.is_drained_by_scripts)):
            raise HpcError(f"it no longer takes jobs ({node.detail})")
        room = candidate.room(node, self._partition)
        self._memory = room.memory
        return room.seconds == 0

    def release(self) -> None:
        """A hold that stays is no reason to take the scripts back, as it ends by itself."""
        try:
            if self._inherited:
                self._findings.warn("canary", still_held(self._node))
            elif self._held:
                self._held = False
                reservation.release(self._name, self._node.conf)
        except HpcError as error:
            self._findings.warn("canary", str(error))

    def run(self) -> None:
        self._submitted = True
        if self._node.is_drained:
            self._lift_drain()
        log, started = programs.ping_slurmd(self._node.conf), int(time.time())
        offset = os.path.getsize(log) if os.path.isfile(log) else 0
        try:
            problems = self._run_job()
            node = self._node.again()
        except HpcError as error:
            if processes.daemons():
                raise
            # A configless node's commands may lose their configuration with it, and then speak only of that.
            raise HpcError(f"slurmd no longer runs, and {error}") from error
        if node.is_drained:
            left = "" if node.is_drained_by_scripts else ", and is left so, as that is not Slurm's own reason"
            problems.append(f"that made {node.name} {node.slurm_state.rstrip('$')} ({node.reason}){left}")
        if problems:
            words = _slurmd_words(log, offset, started)
            raise HpcError("\n".join([*problems, *(["slurmd says:", *words] if words else [])]))
        self._inherited = False
        self.renew()

    def _run_job(self) -> List[str]:
        deadline = time.monotonic() + self._seconds
        options = [*self._options(), *([f"--reservation={self._name}"] if self._held else [])]
        try:
            output = programs.run_job(options, self._user, self._seconds, self._node.conf)
        except commands.TimedOut:
            return [f"the job did not end within {self._seconds} seconds (the node was {self._node.slurm_state})"]
        problems = []
        # A task epilog that fails leaves the exit status at 0.
        if output.rc != 0 or re.search(r"error: .*task[_-]?(pro|epi)log", output.stderr, re.IGNORECASE):
            problems.append(f"the job ended with status {output.rc} and says:\n{output.words[-2000:]}")
        if not runtime.wait_until(lambda: not holding.jobs(self._node), deadline - time.monotonic(), POLL_SECONDS):
            problems.append(f"the epilog did not end within {self._seconds} seconds")
        return problems

    def _options(self) -> List[str]:
        options = [f"--job-name={self._name}", f"--nodelist={self._node.name}", f"--partition={self._partition}"]
        options += ["--nodes=1", "--ntasks=1", f"--time={self._seconds // 60 + 1}"]
        return options + [
            f"--{key}={value}" for key, value in (("account", self._account), ("mem", self._memory)) if value
        ]

    def end_job(self) -> None:
        if self._submitted:
            holding.cancel_jobs(self._node)

    def resume(self) -> None:
        """With the former scripts back, lift a drain that the new ones caused, or put back one that we lifted."""
        node = self._node.again()
        if self._node.is_drained and not node.is_drained:
            programs.update_nodes(node.name, "drain", self._node.reason, node.conf)
        elif node.is_drained_by_scripts and self._was_untried:
            raise HpcError("an interrupted run left scripts here that no job has passed; run again with working ones")
        elif node.is_drained_by_scripts:
            self._lift_drain()

    def _lift_drain(self) -> None:
        node = self._node.again()
        if not node.is_drained_by_scripts:
            return
        if node.reason != "Epilog error" and "runinjob" in ",".join(node.settings("prologflags")).lower():
            _restart_slurmd(node)
        programs.update_nodes(node.name, "resume", conf=node.conf)
        # A resumed node counts as not responding, and takes no job, until the controller has pinged it.
        runtime.wait_until(partial(candidate.responds, node), RENEW_SECONDS, POLL_SECONDS)
        node = node.again()
        if node.is_drained:
            raise HpcError(f"it is {node.slurm_state} again ({node.reason})")


def _restart_slurmd(node: Candidate) -> None:
    """Under PrologFlags=RunInJob, slurmd reports a failed prolog anew every 15 seconds, which drains the node."""
    former = processes.daemons_in_unit()
    if not former:
        raise HpcError(f"under PrologFlags=RunInJob, slurmd must restart first, and {UNIT} does not run it")
    systemctl.do("restart", "--no-block", UNIT)
    # Those reports also keep it from ending, until systemd loses patience.
    runtime.wait_until(lambda: not former & processes.daemons_in_unit(), STOP_SECONDS)
    for pid in former & processes.daemons_in_unit():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    systemctl.do("start", UNIT)
    ping = partial(programs.ping_slurmd, node.conf)
    if not runtime.wait_until(lambda: not programs.why_silent(ping), MARGIN_SECONDS, POLL_SECONDS):
        ping()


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
