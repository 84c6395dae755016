"""slurm_files, and an Include in its place."""

import os

import pytest
import yaml

from ansible_collections.batchyard.hpc.plugins.module_utils import change
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import fetched, installed
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import (
    compare,
    declaration,
    plan,
    table,
    text,
    topology,
)

BASE = {"ClusterName": "lab", "SlurmctldHost": "head"}


@pytest.fixture(autouse=True)
def no_slurm(monkeypatch):
    monkeypatch.setattr(installed, "version", lambda: (24, 11))
    monkeypatch.setattr(installed, "parser_complaints", lambda text, conf, beside: [])


def declared(source, **more):
    params, findings = {**yaml.safe_load(source), **more}, Findings()
    return declaration.declare({**params, "config": {**BASE, **params.get("config", {})}}, findings), findings


def planned(directory, source, who=table.CONTROLLER):
    (site, findings), made = declared(source, path=f"{directory}/slurm.conf"), change.Plan()
    return made, plan.plan_files(made, site, findings, who), findings


def put(directory, source, who=table.CONTROLLER):
    made, outcome, findings = planned(directory, source, who)
    findings.refuse_if_faulty()
    change.apply(made)
    return outcome


@pytest.mark.parametrize(
    ("entry", "whole", "mode"),
    [
        (r'a.conf: "\uFEFFA=1\r\n\r\n"', "A=1\n", 0o644),
        ("a.conf: null", "", 0o644),
        ("a.conf: {content: ''}", "\n", 0o644),
        ("a.conf: {content: A, mode: 0640}", "A\n", 0o640),
        ("a.conf: {content: A, secret: 'yes'}", "A\n", 0o600),
        ("bin/resume: '#!/bin/sh'", "#!/bin/sh\n", 0o755),
        ("job_submit.lua: '#!/usr/bin/lua'", "#!/usr/bin/lua\n", 0o644),
        ("slurm.jwks: '{}'", "{}\n", 0o600),
        ("cli_filter.lua: {content: A, secret: true}", "A\n", 0o644),
    ],
)
def test_an_entry_gives_text_and_mode(entry, whole, mode):
    site, findings = declared(f"files: {{{entry}}}")
    [content] = site.beside.values()
    assert (content.text, content.file.mode, findings.faults, findings.warnings) == (whole, mode, [], [])


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("files: {../passwd: x}", "below slurm.conf's directory"),
        ("files: {/etc/motd: x}", "below slurm.conf's directory"),
        ("files: {slurm.key: x}", "written from slurm_key"),
        ("files: {job_submit.lua: 7}", "expected the file's text"),
        ("files: {job_submit.lua: files/job_submit.lua}", "write {src: files/job_submit.lua}"),
        ("files: {a: {source: x}}", "expected one of src, content"),
        ("files: {a: {src: x, content: y}}", "cannot be combined"),
        ("files: {a: {mode: '0600'}}", "expected the file's text"),
        ("files: {a: {content: x, mode: 644}}", "in quotes"),
        ("{files: {gres.conf: Name=gpu}, gres: [{Name: gpu}]}", "keep one"),
        ("{files: {a: null}, config: {Include: a}}", "which files.a removes"),
        ("{files: {a: include b, b: include a}, config: {Include: a}}", "includes itself"),
        ("{files: {a: PartitionName=p Nodes=n9}, partitions: [{Include: a}]}", "files.a:1: names n9"),
        ("nodes: [{name: n1}]", "NodeName in place of name"),
    ],
)
def test_a_wrong_entry_is_named(source, words):
    assert words in str(declared(source)[1].faults[0])


def test_a_name_near_one_of_slurms_only_warns():
    findings = declared("files: {topolgy.conf: x, nhc.conf: x, plugstack.conf.d/a.conf: x}")[1]
    assert [str(each) for each in findings.faults + findings.warnings] == [
        "files.topolgy.conf: Slurm reads no file of this name (did you mean topology.conf?)"
    ]


def test_an_include_keeps_its_place_and_its_nodes_count():
    site, findings = declared("""
        nodes: [{NodeName: DEFAULT, CPUs: 2}, {include: n.conf}]
        partitions: [{PartitionName: DEFAULT, MaxTime: "8:00"}, {Include: p.conf}, {PartitionName: z, Nodes: n1}]
        files: {n.conf: NodeName=n1, p.conf: PartitionName=p}
    """)
    assert site.text.splitlines()[3:] == [
        "NodeName=DEFAULT CPUs=2",
        "include n.conf",
        "PartitionName=DEFAULT MaxTime=8:00",
        "Include p.conf",
        "PartitionName=z Nodes=n1",
    ]
    assert (text.values(site.lines, "partitionname"), findings.faults) == (["DEFAULT", "p", "z"], [])


