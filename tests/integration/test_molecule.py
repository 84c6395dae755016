"""Every molecule scenario converges, is idempotent and passes its own checks."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts.lab import REPOSITORY

pytestmark = pytest.mark.hosts

SCENARIOS = sorted(path.parent.name for path in REPOSITORY.glob("extensions/molecule/*/molecule.yml"))
#: In `make test`, the default scenario and the tests of whole clusters cover these roles.
SOAK = dict.fromkeys(("munge", "slurmctld", "slurmd", "slurm_login", "pbsmom", "pbsclient"), pytest.mark.soak)


@pytest.mark.parametrize("scenario", [pytest.param(name, marks=SOAK.get(name, ())) for name in SCENARIOS])
def test_scenario(scenario, tmp_path):
    commands = Path(sys.executable).parent
    env = {**os.environ, "PATH": f"{commands}:{os.environ['PATH']}", "ANSIBLE_HOME": str(tmp_path), "NO_COLOR": "1"}
    done = subprocess.run(
        [commands / "molecule", "test", "--scenario-name", scenario],
        cwd=REPOSITORY,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout[-12000:]
    # A missing playbook is only a warning to molecule.
    assert "verify: Executed: Successful" in done.stdout
