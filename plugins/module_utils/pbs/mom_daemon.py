# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Having a MoM run on its files. A job that lives through a restart loses its exit status, so none is made to."""

import re
import signal
import time
from typing import Collection, List

from .. import runtime
from ..errors import HpcError
from ..runtime import Marker
from ..systemd import restart, systemctl
from . import daemons, logs
from .daemons import MOM
from .mom_program import Program
from .table import TORQUE

#: OpenPBS's MoM can end just after its fork, and at a HUP.
SETTLE_SECONDS = 2


class MomDaemon:
    def __init__(self, program: Program, unit: str, seconds: float) -> None:
        self.program, self.home, self.unit, self.seconds = program, program.home, unit, seconds
        self.restarted = False

    @property
    def pid(self) -> int:
        return MOM.pid(self.home)

    @property
    def is_busy(self) -> bool:
        return bool(self.pid and daemons.jobs(self.home))

    @property
    def outdated(self) -> Marker:
        """Set while this process needs a restart. Any restart makes it void."""
        return Marker(f"outdated-pbs_mom-{self.pid}")

    def deliver(self, needs_restart: bool, keys: Collection[str] = ()) -> None:
        """Fails if the MoM objects to a line of one of the ``keys``."""
        start, marker = logs.mark(self.program.logs), self.outdated
        if self.pid and needs_restart:
            marker.set()
        if self.pid and (self.is_busy or not needs_restart):
            MOM.tell(self.home, signal.SIGHUP)
            runtime.wait_until(lambda: logs.since(self.program.logs, start) or not self.pid, 15)
        else:
            self.restarted = bool(self.pid)
            self._start()
            marker.clear()
        time.sleep(SETTLE_SECONDS)
        said = [line.split(";", 2)[-1] for line in logs.since(self.program.logs, start)]
        if not self.pid:
            raise HpcError(f"it did not stay up. Its log says: {'; '.join(said[-4:]) or 'nothing'}")
        complaints = _complaints(said, keys)
        if complaints:
            raise HpcError(f"its log says: {'; '.join(complaints)}")

    def _start(self) -> None:
        if self.program.flavor == TORQUE:
            restart.start(self.unit, restart.Watch(seconds=self.seconds, settle=0))
        else:
            MOM.stop(self.home, self.seconds)
            daemons.start_missing(self.unit, self.home, self.seconds)
        runtime.wait_until(lambda: self.pid or not systemctl.state(self.unit).active, min(self.seconds, 30))

    def stop_if_idle(self) -> None:
        if self.program.flavor == TORQUE and not self.is_busy:
            systemctl.do("stop", "--", self.unit, seconds=self.seconds)
        elif not self.is_busy:
            MOM.stop(self.home, self.seconds)


def _complaints(said: List[str], keys: Collection[str]) -> List[str]:
    """Torque's MoM ignores a line that it cannot use, and only logs that."""
    found = ((line, re.search(r"special command (?:name )?(\S+) (?:not found|failed)", line)) for line in said)
    return [line for line, match in found if match and f"${match.group(1).lower()}" in keys]
