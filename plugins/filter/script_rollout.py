# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: script_rollout
short_description: (internal) Choose the nodes that try changed Slurm scripts first
version_added: 1.0.0
description:
  - Picks one idle node for each distinct set of scripts that changes.
  - A set that goes only to nodes which take no jobs, new or drained ones, needs no canary.
  - Fails if a set goes to working nodes and all of those are busy, unless O(on_busy) is true.
author: The batchyard.hpc maintainers (@batchyard)
options:
  _input:
    description: For each host, the result of M(batchyard.hpc.slurm_script) in check mode, with C(probe).
    type: dict
    required: true
  on_busy:
    description: Take a busy node where none is idle.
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

from ..module_utils import hostlist


def script_rollout(previews: Mapping[str, Mapping[str, Any]], on_busy: Any = False) -> Dict[str, List[str]]:
    pending = {host: preview for host, preview in previews.items() if preview.get("changes")}
    by_scripts: Dict[str, Dict[str, List[str]]] = {}
    for host, preview in pending.items():
        state = preview.get("node", {}).get("state")
        by_scripts.setdefault(preview["fingerprint"], {}).setdefault(state, []).append(host)
    canaries: List[str] = []
    for hosts in by_scripts.values():
        if "busy" in hosts and "idle" not in hosts and not boolean(on_busy):
            raise AnsibleFilterError(
                f"The scripts of {hostlist.compress(hosts['busy'])} change, and none of those nodes is idle to try them"
                " on. No script was changed. Run this again later; or set slurmd_canary_on_busy=true to let the test"
                " job wait on a busy node, or slurmd_canary=false to go without"
            )
        canaries += (hosts.get("idle") or hosts.get("busy") or [])[:1]
    chosen = set(canaries)
    return {"canaries": canaries, "others": [host for host in pending if host not in chosen]}


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"script_rollout": script_rollout}
