# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Slurm's side of a campaign. A node's progress is a word in its Comment, and a reservation guards its test."""

import re
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Dict, List, Sequence, Set

from .. import campaign, hostlist
from ..campaign import BEGUN, DONE, PREFIX, WORKING, Job, Mark, Node
from ..campaign_pass import Json, Scheduler
from ..errors import HpcError
from ..runtime import wait_until
from ..values import grouped
from . import programs, reservation
from .cluster import holds, proof, state, trial
from .conf.nodes import own_names
from .node_state import Controller, NodeState

#: A short reservation would open an untested node after a killed run.
HOLD_SECONDS = 365 * 86400
#: The campaigns whose word a Comment keeps.
KEPT_WORDS = 8
TESTS_AT_ONCE = 16
#: With these, Slurm closes a node whose slurmd has only just come back.
RETURNING = re.compile(r"Node unexpectedly rebooted|Not responding$")
_WORD = re.compile(rf"{PREFIX}\S+")


def with_progress(comment: str, name: str, progress: str) -> str:
    """A Comment keeps the site's own text."""
    word = PREFIX + name
    words = [each for each in _WORD.findall(comment) if each not in (word, f"{word}:{BEGUN}")]
    words += {DONE: [word], BEGUN: [f"{word}:{BEGUN}"]}.get(progress, [])
    return " ".join(filter(None, [re.sub(rf" ?{_WORD.pattern}", "", comment).strip(), *words[-KEPT_WORDS:]]))


def progress_of(comment: str, name: str) -> str:
    words = _WORD.findall(comment)
    return DONE if PREFIX + name in words else BEGUN if f"{PREFIX}{name}:{BEGUN}" in words else ""


def under_power_saving(cluster: state.Cluster, settings: Dict[str, str]) -> Set[str]:
    """Slurm powers down a drained node like any idle one. An exception with a count, as in n[1-9]:2, names no node."""
    if not cluster.saves_power:
        return set()

    def suspends(own: List[str]) -> bool:
        """The longest time of its partitions holds. Only if they have none does the cluster's."""
        times = [cluster.partitions.get(each, {}).get("SuspendTime", "GLOBAL") for each in own]
        times = [each for each in times if each != "GLOBAL"] or [settings.get("suspendtime", "")]
        return all(each[:1].isdigit() for each in times)

    excepted = settings.get("suspendexcnodes", "")
    names = set() if ":" in excepted else set(hostlist.expand(excepted))
    spared = set(settings.get("suspendexcparts", "").split(","))
    partitions = {name: node.fields.get("Partitions", "").split(",") for name, node in cluster.nodes.items()}
    return {name for name, own in partitions.items() if name not in names and spared.isdisjoint(own) and suspends(own)}


def unfit(cluster: state.Cluster, controllers: Set[str], sleepers: Set[str]) -> Dict[str, str]:
    """For each node, why no campaign may close it, or nothing."""
    hosts = {name: node.fields.get("NodeHostName", name) for name, node in cluster.nodes.items()}
    nodes_on = Counter(hosts.values())

    def why(name: str, node: NodeState) -> str:
        causes = {
            "is a controller's own node": not controllers.isdisjoint([name, hosts[name]]),
            "is a cloud node": "CLOUD" in node.flags,
            "is powered down, rebooting or not there yet": state.is_away(node),
            "is under power saving, which could switch it off in its work. Add it to SuspendExcNodes": name in sleepers,
            "shares its host with another node": nodes_on[hosts[name]] > 1,
            "is in no partition that is up, so no job can test it": not cluster.partitions_up(name),
        }
        return next((cause for cause, holds_here in causes.items() if holds_here), "")

    return {name: why(name, node) for name, node in cluster.nodes.items()}


