# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A maintenance campaign: where each node stands, and which to close, open and work on next. Pure.

All of its state is in the scheduler: the reason of each closed node, and how far the campaign has got with it.
"""

import re
import time
from typing import Collection, Dict, List, Mapping, NamedTuple, Optional, Tuple

from .errors import some
from .hostlist import natural_key

PREFIX = "batchyard:"
#: With a longer name, a reason would not fit OpenPBS's 80 characters.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,31}")
DONE, WORKING, WAITING, TO_DO, LEFT_OUT, FAILED = "done", "working", "waiting", "to_do", "left_out", "failed"
#: The progress of a node whose work has begun, and that has not passed its test.
BEGUN = "begun"
MOST_TRIES = 3
LISTED_JOBS = 3
#: In the place of a run, where any may take the node.
NOBODY = "-"

_MARK = re.compile(rf"{PREFIX}({NAME.pattern}):(?:({WAITING})|{WORKING} (\d+) (\S+) (\d+)|{FAILED} (.*))")


class Job(NamedTuple):
    id: str
    #: When its time limit ends it. None if it has none, or is suspended.
    end: Optional[float] = None
    is_suspended: bool = False

    def __str__(self) -> str:
        if self.end is None:
            return f"job {self.id}, which {'is suspended' if self.is_suspended else 'has no time limit'}"
        return f"job {self.id}, until {time.strftime('%Y-%m-%d %H:%M', time.localtime(self.end))} at the latest"


class Node(NamedTuple):
    closed: bool = False
    reason: str = ""
    #: Nothing, BEGUN or DONE.
    progress: str = ""
    #: Why no campaign may close it.
    unfit: str = ""
    #: An epilog makes a node busy with no job.
    busy: bool = False
    jobs: Tuple[Job, ...] = ()
    #: Whether it has a suspended job that would never go on while it is closed.
    must_stay_open: bool = False

    @property
    def end(self) -> float:
        return max((float("inf") if job.end is None else job.end for job in self.jobs), default=0)


class Mark(NamedTuple):
    """The reason with which a campaign keeps a node closed."""

    status: str
    tries: int = 0
    run: str = NOBODY
    since: int = 0
    why: str = ""

    def text(self, campaign: str) -> str:
        rest = {WORKING: f" {self.tries} {self.run} {self.since}", FAILED: f" {self.why}"}.get(self.status, "")
        return f"{PREFIX}{campaign}:{self.status}{rest}"


def is_campaigns(reason: str) -> bool:
    """Whether any campaign has given the reason."""
    return bool(_MARK.match(reason))


def mark_of(node: Node, campaign: str) -> Optional[Mark]:
    """Slurm may add words to a reason, and may keep that of a node in service."""
    found = _MARK.match(node.reason) if node.closed else None
    if not found or found.group(1) != campaign:
        return None
    _name, waiting, tries, run, since, why = found.groups()
    if tries:
        return Mark(WORKING, int(tries), run, int(since))
    return Mark(WAITING) if waiting else Mark(FAILED, why=why)


def standing(node: Node, campaign: str) -> Tuple[str, str]:
    """A node's status, and what is said of it."""
    mark = mark_of(node, campaign)
    if node.progress == DONE:
        return DONE, "has passed its test"
    if mark and mark.status == FAILED:
        return FAILED, mark.why
    if mark and mark.status == WORKING and not node.busy:
        since = time.strftime("%Y-%m-%d %H:%M", time.localtime(mark.since))
        return WORKING, "is to be worked on again" if mark.run == NOBODY else f"since {since}, try {mark.tries}"
    if mark:
        return mark.status, _waits_for(node)
    if node.closed and node.progress == BEGUN:
        return FAILED, f"was closed by somebody else during its work, and is untested ({node.reason})"
    if node.closed or node.unfit:
        return LEFT_OUT, node.unfit or f"is closed ({node.reason or 'with no reason'})"
    return TO_DO, f"stays open {_waits_for(node)}" if node.must_stay_open else "is in service"


def _waits_for(node: Node) -> str:
    last = sorted(node.jobs, key=lambda job: -(float("inf") if job.end is None else job.end))
    listed = some(last, LISTED_JOBS, "; ")
    return f"for {listed or 'the end of an epilog'}" if node.busy else "is empty, and next in turn"


class Moves(NamedTuple):
    """In this order, so that the window holds at each moment."""

    open: List[str]
    close: List[str]
    #: Those that were closed before they were seen empty. A job can start between a look and a drain.
    take: List[str]
    #: Those that too many runs have left unfinished.
    give_up: List[str]
    #: Whether a later look may find a node to take.
    waits: bool


def plan(nodes: Mapping[str, Node], campaign: str, scope: Collection[str], window: int, is_left: "Left") -> Moves:
    """``scope`` has the nodes that this run may serve. All others still count against the window."""
    by_status: Dict[str, List[str]] = {each: [] for each in (DONE, WORKING, WAITING, TO_DO, LEFT_OUT, FAILED)}
    marks = {name: mark_of(node, campaign) for name, node in nodes.items()}
    for name, node in nodes.items():
        by_status[standing(node, campaign)[0]].append(name)
    proven = [name for name in by_status[DONE] if marks[name]]
    if by_status[FAILED]:
        return Moves(proven + by_status[WAITING], [], [], [], False)
    left = {name: mark for name, mark in marks.items() if mark and mark.status == WORKING and is_left.has(mark)}
    left = {name: mark for name, mark in left.items() if name in scope and name not in proven}
    give_up = [name for name, mark in left.items() if mark.tries >= MOST_TRIES]
    if give_up:
        return Moves(proven + by_status[WAITING], [], [], give_up, False)

    def rank(name: str) -> Tuple[object, ...]:
        """A waiting node yields only to one that is empty, or that has an end when it has none."""
        node = nodes[name]
        return node.busy, node.end == float("inf"), not marks[name], node.end, natural_key(name)

    waiting = {name for name in by_status[WAITING] if name in scope}
    room = (window if by_status[DONE] else 1) - len(by_status[WORKING]) - len(by_status[WAITING]) + len(waiting)
    able = [name for name in [*waiting, *by_status[TO_DO]] if name in scope and not nodes[name].must_stay_open]
    chosen = sorted(able, key=rank)[: max(room, 0)]
    take = [name for name in [*left, *waiting.intersection(chosen)] if not nodes[name].busy]
    close = [name for name in chosen if name not in waiting]
    return Moves(proven + sorted(waiting.difference(chosen)), close, sorted(take), [], bool(chosen or left))


class Left(NamedTuple):
    """Which nodes in work no run will finish."""

    ended_runs: Collection[str]
    #: A run is not heard from while it works, so one that cannot be seen counts as ended after some time.
    before: float

    def has(self, mark: Mark) -> bool:
        return mark.run == NOBODY or mark.run in self.ended_runs or mark.since < self.before
