"""A PBS run's decisions, with made-up answers. tests/integration/pbs_cluster has the real ones."""

import json

import pytest

from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster import drift, procedure, work
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.pbs_cluster import PbsCluster
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.summary import Summary
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.survey import Survey
from tests.unit.plugin_utils.cluster.test_procedure import ERROR, LOST, part

NODES = ["n1", "n2", "n3", "n4"]
RAN, FAILED = (["n1", result, "alice", ""] for result in ("ran", "failed"))
BROKEN = {"tried": [FAILED], "blamed": [FAILED]}


class Run:
    def __init__(self):
        self.state = {"name": "pbs1", "kinds": [list(NODES)], "room": list(NODES), "out": {}, "away": [], "held": []}
        self.inventory = {"pbsserver": ["pbs1"], "pbsmom": NODES}
        self.hosts, self.sent, self.orders, self.answers = {}, [], {}, {}
        self.add("pbs1", "pbsserver", pbsserver_objects=part(running=True, purges=False, declared=""))
        self.hosts["pbs1"]["state"] = self.state
        self.add("login", "pbsclient", pbsclient=part(configured=True, server="pbs1", unproven=False, client={}))
        for name in NODES:
            self.add_mom(name)

    def add(self, name, role, **parts):
        given = {"pbsmom": {"canary": True, "canary_wait": 0}}
        self.hosts[name] = {"mode": "change", "seen": {}, "given": given, "roles": [role], "parts": parts}

    def add_mom(self, name, running=True, server="pbs1"):
        mom = part(not running, node=name, cpus=8, running=running, server=server)
        self.add(name, "pbsmom", pbsmom_scripts=part(fingerprint="a"), pbsmom=mom)

    def change(self, name, **facts):
        for each in (host["parts"][name] for host in self.hosts.values() if name in host["parts"]):
            each.update(changed=True, changes=["it differs"], facts={**each["facts"], **facts})
        return self

    def _answer(self, due):
        if isinstance(due, work.Question):
            request = due.request
            name = (
                "reprove" if request.get("undone") else "try" if request.get("each_kind") is False else request["phase"]
            )
            self.sent.append(name)
            self.orders[name] = {**request, "of": due.of}
            well = {"state": self.state, "tried": [RAN], "blamed": [], "problems": [], "mended": [], "full": []}
            return self.answers[name] if self.answers.get(name) == LOST else {**well, **self.answers.get(name, {})}
        stage = due.stage.removeprefix("pbs_")
        self.sent.append(f"{stage} {','.join(due.orders)}")
        self.orders.update(((stage, name), order) for name, order in due.orders.items())
        well = {
            name: {"parts": {each: part(True) for each in due.orders[name].get("calls", {})}} for name in due.orders
        }
        return {name: self.answers.get((stage, name), {**well[name], "tried": [RAN]}) for name in due.orders}

    def survey(self):
        return Survey([PbsCluster(self.hosts, self.inventory)], {})

    def go(self):
        summary = Summary()
        steps = procedure.run(self.survey(), {"run": "new", "trial": {"pbs": {"user": ""}}}, summary)
        try:
            due = next(steps)
            while True:
                due = steps.send(json.loads(json.dumps(self._answer(due))))
        except StopIteration:
            self.report = summary.report()
        return self.report["outcome"]

    def said(self, kind):
        return "\n".join(f"{row['hosts']}: {row['what']}" for row in self.report[kind])


def everything():
    return Run().change("pbsserver_objects").change("pbsmom_scripts", untried=True).change("pbsmom")


APPLIED = [
    *("before login", "prepare", "server pbs1", "hold", "scripts n1", "try", "scripts n2,n3", "scripts n4"),
    *("moms n1", "try", "moms n2,n3", "moms n4", "prove", "submit login"),
]


def test_a_converged_cluster_is_asked_nothing_more():
    run = Run()
    assert (run.go(), run.sent) == ("unchanged", [])


def test_the_stages_go_in_order():
    run = everything()
    assert (run.go(), run.sent) == ("changed", [*APPLIED, "finish pbs1", "finish n1,n2,n3,n4"])


