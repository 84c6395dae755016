# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""This host as a place for a test job: its state in Slurm, and when it has room."""

import os
import re
import socket
from typing import Dict, List, NamedTuple, Optional

from ... import hostlist, runtime
from ...errors import HpcError
from .. import processes, programs
from ..conf import includes, text

IDLE, BUSY, UNAVAILABLE = "idle", "busy", "unavailable"
NO_SLURMD, NO_CONTROLLER, UNKNOWN = "no_slurmd", "no_controller", "unknown"
# Any other state, or one with a suffix such as * (not responding), takes no job now.
STATES = {
    **dict.fromkeys(("idle", "reserved", "maint"), IDLE),
    **dict.fromkeys(("mixed", "allocated", "completing", "planned"), BUSY),
}
SCRIPT_REASONS = ("Prolog error", "Epilog error", "Prolog/Epilog failure")
FETCHED = "/run/slurm/conf/slurm.conf"
#: The megabytes that a test job needs, and the most that it asks for, beside other jobs.
LEAST_MEMORY, MOST_MEMORY = 100, 256


class Candidate(NamedTuple):
    name: str
    state: str
    #: Slurm's own word for the state, and its reason.
    slurm_state: str = ""
    reason: str = ""
    #: One that is up and holds the node, the default one if possible.
    partition: str = ""
    #: The slurm.conf that slurmd reads, or None if Slurm's commands find the same one by themselves.
    conf: Optional[str] = None

    @property
    def takes_jobs(self) -> bool:
        return self.state in (IDLE, BUSY)

    @property
    def is_only_silent(self) -> bool:
        """Whether it would take jobs, had it answered the controller's last call."""
        return self.slurm_state.endswith("*") and self.slurm_state[:-1] in STATES and bool(self.partition)

    @property
    def is_drained(self) -> bool:
        return self.slurm_state.startswith(("drain", "down", "fail"))

    @property
    def is_drained_by_scripts(self) -> bool:
        return self.is_drained and self.reason.startswith(SCRIPT_REASONS)

    @property
    def detail(self) -> str:
        return ": ".join(filter(None, (self.slurm_state, self.reason)))

    def again(self) -> "Candidate":
        return parse_node(self.name, programs.node_in_partitions(self.name, self.conf))._replace(conf=self.conf)

    def settings(self, *keys: str) -> List[str]:
        """What slurmd's file gives for these keys, which are in lower case."""
        lines = includes.load(self.conf or next(filter(os.path.exists, programs.CONFIGURATIONS), FETCHED))
        return [value for key in keys for value in text.values(lines, key)]


class Room(NamedTuple):
    #: Until a test job can start, by the time limits of the jobs there. None if they have none.
    seconds: Optional[int]
    #: What that job must ask for, in megabytes, since by default it may get all of the node's. 0 leaves it unsaid.
    memory: int = 0


def _option(name: str) -> str:
    """The value of an option of the running slurmd."""
    words = "".join(processes.read(f"{daemon}/cmdline") for daemon in processes.daemons()[:1])
    # A short one may follow others that take no value, as in -Df.
    spelt = name if name.startswith("--") else f"-[bcDMsvZ]*{name[1]}"
    return str(["", *re.findall(rf"\0{spelt}[\0=]?([^\0]+)", words)][-1])


def conf_of_slurmd() -> Optional[str]:
    """Commands prefer /etc/slurm/slurm.conf, even where slurmd fetches its configuration or is given another file."""
    if _option("--conf-server"):
        return FETCHED
    variables = (
        each for daemon in processes.daemons()[:1] for each in processes.environment(int(daemon.split("/")[-1]))
    )
    given = [each.partition("=")[2] for each in variables if each.startswith("SLURM_CONF=")]
    return next(filter(os.path.isabs, [_option("-f"), *given]), None)


def this_node(untried: bool = False) -> Candidate:
    """This host as Slurm sees it. With ``untried`` scripts here, a drain that scripts caused is ours to lift."""
    node = Candidate(socket.gethostname().partition(".")[0], UNKNOWN, conf=conf_of_slurmd())
    # In these cases the other commands are not tried, as they wait long.
    if not processes.daemons():
        return node._replace(state=NO_SLURMD, reason="slurmd is not running")
    if node.conf == FETCHED and not os.path.exists(FETCHED):
        return node._replace(state=NO_CONTROLLER, reason="slurmd has not got its configuration from a controller")
    try:
        if set(re.findall(r" is (UP|DOWN)", programs.run("scontrol", "ping", conf=node.conf).stdout)) == {"DOWN"}:
            return node._replace(state=NO_CONTROLLER, reason="no controller answers")
        node = node._replace(name=_option("-N") or programs.node_name(node.name, node.conf)).again()
        if untried and node.partition and node.is_drained_by_scripts and "*" not in node.slurm_state:
            node = node._replace(state=IDLE if node.slurm_state.startswith("drained") else BUSY)
        if node.takes_jobs and re.search(r"^maint|\$", node.slurm_state) and _is_in_maintenance(node):
            return node._replace(state=UNAVAILABLE, reason="it is reserved for maintenance")
        if node.takes_jobs:
            programs.ping_slurmd(node.conf)
        return node
    except HpcError as error:
        return Candidate(node.name, UNKNOWN, reason=str(error), conf=node.conf)


