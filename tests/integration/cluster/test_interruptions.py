"""At each stage in turn, the run is killed, a host's ssh is cut, or a host reboots. And two runs at once."""

import base64
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts import slurm
from tests.hosts.cluster import REFUSED, UNDONE, summary
from tests.hosts.controller import KILL
from tests.hosts.host import wait_for

pytestmark = pytest.mark.hosts

STEP, JUDGE = "TASK [Do the host's step]", "TASK [Check the answers"
#: For each moment: its play, its task, how often that task has begun there before, and the host that is at work.
MOMENTS = {
    "survey": ("Survey the hosts", STEP, 0, "n1"),
    "keys": ("Change the keys", STEP, 0, "n2"),
    "canary": ("Change the scripts", STEP, 0, "n1"),
    "scripts": ("Change the scripts", STEP, 1, "n2"),
    "controller": ("Change the controllers", STEP, 0, "head"),
    "first_node": ("Change the controllers", STEP, 1, "n1"),
    "other_nodes": ("Change the controllers", STEP, 2, "n2"),
    "proof": ("Change the controllers", JUDGE, 2, "head"),
    "finish": ("Drop the restore", STEP, 0, "n2"),
    "undo_of_controller": ("After a failure, undo the daemons", STEP, 0, "head"),
    "undo_of_nodes": ("After a failure, undo the daemons", STEP, 1, "n1"),
    "undo_of_keys": ("After a failure, undo the keys", STEP, 0, "n2"),
}
LOCKS_USERS_OUT = {"slurm_partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True, "RootOnly": True}]}
NUMBERS = itertools.count(40)


def change_of_everything(number):
    return {
        "munge_key": base64.b64encode(b"%064d" % number).decode(),
        "munge_force": True,
        "files/prolog.d/60-number": f"#!/bin/sh\ntrue {number}\n",
        "slurmd_limits": {"LimitMSGQUEUE": number},
        "KillWait": number,
    }


def runs_on(cluster, number):
    """For each setting on each host, whether it is in force."""
    key = f"grep -q '^0*{number}$' /etc/munge/munge.key"
    on_nodes = (
        key,
        f"grep -q 'true {number}' /etc/slurm/prolog.d/60-number",
        f"grep -q 'msgqueue size *{number} ' /proc/$(systemctl show -P MainPID slurmd)/limits",
    )
    asked = [(cluster.head, key), (cluster.head, f"scontrol show config | grep -q '^KillWait *= {number} '")]
    asked += itertools.product(cluster.nodes, on_nodes)
    return {host.run(command, check=False).returncode == 0 for host, command in asked}


def at(moment, action):
    """A reader of the output that acts a little after the moment's task has begun."""
    play, task, count, _host = MOMENTS[moment]
    seen = {"play": "", "count": 0, "done": False}

    def read(line):
        seen["play"] = line if line.startswith("PLAY [") else seen["play"]
        if seen["play"].startswith(f"PLAY [{play}") and line.startswith(task):
            seen["count"] += 1
            if seen["count"] == count + 1:
                seen["done"] = True
                time.sleep(0.5)
                return action()
        return None

    return read, seen


@pytest.mark.soak
@pytest.mark.parametrize(("event", "moment"), list(itertools.product(("kill", "cut", "reboot"), MOMENTS)))
def test_an_interrupted_run_says_what_is_left_and_the_next_one_converges(cluster, event, moment):
    lab, name, number = cluster.lab, MOMENTS[moment][3], next(NUMBERS)
    actions = {
        "kill": lambda: KILL,
        "cut": lambda: lab.hosts[name].sh("systemctl stop ssh; pkill -KILL sshd; true"),
        "reboot": lambda: (lab.halt(name), lab.start(name)),
    }
    reader, seen = at(moment, actions[event])
    cluster.declare(change_of_everything(number))
    with cluster.declaring(LOCKS_USERS_OUT if moment.startswith("undo") else {}):
        run = cluster.run(progress=reader, fails=None)
    assert seen["done"], run.output
    lab.hosts[name].sh("systemctl start ssh")
    said = summary(run)
    print(said)
    if event != "kill" and (REFUSED in said or UNDONE in said):
        assert (run.rc != 0, runs_on(cluster, number)) == (True, {False})
    elif event != "kill" and run.rc == 0:
        assert runs_on(cluster, number) == {True} or f"Unreachable:\n  {name}:" in said
    elif event != "kill":
        assert "run the playbook again" in said.splitlines()[-1]
        assert "Not as before the run:" in said

    owed = cluster.points()
    again = summary(cluster.run())
    print(again)
    assert "trial job ran" in again or not owed
    slurm.wait_until_idle(cluster.head)
    assert (runs_on(cluster, number), cluster.points(), cluster.run().changed) == ({True}, [], 0)
    assert "batchyard" not in cluster.head.sh("scontrol show reservations")
    cluster.assert_jobs_work()


def test_a_wrong_change_that_was_killed_before_its_proof_is_undone_by_the_next_run(cluster):
    files, job = cluster.files(), cluster.start_job(cluster.nodes[0])
    with cluster.declaring({**LOCKS_USERS_OUT, "slurmd_limits": {"LimitMSGQUEUE": 7}}):
        cluster.run(progress=at("other_nodes", lambda: KILL)[0], fails=True)
        assert "never proven" in cluster.run(play="batchyard.hpc.drift").output
        assert UNDONE in summary(cluster.run(fails=True))
    assert (cluster.files(), cluster.points()) == (files, [])
    cluster.assert_running(job)
    cluster.assert_jobs_work()
    cluster.end_job(job)


@pytest.mark.soak
def test_a_canarys_hold_that_a_power_cut_has_brought_back_is_released(cluster):
    def lose_the_release():
        hold = "Nodes=n1 Users=root StartTime=now Duration=7-0 Flags=MAINT,IGNORE_JOBS"
        cluster.head.sh(f"scontrol create reservation ReservationName=batchyard-canary-n1 {hold}")

    slurm.wait_until_idle(cluster.head)
    cluster.declare(change_of_everything(next(NUMBERS)))
    said = summary(cluster.run(progress=at("controller", lose_the_release)[0]))
    assert "trial job ran" in said
    assert "batchyard" not in cluster.head.sh("scontrol show reservations")

    slurm.wait_until_idle(cluster.head)
    cluster.declare(change_of_everything(next(NUMBERS)))
    cluster.run(progress=at("other_nodes", lambda: KILL)[0], fails=True)
    lose_the_release()
    assert "trial job ran" in summary(cluster.run())
    cluster.assert_jobs_work()


@pytest.mark.soak
def test_a_canary_whose_key_the_run_has_fixed_waits_for_the_controller_to_call_it(cluster):
    number = next(NUMBERS)
    for node in cluster.nodes:
        node.sh("printf %064d 1 > /etc/munge/munge.key; systemctl restart munge")
    # The controller calls a resumed node at once, and after that only at each third of SlurmdTimeout.
    cluster.head.sh("scontrol update nodename=n[1-2] state=drain reason=test")
    cluster.head.sh("scontrol update nodename=n[1-2] state=resume")
    time.sleep(15)
    wait_for(lambda: cluster.head.sh("sinfo -h -o %T") == "idle*", "the nodes to count as silent")
    cluster.declare(change_of_everything(number))
    assert "trial job ran" in summary(cluster.run())
    assert runs_on(cluster, number) == {True}
    cluster.assert_jobs_work()


@pytest.mark.soak
def test_nodes_that_a_wrong_key_has_set_down_take_new_scripts_once_they_are_resumed(cluster):
    number = next(NUMBERS)
    with cluster.declaring({"SlurmdTimeout": 30}):
        cluster.run()
        for node in cluster.nodes:
            node.sh("printf %064d 1 > /etc/munge/munge.key; systemctl restart munge")
        wait_for(lambda: cluster.head.sh("sinfo -h -o %T") == "down*", "the nodes to be set down", 120)
    cluster.declare(change_of_everything(number))
    assert "cannot take a job now (down*: Not responding)" in summary(cluster.run(fails=True))
    assert runs_on(cluster, number) == {False}
    cluster.head.sh("scontrol update nodename=n[1-2] state=resume")
    assert "trial job ran" in summary(cluster.run())
    assert runs_on(cluster, number) == {True}
    cluster.assert_jobs_work()


@pytest.mark.soak
def test_a_restore_point_is_not_used_over_an_edit_by_hand(cluster):
    with cluster.declaring({**LOCKS_USERS_OUT, "slurmd_limits": {"LimitMSGQUEUE": 7}}):
        cluster.run(progress=at("other_nodes", lambda: KILL)[0], fails=True)
        cluster.head.sh("echo MinJobAge=400 >> /etc/slurm/slurm.conf")
        assert "what an earlier run changed and never proved" in summary(cluster.run(fails=True))
    assert "MinJobAge=400" in cluster.head.read("/etc/slurm/slurm.conf")
    assert "trial job ran" in summary(cluster.run())
    cluster.assert_jobs_work()


@pytest.mark.soak
@pytest.mark.parametrize("delay", [0, 2, 4, 6, 9])
def test_a_run_that_fails_does_not_undo_one_that_succeeds(cluster, delay):
    number = next(NUMBERS)
    right = {"slurmd_limits": {"LimitMSGQUEUE": number}}

    def wrong():
        time.sleep(delay)
        return cluster.run(variables={**LOCKS_USERS_OUT, "slurmd_limits": {"LimitMSGQUEUE": 7}}, fails=True)

    with ThreadPoolExecutor() as pool:
        other = pool.submit(wrong)
        run = cluster.run(variables=right, fails=None)
        print(summary(run), summary(other.result()), sep="\n--\n")
    limits = {node.sh("systemctl show -P LimitMSGQUEUE slurmd") for node in cluster.nodes}
    assert run.rc != 0 or limits == {str(number)}
    assert cluster.points() or len(limits) == 1
    cluster.declare(right)
    cluster.run()
    assert cluster.points() == []
    cluster.assert_jobs_work()
