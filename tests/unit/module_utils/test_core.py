"""The small shared files: errors, values, commands and runtime."""

import os

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import commands, runtime, values
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, HpcError, Refused, suggestion


def test_faults_are_reported_together_once_each():
    findings = Findings()
    for place in ("a", "b", "a"):
        findings.fault(place, "is wrong")
    with pytest.raises(Refused, match=r"^2 faults:\na: is wrong\nb: is wrong$"):
        findings.refuse_if_faulty()


@pytest.mark.parametrize(("check_mode", "counts"), [(True, (0, 1)), (False, (1, 0))])
def test_something_missing_only_warns_in_check_mode(check_mode, counts):
    findings = Findings(check_mode)
    values.user_id("no-such-user", "owner", findings)
    assert (len(findings.faults), len(findings.warnings)) == counts


def test_the_nearest_name_is_suggested():
    assert suggestion("maxtiem", ["MaxTime", "Nodes"]) == " (did you mean MaxTime?)"
    assert suggestion("colour", ["MaxTime", "Nodes"]) == ""


@pytest.mark.parametrize("given", [["a", "n[1,3]"], "a, n[1,3]", "\ufeffa\r\n\r\nn[1,3]\r\n", ["a\nn[1,3]"]])
def test_a_list_may_be_typed_in_any_usual_way(given):
    assert values.entries(given) == ["a", "n[1,3]"]


def test_a_hanging_program_is_killed_with_its_children(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as pipe:
        with pytest.raises(commands.TimedOut, match=r"sh did not finish within 0\.3 seconds"):
            commands.run(["sh", "-c", "sleep 20 >pipe & wait"], cwd=str(tmp_path), seconds=0.3)
        # The pipe ends once the child that holds it is gone.
        assert runtime.wait_until(lambda: pipe.read(1) == b"", 5)


def test_a_missing_program_is_a_plain_error():
    with pytest.raises(HpcError, match="cannot run /no/such"):
        commands.run(["/no/such"])


def test_a_held_lock_times_out(monkeypatch):
    monkeypatch.setattr(runtime, "LOCK_SECONDS", 0)
    with runtime.lock(), pytest.raises(HpcError, match="another run"), runtime.lock():
        pass


def test_a_marker_stays_until_cleared():
    runtime.Marker("restart").set()
    assert runtime.Marker("restart").is_set()
    runtime.Marker("restart").clear()
    assert not runtime.Marker("restart").is_set()
