# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: site_report
short_description: (internal) Sum up a change to a cluster
version_added: 1.1.0
description:
  - The last step of the playbooks C(site), C(slurm), C(pbs) and C(maintenance). It is of no use by itself.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  need_hosts:
    description: Count it as a refusal if no host of the inventory is in the group of any role.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Make the summary
  batchyard.hpc.site_report:
  run_once: true
"""

RETURN = r"""
report:
  description: What the playbooks publish as C(site_report) or C(maintenance_report).
  returned: success
  type: dict
fails:
  description: Whether the run must end as failed.
  returned: success
  type: bool
"""