class Slurm(Scheduler):
    def __init__(self, request: Json) -> None:
        self._conf, self._campaign, self._settings = request["conf"], request["campaign"], request["trial"]
        self._controller, self._hold = Controller(self._conf), PREFIX + self._campaign
        self._cluster = state.read(self._conf)
        held = programs.loaded_settings(self._conf, programs.SECONDS)
        self.version = held.get("slurm_version", "")
        self._sleepers = under_power_saving(self._cluster, held)
        listed = re.findall(r"at (\S+) is ", programs.run("scontrol", "ping", conf=self._conf).stdout)
        self._heads = {*own_names(), *listed}

    def nodes(self) -> Dict[str, Node]:
        self._cluster = self._cluster._replace(nodes=self._controller.nodes())
        jobs: Dict[str, List[Job]] = {}
        for job in programs.queue(self._conf):
            for name in hostlist.expand(job.nodes):
                jobs.setdefault(name, []).append(Job(job.id, None if job.is_suspended else job.end, job.is_suspended))
        causes = unfit(self._cluster, self._heads, self._sleepers)
        return {
            name: Node(
                bool(node.closure.flags),
                node.closure.reason,
                progress_of(node.comment, self._campaign),
                causes[name],
                node.busy or name in jobs,
                tuple(jobs.get(name, ())),
            )
            for name, node in self._cluster.nodes.items()
        }

    def names(self) -> Dict[str, List[str]]:
        keys = ("NodeHostName", "NodeAddr")
        return {name: [node.fields.get(key, name) for key in keys] for name, node in self._cluster.nodes.items()}

    def versions(self) -> Dict[str, str]:
        return {name: node.version for name, node in self._cluster.nodes.items() if node.version}

    def close(self, names: Sequence[str], reason: str) -> None:
        self._controller.update(list(names), "drain", reason)

    def open(self, names: Sequence[str]) -> None:
        """Unlike undrain, this also ends the state DOWN that a reboot brings."""
        self._controller.update(list(names), "resume", "")

    def note(self, names: Sequence[str], progress: str) -> None:
        new = ((with_progress(self._cluster.nodes[name].comment, self._campaign, progress), name) for name in names)
        for comment, alike in grouped(new).items():
            programs.set_comment(hostlist.compress(alike), comment, self._conf)

    def recover(self) -> None:
        names = reservation.nodes(self._hold, self._conf)
        if names is not None:
            programs.run("scancel", f"--reservation={self._hold}", conf=self._conf)
            self._end_test(dict.fromkeys(names, Mark(WORKING, 1).text(self._campaign)))

    def test(self, names: Sequence[str], command: str) -> Dict[str, str]:
        """A drained node takes no job at all, so it is opened inside a reservation."""
        reasons = {name: self._cluster.nodes[name].closure.reason for name in names}
        silent = self._await_slurmd(names)
        self._cluster = self._cluster._replace(nodes=self._controller.nodes())
        ours = [name for name in names if self._is_ours(name) and name not in silent]
        failures = {**dict.fromkeys(set(names).difference(ours), "it was taken away before its test"), **silent}
        if not ours:
            return failures
        reservation.hold(self._hold, hostlist.compress(ours), self._settings["user"], HOLD_SECONDS, self._conf)
        try:
            self.open(ours)
            self._await_service(ours)
            with ThreadPoolExecutor(TESTS_AT_ONCE) as pool:
                failures.update(zip(ours, pool.map(lambda name: self._try(name, command), ours)))
            wait_until(lambda: not self._any_is_busy(ours), self._settings["timeout"], 0.5)
        finally:
            closed = self._end_test({name: reasons[name] for name in ours})
        failures.update((name, "; ".join(filter(None, [why, failures.get(name)]))) for name, why in closed.items())
        return {name: why for name, why in failures.items() if why}

    def _is_ours(self, name: str) -> bool:
        closure = self._cluster.nodes[name].closure
        return bool(campaign.mark_of(Node(bool(closure.flags), closure.reason), self._campaign))

    def _any_is_busy(self, names: Sequence[str]) -> bool:
        nodes = self._controller.nodes()
        return any(nodes[name].busy for name in names)

    def _await_slurmd(self, names: Sequence[str]) -> Dict[str, str]:
        silent = {name: self._cluster.address(name) for name in names}

        def all_answer() -> bool:
            for name in (name for name, port in state.knock(silent).items() if port == state.OPEN):
                del silent[name]
            return not silent

        wait_until(all_answer, self._settings["timeout"], 1)
        return {name: f"its slurmd does not answer on port {address[1]}" for name, address in silent.items()}

    def _await_service(self, names: Sequence[str]) -> None:
        deadline = time.monotonic() + self._settings["timeout"]
        while True:
            self._cluster = self._cluster._replace(nodes=self._controller.nodes())
            nodes = {name: self._cluster.nodes[name] for name in names}
            returning = [name for name, node in nodes.items() if RETURNING.match(node.closure.reason)]
            unheard = [name for name, node in nodes.items() if not (node.closure.flags or state.takes_jobs(node))]
            if not (returning or unheard) or time.monotonic() > deadline:
                return
            self.open(returning)
            time.sleep(0.5)

    def _try(self, name: str, command: str) -> str:
        places = trial.places(self._cluster, [name], self._settings["partition"])
        if not places:
            return f"it takes no jobs: {state.describe(self._cluster.nodes[name]) or 'no partition of it is up'}"
        settings = {**self._settings, "user": self._settings["user"] or "root", "command": command}
        [outcome] = trial.run_all(trial.Trial(self._conf, settings, [], [f"--reservation={self._hold}"]), places)
        if outcome.result in (trial.RAN, trial.BATCH_ONLY):
            return ""
        said = {trial.WAITED: "did not start", trial.TURNED_AWAY: "was turned away"}.get(outcome.result, "failed")
        return ": ".join(filter(None, [f"the test job {said}", outcome.words]))

    def _end_test(self, reasons: Dict[str, str]) -> Dict[str, str]:
        """Drain the nodes again, but for those that an operator has closed. Returns why Slurm has closed any."""
        nodes = self._controller.nodes()
        slurms = {
            name for name in reasons if proof.is_slurms(nodes[name]) or RETURNING.match(nodes[name].closure.reason)
        }
        holds.drain(self._conf, {n: why for n, why in reasons.items() if n in slurms or not nodes[n].closure.flags})
        if any(not node.closure.flags for name, node in self._controller.nodes().items() if name in reasons):
            raise HpcError(f"Slurm has not drained them again, so the reservation {self._hold} stays")
        holds.release(self._hold, self._conf)
        return {name: f"Slurm has closed it ({nodes[name].closure.reason})" for name in slurms}
