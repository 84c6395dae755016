# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checking the variables of many hosts, and saying each finding once."""

import fnmatch
import json
import re
from pathlib import Path
from typing import Any, Dict, Iterator, List, Mapping, Optional, Sequence, Set, Tuple

from ...module_utils.errors import Finding, Findings, Refused
from ...module_utils.roles import variable_names
from ...module_utils.slurm import munge
from .. import accounting
from . import messages, peers, placement, roles, spelling
from .arguments import FAULT, NOT_JUDGED, WARNING, Argument, Verdict, argument, known_names, playbook_variables
from .checks import CHECKS, Inputs
from .messages import counted, fold
from .roles import Loaded
from .templating import Renderer, Value, Variables


class Validation:
    """Takes one host after another. ``ignored`` holds patterns of variable names that are the site's own."""

    def __init__(self, loader: Any, pbs_flavor: str = "auto", ignored: Sequence[str] = ()) -> None:
        self._loader, self._pbs_flavor, self._ignored = loader, pbs_flavor, ignored
        self._roles = roles.load(loader)
        self._known = known_names(self._roles)
        self._renderer = Renderer(loader)
        self._arguments: Dict[Tuple[str, Value], Argument] = {}
        self._outcomes: Dict[Tuple[Any, ...], Tuple[Any, List[Verdict]]] = {}
        self._misspellings: Dict[str, Optional[spelling.Misspelling]] = {}
        self._foreign: Dict[str, Optional[peers.Foreign]] = {}
        self._munge: Dict[Tuple[Value, Value], bool] = {}
        self._listed: Dict[Tuple[Any, ...], Dict[str, Set[str]]] = {}
        self._placement = placement.Placement()
        self._inventories: Set[str] = set()
        self._left_to_hosts: Dict[str, str] = {}
        self.hosts: List[str] = []
        self.verdicts: Dict[Verdict, Set[str]] = {}

    def add_host(self, host: str, variables: Variables, directories: Sequence[str]) -> None:
        """``variables`` are not templated yet. A host that gets no role is skipped."""
        own = [role for role in self._roles if set(role.row.groups) & set(variables["group_names"])]
        if not own:
            return
        self.hosts.append(host)
        self._left_to_hosts.update((role.row.name, role.row.only_a_host) for role in own if role.row.only_a_host)
        self._inventories.update(filter(None, [variables.get("inventory_dir")]))
        given = [name for name in variables if name in self._known and not self._is_ignored(name)]
        self._placement.add_variables(host, own, given)
        verdicts = list(self._misspelt(variables))
        verdicts += playbook_variables(variables, self._renderer)[1]
        verdicts += [(FAULT, fault) for fault in accounting.misread_names(variables)]
        for role in (role for role in own if role.row.name != "munge" or self._gets_munge(variables)):
            verdicts += self._judge(host, role, {**role.defaults, **variables}, tuple(directories))
        for verdict in verdicts:
            self.verdicts.setdefault(verdict, set()).add(host)

    def finish(self, groups: Mapping[str, Sequence[str]]) -> None:
        """Add the warnings that take the whole inventory."""
        remarks = [*self._placement.remarks(), *placement.misspelt_groups(groups)]
        for directory in sorted(self._inventories):
            remarks += placement.misspelt_files(Path(directory), groups)
        self.verdicts.update(((WARNING, finding), hosts) for finding, hosts in remarks)

    def count(self, kind: str) -> int:
        return sum(each == kind for each, _finding in self.verdicts)

    def summary(self) -> str:
        faults, warnings = counted(self.count(FAULT), "fault"), counted(self.count(WARNING), "warning")
        return f"{counted(len(self.hosts), 'host')}: {faults}, {warnings}, {self.count(NOT_JUDGED)} not checked."

    def lines(self) -> List[str]:
        sections: Dict[str, List[str]] = {FAULT: [], WARNING: [], NOT_JUDGED: []}
        for (kind, finding), hosts in self.verdicts.items():
            where = f"{finding.place} on {fold(hosts)}" if hosts else finding.place
            sections[kind].append(f"{where}: {' '.join(finding.message.splitlines())}")
        sections["Only a host can check"] = [f"{role}: {what}" for role, what in self._left_to_hosts.items()]
        return [line for title, rows in sections.items() if rows for line in (f"{title}:", *(f"  {r}" for r in rows))]

    def _gets_munge(self, variables: Variables) -> bool:
        key, config = (
            self._renderer.value(name, variables) if name in variables else Value("null")
            for name in ("munge_key", "slurm_config")
        )
        if (key, config) not in self._munge:
            self._munge[key, config] = munge.is_wanted(key.gaps or json.loads(key.text), json.loads(config.text))
        return self._munge[key, config]

    def _is_ignored(self, name: str) -> bool:
        return any(fnmatch.fnmatchcase(name, each) for each in self._ignored)

    def _misspelt(self, variables: Variables) -> Iterator[Verdict]:
        for name in variables:
            if name not in self._misspellings:
                is_fine = name in self._known or self._is_ignored(name)
                self._misspellings[name] = None if is_fine else spelling.misspelling(name, self._known)
                self._foreign[name] = None if is_fine else peers.foreign(name)
            near, foreign = self._misspellings[name], self._foreign[name]
            if foreign and not self._renderer.is_used(name, variables):
                yield FAULT if foreign.matters else WARNING, Finding(name, foreign.message)
            elif near and not self._renderer.is_used(name, variables):
                yield FAULT if near.is_certain else WARNING, Finding(name, near.message)

    def _judge(self, host: str, role: Loaded, variables: Variables, directories: Tuple[str, ...]) -> Iterator[Verdict]:
        rendered = {name: self._renderer.value(name, variables) for name in role.specs if name in variables}
        for name, value in rendered.items():
            if (name, value) not in self._arguments:
                self._arguments[name, value] = argument(name, value, role.specs[name])
            yield from self._arguments[name, value].verdicts
        slurm_files, manage = None, "slurm_manage_config"
        for check in role.row.checks:
            read = tuple(item for item in rendered.items() if re.fullmatch(CHECKS[check].reads, item[0]))
            key = check, read, directories
            if key not in self._outcomes:
                given = {name: self._arguments[name, value].value for name, value in read}
                unrendered = tuple(place for item in read for place in self._arguments[item].unrendered)
                context = directories, self._loader, self._pbs_flavor, slurm_files
                self._outcomes[key] = _run(check, Inputs(given, role.row.options(given), unrendered, *context))
            result, verdicts = self._outcomes[key]
            yield from verdicts
            if check == "slurm_files":
                slurm_files = result
                if key not in self._listed:
                    usable = result and self._arguments[manage, rendered[manage]].value and FAULT not in dict(verdicts)
                    self._listed[key] = placement.listed_hosts(result.lines) if usable else {}
                self._placement.add_slurm_host(host, role.row.name, variables, self._listed[key].get(role.row.name))


def _run(check: str, given: Inputs) -> Tuple[Any, List[Verdict]]:
    # As in check mode, what the host may already have is only a warning.
    findings, result, verdicts = Findings(True, variable_names(given.options)), None, []
    try:
        result = CHECKS[check].run(given, findings)
    except Refused as refusal:
        findings.faults += refusal.faults
    for kind, found in ((FAULT, findings.faults), (WARNING, findings.warnings)):
        for finding in found:
            if messages.VAULT.search(finding.message):
                verdicts.append((NOT_JUDGED, finding._replace(message=f"a script {messages.NO_PASSWORD}")))
            elif not any(_holds(finding.place, each) or _holds(each, finding.place) for each in given.unrendered):
                verdicts.append((kind, finding))
    return result, verdicts


def _holds(outer: str, inner: str) -> bool:
    return f"{inner}.".startswith((f"{outer}.", f"{outer}["))
