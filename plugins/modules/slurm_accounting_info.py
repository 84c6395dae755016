# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_accounting_info
short_description: Read Slurm's accounting as the variable of the slurmdbd role
version_added: 1.1.0
description:
  - The result applies to this database with no change, and gives the same rows in an empty one.
  - Each object has only its own values. What it inherits, and what Slurm fills in by itself, is left out.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change.info
  - batchyard.hpc.slurm_accounting
"""

EXAMPLES = r"""
- name: Read the hierarchy
  batchyard.hpc.slurm_accounting_info:
  register: accounting

- name: Save it as an inventory variable
  ansible.builtin.copy:
    content: "{{ accounting.config | to_nice_yaml }}"
    dest: "{{ inventory_dir }}/group_vars/slurmdbd.yml"
    mode: "0644"
  delegate_to: localhost
  become: false
"""

RETURN = r"""
cluster:
  description: The cluster that was read.
  returned: success
  type: str
config:
  description: C(slurm_accounting), which holds the options of M(batchyard.hpc.slurm_accounting).
  returned: success
  type: dict
  sample:
    slurm_accounting:
      qos: {normal: {MaxWall: "3-00:00:00"}}
      root: {QOS: [normal]}
      accounts: {physics: {Fairshare: 60, users: [ana, bo]}}
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.slurm.accounting import declaration, planner


def main() -> None:
    entry.execute(AnsibleModule(declaration.CLIENT_ARGUMENTS, supports_check_mode=True), planner.info, read_only=True)


if __name__ == "__main__":
    main()
