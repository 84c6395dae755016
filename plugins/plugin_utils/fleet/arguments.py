# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A host's variables as a role or a playbook receives them, for ``validate`` and the survey alike."""

import json
from typing import Any, Dict, Iterable, List, Mapping, NamedTuple, Set, Tuple

from ...module_utils import specs
from ...module_utils.errors import Finding, Findings
from ...module_utils.pbs import trial as pbs_trial
from ...module_utils.values import command_options
from .roles import Loaded
from .templating import Renderer, Value, Variables

FAULT, WARNING, NOT_JUDGED = "Faults", "Warnings", "Not checked"
#: The playbooks' own variables that a site keeps in its inventory.
PLAYBOOK_VARIABLES: Dict[str, Dict[str, Any]] = {
    "amd_gpu_batches": {"type": "raw"},
    **{f"pbs_{name}": spec for name, spec in pbs_trial.ARGUMENTS.items()},
    "slurm_trial": {"type": "bool", "default": True},
    "slurm_trial_options": {"type": "raw", "default": []},
}

Verdict = Tuple[str, Finding]


class Argument(NamedTuple):
    """A variable after the role's argument spec."""

    value: Any
    unrendered: Tuple[str, ...]
    verdicts: Tuple[Verdict, ...]


def known_names(roles: Iterable[Loaded]) -> Set[str]:
    return {*PLAYBOOK_VARIABLES, *(name for role in roles for name in role.specs)}


def argument(name: str, value: Value, spec: Mapping[str, Any]) -> Argument:
    """Validate as Ansible does before it runs the role. What is of no use gives way to the default."""
    places, found = tuple(each.place for each in value.gaps), Findings()
    verdicts = [(FAULT if each.is_fault else NOT_JUDGED, Finding(each.place, each.reason)) for each in value.gaps]
    data = spec.get("default") if name in places else specs.converted(json.loads(value.text), spec, name, found)
    verdicts += [(FAULT, fault) for fault in found.faults if not places]
    return Argument(json.loads(json.dumps(data)), (name,) if found.faults else places, tuple(verdicts))


def playbook_variables(variables: Variables, renderer: Renderer) -> Tuple[Dict[str, Any], List[Verdict]]:
    given: Dict[str, Any] = {name: spec.get("default") for name, spec in PLAYBOOK_VARIABLES.items()}
    verdicts: List[Verdict] = []
    for name in (name for name in PLAYBOOK_VARIABLES if name in variables):
        value = renderer.value(name, variables)
        if value.gaps or value.text not in ('""', "null"):  # A survey's blank answer leaves the default.
            given[name], _gaps, found = argument(name, value, PLAYBOOK_VARIABLES[name])
            verdicts += found
    name, unsplit = "slurm_trial_options", Findings()
    given[name] = command_options(given[name], "sbatch", name, unsplit)
    return given, verdicts + [(FAULT, fault) for fault in unsplit.faults]
