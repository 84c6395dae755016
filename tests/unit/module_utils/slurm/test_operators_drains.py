"""What the proof of a change opens again, and what it leaves to the operator."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster import proof, trial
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
    request["released"] = []
    return {**request, **proof.prepare(request), "undone": False}


@pytest.mark.parametrize("undone", [False, True])
@pytest.mark.parametrize(
    ("operators", "slurms"),
    [
        ("new fan", "Low RealMemory"),
        ("ECC error count too high", "gres/gpu count reported lower than configured (0 < 1)"),
        ("Reported by user: bad disk", "Low socket*core*thread count, Low CPUs"),
        ("Invalid BIOS setting", "Low RealMemory (reported:900 < 100.00% of configured:1000)"),
        ("gres/gpu 2 is faulty", "gres/gpu:a100 count too low (1 < 2)"),
        ("Not responding to IPMI", "Not responding"),
        ("Epilog rewrite, keep closed", "Low TmpDisk"),
        ("Low RealMemory since Monday", "CoreSpec differ"),
    ],
)
def test_a_node_that_an_operator_drains_during_a_change_stays_drained(slurm, undone, operators, slurms):
    request = prepare(slurm)
    slurm.update("n1", "drain", operators)
    slurm.update("n2", "drain", slurms)
    answer = proof.prove({**request, "undone": undone})
    assert (slurm.closed(), answer["problems"]) == ({"n1": operators}, [])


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


@pytest.mark.parametrize(("answers", "problems"), [(True, []), (False, [("n2", "is not responding")])])
def test_a_node_that_is_resumed_during_the_trial_gets_time_to_answer(slurm, monkeypatch, answers, problems):
    def trials(*_):
        slurm.flags["n2"].add("NOT_RESPONDING")
        return [trial.Outcome("n1", "main", "", trial.RAN, "root")]

    request = prepare(slurm)
    monkeypatch.setattr(proof, "_trials", trials)
    monkeypatch.setattr(proof, "SETTLE_SECONDS", 60 if answers else 0)
    monkeypatch.setattr(proof.time, "sleep", lambda _: slurm.flags["n2"].discard("NOT_RESPONDING"))
    assert proof.prove(request)["problems"] == problems
