"""munge_service, slurmctld_service and slurmd_service on a controller and a configless node."""

import base64

import pytest

from tests.hosts import slurm
from tests.hosts.host import wait_for
from tests.integration.slurm.service_cluster import (
    KEY,
    WATCHED,
    boot,
    converge,
    ok,
    pid,
    runs_jobs,
    site,
    wait_for_slurmd,
)

pytestmark = pytest.mark.hosts

OTHER_KEY = base64.b64encode(b"other key " * 400).decode()


@pytest.fixture(scope="module")
def booted(lab):
    return boot(lab)


@pytest.fixture
def cluster(booted):
    converge(*booted)
    return booted


def test_a_node_whose_controller_is_away_fails_and_comes_up_later_unaided(booted):
    head, node = booted
    head.run("systemctl stop slurmctld")
    node.run("systemctl stop slurmd")
    result = node.module("slurmd_service", site(wait=2))
    assert result["failed"]
    assert "needs its controller to be up" in result["msg"]
    ok(head.module("slurmctld_service", site()))
    assert runs_jobs(head, node)


def test_a_first_start_that_fails_leaves_nothing(lab, booted):
    host = lab.boot("spare", slurm.INSTALLED)
    host.sh("systemctl start munge")
    before = host.snapshot(*WATCHED, "/var/spool")
    result = host.module("slurmctld_service", site({"SlurmctldHost": "spare", "SlurmctldPort": 22}, wait=20))
    assert result["rolled_back"], result["msg"]
    assert host.snapshot(*WATCHED, "/var/spool") == before


def test_an_unchanged_run_restarts_nothing(cluster):
    head, node = cluster
    before = pid(head, "slurmctld"), pid(node, "slurmd"), pid(node, "munge")
    assert not head.module("slurmctld_service", site())["changed"]
    assert not node.module("slurmd_service", site())["changed"]
    assert not node.module("munge_service", {"key": KEY})["changed"]
    assert (pid(head, "slurmctld"), pid(node, "slurmd"), pid(node, "munge")) == before


def test_a_new_munge_key_is_used_and_never_shown(cluster):
    head, node = cluster
    credential = head.sh("munge -n")
    result = ok(node.module("munge_service", {"key": OTHER_KEY, "force": True}, diff=True))
    try:
        assert result["restarted"]
        assert node.run("unmunge", stdin=credential, check=False).returncode != 0
        shown = str(result) + node.sh("journalctl --sync; journalctl --quiet --output=export | tr -d '\\0'")
        assert OTHER_KEY[:20] not in shown
        assert "other key" not in shown
    finally:
        ok(node.module("munge_service", {"key": KEY, "force": True}))


@pytest.mark.parametrize(("index", "daemon"), [(0, "slurmctld"), (1, "slurmd")])
def test_a_key_that_slurm_is_using_is_previewed_but_not_replaced(cluster, index, daemon):
    host = cluster[index]
    before = host.snapshot(*WATCHED), pid(host, "munge")
    preview = ok(host.module("munge_service", {"key": OTHER_KEY}, check=True))
    assert preview["changes"] == ["/etc/munge/munge.key differs"]
    result = host.module("munge_service", {"key": OTHER_KEY})
    assert f"is not the key that {daemon} is using" in result["msg"]
    assert preview["warnings"] == [result["msg"]]
    assert (host.snapshot(*WATCHED), pid(host, "munge")) == before


def test_the_same_key_behind_a_link_or_with_another_mode_needs_no_force(cluster):
    _head, node = cluster
    for drift in ("chmod 600 munge.key", "mv munge.key /root/key; ln -s /root/key munge.key"):
        node.sh(f"cd /etc/munge; {drift}")
        result = ok(node.module("munge_service", {"key": KEY}))
        assert (result["changed"], result["restarted"]) == (True, False)


def test_a_setting_reaches_the_node_with_no_restart(cluster):
    head, node = cluster
    changed = site({"SlurmdTimeout": 123})
    result = ok(head.module("slurmctld_service", changed))
    assert (result["restarted"], result["reconfigured"]) == (False, True)
    wait_for(lambda: node.run("grep SlurmdTimeout=123 /run/slurm/conf/slurm.conf", check=False).stdout, "the setting")
    assert not ok(node.module("slurmd_service", changed))["changed"]


def test_slurmd_moves_to_a_new_log_file(cluster):
    _head, node = cluster
    for path in ("/var/log/slurm/first.log", "/var/log/slurm/second.log"):
        ok(node.module("slurmd_service", site({"SlurmdLogFile": path}, configless=False)))
        wait_for(lambda path=path: path in node.run("scontrol show slurmd", check=False).stdout, "the new log")


