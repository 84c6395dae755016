# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What each role of the table states in its own folder: its defaults and its argument spec."""

from pathlib import Path
from typing import Any, Dict, List, NamedTuple

from ansible import template

from ...module_utils.roles import GROUPS, ROLES, Role

DIRECTORY = Path(__file__).parents[3] / "roles"
NO_HOSTS = f"None of this run's hosts is in any of the groups {', '.join(GROUPS)}. Check -i and --limit."


class Loaded(NamedTuple):
    row: Role
    defaults: Dict[str, Any]
    specs: Dict[str, Dict[str, Any]]


def load(loader: Any) -> List[Loaded]:
    # From ansible-core 2.19, the templates in a file are rendered only if it was loaded as trusted.
    trust = {"trusted_as_template": True} if hasattr(template, "trust_as_template") else {}
    roles = []
    for name, row in ROLES.items():
        defaults = loader.load_from_file(str(DIRECTORY / name / "defaults/main.yml"), **trust)
        specs = loader.load_from_file(str(DIRECTORY / name / "meta/argument_specs.yml"))
        roles.append(Loaded(row, defaults or {}, specs["argument_specs"]["main"].get("options") or {}))
    return roles
