# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Changing a Slurm cluster that the survey has cleared: apply in stages, prove, and undo everywhere on a failure."""

from typing import Dict, List, Mapping, Sequence, Set

from ...module_utils import hostlist
from ...module_utils.phases import Json
from ...module_utils.slurm.cluster import trial
from ...module_utils.slurm.slurmd_conf import FETCHED
from . import decide, earlier, work
from .summary import Summary
from .survey import DAEMONS, KEYS, SCRIPTS, Host, Survey
from .work import Question, Steps

#: For each host, the parts that it is sent, each with the options that the stage adds.
Parts = Mapping[str, Mapping[str, Json]]
NO_ROOM = (
    "slurm.conf would name a script that no job has tried, and no node had room for a trial in time. Run this again"
    " later, with a longer slurmd_canary_wait, or with slurmd_canary=false to go without"
)


class SlurmChange:
    def __init__(self, survey: Survey, hosts: Sequence[Host], settings: Json, summary: Summary) -> None:
        self.survey, self.summary, self.run, self.trial = survey, summary, settings["run"], settings["trial"]
        self.hosts = {host.name: host for host in hosts}
        self.sick = survey.sick
        #: The hosts that were sent a step, and the parts in it. Whether they answered makes no difference.
        self.sent: Dict[str, Set[str]] = {}
        self.retired: Dict[str, List[str]] = {}
        self.earlier = earlier.find(survey, self.hosts)
        #: What the cluster could do before the change, or before that of an earlier run that was never proven.
        self.notes: Json = {}
        self.failed_jobs = None

    def steps(self) -> Steps[None]:
        if not any(host.has_work for host in self.hosts.values()):
            return
        yield from self._prepare()
        for stage in (self._keys, self._scripts, self._hold, self._daemons, self._prove):
            if not self.summary.failed:
                yield from stage()
        yield from self._undo() if self.summary.failed else self._commit()

    def _prepare(self) -> Steps[None]:
        survey, former = self.survey, self.earlier.notes
        answer: Json = {}
        if survey.state:
            answer = yield self._question("prepare", trial=None if former else self.trial)
        self.failed_jobs = answer.get("failed_jobs")
        tried = (former or answer).get("tried", [])
        took_jobs = {host.node for host in survey.nodes}.intersection(hostlist.expand(former.get("takers", "")))
        # No canary has tried a script that slurm.conf is only about to name, so the trial has to be its first job.
        untried = any(host.facts("slurmctld").get("names_other_scripts") for host in survey.controllers)
        users = [each.user for each in map(trial.Outcome._make, tried) if each.result != trial.TURNED_AWAY]
        self.notes = {
            "change": former["change"] if self.earlier.restorable else self.run,
            "anchor": former["anchor"] if self.earlier.restorable else "",
            "takers": hostlist.compress({*survey.takers, *took_jobs}),
            "tried": tried,
            "downs": {**former.get("downs", {}), **answer.get("downs", {})},
            "first": former.get("first") or all(host.is_new for host in survey.controllers or survey.nodes),
            "hold": users[0] if untried and users else former.get("hold", ""),
        }

    def _hold(self) -> Steps[None]:
        if not (self.notes["hold"] and self.trial and self.survey.state):
            return
        answer = yield self._question("hold", hold=self.notes["hold"])
        cause = answer.get("unheld") or answer.get("lost") or answer.get("error")
        self.summary.add("warnings", "", *([f"users' jobs may start before the trial: {cause}"] if cause else []))
        self.summary.add("failures", "", *([NO_ROOM] if answer.get("full") else []))

    def _question(self, phase: str, **more: object) -> Question:
        return Question({"phase": phase, "trial": self.trial, "try_on": self._try_on(), **more})

    def _try_on(self) -> List[str]:
        nodes = sorted((host for host in self.hosts.values() if host.is_node), key=lambda host: not host.has_work)
        everywhere = any(host.has_work for host in self.survey.controllers)
        return list(dict.fromkeys([*(host.node for host in nodes), *(self.survey.takers if everywhere else [])]))

    def _keys(self) -> Steps[None]:
        """This also takes over each restore point that an earlier run has left."""
        hosts = [host for host in self.hosts.values() if host.point or host.changing(KEYS)]
        parts: Parts = {host.name: {part: {} for part in host.changing(KEYS)} for host in hosts}
        yield from self._apply("keys", [list(parts)], parts)

    def _scripts(self) -> Steps[None]:
        choice = decide.choose_canaries(self.survey, list(self.hosts.values()))
        self.summary.add("warnings", "", *choice.notes)
        # A script that goes only becomes a no-op now, and is deleted after the proof.
        parts = {
            name: {part: {"delete_wait": 0} for part in host.changing(SCRIPTS)} for name, host in self.hosts.items()
        }
        for name in choice.canaries:
            parts[name]["slurmd_scripts"] = {"delete_wait": 0, "canary": True}
        others = [name for name in parts if parts[name] and name not in choice.canaries]
        yield from self._apply("scripts", [*([name] for name in choice.canaries), *self._batches(others)], parts)

    def _daemons(self) -> Steps[None]:
        changing = {name: host for name, host in self.hosts.items() if host.changing(DAEMONS)}
        ready = {*self.hosts, *(host.node for host in self.hosts.values()), *self.survey.state.get("out", {})}
        more: Dict[str, Json] = {"slurmctld": {"scripts_on": sorted(ready)}, "slurmd": {}}
        parts = {name: {part: more[part] for part in DAEMONS if part in host.parts} for name, host in changing.items()}
        controllers = [[host.name] for host in self.survey.controllers if host.name in changing]
        nodes = [host for host in changing.values() if not host.is_controller]
        kinds = {name: index for index, kind in enumerate(self.survey.state.get("kinds", [])) for name in kind}
        first = {kinds.get(host.node): host.name for host in reversed(nodes) if host.name not in self.sick}
        leading = [host.name for host in nodes if first.get(kinds.get(host.node)) == host.name][: work.BATCHES[1]]
        others = [host.name for host in nodes if host.name not in leading]
        yield from self._apply("daemons", [*controllers, leading, *self._batches(others)], parts)

    def _batches(self, names: List[str]) -> List[List[str]]:
        return [*work.growing(n for n in names if n not in self.sick), [n for n in names if n in self.sick]]

    def _order(self, name: str, phase: str, **more: object) -> Json:
        seen = self.hosts[name].answer["seen"]
        return {
            "phase": phase,
            "run": self.run,
            "seen": seen,
            "inherit": name in self.earlier.restorable,
            "notes": self.notes,
            **more,
        }

    def _apply(self, stage: str, waves: Sequence[Sequence[str]], parts: Parts) -> Steps[None]:
        orders = {
            name: self._order(name, "apply", calls=parts[name], undoable=not self.hosts[name].is_new)
            for wave in waves
            for name in wave
        }
        for batch in work.batches(stage, waves, orders):
            self.notes["anchor"] = self.notes["anchor"] or next(iter(batch.orders))
            for name in batch.orders:
                self.sent.setdefault(name, set()).update(parts[name])
            for name, answer in (yield batch).items():
                host = Host(name, answer)
                retired = [part for part in SCRIPTS if host.parts.get(part, {}).get("result", {}).get("retired")]
                self.retired.setdefault(name, []).extend(retired)
                self.summary.take_step(host, "pending" if name in self.sick else "failures")
            if self.summary.failed:
                return

    def _proof(self, undone: bool) -> Question:
        known, new = self.survey.known, [] if undone else [host for host in self.hosts.values() if host.is_node]
        return self._question(
            "prove",
            watch=hostlist.expand(self.notes["takers"]),
            new=[host.node for host in new if host.node not in known or self.notes["first"]],
            invalid=self.survey.state.get("invalid", []),
            undone=undone,
            failed_jobs=self.failed_jobs,
            **{name: self.notes[name] for name in ("hold", "tried", "downs")},
        )

    def _prove(self) -> Steps[None]:
        answer = yield self._proof(undone=False)
        # With no controller of its own, a run can only prove what it found working.
        if answer.get("state") or self.survey.state or self.survey.controllers:
            self.summary.take_proof(answer, "failures", bool(self.trial))
        else:
            self.summary.add("proof", "", "none, as no controller answers")

    def _commit(self) -> Steps[None]:
        calls: Parts = {name: {part: {} for part in self.retired.get(name, [])} for name in self.sent}
        orders = {name: self._order(name, "commit", calls=calls[name]) for name in self.sent}
        yield from self._finish(orders)

    def _finish(self, orders: Mapping[str, Json]) -> Steps[None]:
        """Drop the restore points. While the anchor has its own, so must all others."""
        anchor = [name for name in orders if name == self.notes["anchor"]]
        for batch in work.batches("finish", [anchor, [name for name in orders if name not in anchor]], orders):
            answers = [Host(name, answer) for name, answer in (yield batch).items()]
            taken = [] if self.summary.failed else [host.name for host in answers if host.answer.get("taken")]
            self.summary.rows["left"] += [
                (name, "another run has taken this host over") for name in taken if name not in self.sick
            ]
            troubled = [host for host in answers if not self.summary.take_step(host, "pending")]
            if troubled:
                self.summary.add("pending", "", "restore points remain, so the next run proves the cluster again")
                return

    def _undo(self) -> Steps[None]:
        kept = [name for name in self.sent if self.hosts[name].is_new]
        self.summary.begin_undo(kept)
        touched = {name: host for name, host in self.hosts.items() if name in self.sent and name not in kept}
        parts: Dict[str, Dict[str, Json]] = {name: {part: {} for part in (*DAEMONS, *SCRIPTS)} for name in touched}
        for name, memo in self._fed_by_controllers(touched).items():
            parts.setdefault(name, {})["slurmd"] = memo
        controllers = [host.name for host in self.survey.controllers if host.name in parts]
        nodes = [name for name in parts if name not in controllers]
        yield from self._take_back("undo", [*([name] for name in controllers), nodes], parts)
        keyed = [name for name, host in touched.items() if "munge" in self.sent[name] or host.point]
        yield from self._take_back("undo_keys", [keyed], {name: {"munge": {}} for name in keyed})
        if self.survey.state:
            self.summary.take_proof((yield self._proof(undone=True)), "left", bool(self.trial))
        # A point that stays makes the next run prove the cluster.
        if self.earlier.is_open and not self.earlier.restorable:
            self.summary.add("left", "", "what an earlier run changed and never proved")
        if not (self.summary.rows["left"] or self.notes["first"]):
            yield from self._finish({name: self._order(name, "commit", calls={}) for name in self.sent})

    def _fed_by_controllers(self, touched: Mapping[str, Host]) -> Dict[str, Json]:
        """Configless nodes get what a controller hands out, whether or not the run came as far as them."""
        changed = [host for host in touched.values() if "slurmctld" in self.sent[host.name] or host.point]
        changed = [host for host in changed if host.is_controller]
        # No process has an empty id, so that restarts a slurmd which the controller can no longer tell.
        cut_off = {"process": ""} if any(host.facts("slurmctld").get("cuts_off") for host in changed) else {}
        return {
            name: {"active": True, "conf": FETCHED, "wait": host.given("slurmd", "wait"), **cut_off}
            for name, host in self.hosts.items()
            if changed and host.facts("slurmd").get("configless") and host.facts("slurmd")["running"]
        }

    def _take_back(self, stage: str, waves: Sequence[Sequence[str]], parts: Parts) -> Steps[None]:
        orders = {name: self._order(name, "undo", parts=list(parts[name].items())) for name in parts}
        for batch in work.batches(stage, waves, orders):
            for name, answer in (yield batch).items():
                lost = (
                    [f"could not be reached, and may have the new settings: {answer['lost']}"]
                    if "lost" in answer
                    else []
                )
                left = [*lost, *filter(None, [answer.get("error")]), *answer.get("left", [])]
                self.summary.add("pending" if name in self.sick else "left", name, *left)
