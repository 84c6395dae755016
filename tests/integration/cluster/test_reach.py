"""Previews, limits, hosts that are away, and clusters that are broken before the run."""

import json
import re

import pytest

from tests.hosts import slurm
from tests.hosts.cluster import REFUSED, UNDONE, summary

pytestmark = pytest.mark.hosts
soak = pytest.mark.soak
DRIFT = "batchyard.hpc.drift"


def limit_on(node):
    return node.sh("systemctl show -P LimitMSGQUEUE slurmd")


@pytest.fixture
def without_ssh(cluster):
    hosts = []

    def cut(host):
        hosts.append(host)
        host.sh("systemctl stop ssh; pkill -KILL sshd; true")

    yield cut
    for host in hosts:
        host.sh("systemctl start ssh")


@pytest.mark.parametrize("play", ["batchyard.hpc.site", DRIFT])
def test_an_unchanged_host_costs_one_ssh_call_and_no_warning(cluster, play):
    run = cluster.run(play=play)
    assert (run.ssh_calls, run.changed) == (3, 0)
    assert "WARNING" not in run.output


def test_a_preview_names_what_would_restart_and_changes_nothing(cluster):
    files = cluster.files()
    with cluster.declaring({"slurmd_limits": {"LimitMSGQUEUE": 99}, "KillWait": 77}):
        run = cluster.run("--check", "--diff")
    assert "+KillWait=77" in run.output
    assert "Would restart:\n  n[1-2]: slurmd\n" in summary(run)
    assert summary(run).endswith("Preview: 3 of 3 hosts would change.")
    assert (cluster.files(), cluster.points()) == (files, [])


def test_a_refusal_is_said_once_and_last(cluster):
    with cluster.declaring({"KilWait": 31}):
        run = cluster.run(fails=True)
    assert run.output.count("did you mean KillWait") == 1
    assert run.output.rstrip().endswith(REFUSED)


def test_a_preview_says_that_an_include_is_absent_and_not_that_slurm_is(cluster):
    with cluster.declaring({"Include": "later.conf"}):
        said = summary(cluster.run("--check"))
    assert ("later.conf" in said, "not installed" in said) == (True, False)


def test_a_limit_changes_nothing_outside_it_and_is_proven_from_the_controller(cluster):
    files = cluster.files()
    cluster.declare({"slurmd_limits": {"LimitMSGQUEUE": 100}})
    assert "n2: the user nobody's trial job ran" in summary(cluster.run("--limit", "n2"))
    assert {**cluster.files(), "n2": ""} == {**files, "n2": ""}
    assert limit_on(cluster.nodes[1]) == "100"
    cluster.run()


@soak
def test_a_change_that_would_cut_off_the_hosts_outside_a_limit_is_refused(cluster):
    with cluster.declaring({"SlurmdPort": 6830}):
        assert "would cut off n2" in summary(cluster.run("--limit", "head,n1", fails=True))
        assert "which is not in this run" in summary(cluster.run("--limit", "n1", fails=True))
    cluster.declare({"KillWait": 50})
    assert "n[1-2]: is outside this run" in summary(cluster.run("--limit", "head"))
    cluster.run()


def test_no_node_changes_while_the_controllers_host_is_away(cluster, without_ssh):
    files = cluster.files()
    without_ssh(cluster.head)
    with cluster.declaring({"SlurmdPort": 6830}):
        said = summary(cluster.run(fails=True))
    assert "no controller's host can be reached" in said
    assert cluster.files() == files


@soak
def test_a_node_that_is_away_stops_nothing_and_is_named(cluster, without_ssh):
    without_ssh(cluster.nodes[1])
    cluster.declare({"slurmd_limits": {"LimitMSGQUEUE": 101}})
    assert "Unreachable:\n  n2: " in summary(cluster.run())
    assert limit_on(cluster.nodes[0]) == "101"


@soak
def test_a_drained_node_that_cannot_take_the_change_is_left_out_by_name(cluster):
    cluster.head.sh("scontrol update nodename=n2 state=drain reason=broken")
    cluster.declare({"slurmd_limits": {"LimitMSGQUEUE": 102}})
    with cluster.declaring({"host_vars/n2.yml": "slurmd_user: nosuch"}):
        assert "Pending:\n  n2: slurmd_user" in summary(cluster.run())
    assert (limit_on(cluster.nodes[0]), cluster.states()["n2"]) == ("102", ("drained", "broken"))
    cluster.head.sh("scontrol update nodename=n2 state=resume")
    cluster.run()


@soak
def test_an_inventory_of_nodes_alone_is_changed_proven_and_undone_from_a_node(cluster):
    groups, cluster.groups = cluster.groups, {"slurmd": cluster.groups["slurmd"]}
    try:
        cluster.declare({"slurmd_limits": {"LimitMSGQUEUE": 103}})
        assert "trial job ran" in summary(cluster.run())
        with cluster.declaring({"host_vars/n2.yml": "slurmd_limits: {LimitNOFILE: 3}", "slurmd_options": "-v"}):
            assert UNDONE in summary(cluster.run(fails=True))
        assert cluster.run().changed == 0
    finally:
        cluster.groups = groups
    cluster.assert_jobs_work()


@soak
def test_a_cluster_whose_daemons_are_stopped_is_repaired(cluster):
    cluster.head.sh("systemctl stop slurmctld")
    cluster.nodes[0].sh("systemctl stop slurmd")
    report = cluster.run(play=DRIFT).output
    assert "slurmctld.service is not running" in report
    assert "slurmd.service is not running" in report
    cluster.declare({"KillWait": 51})
    assert "trial job ran" in summary(cluster.run())
    slurm.wait_until_idle(cluster.head)
    cluster.assert_jobs_work()


