"""slurm_script under real jobs: run order, retiring and the canary."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.host import wait_for
from tests.integration.slurm.script_cluster import PATHS, PATIENT, ROOT, TRACE, Cluster, declare, script

pytestmark = pytest.mark.hosts

ALL_FOUR = ["prolog", "task_prolog", "task_epilog", "epilog"]
GATE = "while [ ! -e /run/gate ]; do /bin/sleep 0.05; done"


@pytest.fixture(scope="module")
def booted(lab):
    return Cluster(lab, "SlurmdLogFile=/var/log/slurm/slurmd.log\n")


@pytest.fixture
def cluster(booted):
    booted.reset()
    return booted


def test_slurm_runs_scripts_in_the_reported_order(cluster):
    names = ["10-a", "20-b", "9-c", "A-up", "_u", "a-low"]
    prologs = {name: script(name) for name in names}
    prologs["10-a"] = "\ufeff" + script("10-a").replace("/bin/bash", "/usr/bin/env bash").replace("\n", "\r\n")
    result = cluster.apply(declare(prolog=prologs, backup=True))
    order = [path.rpartition("/")[2] for path in result["run_order"][: len(names)]]
    assert order == ["a-low", "_u", "A-up", "9-c", "20-b", "10-a"]
    assert len(result["backups"]) == 1
    assert cluster.run_job() == [*order, *ALL_FOUR[1:]]


def test_a_script_that_a_running_job_has_listed_is_retired_and_later_deleted(cluster):
    first = {"20-first": script("first", GATE)}
    cluster.apply(declare(prolog={**first, "10-a": script("second")}))
    with subprocess.Popen(cluster.head.argv("srun true", user="alice")) as job:
        wait_for(lambda: cluster.node.read(TRACE), "the prolog to start")
        result = cluster.apply(declare(prolog=first, delete_wait=0.6))
        again = cluster.apply(declare(prolog=first, delete_wait=0.6))
        cluster.node.sh("touch /run/gate")
    assert (result["changed"], result["removed"], result["retired"]) == (True, [], [f"{ROOT}/prolog.d/10-a"])
    assert (again["changed"], again["changes"], again["retired"]) == (False, [], result["retired"])
    assert job.returncode == 0
    cluster.wait_for_jobs()
    assert (cluster.state(), cluster.trace()) == ("idle", ["first", *ALL_FOUR[1:]])
    assert "node" not in cluster.apply(declare(prolog=first, probe=True), check=True)
    assert cluster.apply(declare(prolog=first, canary=True))["removed"] == result["retired"]
    assert cluster.trace() == []
    assert cluster.node.sh(f"ls -A {ROOT}/prolog.d") == "20-first"


def test_a_no_op_that_runs_first_stays_while_slurmd_runs(cluster):
    cluster.apply(declare(prolog={name: script(name) for name in ("90-a", "80-b", "10-a")}))
    result = cluster.apply(declare())
    assert (result["retired"], result["removed"]) == ([f"{ROOT}/prolog.d/90-a"], [f"{ROOT}/prolog.d/80-b"])
    assert not cluster.apply(declare(), check=True)["changed"]
    later = declare(prolog={"10-a": script("prolog"), "95-c": script("new")})
    assert cluster.apply(later)["removed"] == [f"{ROOT}/prolog.d/90-a"]


def test_absent_leaves_a_no_op_where_slurm_conf_needs_a_match(cluster):
    cluster.node.write(f"{ROOT}/unused", script("unused"), mode="755")
    paths = [*PATHS.items(), ("prolog", f"{ROOT}/unused")]
    arguments = {"scripts": [{"type": kind, "path": path} for kind, path in paths], "state": "absent", **PATIENT}
    result = cluster.apply(arguments)
    assert (result["removed"], len(result["retired"])) == ([f"{ROOT}/unused"], 4)
    assert cluster.run_job() == []
    assert not cluster.apply(arguments)["changed"]
    assert not cluster.apply(arguments, check=True)["changed"]


def test_a_good_change_passes_the_canary_once(cluster):
    arguments = declare(epilog={"10-a": script("slow", f"/bin/sleep 1; id -un $SLURM_JOB_UID >> {TRACE}")})
    result = cluster.apply({**arguments, "canary": True, "canary_user": "alice", "canary_partition": "main"})
    assert (result["changed"], result["canary"]) == (True, "passed")
    assert cluster.trace() == [*ALL_FOUR[:3], "slow", "alice"]
    assert not cluster.apply({**arguments, "canary": True})["changed"]
    assert cluster.trace() == []


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ({"prolog": {"20-new": script("bad", "echo no GPU; exit 1")}}, ["Prolog error", "slurmd says", "no GPU"]),
        ({"epilog": {"10-a": script("bad", "/bin/sleep 1; exit 3")}}, ["Epilog error", "slurmd says"]),
        ({"task_prolog": script("bad", "exit 1")}, ["TaskProlog failed"]),
        ({"task_epilog": script("bad", "exit 1")}, ["pilog failed status"]),
        ({"prolog": {"10-a": script("bad", "/bin/sleep 600")}, "canary_timeout": 3}, ["did not end within 3"]),
        ({"epilog": {"10-a": script("bad", "/bin/sleep 600")}, "canary_timeout": 3}, ["did not end within 3"]),
        ({"prolog": {"10-a": script("good")}, "canary_partition": "nowhere"}, ["partition"]),
    ],
    ids=["prolog", "epilog", "task prolog", "task epilog", "hanging prolog", "hanging epilog", "no such partition"],
)
def test_a_failed_canary_leaves_the_node_as_it_was(cluster, broken, words):
    before = cluster.node.snapshot(ROOT)
    result = cluster.apply(declare(**broken, canary=True), fails=True)
    assert [word for word in words if word not in result["msg"]] == []
    assert (result["rolled_back"], result["changed"]) == (True, False)
    assert cluster.node.snapshot(ROOT) == before
    assert (cluster.head.sh("squeue -h"), cluster.holds()) == ("", "")
    assert cluster.run_job() == ALL_FOUR


def test_a_drain_with_another_reason_is_not_lifted(cluster):
    drain = "/usr/bin/scontrol update nodename=n1 state=drain reason='bad DIMM'"
    before = cluster.node.snapshot(ROOT)
    result = cluster.apply(declare(epilog={"10-a": script("health", drain)}, canary=True), fails=True)
    assert "(bad DIMM), and is left so" in result["msg"]
    assert (cluster.state(), cluster.node.snapshot(ROOT)) == ("drained bad DIMM", before)


def test_a_node_that_was_drained_before_is_refused_and_stays_drained(cluster):
    cluster.head.sh("scontrol update nodename=n1 state=drain reason='Prolog error'")
    result = cluster.apply(declare(prolog={"10-a": script("new")}, canary=True), fails=True)
    assert result["msg"] == "canary: n1 cannot take a job now (drained: Prolog error)"
    assert cluster.state() == "drained Prolog error"


def test_the_probe_tells_the_state_only_when_something_would_change(cluster):
    def probe():
        node = cluster.apply(declare(prolog={"10-a": script("new")}, probe=True), check=True)["node"]
        return [node[key] for key in ("name", "state", "detail", "room_in")]

    assert "node" not in cluster.apply(declare(probe=True), check=True)
    assert probe() == ["n1", "idle", "idle", 0]
    cluster.head.sh("salloc --no-shell")
    assert probe() == ["n1", "busy", "allocated", None]
    cluster.head.sh("scontrol update nodename=n1 state=drain reason=fans")
    assert probe() == ["n1", "unavailable", "draining: fans", None]


def test_a_first_installation_needs_no_canary(cluster):
    result = cluster.head.module("slurm_script", declare(canary=True))
    assert (result["changed"], result["canary"], result["node"]["state"]) == (True, "skipped", "no_slurmd")
    assert result["warnings"] == ["canary: no job has tried the scripts: slurmd is not running"]
    assert result["fingerprint"] == cluster.apply(declare())["fingerprint"]


def test_a_canary_that_was_killed_is_still_owed(cluster):
    cluster.node.write("/opt/killing/srun", "#!/bin/sh\nkill -9 $PPID\n", mode="755")
    arguments = declare(prolog={"10-a": script("new")})
    killing = {"kill_at": 10**6, "env": {"PATH": "/opt/killing:/usr/bin"}}
    assert cluster.node.module("slurm_script", {**arguments, "canary": True}, **killing) is None
    preview = cluster.apply({**arguments, "probe": True}, check=True)
    assert (preview["changed"], preview["changes"]) == (True, ["the scripts have not passed a canary job"])
    assert cluster.apply({**arguments, "canary": True})["canary"] == "passed"
    assert not cluster.apply({**arguments, "probe": True}, check=True)["changed"]


def test_a_node_whose_former_scripts_are_untried_too_is_not_resumed(cluster):
    arguments = declare(epilog={"10-a": script("bad", "exit 1")})
    cluster.apply(arguments)
    cluster.node.sh("touch /run/batchyard/slurm-script-untried")
    result = cluster.apply({**arguments, "canary": True}, fails=True)
    assert "an interrupted run left scripts here" in result["not_restored"][0]
    assert cluster.state() == "drained Epilog error"


def test_a_script_that_someone_holds_open_for_writing_is_replaced_by_one_that_runs(cluster):
    hold = f"exec 3>> {ROOT}/prolog.d/10-a; echo open; read -r line"
    with subprocess.Popen(cluster.node.argv(hold), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        cluster.apply(declare(prolog={"10-a": script("new")}))
        assert cluster.run_job() == ["new", *ALL_FOUR[1:]]


def test_a_command_that_hangs_is_ended_and_the_scripts_go_back(cluster):
    cluster.node.write("/opt/hanging/srun", "#!/bin/sh\nsleep 600\n", mode="755")
    before = cluster.node.snapshot(ROOT)
    arguments = declare(prolog={"10-a": script("new")}, canary=True, canary_timeout=1)
    result = cluster.apply(arguments, fails=True, env={"PATH": "/opt/hanging:/usr/bin"})
    assert "did not end within 1 seconds" in result["msg"]
    assert (result["rolled_back"], cluster.node.snapshot(ROOT)) == (True, before)


@pytest.mark.soak
@pytest.mark.parametrize(("victim", "daemon"), [("head", "slurmctld"), ("node", "slurmd")])
def test_a_daemon_that_dies_under_the_canary_leaves_the_former_scripts(cluster, victim, daemon):
    host, before = getattr(cluster, victim), cluster.node.snapshot(ROOT)
    arguments = declare(prolog={"10-a": script("new", GATE)}, canary=True, canary_timeout=20)
    with ThreadPoolExecutor() as pool:
        applying = pool.submit(cluster.apply, arguments, fails=True)
        wait_for(lambda: cluster.node.read(TRACE), "the prolog to start")
        # A slurmctld that forgot this job would use its id again, and slurmd runs the prolog once for each id.
        cluster.head.sh(f"sbatch --hold -o /dev/null -J later-{daemon} --wrap true")
        saved = f"grep -q later-{daemon} /var/lib/slurm/slurmctld/job_state"
        wait_for(lambda: cluster.head.run(saved, check=False).returncode == 0, "the job to be saved")
        host.sh(f"systemctl kill --signal=KILL {daemon}")
        cluster.node.sh("touch /run/gate")
        result = applying.result()
    host.sh(f"systemctl start {daemon}")
    assert cluster.node.snapshot(ROOT) == before
    assert "batchyard-canary-" in result["not_restored"][0]
