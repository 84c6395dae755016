"""`site` and `drift` on a cluster that needs nothing, in turn with those of an earlier commit. And two changes."""

import json
import resource
import statistics
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import table
from tests.hosts import slurm
from tests.hosts.example import Site
from tests.hosts.lab import Lab
from tests.tools import earlier

NODES = ["n1", "n2", "n3", "n4"]
MANY = 100
HEADER = ("Run", "Hosts", "Wall s", "Control node's CPU s", "ssh calls")


def measure(site, *options, play="site", env=None, changes=False):
    """Wall seconds, the CPU seconds of ansible-playbook with its workers and ssh clients, and ssh calls."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    outcome = site.run("--forks=10", *options, play=f"batchyard.hpc.{play}", env=env)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert bool(outcome.changed) == changes, outcome.output
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return time.monotonic() - started, cpu, outcome.ssh_calls


def row(name, hosts, figures):
    wall, cpu, calls = figures
    return name, hosts, f"{wall:.2f}", f"{cpu:.2f}", f"{calls:.0f}"


def in_turn(site, former, rounds, hosts, *options, play="site"):
    pairs = [[measure(site, *options, play=play, env=env) for env in (None, former)] for _ in range(rounds)]
    now, then = ([statistics.median(each) for each in zip(*runs, strict=True)] for runs in zip(*pairs, strict=True))
    ratios = [f"{a / b:.2f}" for a, b in zip(now, then, strict=True)]
    return [row(f"{play}, unchanged", hosts, now), row(earlier.COMMIT[:7], hosts, then), ("ratio", hosts, *ratios)]


def more_names(lab, path):
    """An inventory in which further names share the real nodes."""
    real = lab.inventory()["all"]["hosts"]
    names = {f"alias{number}": real[NODES[number % len(NODES)]] for number in range(MANY - len(real))}
    path.write_text(json.dumps({"slurmd": {"hosts": names}}))
    return f"--inventory={path}"


def run(rounds):
    with Lab.create() as lab, tempfile.TemporaryDirectory() as scratch:
        head, *_ = [lab.boot(name, slurm.INSTALLED) for name in ("head", *NODES)]
        site = Site(lab, Path(scratch, "inventory"), {"slurmctld": ["head"], "slurmd": NODES})
        site.variables["slurm_nodes"][0]["NodeName"] = "n[1-4]"
        former, few = earlier.only_from(earlier.unpack(Path(scratch))), len(lab.hosts)
        rows = [row("first run, packages present", few, measure(site, changes=True))]
        (site.directory / "files/prolog.d/60-new").write_text("#!/bin/sh\ntrue\n")
        rows.append(row("one more prolog", few, measure(site, changes=True)))
        site.variables["slurm_config"]["KillWait"] = 40
        rows.append(row("one setting", few, measure(site, changes=True)))
        assert len(head.sh("srun --nodes=4 hostname", user="alice").split()) == len(NODES)
        # The earlier commit wants the files in its own order. Today's leaves them so, and has them loaded.
        for env in (former, None):
            site.run(env=env)
        rows += in_turn(site, former, rounds, few)
        rows += in_turn(site, former, min(rounds, 3), few, play="drift")
        rows += in_turn(site, former, 1, MANY, more_names(lab, site.directory / "more.json"))
        table("A Slurm cluster, 10 forks", HEADER, rows)
