# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The trial: a job that does nothing, through sbatch and srun, as an ordinary user, on one node of each kind."""

import grp
import math
import os
import re
import shlex
import signal
import time
from typing import Any, Dict, Iterable, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ... import commands
from ...errors import HpcError
from .. import programs
from . import state
from .state import Cluster

RAN, WAITED, TURNED_AWAY, FAILED = "ran", "waited", "turned away", "failed"
#: The batch job ran, and srun by itself did not. A site may forbid that, or have a firewall in its way.
BATCH_ONLY = "batch only"
NAME = "batchyard-trial"
MOST_KINDS = 8
START_SECONDS = 15
POLL_SECONDS = 0.25
#: Where no user is named. Unlike root it meets the permissions that users meet.
ANYONE = "nobody"
#: The reasons of a job that only lacks room.
NO_ROOM = re.compile(r"None|Resources|Priority|ReqNodeNotAvail.*|Nodes_required.*|Reservation|BeginTime|Prolog|.*Grp.*")
BUSY = re.compile(r"(?i)nodes are busy|immediate execution impossible|temporarily|required node not available")
#: What sbatch says to a user whom the site does not know, which is no sign that real users are turned away.
UNKNOWN_USER = re.compile(r"(?i)invalid account|group not permitted|invalid qos|runuser: ")


class Place(NamedTuple):
    node: str
    partition: str
    kind: str
    has_room: bool
    options: List[str]
    groups: str = "ALL"


class Outcome(NamedTuple):
    node: str
    partition: str
    kind: str
    result: str
    user: str
    words: str = ""


def places(cluster: Cluster, names: Iterable[str], partition: str) -> List[Place]:
    """The best node of each kind. Of equals, that is the first of ``names``."""
    best: Dict[str, Place] = {}
    for name in names:
        place = _place(cluster, name, partition)
        if place and (place.kind not in best or place.has_room > best[place.kind].has_room):
            best[place.kind] = place
    return list(best.values())[:MOST_KINDS]


def _place(cluster: Cluster, name: str, wanted: str) -> Optional[Place]:
    node = cluster.nodes.get(name)
    if not node or not state.takes_jobs(node):
        return None
    rows = cluster.partitions_up(name)
    if not rows:
        return None
    row = max(rows, key=lambda r: (r["PartitionName"] == wanted, r["Default"] == "YES", r["AllowGroups"] == "ALL"))
    used, cpus = (int(node.fields.get(key, 0)) for key in ("CPUAlloc", "CPUTot"))
    options = [f"--nodelist={name}", f"--partition={row['PartitionName']}"]
    # By default a job may ask for all of a node's memory.
    memory = min(64, int(node.fields.get("RealMemory", 64)))
    options += [f"--mem={memory}M"] if used and int(node.fields.get("AllocMem", 0)) else []
    has_room = used < int(node.fields.get("CPUEfctv", cpus))
    return Place(name, row["PartitionName"], state.kind(node), has_room, options, row["AllowGroups"])


def problems(before: Sequence[Outcome], after: Sequence[Outcome]) -> List[Outcome]:
    """The outcomes that the change is to blame for."""
    broken = {each.kind for each in before if each.result == FAILED}
    if before and all(each.result == FAILED for each in before):
        broken |= {each.kind for each in after}
    accepted = {each.partition for each in before if each.result != TURNED_AWAY}
    if accepted and all(each.result == TURNED_AWAY for each in after):
        accepted |= {each.partition for each in after}
    srun_worked = any(each.result == RAN for each in before)
    never = {each.kind for each in before if each.result in (BATCH_ONLY, FAILED)}
    return [
        each
        for each in after
        if (each.result == FAILED and each.kind not in broken)
        or (each.result == BATCH_ONLY and srun_worked and each.kind not in never)
        or (each.result == TURNED_AWAY and each.partition in accepted)
    ]


def verdict(
    job: Mapping[str, str], waited: float, has_room: bool, patience: int, seconds: int
) -> Optional[Tuple[str, str]]:
    """A batch job's result and words, or None while it goes on. ``patience`` is for its start, ``seconds`` its end."""
    status, reason = job["JobState"], job["Reason"]
    if status == "PENDING" and not NO_ROOM.fullmatch(reason):
        result = FAILED if re.search(r"(?i)requeued|launch", reason) else TURNED_AWAY
        return result, f"the batch job is pending for good ({reason})"
    if status == "PENDING" and (waited > patience or not (has_room or reason == "None")):
        return WAITED, f"it was still pending after {patience} seconds ({reason})" if has_room else ""
    if status == "COMPLETED":
        return RAN, ""
    if status not in ("PENDING", "CONFIGURING", "RUNNING", "COMPLETING"):
        return FAILED, f"the batch job ended as {status}, with exit code {job['ExitCode']}"
    return (FAILED, f"the batch job is {status} after {seconds} seconds") if waited > seconds else None


