# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Trial jobs: an ordinary user's job is submitted, runs on a chosen node, and its output comes back."""

import contextlib
import os
import pwd
import re
import shlex
import time
import uuid
from typing import Any, Dict, Iterable, List, Mapping, NamedTuple, Optional, Sequence

from .. import values
from ..errors import Findings, HpcError
from . import home, logs, moms
from .client import Client, run_as
from .datatypes import EXECUTION
from .moms import Mom
from .state import Attributes, State, is_reservation
from .table import TORQUE

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "trial": {"type": "bool", "default": True},
    "trial_user": {"type": "str"},
    "trial_options": {"type": "raw"},
    "trial_timeout": {"type": "int", "default": 120},
}
#: FORCED ran by qrun, as the scheduler did not start it. WAITED was only accepted.
RAN, FORCED, WAITED, FAILED, TURNED_AWAY = "ran", "forced", "waited", "failed", "turned away"
NAME = "batchyard-trial"
MOST_KINDS = 8
SCHEDULER_SECONDS = 15
#: A job stays in the state E while its output is copied, and for minutes if that fails.
COPY_SECONDS = 25
MOST_STARTS = 3
POLL_SECONDS = 0.5


class Settings(NamedTuple):
    user: str
    options: List[str]
    timeout: int


class Outcome(NamedTuple):
    #: One MoM, two joined by +, or none for a job that was only submitted.
    node: str
    result: str
    user: str
    words: str = ""

    @property
    def is_bad(self) -> bool:
        return self.result in (FAILED, TURNED_AWAY)

    @property
    def has_run(self) -> bool:
        return self.result in (RAN, FORCED)

    @property
    def has_started(self) -> bool:
        """Whether it got past the prologue and the hooks, even if its output was then lost."""
        return self.has_run or self.words.startswith(_NO_OUTPUT)

    def __str__(self) -> str:
        said = {
            RAN: "ran, and its output came back",
            FORCED: "ran by qrun, as the scheduler did not start it",
            WAITED: "was accepted" + (", but no job ran, as the node has no room" if self.node else ""),
            FAILED: "failed",
            TURNED_AWAY: "was turned away",
        }[self.result]
        return f"{self.user}'s trial job {said}" + (f": {self.words}" if self.words else "")


def declare(params: Mapping[str, Any], findings: Findings) -> Optional[Settings]:
    """None if trials are off. Needs no host."""
    options = values.command_options(params.get("trial_options") or [], "qsub", "trial_options", findings)
    timeout = values.seconds(params, "trial_timeout", findings) if params.get("trial_timeout") else 120
    is_on = params.get("trial") in (None, "") or params["trial"]
    return Settings(str(params.get("trial_user") or "").strip(), options, timeout) if is_on else None


def account(name: str) -> pwd.struct_passwd:
    """By default whoever became root, or else the first account with a home and a shell. PBS runs no job of root's."""
    if os.geteuid() != 0:
        return pwd.getpwuid(os.geteuid())
    for each in [name] if name else [os.environ.get("SUDO_USER", "")]:
        with contextlib.suppress(KeyError):
            if name or pwd.getpwnam(each).pw_uid:
                return pwd.getpwnam(each)
    if name:
        raise HpcError(f"there is no user {name!r} on this host to submit the trial job")
    people = [each for each in pwd.getpwall() if 1000 <= each.pw_uid < 60000 and each.pw_shell.endswith("sh")]
    return next((each for each in people if os.path.isdir(each.pw_dir)), None) or pwd.getpwnam("nobody")


def on_host(params: Mapping[str, Any], findings: Findings) -> Optional[Settings]:
    """The settings, on a host that will submit the job."""
    settings = declare(params, findings)
    if settings and settings.user and os.geteuid() == 0:
        values.user_id(settings.user, "trial_user", findings)
    return settings


def sample(takers: Iterable[Mom], preferred: Sequence[str] = ()) -> List[str]:
    """One MoM of each kind: one with room, and then one of those preferred."""
    first: Dict[Any, str] = {}
    for mom in sorted(
        (mom for mom in takers if not mom.out), key=lambda mom: (not mom.room, mom.name not in preferred)
    ):
        first.setdefault(mom.kind, mom.name)
    return list(first.values())[:MOST_KINDS]


def blamed(before: Sequence[Outcome], after: Sequence[Outcome], changed: Sequence[str] = ()) -> List[Outcome]:
    """What went wrong through the change. A ``changed`` node must run its job even where none was tried before."""

    def is_blamed(outcome: Outcome) -> bool:
        earlier = [each for each in before if each.node == outcome.node] or before
        if outcome.result == TURNED_AWAY:
            return any(each.result != TURNED_AWAY for each in earlier)
        if any(each.result == FAILED for each in earlier):
            got_further = not outcome.has_started and any(each.has_started for each in earlier)
            return got_further or any(each.has_run for each in earlier)
        return any(each.result != TURNED_AWAY for each in earlier) or outcome.node.partition("+")[0] in changed

    return [each for each in after if each.is_bad and is_blamed(each)]


