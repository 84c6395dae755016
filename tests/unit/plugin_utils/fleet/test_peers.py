import re

import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import peers, roles
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet.validation import Validation

OURS = {name for role in roles.load(DataLoader()) for name in role.specs}


@pytest.mark.parametrize(
    ("name", "kind", "ours"),
    [
        ("slurm_cgroup_config", "Faults", "slurm_cgroup"),
        ("slurm_gres_config", "Faults", "slurm_gres"),
        ("slurm_munge_key", "Faults", "munge_key"),
        ("slurm_roles", "Warnings", "slurm_login"),
        ("slurmd_service_name", "Warnings", "Nothing here"),
        ("openhpc_cluster_name", "Faults", "slurm_config.ClusterName"),
        ("openhpc_slurm_accounting_storage_port", "Faults", "slurm_config.AccountingStoragePort"),
        ("openhpc_nodegroups", "Faults", "slurm_nodes"),
    ],
)
def test_validate_names_ours_for_a_peers_variable_unless_it_is_ignored(name, kind, ours):
    def said(ignored):
        validation = Validation(DataLoader(), ignored=ignored)
        validation.add_host("login", {"group_names": ["slurm_login"], name: "x"}, [])
        return [(each, finding.message) for each, finding in validation.verdicts if finding.place == name]

    [(found, message)] = said([])
    assert (found, ours in message, said([name])) == (kind, True, [])


def test_no_variable_of_ours_is_taken_for_a_peers_and_each_that_is_named_exists():
    assert [name for name in OURS if peers.foreign(name)] == []
    named = {word for row in peers.VARIABLES.values() for word in re.findall(r"\b(?:slurm|munge)\w*_\w+", row.ours)}
    assert named - OURS <= {"slurm_login", "slurm_conf", "slurmdbd_config"}
