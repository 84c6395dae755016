"""Queues and nodes: a first apply against one qmgr per directive, unchanged runs, and growth.

It runs on the stand-ins or, if $BATCHYARD_INVENTORY names real servers, on those, WHICH IT WIPES.
"""

import shlex
import sys
import time
from functools import partial

from tests.benchmarks.harness import Case, compare, floor, play
from tests.hosts import pbs as servers
from tests.hosts import pbs_cluster

ATTRIBUTES = {
    "queue_type": "execution",
    "Priority": 10,
    "max_running": 50,
    "max_queuable": 500,
    "max_user_run": 5,
    "kill_delay": 10,
    "from_route_only": False,
    "acl_user_enable": True,
    "acl_users": "alice,bob",
    "acl_host_enable": False,
    "resources_max.walltime": "48:00:00",
    "resources_max.cput": "96:00:00",
    "resources_max.mem": "64gb",
    "resources_max.ncpus": 64,
    "resources_min.ncpus": 1,
    "resources_default.walltime": "01:00:00",
    "resources_default.mem": "1gb",
    "resources_default.ncpus": 1,
    "enabled": True,
    "started": True,
}


def queues(count):
    return {"queues": {f"q{number}": {"attributes": ATTRIBUTES} for number in range(count)}}


def nodes(server, count):
    return {"nodes": {f"n[1-{count}]": {"attributes": {"np" if server.torque else "resources_available.ncpus": 64}}}}


def one_qmgr_per_directive(server, count):
    """As one script in one task, so that only qmgr's own cost counts."""
    directives = []
    for name in queues(count)["queues"]:
        directives += [f"create queue {name}", *(f'set queue {name} {k} = "{v}"' for k, v in ATTRIBUTES.items())]
    script = "set -e\n" + "".join(f"{server.binpath}/qmgr -c {shlex.quote(directive)}\n" for directive in directives)
    return {"ansible.builtin.command": {"cmd": "sh", "stdin": script}}


def measure(server, title, rounds, queue_count, node_count):
    def task(module, arguments):
        return play(server.inventory, server.name, [{f"batchyard.hpc.{module}": arguments}])

    ping, ours = floor(server.inventory, server.name), task("pbs_queue", queues(queue_count))
    baseline = play(server.inventory, server.name, [one_qmgr_per_directive(server, queue_count)])
    cases = [
        Case("pbs_queue", ours, server.wipe, changes=True),
        Case("one qmgr per directive", baseline, server.wipe, changes=True, rounds=1),
    ]
    medians = compare(f"{title}: {queue_count} queues of 20 attributes, first apply", ping, cases, rounds)
    work, baseline_work = (medians[case.name] - medians["floor"] for case in cases)
    print(f"\nLess the floor, pbs_queue takes {work / baseline_work:.3f} of the time.")

    calls = {
        "pbs_queue": queues(queue_count),
        "pbs_node": nodes(server, node_count),
        "pbs_server_attr": {"attributes": {"default_queue": "q0", "scheduling": True}},
    }
    for module, arguments in calls.items():
        _timed(server, module, arguments)
    cases = [Case(module, task(module, arguments)) for module, arguments in calls.items()]
    compare(f"{title}: {queue_count} queues and {node_count:,} nodes, unchanged", ping, cases, rounds)


def measure_cluster(flavor, rounds):
    with pbs_cluster.installed(flavor) as cluster:
        cluster.play()
        cases = [
            Case(f"site, {what}", partial(cluster.play, None, "--limit", limit, play="batchyard.hpc.site"))
            for what, limit in (("one MoM", "n1"), ("the server", "pbs1"))
        ]
        compare(f"A converged {flavor} cluster", floor(cluster.lab.inventory(), "n1"), cases, rounds)


def run(rounds, queue_count=50, node_count=1000):
    named = servers.named_servers()
    for name in named or servers.FLAVORS:
        with servers.real(name, named[name]) if named else servers.stand_in(name) as server:
            measure(server, f"{'Real' if named else 'Stand-in for'} {server.flavor}", rounds, queue_count, node_count)
    for flavor in pbs_cluster.flavors():
        measure_cluster(flavor, rounds)


def _timed(server, module, arguments):
    started = time.monotonic()
    result = server.module(module, arguments)
    assert not result["failed"], result["msg"]
    return time.monotonic() - started, result["mib"]


def growth():
    """Rows of (what, small seconds, large seconds, small MiB, large MiB), of the module alone, on the stand-ins."""
    rows = []
    for flavor in servers.FLAVORS:
        with servers.stand_in(flavor, node_names=10_000) as server:
            work = {
                "50 to 500 queues": ("pbs_queue", queues(50), queues(500)),
                "1,000 to 10,000 nodes": ("pbs_node", nodes(server, 1000), nodes(server, 10_000)),
            }
            for what, (module, *sizes) in work.items():
                runs = []
                for arguments in sizes:
                    server.wipe()
                    runs.append([_timed(server, module, arguments) for _run in range(2)])
                for stage, small, large in zip(("first apply", "unchanged"), *runs, strict=True):
                    rows.append((f"{flavor}, {what}, {stage}", small[0], large[0], small[1], large[1]))
    return rows


if __name__ == "__main__":
    run(*map(int, sys.argv[1:] or [5]))
