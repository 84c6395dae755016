"""The slurmdbd role's variables, as `validate` judges them and as `site` sends them."""

import re

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.slurm_calls import SlurmCalls
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet.roles import DIRECTORY
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet.validation import FAULT, WARNING, Validation
from tools import accounting_keys

HOST = {"group_names": ["slurmdbd"], "inventory_hostname": "db", "munge_key": "a" * 64}
ON = {"slurm_config": {"AccountingStorageType": "accounting_storage/slurmdbd"}}
CAPPED = {**ON, "slurm_partitions": [{"PartitionName": "p", "QOS": "cap", "AllowAccounts": "a"}]}


@pytest.mark.parametrize(
    ("variables", "kind", "words"),
    [
        ({"slurm_accounting": {"accounts": {7: {}}}}, FAULT, "YAML made 7 of it"),
        ({"slurm_accounting": {"acounts": {}}}, FAULT, "slurm_accounting.acounts: expected one of"),
        ({"slurm_accounting": {"qos": {"a": {"MaxWall": 172800}}}}, FAULT, "slurm_accounting.qos.a.MaxWall: arrived"),
        (
            {**CAPPED, "slurm_accounting": {"accounts": ["a"]}},
            WARNING,
            "slurm_partitions[0].QOS: accounting has no QOS",
        ),
        ({**CAPPED, "slurm_accounting": {"accounts": "a", "qos": "b", "purge": "qos"}}, FAULT, "would not start"),
        ({**CAPPED, "slurm_accounting": {"qos": ["cap"]}}, WARNING, "AllowAccounts: accounting has no account a"),
        ({**ON, "slurm_accounting": {"accounts": {"a": {"QOS": "+x"}}}}, WARNING, "the QOS x does not exist"),
        ({**ON, "slurm_accounting": {"root": {"GrpTRES": "gres/gpu=1"}}}, WARNING, "StorageTRES lacks gres/gpu"),
        ({"slurm_config": {"ClusterName": "x"}, "slurm_accounting": {"qos": "a"}}, WARNING, "Slurm ignores accounting"),
        ({"slurmdbd_config": {"StorageHost": "db"}}, WARNING, "slurmdbd_config.StorageHost: must be localhost"),
        ({"slurmdbd_config": {"StorageHost": "db"}, "slurmdbd_adopt": True}, FAULT, "slurmdbd_manage_database is true"),
    ],
)
def test_validate(variables, kind, words):
    validation = Validation(DataLoader())
    validation.add_host("db", {**HOST, **variables}, [])
    [(found, finding)] = validation.verdicts
    assert (found, words in str(finding)) == (kind, True), finding


def task(file, module):
    tasks = yaml.safe_load((DIRECTORY / "slurmdbd/tasks" / file).read_text())
    return [each[f"batchyard.hpc.{module}"] for each in tasks if f"batchyard.hpc.{module}" in each]


def test_site_makes_the_calls_of_the_roles_tasks():
    declared = {"cluster": "c", "qos": "a", "root": {"MaxJobs": 1}, "accounts": "b", "users": {"u": {}}}
    calls = SlurmCalls({**HOST, "slurm_accounting": declared}, DataLoader())
    made = dict(calls.make({"slurmdbd": {}, "accounting": {}}, []))
    [service], [accounting] = task("main.yml", "slurmdbd_service"), task("accounting.yml", "slurm_accounting")
    assert (made["slurmdbd"].keys(), made["accounting"].keys() - {"delete"}) == (service.keys(), accounting.keys())
    for option, template in {**service, **accounting}.items():
        names = rf"{{{{ (slurmdbd_|slurm_accounting\.|slurm_conf_|slurm_)?{option}\b.*"
        assert option == "for_role" or re.fullmatch(names, template)
    _user, slurm, server = task("main.yml", "packages")
    assert calls.packages() == {family: ["munge", *slurm[family], *server["names"]] for family in ("debian", "redhat")}


def test_the_guide_has_the_current_keys():
    assert accounting_keys.PAGE.read_text() == accounting_keys.render(), "run `make docs`"


def test_with_no_accounting_there_is_no_call():
    assert SlurmCalls(HOST, DataLoader()).make({"accounting": {}, "accounting_tres": {}}, []) == []
