"""A run's decisions, with made-up answers. tests/integration/cluster has the real ones."""

import copy
import json

import pytest

from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster import procedure, work
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.journal import Journal
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.slurm_cluster import SlurmCluster
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.summary import Summary
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.survey import Survey

LOST, ERROR = {"lost": "No route to host"}, {"parts": {}, "error": "it did not stay up"}
TRIAL = {"user": "", "account": "", "partition": "", "options": [], "timeout": 120}
RAN = ["n1", "main", "kind", "ran", "nobody", ""]


def part(changed=False, result=None, faults=(), absent=(), **facts):
    texts = {"changes": ["it differs"] * changed, "faults": list(faults), "absent": list(absent), "warnings": []}
    return {"changed": changed, "result": result or {}, "facts": facts, **texts}


class Run:
    """A converged cluster. A test edits the survey, names the answers that go wrong, and reads what was sent."""

    def __init__(self, nodes=4, mode="change"):
        names = [f"n{number + 1}" for number in range(nodes)]
        self.inventory, self.others = {"slurmctld": ["head"], "slurmd": names}, {}
        self.state = {"in_control": "head", "port": 6818, "default": ["main"], "kinds": [names], "takers": list(names)}
        self.state.update(out={}, invalid=[], controlled_here=True)
        facts = {"running": True, "configured": True, "conf_changes": False, "cuts_off": [], "slurm_user": ["slurm", 7]}
        common = {"mode": mode, "seen": {}, "given": {}}
        parts = {"munge": part(), "slurmctld": part(**facts, primary=True, has_state=True)}
        self.hosts = {"head": {**common, "roles": ["slurmctld"], "parts": parts, "state": self.state}}
        for name in names:
            daemon = part(**facts, node=name, address=name, port=6818, configless=True)
            parts = {"munge": part(), "slurmd_scripts": part(), "slurmd": daemon}
            self.hosts[name] = copy.deepcopy({**common, "roles": ["slurmd"], "parts": parts})
        self.sent, self.orders, self.answers = [], {}, {}

    def change(self, name, *hosts, **facts):
        for host in hosts or [host for host in self.hosts if name in self.hosts[host].get("parts", {})]:
            self.hosts[host]["parts"][name].update(changed=True, changes=["it differs"])
            self.hosts[host]["parts"][name]["facts"].update(facts)
            if name == "slurmd_scripts":
                self.hosts[host]["parts"][name]["result"] = {"fingerprint": "a", "node": {"state": "idle"}}
        return self

    def lose(self, name):
        self.hosts[name] = {**LOST, "roles": self.hosts[name]["roles"], "mode": "change"}

    def drain(self, name):
        self.state["takers"].remove(name)
        self.state["out"][name] = "drain (new fan)"

    def leave_points(self, *names, intact=True):
        notes = {"change": "old", "anchor": "head", "takers": "n[1-4]", "tried": [RAN], "downs": {}}
        notes["hosts"] = ",".join(names)
        for name in names:
            self.hosts[name]["point"] = {"intact": intact, "notes": notes}

    def _answer(self, due):
        if isinstance(due, work.Question):
            phase = "reprove" if due.request.get("undone") else due.request["phase"]
            self.sent.append(phase)
            self.orders[phase] = due.request
            well = {"asker": "head", "state": self.state, "tried": [RAN], "blamed": [], "problems": []}
            return {**well, **self.answers.get(phase, {})}
        self.sent.append(f"{due.stage} {','.join(due.orders)}")
        self.orders.update(((due.stage, name), order) for name, order in due.orders.items())
        well = {
            name: {"parts": {each: part(True) for each in due.orders[name].get("calls", {})}} for name in due.orders
        }
        return {name: self.answers.get((due.stage, name), well[name]) for name in due.orders}

    def go(self):
        summary = Summary()
        survey = Survey([SlurmCluster(self.hosts, self.inventory)], self.others)
        steps = procedure.run(survey, {"run": "new", "trial": {"slurm": TRIAL}}, summary)
        try:
            due = next(steps)
            while True:
                due = steps.send(json.loads(json.dumps(self._answer(due))))
        except StopIteration:
            self.report = summary.report()
        return self.report["outcome"]

    def said(self, kind):
        return [f"{row['hosts']}: {row['what']}" for row in self.report[kind]]


