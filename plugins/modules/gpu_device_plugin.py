# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: gpu_device_plugin
short_description: Run AMD's Kubernetes device plugin, proven registered with the kubelet
version_added: 1.0.0
description:
  - Installs a wrapper for AMD's device plugin and a systemd drop-in that starts it with your flags, and keeps the
    service enabled and running. It writes a unit if there is none.
  - It finds the GPUs and their partitions in sysfs as the plugin does, and succeeds only when the kubelet's
    pod-resources API reports exactly those. That needs Kubernetes 1.23 or later.
  - A plugin that runs but is not registered is restarted. A change after which it does not register is undone.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
options:
  flags:
    description:
      - The plugin's flags, such as C(pulse) and C(resource_naming_strategy). They replace the default ones.
      - Values are checked by type, and names against what the binary lists. A null value leaves the flag out.
    type: dict
    default: {logtostderr: true, stderrthreshold: INFO, v: 5}
  extra_args:
    description:
      - Arguments to put after O(flags), one in each item, checked in the same way.
      - A bare word is refused before a flag, which the plugin would then ignore. After the last flag it is allowed
        only with O(wrapper_content).
    type: list
    elements: str
    default: []
  expected_gpus:
    description: Refuse a host that has another number of devices. Each partition counts as one, as for the kubelet.
    type: int
  unit:
    description: The service's name. The drop-in is C(amd-k8s-device-plugin-wrapper.conf) in its directory.
    type: str
    default: amd-k8s-device-plugin
  binary:
    description: The plugin's path.
    type: path
    default: /usr/bin/amd-k8s-device-plugin
  binary_src:
    description:
      - An executable file on the host to install as O(binary), so that an upgrade that fails is undone too.
      - It needs O(checksum). With O(state=absent), any value means that O(binary) is to be removed.
    type: path
  checksum:
    description: The SHA-256 of O(binary_src). It may start with C(sha256:).
    type: str
  wrapper:
    description: The wrapper's path.
    type: path
    default: /usr/bin/amd-k8s-device-plugin.wrapper
  wrapper_content:
    description:
      - The text of a wrapper of your own. It gets the flags as its arguments, and should end by executing the plugin.
      - The default one first waits for the driver and for the kubelet's socket.
    type: str
  state:
    description:
      - V(absent) removes the wrapper and the drop-in. A package's unit goes back to its own command, and a unit that
        this module wrote is stopped and removed.
    type: str
    choices: [present, absent]
    default: present
  restart:
    description:
      - Restart a running plugin when it is out of date or not registered. Pods keep their GPUs through a restart.
      - If V(false), a running plugin is left alone until a later run, and the task fails if devices are not registered.
    type: bool
    default: true
  wait:
    description:
      - Seconds to wait for the kubelet to answer, and then for it to report the devices. At most 3600.
      - V(0) does not ask the kubelet and so proves nothing. It is for a node that has no kubelet or driver yet.
    type: int
    default: 60
  kubelet_dir:
    description: The kubelet's root directory, which holds C(pod-resources/kubelet.sock).
    type: path
    default: /var/lib/kubelet
  sysfs_root:
    description: Where sysfs is mounted.
    type: path
    default: /sys
seealso:
  - module: batchyard.hpc.gpu_driver
  - module: batchyard.hpc.systemd_override
"""

EXAMPLES = r"""
- name: Offer eight GPUs, with a health check every ten seconds
  batchyard.hpc.gpu_device_plugin:
    flags: {logtostderr: true, pulse: 10}
    expected_gpus: 8

- name: Name the resources by partition mode, such as amd.com/cpx_nps1
  batchyard.hpc.gpu_device_plugin:
    flags: {logtostderr: true, resource_naming_strategy: mixed}

- name: Prepare a node that joins the cluster later
  batchyard.hpc.gpu_device_plugin:
    wait: 0
"""

RETURN = r"""
gpus:
  description: The devices in sysfs that the plugin offers.
  returned: success, unless O(state=absent)
  type: list
  elements: dict
  contains:
    id:
      description: The kubelet's name for it, a PCI address or C(amdgpu_xcp_N).
      type: str
    partition:
      description: Its compute and memory mode, such as V(cpx_nps1). Empty for a GPU that has no partitions.
      type: str
    numa_node:
      description: Its NUMA node.
      type: int
    render_node:
      description: Its name in C(/dev/dri).
      type: str
allocatable:
  description: The number of healthy devices of each resource, from the kubelet. Null if it was not asked.
  returned: success, unless O(state=absent)
  type: dict
  sample: {amd.com/gpu: 8}
restarted:
  description: Whether a running plugin was restarted.
  returned: success
  type: bool
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.amdgpu import plugin
from ..module_utils.amdgpu.declaration import ARGUMENTS


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), plugin.plan)


if __name__ == "__main__":
    main()
