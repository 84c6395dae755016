# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a campaign does on a scheduler's host: settle the last pass, and wait for the nodes of the next."""

import contextlib
import select
import time
from abc import ABC, abstractmethod
from typing import Any, Dict, Iterator, List, Mapping, Sequence

from . import campaign, campaign_node, hostlist, runtime
from .campaign import BEGUN, DONE, FAILED, LEFT_OUT, NOBODY, WAITING, WORKING, Left, Mark, Node
from .errors import HpcError
from .values import grouped

Json = Dict[str, Any]
PLAIN_JOB = "true"
LONGEST_WHY = 600
MOST_POLL_SECONDS = 10
LOCK_SECONDS = 3600
BEFORE_WORK = "before any work, "
LOST_IN_WORK = "was opened or taken by somebody else during its work, and is not counted as done"
LOST_WAITING = "was opened by somebody else while it waited, so this run has lost it"


class Scheduler(ABC):
    """One campaign's view of a scheduler. Each method takes the scheduler's own names of nodes."""

    #: The controller's version, where a node's must fit it.
    version = ""

    @abstractmethod
    def nodes(self) -> Dict[str, Node]:
        """The states are read before the jobs, so that a node which shows as closed and empty stays empty."""

    @abstractmethod
    def names(self) -> Dict[str, List[str]]:
        """The names and addresses of each node's host, as of the last reading."""

    @abstractmethod
    def close(self, names: Sequence[str], reason: str) -> None: ...

    @abstractmethod
    def open(self, names: Sequence[str]) -> None: ...

    @abstractmethod
    def note(self, names: Sequence[str], progress: str) -> None: ...

    @abstractmethod
    def test(self, names: Sequence[str], command: str) -> Dict[str, str]:
        """Run a job on each closed node, with no user's job starting there. Returns what went wrong, by node."""

    @abstractmethod
    def recover(self) -> None:
        """Close again what a killed test, or the scheduler itself, has opened."""

    def versions(self) -> Dict[str, str]:
        """That of each node in service, where it matters."""
        return {}


