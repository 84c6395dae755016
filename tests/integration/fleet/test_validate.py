"""batchyard.hpc.validate on copies of the example inventory. No host exists.

BATCHYARD_ANSIBLE_BIN names the directory of another ansible-core's commands.
"""

import base64
import json
import os
import re
import shutil
from textwrap import indent

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.hosts.controller import playbook
from tests.hosts.lab import REPOSITORY

PASSWORD = "open sesame"
SECRET = "hunter2"
CONFIG = "slurm_config: {ClusterName: lab, SlurmctldHost: head, %s}\nslurmd_manage_scripts: false"

#: Each is the host_vars of one more host of a group, then the place and the words of the one fault that it causes.
MISTAKES = {
    "time": (
        "slurmd",
        "slurm_partitions: [{PartitionName: a, Nodes: ALL, MaxTime: 48:00:00}]",
        "slurm_partitions[0].MaxTime",
        "in quotes",
    ),
    "range": ("slurmd", "slurm_nodes: [{NodeName: 'n[9-1]'}]", "slurm_nodes[0]", "runs backwards"),
    "stray": ("slurmctld", "slurm_partitions: [{PartitionName: a, Nodes: 'n[1-3]'}]", "slurm_partitions[0]", "n3"),
    "tres": ("slurmctld", CONFIG % "AccountingStorageTRES: gres/gpu", "slurm_config.AccountingStorageTRES", "slurmdbd"),
    "key": ("slurmd", CONFIG % "SelectTipe: select/linear", "slurm_config.SelectTipe", "did you mean SelectType?"),
    "name": (
        "slurmd",
        "slurmd_prolog_sorce: files/prolog.d",
        "slurmd_prolog_sorce",
        "did you mean slurmd_prolog_source?",
    ),
    "source": ("slurmd", "slurmd_epilog_source: files/epilogs", "slurmd_epilog_source", "found no files/epilogs"),
    "pathless": ("slurmd", "slurmd_task_prolog: task_prolog", "slurmd_task_prolog_source", "needs one path"),
    "shebang": (
        "slurmd",
        "slurmd_task_prolog_source: bare",
        "slurmd_task_prolog_source (/etc/slurm/task_prolog)",
        "no #! line",
    ),
    "bash": (
        "slurmd",
        "slurmd_task_epilog_source: broken",
        "slurmd_task_epilog_source (/etc/slurm/task_epilog)",
        "syntax error",
    ),
    "purge": ("slurmd", "slurmd_prolog: /usr/local/bin/*", "slurmd_prolog", "would remove every other file"),
    "entry": (
        "slurmctld",
        "slurmctld_scripts: [{type: prolog_slurmctld, path: p}]",
        "slurmctld_scripts[0].path",
        "absolute path",
    ),
    "spool": ("slurmd", "slurmd_spool_dir: /scratch/slurmd", "slurmd_spool_dir", "set SlurmdSpoolDir instead"),
    "configless": (
        "slurmd",
        "slurmd_configless: true\nslurm_enable_configless: false",
        "slurmd_configless",
        "hand out",
    ),
    "munge": ("slurmd", f"munge_key: {SECRET}", "munge_key", "is not base64"),
    "type": ("slurmd", f"slurmd_wait: {SECRET}", "slurmd_wait", "expected a whole number, got text"),
    "wait": ("slurmctld", "slurmctld_wait: 0", "slurmctld_wait", "expected 1 to 3600"),
    "limit": (
        "slurmd",
        "slurmd_limits: {LimitNOFILE: {hard: 1}}",
        "slurmd_limits.Service.LimitNOFILE",
        "expected a value",
    ),
    "undefined": (
        "slurmd",
        CONFIG % f"AccountingStoragePass: '{SECRET}{{{{ db }}}}'",
        "slurm_config.AccountingStoragePass",
        "'db' is undefined",
    ),
    "jinja": ("slurmd", "slurmd_options: '{{ a b }}'", "slurmd_options", "syntax error"),
    "queue": (
        "pbsserver",
        "pbsserver_attributes: {sheduling: true}",
        "pbsserver_attributes.sheduling",
        "did you mean scheduling?",
    ),
    "flavor": (
        "pbsserver",
        "pbsserver_resources: {ngpus: {type: long}}",
        "pbsserver_resources",
        "Torque has no custom",
    ),
    "filter": ("pbsserver", 'pbsserver_submitfilter: "#!/bin/bash\\nif"', "pbsserver_submitfilter", "syntax error"),
    "flag": (
        "amd_gpu",
        "amd_k8s_device_plugin_flags: {logtostderr: true, puls: 1}",
        "amd_k8s_device_plugin_flags.puls",
        "did you mean pulse?",
    ),
    "state": ("amd_gpu", "amd_k8s_device_plugin_state: absnet", "amd_k8s_device_plugin_state", "did you mean absent?"),
}


