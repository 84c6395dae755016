"""The validate playbook on the example inventory, grown. slurm_nodes is one range, or is built from hostvars."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path

import yaml

from tests.benchmarks.harness import table
from tests.hosts.controller import playbook
from tests.hosts.lab import REPOSITORY

SIZES = (200, 1000)
FROM_HOSTVARS = "{{ groups['slurmd'] | map('extract', hostvars, 'slurm_node') | list }}"


def inventory(directory, size, from_hostvars):
    shutil.copytree(REPOSITORY / "playbooks/inventory", directory)
    hosts, shared = directory / "hosts.yml", directory / "group_vars/all.yml"
    hosts.write_text(hosts.read_text().replace("n[1:2]", f"n[1:{size}]"))
    nodes = FROM_HOSTVARS if from_hostvars else [{"NodeName": f"n[1-{size}]", "CPUs": 1}]
    shared.write_text(yaml.safe_dump({**yaml.safe_load(shared.read_text()), "slurm_nodes": nodes}))
    if from_hostvars:
        (directory / "host_vars").mkdir()
        for number in range(1, size + 1):
            (directory / f"host_vars/n{number}.yml").write_text(f"slurm_node: {{NodeName: n{number}, CPUs: 1}}")
    return hosts


def seconds(hosts, size):
    started = time.monotonic()
    outcome = playbook("batchyard.hpc.validate", [hosts])
    assert f"{size + 3:,} hosts: 0 faults" in outcome.output, outcome.output
    return time.monotonic() - started


def run(rounds):
    rows = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            forms = [inventory(Path(scratch, str(form)), size, form) for form in (False, True)]
            times = [[seconds(hosts, size) for hosts in forms] for _ in range(rounds)]
        plain, built = map(statistics.median, zip(*times, strict=True))
        rows.append((f"{size:,}", f"{plain:.2f}", f"{built:.2f}", f"{built / plain:.2f}", rounds))
    table("validate", ("Nodes", "Plain s", "From hostvars s", "Times the plain form", "Rounds"), rows)
