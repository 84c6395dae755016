# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asking oarstat about a job. It succeeds for a job in any state, and lists the former resources of a finished one."""

import re
import shlex
import time
from typing import Callable

from .. import commands
from ..errors import HpcError

MAY_STILL_RUN = ("Waiting", "Hold", "toAckReservation", "toLaunch", "Launching", "Suspended", "Resuming")
#: Each call costs the frontend most of a second, so the pause between two doubles up to this many seconds.
LONGEST_PAUSE = 15


class Job:
    """``command`` is oarstat, with whatever has to come before it."""

    def __init__(self, number: int, command: str, timeout: float) -> None:
        self.number = number
        try:
            self.command = shlex.split(command) or ["oarstat"]
        except ValueError as error:
            raise HpcError(f"oarstat: cannot split {command!r} into words: {error}") from None
        self.timeout = timeout

    def state(self) -> str:
        # The text form, because early releases of OAR 3 print broken JSON.
        answer = self._ask("-s", "-j", str(self.number)).strip()
        if not answer:
            raise HpcError(f"job {self.number} is unknown to OAR")
        match = re.search(rf"^{self.number}: *(\w+)\s*$", answer, re.MULTILINE)
        if not match:
            raise HpcError(f"`{' '.join(self.command)} -s -j {self.number}` gave no state, but {answer[:200]!r}")
        return match.group(1)

    def wait_until_running(self, seconds: float, tell: Callable[[str], None]) -> None:
        """Return once the job runs. ``tell`` hears of each state that is waited in."""
        deadline = time.monotonic() + seconds
        pause, told = 1, ""
        while True:
            state = self.state()
            if state == "Running":
                return
            status = f"job {self.number} is in state {state}"
            if state not in MAY_STILL_RUN:
                raise HpcError(f"{status}: it has no hosts any more")
            if not seconds:
                raise HpcError(f"{status}, not Running; set `wait` to the seconds that it may take to start")
            left = deadline - time.monotonic()
            if left <= 0:
                raise HpcError(f"{status}, not Running, after a wait of {seconds:g} seconds")
            if state != told:
                tell(f"{status}; waiting up to {left:.0f} seconds for it to run")
            time.sleep(min(pause, left))
            pause, told = min(2 * pause, LONGEST_PAUSE), state

    def properties(self) -> str:
        return self._ask("-j", str(self.number), "-p")

    def _ask(self, *arguments: str) -> str:
        argv = [*self.command, *arguments]
        try:
            # oarstat turns into the user oar, whom we cannot kill. The shell is a child that we can stop waiting for.
            output = commands.run(["/bin/sh", "-c", '"$@"; exit', "sh", *argv], cwd=".", seconds=self.timeout)
        except commands.TimedOut:
            raise HpcError(f"`{' '.join(argv)}` did not answer within {self.timeout:g} seconds") from None
        if output.rc != 0:
            raise HpcError(f"`{' '.join(argv)}` failed: {output.words[-1000:]}")
        return output.stdout
