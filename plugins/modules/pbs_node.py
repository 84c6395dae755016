# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_node
short_description: Create, change and delete Torque or OpenPBS nodes
version_added: 1.0.0
description:
  - Compares the declared nodes with the server's by value, sends what differs in one qmgr batch, and reads it back.
    The limit is 100,000 nodes.
  - The attribute C(state) is V(offline) or V(free). If it is left out, a node that an operator took offline stays so.
  - A host's state is also that of its vnodes. V(free) removes the note of an offline node, unless one is given.
  - A node is not deleted while it has jobs.
  - Torque is made to write its nodes file, so that C(np), C(gpus) and C(properties) survive a restart.
  - A Torque C(note) or OpenPBS C(comment) that qmgr cannot quote is set with pbsnodes, and is not in RV(directives).
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.part
  - batchyard.hpc.pbs.objects
options:
  nodes:
    description:
      - Nodes by name or range, each a mapping that may hold C(attributes), C(state) and C(purge_attributes),
        and C(extended_att) as in M(batchyard.hpc.pbs_server_attr).
      - Ranges may overlap if they do not contradict one another.
        Brackets around a single number are part of the name, as in the vnode C(n01[0]).
    type: dict
  name:
    description: Names or ranges of nodes that get the same settings, instead of O(nodes). They may be on several lines.
    type: list
    elements: str
  purge:
    description: Delete the nodes that are not declared, except the vnodes of a declared host.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Declare the nodes of a Torque server
  batchyard.hpc.pbs_node:
    nodes:
      n[001-128]:
        attributes: {np: 64, properties: [ib]}
      gpu[1-4]:
        attributes: {np: 32, gpus: 8}

- name: Take two OpenPBS nodes offline
  batchyard.hpc.pbs_node:
    name: [n017, n042]
    attributes: {state: offline, comment: bad disk}
    create: false
"""

RETURN = r"""
flavor:
  description: V(torque) or V(openpbs).
  returned: success
  type: str
directives:
  description: The qmgr lines that were sent, or in check mode would be, in order.
  returned: success
  type: list
  elements: str
"""

from functools import partial

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import engine, role_run

ARGUMENTS = {
    **engine.OBJECT_ARGUMENTS,
    **role_run.PART_OF,
    "nodes": {"type": "dict"},
    "name": {"type": "list", "elements": "str"},
}


def main() -> None:
    forms = [("name", "nodes")]
    module = AnsibleModule(ARGUMENTS, mutually_exclusive=forms, required_one_of=forms, supports_check_mode=True)
    entry.execute(module, role_run.joining("pbsserver_objects", partial(engine.plan_objects, "node")))


if __name__ == "__main__":
    main()
