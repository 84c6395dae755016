# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From the slurmd role's script variables to the entries of slurm_script."""

from typing import Any, Dict, List, Mapping, Optional

from ansible.module_utils.parsing.convert_bool import boolean

from ..module_utils.errors import Findings
from ..module_utils.slurm.conf.keys import NODE_SCRIPTS

Entry = Dict[str, Any]
KINDS = ("prolog", "epilog", "task_prolog", "task_epilog")
#: For each option of a kind of script, the role's variable without its prefix.
VARIABLES = {"manage": "manage_{}", "path": "{}", "src": "{}_source", "sourceselect": "{}_sourceselect"}


def of_role(options: Mapping[str, Any], findings: Findings) -> List[Entry]:
    kinds = {kind: {option: options.get(name.format(kind)) for option, name in VARIABLES.items()} for kind in KINDS}
    made = entries(kinds, options["config"], options["purge_scripts"], options["keep_scripts"], findings)
    return [*(options["scripts"] or []), *made]


def entries(
    kinds: Mapping[str, Entry], config: Optional[Mapping[str, Any]], purge: Any, keep: Any, findings: Findings
) -> List[Entry]:
    settings = {str(key).strip().lower(): value for key, value in (config or {}).items()}
    made = []
    for kind, given in ((kind, given) for kind, given in kinds.items() if boolean(given["manage"])):
        key = NODE_SCRIPTS[kind.replace("_", "")]
        named = given.get("path") or settings.get(key.lower()) or []
        # A bare name is a script that the controller hands out.
        paths = [path for path in (named if isinstance(named, list) else [named]) if "/" in str(path)]
        names = {option: f"slurmd_{name.format(kind)}" for option, name in VARIABLES.items()}
        if given.get("src") and len(paths) != 1:
            needs = f"needs one path to install to, but {key} in slurm_config gives {len(paths)}"
            findings.fault(names["src"], f"{needs}. Set it, or {names['path']}")
        names.update(keep="slurmd_keep_scripts", path=names["path"] if given.get("path") else f"slurm_config.{key}")
        options = {"purge": purge, "keep": keep or [], "variables": names}
        options.update((name, given[name]) for name in ("src", "sourceselect") if given.get(name))
        made += [{"type": kind, "path": path, **options} for path in paths]
    return made
