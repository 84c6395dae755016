# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: packages
short_description: (internal) Install or remove a role's packages
version_added: 1.1.0
description:
  - Needs no facts, and spares a converged host the package manager's start-up. No daemon starts with its package.
  - A Slurm that the host has is never replaced. What that lacks is installed under the names of its own build.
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
  prefix:
    description: Where the site's own Slurm is. With one, none of Slurm's packages is installed.
    type: str
  user_id:
    description: The id of Slurm's user and its group, which are made if the user is not there.
    type: int
  config:
    description: The settings of slurm.conf, which name that user.
    type: dict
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
