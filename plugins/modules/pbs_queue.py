# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_queue
short_description: Create, change and delete Torque or OpenPBS queues
version_added: 1.0.0
description:
  - Compares the declared queues with the server's by value, sends what differs in one qmgr batch, and reads it back.
  - When a queue changes its type, the attributes that only the former type has are unset.
  - A queue is not deleted while it has jobs, or is the default queue, a route's destination or a node's queue.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.part
  - batchyard.hpc.pbs.objects
options:
  queues:
    description:
      - Queues by name, each a mapping that may hold C(attributes), C(state) and C(purge_attributes),
        and C(extended_att) as in M(batchyard.hpc.pbs_server_attr).
    type: dict
  name:
    description: One queue, instead of O(queues).
    type: str
  purge:
    description: Delete the queues that are not declared, except those of OpenPBS reservations.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Declare the queues
  batchyard.hpc.pbs_queue:
    queues:
      batch:
        attributes:
          queue_type: execution
          resources_max: {walltime: "48:00:00", mem: 256gb}
          enabled: true
          started: true
      old: {state: absent}

- name: Close one queue to new jobs
  batchyard.hpc.pbs_queue:
    name: batch
    attributes: {enabled: false}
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
    "queues": {"type": "dict"},
    "name": {"type": "str"},
}


def main() -> None:
    forms = [("name", "queues")]
    module = AnsibleModule(ARGUMENTS, mutually_exclusive=forms, required_one_of=forms, supports_check_mode=True)
    entry.execute(module, role_run.joining("pbsserver_objects", partial(engine.plan_objects, "queue")))


if __name__ == "__main__":
    main()
