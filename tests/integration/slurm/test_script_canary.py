"""The canary on a node that is in use, reserved, cut off or oddly set up. The node has two CPUs."""

import contextlib
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.host import CODE, wait_for
from tests.hosts.slurm import wait_until_idle
from tests.integration.slurm.script_cluster import ROOT, TRACE, Cluster, declare, script

pytestmark = pytest.mark.hosts

WHO = f"echo $SLURM_JOB_USER >> {TRACE}"
GOOD = declare(prolog={"10-a": script("new", WHO)}, canary=True)
BAD = declare(prolog={"10-a": script("prolog"), "60-bad": script("bad", f"{WHO}; /bin/sleep 1; exit 1")}, canary=True)
MARKER = "/var/lib/batchyard/slurm-script-untried"
UNDO = f"""
from ansible_collections.batchyard.hpc.plugins.module_utils import change
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import undoing
plan = change.Plan()
undoing.plan_undo(plan, {{"{ROOT}/prolog.d/60-bad": None}}, ["{ROOT}/prolog.d/*"])
change.apply(plan)
"""


@pytest.fixture(scope="module")
def booted(lab):
    cluster = Cluster(lab, "SelectTypeParameters=CR_CPU_Memory\nSlurmctldParameters=enable_configless\n")
    cluster.configure("s/CPUs=1/CPUs=2 RealMemory=1000/")
    return cluster


@pytest.fixture
def cluster(booted):
    booted.reset()
    return booted


def submit(cluster, options="", command="sleep 600"):
    return cluster.head.sh(f"sbatch --parsable -o /dev/null --mem=400 {options} --wrap '{command}'", user="alice")


def occupy(cluster, options=""):
    job = submit(cluster, options)
    wait_for(lambda: "task_prolog" in cluster.node.read(TRACE), "the job to start")
    cluster.trace()
    return job


def state_of(cluster, job):
    return cluster.head.sh(f"squeue -h --states=all -j {job} -o %T")


@contextlib.contextmanager
def setting(cluster, line):
    cluster.configure(f"$a {line}")
    try:
        yield
    finally:
        cluster.reset()
        cluster.configure("$d")


def test_a_free_cpu_is_enough_and_no_other_job_starts_under_the_untried_script(cluster):
    running, before = occupy(cluster), cluster.node.snapshot(ROOT)
    with ThreadPoolExecutor() as pool:
        applying = pool.submit(cluster.apply, BAD, fails=True)
        wait_for(cluster.holds, "the node to be held")
        waiting = submit(cluster, command="true")
        result = applying.result()
    assert (result["rolled_back"], cluster.node.snapshot(ROOT), cluster.holds()) == (True, before, "")
    assert "alice" not in cluster.trace()
    assert (state_of(cluster, running), state_of(cluster, waiting) != "FAILED") == ("RUNNING", True)
    assert cluster.head.sh("sinfo -hR") == ""


@pytest.mark.soak
def test_a_full_node_is_held_and_no_script_changes_until_it_has_room(cluster):
    running, before = occupy(cluster, "-c 2 -t 10"), cluster.node.snapshot(ROOT)
    waiting = submit(cluster, "-c 2")
    assert 500 < cluster.apply({**GOOD, "probe": True}, check=True)["node"]["room_in"] <= 600
    result = cluster.apply({**GOOD, "canary_wait": 1}, fails=True)
    assert "no CPU with free memory within 1 seconds. Run this again later; or raise canary_wait" in result["msg"]
    assert (result["changed"], cluster.holds(), cluster.node.exists(MARKER)) == (False, "", False)
    with ThreadPoolExecutor() as pool:
        applying = pool.submit(cluster.apply, GOOD)
        wait_for(cluster.holds, "the node to be held")
        assert cluster.node.snapshot(ROOT) == before
        cluster.head.sh(f"scancel {running}")
        assert (applying.result()["canary"], applying.result().get("warnings", [])) == ("passed", [])
    assert next(word for word in cluster.trace() if word in ("root", "alice")) == "root"
    assert (cluster.holds(), state_of(cluster, waiting) in ("PENDING", "RUNNING")) == ("", True)


