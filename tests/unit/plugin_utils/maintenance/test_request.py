import os
import subprocess

import pytest
import yaml

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.upgrade import choose
from ansible_collections.batchyard.hpc.plugins.plugin_utils.maintenance import passes, request, runs, upgrade
from tests.hosts.lab import REPOSITORY

GROUPS = {"slurmdbd": ["db"], "slurmctld": ["head"], "slurm_login": ["login"]}


def declare(**given):
    findings, options = Findings(), {"campaign": "fix", "role": "kernel", **given}
    made = request.declare({f"maintenance_{name}": value for name, value in options.items()}, findings)
    return made, [fault.place for fault in findings.faults]


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("campaign", " kernel-2026.12\r\n", "kernel-2026.12"),
        ("campaign", 202612, "202612"),
        ("action", " Status", "status"),
        ("action", "", "run"),
        ("reboot", "Yes", True),
        ("reboot", "If-Needed", "if_needed"),
        ("reboot", "", False),
        ("window", "2.5 %", "2.5%"),
        ("window", 3, "3"),
        ("wait", "0", 0),
        ("test", True, "true"),
        ("slurm_version", 23.02, "23.02"),
        ("slurm_version", "24.11.5-4", "24.11.5-4"),
    ],
)
def test_a_value_as_it_is_typed(name, typed, meant):
    made, faults = declare(**{name: typed})
    assert (made[name], faults) == (meant, [])


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("campaign", [None, "", "two words", "a:b", "x" * 33, 2026.10, False]),
        ("window", [0, "0%", "101%", -1, 0.5, "many", True]),
        ("reboot", ["maybe", [1]]),
        ("action", ["stop"]),
        ("role", [""]),
        ("wait", [-1, "soon"]),
        ("test", [["a"]]),
        ("slurm_version", ["latest", "24.1", "24.12", "24.11; id"]),
    ],
)
def test_a_wrong_value_is_refused(name, values):
    assert [declare(**{name: value})[1] for value in values] == [[name]] * len(values)


def test_a_share_of_the_nodes_is_at_least_one():
    assert [request.window(each, 45) for each in ("1%", "10%", "100%", "7")] == [1, 4, 45, 7]


def test_only_a_run_of_this_control_node_is_known_to_have_ended():
    with subprocess.Popen(["true"]) as ended:
        place = runs.own().partition("-")[0]
    names = (f"{place}-{ended.pid}", f"{place}-{os.getpid()}", f"other-{ended.pid}")
    assert list(map(runs.has_ended, names)) == [True, False, False]


def test_the_playbook_has_a_play_for_each_pass():
    def count(name):
        plays = yaml.safe_load((REPOSITORY / "playbooks" / name).read_text())
        return 1 if name == "_pass.yml" else sum(map(count, filter(None, (p.get(key) for p in plays))))

    key = "ansible.builtin.import_playbook"
    assert count("maintenance.yml") == passes.PASSES


def host(release, **more):
    return {"release": release, "names": ["slurm"], "obstacle": "", "nodes": {}, **more}


@pytest.mark.parametrize(
    ("wanted", "answers", "words"),
    [
        ("24.11", {"db": host("23.02"), "head": host("23.02"), "login": {"lost": "no route"}}, []),
        ("24.11", {"db": host("24.11"), "head": host("22.05")}, ["Upgrade to 23.11 first"]),
        ("24.05", {"db": host("24.11"), "head": host("24.05")}, ["no way back"]),
        ("24.11", {"db": {"lost": "no route"}, "head": host("24.05")}, ["cannot be asked"]),
        ("24.11", {"head": host("24.05")}, ["the run must have slurmdbd"]),
        ("24.11", {"head": host("24.11", names=[])}, []),
        ("24.11", {"db": host("23.11"), "head": host("23.11", nodes={"22.05": ["n1"], "23.02": ["n2"]})}, ["of 22.05"]),
    ],
)
def test_what_forbids_an_upgrade(wanted, answers, words):
    said = [text for _host, text in upgrade.refusals(wanted, GROUPS, answers)]
    assert [each in text for each, text in zip(words, said, strict=True)] == [True] * len(words)


@pytest.mark.parametrize(("version", "refusals"), [("", 1), ("23.11.4", 1), ("25.05.1", 0)])
def test_a_slurmdbd_outside_the_inventory_must_be_new_enough(version, refusals):
    answers = {"head": host("23.11", slurmdbd=version)}
    assert len(list(upgrade.refusals("24.11", {**GROUPS, "slurmdbd": []}, answers))) == refusals


def test_the_newest_fitting_package_is_chosen():
    held = {"slurmd": "23.11.4-1", "libslurm40": "23.11.4-1", "slurm-client": "24.11.9-1"}
    offered = {"slurmd": ["25.05.1-1", "24.11.9-1", "24.11.10-1", "24.11.1-1"]}
    assert choose(held, offered, "24.11") == {"slurmd": "24.11.10-1"}
    assert choose({"slurmd": "23.11.4-1"}, offered, "24.11.1") == {"slurmd": "24.11.1-1"}
    with pytest.raises(HpcError, match=r"offers slurmd 24\.05, but 25"):
        choose(held, offered, "24.05")
    with pytest.raises(HpcError, match="no way back"):
        choose({"slurmd": "24.11.9-1"}, offered, "24.11.1")
