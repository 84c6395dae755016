# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: script_rollout
short_description: (internal) Choose the nodes that try changed Slurm scripts first
version_added: 1.0.0
description:
  - Picks one node with a free CPU for each distinct set of scripts that changes, or else one that will have it in time.
  - A set that goes only to nodes which take no jobs, new or drained ones, needs no canary.
  - Fails if a set goes to working nodes and all of those are full, unless O(on_busy) is true.
  - Fails if slurmd runs on a set's nodes, and none of them can be asked.
author: The batchyard.hpc maintainers (@batchyard)
options:
  _input:
    description: For each host, the result of M(batchyard.hpc.slurm_script) in check mode, with C(probe).
    type: dict
    required: true
  on_busy:
    description: Where all are full, take the node whose job ends first, however late its time limit.
    type: bool
    default: false
"""

EXAMPLES = r"""
rollout: "{{ previews | batchyard.hpc.script_rollout }}"
"""

RETURN = r"""
_value:
  description: The hosts whose scripts change, as the lists C(canaries) and C(others).
  type: dict
"""

from typing import Any, Callable, Dict, List, Mapping

from ansible.errors import AnsibleFilterError
from ansible.module_utils.parsing.convert_bool import boolean

from ..plugin_utils.cluster import canaries


def script_rollout(previews: Mapping[str, Mapping[str, Any]], on_busy: Any = False) -> Dict[str, List[str]]:
    choice = canaries.choose(previews, boolean(on_busy))
    if choice.faults:
        raise AnsibleFilterError("\n".join(choice.faults))
    return {"canaries": choice.canaries, "others": choice.others}


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"script_rollout": script_rollout}
