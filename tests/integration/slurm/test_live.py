"""The service modules on a cluster that is not what its files say: after hand work, a missed change or an adoption."""

import contextlib
import itertools

import pytest

from tests.hosts import slurm
from tests.hosts.host import wait_for
from tests.integration.slurm.service_cluster import WATCHED, boot, converge, ok, pid, runs_jobs, site

pytestmark = pytest.mark.hosts
soak = pytest.mark.soak

CONF, FETCHED = "/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf"
NUMBERS = itertools.count(100)


@pytest.fixture(scope="module")
def booted(lab):
    return boot(lab)


@pytest.fixture
def cluster(booted):
    converge(*booted)
    return booted


def is_old(host):
    return " 22.05" in host.sh("slurmd -V")


def state_of(head, partition="main"):
    return head.sh(f"sinfo -h -p {partition} -o %a")


def loaded(head, key):
    return head.sh(f"scontrol show config | sed -n 's/^{key} *= //p'")


@contextlib.contextmanager
def drop_in(host, unit, text):
    path, restart = (
        f"/run/systemd/system/{unit}.service.d/site.conf",
        f"systemctl daemon-reload; systemctl restart {unit}",
    )
    host.write(path, f"[Service]\n{text}\n")
    host.sh(restart)
    try:
        yield
    finally:
        host.sh(f"rm {path}; {restart}")


def test_a_hand_made_partition_keeps_its_job(cluster):
    head, _node = cluster
    slurm.wait_until_idle(head)
    head.sh("scontrol create partitionname=course nodes=n1")
    job = head.sh("sbatch --parsable -p course --chdir=/tmp --wrap='sleep 600'", user="alice")
    assert not ok(head.module("slurmctld_service", site()))["changed"]
    for check in (True, False):
        result = head.module("slurmctld_service", site({"KillWait": 31}), check=check)
        assert (
            f"lacks course, made by hand, which Slurm would now drop with the jobs there (job {job})" in result["msg"]
        )
    assert head.sh("squeue -h -p course -o %i") == job
    head.sh(f"scancel {job}")
    wait_for(lambda: not head.sh("squeue -h"), "the job to end")
    result = ok(head.module("slurmctld_service", site({"KillWait": 31})))
    assert result["warnings"] == ["slurm_partitions: lacks course, made by hand, which Slurm now drops"]


@pytest.mark.parametrize(
    ("config", "fails"),
    [
        pytest.param({"KillWait": 32}, False, id="reconfigure"),
        pytest.param({"SlurmctldPidFile": "/run/slurmctld-2.pid"}, False, id="restart", marks=soak),
        pytest.param({"SlurmctldPort": 22}, True, id="undo", marks=soak),
    ],
)
def test_a_closed_partition_stays_closed(cluster, config, fails):
    head, _node = cluster
    head.sh("scontrol update partitionname=main state=down")
    result = head.module("slurmctld_service", site(config, wait=20))
    assert (result["failed"], result.get("not_restored", []), state_of(head)) == (fails, [], "down"), result
    assert not ok(head.module("slurmctld_service", site({} if fails else config)))["changed"]
    head.sh("scontrol update partitionname=main state=up")
    converge(*cluster)
    assert state_of(head) == "up"


@soak
def test_a_closed_partition_outlives_a_killed_run(cluster):
    head, _node = cluster
    head.sh("scontrol update partitionname=main state=drain")
    for step in itertools.count(10, 2):
        changed = site({"KillWait": next(NUMBERS)})
        finished = head.module("slurmctld_service", changed, kill_at=step)
        ok(head.module("slurmctld_service", changed))
        assert state_of(head) == "drain", step
        if finished:
            break
    head.sh("scontrol update partitionname=main state=up")


@soak
def test_a_newly_declared_state_wins(cluster):
    head, _node = cluster
    head.sh("scontrol update partitionname=main state=down")
    for state, shown in (("DRAIN", "drain"), ("UP", "up")):
        ok(
            head.module(
                "slurmctld_service", site(partitions=[{"PartitionName": "main", "Nodes": "ALL", "State": state}])
            )
        )
        assert state_of(head) == shown


