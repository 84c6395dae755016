# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finding GPUs and their partitions in sysfs by the plugin's own rules, and the resources that it makes of them."""

import glob
import os
import re
from typing import Dict, List, NamedTuple, Optional

from ..errors import HpcError

KFD = "class/kfd"
DRIVER = "module/amdgpu/drivers/pci:amdgpu"
PCI_ADDRESS = "[0-9a-fA-F]" * 4 + ":*"
NAMESPACE = "amd.com/"

#: Device IDs, sorted, by resource name.
Resources = Dict[str, List[str]]


class Gpu(NamedTuple):
    """A card, or one of its further partitions. ``partition`` is a mode such as ``cpx_nps1``, or empty."""

    id: str
    partition: str
    numa_node: int
    render_node: str


def driver_problem(root: str) -> Optional[str]:
    """Say why the plugin would find nothing to look at, if so."""
    for name in (DRIVER, KFD):
        path = os.path.join(root, name)
        if not os.path.isdir(path):
            return f"the amdgpu driver is not loaded: there is no {path}"
    return None


def discover(root: str) -> List[Gpu]:
    """List what the plugin would offer: the cards, then their further partitions."""
    cards = []
    for path in _matches(root, f"{DRIVER}/{PCI_ADDRESS}"):
        numa_node = _text(path, "numa_node")
        if re.fullmatch(r"-?[0-9]+", numa_node):
            modes = [_text(path, f"current_{kind}_partition").lower() for kind in ("compute", "memory")]
            partition = "_".join(modes) if all(modes) else ""
            cards.append(Gpu(os.path.basename(path), partition, int(numa_node), _render_node(path)))
    return cards + _partitions(root, cards)


def _partitions(root: str, cards: List[Gpu]) -> List[Gpu]:
    """The driver makes more xcp entries than are in use. Those count that KFD places on a partitioned card.

    Some drivers name them amdgpu_xcp.N. A plugin that looks only for amdgpu_xcp_N then offers too few.
    """
    slots = _slots(root)
    # The plugin takes NUMA node -1 for "no parent found", and so passes over the partitions of such a card.
    parents = {slots.get(card.render_node): card for card in cards if card.partition and card.numa_node != -1}
    found = []
    for path in _matches(root, "devices/platform/amdgpu_xcp[._]*"):
        node = _render_node(path)
        if node in slots and slots[node] in parents:
            found.append(parents[slots[node]]._replace(id=os.path.basename(path), render_node=node))
    return found


def _slots(root: str) -> Dict[str, str]:
    """Map each render node of KFD's topology to its PCI slot. A card's partitions differ in the lowest three bits."""
    slots = {}
    for path in _matches(root, f"{KFD}/kfd/topology/nodes/*"):
        values = dict(re.findall(r"^(\w+) ([0-9]+)$", _text(path, "properties"), re.MULTILINE))
        if {"drm_render_minor", "domain", "location_id"} <= set(values) and values.get("simd_count") != "0":
            slots[f"renderD{values['drm_render_minor']}"] = f"{values['domain']}:{int(values['location_id']) >> 3}"
    return slots


def unseen(root: str, gpus: List[Gpu]) -> List[str]:
    """The render nodes of the devices that KFD has, but that the plugin's rules do not find."""
    return sorted(set(_slots(root)) - {gpu.render_node for gpu in gpus})


def resources(gpus: List[Gpu], strategy: str) -> Resources:
    """What the kubelet reports once the plugin has registered these devices."""
    modes = sorted({gpu.partition for gpu in gpus if gpu.partition})
    if len(modes) > 1 and strategy == "single":
        raise HpcError(
            f"the GPUs are in unlike partition modes ({', '.join(modes)}), on which the plugin exits "
            "unless resource_naming_strategy is mixed"
        )
    if len(modes) > 1:
        return {NAMESPACE + mode: sorted(gpu.id for gpu in gpus if gpu.partition == mode) for mode in modes}
    name = modes[0] if modes and strategy == "mixed" else "gpu"
    return {NAMESPACE + name: sorted(gpu.id for gpu in gpus)} if gpus else {}


def _matches(root: str, pattern: str) -> List[str]:
    return sorted(glob.glob(os.path.join(glob.escape(root), pattern)))


def _render_node(device: str) -> str:
    return next((os.path.basename(path) for path in _matches(device, "drm/renderD*")), "")


def _text(directory: str, name: str) -> str:
    """An attribute's value. As for the plugin, one that cannot be read is one that is not there."""
    try:
        with open(os.path.join(directory, name), encoding="ascii", errors="replace") as handle:
            return handle.read().strip()
    except OSError:
        return ""
