# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_conf
short_description: Write a slurm.conf that Slurm will accept
version_added: 1.0.0
description:
  - Checks the candidate with Slurm's own parser, and with the cross-checks that the parser lacks, following includes.
    Among them are a partition that names an unknown node, and a plugin that is not installed.
  - Tells whether the installed Slurm needs a restart or a reconfigure for the change, and does neither.
    M(batchyard.hpc.slurmctld_service) writes the file and also makes the controller use it.
  - If the module is killed, its next run tells that again. Once it has told, only your play knows, and a handler is
    lost if the play ends early.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.slurm_conf
options:
  content:
    description: The whole text of slurm.conf, in place of O(config), O(nodes) and O(partitions). At most 16 MiB.
    type: str
"""

EXAMPLES = r"""
- name: Write slurm.conf
  batchyard.hpc.slurm_conf:
    config:
      ClusterName: lab
      SlurmctldHost: head
      Prolog: /etc/slurm/prolog.d/*
    nodes:
      - {NodeName: "n[001-128]", CPUs: 64}
    partitions:
      - {PartitionName: main, Nodes: ALL, Default: true, MaxTime: "48:00:00"}

- name: Check and install a site's own template
  batchyard.hpc.slurm_conf:
    content: "{{ lookup('ansible.builtin.template', 'slurm.conf.j2') }}"
  register: conf
"""

RETURN = r"""
path:
  description: The file.
  returned: success
  type: str
restart:
  description: The daemons must restart, the controller first. A reconfigure would not do, or would stop slurmctld.
  returned: success
  type: bool
reconfigure:
  description: C(scontrol reconfigure) is needed, and is enough.
  returned: success
  type: bool
"""

from ..module_utils import entry
from ..module_utils.slurm.conf import declaration, module

ARGUMENTS = {**declaration.ARGUMENTS, "content": {"type": "str"}}


def main() -> None:
    entry.execute(entry.DiscreetModule(ARGUMENTS), module.plan)


if __name__ == "__main__":
    main()