@soak
@pytest.mark.parametrize("log", [None, "/var/log/slurm/own.log"], ids=["journal", "log file"])
def test_a_failure_quotes_the_daemons_log(cluster, log):
    head, node = cluster
    converge(head, node, {"SlurmctldLogFile": log})
    compiles = {"job_submit.lua": "error('no rules') function slurm_job_submit() end function slurm_job_modify() end"}
    broken = site({"JobSubmitPlugins": "lua", "SlurmctldLogFile": log}, files=compiles, wait=20)
    result = head.module("slurmctld_service", broken)
    assert result["rolled_back"], result
    assert "job_submit.lua:1" in result["msg"].partition("Its log says:")[2]
    assert runs_jobs(head, node)


def test_a_node_that_missed_a_change_fetches_it_again(cluster):
    head, node = cluster
    changed = site({"UnkillableStepTimeout": 77})
    head.write(CONF, head.read(CONF).replace("SlurmctldParameters", "UnkillableStepTimeout=77\nSlurmctldParameters"))
    head.sh("systemctl restart slurmctld")
    wait_for(lambda: head.run("sinfo", check=False).returncode == 0, "slurmctld")
    preview = ok(node.module("slurmd_service", changed, check=True, diff=True))
    assert preview["changes"] == ["slurmd's fetched slurm.conf is not as declared", "slurmd needs a restart"]
    assert preview["diff"][-1]["after"] == "restarts\n"
    result = ok(node.module("slurmd_service", changed))
    assert (result["restarted"], result["warnings"]) == (True, [])
    assert "UnkillableStepTimeout=77" in node.read(FETCHED)
    assert not node.module("slurmd_service", changed)["changed"]


@soak
def test_a_node_is_not_restarted_for_what_the_controller_lacks(cluster):
    _head, node = cluster
    result = ok(node.module("slurmd_service", site({"KillWait": 33}, cgroup={"ConstrainCores": False})))
    assert (result["changed"], result["restarted"]) == (False, False)
    assert "the controller itself still hands that out" in result["warnings"][0]


@soak
@pytest.mark.parametrize("added", ["KillWait=34", "SlurmdPort=7018", "NodeName=n9 NodeAddr=192.0.2.99"])
def test_a_controller_that_missed_its_file_gets_it(cluster, added):
    head, node = cluster
    key, _equals, value = added.partition("=")
    wanted = (
        site(nodes=[{"NodeName": "n1"}, {"NodeName": "n9", "NodeAddr": "192.0.2.99"}])
        if "n9" in added
        else site({key: value})
    )
    other = ok(head.module("slurmctld_service", wanted, check=True, diff=True))["diff"][0]["after"].partition("\n")[2]
    head.write(CONF, other)
    assert (
        f"slurmctld runs on older settings than those in {CONF}"
        in ok(head.module("slurmctld_service", wanted))["changes"]
    )
    assert loaded(head, "HASH_VAL") == "Match"
    assert not ok(head.module("slurmctld_service", wanted))["changed"]
    ok(node.module("slurmd_service", wanted))
    assert added in node.read(FETCHED)


@soak
def test_a_file_that_the_daemon_does_not_read_is_refused(cluster):
    head, node = cluster
    for host in cluster:
        host.write("/opt/slurm/etc/slurm.conf", head.read(CONF))
    with drop_in(head, "slurmctld", "Environment=SLURMCTLD_OPTIONS=-f/opt/slurm/etc/slurm.conf"):
        wait_for(lambda: head.run("sinfo", check=False).returncode == 0, "slurmctld")
        before = head.snapshot(*WATCHED)
        for check in (True, False):
            result = head.module("slurmctld_service", site({"KillWait": 35}), check=check)
            assert f"is {CONF}, but slurmctld reads /opt/slurm/etc/slurm.conf" in result["msg"]
        assert head.snapshot(*WATCHED) == before
        ok(head.module("slurmctld_service", site({"KillWait": 35}, path="/opt/slurm/etc/slurm.conf")))
        assert loaded(head, "KillWait") == "35 sec"
    result = node.module("slurmd_service", site(configless=False, options="-f /opt/slurm/etc/slurm.conf"))
    assert "but slurmd reads /opt/slurm/etc/slurm.conf" in result["msg"]


