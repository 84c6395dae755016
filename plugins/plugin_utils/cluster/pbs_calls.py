# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The module calls of PBS's roles."""

from typing import Optional, Sequence

from ...module_utils.errors import Findings
from ...module_utils.pbs import prologue, server, settings, site, trial
from ...module_utils.pbs.cluster.parts import HOST
from ...module_utils.phases import Json
from ...module_utils.roles import variable_names
from .. import pbs_sources, script_sources
from .calls import Calls
from .table import PBS

#: The parts that take the server's variables as a whole, and those of which each needs one to be called at all.
WHOLE = {
    "pbsserver_objects": ("pbsserver_flavor",),
    "pbsserver_sched": ("pbsserver_sched_config", "pbsserver_resources"),
    "pbsserver_hooks": ("pbsserver_hooks",),
}
LEFT_TO_THE_PROOF = {"await_server": False, "tried": True}
SCRIPTS = ("absent_scripts", *(option for name in prologue.NAMES for option in (name, f"{name}_source")))


class PbsCalls(Calls):
    scheduler, host, given = PBS, HOST, ("canary", "canary_wait")

    def to_ask(self) -> Json:
        if "pbsserver" in self.rendered:
            return {"client": server.reach(site.resolve(self.rendered["pbsserver"], Findings()))}
        given = next(iter(self.options.values()), {})
        return {"client": {"binpath": given.get("binpath"), "flavor": "auto", "timeout": given.get("timeout") or 60}}

    def of_part(self, part: str, given: Json, search_path: Sequence[str]) -> Optional[Json]:
        found = Findings(names=variable_names(given))
        directories = script_sources.search_directories(self._loader, search_path, self._variables)
        reader = script_sources.SourceReader(self._loader, directories, found)
        options: Optional[Json]
        if given["for_role"] == "pbsserver":
            variables = site.resolve(self.rendered["pbsserver"], found)
            given = site.options(variables, found)
        if part in WHOLE:
            options = (
                {"config": pbs_sources.of_server(variables, reader)} if any(map(variables.get, WHOLE[part])) else None
            )
        else:
            given = {**given, "flavor": settings.flavor_of(given["flavor"], "flavor", found), **LEFT_TO_THE_PROOF}
            # As in the roles' tasks, what is empty or 0 is not given.
            options = {k: given[k] for k in HOST.parts[part].arguments if given.get(k) or given.get(k) is False}
            if part == "pbsmom_scripts":
                options = pbs_sources.of_scripts(options, reader) if any(map(given.get, SCRIPTS)) else None
        self.findings.faults += found.faults
        return None if found.faults else options

    @classmethod
    def trial(cls, samples: Sequence[Calls], always: bool = False) -> Optional[Json]:
        given = {**samples[0].settings(), **({"pbs_trial": True} if always else {})}
        made = trial.declare({name: given[f"pbs_{name}"] for name in trial.ARGUMENTS}, Findings())
        return made._asdict() if made else None
