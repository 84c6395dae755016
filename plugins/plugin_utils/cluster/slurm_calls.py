# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The module calls of Slurm's roles."""

from pathlib import Path
from typing import Any, Dict, List, Optional, Sequence

from ...module_utils.errors import Findings, Refused
from ...module_utils.phases import Json
from ...module_utils.roles import ROLES, variable_names
from ...module_utils.slurm import munge
from ...module_utils.slurm.cluster.parts import HOST
from ...module_utils.slurm.fetched import FETCHED
from ...module_utils.slurm.slurmdbd import mariadb
from .. import accounting, file_sources, script_sources, slurm_packages, slurmd_scripts
from ..fleet.templating import Variables
from .calls import Calls
from .survey import DRIFT
from .table import SLURM

SITE_ROLES = ("slurmctld", "slurmd", "slurm_login")
CANARY_OPTIONS = tuple(name for name in HOST.parts["slurmd_scripts"].arguments if name.startswith("canary_"))


class SlurmCalls(Calls):
    scheduler, host, given = SLURM, HOST, ("force", "wait", "canary_on_busy")

    def __init__(self, variables: Variables, loader: Any, shared: Optional[Path] = None) -> None:
        super().__init__(variables, loader, shared)
        #: The options of one of the roles, for what all of them share.
        self._site: Json = next((self.options[role] for role in SITE_ROLES if role in self.options), {})
        if not self._site and "slurmdbd" in self.options:
            self._site = {**self.options["slurmdbd"], "config": self.options["slurmdbd"]["slurm_config"]}
        if not munge.is_wanted(self.options.get("munge", {}).get("key"), self._site.get("config")):
            self.options.pop("munge", None)
        if {SLURM.controller, SLURM.node}.intersection(self.roles):  # Commands work there anyway.
            self.options.pop("slurm_login", None)

    def packages(self) -> Dict[str, List[str]]:
        wanted, login = super().packages(), self.options.get("slurm_login")
        if self.options.get("slurmdbd", {}).get("manage_database"):
            wanted = {family: [*names, mariadb.PACKAGE] for family, names in wanted.items()}
        if login and login["manage_packages"] and not login["packages"] and (login["configless"] or login["key"]):
            wanted = {"debian": [*wanted["debian"], "sackd"], "redhat": [*wanted["redhat"], "slurm-sackd"]}
        return {**wanted, **slurm_packages.of_site(self._site)}

    def to_ask(self) -> Json:
        """The slurm.conf with which Slurm's commands work there."""
        options = self.options.get("slurmctld") or self.options.get("slurmd") or self._site
        return {"conf": FETCHED if options.get("configless") else str(options.get("path", ""))}

    def for_survey(self, in_run: Sequence[str], mode: str) -> Dict[str, Json]:
        parts = super().for_survey(in_run, mode)
        parts["slurmd_scripts"]["probe"] = self.options.get("slurmd", {}).get("canary", False)
        if "slurmctld" in self.options:
            # The scripts will be on every node of the run before the controller changes.
            nodes = set(self._variables["groups"].get(ROLES["slurmd"].group, []))
            parts["slurmctld"]["scripts_on"] = sorted(nodes if mode == DRIFT else nodes.intersection(in_run))
        parts["accounting"]["delete"] = True
        self.findings.faults += accounting.misread_names(self._variables)
        return parts

    def heed(self, answer: Json) -> None:
        """A slurmdbd that is not ours gets no package, and a host that has nothing else keeps its munge too."""
        if answer["parts"].get("slurmdbd", {}).get("facts", {}).get("foreign"):
            del self.options["slurmdbd"]
            if set(self.roles) == {"munge", "slurmdbd"}:
                self._site = {}
                self.options.pop("munge", None)
                answer["parts"].pop("munge", None)

    def of_part(self, part: str, given: Json, search_path: Sequence[str]) -> Optional[Json]:
        if part in SLURM.parts_of("scripts"):
            return self._scripts(given, search_path)
        if part in accounting.PARTS:
            return accounting.of_part(part, given, self.findings)
        findings = Findings(names=variable_names(given))
        directories = script_sources.search_directories(self._loader, search_path, self._variables)
        given = file_sources.filled(given, self._loader, directories, findings)
        self.findings.faults += findings.faults
        return None if findings.faults else super().of_part(part, given, search_path)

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

    @classmethod
    def trial(cls, samples: Sequence[Calls], always: bool = False) -> Optional[Json]:
        """The canary's variables are the nodes'. The trial's own may be on a controller too."""
        settings = [each.settings() for each in samples]
        node = samples[-1].options.get("slurmd", {})
        trial = {name: node.get(f"canary_{name}") or "" for name in ("user", "account", "partition")}
        trial["timeout"] = node.get("canary_timeout") or 120
        trial.update(canary=node.get("canary", True), wait=node.get("canary_wait") or trial["timeout"])
        trial["options"] = settings[0]["slurm_trial_options"] or settings[-1]["slurm_trial_options"]
        return trial if always or all(each["slurm_trial"] for each in settings) else None
