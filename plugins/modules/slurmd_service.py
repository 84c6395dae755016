# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurmd_service
short_description: Run a slurmd that answers, configless or with its own files
version_added: 1.0.0
description:
  - Makes the spool directory, sets slurmd's options and limits, and has it enabled and answering.
  - Restarts slurmd only for what needs it on the installed Slurm. If a slurmd that worked does not come back, the old
    files are restored. A configless one that cannot start for the first time fails the task, and keeps trying.
  - Refuses to change a host that slurm.conf does not list, that has fewer CPUs or less memory than it says, or on which
    a script path matches nothing.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.slurm_conf
  - batchyard.hpc.slurm_conf.service
options:
  configless:
    description: Fetch the files from the controller. If false, they are checked and written here.
    type: bool
    default: true
  conf_server:
    description: Where a configless node finds the controller, as C(host) or C(host:port), or several joined by
      commas. By default, every controller in O(config).
    type: str
  options:
    description: Further arguments of slurmd. By default, those that the host has in C(SLURMD_OPTIONS) are kept.
    type: str
  spool_dir:
    description: The spool directory. By default SlurmdSpoolDir, with which it must agree.
    type: str
  user:
    description: The owner of the spool directory and its C(conf-cache). By default SlurmdUser, or root.
    type: str
  group:
    description: Their group. By default the owner's own.
    type: str
  limits:
    description: Keys for the C([Service]) section of slurmd's drop-in.
    type: dict
  set_aside_conf:
    description:
      - On a configless node, rename a slurm.conf that this collection did not write to C(slurm.conf.before-batchyard).
        Commands on the node obey that file, not the controller.
      - If false, it gets a warning. One that is still as its package brought it is always set aside.
    type: bool
    default: false
  force:
    description: Allow a new spool directory while jobs run on this node.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run a configless slurmd
  batchyard.hpc.slurmd_service:
    config: {ClusterName: lab, SlurmctldHost: head}
    nodes:
      - {NodeName: "n[001-128]", CPUs: 64}
    limits: {LimitMEMLOCK: infinity}
"""

RETURN = r"""
restarted:
  description: A running slurmd was restarted.
  returned: success
  type: bool
reconfigured:
  description: slurmd was told to read its own files again.
  returned: success
  type: bool
"""

from ..module_utils import entry
from ..module_utils.slurm import slurmd


def main() -> None:
    entry.execute(entry.DiscreetModule(slurmd.ARGUMENTS), slurmd.plan)


if __name__ == "__main__":
    main()
