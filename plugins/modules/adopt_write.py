# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: adopt_write
short_description: (internal) Write what adopt has read as an inventory's files
version_added: 1.1.0
description:
  - A task of the playbook C(adopt), and of no use without its other play.
  - It runs on the control node, overwrites nothing, and in check mode only lists the files.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  directory:
    description: Where the files go. By default beside the inventory.
    type: path
"""

EXAMPLES = r"""
- name: Write the files
  batchyard.hpc.adopt_write:
"""

RETURN = r"""
report:
  description: The C(files), the printed C(lines), and rows for C(unread), C(differences), C(notes) and C(refused).
  returned: success
  type: dict
"""
