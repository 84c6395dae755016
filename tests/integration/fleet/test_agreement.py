"""For every role variable: what validate refuses, the role refuses, and both name the variable that was written.

Each value is one inventory name of the same host, on which the roles only preview.
"""

import base64
import re

import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.module_utils import hostlist
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import roles
from tests.hosts import slurm
from tests.hosts.controller import playbook

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

LOADED = {role.row.name: role for role in roles.load(DataLoader())}
CONFIG = {"ClusterName": "lab", "SlurmctldHost": "head"}
RIGHT = {
    "munge_key": base64.b64encode(bytes(64)).decode(),
    "slurm_config": CONFIG,
    # Without this only a host can tell whether the role's variables are meant for it.
    "slurmdbd_adopt": True,
    "slurm_nodes": [{"NodeName": "head"}],
    "slurm_partitions": [{"PartitionName": "main", "Nodes": "ALL"}],
    **{f"{role}_manage_packages": False for role in ("munge", "slurmctld", "slurmd", "slurm_login", "slurmdbd")},
    "slurmdbd_manage_database": False,
}
WRONG_TYPE = {"bool": "maybe", "int": "soon", "dict": [1], "list": {"a": 1}}
SCRIPTS = {
    f"slurmd_{kind}{suffix}": values
    for kind in ("prolog", "epilog", "task_prolog", "task_epilog")
    for suffix, values in (
        ("", ["/etc/slurm/{a,b}"]),
        ("_source", ["pathless", {"beside": {f"slurmd_{kind}": "/srv/script"}, "value": "nowhere"}]),
    )
}
PATTERN = {"slurmd_prolog": "/srv/prolog.d/*", "slurmd_epilog": "/srv/epilog.d/*"}
GPU = "amd_k8s_device_plugin_"
#: Values of the right type. One that is wrong only beside other variables is a mapping of ``beside`` and ``value``.
WRONG = {
    "munge_key": ["short"],
    "slurm_config": [{**CONFIG, "Prolog": "a/b"}, {**CONFIG, "SelectTipe": "select/linear"}],
    "slurm_nodes": [[{"NodeName": "head"}, {"NodeName": "n[9-1]"}]],
    "slurm_partitions": [[{"PartitionName": "main", "Nodes": "n9"}]],
    "slurm_gres": [[{"Nam": "gpu"}]],
    "slurm_cgroup": [{"ConstrainCores": "maybe"}],
    "slurm_files": [{"../topology.conf": ""}, {"job_submit.lua": {"src": "nowhere"}}],
    "slurm_key": ["short"],
    "slurm_jwt_key": ["short"],
    "slurm_prefix": ["opt"],
    "slurm_login_conf_server": [{"beside": {"slurm_login_configless": True}, "value": "a b"}],
    "slurm_login_wait": [0],
    "slurm_conf_path": ["slurm.conf"],
    "slurmctld_scripts": [[{"type": "prolog_slurmctld", "path": "p"}]],
    "slurmctld_wait": [0],
    **SCRIPTS,
    **{f"{name}_sourceselect": [{"beside": PATTERN, "value": "every"}] for name in PATTERN},
    "slurmd_keep_scripts": [{"beside": PATTERN, "value": ["[9-0]*"]}],
    "slurmd_extra_scripts": [[{"type": "prolog", "path": "/srv/p", "content": "no first line"}]],
    "slurmd_configless": [{"beside": {"slurm_enable_configless": False}, "value": True}],
    "slurmd_conf_server": ["a b"],
    "slurmd_options": ['-Z --conf "A=1"'],
    "slurmd_spool_dir": ["spool", "/elsewhere"],
    "slurmd_limits": [{"LimitNOFILE": {"hard": 1}}],
    "slurmd_wait": [-1],
    "slurmd_canary_timeout": [0],
    "slurmd_canary_wait": [-1],
    "slurmdbd_dump_dir": ["dumps"],
    "slurmdbd_wait": [0],
    "slurmdbd_config": [{"PurgeJobAftr": "1month"}],
    "slurm_accounting": [{"acounts": {}}],
    "pbsserver_attributes": [{"sheduling": True}],
    "pbsserver_extended_att": [[{"value": 1}]],
    "pbsserver_queues": [{"no such": {}}],
    "pbsserver_nodes": [{"n[9-1]": {}}],
    "pbsserver_resources": [{"a b": {}}],
    "pbsserver_quattor": [{"nonsense": 1}],
    "pbsserver_flavor": ["pro"],
    "pbsserver_pbsroot": ["spool"],
    "pbsserver_binpath": ["bin"],
    "pbsserver_server_name": ["a b"],
    "pbsserver_env": [{"A B": "1"}],
    "pbsserver_submitfilter": ["no first line"],
    "pbsserver_service": ["pbs server"],
    "pbsserver_wait": [-5],
    "pbsserver_timeout": [-5],
    "pbsserver_hooks": [{"h": {"order": 0}}, {"h": {"src": "/no/such.py"}}],
    "pbsserver_sched": [{"preempt_ordre": "R"}],
    "pbsserver_sched_config": [{"fair_share": "perhaps"}],
    "pbsserver_scheduler_service": ["a b"],
    "pbs_trial_options": ["-N 'a"],
    "pbsmom_config": [{"prologalarm": "soon"}],
    "pbsmom_resources": [{"a b": 1}],
    "pbsmom_absent_scripts": [["prolog"]],
    "pbsmom_service": ["a b"],
    "pbsclient_submitfilter": ["no first line"],
    **{f"pbsmom_{name}": ["no first line"] for name in ("prologue", "epilogue")},
    **{f"pbsmom_{name}_source": ["/no/such"] for name in ("prologue", "epilogue")},
    **{
        f"{role}_{name}": ["a b"]
        for role in ("pbsmom", "pbsclient")
        for name in ("server", "pbsroot", "binpath", "flavor")
    },
    f"{GPU}state": ["gone"],
    f"{GPU}checksum": [{"beside": {f"{GPU}src": "/bin/true"}, "value": "abc"}],
    f"{GPU}flags": [{"puls": 1}],
    f"{GPU}extra_args": [["watch", "-pulse=5"]],
    f"{GPU}expected_gpus": [0, "eight"],
    f"{GPU}wrapper_content": ["no first line"],
    f"{GPU}wait": [-1, "soon"],
    f"{GPU}device_mode": [660, 400],
    f"{GPU}device_group": ["a b"],
    f"{GPU}unit": ["plugin.timer"],
    **{GPU + name: ["relative"] for name in ("binary", "wrapper", "kubelet_dir", "sysfs_root")},
}
#: This role reads less of the site's variables.
WRONG_FOR_SLURMDBD = {
    "slurm_config": [{**CONFIG, "AccountingStoragePort": "high"}],
    "slurm_partitions": [
        {
            "beside": {
                "slurm_config": {**CONFIG, "AccountingStorageType": "accounting_storage/slurmdbd"},
                "slurm_accounting": {"qos": ["normal"], "purge": ["qos"]},
            },
            "value": [{"PartitionName": "main", "Nodes": "ALL", "QOS": "none-such"}],
        }
    ],
}
#: Any text may be right, so neither refuses one in a preview.
ONLY_A_HOST = {
    "pbs_trial_user": "nobody here",
    "pbsmom_node_name": "other",
    "slurmd_user": "nobody here",
    "slurmd_user_group": "nobody here",
    "slurmd_canary_partition": "none such",
    "slurmd_canary_account": "none such",
    "slurmd_canary_user": "nobody here",
    f"{GPU}package": "none-such",
    f"{GPU}src": {"beside": {f"{GPU}checksum": "0" * 64}, "value": "/bin/true"},
}


