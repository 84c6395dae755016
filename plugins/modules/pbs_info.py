# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_info
short_description: Read a Torque or OpenPBS host as variables of the PBS roles
version_added: 1.0.0
description:
  - The variables apply to this server with no change, and build the same server from an empty one.
  - Nodes with the same settings come back as ranges. Defaults, read-only attributes and reservations are left out.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change.info
  - batchyard.hpc.pbs
options:
  roles:
    description: The roles whose variables are read from this host.
    type: list
    elements: str
    choices: [pbsserver, pbsmom, pbsclient]
    default: [pbsserver]
    version_added: 1.1.0
  node_states:
    description: Also return which nodes are offline, and their notes or comments. The role would then keep them so.
    type: bool
    default: false
    version_added: 1.1.0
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
    - For OpenPBS C(pbsserver_sched), and as root on that host C(pbsserver_hooks) and C(pbsserver_sched_config).
      Scripts and settings that are as OpenPBS ships them are left out.
    - For a MoM C(pbsmom_server), C(pbsmom_config), C(pbsmom_resources), and the texts C(pbsmom_prologue) and
      C(pbsmom_epilogue). For a submit host C(pbsclient_server) and C(pbsclient_submitfilter).
    - Scripts are text as it stands, so tag them C(!unsafe) in an inventory.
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

ARGUMENTS = {
    **CLIENT_ARGUMENTS,
    "roles": {
        "type": "list",
        "elements": "str",
        "choices": ["pbsserver", "pbsmom", "pbsclient"],
        "default": ["pbsserver"],
    },
    "node_states": {"type": "bool", "default": False},
}


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), inspection.info, read_only=True)


if __name__ == "__main__":
    main()
