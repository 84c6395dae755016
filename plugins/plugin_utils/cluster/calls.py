# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From a host's variables to the module calls that its roles would make. A test holds this to the roles' tasks."""

from pathlib import Path
from typing import Any, Dict, List, Mapping, Optional, Sequence

from ansible.parsing.dataloader import DataLoader

from ...module_utils.errors import Findings, Refused
from ...module_utils.phases import Json
from ...module_utils.roles import Role, variable_names
from ...module_utils.slurm.cluster.parts import HOST
from ...module_utils.slurm.slurmd_conf import FETCHED
from ...module_utils.values import entries
from .. import script_sources, slurmd_scripts
from ..fleet import roles
from ..fleet.templating import Renderer, Variables
from ..fleet.validation import argument, playbook_variables

#: Read as Ansible imports the action plugin, so that its forks need not.
LOADED = {each.row.name: each for each in roles.load(DataLoader())}
CANARY_OPTIONS = tuple(name for name in HOST.parts["slurmd_scripts"].arguments if name.startswith("canary_"))


class Calls:
    """One host's. Faults in its variables go to ``findings``, and a role that has any makes no call."""

    def __init__(self, variables: Variables, loader: Any, shared: Optional[Path] = None) -> None:
        self._variables, self._loader, self._renderer = variables, loader, Renderer(loader, shared)
        self.findings = Findings()
        groups = set(variables["group_names"])
        self.roles = [name for name in LOADED if name in HOST.parts and groups & set(LOADED[name].row.groups)]
        rendered = {name: self._render(LOADED[name].specs, LOADED[name].defaults) for name in self.roles}
        self.options = {name: LOADED[name].row.options(given) for name, given in rendered.items() if given}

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

    def conf(self) -> str:
        """The slurm.conf with which Slurm's commands work there."""
        options = self.options.get("slurmctld") or self.options.get("slurmd") or {}
        return FETCHED if options.get("configless") else str(options.get("path", ""))

    def packages(self) -> Dict[str, List[str]]:
        """The names for each family of systems."""
        wanted = [(LOADED[name].row, options) for name, options in self.options.items() if options["manage_packages"]]
        return {
            family: list(dict.fromkeys(n for row, given in wanted for n in _package_names(row, given, family)))
            for family in ("debian", "redhat")
        }

    def make(self, parts: Mapping[str, Json], search_path: Sequence[str]) -> List[List[Any]]:
        """Those of the named parts that the host has, each with the options that this stage adds."""
        calls = []
        for part, more in parts.items():
            options = self.options.get(part.partition("_")[0])
            if options and part.endswith("_scripts"):
                options = self._scripts(options, search_path)
            elif options:
                options = {name: options[name] for name in HOST.parts[part].arguments if options.get(name) is not None}
            calls += [[part, {**options, **more}]] if options else []
        return calls

    def _scripts(self, given: Json, search_path: Sequence[str]) -> Optional[Json]:
        options = {"for_role": given["for_role"], "scripts": given["scripts"]}
        if not given.get("manage_scripts", given["scripts"]):
            return None
        options.update((name, given[name]) for name in CANARY_OPTIONS if name in given)
        findings = Findings(names=variable_names(options))
        directories = script_sources.search_directories(self._loader, search_path, self._variables)
        try:
            if given["for_role"] == "slurmd":
                options["scripts"] = slurmd_scripts.of_role(given, findings)
            sets = script_sources.declare(options, self._loader, directories, findings)
            findings.refuse_if_faulty()
        except Refused as refusal:
            self.findings.faults += refusal.faults
            return None
        self.findings.warnings += findings.warnings
        return script_sources.for_module(options, sets)


def _package_names(role: Role, options: Json, family: str) -> List[str]:
    return entries(options["packages"] or list(role.packages[family]))
