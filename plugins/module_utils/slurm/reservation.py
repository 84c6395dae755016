# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Holding nodes for test jobs by a reservation. Unlike a drain, it has an end, should the run be killed."""

import re
from typing import List, Optional

from .. import hostlist
from ..errors import HpcError
from . import programs

# IGNORE_JOBS lets running jobs go on. MAINT may overlap other reservations, and keeps their jobs off too.
FLAGS = "Flags=MAINT,IGNORE_JOBS"
#: With a node's name, a canary's job and reservation. It never varies, so a run takes over what a killed one left.
CANARY = "batchyard-canary-"


def hold(name: str, nodes: str, user: str, seconds: int, conf: Optional[str] = None) -> None:
    """For that long from now, start on the nodes of a host list only that user's jobs with ``--reservation=NAME``.

    It renews a reservation that has the name, or raises in Slurm's words. Meanwhile Slurm adds MAINTENANCE and RESERVED
    to the nodes' states, which sinfo shows as ``maint`` or with a ``$``.
    """
    settings = [f"ReservationName={name}", f"Nodes={nodes}", f"Users={user or 'root'}", f"EndTime=now+{seconds}"]
    if programs.run("scontrol", "update", *settings, conf=conf).rc != 0:
        programs.ask("scontrol", "create", "reservation", *settings, "StartTime=now", FLAGS, conf=conf)


def nodes(name: str, conf: Optional[str] = None) -> Optional[List[str]]:
    """Those that it holds, or None if there is no such reservation."""
    listing = programs.ask("scontrol", "--oneliner", "show", "reservations", conf=conf)
    found = re.search(rf"(?m)^ReservationName={re.escape(name)} .*? Nodes=(\S*)", listing)
    return hostlist.expand(found.group(1).replace("(null)", "")) if found else None


def release(name: str, conf: Optional[str] = None) -> None:
    """End the hold, if there is one. Slurm refuses while a job waits or runs in it, so cancel those first."""
    output = programs.run("scontrol", "delete", f"ReservationName={name}", conf=conf)
    if output.rc != 0 and "Requested reservation is invalid" not in output.words:
        raise HpcError(
            f"the reservation {name} stays ({output.words}). End it with: scontrol delete reservation={name}"
        )
