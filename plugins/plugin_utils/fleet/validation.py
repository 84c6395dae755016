# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Judging the variables of many hosts, and saying each finding once."""

import fnmatch
import json
import re
from pathlib import Path
from typing import Any, Dict, Iterator, List, Mapping, NamedTuple, Optional, Sequence, Set, Tuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils.errors import Finding, Findings, Refused, suggestion
from . import messages, placement, roles, slurm_checks, spelling
from .case import Case
from .checks import CHECKS, ONLY_A_HOST, SLURM_SITE, Check
from .folding import counted, fold
from .roles import Role
from .templating import Renderer, Value, Variables

FAULT, WARNING, NOT_JUDGED = "Faults", "Warnings", "Not judged"
#: The playbooks' own variables that a site keeps in its inventory.
PLAYBOOK_VARIABLES = ("amd_gpu_batches",)
TYPES = {
    "bool": "true or false",
    "dict": "a mapping",
    "float": "a fraction",
    "int": "a whole number",
    "list": "a list",
    "path": "a path",
    "str": "text",
    "NoneType": "no value",
}

Verdict = Tuple[str, Finding]
#: The variables that a check reads, by name.
Read = Tuple[Tuple[str, Value], ...]


class Argument(NamedTuple):
    """A variable after the role's argument spec."""

    value: Any
    gaps: Tuple[str, ...]
    verdicts: Tuple[Verdict, ...]


class Validation:
    """Takes one host after another. ``ignored`` holds patterns of variable names that are the site's own."""

    def __init__(self, loader: Any, pbs_flavor: str = "auto", ignored: Sequence[str] = ()) -> None:
        self._loader, self._pbs_flavor, self._ignored = loader, pbs_flavor, ignored
        self._roles = roles.load(loader)
        self._known = {*PLAYBOOK_VARIABLES, *(name for role in self._roles for name in role.options)}
        self._renderer = Renderer(loader)
        self._arguments: Dict[Tuple[str, Value], Argument] = {}
        self._outcomes: Dict[Tuple[Any, ...], List[Verdict]] = {}
        self._slips: Dict[str, Optional[spelling.Slip]] = {}
        self._listed: Dict[Read, Dict[str, Set[str]]] = {}
        self._placement = placement.Placement()
        self._inventories: Set[str] = set()
        self._roles_seen: Set[str] = set()
        self.hosts: List[str] = []
        self.verdicts: Dict[Verdict, Set[str]] = {}

    def add_host(self, host: str, variables: Variables, directories: Sequence[str]) -> None:
        """``variables`` are not templated yet. A host that gets no role is passed over."""
        own = [role for role in self._roles if set(role.groups) & set(variables["group_names"])]
        if not own:
            return
        self.hosts.append(host)
        self._roles_seen.update(role.name for role in own)
        self._inventories.update(filter(None, [variables.get("inventory_dir")]))
        given = [name for name in variables if name in self._known and not self._is_ignored(name)]
        self._placement.add_variables(host, own, given)
        verdicts = list(self._misspelt(variables))
        for role in own:
            verdicts += self._judge(host, role, {**role.defaults, **variables}, tuple(directories))
        for verdict in verdicts:
            self.verdicts.setdefault(verdict, set()).add(host)

    def finish(self, groups: Mapping[str, Sequence[str]]) -> None:
        """Add the warnings that take the whole inventory."""
        doubts = [*self._placement.doubts(), *placement.misspelt_groups(groups)]
        for directory in sorted(self._inventories):
            doubts += placement.misspelt_files(Path(directory), groups)
        self.verdicts.update(((WARNING, finding), hosts) for finding, hosts in doubts)

    def count(self, kind: str) -> int:
        return sum(each == kind for each, _finding in self.verdicts)

    def summary(self) -> str:
        faults, warnings = counted(self.count(FAULT), "fault"), counted(self.count(WARNING), "warning")
        return f"{counted(len(self.hosts), 'host')}: {faults}, {warnings}, {self.count(NOT_JUDGED)} not judged."

    def lines(self) -> List[str]:
        sections: Dict[str, List[str]] = {FAULT: [], WARNING: [], NOT_JUDGED: []}
        for (kind, finding), hosts in self.verdicts.items():
            where = f"{finding.place} on {fold(hosts)}" if hosts else finding.place
            sections[kind].append(f"{where}: {' '.join(finding.message.splitlines())}")
        left = [f"{role}: {what}" for role, what in ONLY_A_HOST.items() if role in self._roles_seen]
        sections["Only a host can judge"] = left
        return [line for title, rows in sections.items() if rows for line in (f"{title}:", *(f"  {r}" for r in rows))]

    def _is_ignored(self, name: str) -> bool:
        return any(fnmatch.fnmatchcase(name, each) for each in self._ignored)

    def _misspelt(self, variables: Variables) -> Iterator[Verdict]:
        for name in variables:
            if name not in self._slips:
                is_fine = name in self._known or self._is_ignored(name)
                self._slips[name] = None if is_fine else spelling.slip(name, self._known)
            slip = self._slips[name]
            if slip and not self._renderer.is_used(name, variables):
                message = (
                    f"no role reads this variable (did you mean {slip.meant}?)."
                    " If it is your own, list it in validate_ignore_variables"
                )
                yield FAULT if slip.is_certain else WARNING, Finding(name, message)

    def _judge(self, host: str, role: Role, variables: Variables, directories: Tuple[str, ...]) -> Iterator[Verdict]:
        values = {name: self._renderer.value(name, variables) for name in role.options if name in variables}
        for name, value in values.items():
            if (name, value) not in self._arguments:
                self._arguments[name, value] = _argument(name, value, role)
            yield from self._arguments[name, value].verdicts
        for check in CHECKS[role.name]:
            read = _read(values, check.reads)
            key = check, read, directories
            if key not in self._outcomes:
                self._outcomes[key] = list(_run(check, self._case(read, directories)))
            yield from self._outcomes[key]
        if role.name in placement.UNLISTED:
            read = _read(values, SLURM_SITE)
            if read not in self._listed:
                self._listed[read] = slurm_checks.listed_hosts(self._case(read, directories))
            if self._listed[read].get(role.name):
                self._placement.add_slurm_host(host, role.name, variables, self._listed[read][role.name])

    def _case(self, read: Read, directories: Tuple[str, ...]) -> Case:
        arguments = {name: self._arguments[name, value] for name, value in read}
        gaps = tuple(place for argument in arguments.values() for place in argument.gaps)
        given = {name: argument.value for name, argument in arguments.items()}
        return Case(given, gaps, directories, self._loader, self._pbs_flavor)


