# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the hosts have told of themselves, and what Slurm has told of them."""

from typing import Any, Iterable, List, Mapping, Optional, Set, Tuple

from ...module_utils.hostlist import natural_key, short_name
from ...module_utils.phases import Json

CHANGE, CHECK, DRIFT = "change", "check", "drift"
KEYS = ("munge",)
SCRIPTS = ("slurmctld_scripts", "slurmd_scripts")
DAEMONS = ("slurmctld", "slurmd")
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
        self.is_controller, self.is_node = (role in answer.get("roles", ()) for role in DAEMONS)
        self.node: str = self.facts("slurmd").get("node") or short_name(name)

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
        return [*(f"package {name} is missing" for name in self.missing), *self._all("changes")]

    @property
    def restarts(self) -> List[str]:
        return [name for name, part in self.parts.items() if part.get("result", {}).get("restarted")]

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
        return not any(self.facts(part).get(fact) for part in DAEMONS for fact in ("running", "configured"))

    @property
    def has_work(self) -> bool:
        return bool(self.missing or self.point or self.changing(self.parts))


class Survey:
    """``hosts`` are Slurm's, and ``others`` PBS servers and GPU nodes. ``inventory`` has the groups, whatever --limit
    says. ``asked`` is the answer to the question ``ask``, once that was put.
    """

    def __init__(self, hosts: Mapping[str, Json], others: Mapping[str, Json], inventory: Mapping[str, List[str]]):
        self.hosts = {name: Host(name, hosts[name]) for name in sorted(hosts, key=natural_key)}
        self.others = {name: Host(name, others[name]) for name in sorted(others, key=natural_key)}
        self.inventory = inventory
        self.asked: Json = {}
        self.mode: str = next((host.answer["mode"] for host in self.everyone if "mode" in host.answer), CHECK)

    @property
    def everyone(self) -> List[Host]:
        return [*self.hosts.values(), *self.others.values()]

    @property
    def reached(self) -> List[Host]:
        return [host for host in self.hosts.values() if not host.lost]

    @property
    def controllers(self) -> List[Host]:
        """Those that were reached, the primary first."""
        reached = [host for host in self.reached if host.is_controller]
        return sorted(reached, key=lambda host: not host.facts("slurmctld").get("primary"))

    @property
    def nodes(self) -> List[Host]:
        return [host for host in self.reached if host.is_node]

    @property
    def state(self) -> Json:
        """Empty if no controller answers."""
        states = [self.asked.get("state"), *(host.answer.get("state") for host in self.hosts.values())]
        return next(filter(None, states), {})

    @property
    def takers(self) -> List[str]:
        """The nodes that take jobs. Slurm is slow to notice a slurmd that has died."""
        silent = set(self.asked.get("silent", []))
        return [name for name in self.state.get("takers", []) if name not in silent]

    @property
    def known(self) -> Set[str]:
        return {name for kind in self.state.get("kinds", []) for name in kind}

    @property
    def sick(self) -> Set[str]:
        """The hosts of nodes that took no jobs before the run. They stop nothing, while the run has any other node."""
        out = {*self.state.get("out", {}), *self.asked.get("silent", [])}
        sick = {host.name for host in self.nodes if host.node in out and not host.is_controller}
        return sick if len(sick) < len(self.nodes) else set()