def test_a_new_port_restarts_both_daemons_once(cluster):
    head, node = cluster
    changed = site({"SlurmdPort": 7018, "SlurmctldPort": 7017})
    assert ok(head.module("slurmctld_service", changed))["restarted"]
    assert ok(node.module("slurmd_service", changed))["restarted"]
    assert runs_jobs(head, node)
    assert not node.module("slurmd_service", changed)["changed"]


def test_a_controller_that_does_not_come_back_gets_its_old_file(cluster):
    head, node = cluster
    before = head.snapshot(*WATCHED)
    # Nothing can tell beforehand that sshd has this port.
    result = head.module("slurmctld_service", site({"SlurmctldPort": 22}, wait=20))
    assert (result["failed"], result["rolled_back"], result["changed"]) == (True, True, False), result["msg"]
    assert "exit status 1. Its log says:" in result["msg"]
    assert "\n  fatal: " in result["msg"]
    assert head.snapshot(*WATCHED) == before
    assert runs_jobs(head, node)


def test_a_slurmd_that_does_not_come_back_gets_its_old_options(cluster):
    head, node = cluster
    before = node.snapshot(*WATCHED)
    result = node.module("slurmd_service", site(options="--no-such-option"))
    assert (result["failed"], result["rolled_back"]) == (True, True), result["msg"]
    assert node.snapshot(*WATCHED) == before
    assert runs_jobs(head, node)


def test_a_working_node_is_not_restarted_while_the_controller_is_away(cluster):
    head, node = cluster
    before = pid(node, "slurmd")
    head.sh("systemctl stop slurmctld")
    result = node.module("slurmd_service", site(limits={"LimitNOFILE": 4096}))
    assert "could not fetch its files from head" in result["msg"]
    assert pid(node, "slurmd") == before


def test_a_change_that_would_cost_jobs_waits_for_them(cluster):
    head, node = cluster
    slurm.wait_until_idle(head)
    head.sh("(srun sleep 600 &) >/dev/null 2>&1", user="alice")
    wait_for(lambda: node.run("pgrep -x sleep", check=False).returncode == 0, "the job")
    moved = site({"SlurmdSpoolDir": "/var/spool/slurm/d"})
    for host, module in ((head, "slurmctld_service"), (node, "slurmd_service")):
        assert "while jobs run" in host.module(module, moved)["msg"]
    renamed = site(partitions=[{"PartitionName": "mian", "Nodes": "ALL"}])
    assert "no longer has main" in head.module("slurmctld_service", renamed)["msg"]
    assert "no longer has n1" in head.module("slurmctld_service", site(nodes=[{"NodeName": "n2"}]))["msg"]
    head.sh("scancel --user=alice")
    wait_for(lambda: node.run(["pgrep", "-f", r"^slurmstepd: \["], check=False).returncode == 1, "the step to end")
    slurm.wait_until_idle(head)
    ok(head.module("slurmctld_service", moved))
    assert ok(node.module("slurmd_service", moved))["restarted"]
    assert node.sh("stat -c %a /var/spool/slurm /var/spool/slurm/d/conf-cache").split() == ["755", "755"]
    assert runs_jobs(head, node)


@pytest.mark.parametrize(
    ("module", "arguments", "words"),
    [
        ("slurmctld_service", site({"StateSaveLocation": "/srv/state"}), "lacks the current jobs"),
        ("slurmctld_service", site({"SlurmUser": "alice"}), "cannot read the jobs"),
        ("slurmctld_service", site({"SlurmctldHost": "head,other(10.0.0.9)"}), "would start it on each"),
        ("slurmctld_service", site({"SlurmctldHost": "other"}), "but this host is head"),
        ("slurmctld_service", site({"Prolog": "/etc/slurm/new/*"}), "has not put the scripts on n1"),
        ("slurmctld_service", site({"PrologSlurmctld": "/nosuch"}), "nothing on this host matches /nosuch"),
        ("slurmd_service", site({"Prolog": "/nosuch/*"}, configless=False), "nothing on this host matches"),
        ("slurmd_service", site(nodes=[{"NodeName": "n2"}], configless=False), "is this host, n1"),
        ("slurmd_service", site(nodes=[{"NodeName": "n1", "CPUs": 9999}], configless=False), "CPUs is 9999"),
        ("slurmd_service", site(nodes=[{"NodeName": "n1", "Sockets": 999}], configless=False), "CPUs is 999"),
        ("slurmd_service", site({"Include": "/etc/slurm/nodes.conf"}), "is not on this node"),
        ("slurmd_service", site(spool_dir="/elsewhere"), "set SlurmdSpoolDir instead"),
        ("slurmd_service", site(limits={"LimitNOFLIE": 5}), "LimitNOFILE"),
        ("slurmd_service", site(enable_configless=False), "set slurm_enable_configless"),
        ("munge_service", {"key": "c2hvcnQ="}, "decodes to 5 bytes"),
    ],
)
def test_what_would_break_the_cluster_is_refused(cluster, module, arguments, words):
    host = cluster[module != "slurmctld_service"]
    if "jobs" in words:
        host.sh("systemctl restart slurmctld")  # It saves its state when it stops.
        slurm.wait_until_idle(host)
    before = host.snapshot(*WATCHED)
    result = host.module(module, arguments)
    assert words in result.get("msg", ""), result
    assert host.snapshot(*WATCHED) == before


