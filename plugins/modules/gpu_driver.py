# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: gpu_driver
short_description: Load the amdgpu driver, and set who may open its device nodes
version_added: 1.0.0
description:
  - Loads C(amdgpu) now and at every boot, and sets the mode and group of C(/dev/kfd) and of the render nodes of AMD
    GPUs, at once and through a udev rule. A container gets these nodes with the mode and group that the host has.
  - It does not install the driver, and never unloads it.
  - Where systemd is not running, as in an image build, it only writes the files that act at boot.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
options:
  load:
    description: Load the driver now and at boot. A blacklist prevents the second, and gets a warning.
    type: bool
    default: true
  device_mode:
    description:
      - The nodes' mode, such as V("0660"), or V("0666") to let every user and container in.
      - If not given, the distribution's own rule decides.
    type: raw
  device_group:
    description:
      - The nodes' group, by name or number. If not given, the distribution's own rule decides.
      - Give a group from LDAP by number, because udev looks names up before the network is there.
    type: str
  state:
    description: V(absent) removes the rule and the loading at boot. The nodes keep their access until the next boot.
    type: str
    choices: [present, absent]
    default: present
  sysfs_root:
    description: Where sysfs is mounted.
    type: path
    default: /sys
seealso:
  - module: batchyard.hpc.gpu_device_plugin
"""

EXAMPLES = r"""
- name: Let the group render use the GPUs
  batchyard.hpc.gpu_driver:
    device_mode: "0660"
    device_group: render
  register: driver

- name: Show what a pod that is not root needs in supplementalGroups
  ansible.builtin.debug:
    var: driver.gid
"""

RETURN = r"""
gid:
  description: The number of O(device_group), or else of the group of C(/dev/kfd). Null while that does not exist.
  returned: success
  type: int
  sample: 110
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.amdgpu import driver

ARGUMENTS = {
    **entry.FOR_ROLE,
    "load": {"type": "bool", "default": True},
    "device_mode": {"type": "raw"},
    "device_group": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "sysfs_root": {"type": "path", "default": "/sys"},
}


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), driver.plan)


if __name__ == "__main__":
    main()
