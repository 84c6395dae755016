"""Quiet is judged from /proc, here of a shell that starts a short-lived child for each line that it is sent."""

import os
import subprocess

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import files
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import retiring


@pytest.fixture
def daemon(monkeypatch):
    argv = ["sh", "-c", "while read -r line; do /bin/echo; done"]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        monkeypatch.setattr(retiring, "daemons", lambda: [f"/proc/{process.pid}"])
        monkeypatch.setattr(retiring, "QUIET_SECONDS", 0.05)
        yield process


@pytest.fixture
def no_op(tmp_path):
    files.put(str(tmp_path / "retired"), retiring.no_op())
    return str(tmp_path / "retired")


def run_a_script(daemon):
    daemon.stdin.write(b"\n")
    daemon.stdout.readline()
    while retiring.children(f"/proc/{daemon.pid}"):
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


def test_a_job_that_begins_then_waits_until_the_no_op_is_back(daemon, no_op, tmp_path, monkeypatch):
    first = tmp_path / "z-first"
    first.write_text(f"#!/bin/sh\ntest -e {no_op}\n")
    first.chmod(0o755)
    unlink, jobs = os.unlink, []

    def unlink_as_a_job_begins(path):
        unlink(path)
        run_a_script(daemon)
        jobs.append(subprocess.Popen(["env", first]))
        with pytest.raises(subprocess.TimeoutExpired):
            jobs[0].wait(0.3)

    monkeypatch.setattr(os, "unlink", unlink_as_a_job_begins)
    assert not retiring.delete_when_quiet([no_op], [f"{tmp_path}/*"], 0)
    assert jobs[0].wait() == 0
