# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The collection's roles as the playbooks use them: their groups, defaults and argument specs."""

from pathlib import Path
from typing import Any, Dict, List, NamedTuple, Tuple

from ansible import template

DIRECTORY = Path(__file__).parents[3] / "roles"
#: Each role, and the groups that site.yml gives it to.
GROUPS = {
    "munge": ("slurmctld", "slurmd"),
    "slurmctld": ("slurmctld",),
    "slurmd": ("slurmd",),
    "pbsserver": ("pbsserver",),
    "amd_k8s_device_plugin": ("amd_gpu",),
}
ALL_GROUPS = sorted({group for groups in GROUPS.values() for group in groups})
NO_HOSTS = f"None of this run's hosts is in any of the groups {', '.join(ALL_GROUPS)}. Check -i and --limit."


class Role(NamedTuple):
    name: str
    groups: Tuple[str, ...]
    defaults: Dict[str, Any]
    options: Dict[str, Dict[str, Any]]


def load(loader: Any) -> List[Role]:
    # From ansible-core 2.19, the templates in a file are rendered only if it was loaded as trusted.
    trust = {"trusted_as_template": True} if hasattr(template, "trust_as_template") else {}
    roles = []
    for name, groups in GROUPS.items():
        defaults = loader.load_from_file(str(DIRECTORY / name / "defaults/main.yml"), **trust)
        specs = loader.load_from_file(str(DIRECTORY / name / "meta/argument_specs.yml"))
        roles.append(Role(name, groups, defaults, specs["argument_specs"]["main"]["options"]))
    return roles
