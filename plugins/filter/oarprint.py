# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: oarprint
short_description: Make the lines that the oarprint command prints
version_added: 1.0.0
description:
  - Groups the resources of an OAR job by a key property, and gives a line for each group, in natural order.
  - The options are the long options of the command. Values are never templated.
author: The batchyard.hpc maintainers (@batchyard)
positional: key, properties
options:
  _input:
    description:
      - The text of a resource properties file or of C(oarstat -j ID -p), a list of its lines, or a list of mappings
        from P(batchyard.hpc.oar_resources#filter).
    type: raw
    required: true
  key:
    description: The property to group by.
    type: str
    required: true
  properties:
    description: The properties to show, as a list or separated by commas. The default is O(key).
    type: raw
  format:
    description: The line, with O(token) in place of each property. Further properties follow, each after a space.
    type: str
    default: "%"
  token:
    description: What stands for a property in O(format).
    type: str
    default: "%"
  comma:
    description: What separates the values of one property.
    type: str
    default: ","
"""

EXAMPLES = r"""
- name: Write a machine file, with a line for each core
  ansible.builtin.copy:
    content: "{{ properties | batchyard.hpc.oarprint('core', 'host') | join('\n') }}\n"
    dest: machines
    mode: "0644"
  vars:
    properties: "{{ lookup('file', lookup('env', 'OAR_RESOURCE_PROPERTIES_FILE')) }}"

- name: Show the CPUs of each host, such as "node-1 has 0+1"
  ansible.builtin.debug:
    msg: "{{ oarstat.stdout | batchyard.hpc.oarprint('host', ['host', 'cpuset'], format='% has %', comma='+') }}"
"""

RETURN = r"""
_value:
  description: The lines, without line ends. Equal lines are kept.
  type: list
  elements: str
"""

from typing import Any, Callable, Dict

from ansible.errors import AnsibleFilterError
from ansible.utils.unsafe_proxy import wrap_var

from ..module_utils import values
from ..module_utils.errors import HpcError
from ..module_utils.oar import report, resources


def oarprint(data: Any, key: str, properties: Any = None, format: str = "%", token: str = "%", comma: str = ",") -> Any:
    key = str(key)
    shown = values.entries(properties) or [key]
    try:
        groups = report.group(resources.load(data, [key, *shown]), key, shown)
        return wrap_var(list(report.format_lines(groups, str(format), str(token), str(comma))))
    except HpcError as error:
        raise AnsibleFilterError(f"oarprint: {error}") from None


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"oarprint": oarprint}
