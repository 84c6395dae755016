# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The survey of a Slurm cluster."""

from typing import List, Mapping, Set

from ...module_utils.phases import Json
from .survey import Cluster, Host
from .table import SLURM
from .work import Question, Steps

KEYS, SCRIPTS, DAEMONS = map(SLURM.parts_of, ("keys", "scripts", "daemons"))


class SlurmCluster(Cluster):
    scheduler = SLURM

    def __init__(self, hosts: Mapping[str, Json], inventory: Mapping[str, List[str]]) -> None:
        super().__init__(hosts, inventory)
        #: The answer to the question ``ask``, once that was put.
        self.asked: Json = {}
        self._gone: Set[str] = set()
        self._surveyed: Json = next(filter(None, (host.answer.get("state") for host in self.hosts.values())), {})

    def ask(self) -> Steps[None]:
        facts = [host.facts("slurmd") for host in self.nodes]
        addresses = {each["node"]: [each["address"], each["port"]] for each in facts if each.get("address")}
        self.asked = yield Question(SLURM.name, {"phase": "ask", "addresses": addresses})
        self._gone = {*self.state.get("away", []), *self.asked.get("silent", [])}

    def is_out(self, host: Host) -> bool:
        return host.node in self.state.get("out", {}) or host.node in self._gone

    def drifted(self, host: Host) -> List[str]:
        is_rejected = host.is_node and host.node in self.state.get("invalid", [])
        return [f"the node is {self.state['out'][host.node]}"] if is_rejected else []

    @property
    def state(self) -> Json:
        """Empty if no controller answers."""
        return self.asked.get("state") or self._surveyed

    @property
    def takers(self) -> List[str]:
        """The nodes that take jobs. Slurm is slow to notice a slurmd that has died."""
        silent = set(self.asked.get("silent", []))
        return [name for name in self.state.get("takers", []) if name not in silent]

    @property
    def known(self) -> Set[str]:
        return {name for kind in self.state.get("kinds", []) for name in kind}
