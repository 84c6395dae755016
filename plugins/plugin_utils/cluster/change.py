# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Changing a cluster that the survey has cleared: apply in stages, prove, and undo everywhere on a failure.

A scheduler's back end says what is refused, how the cluster is proven, and which hosts of a stage go first.
"""

from abc import ABC, abstractmethod
from typing import Callable, Dict, Generic, Iterable, List, Mapping, Sequence, Set, TypeVar

from ...module_utils import hostlist
from ...module_utils.phases import Json
from . import earlier, work
from .summary import Summary
from .survey import Cluster, Host, Row
from .work import Steps

#: For each host, the parts that it is sent, each with the options that the stage adds.
Parts = Mapping[str, Mapping[str, Json]]
Stage = Callable[[], Steps[None]]
_Cluster = TypeVar("_Cluster", bound=Cluster)


class Change(ABC, Generic[_Cluster]):
    """``settings`` has the ``run``'s id, and the ``trial``'s settings for each scheduler."""

    def __init__(self, survey: _Cluster, settings: Json, summary: Summary) -> None:
        self.survey, self.summary, self.scheduler = survey, summary, survey.scheduler
        self.run, self.trial = settings["run"], settings["trial"].get(self.scheduler.name)
        self.sick = survey.sick
        #: The hosts that were sent a step, and the parts in it. Whether they answered makes no difference.
        self.sent: Dict[str, Set[str]] = {}
        #: What the cluster could do before the change, or before that of an earlier run that was never proven.
        self.notes: Json = {}
        #: Why the undo first missed a host. Its later stages hear other words of the same cause.
        self._lost: Dict[str, str] = {}
        own = [(host.name, fault) for host in survey.hosts.values() for fault in host.faults]
        explained = {name for name, _words in own}
        #: With any of these nothing changes, unless only sick nodes have any: those are left out.
        self.faults = own + [row for row in self.compare() if row[0] not in explained]
        faulty = {name for name, _words in self.faults}
        self.left_out = faulty if faulty <= self.sick else set()
        self.hosts = {host.name: host for host in survey.reached if host.name not in self.left_out}
        self.earlier = earlier.find(survey, self.hosts)

    @abstractmethod
    def compare(self) -> Iterable[Row]:
        """The faults that only show when hosts are compared."""

    @abstractmethod
    def obstacles(self) -> List[str]:
        """Why the change cannot be made just now. A preview only warns of these."""

    @abstractmethod
    def prepare(self, former: Json) -> Steps[Json]:
        """Find what works before the change, as notes. ``former`` are those of a run that was never proven."""

    @abstractmethod
    def stages(self) -> Mapping[str, Stage]:
        """The stages that are more than their parts, sent to their hosts in growing batches."""

    @abstractmethod
    def prove(self) -> Steps[None]:
        """What the change has broken goes to the summary's failures."""

    @abstractmethod
    def take_back(self, touched: Mapping[str, Host]) -> Steps[None]:
        """Undo the hosts, and prove the cluster again."""

    @abstractmethod
    def conclude(self) -> None:
        """Add to the summary what the run could not see to."""

    def after_proof(self, _name: str) -> Mapping[str, Json]:
        """The parts that have left something on a host that cannot be undone."""
        return {}

    def excuse(self, _lost: List[str]) -> Steps[None]:
        """Count as sick those of the hosts that have gone for a good reason."""
        yield from ()

    def heard(self, host: Host) -> bool:
        """Take a host's answer to a step, and say whether it went well."""
        return self.summary.take_step(host, "pending" if host.name in self.sick else "failures")

    def steps(self) -> Steps[None]:
        if not any(host.has_work for host in self.hosts.values()):
            return
        former, restorable = self.earlier.notes, self.earlier.restorable
        planned = [name for name, host in self.hosts.items() if host.has_work and name not in self.sick]
        self.notes = {
            "hosts": hostlist.compress({*planned, *hostlist.expand(former.get("hosts", "") if restorable else "")}),
            "change": former["change"] if restorable else self.run,
            "anchor": former["anchor"] if restorable else "",
            "first": former.get("first") or all(host.is_new for host in self.survey.controllers or self.hosts.values()),
        }
        self.notes.update((yield from self.prepare(former)))
        if self.summary.rows["refused"]:
            return
        special = self.stages()
        for stage in self.scheduler.stages:
            if not self.summary.failed:
                yield from special[stage]() if stage in special else self.roll_out(stage)
        if not self.summary.failed:
            yield from self.prove()
        if self.summary.failed:
            yield from self._undo()
        else:
            yield from self._finish({name: self.after_proof(name) for name in self.sent})

    def changing(self, stage: str) -> Dict[str, Dict[str, Json]]:
        """The first stage also takes over each restore point that an earlier run has left."""
        parts, is_first = self.scheduler.parts_of(stage), stage == self.scheduler.stages[0]
        hosts = [host for host in self.hosts.values() if host.changing(parts) or (is_first and host.point)]
        return {host.name: {part: {} for part in host.changing(parts)} for host in hosts}

    def roll_out(self, stage: str) -> Steps[None]:
        parts = self.changing(stage)
        yield from self.apply(stage, self.batches(list(parts)), parts)

    def batches(self, names: List[str]) -> List[List[str]]:
        return [*work.growing(n for n in names if n not in self.sick), [n for n in names if n in self.sick]]

    def order(self, name: str, phase: str, **more: object) -> Json:
        return {
            "phase": phase,
            "run": self.run,
            "seen": self.hosts[name].answer["seen"],
            "inherit": name in self.earlier.restorable,
            "notes": self.notes,
            **more,
        }

    def plan_batches(self, stage: str, waves: Sequence[Sequence[str]], parts: Parts) -> List[work.Batch]:
        orders = {
            name: self.order(name, "apply", calls=parts[name], undoable=not self.hosts[name].is_new)
            for wave in waves
            for name in wave
        }
        # The earlier run may still be alive. Whichever of the two gets the anchor has the change.
        anchor = self.notes["anchor"]
        if anchor in orders and anchor in self.earlier.restorable and anchor not in self.sent:
            waves = [[anchor], *([name for name in wave if name != anchor] for wave in waves)]
        return work.batches(self.scheduler.prefix + stage, waves, orders)

    def send(self, batch: work.Batch) -> Steps[None]:
        self.notes["anchor"] = self.notes["anchor"] or next(iter(batch.orders), "")
        for name, order in batch.orders.items():
            self.sent.setdefault(name, set()).update(order["calls"])
        answers = yield batch
        yield from self.excuse([name for name, answer in answers.items() if "lost" in answer])
        for name, answer in answers.items():
            if not self.heard(Host(name, answer)) and name == self.notes["anchor"] and "parts" not in answer:
                self.earlier = self.earlier._replace(restorable=set())

    def apply(self, stage: str, waves: Sequence[Sequence[str]], parts: Parts) -> Steps[None]:
        for batch in self.plan_batches(stage, waves, parts):
            if not self.summary.failed:
                yield from self.send(batch)

    def undo(self, stage: str, waves: Sequence[Sequence[str]], parts: Parts) -> Steps[None]:
        orders = {name: self.order(name, "undo", parts=list(parts[name].items())) for name in parts}
        for batch in work.batches(self.scheduler.prefix + stage, waves, orders):
            for name, answer in (yield batch).items():
                away = "could not be reached, and may have the new settings"
                lost = [f"{away}: {self._lost.setdefault(name, answer['lost'])}"] if "lost" in answer else []
                left = [*lost, *filter(None, [answer.get("error")]), *answer.get("left", [])]
                self.summary.add("pending" if name in self.sick else "left", name, *left)
                self.summary.add("pending", name, *answer.get("warnings", []))

    def _undo(self) -> Steps[None]:
        kept = [name for name in self.sent if self.hosts[name].is_new]
        self.summary.begin_undo(kept)
        yield from self.take_back({n: host for n, host in self.hosts.items() if n in self.sent and n not in kept})
        # A point that stays makes the next run prove the cluster.
        if self.earlier.is_open and not self.earlier.restorable:
            self.summary.add("left", "", "what an earlier run changed and never proved")
        if not (self.summary.rows["left"] or self.notes["first"]):
            pending = {name for name, _words in self.summary.rows["pending"]} - {self.notes["anchor"]}
            yield from self._finish({name: {} for name in self.sent if name not in pending})

    def _finish(self, calls: Parts) -> Steps[None]:
        """Drop the restore points. While the anchor has its own, so must all others."""
        orders = {name: self.order(name, "commit", calls=calls[name]) for name in calls}
        anchor = [name for name in orders if name == self.notes["anchor"]]
        waves = [anchor, [name for name in orders if name not in anchor]]
        for batch in work.batches(f"{self.scheduler.prefix}finish", waves, orders):
            answers = [Host(name, answer) for name, answer in (yield batch).items()]
            taken = [] if self.summary.failed else [host.name for host in answers if host.answer.get("taken")]
            self.summary.rows["left"] += [
                (name, "another run has taken this host over") for name in taken if name not in self.sick
            ]
            troubled = [host for host in answers if not self.summary.take_step(host, "pending")]
            if any(host.answer.get("taken") for host in answers if host.name in anchor):
                return
            if troubled:
                self.summary.add("pending", "", "restore points remain, so the next run proves the cluster again")
                return
