"""What a working controller and its configless node refuse, before either has changed."""

import pytest

from tests.integration.slurm.service_cluster import WATCHED, boot, converge, ok, pid, runs_jobs, site

pytestmark = pytest.mark.hosts


@pytest.fixture(scope="module")
def cluster(lab):
    head, node = boot(lab)
    converge(head, node)
    return head, node


def sized(config=None, gres=None, **fields):
    return {**site(config), "nodes": [{"NodeName": "n1", **fields}], "gres": gres}


def test_the_controller_names_all_its_faults_and_writes_nothing(cluster):
    head, _node = cluster
    before = head.snapshot(*WATCHED), pid(head, "slurmctld")
    config = {
        "JobSubmitPlugins": "lua",
        "CliFilterPlugins": "lua",
        "TopologyPlugin": "topology/tree",
        "AccountingStorageType": "accounting_storage/filetxt",
        "AccountingStorageTRES": "gres/gpu",
        "ClusterName": "other",
    }
    options = sized({**config, "GresTypes": "gpu"}, [{"Name": "gpu", "File": "/dev/null"}], Gres="gpu:4")
    lines = head.module("slurmctld_service", options)["msg"].splitlines()[1:]
    assert {line.partition(":")[0] for line in lines} == {"slurm_nodes[0]", *(f"slurm_config.{key}" for key in config)}
    assert (head.snapshot(*WATCHED), pid(head, "slurmctld")) == before


def test_a_configless_nodes_preview_finds_what_only_it_can_see(cluster):
    _head, node = cluster
    config = {"GresTypes": "gpu", "MpiDefault": "pmix_v3", "SlurmdUser": "alice"}
    gres = [{"Name": "gpu", "File": "/dev/nvidia0"}]
    options = sized(config, gres, Gres="gpu:1", CPUs=4096, RealMemory=99000000, TmpDisk=99000000)
    result = node.module("slurmd_service", options, check=True)
    said = "\n".join([result["msg"], *result["warnings"]])
    for text in (
        "CPUs is",
        "RealMemory is",
        "TmpDisk is",
        "/dev/nvidia0 is not",
        "no mpi/pmix_v3",
        "SlurmdUser: is alice",
    ):
        assert text in said


def test_right_values_pass_on_both(cluster):
    head, node = cluster
    options = sized({"GresTypes": "gpu"}, [{"Name": "gpu", "File": "/dev/null"}], Gres="gpu:1", TmpDisk=1)
    assert ok(head.module("slurmctld_service", options, check=True))["warnings"] == []
    assert ok(node.module("slurmd_service", options, check=True))["warnings"] == []


@pytest.mark.soak
def test_a_configless_node_takes_its_second_files_from_the_controller(cluster):
    head, node = cluster
    functions = ("setup_defaults", "pre_submit", "post_submit")
    head.write(
        "/etc/slurm/cli_filter.lua", "".join(f"function slurm_cli_{name}() return 0 end\n" for name in functions)
    )
    head.write("/etc/slurm/topology.conf", "SwitchName=s0 Nodes=n1\n")
    converge(head, node, {"CliFilterPlugins": "lua", "TopologyPlugin": "topology/tree"})
    assert runs_jobs(head, node)
    assert node.sh("timeout 60 srun hostname", user="alice") == "n1"
