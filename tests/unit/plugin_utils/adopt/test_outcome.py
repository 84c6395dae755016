"""From the hosts' answers to the inventory's files."""

import base64
import copy
import json

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.plugin_utils.adopt.outcome import Outcome
from ansible_collections.batchyard.hpc.plugins.plugin_utils.adopt.reading import Reading
from ansible_collections.batchyard.hpc.plugins.plugin_utils.adopt.table import SOURCES
from ansible_collections.batchyard.hpc.plugins.plugin_utils.adopt.yaml_text import Writer
from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.calls import LOADED

SLURM, PBS = (next(each for each in SOURCES if each.title == title) for title in ("Slurm", "PBS"))
CONFIG = {"slurm_config": {"ClusterName": "lab"}}
GRES = {"slurm_gres": [{"Name": "gpu"}]}


def answer(host, config, seal=None, fetched=False, **result):
    reading = Reading(host, [{"h": "slurmctld", "n": "slurmd", "l": "slurm_login", "p": "pbsserver"}[host[0]]])
    reading.take(copy.deepcopy({"config": config, "fetched": fetched, **result}), seal)
    return json.loads(json.dumps(vars(reading)))


def outcome(directory, source=SLURM, **answers):
    made = Outcome(directory, {name: role.defaults for name, role in LOADED.items()})
    made.add(source, answers, list(answers)[:1])
    files = {str(path.relative_to(directory)): content.decode() for path, content in made.files().items()}
    return files, "\n".join(made.report([], False)["lines"])


def variables(files):
    return {name.split("/")[1][:-4]: yaml.safe_load(text) for name, text in files.items() if "_vars/" in name}


def test_the_controller_has_the_last_word_and_else_most_hosts(tmp_path):
    stale = {"slurm_config": {"ClusterName": "old"}, **GRES}
    nodes = {name: answer(name, stale) for name in ("n1", "n2")}
    files, said = outcome(tmp_path, head=answer("head", CONFIG), **nodes, login=answer("login", CONFIG))
    own = {"slurm_config": {"ClusterName": "old"}}
    assert variables(files) == {"all": {**CONFIG, **GRES}, "head": {"slurm_gres": []}, "n1": own, "n2": own}
    assert "slurm_config on n[1-2] is not as on head,login, in ClusterName" in said


def test_a_host_does_not_differ_by_what_it_fetched_or_would_not_read(tmp_path):
    head = answer("head", {**CONFIG, "slurm_files": {"job_submit.lua": "a\n", "resume": "b\n", "oci.conf": "c\n"}})
    own = answer("n1", {**CONFIG, "slurm_files": {"oci.conf": "c\n"}})
    files, _said = outcome(tmp_path, head=head, n1=own, n2=answer("n2", GRES, fetched=True))
    assert [name for name in files if not name.startswith("files/slurm/")] == ["group_vars/all.yml"]


def test_a_host_at_a_templated_default_gets_the_template_back(tmp_path):
    nodes = {name: answer(name, {**CONFIG, "slurmd_configless": False}) for name in ("n1", "n2")}
    files, _said = outcome(tmp_path, **nodes, n3=answer("n3", CONFIG))
    assert variables(files)["n3"] == {"slurmd_configless": LOADED["slurmd"].defaults["slurmd_configless"]}


SECRETS = {
    "config": {
        "slurm_config": {"JobCompPass": "hush"},
        "munge_key": "hush",
        "slurm_files": {"a": {"content": "hush", "secret": True}},
        "slurmctld_scripts": [{"path": "/p", "src": "files/p"}],
    },
    "secrets": [["slurm_config", "JobCompPass"], ["munge_key"], ["slurm_files", "a", "content"]],
    "files": {"files/p": {"content": base64.b64encode(b"hush").decode(), "secret": True}},
}


def test_without_a_vault_each_secret_is_left_out_and_named(tmp_path):
    head = answer("head", **SECRETS)
    files, said = outcome(tmp_path, head=head)
    assert variables(files) == {"all": {"slurm_config": {"JobCompPass": "{{ vault_slurm_config_jobcomppass }}"}}}
    assert (said.count("no vault password"), len(files), "hush" in str(head)) == (4, 1, False)


def test_with_one_each_is_sealed(tmp_path):
    head = answer("head", seal=lambda plain: b"sealed\n", **SECRETS)
    files, _said = outcome(tmp_path, head=head)
    assert (files["group_vars/all.yml"].count("!vault |"), files["files/p"], "hush" in str(head)) == (
        3,
        "sealed\n",
        False,
    )


def test_a_host_that_cannot_be_read_is_named_and_a_controller_ends_it(tmp_path):
    files, said = outcome(tmp_path, head=answer("head", CONFIG), n1={"lost": "timed out"})
    assert (list(files), "n1: Slurm: timed out" in said) == (["group_vars/all.yml"], True)
    files, said = outcome(tmp_path, head={"error": "no sudo"}, n1=answer("n1", CONFIG))
    assert (files, "Slurm could not be read on head" in said) == ({}, True)


@pytest.mark.parametrize(
    ("there", "written"),
    [
        ("group_vars/all/own.yml", ["group_vars/all/adopted.yml"]),
        ("group_vars/all.yaml", []),
        ("group_vars/all", []),
        ("group_vars/pbsserver.yml", ["group_vars/all.yml"]),
    ],
)
def test_no_file_is_overwritten_or_hidden_from_ansible(tmp_path, there, written):
    (tmp_path / there).parent.mkdir(parents=True)
    (tmp_path / there).write_text("ansible_user: admin\n")
    assert list(outcome(tmp_path, PBS, pbs1=answer("pbs1", {"pbsserver_flavor": "torque"}))[0]) == written


WORDS = (
    st.text()
    | st.text("a1: #'\"\\\n\t{%}-,[*\r\x85")
    | st.sampled_from(["yes", "Null", "1:30", "0755", "{{ a }}\nb\n"])
)
KEYS = st.text("ab1[]-. :", min_size=1)
VALUES = st.recursive(
    WORDS | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


@given(VALUES, st.text())
def test_ansible_reads_any_value_back_as_it_was(tmp_path_factory, value, remark):
    comment, path = {"above": [f"#{remark}"], "beside": f"#{remark}"}, tmp_path_factory.getbasetemp() / "value.yml"
    path.write_text(Writer(dict.fromkeys(("a", "a[0]", "a[0].a", "a.a"), comment), {}).text({"a": value}))
    loader = DataLoader()
    assert Templar(loader).template(loader.load_from_file(str(path), trusted_as_template=True)) == {"a": value}
