# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_resource
short_description: Create, change and delete OpenPBS custom resources
version_added: 1.0.0
description:
  - A resource that is in use is not deleted, since OpenPBS would silently drop it from every queue and node.
  - The scheduler's C(sched_config) is not managed. A warning says when a resource must be added to it.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.part
options:
  resources:
    description: Resources by name, each a mapping that may hold C(type), C(flag) and C(state).
    type: dict
  name:
    description: One resource, instead of O(resources).
    type: str
  type:
    description: With O(name), the type. A new resource without one is a V(string).
    type: str
    choices: [boolean, float, long, size, string, string_array]
  flag:
    description: With O(name), the flags in any order, such as V(nh) for a resource that jobs use up on a node.
    type: str
  state:
    description: With O(name), whether it exists. Left out, it is V(present).
    type: str
    choices: [present, absent]
  purge:
    description: Delete the custom resources that are not declared.
    type: bool
    default: false
  allow_empty:
    description: Let a purge run although nothing is declared.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Declare the custom resources
  batchyard.hpc.pbs_resource:
    resources:
      ngpus: {type: long, flag: nh}
      fabric: {type: string_array, flag: h}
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
from ..module_utils.pbs.client import CLIENT_ARGUMENTS

ARGUMENTS = {
    **CLIENT_ARGUMENTS,
    **role_run.PART_OF,
    "resources": {"type": "dict"},
    "name": {"type": "str"},
    "type": {"type": "str", "choices": ["boolean", "float", "long", "size", "string", "string_array"]},
    "flag": {"type": "str"},
    "state": {"type": "str", "choices": ["present", "absent"]},
    "purge": {"type": "bool", "default": False},
    "allow_empty": {"type": "bool", "default": False},
}


def main() -> None:
    forms = [("name", "resources")]
    module = AnsibleModule(ARGUMENTS, mutually_exclusive=forms, required_one_of=forms, supports_check_mode=True)
    entry.execute(module, role_run.joining("pbsserver_objects", partial(engine.plan_objects, "resource")))


if __name__ == "__main__":
    main()
