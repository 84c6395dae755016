# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Refusing changes that the server would reject half-way, or accept and be the worse for. Pure.

A guard looks only at what changes, so a value that the server already holds is never refused. A conflict with what
an earlier task may have changed goes to ``Findings.missing``, and so is a warning in check mode.
"""

import fnmatch
import re
from typing import Callable, Dict, List, Optional, Set, Tuple

from ..errors import Findings, suggestion
from ..values import entries, grouped
from . import cautions, datatypes, directives, references, table, target
from .datatypes import EXECUTION, ROUTE, SET, host_key
from .declaration import Declaration
from .schema import Schema
from .state import Attributes, Caller, Objects, State
from .table import OPENPBS, TORQUE
from .target import Change

Report = Callable[[str, str], None]

_PROPERTY = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.+/-]*")
_WORD = re.compile(r"[^\s#]+")
#: What is left of quotes, or of a list that was turned into text.
_NO_NAME = re.compile(r"""^["'[]|["']$""")


def check(schema: Schema, state: State, declaration: Declaration, changes: List[Change], findings: Findings) -> None:
    guard = _Guard(schema, state, declaration, changes, findings)
    rules = {"resource": guard.resource, "queue": guard.queue, "server": guard.server, "node": guard.node}
    for change in changes:
        guard.values(change)
        if change.kind in rules:
            rules[change.kind](change)
    guard.limit_styles()
    if changes:
        guard.rights()


class _Guard:
    def __init__(
        self, schema: Schema, state: State, declaration: Declaration, changes: List[Change], findings: Findings
    ) -> None:
        self.schema, self.state, self.declaration = schema, state, declaration
        self.changes, self.findings = changes, findings
        self._outcomes: Dict[str, Objects] = {}
        self._judged: Set[Tuple[str, str, str]] = set()
        self._by_host: Dict[Tuple[str, str], List[str]] = {}
        self._routes: Optional[Dict[str, List[str]]] = None

    def outcome(self, kind: str) -> Objects:
        if kind not in self._outcomes:
            self._outcomes[kind] = target.outcome(self.state, kind, self.changes)
        return self._outcomes[kind]

    def place(self, change: Change, attribute: str = "") -> str:
        section = self.declaration[change.kind]
        wanted = section.objects.get(change.name)
        if not wanted:
            return section.place
        places = {edit.attribute: edit.place for edit in wanted.edits}
        return wanted.settings[attribute].place if attribute in wanted.settings else places.get(attribute, wanted.place)

    def about(self, kind: str, name: str = "") -> Report:
        """How to report a conflict with an object: as a fault if the declaration has the last word on that object."""
        section = self.declaration.get(kind)
        settled = section and (self.state.known or section.purge or name in section.objects)
        return self.findings.fault if settled else self.findings.missing

    def values(self, change: Change) -> None:
        section = self.declaration[change.kind]
        if change.before is None and not section.create:
            hint = suggestion(change.name, self.state[change.kind]) if len(self.findings.faults) < 10 else ""
            report = self.findings.fault if self.state.known else self.findings.missing
            report(self.place(change) or "name", f"there is no {change.label}{hint}, and create is false")
        for name, value in change.writes.items():
            place, spec = self.place(change, name), self.schema.spec(change.kind, name)
            if not value and spec and not spec.can_unset:
                self.findings.fault(place, f"this would leave {name} empty, and {self.schema.title} cannot unset it")
            if value and (place, name, value) not in self._judged:
                self._judged.add((place, name, value))
                self._text(change.kind, name, value, place)
                self._members(change, name, value, place)
                self._allowed(change, name, value, place)
                self._form(name, value, place)
                self._references(name, value, place)
        before = change.before or {}
        odd = cautions.of_lists(self.state, before, change.writes)
        if change.kind == "node":
            server = self.outcome("server")[""] if "np" in change.writes else {}
            odd = cautions.of_node(self.state, server, before, change.writes)
        for name, words in odd:
            self.findings.warn(self.place(change, name), words)

    def _form(self, name: str, value: str, place: str) -> None:
        is_bound = name in ("resources_max.nodes", "resources_min.nodes")
        if self.schema.flavor == TORQUE and is_bound and not value.isdigit():
            self.findings.fault(place, f"expected a number of nodes, got {value[:80]!r}; procct limits the cores")
        for word in value.split(":") if self.schema.flavor == OPENPBS and name.endswith(".place") else ():
            if word.lower() not in references.PLACES and not word.startswith("group="):
                expected = f"{', '.join(references.PLACES)} or group=RESOURCE, joined by colons"
                self.findings.fault(place, f"expected {expected}, got {word!r}{suggestion(word, references.PLACES)}")

    def _references(self, name: str, value: str, place: str) -> None:
        if self.schema.flavor != OPENPBS:
            return
        try:
            named = references.resources(name, value)
        except ValueError as error:
            self.findings.fault(place, str(error))
            return
        for resource in named:
            if resource.lower() not in self.schema.built_in and resource not in self.outcome("resource"):
                hint = suggestion(
                    resource, [*self.schema.built_in, *self.outcome("resource"), *references.FORMULA_WORDS]
                )
                self.about("resource", resource)(place, f"there is no resource {resource}{hint}")
        for queue in references.queues(name, value):
            self._needs_queue(queue, place)

    def _needs_queue(self, queue: str, place: str) -> None:
        if queue not in self.outcome("queue"):
            self.about("queue", queue)(place, f"there is no queue {queue}{suggestion(queue, self.outcome('queue'))}")

    def _text(self, kind: str, name: str, value: str, place: str) -> None:
        problem = directives.why_unquotable(self.schema.flavor, value, directives.is_note(self.schema, kind, name))
        pieces = entries(value) if directives.is_divisible(self.schema.type(kind, name)) else [value]
        if problem:
            self.findings.fault(place, f"the value {problem}")
        elif any(len(piece.encode()) > directives.MAX_LINE for piece in pieces):
            self.findings.fault(place, f"the value is longer than the limit of {directives.MAX_LINE:,} bytes")
        elif (kind, self.schema.flavor) == ("node", TORQUE) and name in ("properties", "acl", "requestid", "TTL"):
            odd = [each for each in pieces if not (_PROPERTY if name == "properties" else _WORD).fullmatch(each)]
            if odd:
                expected = "letters, digits and _ . + / -" if name == "properties" else "no blank or #"
                self.findings.fault(place, f"Torque's nodes file cannot hold {odd[0][:80]!r}; expected {expected}")
        elif name in ("managers", "operators") and not all("@" in piece for piece in pieces):
            self.findings.fault(place, "expected entries such as alice@head.example.org, with the host's full name")

    def _members(self, change: Change, name: str, value: str, place: str) -> None:
        """The servers store "alice bob" as one name, which nobody has."""
        is_names = self.schema.type(change.kind, name) == SET or name == "route_destinations"
        if not is_names or change.kind == "node":
            return
        held = set(entries((change.before or {}).get(name)))
        for member in (each for each in entries(value) if each not in held):
            # Only the name of a group can hold a blank.
            if _NO_NAME.search(member) or ("group" not in name and len(member.split()) > 1):
                self.findings.fault(place, f"{member[:80]!r} is not one name; expected a list, or commas between names")
                return

    def _allowed(self, change: Change, name: str, value: str, place: str) -> None:
        spec = self.schema.spec(change.kind, name)
        # A server that we have not seen may already hold the value.
        unless_held = self.findings.fault if self.state.known else self.findings.missing
        if not spec:
            return
        if spec.harm:
            unless_held(place, f"cannot be set: {spec.harm}")
        elif self.schema.is_unusual(change.kind, name, value):
            setting = self.declaration[change.kind].objects[change.name].settings.get(name)
            if not (setting and setting.extended):
                unless_held(place, f"expected at least {spec.low}, got {value}; if you mean it, use extended_att")
        elif spec.low is not None and datatypes.exceeds(datatypes.INTEGER, str(spec.low), value):
            self.findings.fault(place, f"expected at least {spec.low}, got {value}")
        elif spec.high is not None and datatypes.exceeds(datatypes.INTEGER, value, str(spec.high)):
            self.findings.fault(place, f"expected at most {spec.high}, got {value}")

    def resource(self, change: Change) -> None:
        after = change.after
        if set(after.get("flag", "")) & set("nfq") and after.get("type", "string") not in ("long", "size", "float"):
            self.findings.fault(self.place(change, "flag"), "the flags n, f and q need the type long, size or float")
        if change.before is None or not (change.delete or "type" in change.writes):
            return
        loss = "it cannot be deleted" if change.delete else "its type cannot change"
        for kind in ("server", "queue", "node", "sched", "job"):
            for name, held in (self.outcome(kind) if change.delete else self.state[kind]).items():
                attribute = references.naming(change.name, held)
                if attribute:
                    use = f"{change.label} is in use on {f'{kind} {name}'.strip()}, in {attribute}, so {loss}"
                    report = self.findings.fault if kind == "job" else self.about(kind)
                    report(self.place(change), f"{use}; {'let it end' if kind == 'job' else 'unset it there'} first")
                    return

    def queue(self, change: Change) -> None:
        if change.delete:
            self._queue_deletion(change)
            return
        after = change.after
        specs = [self.schema.spec("queue", name) for name in after]
        queue_type = after.get("queue_type") or next((spec.only for spec in specs if spec and spec.only), "")
        for name in target.foreign(self.schema, queue_type, [name for name in change.writes if name in after]):
            self.findings.fault(self.place(change, name), f"a queue of the type {queue_type.lower()} has no {name}")
        if change.writes.get("queue_type") == ROUTE and any(name.startswith("resources_assigned.") for name in after):
            message = f"{change.label} has run jobs, so it cannot become a route queue; delete it, then create it again"
            self.findings.fault(self.place(change, "queue_type"), message)
        needed = "route_destinations" if after.get("queue_type") == ROUTE else "queue_type"
        if after.get("enabled") == "True" and needed not in after:
            report = self.findings.missing if change.before is None else self.findings.fault
            report(self.place(change, "enabled"), f"{change.label} cannot be enabled without {needed}")
        for name in entries(change.writes.get("route_destinations")):
            if "@" not in name and name not in self.outcome("queue"):
                hint = suggestion(name, self.outcome("queue"))
                self.findings.warn(self.place(change, "route_destinations"), f"there is no queue {name}{hint}")
        self._defaults(change)

    def _queue_deletion(self, change: Change) -> None:
        held, place, cannot = change.before or {}, self.place(change), f"{change.label} cannot be deleted"
        jobs = sum(int(count) for count in re.findall(r":([0-9]{1,18})", held.get("state_count", "")))
        # OpenPBS's total includes the job history, which does not hold a queue.
        if jobs or (self.schema.flavor == TORQUE and held.get("total_jobs", "0") != "0"):
            self.findings.fault(place, f"{cannot} while it has jobs; set enabled to false and let them finish")
        if change.name in self._local_queues(self.outcome("server")[""].get("default_queue", "")):
            self.about("server")(place, f"{cannot} while it is the server's default_queue")
        for name in self._routes_to(change.name):
            report = self.findings.fault if name in self.declaration["queue"].objects else self.findings.missing
            report(place, f"{cannot} while it is in the route_destinations of {name}")
        for kind in ("server", "queue") if self.schema.flavor == OPENPBS else ():
            for name, other in self.outcome(kind).items():
                for attribute in (each for each in other if change.name in references.queues(each, other[each])):
                    self.about(kind, name)(place, f"{cannot} while {attribute} of {f'{kind} {name}'.strip()} names it")
        if held.get("hasnodes") == "True":
            users = [name for name, node in self.outcome("node").items() if node.get("queue") == change.name]
            if users:
                self.about("node")(place, f"{cannot} while it is the queue of node {users[0]}")

    def _routes_to(self, queue: str) -> List[str]:
        if self._routes is None:
            self._routes = {}
            for name, route in self.outcome("queue").items():
                for destination in self._local_queues(route.get("route_destinations", "")):
                    self._routes.setdefault(destination, []).append(name)
        return self._routes.get(queue, [])

    def _local_queues(self, destinations: str) -> List[str]:
        parts = (entry.partition("@") for entry in entries(destinations))
        return [name for name, _at, host in parts if not host or host_key(host) == host_key(self.state.server_name)]

    def _defaults(self, change: Change) -> None:
        after = change.after
        for name in (name for name in after if name.startswith("resources_default.")):
            kind = self.schema.type(change.kind, name)
            low, high = name.replace("default", "min", 1), name.replace("default", "max", 1)
            for bound, larger, smaller, word in ((low, low, name, "below"), (high, name, high, "above")):
                touched = name in change.writes or bound in change.writes
                if touched and bound in after and datatypes.exceeds(kind, after[larger], after[smaller]):
                    self.findings.warn(
                        self.place(change, name), f"{name} {after[name]} is {word} {bound} {after[bound]}"
                    )

    def server(self, change: Change) -> None:
        queue = change.writes.get("default_queue")
        if queue and "@" not in queue:
            self._needs_queue(queue, self.place(change, "default_queue"))
        if change.writes.get("cray_enabled") == "True":
            message = "with this, Torque does not start again unless a node has the property alps_login"
            self.findings.warn(self.place(change, "cray_enabled"), message)
        if "managers" in change.writes:
            caller = self.state.caller
            exempt = caller.user == "root" and host_key(caller.host) == host_key(self.state.server_name)
            if not exempt and _is_manager(caller, change.before or {}) and not _is_manager(caller, change.after):
                message = f"this would remove {caller.user}, who runs the module, from managers; keep that entry"
                self.findings.fault(self.place(change, "managers"), message)
        self._defaults(change)

    def node(self, change: Change) -> None:
        if change.delete and (change.before or {}).get("jobs"):
            message = f"{change.label} cannot be deleted while it has jobs; take it offline and let them finish"
            self.findings.fault(self.place(change), message)
        if self.schema.flavor == TORQUE:
            self._torque_node(change)
        if change.before is None:
            self._second_name(change)
        for name in change.writes if change.before else ():
            spec = self.schema.spec("node", name)
            if spec and spec.create_only:
                self.findings.fault(
                    self.place(change, name), f"cannot change; delete {change.label} and create it again"
                )
        queue = change.writes.get("queue")
        if queue and self.outcome("queue").get(queue, {}).get("queue_type") != EXECUTION:
            self.about("queue", queue)(self.place(change, "queue"), f"there is no execution queue {queue}")

    def _second_name(self, change: Change) -> None:
        """The servers take node01, NODE01 and node01.example.org for three nodes, and run jobs for each on one MoM."""
        if not self._by_host:
            self._by_host = grouped((_mom_of(name, held), name) for name, held in self.outcome("node").items())
        for other in self._by_host[_mom_of(change.name, change.after)]:
            if other == change.name:
                return
            ours, theirs = (self.state.look_up("host", name) for name in (change.name, other))
            if (ours and ours == theirs) or (ours is None and host_key(other) in (other.lower(), change.name.lower())):
                report = self.findings.fault if ours else self.findings.warn
                report(
                    self.place(change),
                    f"{change.name} and {other} are one host, and so one MoM would get the jobs of two nodes",
                )

    def _torque_node(self, change: Change) -> None:
        if change.name in change.writes.get("properties", "").split(","):
            self.findings.fault(self.place(change, "properties"), f"Torque hides the property {change.name}, its name")
        cores = change.writes.get("np")
        least = self.outcome("server")[""].get("np_default", "") if cores else ""
        if cores and datatypes.exceeds(datatypes.INTEGER, least, cores):
            self.findings.warn(self.place(change, "np"), f"Torque raises np to its np_default, {least}, at each start")
        rewrites = change.before is None or change.delete or set(change.writes) & set(table.NODES_FILE)
        servers = (self.state["server"], self.outcome("server")) if rewrites else ()
        if servers and all(server[""].get("dont_write_nodes_file") == "True" for server in servers):
            message = "Torque could not keep this change while the server's dont_write_nodes_file is true"
            self.about("server")(self.place(change), message)

    def limit_styles(self) -> None:
        if not target.written_styles(self.schema, self.changes):
            return
        holders: Dict[str, Tuple[str, str, str]] = {}
        for kind in ("queue", "server"):
            for name, held in self.outcome(kind).items():
                for attribute in held:
                    holders.setdefault(self.schema.limit_style(kind, attribute), (kind, name, attribute))
        for change in self.changes:
            for attribute in (name for name, value in change.writes.items() if value):
                style = self.schema.limit_style(change.kind, attribute)
                other = {"old": "new", "new": "old"}.get(style)
                if other in holders:
                    kind, name, rival = holders[other]
                    self.about(kind, name)(
                        self.place(change, attribute),
                        f"OpenPBS cannot mix old- and new-style limits anywhere on a server: this one is {style}, "
                        f"and {rival} of {f'{kind} {name}'.strip()} is {other}",
                    )

    def rights(self) -> None:
        user = self.state.caller.user
        if user == "root":
            return
        server = self.state["server"][""]
        listed = entries(server.get("managers")) + entries(server.get("operators"))
        if user not in (entry.partition("@")[0] for entry in listed):
            needed = "root on the PBS server or one of its managers"
            self.findings.fault("", f"The user {user} may not make this change, which takes {needed}.")


def _mom_of(name: str, held: Attributes) -> Tuple[str, str]:
    return host_key(name), held.get("Port", held.get("mom_service_port", "15002"))


def _is_manager(caller: Caller, server: Attributes) -> bool:
    for entry in entries(server.get("managers")):
        user, _at, pattern = entry.partition("@")
        # The server may know this host under any domain.
        if user == caller.user and fnmatch.fnmatch(host_key(caller.host), host_key(pattern)):
            return True
    return False
