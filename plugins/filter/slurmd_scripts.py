# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: slurmd_scripts
short_description: (internal) Turn the slurmd role's script variables into entries for slurm_script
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

from typing import Any, Callable, Dict, List, Mapping

from ansible.errors import AnsibleFilterError

from ..module_utils.errors import Findings, Refused
from ..plugin_utils.slurmd_scripts import Entry, entries


def slurmd_scripts(
    kinds: Mapping[str, Entry], config: Any, extra: Any, purge: Any = True, keep: Any = None
) -> List[Entry]:
    findings = Findings()
    made = entries(kinds, config, purge, keep, findings)
    if findings.faults:
        raise AnsibleFilterError(str(Refused(findings.faults)))
    return [*(extra or []), *made]


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"slurmd_scripts": slurmd_scripts}