class Inventory:
    def __init__(self, directory):
        self.directory, self.groups = directory / "inventory", {}
        shutil.copytree(REPOSITORY / "playbooks/inventory", self.directory)

    def write(self, name, text):
        (self.directory / name).parent.mkdir(exist_ok=True)
        (self.directory / name).write_text(text + "\n")

    def add(self, group, host, variables="{}"):
        self.groups.setdefault(group, {"hosts": {}})["hosts"][host] = None
        self.write("more.yml", json.dumps(self.groups))
        self.write(f"host_vars/{host}.yml", variables)

    def validate(self, *options, **settings):
        return validate(sorted(self.directory.glob("*.yml")), *options, **settings)


def validate(inventories, *options, **settings):
    bin_dir = os.environ.get("BATCHYARD_ANSIBLE_BIN")
    env = {"MUNGE_KEY": base64.b64encode(bytes(64)).decode()}
    run = playbook("batchyard.hpc.validate", inventories, *options, env=env, bin_dir=bin_dir, **settings)
    assert run.ssh_calls == 0
    return run


def section(run, title):
    """Its rows, as (place, hosts, message)."""
    found = re.search(rf"^{title}:\n((?:  .*\n)+)", run.output, re.MULTILINE)
    return re.findall(r"  (.*?) on (\S+): (.*)", found.group(1)) if found else []


def vaulted(text):
    return VaultLib().encrypt(text, VaultSecret(PASSWORD.encode())).decode()


def inline(text):
    return "!vault |\n" + indent(vaulted(text), "    ")


@pytest.fixture
def inventory(tmp_path):
    return Inventory(tmp_path)


@pytest.fixture(scope="module")
def mistaken(tmp_path_factory):
    inventory = Inventory(tmp_path_factory.mktemp("mistaken"))
    inventory.write("files/bare", "echo hello")
    inventory.write("files/broken", "#!/bin/bash\nif true; then")
    for host, (group, variables, *_) in MISTAKES.items():
        inventory.add(group, host, variables)
    return inventory.validate(fails=True)


def test_the_example_validates_with_blank_survey_answers(inventory):
    answers = {"validate_pbs_flavor": "", "validate_fail_on_warnings": "true", "validate_ignore_variables": None}
    run = inventory.validate(variables=answers)
    assert "5 hosts: 0 faults, 0 warnings, 0 not checked." in run.output
    assert "Only a host can check:\n  slurmctld: " in run.output
    assert run.output.count("ok: [") == 1


@pytest.mark.parametrize("host", MISTAKES)
def test_a_typical_mistake_is_named(mistaken, host):
    *_, place, words = MISTAKES[host]
    ((named, message),) = [(named, message) for named, hosts, message in section(mistaken, "Faults") if hosts == host]
    assert named == place
    assert words in message


def test_nothing_else_is_blamed_and_no_secret_is_shown(mistaken):
    assert len(section(mistaken, "Faults")) == len(MISTAKES)
    assert SECRET not in mistaken.output


