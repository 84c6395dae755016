# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: oar_resources
short_description: Turn OAR's resource properties into a list of mappings
version_added: 1.0.0
description:
  - Reads a job's resource properties file, or the output of C(oarstat -j ID -p), of OAR 2 or OAR 3.
  - A cut or malformed line is an error that names the line. Nothing is evaluated, and values are never templated.
author: The batchyard.hpc maintainers (@batchyard)
options:
  _input:
    description: The text, or a list of its lines.
    type: raw
    required: true
seealso:
  - plugin: batchyard.hpc.oarprint
    plugin_type: filter
"""

EXAMPLES = r"""
- name: Show the disks that this job holds
  ansible.builtin.debug:
    msg: "{{ properties | batchyard.hpc.oar_resources | selectattr('type', 'eq', 'disk') | list }}"
  vars:
    properties: "{{ lookup('file', lookup('env', 'OAR_RESOURCE_PROPERTIES_FILE')) }}"
"""

RETURN = r"""
_value:
  description: A mapping of properties for each resource, in the order of the input. Every value is text.
  type: list
  elements: dict
"""

from typing import Any, Callable, Dict

from ansible.errors import AnsibleFilterError
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils.errors import HpcError
from ..module_utils.oar import resources


def oar_resources(data: Any) -> Any:
    try:
        return wrap_var(list(resources.load(data)))
    except HpcError as error:
        raise AnsibleFilterError(f"oar_resources: {error}") from None


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"oar_resources": oar_resources}
