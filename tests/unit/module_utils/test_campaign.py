import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import campaign, values
from ansible_collections.batchyard.hpc.plugins.module_utils.campaign import BEGUN, DONE, Job, Left, Mark, Node
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import maintenance as pbs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import maintenance as slurm
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster.state import Cluster
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.node_state import Closure, NodeState
from tests.tools import campaigns

WAITS, WORKS, PASSED = "batchyard:fix:waiting", "batchyard:fix:working 1 run-7 1000", Node(progress=DONE)


def busy(end, reason=""):
    return Node(bool(reason), reason, busy=True, jobs=(Job("1", end),))


def plan(window, ended=(), before=0, scope=None, **nodes):
    moves = campaign.plan(nodes, "fix", scope or nodes, window, Left(ended, before))
    return {kind: names for kind, names in moves._asdict().items() if names and kind != "waits"}


def test_the_window_is_one_until_a_node_is_done_and_the_soonest_go_first():
    nodes = {"a": busy(300), "b": busy(None), "c": busy(100), "d": Node()}
    assert plan(3, **nodes) == {"close": ["d"]}
    assert plan(3, **nodes, z=PASSED) == {"close": ["d", "c", "a"]}


def test_a_node_is_taken_only_if_it_was_closed_before_it_was_seen_empty():
    assert plan(2, a=Node(True, WAITS), b=Node(), c=busy(5, WAITS), z=PASSED) == {
        "open": ["c"],
        "close": ["b"],
        "take": ["a"],
    }


def test_a_waiting_node_yields_to_a_sooner_one_only_if_it_has_no_end():
    assert plan(1, a=busy(900, WAITS), b=busy(5), z=PASSED) == {}
    assert plan(1, a=busy(None, WAITS), b=busy(5), z=PASSED) == {"open": ["a"], "close": ["b"]}


def test_a_node_whose_job_would_stall_is_opened_again_and_not_closed():
    stalling = {name: busy(None, why)._replace(must_stay_open=True) for name, why in (("a", WAITS), ("b", ""))}
    assert plan(2, **stalling, z=PASSED) == {"open": ["a"]}


def test_nodes_outside_the_run_count_against_the_window_and_are_left_alone():
    nodes = {"a": Node(True, WAITS), "b": Node(True, WORKS), "c": Node(), "d": Node(), "z": PASSED}
    assert plan(3, ended=["run-7"], scope=["c", "d"], **nodes) == {"close": ["c"]}


@pytest.mark.parametrize("failed", [Node(True, "batchyard:fix:failed why"), Node(True, "Low RealMemory", BEGUN)])
def test_a_failed_node_opens_those_that_wait(failed):
    assert plan(9, a=failed, b=Node(True, WAITS), c=Node(), d=Node(True, "bad dimm")) == {"open": ["b"]}


def test_a_node_in_work_is_taken_over_only_from_a_run_that_has_ended():
    node = Node(True, f"{WORKS} : Not responding", BEGUN)
    assert plan(1, a=node, b=Node()) == {}
    assert plan(1, a=node, ended=["run-7"]) == plan(1, a=node, before=1001) == {"take": ["a"]}
    assert plan(1, a=node._replace(busy=True), ended=["run-7"]) == {}
    assert plan(1, a=Node(True, WORKS.replace("g 1", "g 3")), ended=["run-7"]) == {"give_up": ["a"]}


def test_a_node_that_has_passed_and_is_still_closed_is_opened_unless_an_operator_has_closed_it():
    assert plan(1, a=Node(True, WORKS, DONE), b=Node(True, "bad dimm", DONE), ended=["run-7"]) == {"open": ["a"]}


@pytest.mark.parametrize(
    ("node", "status"),
    [
        (Node(False, WAITS), "to_do"),
        (Node(False, "", BEGUN), "to_do"),
        (Node(True, "batchyard:fix-2:waiting"), "left_out"),
        (Node(True, f"was {WAITS}"), "left_out"),
        (Node(unfit="is a cloud node"), "left_out"),
    ],
)
def test_only_its_own_reason_on_a_closed_node_is_the_campaigns(node, status):
    assert campaign.standing(node, "fix")[0] == status


def test_what_a_campaign_stores_keeps_its_form():
    assert [each.text("fix") for each in (Mark("waiting"), Mark("working", 1, "run-7", 1000))] == [WAITS, WORKS]
    assert Mark("failed", why="no scratch").text("fix") == "batchyard:fix:failed no scratch"
    assert len(Mark("working", 3, "abcdef-4194304", 2**32).text("x" * 32)) <= 80
    begun = slurm.with_progress("rack  7 batchyard:old", "fix", BEGUN)
    assert begun == "rack  7 batchyard:old batchyard:fix:begun"
    assert slurm.with_progress(begun, "fix", DONE) == "rack  7 batchyard:old batchyard:fix"
    assert slurm.with_progress(begun, "fix", "") == "rack  7 batchyard:old"
    assert [slurm.progress_of(begun, name) for name in ("old", "fix", "fi")] == [DONE, BEGUN, ""]


@pytest.mark.parametrize("seed", range(5))
def test_a_full_cluster_is_served_within_the_window_and_never_under_a_job(seed):
    served, widest = [], 0
    for nodes, moves in campaigns.simulate(100, 10, seed):
        widest = max(widest, sum(node.closed for node in nodes.values()))
        assert not any(nodes[name].busy for name in moves.take)
        served += moves.take
    assert (widest, sorted(served)) == (10, sorted(nodes))


@pytest.mark.parametrize(
    ("settings", "own", "sleepers"),
    [
        ({"suspendtime": "600 sec"}, "GLOBAL", {"n1", "n2"}),
        ({"suspendtime": "INFINITE"}, "GLOBAL", set()),
        ({"suspendtime": "NONE"}, "600", {"n1", "n2"}),
        ({"suspendtime": "600 sec"}, "INFINITE", set()),
        ({"suspendtime": "600 sec", "suspendexcnodes": "n[2-9]"}, "GLOBAL", {"n1"}),
        ({"suspendtime": "600 sec", "suspendexcnodes": "n[1-9]:2"}, "GLOBAL", {"n1", "n2"}),
        ({"suspendtime": "600 sec", "suspendexcparts": "gpu,main"}, "GLOBAL", set()),
    ],
)
def test_who_is_under_power_saving(settings, own, sleepers):
    nodes = dict.fromkeys(["n1", "n2"], NodeState(Closure(), frozenset(), {"Partitions": "all,main"}))
    cluster = Cluster(
        "head", nodes, {"all": {"SuspendTime": "GLOBAL"}, "main": {"SuspendTime": own}}, 6818, saves_power=True
    )
    assert slurm.under_power_saving(cluster, settings) == sleepers


def test_a_pbs_job_ends_with_what_is_left_of_its_walltime():
    job = {"job_state": "R", "Resource_List.walltime": "100:00:00", "resources_used.walltime": "00:01:05"}
    assert pbs.job_of("7[2].pbs1", job, 1000) == Job("7[2]", 1000 + 360_000 - 65)
    assert pbs.job_of("7.pbs1", {**job, "job_state": "S"}, 1000) == Job("7", None, True)
    assert pbs.job_of("7.pbs1", {"job_state": "R"}, 1000) == Job("7")


def test_kernels_are_in_order():
    for older, newer in [("4.18.0-553.el8_10", "4.18.0-553.16.1.el8_10"), ("6.1.0-9-amd64", "6.1.0-28-amd64")]:
        assert values.version_key(older) < values.version_key(newer)