def everything():
    return Run().change("munge").change("slurmd_scripts").change("slurmctld", conf_changes=True).change("slurmd")


APPLIED = [
    *("ask", "prepare", "keys head,n1,n2,n3,n4", "scripts n1", "scripts n2,n3", "scripts n4"),
    *("daemons head", "daemons n1", "daemons n2,n3", "daemons n4", "prove"),
]
FINISHED = ["finish head", "finish n1,n2,n3,n4"]
UNDONE = ["undo head", "undo n1,n2,n3,n4", "undo_keys head,n1,n2,n3,n4", "reprove"]


def test_a_converged_cluster_is_asked_nothing_more():
    run = Run()
    assert (run.go(), run.sent) == ("unchanged", [])


def test_the_stages_go_in_order_and_deletions_wait_for_the_proof():
    run = everything()
    run.answers["scripts", "n2"] = {"parts": {"slurmd_scripts": part(True, {"retired": ["/p/90-old"]})}}
    assert (run.go(), run.sent) == ("changed", APPLIED + FINISHED)
    assert run.orders["scripts", "n1"]["calls"] == {"slurmd_scripts": {"delete_wait": 0, "canary": True}}
    assert [run.orders["finish", name]["calls"] for name in ("n2", "n3")] == [{"slurmd_scripts": {}}, {}]


@pytest.mark.parametrize("answer", [LOST, ERROR])
@pytest.mark.parametrize("batch", APPLIED[2:-1])
def test_a_bad_answer_is_the_last_and_every_host_that_was_sent_a_step_is_undone(batch, answer):
    run, (stage, names) = everything(), batch.split()
    run.answers[stage, names.split(",")[-1]] = answer
    assert (run.go(), run.sent) == ("undone", APPLIED[: APPLIED.index(batch) + 1] + UNDONE + FINISHED)


def test_a_failed_proof_looks_after_configless_nodes_that_were_sent_nothing():
    run = Run().change("slurmctld", conf_changes=True)
    run.answers["prove"] = {"problems": [["n3", "is inval"]]}
    assert (run.go(), run.said("failures")) == ("undone", ["n3: is inval"])
    assert run.sent[-4:] == ["undo head", "undo n1,n2,n3,n4", "reprove", "finish head"]
    assert dict(run.orders["undo", "n3"]["parts"])["slurmd"]["active"]


@pytest.mark.parametrize(
    ("moment", "answer", "left"),
    [
        (("undo", "head"), LOST, "head: could not be reached"),
        (("undo", "n2"), {"left": ["Could not restart slurmd"]}, "n2: Could not restart slurmd"),
        ("reprove", {"problems": [["n2", "is drain (Prolog error)"]]}, "n2: is drain"),
    ],
)
def test_an_undo_that_falls_short_says_so_and_keeps_the_points(moment, answer, left):
    run = everything()
    run.answers.update({("daemons", "n4"): ERROR, moment: answer})
    assert (run.go(), run.sent[-1]) == ("failed", "reprove")
    assert [row[: len(left)] for row in run.said("left")] == [left]
    assert ("nodename=n2 state=resume" in run.report["lines"][-1]) == (moment == "reprove")


def test_a_fault_on_one_host_is_said_once_and_nothing_is_sent():
    run = everything()
    for name in ("n2", "n3"):
        run.hosts[name]["parts"]["slurmd"]["faults"] = ["too few CPUs"]
    assert (run.go(), run.sent, run.said("refused")) == ("refused", ["ask"], ["n[2-3]: too few CPUs"])


@pytest.mark.parametrize(("mode", "outcome"), [("change", "refused"), ("check", "preview")])
def test_what_is_absent_stops_only_a_real_run(mode, outcome):
    run = Run(mode=mode).change("slurmd")
    run.hosts["n1"]["parts"]["slurmd"]["absent"] = ["no such user"]
    assert run.go() == outcome


def test_hosts_get_their_packages_and_are_judged_again():
    run = Run()
    again = copy.deepcopy(run.hosts["n2"])
    again["parts"]["slurmd"]["faults"] = ["too few CPUs"]
    run.hosts["n2"].update(missing=["slurmd"], parts={"slurmd": part(absent=["Slurm is not installed"])})
    run.answers["packages", "n2"] = {**again, "missing": []}
    assert (run.go(), run.sent, run.said("installed")) == ("refused", ["ask", "packages n2"], ["n2: slurmd"])
    assert run.report["lines"][-1] == "Refused. Nothing but packages has changed."


