# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: pbs_quattor
short_description: Turn the tree of Quattor's pbsserver component into variables of the pbsserver role
version_added: 1.0.0
description:
  - The role does the same with C(pbsserver_quattor) on every run. Use the filter to convert a tree once and for all.
  - It checks the tree's shape. The role checks its attributes.
author: The batchyard.hpc maintainers (@batchyard)
options:
  _input:
    description: The tree under C(/software/components/pbsserver), or a whole profile.
    type: dict
    required: true
"""

EXAMPLES = r"""
- name: Convert a Quattor profile
  ansible.builtin.copy:
    content: "{{ lookup('ansible.builtin.file', 'pbs1.json') | from_json | batchyard.hpc.pbs_quattor | to_nice_yaml }}"
    dest: group_vars/pbsserver.yml
    mode: "0644"
"""

RETURN = r"""
_value:
  description: The role's variables by their full names.
  type: dict
"""

from typing import Any, Callable, Dict

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import Findings, Refused
from ..module_utils.pbs import quattor


def pbs_quattor(tree: Any) -> Dict[str, Any]:
    findings = Findings()
    variables = quattor.variables(tree, findings)
    if findings.faults:
        raise AnsibleFilterError(str(Refused(findings.faults)))
    return variables


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"pbs_quattor": pbs_quattor}
