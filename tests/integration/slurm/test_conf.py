"""slurm_conf against the real parser."""

import itertools

import pytest

from tests.hosts import slurm

pytestmark = pytest.mark.hosts

CONFIG = {"ClusterName": "lab", "SlurmctldHost": "head"}
GOOD = {
    "config": CONFIG,
    "nodes": [{"NodeName": "n[1-4]", "CPUs": 2}],
    "partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True, "MaxTime": "48:00:00"}],
}
TEXT = "ClusterName=lab\nSlurmctldHost=head\n"
PATH = "/etc/slurm/slurm.conf"


@pytest.fixture(scope="module")
def booted(lab):
    return lab.boot("head", slurm.INSTALLED)


@pytest.fixture
def host(booted):
    booted.sh("rm -f /etc/slurm/{slurm,gres,cgroup,nodes}.conf")
    assert booted.module("slurm_conf", GOOD)["changed"]
    return booted


def is_old(host):
    return " 22.05" in host.sh("slurmd -V")


def test_a_second_run_changes_nothing(host):
    result = host.module("slurm_conf", GOOD)
    assert (result["changed"], result["restart"], result["reconfigure"]) == (False, False, False)
    assert host.read(PATH).endswith("PartitionName=main Default=YES MaxTime=48:00:00 Nodes=ALL\n")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"config": {**CONFIG, "SlurmdTimout": 5}}, ["config.SlurmdTimout: Slurm says", "did you mean SlurmdTimeout"]),
        ({"config": {**CONFIG, "SlurmdTimeout": "soon"}}, ["config.SlurmdTimeout: Slurm says", "soon"]),
        ({"config": {**CONFIG, "SlurmUser": "nosuch"}}, ["config.SlurmUser: Slurm says", "nosuch"]),
        ({"config": {**CONFIG, "SelectType": "select/cons_tress"}}, ["config.SelectType", "did you mean cons_tres"]),
        ({"config": {**CONFIG, "ProctrackType": "proctrack/x"}}, ["config.ProctrackType", "linuxproc"]),
        ({"config": {**CONFIG, "Include": "nosuch.conf"}}, ["/etc/slurm/nosuch.conf is not on this host"]),
        ({"config": {"ClusterName": "lab"}}, ["needs SlurmctldHost"]),
        ({"nodes": [{"NodeName": "n[1-4]", "CPU": 2}]}, ["nodes[0]: Slurm says", "did you mean CPUs"]),
        ({"nodes": [{"NodeName": "n[1-99999999999]"}]}, ["nodes[0]", "more than 65,536"]),
        ({"partitions": [{"PartitionName": "p", "Nodes": "n[3-6]"}]}, ["partitions[0]: names n[5-6]"]),
        ({"partitions": [{"PartitionName": "p", "MaxTime": 172800}]}, ["partitions[0].MaxTime", "in quotes"]),
        ({"cgroup": {"ConstrainCore": True}}, ["cgroup.ConstrainCore", "did you mean ConstrainCores"]),
    ],
)
def test_faults_are_refused_and_nothing_changes(host, change, words):
    before = host.snapshot("/etc/slurm")
    result = host.module("slurm_conf", {**GOOD, **change})
    assert result["failed"], result
    assert not result["changed"]
    assert [word for word in words if word not in result["msg"]] == [], result["msg"]
    assert host.snapshot("/etc/slurm") == before


def test_a_preview_only_warns_of_a_user_that_the_run_may_make(host):
    result = host.module("slurm_conf", {**GOOD, "config": {**CONFIG, "SlurmUser": "nosuch"}}, check=True)
    assert (result["failed"], "nosuch" in "".join(result["warnings"])) == (False, True)


def test_includes_are_followed_and_faults_named_by_their_own_line(host):
    host.write("/etc/slurm/nodes.conf", "# The nodes\nNodeName=x[1-2]\n")
    content = TEXT + "Include nodes.conf\nPartitionName=p Nodes=x[1-2]\n"
    assert not host.module("slurm_conf", {"content": content})["failed"]
    host.write("/etc/slurm/nodes.conf", "# The nodes\nNodeName=x[1-2] Sokets=2\n")
    result = host.module("slurm_conf", {"content": content + "MaxJobCount=5\n"})
    assert result["faults"][0]["place"] == "/etc/slurm/nodes.conf:2"


def test_windows_text_is_installed_clean(host):
    text = TEXT + "NodeName=n1\nPartitionName=main Nodes=ALL\n"
    assert not host.module("slurm_conf", {"content": "\ufeff" + text.replace("\n", "\r\n")})["failed"]
    assert host.read(PATH) == text


def test_it_tells_a_restart_from_a_reconfigure(host):
    def needs(change):
        result = host.module("slurm_conf", {**GOOD, **change}, check=True)
        return result["restart"], result["reconfigure"]

    before = host.snapshot("/etc/slurm")
    assert needs({"config": {**CONFIG, "SlurmdTimeout": 100}}) == (False, True)
    assert needs({"config": {**CONFIG, "SlurmdPort": 7000}}) == (True, False)
    assert needs({"nodes": [{"NodeName": "n[1-5]", "CPUs": 2}]}) == (is_old(host), not is_old(host))
    assert needs({"config": {"slurmctldhost": "head", "CLUSTERNAME": "lab"}}) == (False, False)
    assert host.snapshot("/etc/slurm") == before


def test_two_prologs_are_refused_where_only_the_last_would_run(host):
    result = host.module("slurm_conf", {**GOOD, "config": {**CONFIG, "Prolog": ["/a", "/b"]}})
    assert result["failed"] == is_old(host)


def test_a_password_reaches_the_file_and_nothing_else(host):
    result = host.module("slurm_conf", {**GOOD, "config": {**CONFIG, "JobCompPass": "s3cr3t"}}, diff=True)
    assert "JobCompPass=********" in result["diff"][0]["after"]
    assert "s3cr3t" not in str(result) + host.sh("journalctl --sync; journalctl --quiet --output=export | tr -d '\\0'")
    assert "JobCompPass=s3cr3t\n" in host.read(PATH)


def test_empty_gres_removes_only_a_file_of_ours(host):
    host.module("slurm_conf", {**GOOD, "gres": [{"File": "/dev/x", "Name": "gpu"}]})
    assert host.read("/etc/slurm/gres.conf").endswith("\nName=gpu File=/dev/x\n")
    host.write("/etc/slurm/cgroup.conf", "ConstrainCores=yes\n")
    assert host.module("slurm_conf", {**GOOD, "gres": [], "cgroup": {}})["changed"]
    assert (host.exists("/etc/slurm/gres.conf"), host.exists("/etc/slurm/cgroup.conf")) == (False, True)


def test_the_run_after_a_killed_one_still_tells_what_the_daemons_need(host):
    # Killed after gres.conf and before slurm.conf. On an old Slurm, only the first asks for a restart.
    arguments = {**GOOD, "config": {**CONFIG, "SlurmdTimeout": 100}, "gres": [{"Name": "disk", "Count": 1}]}
    for step in itertools.count(8, 2):
        assert host.module("slurm_conf", arguments, kill_at=step) is None
        if host.exists("/etc/slurm/gres.conf"):
            break
    assert "SlurmdTimeout" not in host.read(PATH)
    for check in (True, False):
        result = host.module("slurm_conf", arguments, check=check)
        assert (result["changed"], result["restart"], result["reconfigure"]) == (True, is_old(host), not is_old(host))
    result = host.module("slurm_conf", arguments)
    assert (result["changed"], result["restart"], result["reconfigure"]) == (False, False, False)
