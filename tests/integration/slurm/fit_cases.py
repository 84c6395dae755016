"""Wrong settings with their refusals, and right ones beside them, for a host ``head`` that runs both daemons."""

from typing import NamedTuple

from tests.hosts.images import SUITE

#: Debian 12 has Slurm 22.05, and Debian 13 has 24.11.
OLD = SUITE == "bookworm"
CONFIG = {
    "ClusterName": "lab",
    "SlurmctldHost": "head",
    "SlurmUser": "slurm",
    "StateSaveLocation": "/var/lib/slurm/slurmctld",
    "SlurmdSpoolDir": "/var/lib/slurm/slurmd",
    "ProctrackType": "proctrack/linuxproc",
    "SelectType": "select/cons_tres",
}


class Case(NamedTuple):
    options: dict
    #: Part of the refusal, or nothing for settings with which jobs run.
    refusal: str
    #: Shell text that makes what the settings need.
    setup: str = ""


def site(config=None, node=None, partition=None, **options):
    return {
        "config": {**CONFIG, **(config or {})},
        "nodes": [{"NodeName": "head", **(node or {})}],
        "partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True, **(partition or {})}],
        **options,
    }


def conf(refusal="", setup="", **config):
    return Case(site(config), refusal, setup)


def node(refusal="", config=None, **fields):
    return Case(site(config, fields), refusal)


def gres(stated, *lines, refusal="", types="gpu", **fields):
    records = [dict(pair.split("=") for pair in line.split()) for line in lines]
    return Case(site({"GresTypes": types}, {"Gres": stated, **fields}, gres=records), refusal)


def cgroup(refusal="", **settings):
    return Case(site(cgroup=settings), refusal)


def lua(name, *functions):
    text = " ".join(f"function slurm_{function}() return slurm.SUCCESS end" for function in functions)
    return f"echo '{text}' > /etc/slurm/{name}.lua"


def key(path):
    return f"head -c 1024 /dev/urandom | install -o slurm -m 600 /dev/stdin {path}"


GPU, OTHER_GPU = "Name=gpu File=/dev/null", "Name=gpu File=/dev/zero"
TWO_CORES = {"Sockets": 1, "CoresPerSocket": 2, "ThreadsPerCore": 1}
JWT = {"AuthAltTypes": "auth/jwt", "AuthAltParameters": "jwt_key=/etc/slurm/jwt.key"}
POWER = {"SuspendTime": 600, "SuspendProgram": "/bin/true"}
FILTER = lua("cli_filter", "cli_setup_defaults", "cli_pre_submit", "cli_post_submit")
NO_PMIX = "cannot load libpmix.so, so every srun would fail; install PMIx with its development package"