@soak
def test_nodes_that_slurm_rejects_are_drift_and_return_with_the_right_value(cluster):
    wrong = "sed -i 's/CPUs=2/CPUs=2 RealMemory=25600000/' /etc/slurm/slurm.conf"
    for host in (cluster.head, *(cluster.nodes if not cluster.variables["slurm_enable_configless"] else [])):
        host.sh(wrong)
    cluster.head.sh("systemctl restart slurmctld")
    for node in cluster.nodes:
        node.sh("systemctl restart slurmd")
    slurm.wait_for(lambda: set(slurm.node_states(cluster.head).values()) == {"inval"}, "the nodes to be rejected")
    report = cluster.run(play=DRIFT).output
    assert re.search(r"n\[1-2\]: +the node is inval \(Low RealMemory", report), report
    cluster.run()
    assert set(cluster.states().values()) == {("idle", "none")}
    cluster.assert_jobs_work()


@soak
def test_a_site_whose_rules_turn_the_trial_away_is_warned_and_can_satisfy_them(cluster):
    rule = "if job.comment == nil then return slurm.ERROR end return slurm.SUCCESS"
    plugin = f"function slurm_job_submit(job, p, u) {rule} end\nfunction slurm_job_modify(j, r, p, u) return 0 end\n"
    with cluster.declaring({"JobSubmitPlugins": "lua", "slurm_files": {"job_submit.lua": plugin}}):
        assert "slurm_trial_options" in summary(cluster.run(fails=True))
        assert "trial job ran" in summary(cluster.run("-e", json.dumps({"slurm_trial_options": "--comment 'a b'"})))
        cluster.declare({"KillWait": 52})
        assert "none, as root's trial job was turned away" in summary(cluster.run())
        cluster.declare({"KillWait": 53})
        assert "as slurm_trial is false" in summary(cluster.run("-e", "slurm_trial=no"))
    cluster.declare({"slurm_files": {"job_submit.lua": None}})
    cluster.run()


@soak
def test_no_users_job_starts_under_a_script_that_slurm_conf_names_for_the_first_time(cluster):
    bad = '#!/bin/sh\necho "$SLURM_JOB_USER" >> /tmp/met\nexit 1\n'
    stream = "for i in $(seq 150); do sbatch -J stream -D /tmp -o /dev/null --wrap='sleep 0.3'; done"
    cluster.head.sh(stream, user="alice")
    change = {"Prolog": "/opt/site/new.d/*", "files/prolog.d/60-bad": bad}
    with cluster.declaring(change):
        run = cluster.run(fails=None)
    cluster.head.sh("scancel -n stream")
    met = {user for node in cluster.nodes for user in node.sh("cat /tmp/met 2>/dev/null; true").split()}
    assert (met, UNDONE in summary(run)) == ({"nobody"}, True), summary(run)
    slurm.wait_until_idle(cluster.head)


@soak
def test_a_job_that_is_lost_during_the_run_fails_it_and_undoes_nothing(cluster):
    cluster.declare({"ReturnToService": 0})
    cluster.run()
    job = cluster.start_job(cluster.nodes[1])

    def fall_silent(line):
        if line.startswith("PLAY [Change the controllers"):
            cluster.head.sh("scontrol update nodename=n2 state=down reason='Not responding'")

    cluster.declare({"host_vars/n1.yml": "slurmd_limits: {LimitMSGQUEUE: 104}"})
    said = summary(cluster.run(progress=fall_silent, fails=True))
    assert ("n2: Slurm set it down during the run" in said, f"job {job} was requeued" in said) == (True, True), said
    assert (limit_on(cluster.nodes[0]), cluster.points()) == ("104", [])
    cluster.end_job(job)
    cluster.declare({"host_vars/n1.yml": None, "ReturnToService": 2})
    cluster.run()


@soak
def test_the_trial_obeys_the_variables_of_an_import(cluster):
    cluster.declare({"KillWait": 54})
    wrapper = [{"import_playbook": "batchyard.hpc.site", "vars": {"slurmd_canary_user": "alice"}}]
    assert "alice's trial job ran" in cluster.run(play=wrapper).output


@soak
def test_a_new_node_behind_a_firewall_is_refused_before_it_is_written(cluster):
    node = cluster.lab.boot("n3", slurm.INSTALLED)
    # A route that drops the controller's packets to that port, as a firewall would.
    node.sh("ip rule add ipproto 6 sport 6818 blackhole")
    cluster.groups["slurmd"].append("n3")
    with cluster.declaring({"slurm_nodes": [{"NodeName": "n[1-3]", "CPUs": 2}]}):
        said = summary(cluster.run(fails=True))
    cluster.groups["slurmd"].remove("n3")
    assert "n3: head cannot reach this node's port 6818" in said
    assert said.endswith(REFUSED)


@soak
def test_a_backup_with_a_state_directory_of_its_own_is_refused(cluster):
    cluster.lab.boot("head2", slurm.INSTALLED)
    cluster.groups["slurmctld"].append("head2")
    with cluster.declaring({"SlurmctldHost": ["head", "head2"]}):
        said = summary(cluster.run(fails=True))
    cluster.groups["slurmctld"].remove("head2")
    assert "head2: slurm_config.StateSaveLocation: lacks the state that head keeps there" in said
    assert said.endswith(REFUSED)


def test_no_file_beside_slurm_conf_reaches_a_node_while_the_controller_is_away(cluster, without_ssh):
    files = cluster.files()
    without_ssh(cluster.head)
    with cluster.declaring({"slurm_files": {"site.conf": "# new\n"}}):
        assert "no controller's host can be reached" in summary(cluster.run(fails=True))
    assert cluster.files() == files
