"""Right changes, one on top of the other. None costs a job or a node, and a second run changes nothing."""

import contextlib
from typing import NamedTuple

import pytest

from tests.hosts import slurm
from tests.hosts.cluster import summary
from tests.hosts.host import wait_for

pytestmark = [pytest.mark.hosts, pytest.mark.story]

BUSY, EMPTY, FULL, SICK = "a job runs", "no job runs", "every CPU is taken", "one node is down and one drained"


class Right(NamedTuple):
    change: dict
    #: A command on the controller that succeeds only once the change is in force.
    shows: str
    setting: str = BUSY


def shown(key, value):
    return f"scontrol show config | grep -E '^{key} += {value}'"


def partitions(*more, **fields):
    return {"slurm_partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True, **fields}, *more]}


def as_alice(command):
    return f"cd /tmp; runuser -u alice -- {command}"


STRICT = """function slurm_job_submit(job, parts, uid)
    if job.name == 'miner' then return slurm.ERROR end
    return slurm.SUCCESS
end
function slurm_job_modify(job, record, parts, uid) return slurm.SUCCESS end
"""
NODES = {"NodeName": "n[1-3]", "CPUs": 2}
GPU = {"GresTypes": "gpu", "slurm_gres": [{"Name": "gpu", "File": "/dev/null"}]}
RIGHT = {
    "a_new_node": Right({"slurm_nodes": [NODES]}, as_alice("srun -w n3 true")),
    "a_new_gres": Right({**GPU, "slurm_nodes": [{**NODES, "Gres": "gpu:1"}]}, as_alice("srun --gres=gpu:1 true")),
    "a_time_limit": Right(partitions(MaxTime="72:00:00"), "sinfo -ho %l | grep 3-00", FULL),
    "a_timeout": Right({"KillWait": 45}, shown("KillWait", 45), SICK),
    "a_forced_key": Right({"munge_key": "QUJD" * 16, "munge_force": True}, "grep -q ABCABC /etc/munge/munge.key"),
    "a_stricter_submit_plugin": Right(
        {"JobSubmitPlugins": "lua", "slurm_files": {"job_submit.lua": STRICT}}, f"! ({as_alice('srun -J miner true')})"
    ),
    "a_new_partition": Right(partitions({"PartitionName": "debug", "Nodes": "n2"}), as_alice("srun -p debug true")),
    "a_partition_for_one_group": Right(
        partitions({"PartitionName": "debug", "Nodes": "n2", "AllowGroups": "alice"}), as_alice("srun -p debug true")
    ),
    "a_closed_partition": Right(
        partitions({"PartitionName": "debug", "Nodes": "n2", "State": "DOWN"}), "sinfo -hp debug -o %a | grep down"
    ),
    "one_partition_fewer": Right(partitions(), "! sinfo -ho %R | grep debug"),
    "a_new_node_port": Right({"SlurmdPort": 6820}, shown("SlurmdPort", 6820), EMPTY),
    "a_new_controller_port": Right({"SlurmctldPort": 6821}, shown("SlurmctldPort", 6821), EMPTY),
    "more_memory": Right(
        {"slurm_nodes": [{**NODES, "Gres": "gpu:1", "RealMemory": 900}]}, "sinfo -ho %m | grep 900", SICK
    ),
    "features": Right(
        {"slurm_nodes": [{**NODES, "Gres": "gpu:1", "RealMemory": 900, "Features": "fast"}]},
        as_alice("srun -C fast true"),
    ),
    "no_gres_any_more": Right(
        {"GresTypes": None, "slurm_gres": [], "slurm_nodes": [NODES]}, "sinfo -ho %G | grep null"
    ),
    "multifactor_priority": Right(
        {"PriorityType": "priority/multifactor", "PriorityWeightAge": 100}, shown("PriorityWeightAge", 100), FULL
    ),
    "another_scheduler": Right({"SchedulerType": "sched/builtin"}, shown("SchedulerType", "sched/builtin")),
    "one_more_prolog": Right(
        {"files/prolog.d/60-more": "#!/bin/sh\ntouch /tmp/more\n"}, as_alice("srun -w n2 test -e /tmp/more"), SICK
    ),
    "one_prolog_fewer": Right(
        {"files/prolog.d/50-scratch": "#!/bin/sh\ntrue\n", "files/prolog.d/60-more": None},
        as_alice("srun -w n1 sh -c '! grep -qs touch /etc/slurm/prolog.d/60-more'"),
    ),
    "new_script_paths": Right(
        {"Prolog": "/opt/site/prolog.d/*", "Epilog": "/opt/site/epilog.d/*"}, shown(r"Prolog(\[0\])?", "/opt/site")
    ),
    "a_controller_prolog": Right(
        {
            "PrologSlurmctld": "/opt/site/note",
            "slurmctld_scripts": [
                {"type": "prolog_slurmctld", "path": "/opt/site/note", "content": "#!/bin/sh\ntouch /tmp/noted\n"}
            ],
        },
        f"{as_alice('srun true')} && test -e /tmp/noted",
    ),
    "a_limit": Right(
        {"slurmd_limits": {"LimitMSGQUEUE": 4096}}, as_alice("srun -w n2 grep 'msgqueue.* 4096' /proc/self/limits")
    ),
    "a_log_file": Right({"SlurmctldLogFile": "/var/log/slurm/ctld.log"}, "test -s /var/log/slurm/ctld.log", FULL),
    "a_topology": Right(
        {
            "TopologyPlugin": "topology/tree",
            "slurm_files": {"job_submit.lua": STRICT, "topology.conf": "SwitchName=s0 Nodes=n[1-3]\n"},
        },
        "scontrol show topology | grep s0",
    ),
    "a_mail_program_that_is_not_there": Right({"MailProg": "/opt/mail"}, shown("MailProg", "/opt/mail")),
    "accounting_of_jobs_to_a_file": Right(
        {"JobCompType": "jobcomp/filetxt", "JobCompLoc": "/var/log/slurm/jobs"}, shown("JobCompType", "jobcomp/filetxt")
    ),
}
QUICK = ("a_new_node", "a_new_gres")


@pytest.fixture(scope="module")
def grown(cluster):
    cluster.nodes.append(cluster.lab.boot("n3", slurm.INSTALLED))
    cluster.groups["slurmd"].append("n3")
    return cluster


@contextlib.contextmanager
def setting(cluster, kind):
    """Gives the jobs that run."""
    wanted = {EMPTY: [], FULL: [(node, 2) for node in cluster.nodes], SICK: [(cluster.nodes[1], 1)]}
    jobs = [cluster.start_job(*each) for each in wanted.get(kind, [(cluster.nodes[0], 1)])]
    if kind == SICK:
        cluster.head.sh("scontrol update nodename=n1 state=drain reason='new fan'")
        # Any message that is still on its way from that node opens it again.
        down = "scontrol update nodename=n3 state=down reason='bad disk'; sleep 3; sinfo -hn n3 -o %T"
        wait_for(lambda: cluster.head.sh(down) == "down", "n3 to stay down")
    try:
        yield jobs
    finally:
        for job in jobs:
            cluster.end_job(job)
        if kind == SICK:
            cluster.head.sh("scontrol update nodename=n1,n3 state=resume")
            wait_for(lambda: set(slurm.node_states(cluster.head).values()) == {"idle"}, "the nodes to return")


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.soak) for name in RIGHT]
)
def test_a_right_change_goes_through(grown, name):
    cluster, right = grown, RIGHT[name]
    if "n3" not in cluster.states() and name != "a_new_node":
        cluster.declare(RIGHT["a_new_node"].change)
        cluster.run()
    with setting(cluster, right.setting) as jobs:
        states = {"n3": ("idle", "none"), **cluster.states()}
        # Under ReturnToService=2, only a drain keeps a node out whose slurmd runs.
        states["n3"] = ("drained", "bad disk") if right.setting == SICK else states["n3"]
        cluster.declare(right.change)
        said = summary(cluster.run())
        print(said)
        assert ("no job ran" if right.setting == FULL else "nobody's trial job ran") in said
        assert ("drain (bad disk)" in said and "drain (new fan)" in said) == (right.setting == SICK)
        assert (cluster.states(), cluster.points()) == (states, [])
        assert "ReservationName" not in cluster.head.sh("scontrol show reservations")
        cluster.head.sh(right.shows)
        assert cluster.run().changed == 0
        for job in jobs:
            cluster.assert_running(job)
    cluster.assert_jobs_work()
