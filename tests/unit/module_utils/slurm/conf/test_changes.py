"""What a change asks of the daemons, and which changes are refused."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import compare, guards, includes, text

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
    actions = [compare.action(changed, compare.controller_restart_keys(each), False, each) for each in (OLD, NEW)]
    assert actions == [on_old, on_new]


def test_the_digest_follows_only_what_needs_a_restart():
    def differs(added, version, gres=""):
        before = compare.restart_digest(lines(BASE), [""], version)
        return compare.restart_digest(lines(BASE + added), [gres], version) != before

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


def test_an_include_loop_is_a_fault(tmp_path):
    (tmp_path / "lab.conf").write_text("NodeName=x\nInclude lab.conf\n")
    findings = Findings()
    flat = includes.follow(lines("ClusterName=Lab\nInclude %c.conf"), str(tmp_path / "slurm.conf"), findings)
    assert text.values(flat, "nodename") == ["x"]
    assert "includes itself" in str(findings.faults)
