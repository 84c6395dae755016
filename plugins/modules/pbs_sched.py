# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_sched
short_description: Set OpenPBS's sched object and its sched_config
version_added: 1.1.0
description:
  - Changes the declared lines of C(sched_priv/sched_config), leaves the others, and has the scheduler read it.
  - The scheduler refuses nothing, so each value is checked first. If its log still objects to a new line, or it can no
    longer run a trial job, the change is undone.
  - Run it as root on the server's host. Torque is refused.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.trial
  - batchyard.hpc.pbs.part
options:
  attributes:
    description: The attributes of C(sched default). V(null) gives one its default.
    type: dict
  config:
    description:
      - Settings of C(sched_config). V(null) removes one, and a list is one line for each value.
      - A value may end in C(prime) or C(non_prime). C(resources) is the list for that line.
    type: dict
  resources:
    description: Resources that must be on the C(resources:) line, beside those that are there.
    type: list
    elements: str
    default: []
  absent_resources:
    description: Resources that must not be on that line.
    type: list
    elements: str
    default: []
"""

EXAMPLES = r"""
- name: Share fairly, and schedule GPUs
  batchyard.hpc.pbs_sched:
    attributes: {preempt_order: R}
    config:
      fair_share: true
      unknown_shares: 10
      job_sort_key: [walltime LOW prime, ncpus HIGH non_prime]
    resources: [ngpus]
"""

RETURN = r"""
directives:
  description: The qmgr lines that were sent, or in check mode would be.
  returned: with O(attributes)
  type: list
  elements: str
trial:
  description: What became of each trial job.
  returned: when one was submitted
  type: list
  elements: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.pbs import role_run, sched

ARGUMENTS = {**sched.ARGUMENTS, **role_run.PART_OF}


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), role_run.joining("pbsserver_sched", sched.plan))


if __name__ == "__main__":
    main()