class Trial:
    """``settings`` has ``user``, ``account``, ``options`` and ``timeout``. ``before`` has the earlier outcomes.

    With a ``command``, the job runs that, on a node that is known to be empty.
    """

    def __init__(
        self, conf: str, settings: Mapping[str, Any], before: Sequence[Outcome], more_options: Sequence[str]
    ) -> None:
        self._conf, self._seconds = conf, settings["timeout"]
        command = settings.get("command")
        self._command = ["/bin/sh", "-c", command] if command else ["/bin/true"]
        self._minutes: int = math.ceil(self._seconds / 60) if command else 1
        self._patience: int = self._seconds if command else START_SECONDS
        self._open_to_anyone = {each.partition for each in before if each.user == ANYONE and each.result != TURNED_AWAY}
        self._users = [settings["user"]] if settings["user"] else [ANYONE, "root"]
        self._options = [f"--account={settings['account']}"] if settings["account"] else []
        self._options += [*more_options, *settings["options"]]

    def run(self, place: Place) -> Outcome:
        options = [f"--job-name={NAME}", "--nodes=1", "--ntasks=1", "--chdir=/", *place.options]
        options += [f"--time={self._minutes}", *self._options]
        step = "--wrap=" + " ".join(map(shlex.quote, [programs.program("srun"), *self._command]))
        for user in self._users:
            output = self._as(user, "sbatch", "--parsable", "--no-requeue", "--output=/dev/null", *options, step)
            if output.rc == 0 or not self._root_will_do(place, output.words):
                break
        outcome = Outcome(place.node, place.partition, place.kind, RAN, user)
        job = re.findall(r"(?m)^\d+", output.stdout)
        if output.rc != 0 or not job:
            return outcome._replace(result=TURNED_AWAY, words=_last(output))
        try:
            outcome = self._follow(job[-1], place.has_room, outcome)
        finally:
            programs.cancel(job[-1], self._conf)
        return self._interactive(options, outcome) if outcome.result in (RAN, FAILED) else outcome

    def _root_will_do(self, place: Place, refusal: str) -> bool:
        """Root gets past most rules, so it must not hide that the change has locked users out."""
        if place.partition not in self._open_to_anyone:
            return True
        return bool(UNKNOWN_USER.search(refusal)) and any(map(_is_group, place.groups.split(",")))

    def _as(self, user: str, name: str, *arguments: str) -> commands.Output:
        # A job inherits SLURM_CONF, and a node may keep its slurm.conf elsewhere.
        conf = None if self._conf in programs.CONFIGURATIONS[:1] else self._conf
        other = user if os.geteuid() == 0 else ""
        try:
            return programs.run_as(other, name, *arguments, conf=conf, seconds=self._seconds)
        except commands.TimedOut:
            return commands.Output(-signal.SIGKILL, "", f"{name} did not end within {self._seconds} seconds")

    def _follow(self, job: str, has_room: bool, outcome: Outcome) -> Outcome:
        began, raised = time.monotonic(), False
        while True:
            record = programs.ask("scontrol", "--oneliner", "show", "job", job, conf=self._conf)
            fields = dict(re.findall(r" (JobState|Reason|ExitCode)=(\S*)", record))
            ended = verdict(fields, time.monotonic() - began, has_room, self._patience, self._seconds)
            if ended:
                return outcome._replace(result=ended[0], words=ended[1])
            if (fields["JobState"], fields["Reason"]) == ("PENDING", "Priority") and not raised:
                raised = True
                programs.run("scontrol", "update", f"jobid={job}", "priority=2000000000", conf=self._conf)
            time.sleep(POLL_SECONDS)

    def _interactive(self, options: List[str], outcome: Outcome) -> Outcome:
        """srun takes other paths through Slurm, and also tells why a batch job failed."""
        command = ["/bin/true"] if outcome.result == RAN else self._command
        output = self._as(outcome.user, "srun", "--immediate=5", *options, *command)
        if output.rc == -signal.SIGKILL:  # Its allocation would keep the node until the time limit.
            programs.run("scancel", f"--name={NAME}", f"--nodelist={outcome.node}", conf=self._conf)
        output = output._replace(stderr=output.stdout + output.stderr)
        if output.rc == 0 or BUSY.search(output.words):
            return outcome
        result = BATCH_ONLY if outcome.result == RAN else FAILED
        return outcome._replace(result=result, words="; ".join(filter(None, [outcome.words, _last(output)])))


def _is_group(name: str) -> bool:
    try:
        return name == "ALL" or name.isdigit() or bool(grp.getgrnam(name))
    except KeyError:
        return False


def _last(output: commands.Output) -> str:
    return "; ".join(list(dict.fromkeys(output.words.splitlines()))[-4:])


def run_all(trial: Trial, chosen: Sequence[Place]) -> List[Outcome]:
    outcomes = []
    for place in chosen:
        try:
            outcomes.append(trial.run(place))
        except HpcError as error:
            outcomes.append(Outcome(place.node, place.partition, place.kind, FAILED, "", str(error)))
    return outcomes
