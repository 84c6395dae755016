import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import checks, declaration, nodes, text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf.judge import judge

BASE = {"ClusterName": "lab", "SlurmctldHost": "head"}


def declared(source):
    params = yaml.safe_load(source)
    if "content" not in params:
        params["config"] = {**BASE, **params.get("config", {})}
    findings = Findings()
    result = declaration.declare(params, findings)
    judge(result, result.lines, None, findings)
    return result, findings


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("config: {DisableRootJobs: yes, TrackWCKey: no, MailProg: null}", ["DisableRootJobs=YES", "TrackWCKey=NO"]),
        ("config: {PreemptMode: OFF}", ["PreemptMode=OFF"]),
        ("nodes: [{NodeName: a, CpuBind: off}]", ["NodeName=a CpuBind=OFF"]),
        ("partitions: [{PartitionName: p, Nodes: 'feature{gpu}'}]", ["PartitionName=p Nodes=feature{gpu}"]),
        ("config: {GresTypes: [gpu, mps]}", ["GresTypes=gpu,mps"]),
        ("config: {Include: [a.conf, b.conf]}", ["Include a.conf", "Include b.conf"]),
        (
            "config: {SchedulerParameters: {defer: true, x: false, bf_window: 9}}",
            ["SchedulerParameters=bf_window=9,defer"],
        ),
        ("config: {PriorityDecayHalfLife: 0}", ["PriorityDecayHalfLife=0"]),
        ("nodes: [{cpus: 2, nodename: [a, b], Reason: 'fan #2'}]", ['nodename=a,b cpus=2 Reason="fan \\#2"']),
        (
            "nodes: [{NodeName: DEFAULT, CPUs: 1}, {NodeName: a}, {NodeName: DEFAULT, CPUs: 2}]",
            ["NodeName=DEFAULT CPUs=1", "NodeName=a", "NodeName=DEFAULT CPUs=2"],
        ),
        (
            "{config: {NodeSet: [s Nodes=a, {NodeSet: t, Feature: f}]}, nodes: [{NodeName: a}],"
            " partitions: [{PartitionName: p, Nodes: [s, t], MaxTime: '48:00:00'}, {PartitionName: q, Nodes: ''}]}",
            [
                "NodeName=a",
                "NodeSet=s Nodes=a",
                "NodeSet=t Feature=f",
                "PartitionName=p MaxTime=48:00:00 Nodes=s,t",
                'PartitionName=q Nodes=""',
            ],
        ),
    ],
)
def test_renders(source, lines):
    result, findings = declared(source)
    assert findings.faults == []
    assert result.text.splitlines()[3:] == lines


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("partitions: [{PartitionName: p, MaxTime: 48:00:00}]", "partitions[0].MaxTime: arrived as the number 172800"),
        ("partitions: [{PartitionName: p, DefaultTime: 2 days}]", "partitions[0]: DefaultTime must be a time"),
        ("partitions: [{PartitionName: p, DefaultTime: NONE}]", "partitions[0]: DefaultTime must be a time"),
        ("{nodes: [{NodeName: a}], partitions: [{PartitionName: p, Nodes: [ALL, a]}]}", "partitions[0]: names ALL"),
        ('content: "ClusterName=a\\nSlurmctldHost=h\\n.Prolog=/p"', "content:3: .Prolog is not a known key"),
        ("config: {PriorityMaxAge: 48:00:00}", "config.PriorityMaxAge: arrived as the number"),
        ("config: {clustername: x}", "config.clustername: is also given as ClusterName"),
        ('config: {MailProg: "a\\nProlog=/evil"}', "config.MailProg: Slurm cannot read a value with a line break"),
        ("config: {Prolg: /x}", "config.Prolg: Prolg is not a known key (did you mean Prolog?)"),
        ("config: {Prolog: prolog.d/*}", "config.Prolog: expected an absolute path"),
        ("config: {Prolog: '/p/{a,b}'}", "config.Prolog: Slurm does not expand braces"),
        ("config: {TaskProlog: /t/*}", "config.TaskProlog: Slurm takes no pattern"),
        ("config: {SlurmdSpoolDir: /s/, StateSaveLocation: /s}", "config.SlurmdSpoolDir: is also the StateSave"),
        ("config: {Prolog=/x: null}", "config: 'Prolog' is no Slurm key"),
        ("nodes: [NodeName=a]", "nodes[0]: expected a mapping"),
        ("nodes: [{CPUs: 1}]", "nodes[0]: needs the key NodeName"),
        ("nodes: [{NodeName: 'n[1-3]'}, {NodeName: 'n[2-4]'}]", "nodes[1]: n[2-3] is already defined, at nodes[0]"),
        ("nodes: [{NodeName: 'n[1-3]', NodeAddr: 10.0.0.1}]", "nodes[0]: NodeAddr has 1 entries for 3 nodes"),
        ("nodes: [{NodeName: 'a[1-60000]'}, {NodeName: 'b[1-60000]'}]", "nodes[1]: brings the cluster to over 100,000"),
        ("{nodes: [{NodeName: gpu01}], partitions: [{PartitionName: p, Nodes: gpu1}]}", "partitions[0]: names gpu1"),
        ("partitions: [{PartitionName: p}, {PartitionName: p}]", "partitions[1]: the partition p is already"),
        ("gres: [{Name: gpu, Fiel: /dev/x}]", "gres[0]: Fiel is not a key of gres.conf (did you mean File?)"),
        ("gres: [{File: /dev/x}]", "gres[0]: needs Name or AutoDetect"),
        ("cgroup: {AllowedRAMSpace: 90%}", "cgroup.AllowedRAMSpace: expected a number"),
        ('content: "ClusterName=a\\nSlurmctldHost=h\\n\\njunk\\n"', "content:4: expected Key=value"),
        (
            'content: "ClusterName=a\\nSlurmctldHost=h\\nclustername=b"',
            "content:3: clustername is also set at content:1",
        ),
        ('content: "SlurmctldHost=h"', "content: needs ClusterName"),
    ],
)
def test_refuses(source, fault):
    assert [str(each)[: len(fault)] for each in declared(source)[1].faults] == [fault]


