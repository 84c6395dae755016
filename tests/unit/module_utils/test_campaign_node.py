"""Whether the machine that Ansible has reached is the node that the scheduler has emptied."""

import os
import socket

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import campaign_node, runtime
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError


@pytest.fixture(autouse=True)
def on_n1(monkeypatch):
    """The machine is n1, and also has the address of n1-ib."""

    def resolve(name, port, **_options):
        if name != "n1-ib":
            raise socket.gaierror(name)
        return [(socket.AF_INET, socket.SOCK_DGRAM, 0, "", ("127.0.0.1", port))]

    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", "n1.example.org", "", "", "")))
    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.mark.parametrize("names", [["n1"], ["N1.cluster"], ["gpu7", "n1"], ["gpu7", "n1-ib"]])
def test_a_node_is_known_by_its_name_or_its_address(names):
    assert campaign_node.arrive({"names": names, "control_node": "another"}) == {}


def test_another_machine_than_the_emptied_node_gets_no_work():
    with pytest.raises(HpcError, match="leads to n1, which is not the scheduler's node n2"):
        campaign_node.arrive({"names": ["n2", "n2-ib"], "control_node": "another"})


def test_the_machine_that_runs_ansible_gets_no_work():
    with pytest.raises(HpcError, match="the machine that runs Ansible"):
        campaign_node.arrive({"names": ["n1"], "control_node": runtime.boot_id()})