def test_no_partition_is_refused_where_slurmctld_would_die_of_it(cluster):
    head, _node = cluster
    result = head.module("slurmctld_service", site(partitions=[]), check=True)
    assert ("needs a partition" in result.get("msg", "")) == (" 22.05" in head.sh("slurmd -V"))


def test_a_node_moves_to_files_of_its_own_and_back(cluster):
    head, node = cluster
    assert ok(node.module("slurmd_service", site(configless=False)))["restarted"]
    assert node.read("/etc/slurm/slurm.conf") == head.read("/etc/slurm/slurm.conf")
    result = ok(node.module("slurmd_service", site({"SlurmdTimeout": 77}, configless=False)))
    assert (result["restarted"], result["reconfigured"]) == (False, True)
    assert ok(node.module("slurmd_service", site()))["restarted"]
    assert not node.exists("/etc/slurm/slurm.conf")
    assert runs_jobs(head, node)


def test_one_host_is_controller_and_node_with_the_spool_inside_the_state_directory(lab):
    host = lab.boot("solo", slurm.INSTALLED)
    host.sh("systemctl start munge")

    def converge(**config):
        directories = {"StateSaveLocation": "/var/spool/slurm", "SlurmdSpoolDir": "/var/spool/slurm/d"}
        arguments = site({"SlurmctldHost": "solo", **directories, **config}, nodes=[{"NodeName": "solo"}])
        ok(host.module("slurmctld_service", arguments))
        return ok(host.module("slurmd_service", {**arguments, "configless": False}))

    converge()
    # The controller has written the file, so slurmd's run finds it as it should be.
    assert converge(SlurmctldPort=7017)["restarted"]
    assert not converge(SlurmctldPort=7017)["changed"]
    slurm.wait_until_idle(host)
    host.sh("timeout 60 sbatch --wait --chdir=/tmp --wrap=true", user="alice")


def test_a_node_fetches_its_files_from_whichever_controller_answers(cluster):
    head, node = cluster
    assert ok(node.module("slurmd_service", site(conf_server="n1,head")))["restarted"]
    assert runs_jobs(head, node)


def test_a_site_may_write_its_own_files(cluster):
    head, node = cluster
    before = head.snapshot("/etc/slurm")
    assert not ok(head.module("slurmctld_service", {"manage_config": False}))["changed"]
    ok(node.module("slurmd_service", {"manage_config": False, "conf_server": "head"}))
    assert head.snapshot("/etc/slurm") == before
    assert runs_jobs(head, node)


def test_a_hung_daemon_is_restarted(cluster):
    head, node = cluster
    node.sh("mkdir -p /run/systemd/system/slurmd.service.d")
    node.write("/run/systemd/system/slurmd.service.d/quick.conf", "[Service]\nTimeoutStopSec=2\n")
    node.sh("systemctl daemon-reload && kill -STOP " + pid(node, "slurmd"))
    assert "slurmd does not answer" in ok(node.module("slurmd_service", site()))["changes"]
    node.sh("rm -r /run/systemd/system/slurmd.service.d && systemctl daemon-reload")
    assert runs_jobs(head, node)


@pytest.mark.soak
def test_a_slurmd_that_systemd_has_lost_track_of_is_replaced(cluster):
    head, node = cluster
    orphaning = "[Service]\nType=oneshot\nExecStart=\nExecStart=sh -c 'slurmd -D --conf-server head &'\n"
    node.write("/run/systemd/system/slurmd.service.d/orphan.conf", orphaning)
    node.sh("systemctl stop slurmd && systemctl daemon-reload && systemctl start slurmd")
    node.sh("rm -r /run/systemd/system/slurmd.service.d && systemctl daemon-reload")
    wait_for_slurmd(node)
    assert "a slurmd runs that systemd has lost track of" in ok(node.module("slurmd_service", site()))["changes"]
    assert node.sh("pgrep -x slurmd") == pid(node, "slurmd")
    assert runs_jobs(head, node)
