"""A campaign's passes on a Slurm controller, while jobs and operators get in their way."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.campaign_pass import Pass
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster import state
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.maintenance import Slurm
from tests.unit.module_utils.slurm.scheduler import Scheduler

REQUEST = {
    "conf": "slurm.conf",
    "campaign": "fix",
    "run": "run-7",
    "hosts": ["n1", "n2"],
    "trial": {"user": "", "account": "", "partition": "", "options": [], "timeout": 1},
    "test": "true",
    "window": 1,
    "wait": 0,
    "timeout": 3600,
    "skipped": {},
    "waiting": "",
    "ended": [],
    "most": None,
    "stops": False,
}


def ask(phase, **more):
    request = {**REQUEST, **more}
    return getattr(Pass(Slurm(request), request), phase)()


@pytest.fixture
def slurm(monkeypatch):
    """With n1 in work."""
    scheduler = Scheduler(monkeypatch, "n1", "n2")
    assert list(ask("advance", results={}, takes=True)["taken"]) == ["n1"]
    return scheduler


def test_a_node_that_passes_its_test_is_opened_and_the_next_is_taken(slurm):
    answer = ask("advance", results={"n1": ""}, takes=True)
    assert (list(answer["rows"]["done"].values()), list(answer["taken"])) == (["n1"], ["n2"])
    assert list(slurm.closed()) == ["n2"]


@pytest.mark.parametrize("letter", ["R", "S", "CG"])
def test_a_node_that_has_got_a_job_during_its_work_is_not_cleared_for_its_reboot(slurm, letter):
    assert ask("confirm", working=["n1"]) == {"kept": ["n1"]}
    slurm.jobs["812"] = ("n1", letter)
    assert ask("confirm", working=["n1"]) == {"kept": []}


def test_a_node_that_an_operator_drains_during_its_test_stays_closed_with_their_words(slurm):
    slurm.during_job = lambda name: slurm.update(name, "drain", "bad dimm")
    ask("advance", results={"n1": ""}, takes=False)
    assert slurm.closed() == {"n1": "bad dimm"}


def test_an_operators_words_stay_on_a_node_that_fails_and_the_campaign_stops(slurm, monkeypatch):
    def drained_before_its_job(_addresses):
        slurm.update("n1", "drain", "bad dimm")
        return {"n1": state.OPEN}

    monkeypatch.setattr(state, "knock", drained_before_its_job)
    answer = ask("advance", results={"n1": ""}, takes=True)
    assert (list(answer["rows"]["failed"].values()), answer["taken"]) == (["n1"], {})
    assert slurm.closed() == {"n1": "bad dimm"}
