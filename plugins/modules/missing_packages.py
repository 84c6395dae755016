# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: missing_packages
short_description: (internal) Tell which of a role's packages are not installed
version_added: 1.0.0
description:
  - It needs no facts, and spares a converged host the package manager's start-up.
  - It installs nothing. In check mode it reports a change when something is missing, in place of the package manager,
    which cannot preview on a bare Debian host.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change.info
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
"""

EXAMPLES = r"""
- name: Look for the packages
  batchyard.hpc.missing_packages:
    debian: [slurmd, slurm-client]
    redhat: [slurm, slurm-slurmd]
  register: packages

- name: Install those that are missing
  ansible.builtin.package:
    name: "{{ packages.missing }}"
    use: "{{ packages.manager }}"
    update_cache: true
  when: packages.missing | length > 0 and packages is not changed
"""

RETURN = r"""
missing:
  description: The wanted packages that are not installed.
  returned: success
  type: list
  elements: str
family:
  description: V(debian) or V(redhat).
  returned: success
  type: str
installed:
  description: (internal) Those that are.
  returned: success
  type: list
  elements: str
manager:
  description: The module that installs packages here, V(apt), V(dnf) or V(dnf5).
  returned: success
  type: str
"""
