# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Whether a unit must restart; starting it, watching it stay up, and going back to how it was."""

import hashlib
import os
import time
from typing import Callable, List, NamedTuple, Optional, Sequence, Tuple

from ..errors import HpcError
from ..runtime import Marker
from . import dependents, systemctl
from .systemctl import State

POLL_SECONDS = 0.25
NOTHING, RELOAD, RESTART = "none", "reconfigure", "restart"


class Watch(NamedTuple):
    """When a start counts as a success."""

    #: Returns why the daemon is not ready yet, or nothing once it is. Raising HpcError gives up at once.
    ready: Optional[Callable[[], Optional[str]]] = None
    #: The time limit for ``systemctl restart`` and ``ready`` together.
    seconds: float = 120
    #: How long it must stay up. The wait for ``ready`` counts.
    settle: float = 1
    #: Follows "start UNIT" in a failure, where the daemon's own words leave out the likely cause.
    hint: str = ""
    #: Returns what a unit's daemon has complained of since a time. That is quoted in place of the journal.
    complaints: Optional[Callable[[str, float], List[str]]] = None
    #: Whether ``ready`` also holds for the former settings, so that an undo must wait for it.
    ready_after_undo: bool = True


def choose(unit: str, needs: str, unhealthy: str, stale: bool) -> Tuple[str, str]:
    """For a unit that runs: restart, reload or nothing, and the reason if no changed file shows it.

    ``needs`` is what this run's changes ask for. ``stale`` says that an earlier change has not reached the process.
    """
    if unhealthy or needs == RESTART:
        return RESTART, unhealthy
    return (RESTART, f"{unit} has not been restarted since its settings changed") if stale else (needs, "")


def owed(unit: str) -> Marker:
    """The marker that makes the next run restart a unit, such as ``slurmd.service``."""
    return Marker(f"restart-{unit}")


def outdated(state: State, path: str = "") -> Marker:
    """The marker of a process that was left running on old settings, or on a former text of one file.

    Any restart makes it void.
    """
    of_file = f"-{hashlib.sha256(os.fsencode(path)).hexdigest()[:8]}" if path else ""
    return Marker(f"outdated-{state.get('InvocationID') or state.name[:230]}{of_file}")


def start(unit: str, watch: Watch, secrets: Sequence[str] = ()) -> None:
    """Start or restart a unit and watch it. A failure gives the exit status and the journal, less the secrets."""
    began, deadline = time.time(), time.monotonic() + watch.seconds
    # Once the start limit is hit, even a repaired unit is refused.
    systemctl.run("reset-failed", "--", unit)
    try:
        output = systemctl.run("restart", "--", unit, seconds=watch.seconds)
        if output.rc != 0:
            raise HpcError(output.words.splitlines()[0].rstrip("."))
        _watch(unit, watch, deadline)
    except HpcError as error:
        raise _explained(error, unit, watch, began, secrets) from error


def reload(unit: str, work: Callable[[], object], watch: Watch) -> None:
    """Have a running daemon read its files by ``work``. A failure is explained as that of a start."""
    began, before = time.time(), systemctl.state(unit)
    try:
        work()
        await_ready(unit, watch, before)
    except HpcError as error:
        raise _explained(error, unit, watch, began) from error


def _explained(error: HpcError, unit: str, watch: Watch, began: float, secrets: Sequence[str] = ()) -> HpcError:
    status = describe(systemctl.state(unit))
    complaints = watch.complaints(unit, began) if watch.complaints else []
    quoted = "".join(f"\n  {line}" for line in complaints or systemctl.journal(unit, began))
    for secret in secrets:
        quoted = quoted.replace(secret, "(hidden)")
    quoted = "\n".join(line[:500] for line in quoted.split("\n"))
    lead = " Its log says:" if complaints else " Its last journal lines:" if quoted else ""
    return HpcError(f"{str(error).rstrip('.')}. {status}.{lead}{quoted}")