@pytest.mark.parametrize(
    ("source", "warning"),
    [
        ("config: {QuantumAnnealer: 1}", "not a known key"),
        ("nodes: [{NodeName: a, Gres: 'gpu:2'}]", "unless GresTypes lists it"),
        ("{config: {MaxNodeCount: 9}, partitions: [{PartitionName: p, Nodes: later}]}", "names later"),
    ],
)
def test_only_warns(source, warning):
    findings = declared(source)[1]
    assert findings.faults == []
    assert warning in str(findings.warnings)


def test_comments_continuations_and_several_settings_on_a_line():
    lines = text.parse('A=1 b = "x y" # c=3\r\n\r\nNodeName=n \\\r\n CPUs=2 Reason=a\\#b\r\n', "f", Findings())
    assert [line[:4] for line in lines] == [
        ("f:1", "a", "1", {}),
        ("f:1", "b", "x y", {}),
        ("f:3", "nodename", "n", {"cpus": "2", "reason": "a#b"}),
    ]


@pytest.mark.parametrize(
    ("given", "value"),
    [
        ({}, "enable_configless"),
        ({"slurmctldparameters": ["a", "b"]}, "a,b,enable_configless"),
        ({"SlurmctldParameters": "enable_configless,a"}, "enable_configless,a"),
    ],
)
def test_the_roles_add_defaults_under_the_sites_keys(given, value):
    params = {"config": {**BASE, "slurmuser": "root", **given}, "enable_configless": True, "manage_config": True}
    lines = declaration.declare_for_roles(params, Findings()).lines
    assert text.values(lines, "slurmctldparameters") == [value]
    assert text.values(lines, "slurmuser") == ["root"]
    assert text.values(lines, "slurmdspooldir") == ["/var/spool/slurmd"]


def test_an_included_file_overrides_the_roles_defaults():
    lines = declaration.declare_for_roles(
        {"config": {**BASE, "Include": "site.conf"}, "manage_config": True}, Findings()
    ).lines
    assert lines[-1].key == "include"


def test_an_unquoted_off_turns_detection_off():
    assert (
        text.join(declared("gres: [{NodeName: a, AutoDetect: off}]")[0].beside["gres.conf"].lines)
        == "NodeName=a AutoDetect=OFF\n"
    )


@pytest.mark.parametrize(
    ("source", "good", "bad"),
    [
        ("cgroup: {ConstrainKmemSpace: false}", (23, 2), (23, 11)),
        ("cgroup: {SystemdTimeout: 5}", (24, 5), (23, 11)),
        ("partitions: [{PartitionName: p, Nodes: 'feature{gpu}'}]", (24, 11), (24, 5)),
        ("config: {Prolog: [/a, /b]}", (24, 5), (23, 11)),
    ],
)
def test_what_only_some_versions_take(source, good, bad):
    result = declared(source)[0]
    for version, faults in ((good, 0), (bad, 1)):
        findings = Findings()
        checks.for_version(result.lines, version, findings)
        result.check_beside(version, findings)
        assert len(findings.faults) == faults


@pytest.mark.parametrize(
    ("fields", "threads"),
    [
        ("", 1),
        ("Procs=6", 6),
        ("Sockets=2 CoresPerSocket=8 ThreadsPerCore=2", 32),
        ("CPUs=16 Sockets=2 CoresPerSocket=8 ThreadsPerCore=2", 32),
        ("Boards=2 SocketsPerBoard=2 CoresPerSocket=3", 12),
    ],
)
def test_a_nodes_size_follows_from_its_layout(fields, threads):
    lines = text.parse(f"NodeName=DEFAULT {fields}\nNodeName=a", "f", Findings())
    assert nodes.defined(lines, Findings())["a"].threads == threads


@given(st.text(' a#\\"=\n\t\u2028é', min_size=1))
def test_a_value_stays_one_value(value):
    findings = Findings()
    result = declaration.declare({"nodes": [{"NodeName": "n", "Reason": f"<{value}>", "CPUs": 1}]}, findings)
    if not findings.faults:
        assert [line.fields for line in text.parse(result.text, "f", findings)] == [
            {"reason": f"<{value}>", "cpus": "1"}
        ]


WORDS = ["NodeName", "Nodes", "PartitionName", "Include", "Prolog", "=", " ", "\n", "\\", '"', "#", "n[1-3]", "[", "ß"]


@pytest.mark.parametrize("examples", [100, pytest.param(50_000, marks=pytest.mark.soak)])
def test_any_text_gives_findings_and_no_traceback(examples):
    @settings(max_examples=examples)
    @given(st.lists(st.sampled_from(WORDS), min_size=1).map("".join))
    def check(content):
        findings = Findings()
        result = declaration.declare({"content": content}, findings)
        judge(result, result.lines, None, findings)
        assert findings.faults or text.values(result.lines, "include")

    check()
