"""What ten times the size costs the pure planners of adopt and of accounting."""

import time

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.info import variables
from ansible_collections.batchyard.hpc.plugins.plugin_utils.adopt.yaml_text import Writer
from tests.benchmarks.harness import table
from tests.unit.module_utils.slurm.accounting.planning import plan, state

PATH = "/etc/slurm/slurm.conf"


def adopt(count):
    lines = "".join(f"# Rack {n}\nNodeName=n{n} CPUs=64 RealMemory=1000\n" for n in range(count))
    written = variables.of_conf(PATH, {PATH: f"ClusterName=lab\nSlurmctldHost=head\n{lines}"})
    assert Writer(written.comments, {}).text(written.variables).count("NodeName") == count


def move_and_purge(count):
    accounts = {f"a{n}": {"QOS": "+x", "users": [f"u{n}x{each}" for each in range(10)]} for n in range(count)}
    held = state(qos=["x"], accounts=accounts)
    assert len(plan(held, accounts={name: {"Parent": "a0"} for name in list(accounts)[1:]}).commands) == count - 1
    assert plan(held, accounts=["a0"], purge="accounts,users").commands


def seconds(work, count):
    began = time.process_time()
    work(count)
    return time.process_time() - began


def run(_rounds):
    rows = []
    for what, work, count in (("node lines adopted", adopt, 1000), ("accounts moved and purged", move_and_purge, 300)):
        small, large = seconds(work, count), seconds(work, 10 * count)
        rows.append((f"{count:,} to {10 * count:,} {what}", f"{small:.2f} to {large:.2f}", f"{large / small:.1f}"))
    table("Ten times the size, with no host", ("Work", "CPU seconds", "Ratio"), rows)