def test_an_include_does_not_move_away_from_its_default_line(tmp_path):
    (tmp_path / "p.conf").write_text("PartitionName=p\n")
    (tmp_path / "slurm.conf").write_text("PartitionName=DEFAULT MaxTime=8:00\nInclude p.conf\n")
    default = "{PartitionName: DEFAULT, MaxTime: '8:00'}"
    [fault] = planned(tmp_path, f"{{config: {{Include: p.conf}}, partitions: [{default}]}}")[2].faults
    assert "Put {Include: p.conf} at its place in partitions" in fault.message
    assert not planned(tmp_path, f"partitions: [{default}, {{Include: p.conf}}]")[2].faults


def test_a_change_in_an_included_file_asks_what_its_keys_ask(tmp_path):
    source = "{nodes: [{Include: n.conf}], files: {n.conf: 'NodeName=%s'}}"
    put(tmp_path, source % "n1")
    outcome = put(tmp_path, source % "n[1-2]")
    assert outcome.changed_keys == {"nodename"}
    assert outcome._replace(version=(22, 5)).action(compare.controller_restart_keys((22, 5))) == "restart"
    assert not planned(tmp_path, source % "n[1-2]")[0].changed


@pytest.mark.parametrize(
    ("who", "names"),
    [
        (table.CONTROLLER, "acct_gather.conf cli_filter.lua job_submit.lua other"),
        (table.NODE, "acct_gather.conf cli_filter.lua other"),
        (table.CLIENT, "cli_filter.lua other"),
    ],
)
def test_a_host_gets_what_it_reads(tmp_path, who, names):
    put(tmp_path, "files: {job_submit.lua: a, acct_gather.conf: a, cli_filter.lua: a, other: a}", who)
    assert sorted(os.listdir(tmp_path)) == [*names.split(), "slurm.conf"]


@pytest.mark.parametrize(("version", "more"), [((24, 11), []), ((20, 11), ["cli_filter.lua"])])
def test_a_configless_node_gets_what_no_controller_hands_out(tmp_path, monkeypatch, version, more):
    monkeypatch.setattr(installed, "version", lambda: version)
    monkeypatch.setattr(fetched, "FETCHED", f"{tmp_path}/fetched/slurm.conf")
    source = f"""
        config: {{Include: {tmp_path}/a.conf}}
        files: {{a.conf: KillWait=1, cli_filter.lua: a, plugstack.conf: a, job_submit.lua: a, nhc.conf: a}}
    """
    (site, findings), made = declared(source, path=f"{tmp_path}/slurm.conf"), change.Plan()
    fetched.Fetcher(made, site, table.NODE, findings).plan(running=False)
    assert sorted(map(os.path.basename, made.paths)) == ["a.conf", *more, "nhc.conf"]


def test_a_diff_shows_no_secret_file_and_no_password(tmp_path):
    (tmp_path / "a").write_text("former")
    made = planned(tmp_path, "files: {a: {content: hush, secret: true}, acct_gather.conf: ProfileInfluxDBPass=hush}")[0]
    assert "ProfileInfluxDBPass" in str(made.diffs)
    assert [word for word in ("hush", "former") if word in str(made.diffs)] == []
    assert made.paths[f"{tmp_path}/a{plan.COPY}"].mode == 0o600


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("switchname=top\tswitches=s[0-1] # all\r|SwitchName=s0 Nodes=n1|SwitchName=s1 Nodes=n[2-9] LinkSpeed=1", ""),
        ("SwitchName=top Switches=s0|Include more.conf", ""),
        ("SwitchName=s0 Node=n1", "did you mean Nodes?"),
        ("SwitchName=s0 Nodes=n1 Switches=s1", "either Nodes or Switches"),
        ("SwitchName=s0 Nodes=n1|SwitchName=s0 Nodes=n2", "defined twice"),
        ("SwitchName=s0 Nodes=n[2-1]", "backwards"),
        ("SwitchName=a Switches=b|SwitchName=b Switches=a", "is no tree"),
        ("SwitchName=s0 Nodes=other1", "no switch has a node"),
        ("switch s0", "expected Key=value"),
    ],
)
def test_a_topology_is_held_to_its_plugin(lines, words):
    def faults(plugin):
        conf = declared(f"{{config: {{TopologyPlugin: {plugin}}}, nodes: [{{NodeName: 'n[1-2]'}}]}}")[0].lines
        return [str(each) for each in topology.faults(lines.replace("|", "\n"), "t", conf)]

    assert words in faults("topology/tree")[0] if words else faults("topology/tree") == []
    assert faults("topology/block") == []
