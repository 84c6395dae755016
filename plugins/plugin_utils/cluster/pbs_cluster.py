# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The survey of PBS's hosts. Each server has a cluster of its own."""

from typing import Dict, List, Mapping, Optional, Set

from ...module_utils import hostlist
from ...module_utils.pbs.datatypes import host_key
from ...module_utils.phases import Json
from .survey import Cluster, Host
from .table import PBS
from .work import Question, Steps

OBJECTS = "pbsserver_objects"
#: Stands for the server of an inventory that has none, which is asked from a node.
UNNAMED = ""


class PbsCluster(Cluster):
    scheduler = PBS

    def __init__(self, hosts: Mapping[str, Json], inventory: Mapping[str, List[str]]) -> None:
        super().__init__(hosts, inventory)
        self.servers = list(inventory.get("pbsserver") or [host.name for host in self.controllers] or [UNNAMED])
        #: For each server, what it has said. Empty if it does not answer.
        self.states: Dict[str, Json] = {name: {} for name in self.servers}
        for host in sorted(self.reached, key=lambda host: host.is_controller):
            if host.answer.get("state") and (host.is_controller or len(self.servers) == 1):
                self.states[host.name if host.is_controller else self.servers[0]] = host.answer["state"]
        self._index()
        #: The servers whose hosts cannot be reached.
        self.lost = {name for name, host in self.hosts.items() if host.lost and host.is_controller}
        #: For each server in the run, the nodes that it is declared to have, or not to have.
        self.coming = {h.name: set(hostlist.expand(h.facts(OBJECTS).get("declared", ""))) for h in self.controllers}
        #: For each server in the run, the MoMs that it has no node for, and is to get one.
        self.joining = {host.name: self._joining(host) for host in self.controllers}

    def _index(self) -> None:
        self._known = {
            name: {node for kind in state.get("kinds", []) for node in kind} for name, state in self.states.items()
        }

    def ask(self) -> Steps[None]:
        for name in (name for name in self.servers if name not in self.hosts):
            answer = yield Question(PBS.name, {"phase": "ask"}, name)
            self.states[name] = answer.get("state") or {}
            self.lost.update([name] if name and "lost" in answer else [])
        self._index()

    def server_of(self, host: Host) -> Optional[str]:
        """With one server, it is everybody's. Otherwise a host has the one that it names, if any."""
        if host.is_controller or len(self.servers) == 1:
            return host.name if host.is_controller else self.servers[0]
        named = host_key((host.facts("pbsmom") or host.facts("pbsclient")).get("server", "").partition(",")[0])
        names = {name: (host_key(name), host_key(state.get("name", name))) for name, state in self.states.items()}
        return next((name for name in names if named in names[name]), None)

    def state_of(self, host: Host) -> Json:
        server = self.server_of(host)
        return {} if server is None else self.states[server]

    def known(self, server: str) -> Set[str]:
        return self._known[server]

    def is_stranger(self, host: Host) -> bool:
        """Whether a MoM's server answers, and has no such node."""
        server = self.server_of(host)
        return bool(server is not None and self.states[server] and host.is_node and host.node not in self.known(server))

    def _joining(self, server: Host) -> Dict[str, int]:
        """A MoM that already runs for this server may be its node under another name."""
        facts = server.facts(OBJECTS)
        if not facts or facts["purges"]:
            return {}
        taken = self.coming[server.name] | self.known(server.name)
        own = [(host.node, host.facts("pbsmom")) for host in self.nodes if self.server_of(host) == server.name]
        is_empty = not self.known(server.name)
        joining = {
            node: mom["cpus"]
            for node, mom in own
            if mom and node not in taken and (is_empty or mom.get("moves") or not mom.get("running"))
        }
        if joining:
            self.coming[server.name].update(joining)
            part = server.parts[OBJECTS]
            part.update(changed=True, changes=[*part["changes"], f"node {hostlist.compress(joining)} is missing"])
        return joining

    def is_out(self, host: Host) -> bool:
        return not host.is_new and host.node in self.state_of(host).get("out", {})

    def drifted(self, host: Host) -> List[str]:
        state = self.state_of(host) if host.is_node else {}
        if host.node in state.get("held", []):
            return ["the node is still offline for a trial job"]
        if host.node in state.get("away", []) and host.facts("pbsmom").get("running"):
            return [f"pbs_mom runs, but the server shows the node as {state['out'][host.node]}"]
        return [f"the server has no node {host.node}"] if self.is_stranger(host) else []
