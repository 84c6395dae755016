"""Reading what the daemons hold and say."""

import os
import time

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import change
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import daemon, installed, live, partitions, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.leftovers import plan_leftovers
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import systemctl

OPEN, DOWN = "PartitionName=a", "PartitionName=DEFAULT State=DOWN\nPartitionName=a"


def lines(source):
    return text.parse(source, "slurm.conf", Findings())


@pytest.mark.parametrize(
    ("held", "noted", "old", "new", "kept"),
    [
        ("UP", {}, OPEN, OPEN, {}),
        ("DRAIN", {}, OPEN, OPEN, {"a": "DRAIN"}),
        ("DOWN", {}, DOWN, DOWN, {}),
        ("DOWN", {}, DOWN, OPEN, {"a": ""}),
        ("DRAIN", {}, OPEN, DOWN, {"a": ""}),
        ("DOWN", {}, OPEN, "PartitionName=b", {}),
        ("UP", {"a": "DOWN"}, OPEN, OPEN, {"a": "DOWN"}),
        ("DOWN", {"a": ""}, OPEN, OPEN, {"a": ""}),
    ],
)
def test_which_partitions_are_closed_again(held, noted, old, new, kept):
    assert partitions.to_keep({"a": held}, noted, lines(old), lines(new)) == kept


@pytest.mark.parametrize(
    ("stated", "shown", "differs"),
    [
        ("SlurmUser=slurm", "slurm(64030)", False),
        ("AuthType=munge", "auth/munge", False),
        ("TaskPlugin=task/none", "(null)", False),
        ("StateSaveLocation=/var/state/", "/var/state", False),
        ("PrologFlags=Contain", "Alloc,Contain", False),
        ("SlurmdPort=7018", "6818", True),
        ("JobSubmitPlugins=lua", "(null)", True),
    ],
)
def test_slurms_way_of_showing_a_value_is_no_difference(stated, shown, differs):
    key = stated.partition("=")[0].lower()
    assert bool(live.differing_settings({key: shown}, lines(stated), {key})) == differs


def test_only_this_starts_complaints_are_quoted_with_the_fatal_one_last(tmp_path, monkeypatch):
    def stamp(seconds):
        return time.strftime("[%Y-%m-%dT%H:%M:%S.000]", time.localtime(time.time() + seconds))

    log = tmp_path / "slurmctld.log"
    log.write_text(
        f"{stamp(-60)} fatal: long ago\n{stamp(2)} fatal: no plugin\n{stamp(2)} Saving all slurm state\n"
        f"{stamp(2)} error: bad JobCompPass=s3cr3t\n"
    )
    monkeypatch.setattr(programs, "CONFIGURATIONS", ())
    monkeypatch.setattr(installed, "version", lambda: (24, 11))
    monkeypatch.setattr(systemctl, "journal", lambda *arguments: ["Started", "slurmctld: fatal: no plugin"])
    found = daemon.complaints("slurmctld.service", time.time(), lines(f"SlurmctldLogFile={log}"))
    assert found == ["error: bad JobCompPass=********", "fatal: no plugin"]


@pytest.mark.parametrize(
    ("content", "set_aside", "paths", "stale"),
    [
        ("ClusterName=old\n", False, [], 1),
        ("ClusterName=old\n", True, ["slurm.conf", "slurm.conf.before-batchyard"], 0),
        (text.HEADER, False, ["slurm.conf"], 0),
    ],
)
def test_a_leftover_file_is_stale_until_it_goes(tmp_path, content, set_aside, paths, stale):
    (tmp_path / "slurm.conf").write_text(content)
    plan = change.Plan()
    plan.facts["stale"] = []
    plan_leftovers(plan, f"{tmp_path}/slurm.conf", f"{tmp_path}/fetched", set_aside, Findings())
    assert (sorted(map(os.path.basename, plan.paths)), len(plan.facts["stale"])) == (paths, stale)


def test_only_slurm_confs_own_directory_is_opened(tmp_path):
    own = tmp_path / "opt" / "etc"
    own.mkdir(parents=True)
    own.chmod(0o750)
    own.parent.chmod(0o700)
    plan, findings = change.Plan(), Findings()
    daemon.plan_way_to(plan, f"{own}/slurm.conf", findings)
    assert {path: entry.mode for path, entry in plan.paths.items()} == {str(own): 0o751}
    assert f"as {own.parent} has mode 0700" in str(findings.warnings)
