# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What Slurm holds now: who is in control, the nodes and the partitions. And whether the nodes' ports answer."""

import errno
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Dict, List, Mapping, NamedTuple, Optional, Tuple

from ...errors import HpcError
from ...values import grouped
from .. import programs
from ..conf.nodes import own_names
from ..node_state import OUT_OF_SERVICE, Controller, NodeState

INVALID = "INVALID_REG"
#: A node in one of these states is away on purpose.
AWAY = re.compile(r"FUTURE|POWER.*|REBOOT.*")
NOT_TAKING = OUT_OF_SERVICE | {INVALID, "NOT_RESPONDING", "UNKNOWN"}
#: Nodes that agree in these are of one kind.
KIND = ("Arch", "CPUTot", "Gres", "AvailableFeatures", "Partitions", "Version")
OPEN, CLOSED, BLOCKED = "open", "closed", "blocked"
CONNECT_SECONDS = 3
CONNECTIONS = 128

Address = Tuple[str, int]


class Cluster(NamedTuple):
    in_control: str
    nodes: Dict[str, NodeState]
    #: Each one's ``Name=value`` pairs.
    partitions: Dict[str, Dict[str, str]]
    port: int
    #: Whether a node that is down returns to service as soon as its slurmd is heard from.
    reopens: bool = False
    saves_power: bool = False

    def address(self, name: str) -> Address:
        fields = self.nodes[name].fields
        return fields.get("NodeAddr", name), int(fields.get("Port", self.port))

    def partitions_up(self, name: str) -> List[Dict[str, str]]:
        """Those of a node's partitions that are up."""
        rows = (self.partitions.get(each, {}) for each in self.nodes[name].fields.get("Partitions", "").split(","))
        return [row for row in rows if row.get("State") == "UP"]

    def summary(self) -> Dict[str, Any]:
        return {
            "in_control": self.in_control,
            "controlled_here": self.in_control in own_names(),
            "saves_power": self.saves_power,
            "port": self.port,
            "default": [name for name, row in self.partitions.items() if row.get("Default") == "YES"],
            "kinds": list(grouped((kind(node), name) for name, node in self.nodes.items()).values()),
            "takers": [name for name, node in self.nodes.items() if takes_jobs(node)],
            "out": {name: describe(node) for name, node in self.nodes.items() if is_out(node)},
            "away": [name for name, node in self.nodes.items() if is_away(node)],
            "invalid": [name for name, node in self.nodes.items() if INVALID in node.flags],
        }


def is_away(node: NodeState) -> bool:
    return any(AWAY.fullmatch(flag) for flag in node.flags)


def is_out(node: NodeState) -> bool:
    return bool(node.flags & NOT_TAKING) and not is_away(node)


def takes_jobs(node: NodeState) -> bool:
    return not (node.flags & NOT_TAKING or is_away(node))


def kind(node: NodeState) -> str:
    return " ".join(node.fields.get(name, "") for name in KIND)


def describe(node: NodeState) -> str:
    words = "inval" if INVALID in node.flags else "+".join(sorted(node.flags & NOT_TAKING)).lower().replace("_", " ")
    return f"{words} ({node.closure.reason})" if node.closure.reason else words


def parse_partitions(listing: str) -> Dict[str, Dict[str, str]]:
    rows = [dict(re.findall(r"(?<!\S)(\w+)=(\S*)", line)) for line in listing.splitlines()]
    return {row["PartitionName"]: row for row in rows if "PartitionName" in row}


def read(conf: str) -> Cluster:
    """Raises HpcError if no controller answers."""
    ping = programs.run("scontrol", "ping", conf=conf)
    up = re.findall(r"at (\S+) is UP", ping.stdout)
    if not up:
        raise HpcError(f"scontrol ping says: {ping.words.splitlines()[0]}")
    settings = dict(re.findall(r"(?m)^(\w+) *= (\d+|/)", programs.ask("scontrol", "show", "config", conf=conf)))
    port, reopens = int(settings.get("SlurmdPort", 6818)), settings.get("ReturnToService") == "2"
    partitions = programs.ask("scontrol", "--all", "--oneliner", "show", "partitions", conf=conf)
    return Cluster(
        up[0], Controller(conf).nodes(), parse_partitions(partitions), port, reopens, "SuspendProgram" in settings
    )


def read_if_up(conf: str) -> Optional[Cluster]:
    try:
        return read(conf)
    except HpcError:
        return None


def knock(addresses: Mapping[str, Address]) -> Dict[str, str]:
    """For each node, whether its port is open, closed (nothing listens), or blocked on the way there."""
    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return dict(zip(addresses, pool.map(_knock, addresses.values())))


def _knock(address: Address) -> str:
    try:
        socket.create_connection((address[0], address[1]), CONNECT_SECONDS).close()
    except (OSError, OverflowError, UnicodeError) as error:
        return CLOSED if getattr(error, "errno", None) == errno.ECONNREFUSED else BLOCKED
    return OPEN
