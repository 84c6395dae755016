"""batchyard.hpc.site when it has nothing to do. No host exists."""

import os

import pytest

from tests.hosts.controller import playbook


@pytest.mark.parametrize("inventory", ["absent.yml", {"compute": {"hosts": {"n1": None}}, "slurmd": {}}])
def test_an_inventory_with_none_of_our_hosts_does_not_pass(inventory):
    run = playbook("batchyard.hpc.site", [inventory], fails=True, bin_dir=os.environ.get("BATCHYARD_ANSIBLE_BIN"))
    assert "No host is in any of the groups" in run.output
