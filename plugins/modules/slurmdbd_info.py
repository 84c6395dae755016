# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurmdbd_info
short_description: Read slurmdbd.conf as variables of the slurmdbd role
version_added: 1.1.0
description:
  - The variables apply to this host with no change of a setting. The password is not among them.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  path:
    description: slurm.conf, if it is not where this build of Slurm looks for it. slurmdbd.conf lies beside it.
    type: path
"""

EXAMPLES = r"""
- name: Read slurmdbd's settings
  batchyard.hpc.slurmdbd_info:
  register: slurmdbd
"""

RETURN = r"""
foreign:
  description: Something other than this collection has set up a slurmdbd here.
  returned: success
  type: bool
config:
  description: The role's variables, or none if there is no slurmdbd.conf. Those of a foreign slurmdbd adopt it.
  returned: success
  type: dict
  sample:
    slurmdbd_config: {DbdHost: head, StorageHost: db.example.org}
    slurmdbd_manage_database: false
    slurmdbd_manage_packages: false
    slurmdbd_adopt: true
notes:
  description: What was left out.
  returned: success
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.slurm.slurmdbd import service


def main() -> None:
    entry.execute(AnsibleModule(service.INFO_ARGUMENTS, supports_check_mode=True), service.info, read_only=True)


if __name__ == "__main__":
    main()