@pytest.mark.soak
def test_a_path_that_slurm_conf_does_not_name_needs_no_room(cluster):
    occupy(cluster, "-c 2")
    for word, job in (("one", "useless"), ("two", "optional")):
        result = cluster.apply(
            {"type": "prolog", "path": f"{ROOT}/new/*", "files": {"a": script(word)}, "canary": True}
        )
        assert (result["changed"], result["canary"], result["node"]["job"]) == (True, "skipped", job)
        assert f"does not name {ROOT}/new/*" in result["warnings"][0]


@pytest.mark.soak
def test_with_no_controller_the_scripts_go_in_and_the_job_is_owed_after_a_reboot(cluster):
    cluster.head.sh("systemctl stop slurmctld")
    try:
        result = cluster.apply(BAD)
        assert not cluster.apply(BAD)["changed"]
    finally:
        cluster.head.sh("systemctl start slurmctld")
    assert (result["canary"], result["warnings"]) == (
        "skipped",
        ["canary: no job has tried the scripts: no controller answers"],
    )
    cluster.node.sh("rm -r /run/batchyard")
    wait_until_idle(cluster.head)
    assert "no job has passed" in cluster.apply(BAD, fails=True)["not_restored"][0]
    assert cluster.state() == "drained Prolog error"
    assert cluster.apply(declare(canary=True))["canary"] == "passed"
    assert (cluster.state(), cluster.node.exists(MARKER)) == ("idle", False)
    assert not cluster.apply(declare(canary=True))["changed"]


def interrupt(cluster):
    """Kill a canary of the bad script as its job starts, and lose what a reboot loses."""
    cluster.node.write("/opt/killing/srun", "#!/bin/sh\nkill -9 $PPID\n", mode="755")
    assert cluster.node.module("slurm_script", BAD, kill_at=10**6, env={"PATH": "/opt/killing:/usr/bin"}) is None
    cluster.node.sh("rm -r /run/batchyard; systemctl reset-failed; systemctl restart slurmd")
    wait_for(lambda: cluster.node.run("scontrol show slurmd", check=False).returncode == 0, "slurmd")


def test_after_an_interrupted_canary_no_job_starts_until_one_has_passed(cluster):
    interrupt(cluster)
    waiting = submit(cluster, command="true")
    assert "scontrol delete reservation=batchyard-canary-n1" in cluster.apply({**BAD, "canary": False})["warnings"][0]
    assert "no job has passed" in cluster.apply(BAD, fails=True)["not_restored"][0]
    assert re.search(r"Duration=[67]-", cluster.holds())
    assert (state_of(cluster, waiting), "alice" in cluster.trace()) == ("PENDING", False)
    assert cluster.apply(GOOD)["canary"] == "passed"
    assert (cluster.holds(), cluster.head.sh("sinfo -hR"), cluster.node.exists(MARKER)) == ("", "", False)


@pytest.mark.soak
def test_other_scripts_end_the_hold_of_an_interrupted_canary_without_a_job(cluster):
    interrupt(cluster)
    cluster.apply(declare())
    assert (cluster.holds(), cluster.node.exists(MARKER)) == ("", False)


@pytest.mark.soak
def test_an_undo_takes_back_an_interrupted_canary_and_its_hold(cluster):
    before = cluster.node.snapshot(ROOT)
    interrupt(cluster)
    cluster.node.run(["env", f"PYTHONPATH={CODE}", "python3", "-c", UNDO])
    assert (cluster.holds(), cluster.node.snapshot(ROOT)) == ("", before)


def test_a_running_slurmd_that_cannot_be_asked_is_refused(cluster):
    cluster.node.write("/opt/broken/sinfo", "#!/bin/sh\necho no such plugin >&2; exit 1\n", mode="755")
    broken = {"env": {"PATH": "/opt/broken:/usr/bin"}}
    assert cluster.apply({**GOOD, "probe": True}, check=True, **broken)["node"]["state"] == "unknown"
    assert "no such plugin" in cluster.apply(GOOD, fails=True, **broken)["msg"]