@soak
def test_slurm_user_must_be_the_user_of_the_unit(cluster):
    head, _node = cluster
    result = head.module("slurmctld_service", site({"SlurmUser": "root"}), check=True)
    assert ("slurmctld.service starts slurmctld as slurm" in result.get("msg", "")) != is_old(head)


@soak
def test_slurmctld_can_write_a_log_in_a_directory_of_roots(cluster):
    head, _node = cluster
    changed = site({"SlurmctldLogFile": "/var/log/slurmctld.log"})
    ok(head.module("slurmctld_service", changed))
    wait_for(lambda: head.run("test -s /var/log/slurmctld.log", check=False).returncode == 0, "the log", 10)
    assert not ok(head.module("slurmctld_service", changed))["changed"]


def test_a_directory_that_hides_the_file_from_users_is_opened(cluster):
    head, _node = cluster
    head.sh("chown slurm /etc/slurm; chmod 700 /etc/slurm")
    result = ok(head.module("slurmctld_service", site()))
    assert (result["changed"], result["restarted"], result["reconfigured"]) == (True, False, False)
    assert state_of(head) == head.sh("sinfo -h -o %a", user="alice")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (r"s/^slurm:x:[0-9]*/slurm:x:995/", "slurm has uid 995 on this node and 64030 on the controller"),
        ("/^slurm:/d", "there is no user 'slurm' on this host"),
    ],
)
def test_slurm_user_must_be_the_same_on_a_node(cluster, edit, words):
    _head, node = cluster
    node.run(["sed", "-i.kept", edit, "/etc/passwd"])
    try:
        preview, result = (node.module("slurmd_service", site(), check=check) for check in (True, False))
    finally:
        node.sh("mv /etc/passwd.kept /etc/passwd")
    assert words in result["msg"]
    assert words in str(preview)


def test_a_leftover_file_is_reported_and_set_aside_on_request(cluster):
    _head, node = cluster
    text, before = "ClusterName=old\nSlurmctldHost=n1\n", pid(node, "slurmd")
    node.write(CONF, text)
    result = ok(node.module("slurmd_service", site()))
    assert not result["changed"]
    assert f"commands on this node obey {CONF}" in result["warnings"][0]
    assert ok(node.module("slurmd_service", site(set_aside_conf=True)))["changes"] == [f"{CONF} is not wanted"]
    assert (node.exists(CONF), node.read(f"{CONF}.before-batchyard"), pid(node, "slurmd")) == (False, text, before)


@soak
def test_a_file_that_is_still_its_packages_is_set_aside_unasked(cluster):
    _head, node = cluster
    control = "Package: sample\nVersion: 1\nArchitecture: all\nMaintainer: nobody\nDescription: a sample\n"
    for name, text in {"/DEBIAN/control": control, "/DEBIAN/conffiles": f"{CONF}\n", CONF: "ClusterName=x\n"}.items():
        node.write(f"/root/sample{name}", text)
    node.sh("dpkg-deb --build sample && dpkg --install sample.deb")
    assert ok(node.module("slurmd_service", site()))["warnings"] == []
    assert (node.exists(CONF), node.read(f"{CONF}.before-batchyard")) == (False, "ClusterName=x\n")
    node.sh("dpkg --purge sample")