def test_sick_nodes_go_last_stop_nothing_and_are_named():
    run = Run(5).change("slurmd")
    run.lose("n5")
    for name in ("n1", "n2"):
        run.drain(name)
    run.hosts["n2"]["parts"]["slurmd"]["faults"] = ["too few CPUs"]
    run.answers["daemons", "n1"] = ERROR
    assert (run.go(), run.sent[2:6]) == ("changed", ["daemons n3", "daemons n4", "daemons n1", "prove"])
    assert run.said("pending") == ["n1: it did not stay up", "n2: too few CPUs"]
    assert (run.said("out"), run.said("unreachable")) == (["n[1-2]: drain (new fan)"], ["n5: No route to host"])


def test_a_sick_node_alone_fails_like_any_other():
    run = Run(1).change("slurmd")
    run.drain("n1")
    run.answers["daemons", "n1"] = ERROR
    assert run.go() == "undone"


def test_one_node_of_each_kind_goes_first():
    run = Run(6).change("slurmd")
    run.state["kinds"] = [["n1", "n2", "n3"], ["n4", "n5", "n6"]]
    run.go()
    assert run.sent[2:5] == ["daemons n1,n4", "daemons n2,n3", "daemons n5,n6"]


@pytest.mark.parametrize(("files_change", "outcome", "sent"), [(True, "refused", 1), (False, "failed", 8)])
def test_with_the_controller_away_only_slurms_files_must_stay(files_change, outcome, sent):
    run = Run().change("slurmd", conf_changes=files_change)
    run.lose("head")
    run.answers["ask"] = {"asker": "n1"}
    assert (run.go(), len(run.sent)) == (outcome, sent)


@pytest.mark.parametrize(("force", "drained", "outcome"), [(0, 0, "refused"), (1, 0, "changed"), (0, 1, "changed")])
def test_a_change_that_cuts_off_a_node_in_service_needs_force(force, drained, outcome):
    run = Run().change("slurmctld", conf_changes=True, cuts_off=["SlurmdPort"])
    run.lose("n4")
    run.hosts["head"]["given"] = {"slurmctld": {"force": force}}
    if drained:
        run.drain("n4")
    assert run.go() == outcome


def test_a_new_key_that_a_node_in_service_would_miss_is_refused():
    run = Run().change("munge")
    run.hosts["head"]["parts"]["munge"]["result"] = {"restarted": True}
    del run.hosts["n4"]
    assert run.go() == "refused"
    assert run.said("refused")[0].startswith("head: munge_key: a new value would cut off n4")


@pytest.mark.parametrize(("reached_is_in_control", "outcome"), [(True, "changed"), (False, "refused")])
def test_of_two_controllers_the_one_in_control_must_be_reached_whatever_its_name(reached_is_in_control, outcome):
    run = Run().change("slurmctld", conf_changes=True)
    run.inventory["slurmctld"].append("alias")
    run.hosts["alias"] = {**LOST, "roles": ["slurmctld"]}
    run.state["controlled_here"] = reached_is_in_control
    assert run.go() == outcome


def test_nothing_is_sent_if_the_state_before_the_change_cannot_be_read():
    run = everything()
    run.answers["prepare"] = {"error": "squeue timed out"}
    assert (run.go(), run.sent) == ("refused", ["ask", "prepare"])


def test_a_silent_node_is_no_canary():
    run = Run().change("slurmd_scripts")
    run.answers["ask"] = {"silent": ["n1"]}
    run.go()
    assert (run.sent[2], run.sent[4]) == ("scripts n2", "scripts n1")


def test_a_canary_that_fails_ends_the_run_even_on_a_sick_node():
    run = Run().change("slurmd_scripts")
    run.drain("n1")
    run.answers["scripts", "n1"] = ERROR
    assert (run.go(), run.sent[2:4]) == ("undone", ["scripts n1", "undo n1"])


@pytest.mark.parametrize(("away", "outcome"), [(["n3"], "changed"), ([], "undone")])
def test_a_node_that_power_saving_takes_during_the_run_fails_nothing(away, outcome):
    class PoweringDown(Run):
        def _answer(self, due):
            self.state["away"] = away if "daemons n2,n3" in self.sent else []
            return super()._answer(due)

    run = PoweringDown().change("slurmd")
    run.state["saves_power"] = True
    run.answers["daemons", "n3"] = LOST
    assert run.go() == outcome


