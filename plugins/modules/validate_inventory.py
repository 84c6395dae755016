# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: validate_inventory
short_description: (internal) Check the roles' variables for all the hosts of a play, with no connection
version_added: 1.0.0
description:
  - The task behind the playbook C(batchyard.hpc.validate). Run it once in a play.
  - For the hosts in the groups C(slurmctld), C(slurmd), C(slurm_login), C(pbsserver), C(pbsmom),
    C(pbsclient) and C(amd_gpu),
    it runs the roles' argument specs
    and the modules' own validation on the inventory's variables, and looks for misspelt variables.
  - It prints each finding once, with its variable and its hosts. It fails on a fault, or if there is no such host.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  pbs_flavor:
    description: The flavour of a server whose C(pbsserver_flavor) is C(auto). V(auto) takes the one that fits best.
    type: str
    choices: [auto, torque, openpbs]
    default: auto
  fail_on_warnings:
    description: Fail on a warning too.
    type: bool
    default: false
  ignore_variables:
    description:
      - Your own variables that look like misspellings of ours, as names or patterns such as C(slurm_node*).
      - A list, a comma string or one entry a line.
    type: raw
"""

EXAMPLES = r"""
- name: Check the inventory
  batchyard.hpc.validate_inventory:
    pbs_flavor: openpbs
  run_once: true
"""

RETURN = r"""
counts:
  description: The numbers of C(hosts), C(faults), C(warnings) and places C(not_judged).
  returned: always
  type: dict
"""
