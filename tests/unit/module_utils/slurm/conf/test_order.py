"""The files do not depend on the order of a mapping's keys, and those that say the same stay untouched."""

import json

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import change
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import installed
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import declaration, includes, text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf.plan import plan_files

CONFIG = {"SlurmctldHost": ["b", "a"], "SchedulerParameters": {"defer": True, "bf_window": 9}, "ClusterName": "lab"}
SITE = {
    "config": CONFIG,
    "nodes": [{"RealMemory": 5, "NodeName": "n2", "CPUs": 2}, {"NodeName": "n1"}],
    "partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True}],
    "gres": [{"Type": "a", "Name": "disk", "Count": 1}],
    "cgroup": {"ConstrainRAMSpace": False, "ConstrainCores": False},
}
AS_GIVEN = (
    "SlurmctldHost=b\nSlurmctldHost=a\nSchedulerParameters=defer,bf_window=9\nClusterName=lab\n"
    "NodeName=n2 RealMemory=5 CPUs=2\nNodeName=n1\nPartitionName=main Nodes=ALL Default=YES\n"
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(installed, "version", lambda: None)
    return tmp_path / "slurm.conf"


def write(path, content):
    path.write_text(content)
    path.chmod(0o644)


def apply(path, **options):
    plan, findings = change.Plan(), Findings(check_mode=True)
    plan_files(plan, declaration.declare({**options, "path": str(path)}, findings), findings)
    assert findings.faults == []
    change.apply(plan)
    return plan, findings


def test_sorted_keys_give_the_same_files():
    given, reordered = (declaration.declare(json.loads(json.dumps(SITE, sort_keys=s)), Findings()) for s in (0, 1))
    assert given == reordered
    assert given.text == text.HEADER + (
        "ClusterName=lab\nSlurmctldHost=b\nSlurmctldHost=a\nSchedulerParameters=bf_window=9,defer\n"
        "NodeName=n2 CPUs=2 RealMemory=5\nNodeName=n1\nPartitionName=main Default=YES Nodes=ALL\n"
    )


@pytest.mark.parametrize(
    ("one", "other", "rewritten"),
    [
        ("", "", False),
        ("SlurmctldHost=b\nSlurmctldHost=a", "SlurmctldHost=a\nSlurmctldHost=b", True),
        ("NodeName=n2 RealMemory=5 CPUs=2\nNodeName=n1", "NodeName=n1\nNodeName=n2 RealMemory=5 CPUs=2", True),
        ("RealMemory=5 CPUs=2", "RealMemory=2 CPUs=5", True),
        ("bf_window=9", "bf_window=8", True),
        ("ClusterName=lab\n", "ClusterName=lab\n# by hand\n", True),
        ("NodeName=n2 RealMemory=5", "RealMemory=5 NodeName=n2", True),
    ],
)
def test_a_file_is_rewritten_only_if_more_than_the_order_of_keys_differs(path, one, other, rewritten):
    write(path, text.HEADER + AS_GIVEN.replace(one, other))
    plan, _findings = apply(path, **{key: SITE[key] for key in ("config", "nodes", "partitions")})
    assert plan.changed == rewritten


@pytest.mark.parametrize(
    ("found", "in_force"),
    [("Include site.conf\nKillWait=1\n", "1"), ("KillWait=1\nInclude site.conf\n", "2"), ("", "2")],
)
def test_a_key_keeps_its_side_of_an_include_that_sets_it_too(path, found, in_force):
    write(path.with_name("site.conf"), "KillWait=2\n")
    write(path, text.HEADER + found + AS_GIVEN)
    options = {"config": {**CONFIG, "Include": "site.conf", "KillWait": 1, "WaitTime": 5}, "nodes": SITE["nodes"]}
    _plan, findings = apply(path, **options)
    assert text.setting(includes.load(str(path)), "killwait") == in_force
    assert ("stays after the Include" in str(findings.warnings)) == (in_force == "1")
    assert not apply(path, **options)[0].changed


def test_a_hand_written_file_is_kept_and_ours_is_not(path):
    copy = path.with_name("slurm.conf.before-batchyard")
    write(path, f"# by hand\n{AS_GIVEN}")
    plan, _findings = apply(path, **SITE)
    assert str(copy) in plan.paths
    apply(path, **{**SITE, "config": {**CONFIG, "KillWait": 5}})
    assert copy.read_text() == f"# by hand\n{AS_GIVEN}"
