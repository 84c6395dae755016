"""`site` on the stand-in for a Red Hat system, with real dnf and rpm."""

import pytest

from tests.hosts import redhat
from tests.hosts.cluster import summary
from tests.hosts.example import Site
from tests.hosts.lab import Lab

pytestmark = pytest.mark.hosts


@pytest.fixture
def site(tmp_path):
    with Lab.create() as lab:
        for name in ("head", "n1"):
            lab.boot(name, redhat.IMAGE)
        made = Site(lab, tmp_path / "inventory", {"slurmctld": ["head"], "slurmd": ["n1"]})
        made.variables["slurm_nodes"] = [{"NodeName": "n1"}]
        made.variables["slurm_config"]["SlurmctldLogFile"] = "/var/log/slurm/slurmctld.log"
        yield made


def assert_works(site, packages):
    assert "trial job ran" in summary(site.run())
    hosts = site.lab.hosts
    assert hosts["head"].sh("timeout 60 srun -D /tmp hostname", user="alice") == "n1"
    assert {
        name: host.sh("rpm -qa --qf '%{NAME}\\n' 'slurm*' | sort").split() for name, host in hosts.items()
    } == packages
    assert hosts["head"].read("/var/log/slurm/slurmctld.log")


def test_epels_packages_get_a_user_and_lose_their_own_slurm_conf(site):
    site.variables["slurm_user_id"] = 481
    assert_works(site, {"head": ["slurm", "slurm-slurmctld"], "n1": ["slurm", "slurm-slurmd"]})
    node = site.lab.hosts["n1"]
    assert node.sh("id -u slurm; id -g slurm").split() == ["481", "481"]
    assert node.sh("sinfo -ho %P") == "main*"
    assert "--conf-server head" in node.read("/etc/sysconfig/slurmd")


def test_openhpcs_slurm_is_completed_and_not_replaced(site):
    head, node = site.lab.hosts.values()
    head.sh("cd /srv/rpms/$(uname -m); rpm -i munge-* slurm-ohpc-*")
    node.write("/etc/default/slurmd", "SLURMD_OPTIONS=-v\n")
    site.variables["slurmd_packages"] = ["slurm-slurmd-ohpc >= 23.11"]
    assert_works(site, {"head": ["slurm-ohpc", "slurm-slurmctld-ohpc"], "n1": ["slurm-ohpc", "slurm-slurmd-ohpc"]})
    assert "--conf-server head -v" in node.sh("pgrep -ax slurmd")