CASES = {
    "plain": conf(),
    "dropped plugin": conf("no accounting_storage/filetxt", AccountingStorageType="accounting_storage/filetxt"),
    "none plugins": conf(
        AccountingStorageType="accounting_storage/none",
        JobAcctGatherType="jobacct_gather/none",
        JobCompType="jobcomp/none",
        MpiDefault="none",
        PreemptType="preempt/none",
        SwitchType="switch/none",
        TaskPlugin="task/none",
        TopologyPlugin="topology/none",
    ),
    "usual plugins": conf(
        AuthType="auth/munge",
        CredType="cred/munge",
        JobAcctGatherType="jobacct_gather/linux",
        MpiDefault="pmi2",
        PriorityType="priority/multifactor",
        SchedulerType="sched/backfill",
        TaskPlugin="affinity",
    ),
    "old spellings": conf(CryptoType="crypto/munge", LaunchType="launch/slurm", RoutePlugin="route/default"),
    "misspelt plugin": conf("did you mean multifactor?", PriorityType="priority/multifacter"),
    "plugin of another family": conf("did you mean sched/backfill?", SchedulerType="select/backfill"),
    "plugin with no family": conf("did you mean proctrack/linuxproc?", ProctrackType="linuxproc"),
    "profile plugin": conf("no acct_gather_profile/csv", AcctGatherProfileType="acct_gather_profile/csv"),
    "submit plugin": conf("no job_submit/quota", JobSubmitPlugins="quota"),
    "cons_res": conf("" if OLD else "no select/cons_res", SelectType="select/cons_res"),
    # Debian 13's Slurm brings the library with it.
    "no PMIx": conf(NO_PMIX if OLD else "", MpiDefault="pmix"),
    "other PMIx": conf("no mpi/pmix_v3", MpiDefault="pmix_v3"),
    "no job_submit.lua": conf("needs /etc/slurm/job_submit.lua", JobSubmitPlugins="lua"),
    "job_submit.lua": conf(setup=lua("job_submit", "job_submit", "job_modify"), JobSubmitPlugins="lua"),
    "no cli_filter.lua": conf("needs /etc/slurm/cli_filter.lua", CliFilterPlugins="lua"),
    "cli_filter.lua": conf(setup=FILTER, CliFilterPlugins="lua"),
    "no topology.conf": conf("needs /etc/slurm/topology.conf", TopologyPlugin="topology/tree"),
    "topology.conf": Case(
        site({"TopologyPlugin": "topology/tree"}, files={"topology.conf": "SwitchName=s0 Nodes=head"}), ""
    ),
    "no default JWT key": conf("jwt_hs256.key", AuthAltTypes="auth/jwt"),
    "no JWT key": conf("needs /etc/slurm/jwt.key", **JWT),
    "JWT key": conf("", key("/etc/slurm/jwt.key"), **JWT),
    "open JWT key": conf(
        "" if OLD else "open to all", key("/etc/slurm/jwt.key") + "; chmod 644 /etc/slurm/jwt.key", **JWT
    ),
    "no slurm.key": conf("no auth/slurm" if OLD else "needs /etc/slurm/slurm.key", AuthType="auth/slurm"),
    "no job_container.conf": conf("job_container.conf", JobContainerType="job_container/tmpfs", PrologFlags="Contain"),
    "no acct_gather.conf": conf("acct_gather", AcctGatherProfileType="acct_gather_profile/influxdb"),
    "no completion script": conf(
        "" if OLD else "needs /opt/done", JobCompType="jobcomp/script", JobCompLoc="/opt/done"
    ),
    "no completion directory": conf("needs /opt/log", JobCompType="jobcomp/filetxt", JobCompLoc="/opt/log/done"),
    "completion file": conf(JobCompType="jobcomp/filetxt", JobCompLoc="/tmp/done"),
    "absent helpers": conf(MailProg="/opt/x", RebootProgram="/opt/x", UnkillableStepProgram="/opt/x"),
    "absent health check": conf(HealthCheckProgram="/opt/x", HealthCheckInterval=60),
    "absent srun scripts": conf(SrunProlog="/opt/x", SrunEpilog="/opt/x"),
    "absent ResumeProgram": conf(**POWER, ResumeProgram="/opt/x"),
    "power saving": conf(**POWER, ResumeProgram="/bin/true"),
    "no node": Case({**site(partition={"Nodes": ""}), "nodes": []}, "needs a node"),
    "new name": conf("the saved state is that of lab", ClusterName="other"),
    "name in capitals": conf(ClusterName="LAB"),
    "TRES with no database": conf("needs AccountingStorageType", AccountingStorageTRES="gres/gpu"),
    "own TRES": conf(AccountingStorageTRES="cpu,mem"),
    "weight with no database": Case(site(partition={"TRESBillingWeights": "CPU=1,GRES/gpu=2"}), "the TRES GRES/gpu"),
    "own weights": Case(site(partition={"TRESBillingWeights": "CPU=1.0,Mem=0.25G"}), ""),
    "priority with no database": conf(
        "the TRES GRES/gpu", PriorityType="priority/multifactor", PriorityWeightTRES="CPU=1,GRES/gpu=2"
    ),
    "limits with no database": conf(AccountingStorageEnforce="limits"),
    "QOS with no database": Case(site(partition={"QOS": "normal"}), ""),
    "allowed QOS with no database": Case(site(partition={"AllowQos": "normal"}), ""),
    "two memory limits": Case(
        site(
            {"TaskPlugin": "task/cgroup", "JobAcctGatherParams": "OverMemoryKill"}, cgroup={"ConstrainRAMSpace": True}
        ),
        "OverMemoryKill",
    ),
    "cores with linear": conf("needs SelectType", SelectType="select/linear", SelectTypeParameters="CR_Core"),
    "memory with linear": conf(SelectType="select/linear", SelectTypeParameters="CR_Memory"),
    "memory alone": conf("needs CR_CPU", SelectTypeParameters="CR_Memory"),
    "cores and memory": conf(SelectTypeParameters="CR_Core_Memory", DefMemPerNode=1),
    "stepmgr": conf("" if OLD else "needs PrologFlags", SlurmctldParameters="enable_stepmgr"),
    "bad licence": conf("as in matlab:10", Licenses="matlab:many"),
    "licences": conf(Licenses="matlab:10,ansys"),
    "too many CPUs": node("CPUs is 4096", CPUs=4096),
    "too much memory": node("RealMemory is 99000000", RealMemory=99000000),
    "overridden memory": node(config={"SlurmdParameters": "config_overrides"}, RealMemory=99000000),
    "too much disk": node("TmpDisk is 99000000", TmpDisk=99000000),
    "right size": node(CPUs=1, RealMemory=100, TmpDisk=10),
    "one GPU": gres("gpu:1", GPU),
    "too few GPUs": gres("gpu:4", GPU, refusal="Gres has 4 of gpu"),
    "spare GPU": gres("gpu:1", GPU, OTHER_GPU),
    "GPUs of another node": gres("gpu:1", f"NodeName=n9 {GPU}", refusal="Gres has 1 of gpu"),
    "GPU with no file": gres("gpu:1", "Name=gpu Count=1", refusal="Gres has 1 of gpu"),
    "typed GPUs": gres("gpu:a:1,gpu:b:1", f"{GPU} Type=a", f"{OTHER_GPU} Type=b"),
    "other type": gres("gpu:a:1", f"{GPU} Type=b", refusal="Gres has 1 of gpu:a"),
    "type in gres.conf alone": gres("gpu:1", f"{GPU} Type=a"),
    "type in slurm.conf alone": gres("gpu:a:1", GPU, refusal="Gres has 1 of gpu:a"),
    "type that starts with a digit": gres("gpu:2080ti:1", f"{GPU} Type=2080ti"),
    "typed and untyped": gres("gpu:a:1,gpu:1", f"{GPU} Type=a", f"{OTHER_GPU} Type=b", refusal="a type, or none"),
    "two bare lines": gres("gpu:2", "Name=gpu", "Name=gpu", refusal="second line for gpu"),
    "file on one line": gres("gpu:1", GPU, "Name=gpu Count=1", refusal="all must have File"),
    "type on one line": gres("gpu:2", f"{GPU} Type=a", OTHER_GPU, refusal="all must have Type"),
    "device twice": gres("gpu:2", GPU, GPU, refusal="/dev/null twice"),
    "wrong count": gres("gpu:1", f"{GPU} Count=2", refusal="Count is 2"),
    "bad count": gres("disk:1", "Name=disk Count=lots", types="disk", refusal="expected a Count"),
    "absent device": gres("gpu:1", "Name=gpu File=/dev/nvidia0", refusal="/dev/nvidia0 is not on head"),
    "counted resource": gres("disk:10G", "Name=disk Count=10G Flags=CountOnly", types="disk"),
    "resource in slurm.conf alone": gres("disk:4", types="disk"),
    "too little of a resource": gres("disk:4", "Name=disk Count=2", types="disk"),
    "too few devices": gres("nic:2", "Name=nic File=/dev/null", types="nic"),
    "shards in slurm.conf alone": gres("gpu:1,shard:4", GPU, types="gpu,shard"),
    "shards of one GPU": gres("gpu:1,shard:4", GPU, "Name=shard Count=4 File=/dev/null", types="gpu,shard"),
    "CPUs unlike the layout": node(CPUs=2, Sockets=1, CoresPerSocket=1, ThreadsPerCore=1),
    "sockets as CPUs": node("counts the sockets" if OLD else "", CPUs=1, **TWO_CORES),
    "an implied socket as CPUs": node("counts the sockets" if OLD else "", CPUs=1, CoresPerSocket=2),
    "sockets as CPUs of whole nodes": node(config={"SelectType": "select/linear"}, CPUs=1, **TWO_CORES),
    "shards": gres("gpu:1,shard:4", GPU, "Name=shard Count=4", types="gpu,shard"),
    "too few shards": gres("gpu:1,shard:8", GPU, "Name=shard Count=4", types="gpu,shard", refusal="Gres has 8"),
    "shards with no GPUs": gres("shard:4", types="shard", refusal="needs gpu too"),
    "cores beyond the node": gres("gpu:1", f"{GPU} Cores=0-63", refusal="" if OLD else "Cores is 0-63"),
    "half a socket": gres("gpu:1", f"{GPU} Cores=0", refusal="" if OLD else "whole sockets", **TWO_CORES),
    "whole socket": gres("gpu:1", f"{GPU} Cores=0-1", **TWO_CORES),
    "detection that is not built in": gres("gpu:1", "AutoDetect=nvml", refusal="no plugin for AutoDetect=nvml"),
    "idle detection": gres(None, "AutoDetect=nvml"),
    "release agent": cgroup("was dropped in Slurm 22.05", CgroupReleaseAgentDir="/etc/slurm/cgroup"),
    "TaskAffinity": cgroup("was dropped in Slurm 22.05", TaskAffinity=False),
    "kernel memory": cgroup("" if OLD else "was dropped in Slurm 23.11", ConstrainKmemSpace=False),
    "cgroup plugin": cgroup("no cgroup/v3", CgroupPlugin="cgroup/v3"),
    "no cgroups": cgroup("needs Slurm 24.05" if OLD else "", CgroupPlugin="disabled"),
    "not a truth": cgroup("expected yes or no", ConstrainCores="maybe"),
    "not a whole number": cgroup("expected a whole number", MinRAMSpace="1.5"),
    "usual cgroup.conf": cgroup(CgroupPlugin="autodetect", ConstrainCores=True, AllowedRAMSpace=99.5, MinRAMSpace=30),
}
if not OLD:
    CASES["type in capitals"] = gres("gpu:a:1", f"{GPU} Type=A", refusal="Gres has 1 of gpu:a")
    CASES["slurm.key"] = conf(setup=key("/etc/slurm/slurm.key"), AuthType="auth/slurm", CredType="cred/slurm")
# Last, as the package stays.
CASES["PMIx"] = conf(setup="apt-get update -q && apt-get install -qy libpmix-dev", MpiDefault="pmix")
