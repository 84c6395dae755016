"""200 real jobs run while scripts are added, changed and removed 30 times."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integration.slurm.script_cluster import ROOT, Cluster, declare, script

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

JOBS, CHANGES = 200, 30


def version(number):
    """Two scripts of each pattern go, two come and one changes. That one is slow, to widen the race.

    Every other time, a further script runs first, so that the first to run goes too.
    """

    def pattern(kind):
        passing = {f"{prefix}-{number}": script(kind) for prefix in ("10", "50")}
        passing.update({f"95-{number:02}": script(kind)} if number % 2 else {})
        return {"90-slow": script(f"slow-{kind}", f"/bin/sleep 0.1 # {number}"), **passing}

    tasks = {kind: script(kind, f"# {number}") for kind in ("task_prolog", "task_epilog")}
    return declare(prolog=pattern("prolog"), epilog=pattern("epilog"), **tasks, delete_wait=2)


def test_no_node_drains_and_no_job_fails(lab):
    cluster = Cluster(lab)
    cluster.reset()
    cluster.apply(version(0))
    pauses, statuses = random.Random(1), []

    def submit():
        # Pauses about as long as the quiet that deleting waits for, so that jobs often start just as it happens.
        while len(statuses) < JOBS and not any(statuses):
            statuses.append(cluster.head.run("srun --immediate=60 true", user="alice", check=False).returncode)
            time.sleep(pauses.choice([0, pauses.uniform(0.5, 1.0)]))

    results = []
    with ThreadPoolExecutor() as pool:
        jobs = pool.submit(submit)
        for number in range(1, CHANGES + 1):
            while len(statuses) < (number - 1) * JOBS // CHANGES and not jobs.done():
                time.sleep(0.05)
            results.append(cluster.apply(version(number)))
            during_jobs = not jobs.done()
        jobs.result()
    cluster.wait_for_jobs()
    removed = sum(len(result["removed"]) for result in results)
    print(f"{len(statuses)} jobs, {removed} deletions, {sum(bool(each['retired']) for each in results)} runs deferred")
    errors = cluster.node.sh("journalctl --sync; journalctl --unit=slurmd --output=short-precise | grep error | tail")
    assert (cluster.state(), statuses) == ("idle", [0] * JOBS), errors
    trace = cluster.trace()
    assert [trace.count(name) for name in ("slow-prolog", "task_prolog", "task_epilog", "slow-epilog")] == [JOBS] * 4
    assert during_jobs
    assert removed >= CHANGES
    cluster.apply(version(CHANGES))
    assert cluster.node.sh(f"ls -A {ROOT}/prolog.d").split() == ["10-30", "50-30", "90-slow", "95-29"]
