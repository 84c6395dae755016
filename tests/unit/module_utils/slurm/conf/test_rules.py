import pytest
import yaml

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import declaration, gres, nodes, rules, text

BASE = "ClusterName=lab\nSlurmctldHost=head\nSlurmctldParameters=enable_configless\n"
DATABASE = "AccountingStorageType=accounting_storage/slurmdbd"


def parsed(source):
    return text.parse(source.replace("; ", "\n"), "f", Findings())


def only(found, expected):
    """Whether the findings are one that has this text, or none if there is no text."""
    return [expected in message for _place, message in dict.fromkeys(found)] == ([True] if expected else [])


@pytest.mark.parametrize(
    ("wrong", "fault", "mended_by"),
    [
        ("SelectType=select/linear; SelectTypeParameters=CR_Core", "needs SelectType", "SelectType=select/cons_tres"),
        ("SelectType=select/cons_tres; SelectTypeParameters=CR_Memory", "needs CR_CPU", "SelectTypeParameters=CR_CPU"),
        ("GresTypes=shard", "needs gpu too", "GresTypes=gpu,shard"),
        ("GresTypes=gpu,mps; SelectType=select/linear", "for mps and shard", "SelectType=select/cons_tres"),
        ("SlurmctldParameters=enable_stepmgr", "needs PrologFlags=Contain", "PrologFlags=Alloc,Contain"),
        ("TaskPlugin=task/cgroup; CgroupPlugin=disabled", "needs cgroups", "CgroupPlugin=autodetect"),
        (
            "TaskPlugin=task/cgroup; JobAcctGatherParams=OverMemoryKill; ConstrainRAMSpace=yes",
            "OverMemoryKill",
            "ConstrainRAMSpace=no",
        ),
        ("AccountingStorageTRES=gres/gpu", "the TRES gres/gpu needs", DATABASE),
        ("PartitionName=p TRESBillingWeights=CPU=1,GRES/gpu=2", "the TRES GRES/gpu needs", DATABASE),
        ("PriorityType=priority/multifactor; PriorityWeightTRES=license/a=1", "license/a needs", DATABASE),
        (f"{DATABASE}; AccountingStorageTRES=gpu", "gpu is no TRES", "AccountingStorageTRES=gres/gpu:a100,fs/lustre"),
        ("Licenses=matlab:many", "as in matlab:10", "Licenses=matlab:10,ansys@flex:2,free"),
        ("GresTypes=gpu; NodeName=a Gres=gpu:x:1,gpu:1", "must have a type, or none", "Include mends.conf"),
    ],
)
def test_what_a_daemon_dies_of_at_its_start(wrong, fault, mended_by):
    assert only(rules.of_daemons(parsed(wrong), [], (24, 11)), fault)
    assert only(rules.of_daemons(parsed(f"{wrong}; {mended_by}"), [], (24, 11)), "")


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [
        ("SelectType=select/cons_tres", (21, 8), (20, 11)),
        ("SelectTypeParameters=CR_Core", (23, 11), (23, 2)),
        ("SlurmctldParameters=enable_stepmgr", (23, 11), (24, 5)),
    ],
)
def test_a_rule_of_some_versions_is_left_to_the_host(source, good, bad):
    counts = [len(list(rules.of_daemons(parsed(source), [], version))) for version in (good, None, bad)]
    assert counts == [0, 0, 1]


@pytest.mark.parametrize(
    ("source", "version", "fault"),
    [
        ("NodeName=DEFAULT CPUs=2", (24, 11), "needs a node"),
        ("MaxNodeCount=10", (24, 11), ""),
        ("Include nodes.conf", (22, 5), ""),
        ("NodeName=a", (22, 5), "needs a partition"),
        ("NodeName=a", (23, 2), ""),
    ],
)
def test_what_only_the_controller_needs(source, version, fault):
    assert only(rules.of_controller(parsed(BASE + source), [], "config", version), fault)


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ("CPUs=2 Sockets=2 CoresPerSocket=16", "CPUs=2 counts the sockets of a9, so"),
        ("Procs=4 Boards=2 SocketsPerBoard=2 CoresPerSocket=8 ThreadsPerCore=2", "its 32 cores"),
        ("CPUs=1 CoresPerSocket=4", "its 4 cores"),
        ("CPUs=2 Boards=2 CoresPerSocket=2", ""),
        ("CPUs=2 Sockets=2 ThreadsPerCore=2", ""),
        ("CPUs=32 Sockets=2 CoresPerSocket=16 ThreadsPerCore=2", ""),
        ("CPUs=3 Sockets=2 CoresPerSocket=16", ""),
        ("CoresPerSocket=16", ""),
        ("CPUs=1 CoresPerSocket=0", ""),
    ],
)
def test_cpus_that_count_sockets_stop_an_old_controller_that_shares_nodes(fields, fault):
    def found(select, version):
        source = f"{BASE}SelectType=select/{select}; NodeName=DEFAULT {fields}; NodeName=a[1-9]; PartitionName=p"
        return rules.of_controller(parsed(source), [], "config", version)

    assert only(found("cons_tres", (22, 5)), fault)
    assert not [*found("cons_tres", (23, 2)), *found("cons_tres", None), *found("linear", (22, 5))]


