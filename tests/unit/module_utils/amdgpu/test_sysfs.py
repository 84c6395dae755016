import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.amdgpu import sysfs
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from tests.standins.amdgpu.sysfs import DRIVER, NODES, build

FIRST = f"{DRIVER}/0000:10:00.0"


def ids(root):
    return sorted(gpu.id for gpu in sysfs.discover(str(root)))


@pytest.mark.parametrize(
    ("modes", "strategy", "counts"),
    [
        ([], "single", {}),
        (["plain"] * 8, "single", {"gpu": 8}),
        (["plain"] * 2, "mixed", {"gpu": 2}),
        (["cpx_nps1"] * 8, "single", {"gpu": 64}),
        (["cpx_nps4"] * 8, "mixed", {"cpx_nps4": 64}),
        (["spx_nps1", "dpx_nps1"], "mixed", {"spx_nps1": 1, "dpx_nps1": 2}),
        (["plain", "dpx_nps1"], "single", {"gpu": 3}),
        (["plain", "dpx_nps1"], "mixed", {"dpx_nps1": 3}),
        (["plain", "spx_nps1", "qpx_nps1"], "mixed", {"spx_nps1": 1, "qpx_nps1": 4}),
    ],
)
def test_resources_are_named_and_counted_as_the_plugin_does(tmp_path, modes, strategy, counts):
    made = build(tmp_path, modes)
    assert ids(tmp_path) == sorted(made)
    resources = sysfs.resources(sysfs.discover(str(tmp_path)), strategy)
    assert {name: len(devices) for name, devices in resources.items()} == {f"amd.com/{k}": v for k, v in counts.items()}


def test_unlike_modes_are_refused_under_single(tmp_path):
    build(tmp_path, ["spx_nps1", "cpx_nps1"])
    with pytest.raises(HpcError, match=r"cpx_nps1, spx_nps1.*mixed"):
        sysfs.resources(sysfs.discover(str(tmp_path)), "single")


def test_a_partition_has_its_cards_mode_and_numa_node(tmp_path):
    build(tmp_path, ["spx_nps1", "dpx_nps2"])
    assert sysfs.discover(str(tmp_path))[-1] == sysfs.Gpu("amdgpu_xcp_7", "dpx_nps2", 1, "renderD137")


@pytest.mark.parametrize(
    ("path", "text", "left"),
    [
        (f"{FIRST}/numa_node", None, []),
        (f"{FIRST}/numa_node", "many\n", []),
        (f"{FIRST}/numa_node", "-1\n", ["0000:10:00.0"]),
        (f"{FIRST}/current_memory_partition", None, ["0000:10:00.0"]),
        (f"{NODES}/2/properties", None, ["0000:10:00.0"]),
        (f"{NODES}/2/properties", "location_id 4097\ndomain 1\ndrm_render_minor 129\n", ["0000:10:00.0"]),
    ],
)
def test_what_the_plugin_passes_over_is_not_counted(tmp_path, path, text, left):
    assert len(build(tmp_path, ["dpx_nps1"])) == 2
    (tmp_path / path).unlink()
    if text:
        (tmp_path / path).write_text(text)
    assert ids(tmp_path) == left


def test_a_missing_driver_is_named_by_its_path(tmp_path):
    root = tmp_path / "sys[0]"
    assert f"{root}/module/amdgpu" in sysfs.driver_problem(str(root))
    build(root, ["plain"])
    assert sysfs.driver_problem(str(root)) is None
    assert ids(root) == ["0000:10:00.0"]
    (root / "class/kfd").rename(root / "gone")
    assert f"{root}/class/kfd" in sysfs.driver_problem(str(root))