def test_a_shared_fault_is_listed_once_for_the_hosts_within_the_limit(inventory):
    for number in range(3, 31):
        inventory.add("slurmd", f"n{number}")
    inventory.write("group_vars/slurmctld.yml", "slurm_cgroup: {ConstrainCores: maybe}")
    inventory.write("group_vars/slurmd.yml", "slurm_cgroup: {ConstrainCores: maybe}")
    run = inventory.validate("--limit=head,slurmd,!n7", fails=True)
    assert [row[:2] for row in section(run, "Faults")] == [("slurm_cgroup.ConstrainCores", "head,n[1-6,8-30]")]


def test_a_template_is_rendered_once_unless_it_depends_on_the_host(inventory, tmp_path):
    shared = f"slurmd_user: \"{{{{ lookup('pipe', 'echo >> {tmp_path}/calls') }}}}\""
    inventory.write("spool.j2", "{{ spool }}")
    varying = [
        "slurmd_wait: '{{ patience }}'",
        "patience: '{{ 0 if inventory_hostname == \"n4\" else 9 }}'",
        "slurmd_spool_dir: \"{{ lookup('template', inventory_dir ~ '/spool.j2') }}\"",
        "spool: /var/spool/slurmd",
    ]
    inventory.write("group_vars/slurmd.yml", "\n".join([shared, *varying]))
    inventory.write("host_vars/n2.yml", "spool: /scratch")
    inventory.write("hosts.yml", "slurmd: {hosts: {'n[1:5]': }}")
    run = inventory.validate(fails=True)
    assert [row[:2] for row in section(run, "Faults")] == [("slurmd_spool_dir", "n2"), ("slurmd_wait", "n4")]
    assert (tmp_path / "calls").read_text() == "\n"


@pytest.mark.parametrize(
    "template",
    [
        "{{ groups['slurmd'] | map('extract', hostvars, 'slurm_node') | list }}",
        "{{ [hostvars.n1.slurm_node, hostvars.n2.slurm_node] }}",
    ],
)
def test_a_list_built_from_hostvars_is_rendered_once(inventory, tmp_path, template):
    counted = f"n1{{{{ lookup('pipe', 'echo >> {tmp_path}/calls') }}}}"
    inventory.write("host_vars/n1.yml", json.dumps({"slurm_node": {"NodeName": counted}}))
    inventory.write("host_vars/n2.yml", "slurm_node: {NodeName: n2}")
    inventory.write("group_vars/slurmd.yml", f'slurm_nodes: "{template}"')
    assert "0 faults, 0 warnings, 0 not checked" in inventory.validate("--limit=slurmd").output
    assert (tmp_path / "calls").read_text() == "\n"


def test_a_value_that_depends_on_the_host_is_rendered_for_each(inventory):
    """Each way to read a host's own variable finds the one host on which it is wrong."""
    ways = {
        "slurmd_wait": "{{ hostvars[inventory_hostname]['own'].n2 }}",
        "slurmd_canary_timeout": "{{own.n3}}",
        "slurmd_force": "{{ lookup('ansible.builtin.vars', 'own').n4 }}",
        "slurmd_canary": "{{ ''~own['n5'] }}",
    }
    inventory.write("hosts.yml", "slurmd: {hosts: {'n[1:5]': }}")
    inventory.write("group_vars/slurmd.yml", json.dumps(ways))
    good = {"n2": 9, "n3": 9, "n4": False, "n5": True}
    for host in ("n1", *good):
        inventory.write(f"host_vars/{host}.yml", json.dumps({"own": {**good, host: "wrong"}}))
    faults = section(inventory.validate(fails=True), "Faults")
    assert [row[:2] for row in faults] == list(zip(ways, good, strict=True))


def test_a_shared_list_that_needs_facts_is_not_judged_on_the_nodes(inventory):
    for host in ("n1", "n2"):
        inventory.write(f"host_vars/{host}.yml", "slurm_node: {CPUs: '{{ ansible_facts.processor_vcpus }}'}")
    shared = inventory.directory / "group_vars/all.yml"
    nodes = "{{ groups.slurmd | map('extract', hostvars, 'slurm_node') | list }}"
    shared.write_text(json.dumps({**yaml.safe_load(shared.read_text()), "slurm_nodes": nodes}))
    rows = section(inventory.validate(fails=None), "Not checked")
    assert [(place, "n[1-2]" in hosts) for place, hosts, _ in rows] == [("slurm_nodes", True)]