def _watch(unit: str, watch: Watch, deadline: float, first: Optional[State] = None) -> None:
    settled = time.monotonic() + watch.settle
    state, waiting = systemctl.state(unit), watch.ready
    first = first or state
    while True:
        if not state.active:
            skipped = "systemd skipped it, because a Condition is not met"
            raise HpcError(skipped if state.skipped else "it did not stay up")
        if state.get("InvocationID") != first.get("InvocationID"):
            raise HpcError("it ended, and systemd started it again")
        problem = waiting() if waiting else None
        if not problem:
            if time.monotonic() >= settled:
                return
            waiting = None
        elif time.monotonic() >= deadline:
            raise HpcError(f"it was not ready within {watch.seconds:g} seconds: {problem.rstrip('.')}")
        time.sleep(POLL_SECONDS)
        state = systemctl.state(unit)


def await_ready(unit: str, watch: Watch, before: Optional[State] = None) -> None:
    """The daemon must answer again, and be the one that systemd had ``before``. A dead one is not waited for."""
    _watch(unit, watch._replace(settle=0), time.monotonic() + watch.seconds, before)
    if not systemctl.state(unit).active:
        raise HpcError("it did not stay up")


def describe(state: State) -> str:
    words = f"{state.name} is {state.get('ActiveState')} ({state.get('SubState')})"
    if state.get("Result"):
        words += f", Result={state.get('Result')}"
    ending = {"1": "exit status", "2": "killed by signal", "3": "dumped core on signal"}.get(state.get("ExecMainCode"))
    return f"{words}, {ending} {state.get('ExecMainStatus')}" if ending else words


class Restart:
    """One unit's start or restart within a plan."""

    def __init__(self, before: State, watch: Watch, secrets: Sequence[str], fulfils: Sequence[Marker] = ()) -> None:
        self.before, self.watch, self.secrets, self.fulfils = before, watch, secrets, fulfils
        triggers = before.names("Triggers") if before.name.endswith(".socket") else []
        served = [state for state in map(systemctl.state, triggers) if state.active]
        self.served = [state.name for state in served]
        self.dependents = [*served, *dependents.active([before, *served])] if before.running else []

    def why_fatal(self, state: State, kill_mode: str = "") -> str:
        """Why this process would not outlive the restart, if so. ``kill_mode`` is the one that the unit will have."""
        modes = [(state, kill_mode), *((each, "") for each in self.dependents)]
        return next(filter(None, (dependents.kills_us(each, mode or each.get("KillMode")) for each, mode in modes)), "")

    def _start(self, watch: Watch) -> None:
        # A socket refuses to start while its service runs.
        for service in self.served:
            systemctl.do("stop", "--", service, seconds=watch.seconds)
        for unit in (self.before.name, *self.served):
            start(unit, watch, self.secrets)

    def do(self) -> None:
        # Only now is it known which KillMode the removal of a file has left.
        is_inside = self.before.running and self.why_fatal(self.before, "control-group")
        fatal = self.why_fatal(systemctl.state(self.before.name)) if is_inside else ""
        if fatal:
            raise HpcError(fatal)
        self._start(self.watch)
        dependents.bring_back(self.dependents, self.watch.seconds)
        for marker in self.fulfils:
            marker.clear()

    def stop(self) -> None:
        systemctl.do("stop", "--", self.before.name, seconds=self.watch.seconds)
        systemctl.run("reset-failed", "--", self.before.name)

    def undo(self) -> None:
        """Runs while the new files are still in place."""
        if not self.before.running:
            systemctl.do("stop", "--", self.before.name, seconds=self.watch.seconds)
            if not self.before.failed:
                systemctl.run("reset-failed", "--", self.before.name)

    def recover(self) -> None:
        """Runs once the old files are back and loaded."""
        if self.before.active:
            watch = self.watch if self.watch.ready_after_undo else self.watch._replace(ready=None)
            now = systemctl.state(self.before.name)
            never_stopped = now.active and now.get("InvocationID") == self.before.get("InvocationID")
            if self.served or not never_stopped:
                self._start(watch)
            else:
                await_ready(self.before.name, watch)
            dependents.bring_back(self.dependents, watch.seconds)
        elif self.before.running:
            # It was still trying to start, so that is all that it goes back to.
            systemctl.run("reset-failed", "--", self.before.name)
            systemctl.do("restart", "--no-block", "--", self.before.name)