def test_a_lost_job_fails_the_run_and_undoes_nothing():
    run = everything()
    run.answers["prove"] = {"losses": [["", "job 7 has ended as NODE_FAIL"]]}
    assert (run.go(), run.sent) == ("failed", APPLIED + FINISHED)
    assert run.said("left") == [": job 7 has ended as NODE_FAIL"]


def test_a_proof_that_only_root_can_give_any_more_is_named():
    run = everything()
    run.answers["prove"] = {"tried": [[*RAN[:4], "root", ""]]}
    assert (run.go(), "may be locked out" in run.said("warnings")[0]) == ("changed", True)


def test_a_sick_node_that_is_not_undone_keeps_its_point_and_is_excepted():
    run = everything()
    run.drain("n4")
    run.answers.update({("daemons", "n3"): ERROR, ("undo_keys", "n4"): LOST})
    assert (run.go(), run.sent[-1]) == ("undone", "finish n1,n2,n3")
    assert run.report["lines"][-1].endswith("but for what is pending.")


def test_a_killed_runs_change_is_not_taken_back_from_only_some_of_its_hosts():
    run = Run().change("slurmd")
    run.leave_points("head", "n1", "n4")
    del run.hosts["n4"]
    run.answers["daemons", "n2"] = ERROR
    assert (run.go(), run.orders["undo", "n1"]["inherit"]) == ("failed", False)


def test_slurms_user_has_one_uid():
    run = Run().change("slurmd", "n3", slurm_user=["slurm", 995])
    assert run.go() == "refused"
    assert run.said("refused")[0].startswith("n3: slurm_config.SlurmUser: slurm has uid 995 here and 7 on head")


@pytest.mark.parametrize(("is_new", "outcome"), [(True, "refused"), (False, "changed")])
def test_a_blocked_port_stops_only_a_node_that_is_new(is_new, outcome):
    run = Run().change("slurmd", "n4", running=not is_new, configured=not is_new)
    run.answers["ask"] = {"blocked": ["n4"]}
    assert run.go() == outcome


def test_a_first_installation_is_not_undone_and_stays_unproven():
    run = Run(1).change("slurmctld", running=False, configured=False).change("slurmd", running=False, configured=False)
    run.state.clear()
    run.answers["daemons", "n1"] = ERROR
    assert (run.go(), run.sent) == ("failed", ["ask", "daemons head", "daemons n1"])
    assert run.said("left") == ["head,n1: a first installation, which is not undone"]


@pytest.mark.parametrize(("full", "outcome"), [(False, "changed"), (True, "undone")])
def test_a_script_that_slurm_conf_names_anew_meets_the_trial_first(full, outcome):
    run = Run().change("slurmctld", conf_changes=True, names_other_scripts=True)
    run.answers["hold"] = {"full": full}
    assert (run.go(), run.sent[:3], "daemons head" in run.sent) == (outcome, ["ask", "prepare", "hold"], not full)
    assert run.orders["reprove" if full else "prove"]["hold"] == "nobody"


def test_a_point_of_a_killed_run_owes_the_proof_by_what_worked_before_that_run():
    run = Run()
    run.leave_points("head", "n1")
    run.drain("n1")
    assert (run.go(), run.sent) == (
        "unchanged",
        ["ask", "prepare", "keys head", "keys n1", "prove", "finish head", "finish n1"],
    )
    assert run.orders["prepare"]["trial"] is None
    assert (run.orders["prove"]["tried"], run.orders["prove"]["watch"]) == ([RAN], ["n1", "n2", "n3", "n4"])


@pytest.mark.parametrize(
    ("names", "intact", "restored", "outcome"),
    [(["head", "n1"], True, True, "undone"), (["head", "n1"], False, False, "failed"), (["n1"], True, False, "undone")],
    ids=["killed", "edited by hand", "away when the others were proven"],
)
def test_an_earlier_point_is_restored_only_whole(names, intact, restored, outcome):
    run = Run().change("slurmd")
    run.leave_points(*names, intact=intact)
    run.answers["daemons", "n2"] = ERROR
    assert (run.go(), run.orders["undo", "n1"]["inherit"]) == (outcome, restored)