def cases():
    """Each as its role, its variable, all that it sets, and whether that is a fault."""
    for name, role in LOADED.items():
        yield name, "", {}, False
        wrong = {**WRONG, **WRONG_FOR_SLURMDBD} if name == "slurmdbd" else WRONG
        for variable, spec in role.specs.items():
            given = [(value, True) for value in wrong.get(variable, [])]
            given += [(WRONG_TYPE[spec["type"]], True)] if spec["type"] in WRONG_TYPE else []
            for value, is_fault in given or [(ONLY_A_HOST[variable], False)]:
                is_pair = isinstance(value, dict) and "beside" in value
                yield (
                    name,
                    variable,
                    {**value["beside"], variable: value["value"]} if is_pair else {variable: value},
                    is_fault,
                )


CASES = {
    f"{variable or role}-{number}": (role, variable, *rest) for number, (role, variable, *rest) in enumerate(cases())
}


@pytest.fixture(scope="module")
def verdicts(lab):
    """What validate and the role each say against every case."""
    lab.boot("head", slurm.INSTALLED)
    groups = {role: {"hosts": {}} for role in LOADED}
    for host, (role, _variable, given, _is_fault) in CASES.items():
        groups[role]["hosts"][host] = given
    children = {f"with_{role}": group for role, group in groups.items()}
    for role, group in groups.items():
        children.setdefault(LOADED[role].row.groups[0], {"hosts": {}})["hosts"].update(group["hosts"])
    inventory = {"all": {"vars": {**lab.inventory()["all"]["hosts"]["head"], **RIGHT}, "children": children}}
    plays = []
    for role in LOADED:
        tell = {
            "ansible.builtin.debug": {
                "msg": "REFUSED {{ inventory_hostname }} {{ ansible_failed_result.msg | b64encode }}"
            }
        }
        task = {"block": [{"ansible.builtin.import_role": {"name": f"batchyard.hpc.{role}"}}], "rescue": [tell]}
        plays.append({"hosts": f"with_{role}", "gather_facts": False, "tasks": [task]})
    as_json = {"ANSIBLE_CALLBACK_RESULT_FORMAT": "json"}
    refused = re.findall(r'REFUSED (\S+) (\S*)"', playbook(plays, [inventory], "--check", env=as_json).output)
    faults = playbook("batchyard.hpc.validate", [inventory], fails=True).output.partition("Faults:\n")[2]
    found = {}
    for place, hosts in re.findall(r"  (.*?) on (\S+): .*", re.match(r"(  .*\n)+", faults).group()):
        for host in hostlist.expand(hosts):
            found.setdefault(host, []).append(place)
    return found, {host: base64.b64decode(message).decode() for host, message in refused}


@pytest.mark.parametrize("host", CASES)
def test_validate_and_the_role_agree(verdicts, host):
    _role, variable, _given, is_fault = CASES[host]
    places, message = verdicts[0].get(host, []), verdicts[1].get(host, "")
    assert (bool(places), bool(message)) == (is_fault, is_fault), (places, message)
    if is_fault:
        assert [place for place in places if place.startswith(variable) and place in message], (places, message)
