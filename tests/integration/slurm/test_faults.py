"""Each Slurm module that changes something, under each fault that can meet it, on real daemons."""

import base64
import itertools
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

from tests.hosts.host import PATH, wait_for
from tests.hosts.slurm import node_states, wait_until_idle
from tests.integration.slurm.service_cluster import KEY, WATCHED, boot, converge, ok, site, wait_for_slurmd

pytestmark = pytest.mark.hosts

VERSIONS = itertools.count(100)
SCRIPTS = "/etc/slurm/prolog.d"
PROLOG = {"Prolog": f"{SCRIPTS}/*"}
#: How a message tells of a daemon's death. A slurmctld that is killed forgets a drain that it had yet to save.
DEATH = "did not stay up|started it again|no longer (answers|runs)|Unable to contact|did not end|not drain"
OTHER_CONF = "/etc/slurm/other/slurm.conf"


def key(number):
    return {"key": base64.b64encode(b"%064d" % number).decode(), "force": True}


def slurm(config, **options):
    return site({**PROLOG, **config}, **options)


def conf(number):
    arguments = site({"SlurmdTimeout": number}, cgroup={"AllowedRAMSpace": number}, path=OTHER_CONF)
    return {**arguments, "gres": [{"Name": "disk", "Count": number}]}


def scripts(number, **options):
    files = dict.fromkeys(["10-stays", f"20-only-{number}"], f"#!/bin/sh\necho {number}\n")
    return {"type": "prolog", "path": PROLOG["Prolog"], "files": files, "delete_wait": 90, **options}


def munged_has(head, node, number):
    ok(head.module("munge_service", key(number)))
    return node.run("unmunge", stdin=head.sh("munge -n"), check=False).returncode == 0


def holds(command):
    """Whether a shell command succeeds on the node, with the version's number in ``$N``."""
    return lambda _head, node, number: node.run(f"N={number}; {command}", check=False).returncode == 0


@dataclass(frozen=True)
class Change:
    """A module's job, in numbered versions that all differ."""

    module: str
    arguments: Callable
    #: Whether a version is in force. The daemon is asked, if there is one.
    in_force: Callable
    #: Where it writes, the daemon that it needs, and a command that it runs in mid-apply, as a shell pattern.
    directory: str
    daemon: str
    command: str


CHANGES = {
    "munge": Change("munge_service", key, munged_has, "/etc/munge", "munge", "munge --no-input"),
    "slurmctld-reconfigure": Change(
        "slurmctld_service",
        lambda number: slurm({"SlurmdTimeout": number}),
        holds('scontrol show config | grep "^SlurmdTimeout .* $N sec"'),
        *("/etc/slurm", "slurmctld", "scontrol reconfigure"),
    ),
    "slurmctld-restart": Change(
        "slurmctld_service",
        lambda number: slurm({"SlurmctldPidFile": f"/run/slurmctld-{number}.pid"}),
        holds('scontrol show config | grep "^SlurmctldPidFile .*-$N.pid"'),
        *("/etc/slurm", "slurmctld", "systemctl restart"),
    ),
    "slurmd-restart": Change(
        "slurmd_service",
        lambda number: slurm({}, limits={"LimitMSGQUEUE": number}),
        holds('grep "msgqueue .* $N " /proc/$(systemctl show -P MainPID slurmd)/limits'),
        *("/etc/systemd/system/slurmd.service.d", "slurmd", "systemctl restart"),
    ),
    "slurmd-reload": Change(
        "slurmd_service",
        lambda number: slurm({"SlurmdTimeout": number, "SlurmdDebug": 3 + number % 3}, configless=False),
        holds('scontrol show slurmd | grep "^Slurmd Debug .* $((3 + N % 3))$"'),
        *("/etc/slurm", "slurmd", "systemctl reload"),
    ),
    "conf": Change(
        "slurm_conf",
        conf,
        holds('[ $(cat /etc/slurm/other/* | grep -c "=$N$") = 3 ]'),
        *("/etc/slurm/other", "", "scontrol show"),
    ),
    "script": Change(
        "slurm_script",
        lambda number: scripts(number, canary=True, canary_timeout=30),
        holds(f'[ "$(for each in {SCRIPTS}/*; do $each; done | xargs)" = "$N $N" ]'),
        *(SCRIPTS, "slurmd", "srun"),
    ),
    "node_state": Change(
        "slurm_node_state",
        lambda number: {"name": "n1", "state": "drain", "reason": f"ticket {number}"},
        holds('[ "$(sinfo -h -t drain -o %E)" = "ticket $N" ]'),
        *("", "slurmctld", "scontrol update"),
    ),
}


