# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From a host's variables to the module calls that its roles would make. A test holds this to the roles' tasks."""

import fnmatch
import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, Dict, List, Mapping, Optional, Sequence, Tuple

from ansible.parsing.dataloader import DataLoader

from ...module_utils import phases
from ...module_utils.errors import Findings
from ...module_utils.phases import Json
from ...module_utils.roles import Role
from ...module_utils.values import entries
from ..fleet import roles, spelling
from ..fleet.arguments import argument, known_names, playbook_variables
from ..fleet.templating import Renderer, Variables
from .table import Scheduler

#: Read as Ansible imports the action plugin, so that its forks need not.
LOADED = {each.row.name: each for each in roles.load(DataLoader())}
KNOWN = known_names(LOADED.values())
IGNORED = "validate_ignore_variables"


class Calls(ABC):
    """One host's. Faults in its variables go to ``findings``, and a role that has any makes no call."""

    scheduler: Scheduler
    host: phases.Host
    #: The options that the procedure needs of each host.
    given: Tuple[str, ...] = ()

    def __init__(self, variables: Variables, loader: Any, shared: Optional[Path] = None) -> None:
        self._variables, self._loader, self._renderer = variables, loader, Renderer(loader, shared)
        self.findings = Findings()
        groups = set(variables["group_names"])
        self.roles = [name for name in LOADED if name in self.scheduler.roles and groups & set(LOADED[name].row.groups)]
        rendered = {name: self._render(LOADED[name].specs, LOADED[name].defaults) for name in self.roles}
        self.rendered = {name: given for name, given in rendered.items() if given}
        self.options = {name: LOADED[name].row.options(given) for name, given in self.rendered.items()}

    def _render(self, specs: Mapping[str, Any], defaults: Variables) -> Optional[Json]:
        variables, given, before = {**defaults, **self._variables}, {}, len(self.findings.faults)
        for name, spec in specs.items():
            if name in self._variables or name in defaults:
                made = argument(name, self._renderer.value(name, variables), spec)
                self.findings.faults += [finding for _kind, finding in made.verdicts]
                given[name] = made.value
        return given if len(self.findings.faults) == before else None

    def settings(self) -> Json:
        """The playbook's own variables."""
        given, verdicts = playbook_variables(self._variables, self._renderer)
        self.findings.faults += [finding for _kind, finding in verdicts]
        return given

    def warn_of_misspellings(self) -> None:
        """Only of those that are certain and start as ours do. ``validate`` looks further, and fails."""
        for name in (name for name in self._variables if name.startswith(spelling.PREFIXES) and name not in KNOWN):
            near = spelling.misspelling(name, KNOWN)
            if near and near.is_certain and not self._renderer.is_used(name, self._variables):
                given = json.loads(self._renderer.value(IGNORED, {IGNORED: [], **self._variables}).text)
                if not any(fnmatch.fnmatchcase(name, each) for each in entries(given or [])):
                    self.findings.warn(name, near.message)

    def packages(self) -> Dict[str, List[str]]:
        """The names for each family of systems."""
        wanted = [(LOADED[name].row, each) for name, each in self.options.items() if each.get("manage_packages", True)]
        return {
            family: list(dict.fromkeys(n for row, given in wanted for n in _package_names(row, given, family)))
            for family in ("debian", "redhat")
        }

    def make(self, parts: Mapping[str, Json], search_path: Sequence[str]) -> List[List[Any]]:
        """Those of the named parts that the host has, each with the options that this stage adds."""
        owners = {part.name: part.role for part in self.scheduler.parts if part.role in self.options}
        made = {part: self.of_part(part, self.options[owners[part]], search_path) for part in parts if part in owners}
        return [[part, {**options, **parts[part]}] for part, options in made.items() if options]

    def of_part(self, part: str, given: Json, _search_path: Sequence[str]) -> Optional[Json]:
        """A part's options from its role's, or None to leave it out."""
        return {name: given[name] for name in self.host.parts[part].arguments if given.get(name) is not None}

    def for_survey(self, _in_run: Sequence[str], _mode: str) -> Dict[str, Json]:
        """Each part, with the options that the survey adds."""
        return {part.name: {} for part in self.scheduler.parts}

    def heed(self, _answer: Json) -> None:  # noqa: B027
        """Drop the roles that the host's survey shows to be something else's business."""

    @abstractmethod
    def to_ask(self) -> Json:
        """What this host must be told with a question, to reach its scheduler."""

    @classmethod
    @abstractmethod
    def trial(cls, samples: Sequence["Calls"], always: bool = False) -> Optional[Json]:
        """The trial's settings, from those of a controller and of a node. None if it is off, unless ``always``."""


def _package_names(role: Role, options: Json, family: str) -> List[str]:
    return entries(options["packages"] or list(role.packages.get(family, ())))
