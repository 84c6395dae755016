# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: cluster_settle
short_description: (internal) Check one batch of a change to a cluster, and ask the scheduler what is due
version_added: 1.1.0
description:
  - A task of the playbooks C(site), C(slurm), C(pbs) and C(drift), and of no use without their other plays.
  - It runs once for a batch, in a loop over the hosts from which a scheduler may be asked.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  stage:
    description: The stage that this play stands for.
    type: str
    required: true
  asker:
    description: The host to which the task is delegated.
    type: str
    required: true
  first:
    description: Whether that is the first of the loop.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Check the survey
  batchyard.hpc.cluster_settle:
    stage: survey
    asker: head
  delegate_to: head
  run_once: true
"""

RETURN = r""" # """
