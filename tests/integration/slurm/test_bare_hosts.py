import pytest

from tests.hosts import slurm
from tests.hosts.example import Site

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("configless", ["true", "false"])
def test_a_bare_host_is_previewed_and_left_bare(lab, tmp_path, configless):
    hosts = [lab.hosts.get(name) or lab.boot(name, slurm.BARE) for name in ("head", "n1")]
    site = Site(lab, tmp_path / "inventory", {"slurmctld": ["head"], "slurmd": ["n1"]})
    watched = ("/etc", "/var/spool", "/var/lib/dpkg/status", "/run/batchyard")
    before = [host.snapshot(*watched) for host in hosts]
    run = site.run("--check", "--diff", "-e", f"slurmd_configless={configless}")
    assert {name: counts["changed"] for name, counts in run.recap.items()} == {"head": 4, "n1": 5}
    assert "+PartitionName=main Nodes=ALL Default=YES MaxTime=48:00:00" in run.output
    assert site.munge_key[:20] not in run.output
    assert [host.snapshot(*watched) for host in hosts] == before
