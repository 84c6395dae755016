# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: cluster_stage
short_description: (internal) Tell a play of a change to a cluster its hosts and batches
version_added: 1.1.0
description:
  - A part of the playbooks C(site), C(slurm), C(pbs), C(drift) and C(maintenance), and of no use without their plays.
author: The batchyard.hpc maintainers (@batchyard)
options:
  _terms:
    description: A stage, or C(askers) for the hosts from which a scheduler may be asked.
    required: true
"""

EXAMPLES = r"""
- name: Show the hosts that get a new key
  ansible.builtin.debug:
    msg: "{{ lookup('batchyard.hpc.cluster_stage', 'keys').hosts }}"
"""

RETURN = r"""
_value:
  description: A stage's C(hosts), C(serial) and C(due), and the host's C(roles) or C(order). Or the askers.
  type: list
  elements: raw
"""

from typing import Any, List, Mapping, Optional

from ansible.plugins.lookup import LookupBase

from ..module_utils.roles import ROLES
from ..plugin_utils.cluster import table
from ..plugin_utils.cluster.backends import backend
from ..plugin_utils.cluster.journal import Journal

#: How often the questions between two batches may come back to a host, where several clusters are asked in turn.
ROUNDS = 4


class LookupModule(LookupBase):
    def run(self, terms: List[str], variables: Optional[Any] = None, **_options: Any) -> List[Any]:
        stage, known = terms[0], variables or {}
        if stage == "askers":
            return _askers(known)
        if stage in ("preview", "survey"):
            roles = table.PREVIEWED if stage == "preview" else [r for each in _in_use(known) for r in each.roles]
            # Ansible warns of a pattern that names a group which the inventory lacks.
            groups = [ROLES[role].group for role in roles if known["groups"].get(ROLES[role].group)]
            own = [role for role in roles if ROLES[role].group in known.get("group_names", [])]
            return [{"hosts": groups or ["!all"], "serial": 0, "due": True, "roles": own}]
        due = Journal().due() or {}
        waves = due["waves"] if due.get("stage") == stage else []
        hosts = [name for wave in waves for name in wave]
        order = (
            Journal().read("orders", known["inventory_hostname"]) if hosts and "inventory_hostname" in known else None
        )
        serial = [len(wave) for wave in waves] or 0
        return [{"hosts": hosts or ["!all"], "serial": serial, "due": bool(hosts), "order": order or {}}]


def _in_use(variables: Mapping[str, Any]) -> List[table.Scheduler]:
    """Those with hosts. A play's hosts are looked up in Ansible's main process, whose imports all its forks share."""
    groups = variables["groups"]
    used = [each for each in table.chosen(variables) if any(groups.get(ROLES[role].group) for role in each.roles)]
    for scheduler in used:
        backend(scheduler)
    return used


def _askers(variables: Mapping[str, Any]) -> List[str]:
    found = {each: Journal().askers(each, variables["groups"]) for each in table.chosen(variables)}
    clusters = sum(len(names) if each.apart else bool(names) for each, names in found.items())
    askers = [name for names in found.values() for name in names]
    return askers * (ROUNDS if clusters > 1 else 1) or [variables["inventory_hostname"]]