def test_vaults_and_facts_are_not_judged_but_the_rest_is(inventory, tmp_path):
    inventory.write("files/task_prolog", vaulted("no first line").strip())
    inventory.write("files/task_epilog", vaulted(f"#!/bin/bash\nlogin {SECRET} )").strip())
    logins = "".join(f"ansible_{name}: {inline(SECRET)}" for name in ("host", "password", "become_password"))
    variables = f"""{logins}ansible_become: true
munge_key: {inline(SECRET)}
password: {inline(SECRET)}
slurm_config: {{ClusterName: lab, SlurmctldHost: head, AccountingStoragePass: "{{{{ password }}}}"}}
slurm_nodes: [{{NodeName: n1, CPUs: "{{{{ ansible_facts.processor_vcpus }}}}"}}]
slurm_partitions: [{{PartitionName: main, Nodes: n9}}]
slurmd_manage_scripts: false"""
    inventory.write("host_vars/n1.yml", variables)
    inventory.write(
        "host_vars/n2.yml",
        "slurm_nodes: '{{ ansible_local.nodes }}'\nslurm_partitions: [{PartitionName: a, Nodes: n9}]",
    )
    run = inventory.validate("--limit=slurmd", fails=True)
    assert [row[:2] for row in section(run, "Faults")] == [("slurm_partitions[0]", "n1")]
    assert {row[:2] for row in section(run, "Not checked")} == {
        ("munge_key", "n1"),
        ("slurm_config.AccountingStoragePass", "n1"),
        ("slurm_nodes[0].CPUs", "n1"),
        ("slurm_nodes", "n2"),
        ("slurmd_task_prolog_source", "n2"),
        ("slurmd_task_epilog_source", "n2"),
    }

    (tmp_path / "password").write_text(PASSWORD)
    run = inventory.validate("--limit=slurmd", f"--vault-password-file={tmp_path}/password", fails=True)
    places = ["munge_key", "slurm_partitions[0]", "slurmd_task_prolog_source (/etc/slurm/task_prolog)"]
    assert [row[0] for row in section(run, "Faults")] == places
    assert SECRET not in run.output


def test_a_fault_hides_neither_behind_an_equal_host_nor_behind_a_similar_name(inventory, tmp_path):
    """n2 has n1's variables, and a broken script beside its own inventory."""
    inventory.write("hosts.yml", "slurmd: {hosts: {n1: }}\npbsserver: {hosts: {pbs1: }}")
    inventory.write("host_vars/pbs1.yml", "pbsserver_queues: {gpu: '{{ ansible_local.gpu }}', gpu2: {state: gone}}")
    (tmp_path / "other.yml").write_text("slurmd: {hosts: {n2: }}")
    (tmp_path / "files").mkdir()
    (tmp_path / "files/task_prolog").write_text("no first line")
    run = validate([inventory.directory / "hosts.yml", tmp_path / "other.yml"], fails=True)
    assert {row[:2] for row in section(run, "Faults")} == {
        ("slurmd_task_prolog_source (/etc/slurm/task_prolog)", "n2"),
        ("pbsserver_queues.gpu2.state", "pbs1"),
    }


def test_a_sites_own_variables_pass_and_warnings_fail_on_request(inventory):
    own = "slurm_version: 24\nslurm_node: n1\nslurm_partition: main\nslurmd_canary_partition: '{{ slurm_partition }}'"
    inventory.write("host_vars/n1.yml", own)
    inventory.add("amd_gpus", "gpu2")
    inventory.write("hosts.yml", "slurmd: {hosts: {n1: }}")
    answers = {"validate_ignore_variables": "other\nslurm_nod?", "validate_fail_on_warnings": "false"}
    run = inventory.validate(variables=answers)
    assert section(run, "Warnings") == [
        ("group amd_gpus", "gpu2", "no playbook uses this group (did you mean amd_gpu?)")
    ]
    inventory.validate(variables={**answers, "validate_fail_on_warnings": "true"}, fails=True)


