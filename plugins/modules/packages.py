# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: packages
short_description: (internal) Install or remove a role's packages
version_added: 1.1.0
description:
  - Needs no facts, and spares a converged host the package manager's start-up. No daemon starts with its package.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change
options:
  names:
    description: Packages wanted on any system. If given, it replaces O(debian) and O(redhat).
    type: list
    elements: str
  debian:
    description: Packages wanted on the Debian family.
    type: list
    elements: str
    default: []
  redhat:
    description: Packages wanted on the Red Hat family.
    type: list
    elements: str
    default: []
  state:
    description: Whether they are wanted.
    type: str
    choices: [present, absent]
    default: present
"""

EXAMPLES = r"""
- name: Install Slurm
  batchyard.hpc.packages:
    debian: [slurmd, slurm-client]
    redhat: [slurm, slurm-slurmd]
"""

RETURN = r"""
changes:
  description: A phrase for each package that was not as wanted.
  returned: success
  type: list
  elements: str
"""
