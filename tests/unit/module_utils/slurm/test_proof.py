"""What a change is blamed for, and where its trial runs."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster import proof, state, trial
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster.trial import FAILED, RAN, TURNED_AWAY, WAITED
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.node_state import OUT_OF_SERVICE, Closure, NodeState


def node(flags="IDLE", reason="", **fields):
    flags = frozenset(flags.split("+"))
    return NodeState(Closure(flags & OUT_OF_SERVICE, reason), flags, {"CPUTot": "2", "Partitions": "main", **fields})


@pytest.mark.parametrize(
    ("before", "after", "blamed"),
    [
        (RAN, FAILED, True),
        (WAITED, TURNED_AWAY, True),
        (TURNED_AWAY, FAILED, True),
        (None, FAILED, True),
        (RAN, WAITED, False),
        (FAILED, FAILED, False),
        (TURNED_AWAY, TURNED_AWAY, False),
        (None, TURNED_AWAY, False),
        (RAN, trial.BATCH_ONLY, True),
        (WAITED, trial.BATCH_ONLY, False),
        (trial.BATCH_ONLY, trial.BATCH_ONLY, False),
        (trial.BATCH_ONLY, FAILED, True),
        (trial.BATCH_ONLY, TURNED_AWAY, True),
    ],
)
def test_a_trial_is_judged_by_the_one_before(before, after, blamed):
    earlier, later = ([trial.Outcome("n1", "main", "kind", each, "nobody")] if each else [] for each in (before, after))
    assert trial.problems(earlier, later) == (later if blamed else [])


@pytest.mark.parametrize(
    ("flags", "reason", "blamed"),
    [
        ("IDLE+DRAIN", "Prolog error", True),
        ("IDLE+DRAIN+INVALID_REG", "Low RealMemory", True),
        ("IDLE+NOT_RESPONDING", "", True),
        ("IDLE+DRAIN", "new fan", False),
        ("IDLE+DRAIN", "Kill task failed", False),
        ("IDLE+DRAIN", "NHC: cgroup mount error", False),
        ("IDLE+POWERED_DOWN+NOT_RESPONDING", "", False),
        ("MIXED", "", False),
    ],
)
def test_a_node_that_leaves_service_is_blamed_on_the_change_unless_somebody_took_it_out(flags, reason, blamed):
    found = proof.judge({"n1": node(flags, reason), "n2": node()}, {"watch": ["n1", "n2"], "new": []})
    assert list(found) == ["n1"] * blamed


@pytest.mark.parametrize(("count", "drained", "blamed"), [(2, 2, 2), (5, 2, 0), (100, 10, 0), (100, 11, 11)])
def test_a_health_check_that_drains_many_nodes_is_blamed(count, drained, blamed):
    nodes = {f"n{n}": node("IDLE+DRAIN", "NHC: check failed") if n < drained else node() for n in range(count)}
    assert len(proof.judge(nodes, {"watch": list(nodes), "new": []})) == blamed


def test_nodes_may_leave_their_last_partition_but_not_most_of_them():
    nodes = {"n1": node(), "n2": node(Partitions=""), "n3": node(Partitions=""), "spare": node(Partitions="")}
    assert proof.strands(nodes, "n[1-2],gone") == (["n2"], False)
    assert proof.strands(nodes, "n[1-3]") == (["n2", "n3"], True)


def test_the_trial_takes_one_node_of_each_kind_with_room_in_a_partition_that_is_up():
    nodes = {
        "n1": node("ALLOCATED", CPUAlloc="2"),
        "n2": node("IDLE+DRAIN", "new fan"),
        "n3": node("MIXED", CPUAlloc="1"),
        "g1": node(Gres="gpu:1", Partitions="closed,gpu"),
        "x1": node(Partitions="closed"),
    }
    rows = "".join(
        f"PartitionName={name} AllowGroups=ALL Default=NO State={status}\n"
        for name, status in {"main": "UP", "gpu": "UP", "closed": "DOWN"}.items()
    )
    places = trial.places(state.Cluster("head", nodes, state.parse_partitions(rows), 6818), nodes, "")
    assert [(each.node, each.partition, each.has_room) for each in places] == [
        ("n3", "main", True),
        ("g1", "gpu", True),
    ]
