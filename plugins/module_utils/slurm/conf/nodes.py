# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The nodes that a slurm.conf defines, and the checks on what refers to them."""

import re
import socket
from typing import Collection, Dict, List, NamedTuple, Optional, Set

from ... import hostlist
from ...errors import Findings, suggestion
from .text import Line, setting

_FUNCTION = re.compile(r"\b(feature|block|blockwith|switch|switchwith)\{[^{}]*\}")


class Node(NamedTuple):
    name: str
    hostname: str
    address: str
    place: str
    #: With those of earlier DEFAULT lines.
    fields: Dict[str, str]

    @property
    def aliases(self) -> Set[str]:
        return {self.name, self.hostname, self.address}

    def number(self, key: str, default: int = 1) -> int:
        value = self.fields.get(key, "")
        return int(value) if re.fullmatch(r"[0-9]{1,18}", value) else default

    @property
    def cpus(self) -> int:
        """As stated, or 0."""
        return self.number("cpus", self.number("procs", 0))

    @property
    def sockets(self) -> int:
        """If none are stated, Slurm takes as many as the CPUs fill exactly, or else one for each board."""
        stated = self.number("socketsperboard", 0) * self.number("boards") or self.number("sockets", 0)
        filled, rest = divmod(self.cpus, self.number("corespersocket") * self.number("threadspercore") or 1)
        return stated or (0 if rest else filled) or self.number("boards")

    @property
    def threads(self) -> int:
        """How many hardware threads the host must have. Slurm holds it to the layout as well as to CPUs."""
        return max(self.sockets * self.number("corespersocket") * self.number("threadspercore"), self.cpus, 1)


def expand(text: str, place: str, findings: Findings) -> List[str]:
    try:
        return hostlist.expand(text)
    except hostlist.HostlistError as error:
        findings.fault(place, str(error))
        return []


def defined(lines: List[Line], findings: Findings) -> Dict[str, Node]:
    nodes: Dict[str, Node] = {}
    defaults: Dict[str, str] = {}
    room = hostlist.MAX_HOSTS
    for line in (line for line in lines if line.key == "nodename"):
        fields = {**defaults, **line.fields}
        if line.value.upper() == "DEFAULT":
            defaults = fields
            continue
        names = expand(line.value, line.place, findings)
        room -= len(names)
        if room < 0:
            findings.fault(line.place, f"brings the cluster to over {hostlist.MAX_HOSTS:,} nodes")
            break
        hostnames = _one_each(line, "NodeHostname", names, findings)
        addresses = _one_each(line, "NodeAddr", hostnames, findings)
        repeated = set()
        for name, hostname, address in zip(names, hostnames, addresses):
            if name in nodes:
                repeated.add(name)
            nodes.setdefault(name, Node(name, hostname, address, line.place, fields))
        if repeated:
            findings.fault(line.place, f"{summary(repeated)} is already defined, at {nodes[min(repeated)].place}")
    return nodes


def present(lines: List[Line]) -> List[Node]:
    """The nodes that are more than a place kept for later."""
    return [node for node in defined(lines, Findings()).values() if node.fields.get("state", "").upper() != "FUTURE"]


def _one_each(line: Line, key: str, names: List[str], findings: Findings) -> List[str]:
    if key.lower() not in line.fields or not names:
        return names
    given = expand(line.fields[key.lower()], line.place, findings)
    if len(given) >= len(names):
        return given[: len(names)]
    # Several slurmd on one host differ only by port.
    if len(given) == 1 and "port" in line.fields:
        return given * len(names)
    findings.fault(line.place, f"{key} has {len(given)} entries for {len(names)} nodes")
    return names


def check_references(lines: List[Line], nodes: Dict[str, Node], findings: Findings) -> None:
    """Slurm's parser lets an unknown node through, and slurmctld then dies of it."""
    known = {*nodes, *(line.value for line in lines if line.key == "nodeset")}
    # With room for dynamic nodes, a name may be one that has yet to register.
    report = findings.warn if setting(lines, "maxnodecount") else findings.fault
    for line in lines:
        text = line.value if line.key == "downnodes" else line.fields.get("nodes", "")
        # ALL is a keyword only when it stands alone. What feature{x} and its like stand for, slurmctld works out.
        listed = "" if text.upper() == "ALL" else _FUNCTION.sub("", text)
        unknown = set(expand(listed, line.place, findings)) - known
        if unknown:
            hint = suggestion(min(unknown), known) if len(unknown) == 1 and len(known) < 5000 else ""
            report(line.place, f"names {summary(unknown)}, which no NodeName or NodeSet defines{hint}")


def summary(names: Collection[str]) -> str:
    folded = hostlist.compress(names)
    return folded if len(folded) <= 200 else f"{folded[:200]}... ({len(names)} nodes)"


def own_names() -> Set[str]:
    """The names under which Slurm's daemons look for this host in slurm.conf."""
    hostname = socket.gethostname()
    return {hostname, hostname.partition(".")[0], "localhost"}


def own_node(nodes: Dict[str, Node]) -> Optional[Node]:
    names = own_names()
    found = next((node for node in nodes.values() if node.aliases & names), None)
    if found is None:  # slurmd's last resort: the host's other names and addresses.
        try:
            canonical, aliases, addresses = socket.gethostbyname_ex(socket.gethostname())
        except OSError:
            return None
        names = {canonical, *aliases, *addresses}
        found = next((node for node in nodes.values() if node.aliases & names), None)
    return found


def controllers(lines: List[Line]) -> List[str]:
    """The controllers' host names, the primary first."""
    hosts = [line.value for line in lines if line.key in ("slurmctldhost", "controlmachine", "backupcontroller")]
    return [name for host in hosts for name in host.partition("(")[0].split(",")]
