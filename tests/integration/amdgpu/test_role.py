"""The role and its playbook, beyond the molecule scenario. BATCHYARD_ANSIBLE_BIN names another ansible-core."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

from tests.hosts.controller import playbook
from tests.hosts.host import wait_for
from tests.standins import amdgpu
from tests.standins.amdgpu.node import BINARY, STANDINS, TWO_GPUS, WRAPPER, Node

pytestmark = pytest.mark.hosts

STANDIN = Path(amdgpu.__file__).with_name("amd-k8s-device-plugin")
CHECKSUM = hashlib.sha256(STANDIN.read_bytes()).hexdigest()


@pytest.fixture(scope="module")
def nodes(lab):
    return [Node(lab, f"gpu{number}") for number in (1, 2, 3)]


def deploy(lab, *options, first=(), fails=False, **settings):
    settings = {"sysfs_root": "/srv/sys", **settings}
    variables = {f"amd_k8s_device_plugin_{name}": value for name, value in settings.items()}
    inventories = [*first, lab.inventory({"amd_gpu": list(lab.hosts)})]
    core = os.environ.get("BATCHYARD_ANSIBLE_BIN")
    return playbook("batchyard.hpc.amd_gpu", inventories, *options, variables=variables, fails=fails, bin_dir=core)


def test_a_bare_host_can_be_previewed(lab, nodes):
    before = nodes[2].snapshot()
    answers = {
        "expected_gpus": "",
        "wait": "",
        "src": None,
        "device_group": "gpu",
        "restart": "false",
        "sysfs_root": "/srv/none",
    }
    run = deploy(lab, "--check", "--diff", "--limit=gpu3", **answers)
    assert run.changed == 3
    assert f"+ExecStart={WRAPPER} -logtostderr=true -stderrthreshold=INFO -v=5" in run.output
    assert nodes[2].snapshot() == before


def test_a_roll_out_stops_at_the_first_batch_that_fails(lab, nodes, tmp_path):
    """The binary lies beside the inventory. The second host has lost a GPU, and the third is in the next batch."""
    shutil.copy(STANDIN, tmp_path / "plugin")
    (tmp_path / "hosts.ini").write_text("[amd_gpu]\ngpu[1:3]\n[amd_gpu:vars]\namd_gpu_batches='2, 1'\n")
    nodes[1].set_gpus("plain")
    untouched = nodes[2].snapshot()
    settings = {"src": "plugin", "checksum": CHECKSUM, "libraries": [], "expected_gpus": "2", "load_driver": "false"}
    run = deploy(lab, first=[tmp_path / "hosts.ini"], fails=True, **settings)
    assert {host: counts["failed"] for host, counts in run.recap.items()} == {"gpu1": 0, "gpu2": 1}
    assert "expected 2, but this host has 1" in run.output
    assert (nodes[1].host.exists(BINARY), nodes[2].snapshot()) == (False, untouched)
    assert not nodes[0].host.exists("/etc/modules-load.d/amd-k8s-device-plugin.conf")


def test_a_downloaded_binary_is_installed_and_removed(lab, nodes):
    node = nodes[2]
    node.host.run(f"mkdir -p /etc/udev/rules.d; systemd-run python3 -m http.server -b 127.0.0.1 -d {STANDINS} 8000")
    wait_for(lambda: ":8000" in node.host.sh("ss -ltn"), "the web server")
    bare = node.snapshot()
    settings = {"src": f"http://127.0.0.1:8000/{STANDIN.name}", "checksum": f"sha256:{CHECKSUM}", "libraries": []}
    run = deploy(lab, "--limit=gpu3", device_group="render", device_mode=0o660, **settings)
    assert f"gid of /dev/kfd: {node.host.sh('getent group render').split(':')[2]}" in run.output
    assert node.devices(2) == TWO_GPUS
    deploy(lab, "--limit=gpu3", state="absent", **settings)
    assert (node.snapshot(), node.devices(0)) == (bare, {})


@pytest.mark.soak
@pytest.mark.parametrize("named", [{}, {"package": "", "rocm_tools": "rocminfo, amd-k8s-device-plugin\r\nrocm-smi"}])
def test_a_package_is_removed_with_all_that_was_added_to_it(lab, nodes, named):
    node = nodes[2]
    bare = node.snapshot()
    node.host.run("dpkg -i /srv/packages/plugin.deb")
    assert node.plugin()["allocatable"] == {"amd.com/gpu": 2}
    deploy(lab, "--limit=gpu3", state="absent", **named)
    assert (node.snapshot(), node.devices(0)) == (bare, {})