def test_a_run_whose_hosts_another_has_taken_does_not_succeed():
    run = everything()
    run.answers["finish", "n2"] = {"taken": True}
    assert (run.go(), run.said("left")) == ("failed", ["n2: another run has taken this host over"])


def test_of_two_runs_the_one_that_loses_the_first_host_leaves_the_others_alone():
    finishing, taking = everything(), Run()
    finishing.answers["finish", "head"] = {"taken": True}
    assert (finishing.go(), finishing.sent[-1]) == ("failed", "finish head")
    taking.leave_points("head", "n1")
    taking.answers["keys", "head"] = {"error": "another run has changed this host"}
    assert (taking.go(), taking.orders["undo", "n1"]["inherit"]) == ("failed", False)


def test_while_the_first_host_keeps_its_point_so_do_all():
    run = everything()
    run.answers["finish", "head"] = LOST
    assert (run.go(), run.sent[-1]) == ("changed", "finish head")


def test_an_unchanged_cluster_whose_nodes_are_all_rejected_fails():
    run = Run(1)
    run.drain("n1")
    run.state["invalid"] = ["n1"]
    assert run.go() == "failed"


def gpus(run, count, batches=None):
    role = "amd_k8s_device_plugin"
    answer = {"mode": "change", "roles": [role], "parts": {role: part(True)}, "batches": batches}
    run.others = {f"g{number + 1}": copy.deepcopy(answer) for number in range(count)}
    return role


def test_gpu_nodes_follow_in_batches_until_one_fails():
    run = Run()
    role = gpus(run, 8, '[1, "25%"]')
    run.answers[role, "g3"] = {"parts": {role: part(faults=["no GPU is offered"])}}
    assert (run.go(), run.sent) == ("failed", [f"{role} g1", f"{role} g2,g3"])
    assert run.said("pending") == [f"g[4-8]: the run ended before {role} got here"]


def test_a_fault_on_a_gpu_node_stops_slurms_change_too():
    run = everything()
    role = gpus(run, 1)
    run.others["g1"]["parts"][role]["faults"] = ["no such flag"]
    assert (run.go(), run.sent) == ("refused", ["ask"])


def test_the_journal_counts_work_with_no_answer_as_failed(tmp_path):
    run, journal = everything(), Journal(tmp_path / "journal")
    for name, answer in run.hosts.items():
        journal.write("slurm", name, answer)
    for _question in journal.questions():
        journal.log({"state": run.state})
    assert journal.due() == {"stage": "keys", "waves": [list(run.hosts)]}
    for name in ("head", "n1", "n2", "n4"):
        journal.write("answers", name, {"parts": {}})
    journal.close_batch()
    assert journal.due()["stage"] == "undo"
    report = journal.finish().report()
    assert (report["outcome"], report["failures"][0]["hosts"], journal.root.exists()) == ("failed", "n3", False)


def test_a_host_that_each_stage_of_the_undo_misses_is_named_once():
    run = everything()
    run.answers.update({("daemons", "n4"): ERROR, ("undo", "n2"): LOST, ("undo_keys", "n2"): {"lost": "refused"}})
    assert (run.go(), len(set(run.said("left")))) == ("failed", 1)


@pytest.mark.parametrize(("untried", "released"), [(False, ["n2"]), (True, [])])
def test_an_earlier_canary_is_released_again_unless_its_scripts_are_untried(untried, released):
    run = Run().change("slurmctld")
    run.leave_points("head", "n2")
    run.hosts["head"]["point"]["notes"]["canaries"] = "n2"
    run.hosts["n2"]["parts"]["slurmd_scripts"]["facts"]["untried"] = untried
    run.go()
    assert [run.orders[phase]["released"] for phase in ("prepare", "prove")] == [released, released]


@pytest.mark.parametrize(("result", "released"), [({"canary": "passed"}, ["n1"]), ({"canary": "skipped"}, [])])
def test_a_canary_is_released_again_only_once_it_has_passed(result, released):
    run = everything()
    run.answers["scripts", "n1"] = {"parts": {"slurmd_scripts": part(True, result)}}
    run.go()
    assert (run.orders["prepare"]["released"], run.orders["prove"]["released"]) == ([], released)