def _read(values: Mapping[str, Value], pattern: str) -> Read:
    return tuple(item for item in values.items() if re.fullmatch(pattern, item[0]))


def _argument(name: str, value: Value, role: Role) -> Argument:
    """Validate as Ansible does before it runs the role. What is of no use gives way to the default."""
    spec = role.options[name]
    gaps = tuple(gap.place for gap in value.gaps)
    verdicts = [(FAULT if gap.is_fault else NOT_JUDGED, Finding(gap.place, gap.reason)) for gap in value.gaps]
    if name not in gaps:
        data = json.loads(value.text)
        result = ArgumentSpecValidator({name: spec}).validate({name: data})
        if not result.error_messages:
            return Argument(result.validated_parameters[name], gaps, tuple(verdicts))
        if not gaps:
            verdicts.append((FAULT, Finding(name, _mismatch(spec, data))))
    return Argument(json.loads(json.dumps(spec.get("default"))), (name,), tuple(verdicts))


def _mismatch(spec: Mapping[str, Any], data: Any) -> str:
    """Ansible's own words name Python's classes, and may quote a secret."""
    if "choices" in spec:
        return f"expected one of {', '.join(spec['choices'])}{suggestion(str(data), spec['choices'])}"
    wanted, got = (TYPES.get(kind, kind) for kind in (spec["type"], type(data).__name__))
    if isinstance(data, (list, str)) and "elements" in spec:
        return f"expected a list in which each item is {TYPES.get(spec['elements'], 'a value')}"
    return f"expected {wanted}, got {got}"


def _run(check: Check, case: Case) -> Iterator[Verdict]:
    # As in check mode, what the host may already have is only a warning.
    findings = Findings(check_mode=True)
    try:
        check.run(case, findings)
    except Refused as refusal:
        findings.faults += refusal.faults
    for kind, found in ((FAULT, findings.faults), (WARNING, findings.warnings)):
        for finding in found:
            if messages.VAULT.search(finding.message):
                yield NOT_JUDGED, finding._replace(message=f"a script {messages.NO_PASSWORD}")
            elif not any(_holds(finding.place, gap) or _holds(gap, finding.place) for gap in case.gaps):
                yield kind, finding


def _holds(outer: str, inner: str) -> bool:
    return f"{inner}.".startswith((f"{outer}.", f"{outer}["))
