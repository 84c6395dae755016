# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_server_attr
short_description: Set the attributes of a Torque or OpenPBS server
version_added: 1.0.0
description:
  - Compares the declared attributes with the server's by value, sends what differs in one batch, and reads it back.
  - A caller who would remove itself from C(managers) is refused, except root on the server's host, who needs no entry.
  - Torque adds its own name to C(acl_hosts) at every start, so that entry is never removed.
    C(next_job_number) is only ever raised.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.part
options:
  attributes:
    description:
      - The attributes. Names ignore letter case, and resources may be dotted or nested.
      - A list may also be a comma string, or have one entry a line. A duration that is a number is seconds.
      - V(null) or an empty value unsets an attribute. One that is left out is left alone.
    type: dict
  extended_att:
    description: Single members of lists, and attributes that this collection does not know. Applied over O(attributes).
    type: list
    elements: dict
    suboptions:
      attribute:
        description: The attribute's name.
        type: str
        required: true
      operator:
        description: V(+=) makes members of a list or limit present, and V(-=) absent. Both are refused on other types.
        type: str
        choices: ["=", "+=", "-="]
        default: "="
      value:
        description: The value, or the members.
        type: raw
        required: true
  purge_attributes:
    description: Unset the attributes that are not declared. It spares what has a default or cannot be unset.
    type: bool
    default: false
  allow_empty:
    description: Let a purge run although nothing is declared.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Set up the server
  batchyard.hpc.pbs_server_attr:
    attributes:
      scheduling: true
      default_queue: batch
      managers: [root@head.example.org]
      resources_default.walltime: "01:00:00"
      comment: null

- name: Add one operator, and leave the others
  batchyard.hpc.pbs_server_attr:
    extended_att:
      - {attribute: operators, operator: "+=", value: ops@head.example.org}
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

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import engine, role_run
from ..module_utils.pbs.client import CLIENT_ARGUMENTS

ARGUMENTS = {
    **CLIENT_ARGUMENTS,
    **role_run.PART_OF,
    "attributes": {"type": "dict"},
    "extended_att": {
        "type": "list",
        "elements": "dict",
        "options": {
            "attribute": {"type": "str", "required": True},
            "operator": {"type": "str", "choices": ["=", "+=", "-="], "default": "="},
            "value": {"type": "raw", "required": True},
        },
    },
    "purge_attributes": {"type": "bool", "default": False},
    "allow_empty": {"type": "bool", "default": False},
}


def main() -> None:
    entry.execute(
        AnsibleModule(ARGUMENTS, supports_check_mode=True), role_run.joining("pbsserver_objects", engine.plan_server)
    )


if __name__ == "__main__":
    main()
