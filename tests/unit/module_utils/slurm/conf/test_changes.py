"""What a change asks of the daemons, and which changes are refused."""

import os

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import processes, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import (
    compare,
    declaration,
    guards,
    includes,
    table,
    text,
)

OLD, NEW = (22, 5), (24, 11)
BASE = "ClusterName=lab\nNodeName=n[1-3] CPUs=1\nProlog=/old/*\n"


def lines(source):
    return text.parse(source, "slurm.conf", Findings())


@pytest.mark.parametrize(
    ("added", "on_old", "on_new"),
    [
        ("# a comment", "none", "none"),
        ("SlurmdTimeout=5", "reconfigure", "reconfigure"),
        ("PartitionName=p Nodes=ALL", "reconfigure", "reconfigure"),
        ("NodeName=n4", "restart", "reconfigure"),
        ("SelectType=select/linear", "restart", "reconfigure"),
        ("SlurmdPort=7000", "restart", "restart"),
        ("SlurmdSpoolDir=/x", "restart", "restart"),
    ],
)
def test_restart_or_reconfigure(added, on_old, on_new):
    changed = compare.changed_keys(lines(BASE), lines(BASE + added))
    actions = [compare.action(changed, compare.controller_restart_keys(each), [], each) for each in (OLD, NEW)]
    assert actions == [on_old, on_new]


@pytest.mark.parametrize(
    ("needs", "changed", "in_control", "pending", "restart", "reconfigure"),
    [
        ("none", set(), True, False, False, False),
        ("none", set(), True, True, False, True),
        ("reconfigure", {"killwait"}, True, False, False, True),
        ("reconfigure", {"killwait"}, False, False, True, False),
        ("restart", {"nodename"}, True, False, True, True),
        ("restart", {"slurmdport"}, True, True, True, False),
    ],
)
def test_what_a_controller_does(needs, changed, in_control, pending, restart, reconfigure):
    assert compare.controller_actions(needs, changed, in_control, pending) == (restart, reconfigure)


def test_gres_and_cgroup_files_need_a_restart_on_old_slurm():
    assert [compare.action(set(), set(), table.BESIDE[:1], each) for each in (OLD, NEW)] == ["restart", "reconfigure"]


def test_the_digest_follows_only_what_needs_a_restart():
    def digest(source, version, **options):
        return compare.restart_digest(lines(source), declaration.declare(options, Findings()), version)

    def differs(added, version, gres="", **files):
        options = {"gres": [{"Name": "gpu"}] if gres else [], "files": files}
        return digest(BASE + added, version, **options) != digest(BASE, version)

    topology, plugin = {"topology.conf": "SwitchName=s Nodes=n1"}, {"job_submit.lua": "return 0"}
    assert [differs("", OLD, **files) for files in (topology, {"topology.conf": None}, plugin)] == [True, False, False]
    assert [differs("NodeName=n4", OLD), differs("", OLD, "Name=gpu"), differs("SlurmdPort=1", NEW)] == [True] * 3
    assert [differs("NodeName=n4", NEW), differs("", NEW, "Name=gpu"), differs("Epilog=/e", OLD)] == [False] * 3


@pytest.mark.parametrize(
    ("new", "scripts_on", "left_out"),
    [
        (BASE, [], None),
        (BASE.replace("/old", "/new"), ["n1.example.org", "n2", "n3"], None),
        (BASE.replace("/old", "/new") + "NodeName=n4", ["n1", "n2", "n3"], None),
        (BASE.replace("/old", "/new"), ["n2"], "n[1,3]"),
        (BASE + "TaskEpilog=/t", [], "n[1-3]"),
    ],
)
def test_a_new_script_path_needs_every_node(new, scripts_on, left_out):
    findings = Findings()
    guards.script_paths(lines(BASE), lines(new), scripts_on, findings)
    assert [f"scripts on {left_out}," in fault.message for fault in findings.faults] == ([True] if left_out else [])


def test_nodes_are_matched_to_hosts_by_any_of_their_names():
    old = "NodeName=a NodeHostname=x.lab\nNodeName=b NodeAddr=10.0.0.1\nNodeName=c NodeAddr=10.0.0.2\n"
    old += "NodeName=later State=FUTURE\n"
    findings = Findings()
    guards.script_paths(lines(old), lines(old + "Prolog=/p"), ["x.example.org", "10.0.0.1"], findings)
    assert "scripts on c," in findings.faults[0].message


def test_an_include_loop_is_a_fault(tmp_path):
    (tmp_path / "lab.conf").write_text("NodeName=x\nInclude lab.conf\n")
    findings = Findings()
    flat = includes.follow(lines("ClusterName=Lab\nInclude %c.conf"), str(tmp_path / "slurm.conf"), findings)
    assert text.values(flat, "nodename") == ["x"]
    assert "includes itself" in str(findings.faults)


def test_the_clusters_name_reaches_into_and_out_of_included_files(tmp_path):
    (tmp_path / "name.conf").write_text("ClusterName=Lab\n")
    (tmp_path / "outer.conf").write_text("Include %c.conf\n")
    (tmp_path / "lab.conf").write_text("NodeName=x\n")
    flat = includes.follow(lines("Include name.conf\nInclude outer.conf"), str(tmp_path / "slurm.conf"), Findings())
    assert text.values(flat, "nodename") == ["x"]


