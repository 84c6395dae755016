# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the hosts have told of themselves, and what their scheduler has told of them."""

from abc import ABC, abstractmethod
from typing import Any, Dict, Iterable, List, Mapping, Optional, Sequence, Set, Tuple

from ...module_utils.hostlist import natural_key, short_name
from ...module_utils.phases import Json
from ...module_utils.roles import ROLES
from .. import packages
from .table import SCHEDULERS, Scheduler
from .work import Steps

CHANGE, CHECK, DRIFT = "change", "check", "drift"
CONTROLLERS, NODES = zip(*((each.controller, each.node) for each in SCHEDULERS.values()))
#: A host's name, or nothing, and what is said of it.
Row = Tuple[str, str]


class Host:
    """A host's answer: to the survey, or to a later step, which has the same form."""

    def __init__(self, name: str, answer: Json) -> None:
        self.name, self.answer = name, answer
        self.parts: Mapping[str, Json] = answer.get("parts", {})
        self.lost: str = answer.get("lost", "")
        self.point: Optional[Json] = answer.get("point")
        self.missing: List[str] = answer.get("missing", [])
        self.roles: List[str] = answer.get("roles", [])
        self.is_controller, self.is_node = (any(role in self.roles for role in each) for each in (CONTROLLERS, NODES))
        self.node: str = next(filter(None, (self.facts(role).get("node") for role in NODES)), short_name(name))

    def facts(self, part: str) -> Json:
        return dict(self.parts.get(part, {}).get("facts", {}))

    def given(self, role: str, option: str) -> Any:
        return self.answer.get("given", {}).get(role, {}).get(option)

    def changing(self, parts: Iterable[str]) -> List[str]:
        return [part for part in parts if self.parts.get(part, {}).get("changed")]

    def _all(self, kind: str) -> List[str]:
        return [*self.answer.get(kind, []), *(text for part in self.parts.values() for text in part.get(kind, []))]

    @property
    def changes(self) -> List[str]:
        return [*map(packages.phrase, self.missing), *self._all("changes")]

    @property
    def restarts(self) -> List[str]:
        names = [name for name, part in self.parts.items() if part.get("result", {}).get("restarted")]
        return [(ROLES[name].daemon if name in ROLES else "") or name for name in names]

    @property
    def stale(self) -> List[str]:
        return [text for part in self.parts for text in self.facts(part).get("stale", [])]

    @property
    def faults(self) -> List[str]:
        """What is absent is a fault once no package can bring it. A preview may stand before a site's own tasks."""
        absent = self._all("absent") if self.answer.get("mode") == CHANGE and not self.missing else []
        return [*filter(None, [self.answer.get("error")]), *self._all("faults"), *absent]

    @property
    def warnings(self) -> List[str]:
        real = self.answer.get("mode") == CHANGE
        return [text for text in self._all("warnings") if not (real and text in self._all("absent"))]

    @property
    def is_new(self) -> bool:
        """Whether this is a first installation, which has no former settings to go back to."""
        return not any(self.facts(part).get(fact) for part in self.parts for fact in ("running", "configured"))

    @property
    def has_work(self) -> bool:
        is_unproven = any(self.facts(part).get("unproven") for part in self.parts)
        return bool(self.missing or self.point or self.changing(self.parts) or is_unproven)


class Cluster(ABC):
    """One scheduler's hosts. ``inventory`` has those of each role, whatever --limit says."""

    scheduler: Scheduler

    def __init__(self, hosts: Mapping[str, Json], inventory: Mapping[str, List[str]]) -> None:
        self.hosts = _sorted(hosts)
        self.inventory = inventory

    @property
    def reached(self) -> List[Host]:
        return [host for host in self.hosts.values() if not host.lost]

    @property
    def controllers(self) -> List[Host]:
        """Those that were reached, the primary first."""
        reached = [host for host in self.reached if host.is_controller]
        return sorted(reached, key=lambda host: not host.facts(self.scheduler.controller).get("primary"))

    @property
    def nodes(self) -> List[Host]:
        return [host for host in self.reached if host.is_node]

    @property
    def sick(self) -> Set[str]:
        """The hosts of nodes that took no jobs before the run. They stop nothing, while the run has any other node."""
        sick = {host.name for host in self.nodes if self.is_out(host) and not host.is_controller}
        return sick if len(sick) < len(self.nodes) else set()

    @abstractmethod
    def ask(self) -> Steps[None]:
        """Learn from the scheduler what the hosts could not tell."""

    @abstractmethod
    def is_out(self, host: Host) -> bool:
        """Whether the host's node took no jobs before the run."""

    @abstractmethod
    def drifted(self, host: Host) -> List[str]:
        """What the scheduler holds against a host."""


class Survey:
    """``others`` are the hosts whose roles run as their own tasks."""

    def __init__(self, clusters: Sequence[Cluster], others: Mapping[str, Json]) -> None:
        self.clusters, self.others = clusters, _sorted(others)
        self.mode: str = next((host.answer["mode"] for host in self.everyone if "mode" in host.answer), CHECK)

    @property
    def everyone(self) -> List[Host]:
        return [*(host for cluster in self.clusters for host in cluster.hosts.values()), *self.others.values()]


def _sorted(answers: Mapping[str, Json]) -> Dict[str, Host]:
    return {name: Host(name, answers[name]) for name in sorted(answers, key=natural_key)}