@pytest.mark.parametrize(
    ("stated", "lines", "fault"),
    [
        ("gpu:4", "Name=gpu File=/dev/nvidia[0-3]", ""),
        ("gpu:4", "Name=gpu File=/dev/nvidia0", "Gres has 4 of gpu, but gres.conf gives a a File for 1"),
        ("gpu:1", "Name=gpu File=/dev/nvidia[0-3]", ""),
        ("gpu", "NodeName=b Name=gpu File=/dev/nvidia0", "a File for 0"),
        ("gpu:2", "NodeName=a,b Name=gpu File=/dev/nvidia0; Name=gpu File=/dev/nvidia1", ""),
        ("gpu:x:1(S:0),gpu:2080ti:1", "Name=gpu Type=x File=/a; Name=gpu Type=2080ti File=/b", ""),
        ("gpu:x:1", "Name=gpu Type=y File=/a", "Gres has 1 of gpu:x"),
        ("gpu:no_consume:1", "Name=gpu Type=y File=/a", ""),
        ("gpu:1", "Name=gpu MultipleFiles=/a,/b", ""),
        ("gpu:1", "Name=gpu MultipleFiles=/a", "two files or more"),
        ("gpu:8", "AutoDetect=nvml", ""),
        ("gpu:8", "AutoDetect=nvml; NodeName=a AutoDetect=off", "a File for 0"),
        ("gpu:8", "NodeName=a AutoDetect=rsmi; AutoDetect=off", ""),
        ("disk:2", "Name=disk; Name=disk", "second line for disk"),
        ("disk:2", "Name=disk Type=x; Name=disk Type=y", ""),
        ("disk:2T", "Name=disk Count=2T", ""),
        ("disk:2", "Name=disk Count=lots", "expected a Count"),
        ("gpu:1", "Name=gpu File=/a Count=2", "Count is 2"),
        ("gpu:1", "Name=gpu File=/a; Name=gpu", "all must have File or none"),
        ("gpu:1", "Name=gpu File=/a; Name=gpu File=/b Type=x", "all must have Type or none"),
        ("gpu:1", "Name=gpu File=/dev/n[0-1]; Name=gpu File=/dev/n1", "/dev/n1 twice"),
        ("gpu:1,shard:8", "Name=gpu File=/a; Name=shard File=/a Count=8", ""),
        ("gpu:1,shard:8", "Name=gpu File=/a; Name=shard Count=4", "Gres has 8 of shard"),
    ],
)
def test_a_nodes_gres_against_gres_conf(stated, lines, fault):
    conf = parsed(f"GresTypes=gpu,shard,disk; NodeName=a Gres={stated}; NodeName=z State=FUTURE Gres=gpu:99")
    assert only(gres.faults(conf, text.records(parsed(lines)), nodes.present(conf), (24, 11)), fault)


@pytest.mark.parametrize(
    ("cores", "fault"),
    [("0-7", ""), ("0-15", ""), ("8-11,12-15", ""), ("0-3", "whole sockets"), ("16-23", "the cores 0 to 15")],
)
def test_cores_are_whole_sockets(cores, fault):
    [node] = nodes.present(parsed("NodeName=a Sockets=2 CoresPerSocket=8 ThreadsPerCore=2 Gres=gpu:1"))
    assert only(gres.misplaced_cores(text.records(parsed(f"Name=gpu File=/a Cores={cores}")), node, 8), fault)


@pytest.mark.parametrize(("configless", "places"), [(True, ["slurm_nodes[0]"]), (False, [])])
def test_with_no_host_only_nodes_that_take_the_controllers_gres_conf_are_judged(configless, places):
    params = yaml.safe_load("""
        path: /etc/slurm/slurm.conf
        manage_config: true
        config: {ClusterName: lab, SlurmctldHost: head, GresTypes: gpu}
        nodes: [{NodeName: "g[0001-9999]", Gres: "gpu:4"}]
        gres: [{Name: gpu, File: /dev/nvidia0}]
    """)
    findings = Findings()
    rules.check(declaration.declare_for_roles({**params, "enable_configless": configless}, findings), findings)
    assert [fault.place for fault in findings.faults] == places
