"""Wrong changes to a cluster on which a job runs. Each is refused or undone, and the users notice nothing."""

import re
from typing import NamedTuple

import pytest

from tests.hosts.cluster import REFUSED, UNDONE, summary

pytestmark = pytest.mark.hosts


class Wrong(NamedTuple):
    change: dict
    #: A regular expression for what the summary must say.
    says: str
    #: For each host, a command before the run, and one that takes it back.
    by_hand: tuple = ()


def nodes(**fields):
    return {"slurm_nodes": [{"NodeName": "n[1-2]", "CPUs": 2, **fields}]}


def gpus(count, *lines):
    return {"GresTypes": "gpu", **nodes(Gres=f"gpu:{count}"), "slurm_gres": list(lines)}


def partition(**fields):
    return {"slurm_partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True, **fields}]}


def lua(body):
    modify = "function slurm_job_modify(job, record, parts, uid) return slurm.SUCCESS end"
    script = f"function slurm_job_submit(job, parts, uid) {body} end\n{modify}\n"
    return {"JobSubmitPlugins": "lua", "slurm_files": {"job_submit.lua": script}}


def on(hosts, before, after):
    return tuple((host, before, after) for host in hosts.split())


FAILS = "#!/bin/sh\necho no GPU here\nexit 1\n"
WRONG = {
    "too_much_memory": Wrong(nodes(RealMemory=25_600_000), "RealMemory"),
    "too_many_cpus": Wrong(nodes(CPUs=4096), "CPUs"),
    "too_much_tmp_disk": Wrong(nodes(TmpDisk=900_000_000), "TmpDisk"),
    "pmix_with_no_library": Wrong(
        {"MpiDefault": "pmix"},
        "(?i)pmix",
        on(
            "n1 n2",
            "find /usr/lib -name 'libpmix.so*' | tar -cPf /root/pmix.tar --remove-files -T -",
            "tar -xPf /root/pmix.tar",
        ),
    ),
    "pmix_v3": Wrong({"MpiDefault": "pmix_v3"}, "(?i)pmix"),
    "cli_filter_with_no_script": Wrong({"CliFilterPlugins": "lua"}, "cli_filter"),
    "submit_plugin_with_no_script": Wrong({"JobSubmitPlugins": "lua"}, "job_submit"),
    "tree_with_no_topology": Wrong({"TopologyPlugin": "topology/tree"}, "topology"),
    "jwt_with_no_key": Wrong({"AuthAltTypes": "auth/jwt"}, "jwt"),
    "a_new_cluster_name": Wrong({"ClusterName": "other"}, "(?i)cluster ?name"),
    "slurmd_as_a_user": Wrong({"SlurmdUser": "alice"}, "SlurmdUser|slurmd"),
    "cgroups_that_the_nodes_lack": Wrong({"JobAcctGatherType": "jobacct_gather/cgroup"}, "cgroup|JobAcctGatherType"),
    "a_dropped_plugin": Wrong({"AccountingStorageType": "accounting_storage/filetxt"}, "filetxt"),
    "tres_with_no_slurmdbd": Wrong({"AccountingStorageTRES": "gres/gpu"}, "TRES"),
    "no_node": Wrong({"slurm_nodes": []}, "(?i)node"),
    "fewer_gpus_than_declared": Wrong(gpus(4, {"Name": "gpu", "File": "/dev/null"}), "gpu"),
    "a_missing_device": Wrong(gpus(1, {"Name": "gpu", "File": "/dev/nvidia0"}), "nvidia0"),
    "twin_gres_lines": Wrong(gpus(2, {"Name": "gpu"}, {"Name": "gpu"}), "gpu"),
    "a_dead_cgroup_key": Wrong({"slurm_cgroup": {"CgroupReleaseAgentDir": "/etc/slurm/cgroup"}}, "ReleaseAgent"),
    "another_uid_on_a_node": Wrong(
        {"KillWait": 31}, "uid 995", on("n2", "usermod -u 995 -o slurm", "usermod -u 64030 -o slurm")
    ),
    "a_prolog_that_fails": Wrong({"files/prolog.d/60-bad": FAILS}, "60-bad"),
    "a_hand_made_partition_with_a_job": Wrong(
        {"KillWait": 31},
        "course",
        on(
            "head",
            "scontrol create partitionname=course nodes=n2; sbatch -p course -J c -o /dev/null --wrap='sleep 999'",
            "scancel -n c; timeout 20 sh -c 'until scontrol delete partitionname=course; do sleep 0.3; done'",
        ),
    ),
    "a_file_that_slurmctld_does_not_read": Wrong({"slurm_conf_path": "/opt/site/slurm.conf"}, "/etc/slurm/slurm.conf"),
    "options_in_double_quotes": Wrong({"slurmd_options": '--conf "Feature=a"', "KillWait": 31}, "Single quotes work"),
    # No report or list of checks is behind the rest.
    "a_submit_plugin_that_rejects_all": Wrong(
        lua("slurm.log_user('closed') return slurm.ERROR"), "turned away.*closed"
    ),
    "a_partition_for_root_alone": Wrong(partition(RootOnly=True), "turned away"),
    "a_submit_plugin_that_holds_all": Wrong(lua("job.priority = 0 return slurm.SUCCESS"), "pending for good"),
    "a_submit_plugin_with_bad_syntax": Wrong(lua("if then"), "job_submit"),
    "a_cli_filter_that_crashes": Wrong(
        {"CliFilterPlugins": "lua"},
        "cli_filter",
        on("head n1 n2", "echo 'error(1)' > /etc/slurm/cli_filter.lua", "rm /etc/slurm/cli_filter.lua"),
    ),
    "a_missing_spank_plugin": Wrong(
        {"PlugStackConfig": "/opt/stack.conf"},
        "none.so",
        on("head n1 n2", "echo required /opt/none.so > /opt/stack.conf", "rm /opt/stack.conf"),
    ),
    "a_partition_for_a_group_that_is_not_there": Wrong(partition(AllowGroups="nosuch"), "turned away|nosuch"),
    "a_partition_with_no_room_for_a_node": Wrong(partition(MaxNodes=0), "(?i)trial job|MaxNodes"),
    "more_memory_by_default_than_a_node_has": Wrong(
        {"SelectTypeParameters": "CR_CPU_Memory", "DefMemPerCPU": 999_999}, "(?i)memory|trial job|SelectTypeParameters"
    ),
    "no_partition": Wrong({"slurm_partitions": []}, "(?i)partition"),
    "the_node_of_a_job_is_dropped": Wrong({"slurm_nodes": [{"NodeName": "n2", "CPUs": 2}]}, "n1"),
    "a_wrong_node_address": Wrong(nodes(NodeAddr="head,head"), "(?i)port|NodeAddr"),
    "a_port_that_is_taken": Wrong({"SlurmdPort": 22}, "port 22|already in use"),
    "a_controller_port_that_is_taken": Wrong({"SlurmctldPort": 22}, "(error|fatal): .*(denied|already in use)"),
    "a_state_directory_with_no_state": Wrong({"StateSaveLocation": "/var/lib/slurm/other"}, "StateSaveLocation"),
    "a_controller_prolog_that_fails": Wrong(
        {
            "PrologSlurmctld": "/opt/site/check",
            "slurmctld_scripts": [{"type": "prolog_slurmctld", "path": "/opt/site/check", "content": FAILS}],
        },
        "trial job",
    ),
    "an_srun_prolog_that_hangs": Wrong(
        {"SrunProlog": "/opt/hang", "slurmd_canary_timeout": 8},
        "trial job",
        on("head n1 n2", "printf '#!/bin/sh\\nsleep 30\\n' > /opt/hang; chmod 755 /opt/hang", "rm /opt/hang"),
    ),
    "a_failing_prolog_under_a_new_path": Wrong(
        {"Prolog": "/opt/site/prolog.d/*", "files/prolog.d/60-bad": FAILS}, "trial job|Prolog"
    ),
    "an_epilog_that_fails": Wrong({"files/epilog.d/60-bad": FAILS}, "60-bad"),
    "a_task_prolog_that_fails": Wrong({"files/task_prolog": FAILS}, "task_prolog"),
    "a_prolog_with_bad_syntax": Wrong({"files/prolog.d/60-bad": "#!/bin/bash\nif true; then\n"}, "syntax error"),
    "good_scripts_and_a_bad_setting": Wrong(
        {"files/prolog.d/60-good": "#!/bin/sh\ntrue\n", "files/epilog.d/50-scratch": "#!/bin/sh\ntrue\n"}
        | lua("return slurm.ERROR"),
        "turned away",
    ),
    "a_forced_key_and_a_bad_setting": Wrong(
        {"munge_key": "QUJD" * 16, "munge_force": True} | lua("return slurm.ERROR"), "turned away"
    ),
    "another_key": Wrong({"munge_key": "QUJD" * 16}, "munge_force"),
    "a_limit_that_stops_slurmd": Wrong({"slurmd_limits": {"LimitNOFILE": 3}, "KillWait": 31}, "slurmd"),
    "an_option_that_slurmd_lacks": Wrong({"slurmd_options": "--no-such-option", "KillWait": 31}, "option"),
    "a_limit_that_stops_the_last_node": Wrong(
        {"host_vars/n2.yml": "slurmd_limits: {LimitNOFILE: 3}", "KillWait": 31}, "n2: .*slurmd"
    ),
    "an_undefined_variable": Wrong({"KillWait": "{{ kill_wait }}"}, "'kill_wait' is undefined"),
    "a_misspelt_key": Wrong({"KilWait": 31}, "did you mean KillWait"),
}
QUICK = ("too_much_memory", "a_prolog_that_fails", "good_scripts_and_a_bad_setting", "a_limit_that_stops_the_last_node")


@pytest.fixture(scope="module")
def job(cluster):
    return cluster.start_job(cluster.nodes[0])


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[] if name in QUICK else pytest.mark.soak) for name in WRONG]
)
def test_a_wrong_change_leaves_the_cluster_as_it_was(cluster, job, name, record_property):
    wrong, hosts = WRONG[name], cluster.lab.hosts
    files, states = cluster.files(), cluster.states()
    for host, command, _ in wrong.by_hand:
        hosts[host].sh(command)
    try:
        with cluster.declaring(wrong.change):
            run = cluster.run(fails=True)
    finally:
        for host, _, command in wrong.by_hand:
            hosts[host].sh(command)
    said = summary(run)
    print(said)
    assert said.splitlines()[-1].startswith((REFUSED, UNDONE))
    record_property("outcome", "refused" if said.endswith(REFUSED) else "undone")
    assert re.search(wrong.says, re.split(r"(?m)^(?:Refused|Failed):$", said)[1]), said
    assert cluster.head.sh("squeue -h -t pending,running -o %i").split() == [job]
    assert (cluster.files(), cluster.states(), cluster.points()) == (files, states, [])
    cluster.assert_running(job)
    cluster.assert_jobs_work()


def test_after_all_that_the_former_settings_change_nothing(cluster, job):
    assert cluster.run().changed == 0
    cluster.assert_running(job)
