# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: maintenance_request
short_description: (internal) Check the request of a maintenance campaign
version_added: 1.1.0
description:
  - The first task of the playbook C(maintenance), and of no use without its other plays. It asks no host.
  - It never fails. What is refused is in the run's report.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
"""

EXAMPLES = r"""
- name: Check the request
  batchyard.hpc.maintenance_request:
  run_once: true
"""

RETURN = r""" # """
