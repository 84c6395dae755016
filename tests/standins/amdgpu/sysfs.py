"""A synthetic sysfs of AMD GPUs. Usage: python3 -m tests.standins.amdgpu.sysfs ROOT [MODE...], a mode for each card.

A mode is ``plain`` for a card without partitions, or such as ``cpx_nps1``. The stand-in plugin does not
search the tree: it reads from ``devices.json`` the devices that ``build`` returns.
"""

import json
import shutil
import sys
from pathlib import Path

PARTITIONS = {"plain": 1, "spx": 1, "dpx": 2, "qpx": 4, "cpx": 8}
DRIVER = "module/amdgpu/drivers/pci:amdgpu"
NODES = "class/kfd/kfd/topology/nodes"
PROPERTIES = """cpu_cores_count {cores}
simd_count {simds}
gfx_target_version {version}
location_id {location}
domain 0
drm_render_minor {minor}
"""


def build(root, modes, separator="_"):
    """Replace what is under the root, and return ``{device ID: mode}``."""
    root = Path(root)
    for top in ("module", "class", "devices"):
        shutil.rmtree(root / top, ignore_errors=True)
    _write(root / DRIVER / "new_id", "")
    _write(root / NODES / "0/properties", PROPERTIES.format(cores=64, simds=0, version=0, location=0, minor=0))
    devices = {}
    for card, mode in enumerate(modes):
        devices.update(_card(root, card, mode, len(devices) + 1, separator))
    _write(root / "module/amdgpu/initstate", "live\n")
    _write(root / "devices.json", json.dumps(devices))
    return devices


def _card(root, card, mode, first_node, separator):
    bus = 0x10 + card
    address = root / DRIVER / f"0000:{bus:02x}:00.0"
    _write(address / "numa_node", f"{card % 2}\n")
    compute, _, memory = mode.partition("_")
    paths = [address]
    if memory:
        _write(address / "current_compute_partition", f"{compute.upper()}\n")
        _write(address / "current_memory_partition", f"{memory.upper()}\n")
        # The driver makes all seven, whatever the mode.
        paths += [root / f"devices/platform/amdgpu_xcp{separator}{card * 7 + number}" for number in range(7)]
    for number, path in enumerate(paths):
        minor = 128 + card * 8 + number
        (path / f"drm/card{minor - 128}").mkdir(parents=True)
        (path / f"drm/renderD{minor}").mkdir()
        if number < PARTITIONS[compute]:
            text = PROPERTIES.format(cores=0, simds=304, version=90402, location=(bus << 8) + number, minor=minor)
            _write(root / NODES / f"{first_node + number}/properties", text)
    return {path.name: mode for path in paths[: PARTITIONS[compute]]}


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


if __name__ == "__main__":
    build(sys.argv[1], sys.argv[2:])
