"""What the proof of a change opens again, and what it leaves to the operator."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster import proof
from tests.unit.module_utils.slurm.scheduler import Scheduler

NODES = ["n1", "n2", "n3"]


@pytest.fixture
def slurm(monkeypatch):
    monkeypatch.setattr(proof, "POLL_SECONDS", 0)
    return Scheduler(monkeypatch, *NODES)


def prepare(slurm):
    """The request for the proof, as it is made before the change."""
    takers = [name for name in NODES if name not in slurm.closed()]
    request = {"conf": "slurm.conf", "trial": None, "watch": takers, "new": [], "invalid": [], "hold": ""}
    return {**request, **proof.prepare(request), "undone": False}


@pytest.mark.parametrize("undone", [False, True])
def test_a_node_that_an_operator_drains_during_a_change_stays_drained(slurm, undone):
    request = prepare(slurm)
    slurm.update("n1", "drain", "new fan")
    slurm.update("n2", "drain", "Low RealMemory")
    answer = proof.prove({**request, "undone": undone})
    assert (slurm.closed(), answer["problems"]) == ({"n1": "new fan"}, [])


def test_a_down_node_is_left_as_it_was_found_unless_an_operator_has_drained_it_meanwhile(slurm):
    for name in ("n1", "n2"):
        slurm.update(name, "down", "no power")
        slurm.flags[name].add("NOT_RESPONDING")
    request = prepare(slurm)
    assert [name for name in NODES if "DRAIN" in slurm.flags[name]] == ["n1", "n2"]
    slurm.update("n2", "drain", "keep out until it is burnt in")
    proof.prove(request)
    assert [name for name in NODES if "DRAIN" in slurm.flags[name]] == ["n2"]
    assert slurm.closed() == {"n1": "no power", "n2": "keep out until it is burnt in"}