QUEUED = BASE + "PartitionName=main Nodes=ALL\n"
RUNNING, PENDING = programs.Job("7", ["main"], "n[2-3]"), programs.Job("8", ["other", "main"], "")


@pytest.mark.parametrize(
    ("old", "new", "place", "ids"),
    [
        (QUEUED, QUEUED + "SelectType=select/cons_tres", "slurm_config.SelectType", "7, 8"),
        (QUEUED, QUEUED + "JobAcctGatherType=jobacct_gather/cgroup", "slurm_config.JobAcctGatherType", "7"),
        (QUEUED, QUEUED + "SlurmdSpoolDir=/new", "slurm_config.SlurmdSpoolDir", "7"),
        (QUEUED, QUEUED.replace("main", "mian"), "slurm_partitions", "7, 8"),
        (QUEUED, QUEUED.replace("1-3", "1-2"), "slurm_nodes", "7"),
        (QUEUED, QUEUED.replace("1-3", "2-3"), None, None),
        (QUEUED + "PartitionName=unused", QUEUED, None, None),
        (QUEUED, QUEUED + "SelectType=select/linear AuthType=auth/munge SlurmdSpoolDir=/var/spool/slurmd/", None, None),
        (QUEUED + "SelectType=select/cons_res", QUEUED + "SelectType=select/cons_tres", None, None),
    ],
)
def test_a_change_that_costs_jobs_names_them(old, new, place, ids):
    faults = guards.jobs(lines(old), lines(new), OLD, guards.Held(lambda: [RUNNING, PENDING]))
    assert [(each.place, f"(job {ids})" in each.message) for each in faults] == [(place, True)] * bool(place)


@pytest.mark.parametrize(
    ("live", "new", "words"),
    [
        (["main", "other"], QUEUED, ["lacks other, made by hand"]),
        (["main", "empty"], QUEUED, []),
        (["main", "other"], QUEUED + "PartitionName=other", []),
        (["main", "other"], QUEUED + "Include unread.conf", []),
    ],
)
def test_the_jobs_of_a_hand_made_partition_stop_any_change(live, new, words):
    faults = guards.jobs(lines(QUEUED), lines(new), NEW, guards.Held(lambda: [RUNNING, PENDING], live))
    assert [each.message.partition(", which")[0] for each in faults] == words


@pytest.mark.parametrize(("silent", "refused"), [([], True), (["n2"], True), (["n2", "n3"], False)])
def test_a_job_whose_nodes_do_not_respond_holds_up_nothing(silent, refused):
    held = guards.Held(lambda: [RUNNING], nodes={name: {"ALLOCATED", "NOT_RESPONDING"} for name in silent})
    faults = guards.jobs(lines(QUEUED + "JobAcctGatherType=jobacct_gather/cgroup"), lines(QUEUED), OLD, held)
    assert bool(list(faults)) == refused


def test_a_controller_that_does_not_answer_stops_only_a_change_that_could_cost_jobs():
    def queue():
        raise HpcError("squeue failed")

    held = guards.Held(queue)
    assert list(guards.jobs(lines(QUEUED), lines(QUEUED + "SelectType=select/cons_tres"), NEW, held)) == []
    assert "squeue failed. Set slurmctld_force" in str(list(guards.jobs(lines(QUEUED), lines(BASE), NEW, held)))


@pytest.mark.parametrize(
    ("target", "running", "refused"),
    [("empty", False, True), ("copy", False, False), ("copy", True, True), ("link", True, False)],
)
def test_the_saved_jobs_must_be_in_the_new_state_directory(tmp_path, target, running, refused):
    for name in ("old", "copy"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "job_state").touch()
    (tmp_path / "link").symlink_to("old")
    old, new = (lines(f"StateSaveLocation={tmp_path}/{name}") for name in ("old", target))
    findings = Findings()
    guards.state_directory(old, new, running, findings)
    assert bool(findings.faults) == refused


def test_the_saved_jobs_must_be_the_slurm_users(tmp_path):
    (tmp_path / "job_state").touch()
    for uid, faults in ((0, 0), (os.geteuid(), 0), (os.geteuid() + 1, 1)):
        findings = Findings()
        guards.state_owner(lines(f"SlurmUser=slurm StateSaveLocation={tmp_path}"), uid, findings)
        assert len(findings.faults) == faults


@pytest.mark.parametrize(
    ("cmdline", "is_job"), [(b"/usr/sbin/slurmstepd\0infinity\0", False), (b"slurmstepd: [7.batch]\0", True)]
)
def test_the_process_that_keeps_the_cgroup_alive_is_no_job(tmp_path, monkeypatch, cmdline, is_job):
    (tmp_path / "12").mkdir()
    (tmp_path / "12/cmdline").write_bytes(cmdline)
    (tmp_path / "12/comm").write_text("slurmstepd\n")
    monkeypatch.setattr(processes, "PROC", str(tmp_path))
    assert bool(processes.steps()) == is_job
