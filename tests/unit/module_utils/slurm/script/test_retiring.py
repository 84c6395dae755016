"""Quiet is judged from /proc, here of a shell that starts a short-lived child for each line that it is sent."""

import os
import signal
import subprocess

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import files, runtime
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import processes
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.processes import extern_steps
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import retiring


@pytest.fixture
def daemon(monkeypatch):
    argv = ["sh", "-c", "while read -r line; do /bin/echo; done"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        monkeypatch.setattr(processes, "daemons", lambda: [f"/proc/{process.pid}"])
        monkeypatch.setattr(retiring, "QUIET_SECONDS", 0.05)
        assert retiring.delete_when_quiet([], [], 30)
        yield process


@pytest.fixture
def no_op(tmp_path):
    files.put(str(tmp_path / "retired"), retiring.no_op())
    return str(tmp_path / "retired")


def run_a_script(daemon):
    daemon.stdin.write(b"\n")
    daemon.stdout.readline()
    while processes.children(f"/proc/{daemon.pid}"):
        pass


def test_a_quiet_daemon_lets_the_no_op_go(daemon, no_op):
    assert retiring.delete_when_quiet([no_op], [], 0)
    assert not os.path.exists(no_op)


def test_a_script_between_two_looks_is_noticed(daemon, no_op, monkeypatch):
    monkeypatch.setattr(retiring, "QUIET_SECONDS", 30)
    monkeypatch.setattr(retiring.time, "sleep", lambda seconds: run_a_script(daemon))
    assert not retiring.delete_when_quiet([no_op], [], 0)
    assert os.path.exists(no_op)


def test_the_no_op_comes_back_if_a_job_begins_as_it_goes(daemon, no_op, monkeypatch):
    unlink = os.unlink
    monkeypatch.setattr(os, "unlink", lambda path: (unlink(path), run_a_script(daemon)))
    assert not retiring.delete_when_quiet([no_op], [], 0)
    assert files.read(no_op) == retiring.no_op()


@pytest.mark.parametrize("first", ["stays", "is a link", "goes"])
def test_a_job_that_begins_then_waits_until_the_no_op_is_back(daemon, no_op, tmp_path, monkeypatch, first):
    path = tmp_path / "z-first"
    target = tmp_path / ".target" if first == "is a link" else path
    target.write_text("#!/bin/sh\n")
    target.chmod(0o755)
    if first == "is a link":
        path.symlink_to(target)
    unlink, jobs = os.unlink, []

    def unlink_as_a_job_begins(going):
        if not jobs:
            run_a_script(daemon)
            jobs.append(subprocess.Popen(["sh", "-c", f"echo; {path} && {no_op}"], stdout=subprocess.PIPE))
            jobs[0].stdout.readline()
            assert runtime.wait_until(lambda: is_waited_for(target), 10)
        unlink(going)

    monkeypatch.setattr(os, "unlink", unlink_as_a_job_begins)
    going = [no_op, str(path)] if first == "goes" else [no_op]
    assert not retiring.delete_when_quiet(going, [f"{tmp_path}/*"], 0)
    jobs[0].communicate()
    assert jobs[0].returncode == 0


def is_waited_for(path):
    with open("/proc/locks") as locks:
        return any("BREAKING" in line and f":{path.stat().st_ino} " in line for line in locks)


def test_the_script_that_holds_jobs_back_goes_last(no_op, tmp_path, monkeypatch):
    going, unlinked = [no_op, f"{tmp_path}/z-first", f"{tmp_path}/a-last"], []
    monkeypatch.setattr(os, "unlink", unlinked.append)
    assert retiring.delete_when_quiet(going, [], 0)
    assert unlinked == sorted(going)


def test_a_daemon_that_is_not_asleep_is_not_quiet_though_it_has_no_child(daemon, no_op):
    daemon.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, daemon.pid, os.WSTOPPED)
    try:
        assert not retiring.delete_when_quiet([no_op], [], 0)
    finally:
        daemon.send_signal(signal.SIGCONT)


@pytest.mark.parametrize(("context", "goes"), [("prolog_slurmd", False), ("epilog_slurmd", False), ("", True)])
def test_a_script_that_slurmstepd_runs_is_seen_and_its_other_children_are_not(no_op, monkeypatch, context, goes):
    argv = ["sh", "-c", f"SLURM_SCRIPT_CONTEXT={context} sh -c 'echo; read -r line'; true"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as step:
        step.stdout.readline()
        monkeypatch.setattr(processes, "extern_steps", lambda: [f"/proc/{step.pid}"])
        monkeypatch.setattr(retiring, "QUIET_SECONDS", 0.05)
        assert retiring.delete_when_quiet([no_op], [], 0) == goes


@pytest.mark.parametrize("title", ["[5.extern]", "[5.extern stepmgr]"])
def test_the_step_that_runs_scripts_is_found_by_its_title(tmp_path, monkeypatch, title):
    for pid, words in {"7": title, "8": "[5.batch]"}.items():
        (tmp_path / pid).mkdir()
        (tmp_path / pid / "comm").write_text("slurmstepd\n")
        (tmp_path / pid / "cmdline").write_text(f"slurmstepd: {words}")
    monkeypatch.setattr(processes, "PROC", str(tmp_path))
    assert extern_steps() == [f"{tmp_path}/7"]


def test_nothing_is_deleted_if_a_job_began_while_the_lease_was_taken(daemon, no_op, monkeypatch):
    unlinked = []
    monkeypatch.setattr(os, "unlink", unlinked.append)
    monkeypatch.setattr(retiring.fcntl, "fcntl", lambda *arguments: run_a_script(daemon))
    assert not retiring.delete_when_quiet([no_op], [no_op], 0)
    assert unlinked == []