@dataclass(frozen=True)
class Trial:
    """A cluster that has the version ``old`` of a change, and is to get ``new``."""

    change: Change
    head: object
    node: object
    old: int
    new: int

    @property
    def host(self):
        return self.head if self.change.module == "slurmctld_service" else self.node

    def run(self, number=None, **options):
        return self.host.module(self.change.module, self.change.arguments(number or self.new), **options)

    def run_and_then(self, mishap):
        """Run it, with some shell text that follows the first call of its command."""
        program, *words = self.change.command.split()
        once = f'[[ "$*" = "{" ".join(words)}"* ]] && mkdir /run/mishap 2>/dev/null'
        shim = f'#!/bin/bash\n/usr/bin/{program} "$@"\nstatus=$?\n{once} && {{ {mishap}; }}\nexit $status\n'
        self.host.write(f"/opt/mishap/{program}", shim, mode="755")
        try:
            return self.run(env={"PATH": f"/opt/mishap:{PATH}"})
        finally:
            self.host.sh("rm -r /opt/mishap /run/mishap")

    def files(self):
        return self.host.snapshot(*WATCHED)

    def wait_for_cluster(self):
        wait_for_slurmd(self.node)
        wait_for(lambda: node_states(self.head), "slurmctld to answer")
        if self.change.module == "slurm_script":
            wait_until_idle(self.head)

    def assert_in_force(self, number):
        wait_for(lambda: self.change.in_force(self.head, self.node, number), f"version {number} to be in force")

    def assert_next_run_finishes(self):
        ok(self.run())
        assert not ok(self.run())["changed"]
        self.assert_in_force(self.new)
        assert ".batchyard-new" not in self.files()


@pytest.fixture(scope="module")
def cluster(lab):
    head, node = boot(lab)
    ok(node.module("slurm_script", scripts(0)))
    converge(head, node, PROLOG)
    return head, node


@pytest.fixture
def trial(cluster, request):
    head, node = cluster
    trial = Trial(CHANGES[request.param], head, node, next(VERSIONS), next(VERSIONS))
    trial.wait_for_cluster()
    ok(trial.run(trial.old))
    yield trial
    for host in cluster if trial.change.module == "munge_service" else []:
        ok(host.module("munge_service", {"key": KEY, "force": True}))
    converge(head, node, PROLOG)
    ok(head.module("slurm_node_state", {"name": "n1", "state": "resume"}))


def changes(needs=None, quick=()):
    """Run a test on each change, or on those that have the field ``needs``. All but the quick ones are a soak."""
    names = [name for name, change in CHANGES.items() if not needs or getattr(change, needs)]
    cases = [pytest.param(name, marks=[] if name in quick else [pytest.mark.soak]) for name in names]
    return pytest.mark.parametrize("trial", cases, indirect=True)


@changes(quick=["slurmctld-reconfigure"])
@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.soak)], ids=["some steps", "every step"])
def test_a_killed_run_is_finished_by_the_next(trial, stride):
    for step in itertools.count(stride, stride):
        if (result := trial.run(kill_at=step)) is not None:
            break
        trial.assert_next_run_finishes()
        trial = replace(trial, new=next(VERSIONS))
    assert ok(result)["changed"]
    assert step > max(stride, 3)


