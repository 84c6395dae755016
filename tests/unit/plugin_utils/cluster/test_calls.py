"""The playbooks call the modules as the roles' own tasks do."""

import re

import pytest
import yaml
from ansible import template
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.module_utils.roles import ROLES, variable_names
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.calls import LOADED
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.pbs_calls import LEFT_TO_THE_PROOF, PbsCalls
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.slurm_calls import SlurmCalls
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet.roles import DIRECTORY

trusted = getattr(template, "trust_as_template", str)
CANARY = {f"slurmd_canary_{name}": "x" for name in ("user", "account", "partition")}
SCRIPT = {"type": "prolog_slurmctld", "path": "/opt/check", "content": "#!/bin/sh\n"}


def calls(shared=None, **variables):
    return SlurmCalls(
        {"group_names": ["slurmctld", "slurmd"], "inventory_hostname": "n1", **variables}, DataLoader(), shared
    )


def task(role, file, module):
    tasks = yaml.safe_load((DIRECTORY / role / "tasks" / file).read_text())
    tasks = [each for each in tasks if each["name"] != "Make Slurm's user"]
    return next(each[f"batchyard.hpc.{module}"] for each in tasks if f"batchyard.hpc.{module}" in each)


@pytest.mark.parametrize(
    ("part", "file", "module"),
    [
        ("munge", "main.yml", "munge_service"),
        ("slurmctld", "main.yml", "slurmctld_service"),
        ("slurmctld_scripts", "main.yml", "slurm_script"),
        ("slurmd", "service.yml", "slurmd_service"),
        ("slurmd_scripts", "scripts.yml", "slurm_script"),
        ("slurm_login", "main.yml", "slurm_login_service"),
    ],
)
def test_each_option_comes_from_the_variable_that_the_role_gives_it(part, file, module):
    role = part.removesuffix("_scripts")
    written = task(role, file, module)
    [[_, made]] = calls(group_names=ROLES[role].groups[:1], slurmctld_scripts=[SCRIPT], **CANARY).make({part: {}}, [])
    # Only a playbook runs a canary job.
    assert made.keys() - {"bundle", "canary_partition", "canary_account", "canary_user"} == written.keys()
    for option, variable in variable_names(written).items():
        if option != "for_role" and "__slurmd_script_list" not in written[option]:
            assert re.fullmatch(rf"{{{{ {variable}( or \S+)? }}}}", written[option])


@pytest.mark.parametrize(
    ("part", "module"),
    [
        ("pbsserver", "pbs_service"),
        ("pbsmom", "pbs_mom"),
        ("pbsmom_scripts", "pbs_prologue"),
        ("pbsclient", "pbs_client"),
    ],
)
def test_pbs_gets_the_options_that_its_roles_give(part, module):
    role = part.partition("_")[0]
    written, specs = task(role, "main.yml", module), LOADED[role].specs
    samples = {"str": __file__, "dict": {"a": "b"}, "list": ["a"], "raw": "a"}
    given = {name: samples[spec["type"]] for name, spec in specs.items() if "default" not in spec}
    given.pop("pbsserver_quattor", None)
    given.pop("pbsserver_extended_att", None)
    [[_, made]] = PbsCalls({"group_names": [role], **given}, DataLoader()).make({part: {}}, [])
    assert made.keys() - {"sources", *LEFT_TO_THE_PROOF} == written.keys() - {"part_of"}
    for option, variable in variable_names(written).items():
        if option not in ("for_role", "part_of"):
            assert re.search(rf"\b({variable}|__pbsserver_options\.{option})\b", written[option])


@pytest.mark.parametrize(
    ("role", "file"),
    [("munge", "main.yml"), ("slurmctld", "main.yml"), ("slurmd", "install.yml"), ("slurm_login", "main.yml")],
)
def test_the_packages_are_the_roles(role, file):
    written = task(role, file, "packages")
    assert {family: list(names) for family, names in ROLES[role].packages.items()} == {
        family: written[family] for family in ("debian", "redhat")
    }


def test_a_sites_packages_replace_ours_and_a_switch_leaves_them_out():
    made = calls(slurmd_packages="a,b", munge_manage_packages="no")
    assert made.packages()["debian"] == ["slurmctld", "slurm-client", "a", "b"]


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, ["munge", "slurm-client"]),
        ({"slurm_login_configless": "yes"}, ["munge", "slurm-client", "sackd"]),
        ({"slurm_config": {"AuthType": "slurm", "CredType": "slurm"}, "slurm_key": "a"}, ["slurm-client", "sackd"]),
        (
            {"slurm_login_configless": True, "group_names": ["slurm_login", "slurmd"]},
            ["munge", "slurmd", "slurm-client"],
        ),
    ],
)
def test_a_login_node_gets_munge_and_sackd_only_where_it_needs_them(variables, names):
    assert calls(**{"group_names": ["slurm_login"], **variables}).packages()["debian"] == names


def test_a_role_with_a_faulty_variable_makes_no_call_and_the_others_do():
    made = calls(slurmd_wait="soon")
    assert [name for name, _ in made.make({"munge": {}, "slurmd": {}}, [])] == ["munge"]
    assert [str(each) for each in made.findings.faults] == ["slurmd_wait: expected a whole number, got text"]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("--qos short -C 'a b'", ["--qos", "short", "-C", "a b"]),
        (["--qos=x", "-c 1"], ["--qos=x", "-c", "1"]),
        ("", []),
    ],
)
def test_the_trials_options_are_a_list_or_a_line(given, words):
    settings = calls(slurm_trial_options=given, slurm_trial="No").settings()
    assert (settings["slurm_trial_options"], settings["slurm_trial"]) == (words, False)


@pytest.mark.parametrize("given", ["--comment='a", {"qos": "short"}])
def test_other_options_are_a_fault(given):
    made = calls(slurm_trial_options=given)
    made.settings()
    assert [each.place for each in made.findings.faults] == ["slurm_trial_options"]


def test_a_list_from_hostvars_is_shared_between_hosts_unless_they_differ_in_what_it_reads(tmp_path):
    def nodes(hostvars, cpus):
        built = trusted("{{ [{'NodeName': hostvars.n1.name, 'CPUs': cpus}] }}")
        return calls(tmp_path, slurm_nodes=built, hostvars=hostvars, cpus=cpus).options["slurmd"]["nodes"]

    assert nodes({"n1": {"name": "a"}}, 1) == nodes({}, 1) == [{"NodeName": "a", "CPUs": 1}]
    assert nodes({"n1": {"name": "a"}}, 2) == [{"NodeName": "a", "CPUs": 2}]


@pytest.mark.parametrize(
    ("more", "warned"),
    [
        ({}, ["slurmd_prolog_sorce"]),
        ({"validate_ignore_variables": "other, slurmd_prolog_s*"}, []),
        ({"slurmd_prolog_source": trusted("{{ slurmd_prolog_sorce }}")}, []),
    ],
)
def test_a_misspelt_variable_is_warned_of_unless_it_is_the_sites_own(more, warned):
    made = calls(slurmd_prolog_sorce="files/prolog.d", slurm_version="24.11", **more)
    made.warn_of_misspellings()
    assert [each.place for each in made.findings.warnings] == warned
