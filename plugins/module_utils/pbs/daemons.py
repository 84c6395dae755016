# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""PBS's daemons on this host. OpenPBS has one unit for all of them, which stays active while any is dead."""

import contextlib
import os
import re
import signal
from typing import List, NamedTuple

from .. import commands, runtime
from ..errors import HpcError
from ..systemd import systemctl
from .client import pbs_conf


class Daemon(NamedTuple):
    name: str
    lock: str
    #: Its setting in OpenPBS's pbs.conf.
    switch: str

    def pid(self, home: str) -> int:
        """0 unless it runs. The lock file outlives it."""
        with contextlib.suppress(OSError, IndexError):
            with open(f"{home}/{self.lock}", encoding="ascii", errors="replace") as handle:
                pid = int(re.findall(r"[0-9]+", handle.read())[0])
            with open(f"/proc/{pid}/stat", encoding="utf-8", errors="replace") as handle:
                name, _sign, rest = handle.read().rpartition(") ")
            return pid if self.name in name and not rest.startswith("Z") else 0
        return 0

    def tell(self, home: str, number: int) -> bool:
        pid = self.pid(home)
        if pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        return bool(pid)

    def stop(self, home: str, seconds: float) -> None:
        """A MoM kills its jobs at TERM, and leaves them at INT. A server's TERM is ``qterm -t quick``."""
        pid = self.pid(home)
        self.tell(home, signal.SIGINT if self == MOM else signal.SIGTERM)
        if pid and not runtime.wait_until(lambda: not os.path.exists(f"/proc/{pid}/exe"), seconds):
            raise HpcError(f"{self.name} did not stop within {seconds:g} seconds")


SERVER = Daemon("pbs_server", "server_priv/server.lock", "PBS_START_SERVER")
SCHED = Daemon("pbs_sched", "sched_priv/sched.lock", "PBS_START_SCHED")
COMM = Daemon("pbs_comm", "server_priv/comm.lock", "PBS_START_COMM")
MOM = Daemon("pbs_mom", "mom_priv/mom.lock", "PBS_START_MOM")


def dead(home: str, *wanted: Daemon) -> List[str]:
    """Those of OpenPBS's daemons that this host is to run, and that do not."""
    conf = pbs_conf()
    return [each.name for each in wanted if conf.get(each.switch, "0") != "0" and not each.pid(home)]


def jobs(home: str) -> List[str]:
    """The jobs of this host's MoM, suspended ones included."""
    with contextlib.suppress(FileNotFoundError):
        return sorted(name[:-3] for name in os.listdir(f"{home}/mom_priv/jobs") if name.endswith(".JB"))
    return []


def start_missing(unit: str, home: str, seconds: float) -> None:
    """OpenPBS's reload starts what does not run. It would start a MoM so that it kills the jobs which it finds."""
    is_active = systemctl.state(unit).active
    if is_active and dead(home, MOM) and jobs(home):
        prefix = pbs_conf().get("PBS_EXEC", "")
        script = '[ ! -f "$0/lib/init.d/limits.pbs_mom" ] || . "$0/lib/init.d/limits.pbs_mom"; "$0/sbin/pbs_mom" -p'
        commands.check(["systemd-run", "--scope", "--quiet", "/bin/bash", "-c", script, prefix], seconds)
        runtime.wait_until(lambda: MOM.pid(home), seconds)
    try:
        _reload_or_start(unit, is_active, seconds)
    except commands.TimedOut:
        # The next start would wait behind this one. The unit's other processes, and so its jobs, are spared.
        systemctl.run("kill", "--kill-who=control", "--signal=KILL", "--", unit)
        raise


def _reload_or_start(unit: str, is_active: bool, seconds: float) -> None:
    # A unit whose last process has just ended is about to be inactive, and fails the reload.
    if not is_active or systemctl.run("reload", "--", unit, seconds=seconds).rc != 0:
        runtime.wait_until(lambda: systemctl.state(unit).get("ActiveState") != "deactivating", seconds)
        systemctl.run("reset-failed", "--", unit)
        systemctl.do("reload-or-restart", "--", unit, seconds=seconds)