def test_a_failed_canary_is_the_only_node_that_got_the_scripts():
    run = everything()
    run.answers["try"] = BROKEN
    assert (run.go(), run.sent[6:]) == ("undone", ["undo pbs1", "undo n1", "reprove", "finish pbs1", "finish n1"])


@pytest.mark.parametrize("answer", [LOST, ERROR])
def test_a_bad_answer_is_the_last(answer):
    run = everything()
    run.answers["moms", "n3"] = answer
    assert (run.go(), run.sent[10:13]) == ("undone", ["moms n2,n3", "undo pbs1", "undo n1,n2,n3,n4"])


@pytest.mark.parametrize(("wait", "outcome"), [(0, "refused"), (600, "changed")])
def test_the_canary_is_a_node_with_room_or_one_that_may_be_waited_for(wait, outcome):
    run = Run().change("pbsmom_scripts", untried=True)
    run.state["room"] = ["n3"]
    assert (run.go(), run.orders["hold"]["nodes"]) == ("changed", ["n3"])
    run.state["room"] = []
    run.hosts["n1"]["given"] = {"pbsmom": {"canary": True, "canary_wait": wait}}
    assert run.go() == outcome


def test_an_offline_node_goes_last_and_stops_nothing():
    run = Run().change("pbsmom")
    run.state["out"]["n1"] = "offline (fan)"
    run.answers["moms", "n1"] = ERROR
    assert (run.go(), run.sent[4], run.said("pending")) == ("changed", "moms n1", "n1: it did not stay up")


@pytest.mark.parametrize(
    ("running", "purges", "join"), [(False, False, {"n5": 8}), (True, False, {}), (False, True, {})]
)
def test_a_new_mom_becomes_a_node_unless_it_may_be_one_or_would_be_purged(running, purges, join):
    run = Run().change("pbsserver_objects", purges=purges)
    run.add_mom("n5", running)
    run.go()
    assert run.orders["server", "pbs1"]["calls"]["pbsserver_objects"] == {"join": join}
    assert ("the server has no node n5" in run.said("pending")) == (not join)


@pytest.mark.parametrize(("answer", "outcome"), [({}, "changed"), ({"state": None}, "changed"), (LOST, "refused")])
def test_a_server_outside_the_run_is_asked_and_only_its_hosts_loss_stops_a_change(answer, outcome):
    run = Run().change("pbsmom")
    del run.hosts["pbs1"]
    run.answers["ask"] = answer
    assert (run.go(), run.orders["ask"]["of"], "server pbs1" in run.sent) == (outcome, "pbs1", False)


def test_each_server_proves_its_own_moms():
    run = Run()
    run.inventory["pbsserver"].append("other")
    run.add("other", "pbsserver", pbsserver_objects=part(running=True, purges=False, declared=""))
    run.hosts["other"]["state"] = {**run.state, "name": "pbs2.example.org", "kinds": [["m1"]]}
    run.add_mom("m1", False, "pbs2")
    assert (run.go(), run.sent.count("prove"), run.orders["prove"]["of"]) == ("changed", 1, "other")


def test_a_submit_host_that_was_never_tried_must_be_admitted():
    run = Run()
    run.hosts["login"]["parts"]["pbsclient"]["facts"]["unproven"] = True
    run.answers["submit", "login"] = {
        "tried": [["", "turned away", "alice", "Set the server's flatuid"]],
        "shut_out": True,
    }
    run.go()
    assert (run.report["failed"], run.sent, "flatuid" in run.said("failures")) == (True, ["submit login"], True)


def test_a_pending_restart_is_named_by_the_run_and_by_drift():
    run = Run()
    run.hosts["n2"]["parts"]["pbsmom"]["facts"]["stale"] = ["it needs a restart"]
    run.state.update(out={"n3": "down"}, away=["n3"])
    assert (run.go(), run.said("pending")) == ("unchanged", "n2: it needs a restart")
    assert [row["hosts"] for row in drift.report(run.survey())["drifted"]] == ["n2", "n3"]


def test_a_canary_that_the_undo_does_not_reach_stays_offline():
    run = everything()
    run.state["held"] = ["n9"]
    run.answers.update({"try": BROKEN, ("undo", "n1"): LOST})
    run.go()
    assert (run.orders["try"]["canaries"], run.orders["reprove"]["unrestored"]) == (["n1"], ["n1", "n9"])
