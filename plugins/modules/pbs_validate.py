# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_validate
short_description: Check the pbsserver role's whole declaration, and say what each module must do
version_added: 1.0.0
description:
  - The C(pbsserver) role calls this before its first change. It reports the faults of all its variables together,
    including those that no single module can see, such as a default queue that the same run would delete.
  - If the server answers, the declaration is compared with it, and otherwise with an empty server.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  config:
    description: The role's variables by their full names, as M(batchyard.hpc.pbs_info) returns them.
    type: dict
    required: true
  require_server:
    description: Fail if the server does not answer, except in check mode.
    type: bool
    default: false
  timeout:
    description: Seconds to wait for a command.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Check a declaration against the server
  batchyard.hpc.pbs_validate:
    config:
      pbsserver_attributes: {default_queue: main}
      pbsserver_queues:
        main: {attributes: {queue_type: execution, enabled: true}}
      pbsserver_purge_queues: true
"""

RETURN = r"""
flavor:
  description: V(torque) or V(openpbs). With no PBS installed and none stated, the one that fits the declaration best.
  returned: success
  type: str
live:
  description: Whether the server answered.
  returned: success
  type: bool
options:
  description: The options for M(batchyard.hpc.pbs_service) that were given, by the variables or in a Quattor tree.
  returned: success
  type: dict
run:
  description: (internal) An id under which the role's modules keep one restore point.
  returned: success
  type: str
stages:
  description: What differs, as input for the other modules, for each stage of the role that has something to do.
  returned: success
  type: dict
"""

from ..module_utils import entry
from ..module_utils.pbs import inspection

ARGUMENTS = {
    "config": {"type": "dict", "required": True},
    "require_server": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 60},
}


def main() -> None:
    entry.execute(entry.DiscreetModule(ARGUMENTS), inspection.validate, read_only=True)


if __name__ == "__main__":
    main()
