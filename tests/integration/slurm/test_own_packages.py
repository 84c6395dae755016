"""Real apt, on a host with stand-ins for SchedMD's debs, which conflict with Debian's."""

import pytest

from tests.hosts import slurm
from tests.hosts.controller import playbook

pytestmark = pytest.mark.hosts

INSTALLED = "dpkg-query -W | grep slurm"
STAND_INS = """
pack() {
    mkdir -p /srv/$1/DEBIAN /srv/$1/usr/bin && install /dev/null /srv/$1/usr/bin/$3
    printf '%s\\n' "Package: $1" "Conflicts: $2" 'Version: 25.11' 'Architecture: all' 'Description: x' \\
        > /srv/$1/DEBIAN/control
    dpkg-deb --build /srv/$1 && dpkg --install /srv/$1.deb
}
pack slurm-smd slurm-wlm-basic-plugins slurm-base
pack slurm-smd-client slurm-client scontrol
pack slurm-smd-slurmd slurmd slurmd
"""


def test_schedmds_debs_stay_even_if_a_conflicting_name_is_given(lab):
    host = lab.boot("n1", slurm.BARE)
    host.sh(STAND_INS)
    before = host.sh(INSTALLED)
    install = {"ansible.builtin.import_role": {"name": "batchyard.hpc.slurmd", "tasks_from": "install"}}
    plays = [
        {"hosts": "n1", "gather_facts": False, "tasks": [install], "vars": variables}
        for variables in ({}, {"slurmd_packages": ["slurm-wlm-basic-plugins"]})
    ]
    run = playbook(plays, [lab.inventory()], fails=True)
    assert "remove is disabled" in " ".join(run.output.split())
    assert (run.output.count("PLAY [n1]"), run.changed, host.sh(INSTALLED)) == (2, 0, before)
