"""A campaign against a `serial` play of the same window, on full queues. And its planner on a large cluster."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.harness import table
from tests.hosts.campaign import BusyCluster
from tests.hosts.lab import Lab
from tests.tools import campaigns

#: The seconds of each node's jobs.
JOBS = {"n1": 170, "n2": 25, "n3": 100, "n4": 45}
WINDOW, PATCH = 2, "sleep 10"


def on_head(command, **more):
    return {"ansible.builtin.shell": command.replace("NODE", "{{ inventory_hostname }}"), "delegate_to": "head", **more}


def serial_play(campaign):
    """It has no test job, and waits in one call."""
    tasks = [
        on_head("scontrol update nodename=NODE state=drain reason=patch"),
        on_head("while squeue -h -a -t R,S,CG -w NODE | grep -q .; do sleep 1; done"),
        {"ansible.builtin.import_tasks": str(campaign.tasks)},
        on_head("scontrol update nodename=NODE state=resume"),
    ]
    variables = {"maintenance_campaign": campaign.name}
    return [{"hosts": "slurmd", "serial": WINDOW, "become": True, "vars": variables, "tasks": tasks}]


def measure(cluster, start):
    """Seconds, and the node-seconds in which users' jobs could not start."""
    cluster.reset()
    campaign = cluster.campaign(PATCH, window=WINDOW, wait=600)
    for name, seconds in JOBS.items():
        cluster.submit(f"sleep {seconds}", f"-w {name} -t {seconds // 60 + 1} --array=1-{600 // seconds}")
    closed, began = 0, time.monotonic()
    with ThreadPoolExecutor(1) as pool:
        running, last = pool.submit(start, campaign), began
        while not running.done():
            time.sleep(0.5)
            count, now = (
                int(cluster.head.sh("scontrol show nodes | grep -cE 'State=.*(DRAIN|MAINT)'; true")),
                time.monotonic(),
            )
            closed, last = closed + count * (now - last), now
        running.result()
    assert campaign.patched() == dict.fromkeys(JOBS, 1)
    assert set(cluster.job_states().values()) <= {"COMPLETED", "COMPLETING", "RUNNING", "PENDING", "CANCELLED"}
    return last - began, closed


def measure_planner(count=10_000, window=1000):
    slowest = widest = passes = 0
    began = time.process_time()
    for nodes, _moves in campaigns.simulate(count, window, seed=1):
        slowest, passes = max(slowest, time.process_time() - began), passes + 1
        widest = max(widest, sum(node.closed for node in nodes.values()))
        began = time.process_time()
    header = ("Nodes", "Window", "Most closed", "Passes", "Slowest pass, CPU s")
    table("The planner, simulated", header, [(count, window, widest, passes, f"{slowest:.2f}")])


def run(_rounds):
    measure_planner()
    with Lab.create() as lab, tempfile.TemporaryDirectory() as scratch:
        cluster = BusyCluster(lab, Path(scratch))
        ours = measure(cluster, lambda campaign: campaign.run())
        theirs = measure(cluster, lambda campaign: cluster.run(play=serial_play(campaign)))
    rows = [("maintenance", *(f"{each:.0f}" for each in ours)), ("serial", *(f"{each:.0f}" for each in theirs))]
    rows.append(("ratio", *(f"{a / b:.2f}" for a, b in zip(ours, theirs, strict=True))))
    table(f"Four full nodes, a window of {WINDOW}", ("Run", "Seconds", "Closed node-seconds"), rows)