def test_hosts_and_variables_that_are_out_of_place_are_warned_of(inventory):
    variables = inventory.directory / "group_vars"
    (variables / "slurmd.yml").rename(variables / "slurmctld.yml")
    (variables / "pbsserver.yml").rename(variables / "pbs_server.yml")
    inventory.write("group_vars/all.yml", (variables / "all.yml").read_text().replace("Host: head", "Host: haed"))
    inventory.add("slurmd", "n3", "slurmd_epilog_source: files/epilog.d")
    inventory.add("slurmd", "alias", "ansible_host: n2.example.org")
    run = inventory.validate(variables={"validate_ignore_variables": "slurmd_task_*"})
    assert section(run, "Warnings") == [
        ("slurmd_prolog_source", "head", "no role reads it here, and no host of the group slurmd has it"),
        ("slurm_config.SlurmctldHost", "head", "does not name this host, so slurmctld would not start"),
        ("slurm_nodes", "n3", "does not list this host, so slurmd would not start"),
    ]
    assert "group_vars/pbs_server.yml: is not read, as there is no such group (did you mean pbsserver?)" in run.output


def test_aliases_and_nodes_that_slurm_may_know_otherwise_are_not_warned_of(inventory):
    inventory.write("hosts.yml", "slurmctld: {hosts: {controller: }}\nslurmd: {hosts: {first: }}")
    for host, key in (("included", "Include: /etc/slurm/nodes.conf"), ("dynamic", "MaxNodeCount: 9")):
        inventory.add("slurmd", host, CONFIG % key)
    assert " 0 warnings" in inventory.validate().output
    inventory.add("slurmd", "n1")
    assert [row[1] for row in section(inventory.validate(), "Warnings")] == ["controller", "first"]


def test_the_stated_flavor_counts_where_the_servers_own_is_auto(inventory):
    inventory.write("group_vars/pbsserver.yml", "pbsserver_nodes: {n1: {attributes: {np: 4}}}")
    run = inventory.validate(variables={"validate_pbs_flavor": "OpenPBS"}, fails=True)
    assert [row[:2] for row in section(run, "Faults")] == [("pbsserver_nodes.n1.attributes.np", "pbs1")]


def test_an_inventory_that_is_not_there_does_not_pass(tmp_path):
    assert "None of this run's hosts" in validate([tmp_path / "absent.yml"], fails=True).output


def test_a_group_of_another_role_is_named_where_ours_is_empty(inventory):
    hosts = "slurmctld: {hosts: {head: }}\nslurmservers: {hosts: {head: }}\nslurmdbdservers: {hosts: {head: }}"
    inventory.write("hosts.yml", hosts)
    [(place, _hosts, message)] = section(inventory.validate(), "Warnings")
    assert place == "group slurmdbdservers"
    assert message.endswith("Here that is slurmdbd")


def test_a_template_left_in_a_script_is_warned_of(inventory):
    inventory.write("files/prolog.d/60-site", "#!/bin/bash\nexec {{ slurm_config_dir }}/run-parts.sh\n")
    assert "line 2 seems to hold a Jinja template" in inventory.validate().output


@pytest.mark.parametrize("play", ["site", "amd_gpu"])
def test_tags_that_select_nothing_say_so(inventory, play):
    run = playbook(f"batchyard.hpc.{play}", [inventory.directory / "hosts.yml"], "--tags", "scripts")
    assert "The tags selected no task" in run.output
    assert run.ssh_calls == 0


def test_tags_of_a_sites_own_playbook_are_not_warned_of(inventory):
    own = [{"import_playbook": "batchyard.hpc.validate", "tags": ["check"]}]
    env = {"MUNGE_KEY": base64.b64encode(bytes(64)).decode()}
    run = playbook(own, [inventory.directory / "hosts.yml"], "--tags", "check", env=env)
    assert "0 faults" in run.output
    assert "selected no task" not in run.output
