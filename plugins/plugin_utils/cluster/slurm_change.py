# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is Slurm's own in a change to its cluster: the canaries, the order of its daemons, and the proof."""

from typing import Dict, Iterable, List, Mapping, Set

from ...module_utils import hostlist
from ...module_utils.phases import Json
from ...module_utils.slurm.cluster import trial
from ...module_utils.slurm.fetched import FETCHED
from ..fleet.messages import fold
from . import slurm_decide, work
from .change import Change, Stage
from .slurm_cluster import DAEMONS, KEYS, SCRIPTS, SlurmCluster
from .summary import Summary
from .survey import Host, Row
from .table import SLURM
from .work import Question, Steps

NO_ROOM = (
    "slurm.conf would name a script that no job has tried, and no node had room for a trial in time. Run this again"
    " later, with a longer slurmd_canary_wait, or with slurmd_canary=false to go without"
)
ANYWAY = "Run this again, or with slurm_trial=false to go on without"
ONLY_ROOT = (
    f"the user {trial.ANYONE} can no longer submit, so only root's job has proven the change, and others may be locked"
    " out too. Name a real user as slurmd_canary_user"
)


class SlurmChange(Change[SlurmCluster]):
    def __init__(self, survey: SlurmCluster, settings: Json, summary: Summary) -> None:
        super().__init__(survey, settings, summary)
        self.choice = slurm_decide.choose_canaries(survey, list(self.hosts.values()))
        self.retired: Dict[str, List[str]] = {}
        #: What the cluster held just before this run's change, and the jobs that have been lost since.
        self.before: Json = {}
        self.losses: List[Row] = []
        #: The nodes that were a canary, in this run or one that was never proven, and need no hold any more.
        self.released: Set[str] = set()
        #: What Slurm has said last.
        self.state = survey.state

    def compare(self) -> Iterable[Row]:
        return [row for rule in slurm_decide.RULES for row in rule(self.survey)]

    def obstacles(self) -> List[str]:
        return self.choice.faults

    def stages(self) -> Mapping[str, Stage]:
        return {"keys": self._keys, "scripts": self._scripts, "daemons": self._daemons}

    def prepare(self, former: Json) -> Steps[Json]:
        survey = self.survey
        answer: Json = {}
        canaries = set(hostlist.expand(former.get("canaries", "")))
        nodes = (host for host in self.hosts.values() if host.is_node and host.node in canaries)
        self.released = {host.node for host in nodes if not host.facts("slurmd_scripts").get("untried")}
        if survey.state:
            answer = yield self._question("prepare", trial=None if former else self.trial)
        self.before, cause = answer, answer.get("lost") or answer.get("error")
        if cause:
            blind = f"Slurm could not be asked how things stand before the change: {cause}"
            self.summary.add(*(("refused", "", f"{blind}. {ANYWAY}") if self.trial else ("warnings", "", blind)))
        tried = (former or answer).get("tried", [])
        took_jobs = {host.node for host in survey.nodes}.intersection(hostlist.expand(former.get("takers", "")))
        # No canary has tried a script that slurm.conf is only about to name, so the trial has to be its first job.
        untried = any(host.facts("slurmctld").get("names_other_scripts") for host in survey.controllers)
        users = sorted(_admitted(tried))
        return {
            "takers": hostlist.compress({*survey.takers, *took_jobs}),
            "canaries": hostlist.compress({*canaries, *(survey.hosts[name].node for name in self.choice.canaries)}),
            "tried": tried,
            "placed": (former or answer).get("placed", ""),
            "downs": {**former.get("downs", {}), **answer.get("downs", {})},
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
        common = {"trial": self.trial, "try_on": self._try_on(), "released": sorted(self.released)}
        return Question(SLURM.name, {"phase": phase, **common, **more})

    def _try_on(self) -> List[str]:
        nodes = sorted((host for host in self.hosts.values() if host.is_node), key=lambda host: not host.has_work)
        everywhere = any(host.has_work for host in self.survey.controllers)
        return list(dict.fromkeys([*(host.node for host in nodes), *(self.survey.takers if everywhere else [])]))

    def _keys(self) -> Steps[None]:
        parts = self.changing("keys")
        yield from self.apply("keys", [list(parts)], parts)

    def _scripts(self) -> Steps[None]:
        choice = self.choice
        # At a first installation the trial is the scripts' first job.
        self.summary.add("warnings", "", *([] if self.notes["first"] and self.trial else choice.notes))
        # A script that goes only becomes a no-op now, and is deleted after the proof.
        parts = {
            name: {part: {"delete_wait": 0} for part in host.changing(SCRIPTS)} for name, host in self.hosts.items()
        }
        for name in choice.canaries:
            self.released.discard(self.survey.hosts[name].node)
            parts[name]["slurmd_scripts"] = {"delete_wait": 0, "canary": True}
        others = [name for name in parts if parts[name] and name not in choice.canaries]
        yield from self.apply("scripts", [*([name] for name in choice.canaries), *self.batches(others)], parts)

    def _daemons(self) -> Steps[None]:
        yield from self._hold()
        changing = {name: host for name, host in self.hosts.items() if host.changing(DAEMONS)}
        ready = {*self.hosts, *(host.node for host in self.hosts.values()), *self.survey.state.get("out", {})}
        more: Dict[str, Json] = {"slurmctld": {"scripts_on": sorted(ready)}}
        parts = {
            name: {each: more.get(each, {}) for each in DAEMONS if each in changing[name].parts} for name in changing
        }
        controllers = [[host.name] for host in self.survey.controllers if host.name in changing]
        nodes = [host for host in changing.values() if not host.is_controller]
        kinds = {name: index for index, kind in enumerate(self.survey.state.get("kinds", [])) for name in kind}
        first = {kinds.get(host.node): host.name for host in reversed(nodes) if host.name not in self.sick}
        leading = [host.name for host in nodes if first.get(kinds.get(host.node)) == host.name][: work.BATCHES[1]]
        others = [host.name for host in nodes if host.name not in leading]
        yield from self.apply("daemons", [*controllers, leading, *self.batches(others)], parts)

    def excuse(self, lost: List[str]) -> Steps[None]:
        nodes = {self.hosts[name].node: name for name in lost if not self.hosts[name].is_controller}
        if nodes and self.survey.state.get("saves_power"):
            state = (yield Question(SLURM.name, {"phase": "ask", "addresses": {}})).get("state") or {}
            self.sick |= {nodes[node] for node in state.get("away", []) if node in nodes}

    def heard(self, host: Host) -> bool:
        results = {part: host.parts.get(part, {}).get("result", {}) for part in SCRIPTS}
        self.retired.setdefault(host.name, []).extend(part for part in SCRIPTS if results[part].get("retired"))
        self.retired[host.name] += ["accounting"] * bool(
            host.parts.get("accounting", {}).get("result", {}).get("removed")
        )
        if results["slurmd_scripts"].get("canary") == "passed":
            self.released.add(self.survey.hosts[host.name].node)
            self.summary.add("proof", host.name, "a job ran under the new scripts before any other node got them")
        # No other node may get what a canary has not passed.
        is_canary = host.name in self.choice.canaries and not self.sent[host.name].intersection(DAEMONS)
        return self.summary.take_step(host) if is_canary else super().heard(host)

    def after_proof(self, name: str) -> Mapping[str, Json]:
        return {part: {"delete": True} if part == "accounting" else {} for part in self.retired.get(name, [])}

    def _proof(self, undone: bool) -> Question:
        known, new = self.survey.known, [] if undone else [host for host in self.hosts.values() if host.is_node]
        return self._question(
            "prove",
            watch=hostlist.expand(self.notes["takers"]),
            new=[host.node for host in new if host.node not in known or self.notes["first"]],
            invalid=self.survey.state.get("invalid", []),
            undone=undone,
            **{name: self.before.get(name) for name in ("failed_jobs", "busy", "restarts")},
            **{name: self.notes[name] for name in ("hold", "tried", "downs", "placed")},
        )

    def prove(self) -> Steps[None]:
        answer = yield self._proof(undone=False)
        # With no controller of its own, a run can only prove what it found working.
        if answer.get("state") or self.survey.state or self.survey.controllers:
            self._take_proof(answer, "failures")
        else:
            self.summary.add("proof", "", "none, as no controller answers")

    def _take_proof(self, answer: Json, on_failure: str) -> None:
        add = self.summary.add
        if "problems" not in answer:
            add(on_failure, "", f"Slurm could not be asked: {answer.get('lost') or answer.get('error')}")
            return
        if self.state.get("default") and answer["state"] and not answer["state"]["default"]:
            add("warnings", "", "no partition is the default any more, so every job must name one")
        self.state = answer["state"] or {}
        self.summary.rows[on_failure] += map(tuple, answer["problems"])
        self.losses += map(tuple, answer.get("losses", []))
        self.summary.rows["warnings"] += [(node, "is in no partition any more") for node in answer.get("stranded", [])]
        add("warnings", "", *(f"job {job} was requeued during the run" for job in answer.get("requeued", [])))
        if _admitted(self.notes["tried"]) >= {trial.ANYONE} and _admitted(answer["tried"]) == {"root"}:
            add("warnings", "", ONLY_ROOT)
        for each in answer["tried"]:
            outcome, blamed = trial.Outcome(*each), each in answer["blamed"]
            add(on_failure if blamed else "proof", outcome.node, _of_trial(outcome, blamed))
        if not (answer["tried"] or answer["problems"]):
            why = "no node takes jobs in a partition that is up" if self.trial else "slurm_trial is false"
            add("proof", "", f"no node has left service. No trial job ran, as {why}")

    def take_back(self, touched: Mapping[str, Host]) -> Steps[None]:
        parts: Dict[str, Dict[str, Json]] = {name: {part: {} for part in SLURM.undone_in("undo")} for name in touched}
        for part in ("slurmd", "slurm_login"):
            for name, memo in self._fed_by_controllers(touched, part).items():
                parts.setdefault(name, {})[part] = memo
        controllers = [host.name for host in self.survey.controllers if host.name in parts]
        nodes = [name for name in parts if name not in controllers]
        yield from self.undo("undo", [*([name] for name in controllers), nodes], parts)
        keyed = [name for name, host in touched.items() if self.sent[name].intersection(KEYS) or host.point]
        yield from self.undo("undo_keys", [keyed], {name: {part: {} for part in KEYS} for name in keyed})
        if self.survey.state:
            self._take_proof((yield self._proof(undone=True)), "left")

    def _fed_by_controllers(self, touched: Mapping[str, Host], part: str) -> Dict[str, Json]:
        """Configless nodes get what a controller hands out, whether or not the run came as far as them."""
        changed = [host for host in touched.values() if "slurmctld" in self.sent[host.name] or host.point]
        changed = [host for host in changed if host.is_controller]
        # No process has an empty id, so that restarts a slurmd which the controller can no longer tell.
        cut_off = {"process": ""} if any(host.facts("slurmctld").get("cuts_off") for host in changed) else {}
        return {
            name: {"active": True, "conf": FETCHED, "wait": host.given(part, "wait"), **cut_off}
            for name, host in self.hosts.items()
            if changed and host.facts(part).get("configless") and host.facts(part)["running"]
        }

    def conclude(self) -> None:
        survey, summary = self.survey, self.summary
        summary.rows["out"] += self.state.get("out", {}).items()
        summary.rows["left"] += self.losses
        drained = [node for node, words in summary.rows["left"] if words.startswith(("is drain", "is down"))]
        summary.remedies += [f"scontrol update nodename={fold(drained)} state=resume"] if drained else []
        if not survey.controllers:
            summary.miss([host for host in survey.hosts.values() if host.is_controller])
        if not summary.failed and self.state.get("invalid") and not self.state["takers"]:
            summary.add("failures", "", "no node takes jobs, and Slurm rejects some as inval")
        if not summary.failed and survey.controllers and slurm_decide.changes_files(survey):
            named = [name for role in ("slurmd", "slurm_login") for name in survey.inventory.get(role, [])]
            outside = [name for name in dict.fromkeys(named) if name not in survey.hosts]
            summary.rows["pending"] += [(name, "is outside this run, and still needs one") for name in outside]


def _admitted(tried: Iterable[List[str]]) -> Set[str]:
    return {each.user for each in map(trial.Outcome._make, tried) if each.user and each.result != trial.TURNED_AWAY}


def _of_trial(outcome: trial.Outcome, blamed: bool) -> str:
    # By itself, "nobody's job ran" says the opposite.
    job = f"{'the user ' if outcome.user == trial.ANYONE else ''}{outcome.user or 'a user'}'s trial job"
    if outcome.result == trial.RAN:
        return f"{job} ran, through sbatch and srun"
    if outcome.result == trial.WAITED:
        return f"{job} was accepted, but no job ran, as {outcome.words or 'no node of this kind has room'}"
    if outcome.result == trial.BATCH_ONLY:
        return f"{job} ran through sbatch, but srun by itself did not: {outcome.words}"
    said = f"{job} {'failed' if outcome.result == trial.FAILED else 'was turned away'}: {outcome.words}"
    if blamed and outcome.result == trial.TURNED_AWAY:
        return f"{said}\nIf that is meant, give the trial what the new rules ask for, in slurm_trial_options"
    return said if blamed else f"none, as {said}. None ran before the change either; see slurm_trial_options"