def once_called(untried: bool, seconds: int) -> Candidate:
    """A node whose key or slurmd was just fixed stays silent until the next call, at each third of SlurmdTimeout."""
    node = this_node(untried)
    if node.is_only_silent and runtime.wait_until(lambda: not this_node(untried).is_only_silent, seconds, interval=2):
        return this_node(untried)
    return node


def parse_node(name: str, listing: str) -> Candidate:
    rows = [line.split("|", 3) for line in listing.splitlines() if line.count("|") >= 3]
    if not rows:
        return Candidate(name, UNAVAILABLE, reason="it is in no partition")
    partition, availability, state, reason = min(rows, key=lambda row: (row[1] != "up", not row[0].endswith("*")))
    ours = STATES.get(state.rstrip("+-$"), UNAVAILABLE)
    # A resumed node can keep its reason for a while.
    reason = "" if reason == "none" or ours != UNAVAILABLE else reason
    if availability != "up":
        return Candidate(name, UNAVAILABLE, state, reason or "none of its partitions is up")
    return Candidate(name, ours, state, reason, partition.rstrip("*"))


def _records(node: Candidate, *what: str) -> List[Dict[str, str]]:
    listing = programs.ask("scontrol", "--all", "--oneliner", "show", *what, conf=node.conf)
    # Free text, such as a reason, comes last, so the first value of a key counts.
    return [dict(reversed(re.findall(r"(\w+)=(\S*)", line))) for line in listing.splitlines()]


def responds(node: Candidate) -> bool:
    """In sinfo, the mark of a hold hides that of a node which does not respond."""
    return not re.search(r"NOT_RESPONDING|\*", _records(node, "node", node.name)[0]["State"])


def _is_in_maintenance(node: Candidate) -> bool:
    """Whether the site holds the node, and not an interrupted run of ours."""
    return any(
        node.name in hostlist.expand(each["Nodes"]) and not each["ReservationName"].startswith("batchyard-")
        for each in _records(node, "reservation")
        if each.get("State") == "ACTIVE" and "MAINT" in each["Flags"]
    )


def time_left(node: Candidate) -> List[Optional[int]]:
    """For each job on the node, the seconds to its time limit, if it has one."""
    listing = programs.ask("squeue", "--noheader", "--all", f"--nodelist={node.name}", "--format=%t %L", conf=node.conf)
    return [1 if line.startswith("CG ") else _seconds(line.split()[-1]) for line in listing.splitlines()]


def _seconds(left: str) -> Optional[int]:
    if not left[0].isdigit():
        # squeue says INVALID of a job that is over its limit.
        return 1 if left == "INVALID" else None
    parts = reversed(re.split("[-:]", left))
    return max(1, sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400))))


def room(node: Candidate, partition: str) -> Room:
    if node.state == IDLE:
        return Room(0)
    # A partition that is not there is for the submission to refuse.
    rules = [each for each in _records(node, "partition") if each.get("PartitionName") == (partition or node.partition)]
    return judge_room(_records(node, "node", node.name)[0], rules[0] if rules else {}, time_left(node))


def judge_room(record: Dict[str, str], partition: Dict[str, str], left: List[Optional[int]]) -> Room:
    """From scontrol's records of the node and the test job's partition, and the time that each job there has left."""
    if not left:
        return Room(0)
    limits = [seconds for seconds in left if seconds]
    shares = partition.get("OverSubscribe", "")
    owned = any(record.get(key, "N/A") != "N/A" for key in ("Owner", "MCS_label"))
    if owned or shares == "EXCLUSIVE" or partition.get("ExclusiveUser") == "YES":
        return Room(max(limits) if limits == left else None)
    has_cpu = int(record["CPUAlloc"]) < int(record.get("CPUEfctv", record["CPUTot"])) or shares.startswith("FORCE")
    taken = int(record["AllocMem"])
    memory = int(record["RealMemory"]) - int(record.get("MemSpecLimit", 0)) - taken
    if has_cpu and (memory >= LEAST_MEMORY or not taken) and "COMPLETING" not in record["State"]:
        return Room(0, min(memory, MOST_MEMORY) if taken else 0)
    return Room(min(limits, default=None))
