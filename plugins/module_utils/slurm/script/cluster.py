# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What slurm_script asks of Slurm's own commands."""

import os
import re
import socket
from typing import Dict, List, NamedTuple, Optional

from ... import commands
from ...errors import HpcError
from . import retiring

SECONDS = 30
IDLE, BUSY, UNAVAILABLE, NO_SLURMD = "idle", "busy", "unavailable", "no_slurmd"
# Any other state, or one with a suffix such as * (not responding), takes no job now.
STATES = {"idle": IDLE, "mixed": BUSY, "allocated": BUSY, "completing": BUSY, "planned": BUSY}
DIRECTORIES = ("/usr/bin", "/usr/local/bin", "/opt/slurm/bin")
CONFIGURATIONS = ("/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/usr/local/etc/slurm.conf")
SCRIPT_SETTING = re.compile(r"^(?:Task)?(?:Pro|Epi)log(?:Slurmctld)?(?:\[\d+\])? *= (/.*)$", re.MULTILINE)


class Node(NamedTuple):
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


def program(name: str) -> str:
    path = commands.find(name) or commands.find(name, DIRECTORIES)
    if not path:
        raise HpcError(f"{name} is not installed")
    return path


def ask(name: str, *arguments: str) -> str:
    return commands.check([program(name), *arguments], seconds=SECONDS)


def is_in_use() -> bool:
    """Whether this host has a Slurm configuration, its own or the controller's."""
    return bool(retiring.daemons()) or any(map(os.path.exists, CONFIGURATIONS))


def configured_paths() -> Optional[List[str]]:
    """The script paths and patterns that the controller has loaded, or None if it cannot be asked."""
    try:
        return [value.strip() for value in SCRIPT_SETTING.findall(ask("scontrol", "show", "config"))]
    except HpcError:
        return None


def log_file() -> str:
    found = re.search(r"^Slurmd Logfile *= (/.*)$", ask("scontrol", "show", "slurmd"), re.MULTILINE)
    return found.group(1) if found else ""


def this_node() -> Node:
    """This host as Slurm sees it. Without a slurmd the commands are not tried, as they may wait long."""
    name = socket.gethostname().partition(".")[0]
    if not retiring.daemons():
        return Node(name, NO_SLURMD, reason="slurmd is not running")
    state_on_failure = NO_SLURMD
    try:
        ask("scontrol", "show", "slurmd")
        state_on_failure = UNAVAILABLE
        return node([*ask("scontrol", "show", "aliases", name).split(), name][0])
    except HpcError as error:
        return Node(name, state_on_failure, reason=str(error))


def node(name: str) -> Node:
    return parse_node(name, ask("sinfo", "--noheader", "--all", "--Node", f"--nodes={name}", "--format=%P|%a|%T|%E"))


def parse_node(name: str, listing: str) -> Node:
    rows = [line.split("|", 3) for line in listing.splitlines() if line.count("|") >= 3]
    if not rows:
        return Node(name, UNAVAILABLE, reason="it is in no partition")
    partition, availability, state, reason = min(rows, key=lambda row: (row[1] != "up", not row[0].endswith("*")))
    # A resumed node can keep its reason for a while.
    reason = "" if reason == "none" or state in STATES else reason
    if availability != "up":
        return Node(name, UNAVAILABLE, state, reason or "none of its partitions is up")
    return Node(name, STATES.get(state.rstrip("+-"), UNAVAILABLE), state, reason, partition.rstrip("*"))


def jobs_named(name: str) -> List[str]:
    """The ids of the jobs that wait, run or are completing, which lasts until the epilog has ended."""
    return ask("squeue", "--noheader", "--all", f"--name={name}", "--format=%i").split()
