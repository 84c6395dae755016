# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurmctld_service
short_description: Run the Slurm controller from a checked configuration
version_added: 1.0.0
description:
  - Checks and writes the files as M(batchyard.hpc.slurm_conf) does, makes the state directory, and has slurmctld
    enabled and answering.
  - Delivers a change by reconfigure or restart, whichever is safe on the installed Slurm. If the controller does not
    come back, the old files are restored and it is started on those.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.slurm_conf
  - batchyard.hpc.slurm_conf.service
options:
  jwt_key:
    description: The key of C(auth/jwt) in base64. It goes where C(jwt_key) of AuthAltParameters says, or else to
      C(jwt_hs256.key) in StateSaveLocation.
    type: str
  scripts_on:
    description:
      - The hosts that already have the scripts that O(config) names, matched to nodes by their short names.
      - A new Prolog, Epilog, TaskProlog or TaskEpilog is refused while a node of the cluster is missing from it.
    type: list
    elements: str
    default: []
  force:
    description: Allow a new script path that leaves nodes out, saved jobs that slurmctld could not find or read, and
      a change that would cost jobs which now wait or run.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Run the controller
  batchyard.hpc.slurmctld_service:
    config: {ClusterName: lab, SlurmctldHost: head}
    nodes:
      - {NodeName: "n[001-128]", CPUs: 64}
    partitions:
      - {PartitionName: main, Nodes: ALL, Default: true}
"""

RETURN = r"""
restarted:
  description: A running slurmctld was restarted.
  returned: success
  type: bool
reconfigured:
  description: C(scontrol reconfigure) was run, which also sends the files to configless nodes.
  returned: success
  type: bool
"""

from ..module_utils import entry
from ..module_utils.slurm import slurmctld


def main() -> None:
    entry.execute(entry.DiscreetModule(slurmctld.ARGUMENTS), slurmctld.plan)


if __name__ == "__main__":
    main()
