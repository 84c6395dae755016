# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_info
short_description: Read a Torque or OpenPBS server as variables of the pbsserver role
version_added: 1.0.0
description:
  - The variables apply to this server with no change, and build the same server from an empty one.
  - Nodes with the same settings come back as ranges. Defaults, read-only attributes and reservations are left out.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change.info
  - batchyard.hpc.pbs
"""

EXAMPLES = r"""
- name: Read the server
  batchyard.hpc.pbs_info:
  register: pbs

- name: Save it as inventory variables
  ansible.builtin.copy:
    content: "{{ pbs.config | to_nice_yaml }}"
    dest: "{{ inventory_dir }}/group_vars/pbsserver.yml"
    mode: "0644"
  delegate_to: localhost
  become: false
"""

RETURN = r"""
flavor:
  description: V(torque) or V(openpbs).
  returned: success
  type: str
config:
  description:
    - C(pbsserver_flavor), C(pbsserver_resources), C(pbsserver_attributes), C(pbsserver_queues) and C(pbsserver_nodes).
    - Torque values that are outside the usual range come as C(pbsserver_extended_att), or a queue's C(extended_att).
    - On the server's own host, also C(pbsserver_env), and C(pbsserver_submitfilter) if it is where the role keeps it.
  returned: success
  type: dict
  sample:
    pbsserver_flavor: torque
    pbsserver_resources: {}
    pbsserver_attributes: {default_queue: batch, scheduling: true}
    pbsserver_queues: {batch: {attributes: {queue_type: execution, enabled: true}}}
    pbsserver_nodes: {"n[001-128]": {attributes: {np: 64}}}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import inspection
from ..module_utils.pbs.client import CLIENT_ARGUMENTS

ARGUMENTS = CLIENT_ARGUMENTS


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), inspection.info, read_only=True)


if __name__ == "__main__":
    main()
