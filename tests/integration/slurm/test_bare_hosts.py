import pytest

from tests.hosts import slurm
from tests.hosts.cluster import summary
from tests.hosts.example import Site

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("configless", ["true", "false"])
def test_a_bare_host_is_previewed_and_left_bare(lab, tmp_path, configless):
    hosts = [lab.hosts.get(name) or lab.boot(name, slurm.BARE) for name in ("head", "n1")]
    site = Site(lab, tmp_path / "inventory", {"slurmctld": ["head"], "slurmd": ["n1"]})
    watched = ("/etc", "/var/spool", "/var/lib/dpkg/status", "/run/batchyard")
    before = [host.snapshot(*watched) for host in hosts]
    run = site.run("--check", "--diff", "-e", f"slurmd_configless={configless}")
    assert "package slurmd is missing" in summary(run)
    assert summary(run).endswith("Preview: 2 of 2 hosts would change.")
    assert "+PartitionName=main Default=YES MaxTime=48:00:00 Nodes=ALL" in run.output
    assert site.munge_key[:20] not in run.output
    assert [host.snapshot(*watched) for host in hosts] == before