def test_a_foreign_slurm_conf_does_not_hide_a_configless_node(cluster):
    node = cluster.node
    node.sh("cp /etc/slurm/slurm.conf /root; sed -i s/=head/=localhost/ /etc/slurm/slurm.conf")
    node.sh("echo 'SLURMD_OPTIONS=--conf-server head' > /etc/default/slurmd; systemctl restart slurmd")
    try:
        wait_for(
            lambda: node.run("SLURM_CONF=/root/slurm.conf scontrol show slurmd", check=False).returncode == 0, "slurmd"
        )
        assert "Prolog error" in cluster.apply({**BAD, "canary_user": "alice"}, fails=True)["msg"]
        assert cluster.state() == "idle"
    finally:
        node.sh("mv /root/slurm.conf /etc/slurm; rm /etc/default/slurmd; systemctl restart slurmd")


@pytest.mark.soak
@pytest.mark.parametrize(("flags", "state"), [("IGNORE_JOBS", "idle"), ("MAINT", "unavailable")])
def test_a_reserved_node_serves_unless_the_site_holds_it_for_maintenance(cluster, flags, state):
    cluster.head.sh(f"scontrol create res=site nodes=n1 users=alice start=now duration=10 flags={flags}")
    try:
        wait_for(lambda: cluster.state() != "idle", "the reservation to show")
        assert cluster.apply(GOOD, check=True)["node"]["state"] == state
        assert cluster.apply(GOOD, fails=state != "idle")["changed"] == (state == "idle")
    finally:
        cluster.head.sh("scontrol delete reservation=site")


@pytest.mark.soak
@pytest.mark.parametrize("rule", ["return slurm.ERROR", "job.reservation = ''"], ids=["refused", "dropped"])
def test_a_site_that_allows_no_reservation_gets_a_canary_and_a_warning(cluster, rule):
    lua = f"function slurm_job_submit(job) if job.reservation then {rule} end return slurm.SUCCESS end\n"
    cluster.head.write("/etc/slurm/job_submit.lua", lua + "function slurm_job_modify() return slurm.SUCCESS end\n")
    with setting(cluster, "JobSubmitPlugins=lua"):
        result = cluster.apply(GOOD)
        assert (result["canary"], cluster.holds()) == ("passed", "")
        assert "n1 cannot be held, so other jobs may start" in result["warnings"][0]


@pytest.mark.soak
def test_a_user_who_may_make_no_reservation_gets_a_canary_and_a_warning(cluster):
    cluster.node.sh(f"chown -R alice: {ROOT}")
    result = cluster.apply({**GOOD, "owner": "alice", "group": "alice"}, user="alice")
    assert result["canary"] == "passed"
    assert "n1 cannot be held" in " ".join(result["warnings"])


@pytest.mark.soak
def test_a_node_whose_scripts_run_in_the_job_stays_resumed(cluster):
    if cluster.node.sh("slurmd -V").split()[-1] < "24.11":
        pytest.skip("this Slurm has no PrologFlags=RunInJob")
    with setting(cluster, "PrologFlags=RunInJob"):
        running = occupy(cluster)
        assert cluster.apply(BAD, fails=True)["rolled_back"]
        assert cluster.head.sh("sleep 35; sinfo -hR") == ""
        assert state_of(cluster, running) == "RUNNING"
        hanging = declare(prolog={"10-a": script("bad", "/bin/sleep 600")}, canary=True, canary_timeout=3)
        assert cluster.apply(hanging, fails=True)["rolled_back"]
        assert cluster.apply(GOOD)["canary"] == "passed"
        assert cluster.head.sh("sleep 20; sinfo -hR") == ""


@pytest.mark.soak
def test_no_script_is_deleted_under_an_epilog_that_a_step_manager_runs(cluster):
    if cluster.node.sh("slurmd -V").split()[-1] < "24.11":
        pytest.skip("this Slurm has no PrologFlags=RunInJob")
    gate = {"20-gate": script("gate", "while [ ! -e /run/gate ]; do /bin/sleep 0.05; done")}
    with setting(cluster, "PrologFlags=RunInJob"), setting(cluster, "SlurmctldParameters=enable_stepmgr"):
        cluster.apply(declare(epilog={**gate, "10-a": script("epilog")}))
        submit(cluster, command="true")
        wait_for(lambda: "gate" in cluster.node.read(TRACE), "the epilog to start")
        titles, result = cluster.node.sh("pgrep -a slurmstepd"), cluster.apply(declare(epilog=gate, delete_wait=2))
        cluster.node.sh("touch /run/gate")
        assert "extern stepmgr]" in titles
        assert result["retired"] == [f"{ROOT}/epilog.d/10-a"]