class Pass:
    """``request`` names nodes as the inventory does, and so does the answer."""

    def __init__(self, scheduler: Scheduler, request: Json) -> None:
        self.scheduler, self.request, self.campaign = scheduler, request, request["campaign"]
        self._aborted = runtime.Marker(f"aborted-{self.campaign}")
        self._nodes = scheduler.nodes()
        by_alias = {alias: name for name, aliases in scheduler.names().items() for alias in aliases}
        by_alias.update((name, name) for name in self._nodes)
        found = {host: by_alias.get(host) or by_alias.get(hostlist.short_name(host)) for host in request["hosts"]}
        self._hosts = {name: host for host, name in reversed(list(found.items())) if name}
        self._names = {host: name for name, host in self._hosts.items()}
        self._unknown = [host for host, name in found.items() if not name]
        #: For each host that this run skips, why.
        self._skipped: Dict[str, str] = dict(request["skipped"])
        self._lost: Dict[str, str] = {}
        self._warnings: Dict[str, str] = {}
        self._changed = False

    def look(self) -> Json:
        return self._answer()

    def begin(self) -> Json:
        """Do what ``action`` asks for before any pass."""
        campaign_node.check_user("" if self.request["action"] == "abort" else self.request["trial"]["user"])
        with self._turn():
            if self.request["action"] == "abort":
                self._aborted.set()
                self._open([name for name in self._nodes if self._status(name) == WAITING])
            else:
                self._aborted.clear()
            if self.request["action"] == "retry":
                self._retry([name for name in self._hosts if self._status(name) in (FAILED, WORKING)])
        return self._answer()

    def confirm(self) -> Json:
        """Which of the nodes in work are still this run's, and empty."""
        with self._turn():
            kept = [host for host in self.request["working"] if self._is_mine(host)]
        return {"kept": [host for host in kept if not self._nodes[self._names[host]].busy]}

    def advance(self) -> Json:
        """``results`` has, for each node that was in work, why that failed or nothing."""
        began, taken = time.monotonic(), []
        with self._turn():
            self._settle(self.request["results"])
        waiting = [self._names[host] for host in hostlist.expand(self.request["waiting"]) if host in self._names]
        goes_on = self.request["takes"] and not self._stops
        while True:
            with self._turn():
                if self._aborted.is_set():
                    break
                self._notice_losses(waiting)
                moves = self._move(goes_on)
                taken = self._take(moves.take[: self.request["most"]]) if goes_on else []
                waiting = [name for name in self._nodes if self._status(name) == WAITING]
            waited = time.monotonic() - began
            if taken or not (goes_on and moves.waits) or _is_abandoned():
                break
            if not (moves.close or moves.take):
                if waited >= self.request["wait"]:
                    break
                time.sleep(min(1 + waited / 30, MOST_POLL_SECONDS))
        names = self.scheduler.names()
        return {**self._answer(), "taken": {self._hosts[name]: [name, *names[name]] for name in taken}}

    @property
    def _stops(self) -> bool:
        """A run that has lost a node, or failed on another cluster, ends as it does after a failed node."""
        return bool(self._lost or self.request["stops"])

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """Runs take turns. This is not the host's lock, for which ``site`` would wait."""
        with runtime.lock("campaign-lock", LOCK_SECONDS):
            self.scheduler.recover()
            self._read()
            yield

    def _read(self) -> None:
        self._nodes = self.scheduler.nodes()

    def _status(self, name: str) -> str:
        return campaign.standing(self._nodes[name], self.campaign)[0] if name in self._nodes else LEFT_OUT

    def _mark(self, name: str) -> Mark:
        return campaign.mark_of(self._nodes.get(name, Node()), self.campaign) or Mark("")

    def _is_mine(self, host: str) -> bool:
        return bool(self._mark(self._names.get(host, "")).run == self.request["run"])

    def _close(self, marks: Mapping[str, Mark]) -> None:
        for mark, names in grouped((mark, name) for name, mark in marks.items()).items():
            self.scheduler.close(names, mark.text(self.campaign))
        self._has_changed(marks)

    def _open(self, names: Sequence[str]) -> None:
        if names:
            self.scheduler.open(names)
        self._has_changed(names)

    def _has_changed(self, names: Any) -> None:
        if names:
            self._changed = True
            self._read()

    def _fail(self, whys: Mapping[str, str]) -> None:
        """A node that somebody else has closed keeps their words."""
        texts = {name: " ".join(why.replace('"', "'").split())[:LONGEST_WHY] for name, why in whys.items()}
        self._close({name: Mark(FAILED, why=why) for name, why in texts.items() if self._mark(name).status})

    def _retry(self, names: Sequence[str]) -> None:
        self.scheduler.note([name for name in names if not self._mark(name).status], "")
        self._close({name: Mark(WORKING) for name in names if self._mark(name).status})
        self._has_changed(names)

    def _test(self, names: Sequence[str], command: str) -> Dict[str, str]:
        try:
            return self.scheduler.test(names, command) if names else {}
        except HpcError as error:
            return dict.fromkeys(names, f"it could not be tested: {error}")
        finally:
            self._has_changed(names)

    def _settle(self, results: Mapping[str, str]) -> None:
        mine = {self._names[host]: why for host, why in results.items() if self._is_mine(host)}
        self._fail({name: why for name, why in mine.items() if why})
        tried = [name for name, why in mine.items() if not why]
        failures = self._test(tried, self.request["test"])
        self._fail(failures)
        passed = [name for name in tried if name not in failures]
        self.scheduler.note(passed, DONE)
        self._has_changed(passed)
        self._open([name for name in passed if self._mark(name).status])
        unsettled = [host for host in results if self._status(self._names.get(host, "")) not in (DONE, FAILED)]
        self._lost.update(dict.fromkeys(unsettled, LOST_IN_WORK))

    def _notice_losses(self, waiting: Sequence[str]) -> None:
        for name in (name for name in waiting if name in self._hosts and self._status(name) == campaign.TO_DO):
            self._skipped[self._hosts[name]] = LOST_WAITING

    def _move(self, goes_on: bool) -> campaign.Moves:
        scope = {name for name, host in self._hosts.items() if host not in self._skipped}
        left = Left(self.request["ended"], time.time() - self.request["timeout"])
        moves = campaign.plan(self._nodes, self.campaign, scope, self.request["window"], left)
        self._fail(dict.fromkeys(moves.give_up, f"{campaign.MOST_TRIES} runs have ended during its work"))
        self._open([name for name in self._nodes if self._status(name) == WAITING] if self._stops else moves.open)
        self._close(dict.fromkeys(moves.close if goes_on else [], Mark(WAITING)))
        return moves

    def _take(self, names: Sequence[str]) -> List[str]:
        now = int(time.time())
        self._close({name: Mark(WORKING, self._mark(name).tries + 1, self.request["run"], now) for name in names})
        if not any(node.progress for node in self._nodes.values()):
            self._fail({name: BEFORE_WORK + why for name, why in self._test(names, PLAIN_JOB).items()})
            sound = [name for name in names if self._status(name) == WORKING and self.request["test"] != PLAIN_JOB]
            for name, why in self._test(sound, self.request["test"]).items():
                self._warnings[self._hosts[name]] = BEFORE_WORK + why
        taken = [name for name in names if self._is_mine(self._hosts[name])]
        self.scheduler.note(taken, BEGUN)
        return taken

    def _answer(self) -> Json:
        """A node outside the run shows only if it counts against the window."""
        rows: Dict[str, Dict[str, List[str]]] = {}
        for name, node in self._nodes.items():
            (status, words), host = campaign.standing(node, self.campaign), self._hosts.get(name, name)
            if host in self._lost:
                status, words = FAILED, self._lost[host]
            elif host in self._skipped and status in (campaign.TO_DO, LEFT_OUT):
                words = self._skipped[host]
                status = status if words == LOST_WAITING else LEFT_OUT
            if name in self._hosts or status in (WAITING, WORKING, FAILED):
                rows.setdefault(status, {}).setdefault(words, []).append(host)
        versions = grouped((version, name) for name, version in self.scheduler.versions().items())
        return {
            "rows": {kind: {text: hostlist.compress(each[text]) for text in each} for kind, each in rows.items()},
            "unknown": hostlist.compress(self._unknown),
            "skipped": self._skipped,
            "warnings": self._warnings,
            "runs": sorted({self._mark(name).run for name in self._nodes} - {NOBODY}),
            "version": self.scheduler.version,
            "versions": {version: hostlist.compress(names) for version, names in versions.items()},
            "changed": self._changed,
        }


def _is_abandoned() -> bool:
    """Whether nobody reads the answer any more, as when the run was killed."""
    poll = select.poll()
    poll.register(1, 0)
    return bool(poll.poll(0))
