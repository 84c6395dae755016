# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: adopt_read
short_description: (internal) Read a host for the playbook adopt
version_added: 1.1.0
description:
  - A task of the playbook C(adopt), and of no use without its other play.
  - It never fails, and returns nothing. Give it C(no_log), as the host answers with its keys.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
"""

EXAMPLES = r"""
- name: Read the host
  batchyard.hpc.adopt_read:
"""

RETURN = r"""
"""
