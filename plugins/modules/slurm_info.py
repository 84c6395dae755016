# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_info
short_description: Read a host's Slurm as variables of the roles
version_added: 1.1.0
description:
  - Reads slurm.conf, the files beside it that Slurm uses, the prologs and epilogs, and the daemon's options.
  - Ranges stay ranges, and nothing that the files leave to a default is spelt out. The variables are rendered again and
    compared with the files, and any difference in meaning is in RV(notes).
  - The playbook C(batchyard.hpc.adopt) does this for a whole cluster, and writes the inventory's files.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
options:
  roles:
    description: What the host is. By default each role whose daemon runs, or else a login node.
    type: list
    elements: str
    choices: [slurmctld, slurmd, slurm_login]
  path:
    description: Where slurm.conf is. By default, where the daemon is told or built to seek it.
    type: path
  prefix:
    description: Where Slurm is installed. By default, where its systemd units start it from.
    type: path
  secrets:
    description: Also return keys, passwords and the files that not every user can read. Give the task C(no_log) then.
    type: bool
    default: false
"""

EXAMPLES = r"""
- name: Read the controller
  batchyard.hpc.slurm_info:
  register: slurm

- name: Show its partitions
  ansible.builtin.debug:
    var: slurm.config.slurm_partitions
"""

RETURN = r"""
config:
  description: Each variable of the host's roles that is not at its default.
  returned: success
  type: dict
  sample:
    slurm_config: {ClusterName: lab, SlurmctldHost: head}
    slurm_nodes: [{NodeName: "n[001-128]", CPUs: 64}]
    slurm_files: {topology.conf: "SwitchName=s0 Nodes=n[001-128]\n"}
    slurmd_prolog_source: files/prolog.d
files:
  description: The scripts under the names that RV(config) gives them, each with its C(content) in base64, and whether
    it is C(secret).
  returned: success
  type: dict
comments:
  description: For places such as C(slurm_nodes[0]), the comments C(above) and C(beside) that line in the file.
  returned: success
  type: dict
secrets:
  description: For each secret value, the keys that lead to it in RV(config). Without O(secrets) it is not there.
  returned: success
  type: list
  elements: list
  sample: [[munge_key], [slurm_config, JobCompPass]]
notes:
  description: What was left out, and what else to know before the variables are applied.
  returned: success
  type: list
  elements: str
fetched:
  description: Whether the host is configless, so that the files are the controller's.
  returned: success
  type: bool
version:
  description: The installed Slurm's release, as in V(24.11).
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.slurm.info import host


def main() -> None:
    entry.execute(AnsibleModule(host.ARGUMENTS, supports_check_mode=True), host.plan, read_only=True)


if __name__ == "__main__":
    main()
