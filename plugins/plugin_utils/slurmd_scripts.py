# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From the slurmd role's script variables to the entries of slurm_script."""

from typing import Any, Dict, List, Mapping, Optional

from ansible.errors import AnsibleFilterError
from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils.slurm.conf.keys import NODE_SCRIPTS

Entry = Dict[str, Any]


def slurmd_scripts(
    kinds: Mapping[str, Entry],
    config: Optional[Mapping[str, Any]],
    extra: Optional[List[Entry]],
    purge: Any = True,
    keep: Any = None,
) -> List[Entry]:
    settings = {str(key).strip().lower(): value for key, value in (config or {}).items()}
    entries = list(extra or [])
    for kind, given in kinds.items():
        if not boolean(given["manage"]):
            continue
        key = kind.replace("_", "")
        named = given.get("path") or settings.get(key) or []
        # A bare name is a script that the controller hands out.
        paths = [path for path in (named if isinstance(named, list) else [named]) if "/" in str(path)]
        if given.get("src") and len(paths) != 1:
            raise AnsibleFilterError(
                f"slurmd_{kind}_source needs one path to install to, but {NODE_SCRIPTS[key]} in slurm_config"
                f" gives {len(paths)}. Set it, or slurmd_{kind}"
            )
        options = {name: given[name] for name in ("src", "sourceselect") if given.get(name)}
        entries += [{"type": kind, "path": path, "purge": purge, "keep": keep or [], **options} for path in paths]
    return entries
