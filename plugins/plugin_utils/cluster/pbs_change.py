# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is PBS's own in a change to its cluster: the canaries, the order of its MoMs, and the proof."""

from typing import Dict, Iterable, Iterator, List, Mapping, Sequence, Set

from ...module_utils import hostlist
from ...module_utils.pbs import safeguard, trial
from ...module_utils.pbs.datatypes import host_key
from ...module_utils.pbs.trial import Outcome
from ...module_utils.phases import Json
from ..fleet.messages import fold
from . import work
from .change import Change, Stage
from .pbs_cluster import OBJECTS, UNNAMED, PbsCluster
from .summary import Summary
from .survey import Host, Row
from .table import PBS
from .work import Question, Steps

NO_ROOM = (
    "The scripts of {} change, and none of those nodes has room for a trial job. Run this again later; or set"
    " pbsmom_canary_wait to the seconds that one may be held until a job ends; or pbsmom_canary=false to go without"
)
STRANGER = "the server has no node {}. Add it to pbsserver_nodes, or give the name that it has as pbsmom_node_name"


class PbsChange(Change[PbsCluster]):
    def __init__(self, survey: PbsCluster, settings: Json, summary: Summary) -> None:
        super().__init__(survey, settings, summary)
        #: What each server has said last.
        self.states = dict(survey.states)
        #: The nodes whose MoM has started anew, and those of them that must now run their first job.
        self.restarted: Set[str] = set()
        self.new: Set[str] = set()
        #: What each MoM still needs a restart for.
        self.pending = {host.name: host.stale for host in survey.nodes}
        self.groups = self._script_groups()

    def compare(self) -> Iterator[Row]:
        for host in self.survey.reached:
            named = {host_key(host.facts(part).get("server", "")) for part in ("pbsmom", "pbsclient")} - {""}
            if len(named) > 1 and host.changing(["pbsmom", "pbsclient"]):
                yield host.name, "pbsmom_server and pbsclient_server differ, and one host has one server. Give both"
            server = self.survey.server_of(host)
            if server and server in self.survey.lost and host.changing(host.parts):
                yield server, "its cluster would change, but it cannot be reached, and so nothing could be proven"

    def _script_groups(self) -> List[List[Host]]:
        """For each server and distinct set of scripts, the nodes in service that get it, the best canary first."""
        groups: Dict[object, List[Host]] = {}
        for host in self.hosts.values() if self.trial else ():
            facts, state = host.facts("pbsmom_scripts"), self.survey.state_of(host)
            takes_jobs = state and not (self.survey.is_stranger(host) or host.node in state["out"])
            if facts.get("untried") and takes_jobs and host.given("pbsmom", "canary"):
                groups.setdefault((self.survey.server_of(host), facts["fingerprint"]), []).append(host)
        return [sorted(hosts, key=lambda host: not self._has_room(host)) for hosts in groups.values()]

    def _has_room(self, host: Host) -> bool:
        return host.node in self.survey.state_of(host).get("room", [])

    def obstacles(self) -> List[str]:
        full = [
            hosts for hosts in self.groups if not (self._has_room(hosts[0]) or hosts[0].given("pbsmom", "canary_wait"))
        ]
        return [NO_ROOM.format(fold(host.name for host in hosts)) for hosts in full]

    def stages(self) -> Mapping[str, Stage]:
        return {"server": self._servers, "scripts": self._scripts, "moms": self._moms}

    def _of(self, server: str, hosts: Iterable[Host]) -> List[Host]:
        return [host for host in hosts if self.survey.server_of(host) == server]

    def _busy_servers(self) -> List[str]:
        """Those whose daemons or nodes have work. A submit host proves itself."""
        hosts = [host for host in self.hosts.values() if host.point or host.changing(host.parts.keys() - {"pbsclient"})]
        return [name for name in self.survey.servers if self._of(name, hosts)]

    def _bystanders(self) -> List[Host]:
        """The submit hosts that do not change, and that a server's change may shut out, or that were never tried."""
        servers = [host.name for host in self.survey.controllers if host.has_work]
        clients = [host for host in self.hosts.values() if host.facts("pbsclient") and not host.changing(["pbsclient"])]
        return (
            [host for host in clients if self.survey.server_of(host) in servers or host.has_work] if self.trial else []
        )

    def prepare(self, former: Json) -> Steps[Json]:
        proven = [host for host in self._bystanders() if not host.facts("pbsclient")["unproven"]]
        answers = {} if former else (yield from self._submit("before", proven))
        submitted = {name: answer.get("tried", []) for name, answer in answers.items()}
        notes: Json = dict(former.get("servers", {}))
        for name in (name for name in self._busy_servers() if name not in notes and self.states[name]):
            prefer = [
                host.node for host in self._of(name, [*(hosts[0] for hosts in self.groups), *self.hosts.values()])
            ]
            hooks_change = name in self.hosts and bool(self.hosts[name].changing(["pbsserver_hooks"]))
            request = {"phase": "prepare", "trial": self.trial, "prefer": prefer, "hooks_change": hooks_change}
            answer = yield Question(PBS.name, request, name)
            self.summary.add("refused", name, *([answer["error"]] if "error" in answer else []))
            takers = hostlist.compress(self.survey.known(name).difference(self.states[name]["out"]))
            notes[name] = {"takers": takers, "tried": answer.get("tried", []), "before": answer.get("before")}
        return {"servers": notes, "submitted": former.get("submitted", submitted)}

    def _submit(self, stage: str, hosts: Sequence[Host]) -> Steps[Dict[str, Json]]:
        orders = {
            h.name: {"phase": "submit", "trial": self.trial, "client": h.facts("pbsclient")["client"]} for h in hosts
        }
        answers: Dict[str, Json] = {}
        for batch in work.batches(PBS.prefix + stage, [list(orders)], orders):
            answers.update((yield batch))
        return answers

    def _servers(self) -> Steps[None]:
        parts = self.changing("server")
        servers = [host for host in self.survey.controllers if host.name in parts]
        for host in servers:
            # Each part is planned anew, as a start or an earlier part may have given it work.
            parts[host.name] = {part: {} for part in PBS.parts_of("server") if part in host.parts}
            parts[host.name][OBJECTS] = {"join": self.survey.joining[host.name]}
        others = [name for name in parts if not self.hosts[name].is_controller]
        yield from self.apply("server", [*([host.name] for host in servers), others], parts)

    def _scripts(self) -> Steps[None]:
        parts, canaries = self.changing("scripts"), [hosts[0] for hosts in self.groups]
        for server in self.survey.servers:
            yield from self._hold(server, self._of(server, canaries))
        tried = {host.facts("pbsmom_scripts")["fingerprint"] for host in canaries}
        for host in (self.hosts[name] for name in parts if self.trial and not self.hosts[name].is_new):
            facts = host.facts("pbsmom_scripts")
            if facts.get("untried") and facts["fingerprint"] not in tried and host.given("pbsmom", "canary"):
                why = "it takes no jobs" if self.survey.state_of(host) else "its server does not answer"
                self.summary.add("warnings", host.name, f"no job tries its new scripts first, as {why}")
        yield from self._first_some("scripts", canaries, parts)

    def _hold(self, server: str, hosts: Sequence[Host]) -> Steps[None]:
        if not hosts or self.summary.failed:
            return
        wait = hosts[0].given("pbsmom", "canary_wait") or 0
        answer = yield Question(
            PBS.name, {"phase": "hold", "nodes": [host.node for host in hosts], "wait": wait}, server
        )
        self.summary.add("failures", "", *([NO_ROOM.format(fold(answer["full"]))] if answer.get("full") else []))
        if "full" not in answer:
            cause = answer.get("error") or answer.get("lost")
            kind = "warnings" if server == UNNAMED else "failures"
            self.summary.add(kind, "", f"the canary could not be taken offline: {cause}")

    def _moms(self) -> Steps[None]:
        parts = self.changing("moms")
        hosts = [self.hosts[name] for name in parts if name not in self.sick and not self.hosts[name].is_new]
        first: Dict[object, Host] = {}
        for host in sorted(hosts, key=lambda host: not self._has_room(host)):
            kinds = self.survey.state_of(host).get("kinds", [])
            kind = next((number for number, names in enumerate(kinds) if host.node in names), None)
            first.setdefault((self.survey.server_of(host), kind), host)
        yield from self._first_some("moms", list(first.values())[: trial.MOST_KINDS], parts)

    def _first_some(self, stage: str, first: Sequence[Host], parts: Mapping[str, Mapping[str, Json]]) -> Steps[None]:
        """The others follow once a job has run on the first."""
        leading = [host.name for host in first]
        waves = [leading, *self.batches([name for name in parts if name not in leading])]
        batches = self.plan_batches(stage, waves, parts)
        for batch in batches:
            if not self.summary.failed:
                yield from self.send(batch)
            is_due = list(batch.orders) == leading and (stage == "scripts" or len(batches) > 1)
            for server in self.survey.servers if is_due else ():
                if self._of(server, first) and self.states[server] and not self.summary.failed:
                    nodes = [host.node for host in self._of(server, first)]
                    canaries = nodes if stage == "scripts" else []
                    answer = yield self._proof(server, on=nodes, each_kind=False, new=[], canaries=canaries)
                    self._take_proof(server, answer, "failures", "before any other node got the change, ")

    def heard(self, host: Host) -> bool:
        result, surveyed = host.parts.get("pbsmom", {}).get("result", {}), self.hosts[host.name]
        if result.get("restarted") or result.get("started"):
            self.restarted.add(surveyed.node)
            self.new.update([surveyed.node] if result["started"] or surveyed.facts("pbsmom").get("moves") else [])
        self.summary.add("proof", host.name, *host.parts.get("pbsclient", {}).get("result", {}).get("trial", []))
        self.pending.update({host.name: list(filter(None, [result.get("pending")]))} if result else {})
        return super().heard(host)

    def _proof(self, server: str, undone: bool = False, **more: object) -> Question:
        notes = self.notes["servers"].get(server, {"takers": "", "tried": [], "before": None})
        own = self._of(server, (host for host in self.hosts.values() if host.is_node))
        sent = [host.node for host in own if host.name in self.sent]
        is_first, left = self.notes["first"], {name for name, _words in self.summary.rows["left"]}
        # A killed run may have left a canary that this one does not reach.
        inherited = set(self.survey.states[server].get("held", [])).difference(sent)
        request = {
            "phase": "prove",
            "trial": self.trial,
            "watch": notes["takers"],
            "new": []
            if undone
            else [h.node for h in own if h.name not in self.sick and (h.node in self.new or is_first)],
            "on": [node for node in sent if node in self.restarted][: trial.MOST_KINDS],
            "changed": [] if undone else [host.node for host in own if host.name in self.sent or is_first],
            "canaries": [],
            "unrestored": sorted(inherited.union(host.node for host in own if host.name in left)),
            "each_kind": True,
            "restarted": bool(self.restarted),
            "scheduled": self.states[server].get("scheduled"),
            "undone": undone,
            **{name: notes[name] for name in ("tried", "before")},
        }
        return Question(PBS.name, {**request, **more}, server)

    def prove(self) -> Steps[None]:
        for server in self._busy_servers():
            if self.states[server] or server in self.hosts:
                self._take_proof(server, (yield self._proof(server)), "failures")
            else:
                self.summary.add("proof", server, "none, as the server does not answer")
        answers = yield from self._submit("submit", [] if self.summary.failed else self._bystanders())
        for name, answer in answers.items():
            before, tried = (
                [Outcome(*row) for row in each]
                for each in (self.notes["submitted"].get(name, []), answer.get("tried", []))
            )
            is_untried = self.hosts[name].facts("pbsclient")["unproven"]
            blamed = tried if is_untried and answer.get("shut_out") else trial.blamed(before, tried)
            self._take_trials(blamed, tried, "failures", "", name)
            self.summary.add("failures", name, *filter(None, [answer.get("error")]))
            self.summary.add("unreachable", name, *filter(None, [answer.get("lost")]))

    def _take_proof(self, server: str, answer: Json, on_failure: str, lead: str = "") -> None:
        if "problems" not in answer:
            self.summary.add(on_failure, server, f"PBS could not be asked: {answer.get('lost') or answer.get('error')}")
            return
        self.states[server] = answer["state"] or self.states[server]
        self.summary.rows[on_failure] += [(node or server, words) for node, words in answer["problems"]]
        self.summary.add("warnings", server, *(f"The undo {each}" for each in answer["mended"]))
        blamed, tried = ([Outcome(*row) for row in answer[key]] for key in ("blamed", "tried"))
        self._take_trials(blamed, tried, on_failure, lead, server)
        if not (tried or answer["problems"] or lead):
            why = "no queue is enabled" if self.trial else "pbs_trial is false"
            self.summary.add("proof", server, f"no node has left service. No trial job ran, as {why}")

    def _take_trials(
        self, blamed: Sequence[Outcome], tried: Sequence[Outcome], on_failure: str, lead: str, host: str
    ) -> None:
        """A job that was only submitted is told of the ``host`` where that was."""
        for each in tried:
            if each in blamed:
                is_rule = each.result == trial.TURNED_AWAY and "server's" not in each.words
                kind, words = on_failure, f"{each}\n{safeguard.ADVICE}" if is_rule else str(each)
            elif each.is_bad:
                kind, words = "proof", f"none, as {each}. The change is not the cause; see pbs_trial_user"
            else:
                kind, words = "proof", f"{lead}{each}"
            self.summary.add(kind, each.node or host, words)

    def take_back(self, touched: Mapping[str, Host]) -> Steps[None]:
        parts: Dict[str, Dict[str, Json]] = {name: {part.name: {} for part in PBS.parts[::-1]} for name in touched}
        servers = [name for name, host in touched.items() if host.is_controller]
        self.pending.clear()
        yield from self.undo("undo", [*([name] for name in servers), [n for n in parts if n not in servers]], parts)
        for server in self.notes["servers"]:
            if server in self.states:
                self._take_proof(server, (yield self._proof(server, undone=True)), "left")

    def conclude(self) -> None:
        survey, summary = self.survey, self.summary
        for state in self.states.values():
            summary.rows["out"] += state.get("out", {}).items()
            summary.rows["pending"] += [(node, "is offline for a trial job") for node in state.get("held", [])]
        pending = [(name, words) for name, each in self.pending.items() for words in each]
        summary.rows["pending"] += [] if summary.rows["refused"] else pending
        stale = {words for _name, words in pending}.union(*(host.stale for host in survey.nodes))
        summary.rows["warnings"] = [row for row in summary.rows["warnings"] if row[1] not in stale]
        for host in survey.nodes:
            server = survey.server_of(host)
            if server is None:
                summary.add("warnings", host.name, "its server is none of the inventory's, so nothing proves it")
            elif survey.is_stranger(host) and host.node not in survey.coming.get(server, ()):
                summary.add("pending", host.name, STRANGER.format(host.node))
        summary.miss([host for host in survey.hosts.values() if host.lost and host.is_controller])
