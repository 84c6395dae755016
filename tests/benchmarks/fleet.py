"""The slurm playbook on many real nodes, and what one more node costs the controller."""

import os
import resource
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import table
from tests.hosts import slurm
from tests.hosts.example import Site
from tests.hosts.lab import Lab

NODES = int(os.environ.get("BATCHYARD_NODES", "20"))


def measure(site, *options):
    """Wall seconds, the CPU seconds of ansible-playbook with its workers and ssh clients, and ssh calls."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    outcome = site.run("--forks=10", *options, play="batchyard.hpc.slurm")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.monotonic() - started, cpu, outcome.ssh_calls


def median_of(rounds, site, *options):
    return tuple(map(statistics.median, zip(*(measure(site, *options) for _ in range(rounds)), strict=True)))


def run(rounds):
    with Lab.create() as lab, tempfile.TemporaryDirectory() as scratch:
        names = [f"n{number + 1}" for number in range(NODES)]
        head, *_ = [lab.boot(name, slurm.INSTALLED) for name in ("head", *names)]
        site = Site(lab, Path(scratch, "inventory"), {"slurmctld": ["head"], "slurmd": names})
        site.variables["slurm_nodes"][0]["NodeName"] = f"n[1-{NODES}]"
        results = {f"first run, packages present, {NODES} nodes": measure(site)}
        slurm.wait_until_idle(head)
        assert len(head.sh(f"srun --nodes={NODES} hostname", user="alice").split()) == NODES
        slurm.wait_until_idle(head)
        (site.directory / "files/prolog.d/60-new").write_text("#!/bin/sh\ntrue\n")
        results[f"one more prolog, with the canary, {NODES} nodes"] = measure(site)
        many = results[f"unchanged, {NODES} nodes"] = median_of(min(rounds, 3), site)
        few = results["unchanged, 2 nodes"] = median_of(min(rounds, 3), site, "--limit=head,n1,n2")
        results["unchanged, each further node"] = [(a - b) / (NODES - 2) for a, b in zip(many, few, strict=True)]
        rows = [(name, f"{wall:.2f}", f"{cpu:.2f}", f"{calls:.0f}") for name, (wall, cpu, calls) in results.items()]
        table("The slurm playbook, 10 forks", ("Run", "Wall s", "Controller CPU s", "ssh calls"), rows)