def purge(client: Client) -> None:
    """A submit host may not purge its trial jobs, and while Torque keeps them they block a queue's deletion."""
    ids = client.select("-N", NAME, "-s", "C") if client.flavor == TORQUE else []
    if ids:
        client.run("qdel", "-p", *ids)


def _queue(state: State) -> Optional[List[str]]:
    """qsub's options for a queue that takes jobs, if there is one."""
    default = state["server"][""].get("default_queue", "")
    if "@" in default or state["queue"].get(default, {}).get("enabled") == "True":
        return []
    for name, queue in state["queue"].items():
        is_open = queue.get("enabled") == "True" and queue.get("from_route_only") != "True"
        if is_open and queue.get("queue_type") == EXECUTION and not is_reservation(state.flavor, name):
            return ["-q", name]
    return None


class _Job:
    def __init__(self, node: str, path: str) -> None:
        self.node, self.path, self.id = node, path, ""
        self.began = self.changed = time.monotonic()
        self.state, self.words, self.is_forced = "", "", False


class Trial:
    """The job runs ``command``. A node whose note starts with ``hold`` is closed for the job's sake."""

    def __init__(self, client: Client, settings: Settings, command: str = "", hold: str = moms.HELD) -> None:
        self._hold = hold
        run = f'said=$(/bin/sh -c {shlex.quote(command)} 2>&1) || {{ echo "$said"; exit 1; }}\n' if command else ""
        self._script = f"#!/bin/sh\n{run}echo {NAME}\n"
        self.client, self.settings, self.is_torque = client, settings, client.flavor == TORQUE
        found = account(settings.user)
        self.user, self.directory = found.pw_name, found.pw_dir if os.path.isdir(found.pw_dir) else "/tmp"

    def submit_only(self) -> List[Outcome]:
        """A job for tomorrow shows whether it is held at once. Nothing, where no queue takes jobs."""
        try:
            queue = _queue(self.client.state())
        except HpcError as error:
            return [Outcome("", TURNED_AWAY, self.user, str(error))]
        if queue is None:
            return []
        job, later = _Job("", "/dev/null"), time.strftime("%Y%m%d%H%M", time.localtime(time.time() + 86400))
        refusal = self._submit(job, [*queue, "-a", later])
        if refusal:
            return [refusal]
        held = next(iter(self.client.jobs([job.id], self.user).values()), None)
        self._delete([job.id])
        words = "qsub printed an id, but the server has no such job" if held is None else _why_stuck(held)
        return [Outcome("", FAILED if words else WAITED, self.user, words)]

    def run(self, nodes: Sequence[str]) -> List[Outcome]:
        """A job on each of the nodes that has room, all at once."""
        state = self.client.state()
        known, queue = moms.of(state["node"], self._hold), _queue(state)
        roomy = [node for node in nodes if all(name in known and known[name].room for name in node.split("+"))]
        if queue is None or not roomy:
            return [each._replace(node=next(iter(nodes), "")) for each in self.submit_only()]
        log = f"{home.locate(self.client)}/server_logs"
        start, ended = logs.mark(log), {}
        jobs = [_Job(node, f"{self.directory}/.{NAME}-{uuid.uuid4().hex[:12]}") for node in roomy]
        try:
            for job in jobs:
                ended[job.node] = self._submit(job, self._request([known[n] for n in job.node.split("+")], queue))
            is_scheduled = state["server"][""].get("scheduling") == "True"
            while any(ended[job.node] is None for job in jobs):
                time.sleep(POLL_SECONDS)
                waiting = [job for job in jobs if ended[job.node] is None]
                now = {
                    name.partition(".")[0]: each
                    for name, each in self.client.jobs([j.id for j in waiting], self.user).items()
                }
                for job in waiting:
                    held = now.get(job.id.partition(".")[0])
                    patience = SCHEDULER_SECONDS if is_scheduled and not known.get(job.node, Mom("", {})).is_held else 0
                    ended[job.node] = self._follow(job, held, patience) if held else self._collect(job, log, start)
        finally:
            self._delete([job.id for job in jobs if job.id and (self.is_torque or job.state != "ended")])
            run_as(self.user, ["rm", "-f", *(job.path for job in jobs)])
        return [each for each in ended.values() if each]

    def _request(self, chosen: Sequence[Mom], queue: List[str]) -> List[str]:
        if self.is_torque:
            return [*queue, "-l", "nodes=" + "+".join(mom.room for mom in chosen)]
        own = chosen[0].vnodes[chosen[0].room].get("queue")
        hosts = (mom.vnodes[mom.room].get("resources_available.host", mom.name) for mom in chosen)
        place = ["-l", "place=scatter"] if len(chosen) > 1 else []
        return [
            *(["-q", own] if own else queue),
            *place,
            "-l",
            "select=" + "+".join(f"ncpus=1:host={h}" for h in hosts),
        ]

    def _submit(self, job: _Job, options: Sequence[str]) -> Optional[Outcome]:
        usual = ["-N", NAME, "-j", "oe", "-o", job.path, "-m", "n", "-S", "/bin/sh"]
        options = [*usual, *options, *self.settings.options]
        output = self.client.submit(self.user, options, self._script, self.directory)
        if output.rc != 0 or not output.stdout.split():
            return Outcome(job.node, TURNED_AWAY, self.user, " ".join(output.words.split())[:400])
        job.id = output.stdout.split()[-1]
        return None

    def _follow(self, job: _Job, held: Attributes, patience: float) -> Optional[Outcome]:
        now, comment = time.monotonic(), held.get("comment", "")
        if held["job_state"] != job.state:
            job.state, job.changed = held["job_state"], now
        words = _why_stuck(held)
        if job.state == "E" and now - job.changed > COPY_SECONDS:
            words = _NO_OUTPUT
        elif now - job.began > self.settings.timeout:
            words = f"it had not ended after {self.settings.timeout} seconds. {job.words or comment}"
        elif job.state == "Q" and not words and now - job.changed > (2 if comment.startswith("Not Run") else patience):
            known = moms.of(self.client.state()["node"], self._hold)
            chosen = [known.get(name, Mom(name, {})) for name in job.node.split("+")]
            if not all(mom.room for mom in chosen):
                return Outcome(job.node, WAITED, self.user)
            # No scheduler starts a job on a node that we hold.
            job.is_forced = not chosen[0].is_held
            job.words, job.changed = self._force(job.id, chosen) or (comment if job.is_forced else ""), now + 2
        return Outcome(job.node, FAILED, self.user, words.strip()) if words else None

    def _force(self, job: str, chosen: Sequence[Mom]) -> str:
        """Returns qrun's complaint. Torque's refuses an offline node, so one that we hold is open for that moment."""
        place = "+".join(mom.room if self.is_torque else f"({mom.room}:ncpus=1)" for mom in chosen)
        with contextlib.ExitStack() as stack:
            if self.is_torque and chosen[0].is_held:
                if self.client.state()["server"][""].get("scheduling") == "True":
                    stack.callback(self.client.batch, ["set server scheduling = true"])
                stack.callback(self.client.batch, [f"set node {place} state = offline"])
                self.client.batch(["set server scheduling = false", f"set node {place} state -= offline"])
            output = self.client.run("qrun", "-H", place, job)
        return output.words if output.rc else ""

    def _collect(self, job: _Job, log: str, start: logs.Mark) -> Outcome:
        job.state = "ended"
        for _attempt in range(6):
            said = run_as(self.user, ["cat", job.path]).stdout
            if NAME in said.splitlines():
                return Outcome(
                    job.node, FORCED if job.is_forced else RAN, self.user, job.words if job.is_forced else ""
                )
            time.sleep(POLL_SECONDS)
        return Outcome(job.node, FAILED, self.user, why_failed(job.id, logs.since(log, start), said))

    def _delete(self, ids: Sequence[str]) -> None:
        """Torque keeps a job that is over, which blocks its queue's deletion, unless a manager purges it."""
        if ids:
            run_as(self.user, [os.path.join(self.client.binpath, "qdel"), *ids])
            self.client.run("qdel", *(["-p"] if self.is_torque else ["-W", "force"]), *ids)


_NO_OUTPUT = "its output did not come back. The user needs a home on the node, and usecp or ssh keys"
_STATUS = {"-1": ", before its script began", "-2": ", as a prologue that exits 1 ends a job"}


def why_failed(job: str, log: Sequence[str], output: str) -> str:
    """For a job that has ended without its last words. ``log`` is the server's."""
    lines = " ".join(line for line in log if line.startswith(f"Job;{job}"))
    status = re.findall(r"Exit_status=(-?[0-9]+)", lines)[-1:]
    words = _NO_OUTPUT if status in ([], ["0"]) else f"it ended with the status {status[0]}"
    return words + _STATUS.get("".join(status), "") + "".join(f"; {line}" for line in output.strip().splitlines()[-3:])


def _why_stuck(job: Attributes) -> str:
    comment, starts = job.get("comment", ""), int(job.get("run_count") or job.get("start_count") or 0)
    if starts >= MOST_STARTS:
        return f"its node sent it back {starts} times, as when a prologue or a hook fails, or the user is unknown there"
    if job["job_state"] == "H":
        return f"it was held. {comment}"
    return comment if comment.startswith("Can Never Run") else ""