@soak
def test_a_changed_included_file_reaches_the_controller_and_the_node(cluster):
    head, node = cluster
    included = site({"Include": "site.conf"})
    result = ok(head.module("slurmctld_service", included, check=True))
    assert result["warnings"] == ["slurm_config.Include: the included file /etc/slurm/site.conf is not on this host"]
    for value in (36, 37):
        head.write("/etc/slurm/site.conf", f"KillWait={value}\n")
        result = ok(head.module("slurmctld_service", included))
        assert (result["restarted"], result["reconfigured"]) == (False, True)
        assert not ok(head.module("slurmctld_service", included))["changed"]
        assert not ok(node.module("slurmd_service", included))["changed"]
        assert node.read("/run/slurm/conf/site.conf") == f"KillWait={value}\n"


@soak
@pytest.mark.parametrize("name", ["site.conf", "cgroup.conf"])
def test_a_node_that_missed_another_file_fetches_it_again(cluster, name):
    head, node = cluster
    declared = site({"Include": "site.conf"}, cgroup={"AllowedRAMSpace": 101})
    head.write("/etc/slurm/site.conf", "KillWait=38\n")
    ok(head.module("slurmctld_service", declared))
    ok(node.module("slurmd_service", declared))
    wanted = node.read(f"/run/slurm/conf/{name}")
    node.sh(f"cd /run/slurm/conf; sed -i 's/=38/=39/; s/=101/=102/' {name}; touch -d '1 hour ago' *")
    assert ok(node.module("slurmd_service", declared))["restarted"]
    assert node.read(f"/run/slurm/conf/{name}") == wanted
    assert not ok(node.module("slurmd_service", declared))["changed"]


@soak
def test_a_job_on_a_dead_node_does_not_hold_up_a_change(cluster):
    head, node = cluster
    config = {"SlurmdTimeout": 30, "JobAcctGatherType": "jobacct_gather/linux"}
    converge(head, node, config)
    slurm.wait_until_idle(head)
    job = head.sh("sbatch --parsable --chdir=/tmp --wrap='sleep 600'", user="alice")
    wait_for(lambda: node.run("pgrep -x sleep", check=False).returncode == 0, "the job")
    assert "which running jobs do not survive" in head.module("slurmctld_service", site(), check=True)["msg"]
    node.sh("systemctl stop slurmd")
    head.sh(f"scancel {job}")
    wait_for(lambda: slurm.node_states(head)["n1"].endswith("*"), "the node to be missed")
    assert head.sh("squeue -h -o %T") == "COMPLETING"
    ok(head.module("slurmctld_service", site()))
    ok(node.module("slurmd_service", site()))
    assert runs_jobs(head, node)


@soak
def test_a_change_reaches_the_backup_that_is_in_control(cluster):
    head, backup = cluster

    def pair(**partition):
        partitions = [{"PartitionName": "main", "Nodes": "ALL", **partition}]
        return site({"SlurmctldHost": ["head", "n1"], "SlurmctldTimeout": 10}, partitions=partitions, wait=20)

    ok(head.module("slurmctld_service", pair()))
    alone = backup.module("slurmctld_service", pair())
    assert "StateSaveLocation" in alone.get("msg", "") + str(alone["warnings"])
    head.sh("systemctl stop slurmctld")
    # Test hosts share no file system.
    backup.run("base64 -d | tar -xC /", stdin=head.sh("tar -c /var/spool/slurmctld | base64"))
    result = ok(backup.module("slurmctld_service", pair()))
    assert "StateSaveLocation" not in str(result["warnings"])
    wait_for(lambda: backup.run("sinfo", check=False).returncode == 0, "the takeover")
    backup.sh("scontrol update partitionname=main state=down")
    result = ok(backup.module("slurmctld_service", pair(MaxNodes=3)))
    assert (result["restarted"], result["reconfigured"]) == (False, True)
    assert "MaxNodes=3" in backup.sh("scontrol show partition")
    assert not ok(backup.module("slurmctld_service", pair(MaxNodes=3)))["changed"]
    restarting = pair(MaxNodes=4)
    restarting["config"]["SlurmctldPidFile"] = "/run/slurmctld-2.pid"
    assert ok(backup.module("slurmctld_service", restarting))["restarted"]
    assert "MaxNodes=4" in backup.sh("scontrol show partition")
    assert state_of(backup) == "down"
