# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurm_node_state
short_description: Drain Slurm nodes with a reason, or resume them
version_added: 1.0.0
description:
  - Run it once, on any host whose C(scontrol) reaches the controller. The limit is 100,000 nodes.
  - A drained node finishes its jobs and gets no new ones. The module does not wait for that.
  - If any name is not a node of the cluster, no node is changed.
  - Nodes that are down are resumed last, and that is not undone, as marking a node down ends its jobs.
  - An undo brings back the text of a former reason, but Slurm gives it a new author and time.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change
options:
  name:
    description: Names or ranges of nodes, such as C(n[001-016]). They may be separated by commas, blanks or lines.
    type: list
    elements: str
    required: true
  state:
    description: V(drain) takes the nodes out of service. V(resume) returns those that are drained, failing or down.
    type: str
    choices: [drain, resume]
    required: true
  reason:
    description:
      - Why the nodes are drained, in up to 1,000 characters. V(drain) needs it, and V(resume) ignores it.
      - It replaces a reason that a node already has. Line breaks and runs of blanks become one blank.
    type: raw
  conf:
    description: The path of slurm.conf, if it is not where C(scontrol) looks by itself.
    type: path
"""

EXAMPLES = r"""
- name: Drain a rack
  batchyard.hpc.slurm_node_state:
    name: n[001-032]
    state: drain
    reason: Power work, ticket 4711

- name: Return two of its nodes
  batchyard.hpc.slurm_node_state:
    name: [n001, n002]
    state: resume
"""

RETURN = r"""
nodes:
  description: The nodes that were changed, or in check mode would be, as a host list.
  returned: success
  type: str
  sample: n[001-002]
busy:
  description: Those of the named nodes that had jobs when the module started, as a host list.
  returned: success
  type: str
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils import entry
from ..module_utils.slurm import node_state

ARGUMENTS = {
    "name": {"type": "list", "elements": "str", "required": True},
    "state": {"type": "str", "choices": ["drain", "resume"], "required": True},
    "reason": {"type": "raw"},
    "conf": {"type": "path"},
}


def main() -> None:
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), node_state.plan)


if __name__ == "__main__":
    main()
