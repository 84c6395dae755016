"""The validate playbook on the example inventory, grown to 1,000 nodes."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import table
from tests.hosts.controller import playbook
from tests.hosts.lab import REPOSITORY


def run(rounds):
    with tempfile.TemporaryDirectory() as scratch:
        inventory = shutil.copytree(REPOSITORY / "playbooks/inventory", Path(scratch, "inventory"))
        for name, old, new in (("hosts.yml", "n[1:2]", "n[1:1000]"), ("group_vars/all.yml", "n[1-2]", "n[1-1000]")):
            (inventory / name).write_text((inventory / name).read_text().replace(old, new))
        seconds = []
        for _ in range(rounds):
            started = time.monotonic()
            outcome = playbook("batchyard.hpc.validate", [inventory / "hosts.yml"])
            seconds.append(time.monotonic() - started)
            assert "1003 hosts" in outcome.output.replace(",", ""), outcome.output
    table("validate", ("Hosts", "Median s", "Rounds"), [("1,003", f"{statistics.median(seconds):.2f}", rounds)])
