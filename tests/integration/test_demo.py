"""The demo works, and its hosts go with it however it ends."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts import keeper
from tests.hosts.host import wait_for
from tests.hosts.lab import REPOSITORY

pytestmark = pytest.mark.hosts

OWNER = """
import signal, time
from tests.hosts.lab import Lab
signal.signal(signal.SIGINT, signal.default_int_handler)
with Lab.create() as lab:
    lab.boot("n1")
    print(lab.directory, flush=True)
    time.sleep(600)
"""


def test_the_demo_runs_a_job_refuses_a_broken_prolog_and_undoes_a_wrong_change():
    argv = [sys.executable, "-m", "tests.hosts.demo"]
    done = subprocess.run(argv, cwd=REPOSITORY, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert re.search(r"n2: task prolog of job \d+ ran as alice", done.stdout)
    assert "slurmd_prolog_source (/etc/slurm/prolog.d/60-broken): bash finds a syntax error" in done.stdout
    assert re.search(r"(?s)The change failed and is undone.* long alice RUNNING n1", done.stdout)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_lab_does_not_outlive_its_owner(ending):
    with subprocess.Popen([sys.executable, "-c", OWNER], cwd=REPOSITORY, stdout=subprocess.PIPE, text=True) as owner:
        directory = Path(owner.stdout.readline().strip())
        traces = [directory, *keeper.cgroups(directory.name)]
        assert all(path.exists() for path in traces)
        owner.send_signal(ending)
    wait_for(lambda: not any(path.exists() for path in traces), "the lab to go")