MOUNTS = {
    "Read-only file system": "mount -o bind,ro $D $D",
    "No space left": "cp -a $D /tmp/copy; mount -t tmpfs -o size=64k tmpfs $D; cp -a /tmp/copy/. $D; rm -r /tmp/copy;"
    " ! cat /dev/zero > $D/.fill",
}


@changes("directory", quick=["slurmctld-reconfigure"])
@pytest.mark.parametrize("cause", MOUNTS, ids=["read-only", "full"])
def test_a_disk_that_takes_no_write_leaves_the_old_state(trial, cause):
    def state():
        return trial.files(), trial.host.sh("systemctl show -P InvocationID munge slurmctld slurmd")

    trial.host.sh(f"set -e; D={trial.change.directory}; {MOUNTS[cause]}")
    try:
        before, result, after = state(), trial.run(), state()
    finally:
        trial.host.sh(f"umount {trial.change.directory}")
    assert (result["failed"], result.get("rolled_back"), result["changed"]) == (True, True, False), result
    assert cause in result["msg"]
    assert trial.change.directory in result["msg"]
    assert after == before
    assert not ok(trial.run(trial.old))["changed"]
    trial.assert_next_run_finishes()


@changes("daemon", quick=["slurmd-restart"])
@pytest.mark.parametrize("for_good", [False, pytest.param(True, marks=pytest.mark.soak)], ids=["once", "for good"])
def test_a_daemon_that_dies_in_mid_apply_leaves_the_state_that_is_reported(trial, for_good):
    daemon, before = trial.change.daemon, trial.files()
    owner = trial.head if daemon == "slurmctld" else trial.node
    with ThreadPoolExecutor() as pool:
        running = pool.submit(trial.run_and_then, "until [ -e /run/mishap/dead ]; do sleep 0.05; done")
        wait_for(lambda: trial.host.exists("/run/mishap") or running.done(), "the command")
        kill = f"systemctl kill --kill-who=main --signal=KILL {daemon}"
        owner.sh(f"{kill} && systemctl stop {daemon}" if for_good else kill)
        trial.host.sh("touch /run/mishap/dead")
        result = running.result()
    # systemd may bring it back soon enough for the run to succeed.
    if result["failed"]:
        assert re.search(DEATH, result["msg"]), result["msg"]
        assert trial.files() == before
    if result.get("not_restored"):
        # These two have no say over the daemon, and need it for their undo.
        assert (trial.change.module in ("slurm_node_state", "slurm_script"), result["changed"]) == (True, True)
    else:
        trial.assert_in_force(trial.old if result["failed"] else trial.new)
    owner.sh(f"systemctl start {daemon}")
    trial.wait_for_cluster()
    trial.assert_next_run_finishes()


@changes()
def test_a_command_that_hangs_is_ended_and_the_change_undone(trial):
    before = trial.files()
    result = trial.run_and_then("sleep 3000")
    assert (result["failed"], result["changed"], trial.files()) == (True, False, before), result
    assert "did not finish within" in result["msg"] or "did not end within" in result["msg"]
    assert trial.host.run("pgrep -fx 'sleep 3000'", check=False).stdout == ""
    trial.assert_in_force(trial.old)
    trial.assert_next_run_finishes()


@changes(quick=["slurmctld-reconfigure"])
def test_two_runs_at_once_take_turns(trial):
    with ThreadPoolExecutor() as pool:
        same = list(pool.map(trial.run, [trial.new] * 2))
        assert sorted(ok(result)["changed"] for result in same) == [False, True]
        rivals = [next(VERSIONS), next(VERSIONS)]
        assert [ok(result)["changed"] for result in pool.map(trial.run, rivals)] == [True, True]
    (winner,) = [number for number in rivals if not ok(trial.run(number, check=True))["changed"]]
    trial.assert_in_force(winner)
