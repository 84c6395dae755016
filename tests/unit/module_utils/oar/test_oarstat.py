import types

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.oar import oarstat
from tests.hosts import oar


@pytest.fixture
def pauses(monkeypatch):
    """A clock that only sleeping moves."""
    slept = []
    monkeypatch.setattr(oarstat, "time", types.SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept)))
    return slept


def job_that_is(directory, *states):
    answers = [{"command": "oarstat -s -j 5", "stdout": f"5: {state}\n"} for state in states]
    return oarstat.Job(5, str(oar.Oarstat(directory, answers).path), 60)


def test_waits_for_the_start_and_tells_of_each_state_once(tmp_path, pauses):
    news = []
    job_that_is(tmp_path, "Waiting", "Waiting", "Launching", "Running").wait_until_running(60, news.append)
    assert pauses == [1, 2, 4]
    assert [line.split(";")[0] for line in news] == ["job 5 is in state Waiting", "job 5 is in state Launching"]


def test_the_wait_has_an_end(tmp_path, pauses):
    with pytest.raises(HpcError, match="job 5 is in state Hold, not Running, after a wait of 50 seconds"):
        job_that_is(tmp_path, "Hold").wait_until_running(50, print)
    assert pauses == [1, 2, 4, 8, 15, 15, 5]


@pytest.mark.parametrize("state", ["Error", "toError", "Finishing", "Terminated"])
def test_a_job_that_ends_is_not_waited_for(tmp_path, pauses, state):
    with pytest.raises(HpcError, match=f"job 5 is in state {state}"):
        job_that_is(tmp_path, "Waiting", state).wait_until_running(600, print)
    assert pauses == [1]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("/no/such/oarstat", "`/no/such/oarstat -s -j 5` failed: .*(not found|No such file)"),
        ("sh -c 'sleep 60'", "did not answer within 1 seconds"),
        ("sh -c 'echo 55: Running'", "-s -j 5` gave no state, but '55: Running'"),
        ("sh -c 'echo", "cannot split"),
    ],
)
def test_an_oarstat_that_does_not_answer(command, message):
    with pytest.raises(HpcError, match=message):
        oarstat.Job(5, command, 1 if "sleep" in command else 60).state()
