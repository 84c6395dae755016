# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_restore
short_description: (internal) Undo the earlier tasks of a run of the pbsserver role
version_added: 1.1.0
description:
  - The role's modules keep one restore point between them. The role calls this when one of them fails.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs.part
"""

EXAMPLES = r"""
- name: Undo the role's changes
  batchyard.hpc.pbs_restore:
    part_of: "{{ checked.run }}"
"""

RETURN = r"""
not_restored:
  description: What is not as before the role.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import role_run
from ..module_utils.pbs.cluster import parts

ARGUMENTS = role_run.PART_OF


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), parts.plan_restore)


if __name__ == "__main__":
    main()
