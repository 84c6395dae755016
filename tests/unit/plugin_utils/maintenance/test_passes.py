"""Which hosts a run of maintenance sends a reboot or an upgrade, and in which order."""

import contextlib

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.work import Question
from ansible_collections.batchyard.hpc.plugins.plugin_utils.maintenance import passes, request
from ansible_collections.batchyard.hpc.plugins.plugin_utils.maintenance.report import Report

NODES = ["n1", "n2"]
GROUPS = {"slurmdbd": ["db"], "slurmctld": ["backup", "primary"], "slurmd": NODES, "slurm_login": []}
SETTINGS = {
    "run": "run-7",
    "faults": [],
    "clusters": [{"scheduler": "slurm", "of": "", "hosts": NODES, "trial": {}}],
    "groups": GROUPS,
    "confs": dict.fromkeys(["db", "backup", "primary"], "slurm.conf"),
    "node_conf": "slurm.conf",
    "skipped": {},
    "forks": 5,
    "bystanders": [],
    "control_node": "here",
}


def run(confirmed=None, **options):
    """Each batch's stage and hosts, in a run whose one pass has both nodes. ``confirmed`` is said before a reboot."""
    given = {f"maintenance_{name}": value for name, value in {"campaign": "fix", **options}.items()}
    steps, sent = passes.run({**request.declare(given, Findings()), **SETTINGS}, Report("fix")), []

    def answer(work):
        if isinstance(work, Question):
            is_first = work.request.get("takes") and not work.request["results"]
            taken = {name: [name] for name in NODES if is_first}
            usual = {"rows": {}, "ended": [], "warnings": {}, "version": "24.11.5", "taken": taken}
            return confirmed if work.request["phase"] == "confirm" else usual
        sent.extend([(work.stage, list(work.orders))] if work.orders else [])
        survey = {"release": "24.05", "names": ["slurm"], "obstacle": ""} if work.stage == "slurm_versions" else {}
        return {name: {**survey, "is_primary": name == "primary"} for name in work.orders}

    with contextlib.suppress(StopIteration):
        work = next(steps)
        while True:
            work = steps.send(answer(work))
    return sent


@pytest.mark.parametrize(
    ("confirmed", "rebooted"),
    [
        ({"kept": NODES}, NODES),
        ({"kept": ["n2"]}, ["n2"]),
        ({"lost": "no route"}, []),
        ({"error": "squeue failed"}, []),
    ],
)
def test_a_node_is_rebooted_only_if_the_scheduler_has_just_said_that_it_is_empty(confirmed, rebooted):
    sent = dict(run(confirmed, reboot=True))
    assert (sent["maintenance"], sent.get("maintenance_reboot", [])) == (NODES, rebooted)


def test_slurm_is_upgraded_on_slurmdbd_then_the_primary_then_the_backup_and_then_the_nodes():
    _survey, *upgrades = run(slurm_version="24.11")
    assert [hosts for _stage, hosts in upgrades if hosts != ["db"]] == [["primary"], ["backup"], NODES]
    assert upgrades[0] == ("slurm_database", ["db"])
