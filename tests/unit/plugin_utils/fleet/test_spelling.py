import pytest
import yaml

from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import roles
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet.spelling import Misspelling, misspelling

KNOWN = [
    name for role in roles.ROLES for name in yaml.safe_load((roles.DIRECTORY / role / "defaults/main.yml").read_text())
] + ["amd_gpu_batches"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("slurmd_prolog_src", "slurmd_prolog_source"),
        ("slurmd_prologue_source", "slurmd_prolog_source"),
        ("slurm_partition", "slurm_partitions"),
        ("slurm_conf", "slurm_config"),
        ("slrum_config", "slurm_config"),
        ("slurmd_config", "slurm_config"),
        ("Slurm_Nodes", "slurm_nodes"),
        ("munge-key", "munge_key"),
        ("munge_kye", "munge_key"),
        ("slurmctl_wait", "slurmctld_wait"),
        ("pbs_server_queues", "pbsserver_queues"),
        ("pbsserver_flavour", "pbsserver_flavor"),
        ("pbsserver_purge_node", "pbsserver_purge_nodes"),
        ("amd_k8s_device_plugin_expected_gpu", "amd_k8s_device_plugin_expected_gpus"),
        ("amd_k8s_plugin_flags", "amd_k8s_device_plugin_flags"),
    ],
)
def test_a_misspelling_gets_the_right_name(typed, meant):
    assert misspelling(typed, KNOWN) == Misspelling(meant, is_certain=True)


def test_the_shared_prefix_in_place_of_the_roles_is_only_suspect():
    assert misspelling("slurm_prolog_source", KNOWN) == Misspelling("slurmd_prolog_source", is_certain=False)


def test_a_name_that_another_slurmdbd_role_may_read_is_only_suspect():
    assert misspelling("slurmdbd_package", KNOWN) == Misspelling("slurmdbd_packages", is_certain=False)


OWN = """slurm_version slurm_user slurm_packages slurm_config_dir slurm_cluster_name slurm_roles slurm_nodelist
slurmdbd_user slurmdbd_port slurmrestd_options slurmctld_user slurmctld_port slurmd_port slurmd_exporter_port
munge_uid munge_key_file vault_munge_key vault_pbsserver_env my_amd_k8s_device_plugin_flags pbs_queues pbs_version
amd_k8s_device_plugin_version ansible_user nfs_packages _slurm_config config validate_pbs_flavor
drift_fail amd_gpu_count"""


@pytest.mark.parametrize("name", OWN.split())
def test_a_sites_own_variable_raises_no_alarm(name):
    assert misspelling(name, KNOWN) is None
