# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_prologue
short_description: Install a MoM's prologue and epilogue
version_added: 1.1.0
description:
  - Checks each script's first line, interpreter and syntax, and installs it for root alone. The MoM needs no signal.
  - A prologue that exits 1 passes those checks, and ends every job that it meets. Only the playbooks C(pbs) and C(site)
    try it with a job first, as that takes the server's rights.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
  - batchyard.hpc.pbs
options:
  prologue:
    description: The prologue's text. With neither this nor O(prologue_source), the host's is left alone.
    type: str
  prologue_source:
    description: A file on the control node that is the prologue. It may be in a vault.
    type: str
  epilogue:
    description: The epilogue's text. With neither this nor O(epilogue_source), the host's is left alone.
    type: str
  epilogue_source:
    description: A file on the control node that is the epilogue. It may be in a vault.
    type: str
  absent_scripts:
    description: Which of C(prologue) and C(epilogue) to remove.
    type: list
    elements: str
    default: []
  pbsroot:
    description: PBS's home directory. By default, the one that the installation names.
    type: str
  tried:
    description: (internal) Whether the caller sees to a trial job.
    type: bool
    default: false
  sources:
    description: (internal) What the action plugin has read.
    type: dict
"""

EXAMPLES = r"""
- name: Install the prologue, and have no epilogue
  batchyard.hpc.pbs_prologue:
    prologue_source: files/prologue
    absent_scripts: [epilogue]
"""

RETURN = r"""
changes:
  description: A phrase for each script that differs.
  returned: success
  type: list
  elements: str
"""

from ..module_utils import entry
from ..module_utils.pbs import prologue

ARGUMENTS = prologue.ARGUMENTS


def main() -> None:
    entry.execute(entry.DiscreetModule(ARGUMENTS), prologue.plan)


if __name__ == "__main__":
    main()
