# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_hook
short_description: Create, change and delete OpenPBS hooks, and prove them with a job
version_added: 1.1.0
description:
  - Compares the declared hooks with the server's, and imports what differs. Run it as root on the server's host.
  - A trial job runs before and after the change, on one node of each kind. Hooks that stop C(qsub), hold or fail that
    job, or take nodes offline are taken back. The nodes that they closed are opened, and the jobs that they held are
    released and named.
  - Enabled hooks that share an event need an C(order) each. Torque has no hooks, and is refused.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.pbs
  - batchyard.hpc.pbs.trial
  - batchyard.hpc.pbs.part
options:
  hooks:
    description:
      - Hooks by name. What an entry leaves out is left alone, and V(null) gives a setting its default.
      - C(events) is a list. The script is C(content), or C(src) on the control node.
      - Its configuration is C(config), a mapping that becomes JSON or a text, or C(config_src).
      - C(order), C(alarm), C(freq), C(enabled), C(debug), C(user) and C(fail_action) are as in qmgr.
      - C(state) is V(present) or V(absent). C(secret) keeps the texts out of a diff, as does a source from a vault.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Demand a walltime, and enable the hook that OpenPBS ships
  batchyard.hpc.pbs_hook:
    trial_options: -l walltime=60
    hooks:
      walltime:
        events: [queuejob]
        content: |
          import pbs
          if pbs.event().job.Resource_List["walltime"] is None:
              pbs.event().reject("give a walltime")
      pbs_cgroups: {enabled: true, config_src: pbs_cgroups.json}
"""

RETURN = r"""
trial:
  description: What became of each trial job.
  returned: when one was submitted
  type: list
  elements: str
"""

from ..module_utils import entry
from ..module_utils.pbs import hook_plan, role_run

ARGUMENTS = {**hook_plan.ARGUMENTS, **role_run.PART_OF}


def main() -> None:
    entry.execute(entry.DiscreetModule(ARGUMENTS), role_run.joining("pbsserver_hooks", hook_plan.plan))


if __name__ == "__main__":
    main()
