# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: slurmd_scripts
short_description: Turn the slurmd role's script variables into entries for slurm_script
version_added: 1.0.0
description: The slurmd role uses this to install every kind of script in one call.
author: The batchyard.hpc maintainers (@batchyard)
positional: config, extra
options:
  _input:
    description: For each type of script, its C(manage), C(path), C(src) and C(sourceselect).
    type: dict
    required: true
  config:
    description: The settings of slurm.conf, which give each path that is empty.
    type: dict
    required: true
  extra:
    description: Further entries. They come first, since the others may run them.
    type: list
    elements: dict
    required: true
  purge:
    description: For every entry but the extra ones.
    type: bool
    default: true
  keep:
    description: For every entry but the extra ones.
    type: list
    elements: str
"""

EXAMPLES = r"""
scripts: "{{ {'prolog': {'manage': true, 'src': 'prolog.d'}} | batchyard.hpc.slurmd_scripts(slurm_config, []) }}"
"""

RETURN = r"""
_value:
  description: The C(scripts) for M(batchyard.hpc.slurm_script).
  type: list
  elements: dict
"""

from typing import Any, Callable, Dict, List, Mapping, Optional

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


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"slurmd_scripts": slurmd_scripts}
