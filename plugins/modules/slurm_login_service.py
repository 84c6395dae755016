# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_login_service
short_description: Make a host a Slurm login node
version_added: 1.1.0
description:
  - Checks and writes the files that Slurm's commands read, or has sackd fetch them. sackd also runs for C(auth/slurm).
  - After a change the controller must accept this host's commands, and a submission that worked before must still
    work. Otherwise the change is undone. A controller that cannot be reached only gets a warning.
  - Where slurmd or slurmctld runs, commands already work, and nothing is done.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.slurm_conf
  - batchyard.hpc.slurm_conf.service
options:
  configless:
    description: Have sackd fetch the files from the controller, which needs Slurm 23.11. If false, they are
      written here.
    type: bool
    default: false
  conf_server:
    description: Where sackd finds the controller, as C(host) or C(host:port), or several joined by commas. By default,
      every controller in O(config).
    type: str
  set_aside_conf:
    description: If configless, rename a slurm.conf that this collection did not write to
      C(slurm.conf.before-batchyard).
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Let users submit jobs here
  batchyard.hpc.slurm_login_service:
    config: {ClusterName: lab, SlurmctldHost: head}
    nodes:
      - {NodeName: "n[001-128]", CPUs: 64}
    files:
      cli_filter.lua: {src: cli_filter.lua}
"""

RETURN = r"""
restarted:
  description: A running sackd was restarted.
  returned: success
  type: bool
"""

from ..module_utils import entry
from ..module_utils.slurm import login


def main() -> None:
    entry.execute(entry.DiscreetModule(login.ARGUMENTS), login.plan)


if __name__ == "__main__":
    main()
