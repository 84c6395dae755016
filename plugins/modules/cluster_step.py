# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: cluster_step
short_description: (internal) Do one host's share of a change to a cluster
version_added: 1.1.0
description:
  - A task of the playbooks C(site), C(slurm), C(pbs) and C(drift), and of no use without their other plays.
  - Its action plugin turns the roles' variables into the calls that the roles would make, and sends them in one go.
  - It never fails. What went wrong is in the run's summary.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change
options:
  stage:
    description: The stage that this play stands for.
    type: str
  drift:
    description: Whether the survey is for a report, whatever check mode says.
    type: bool
    default: false
  roles:
    description: Ask the host nothing, and note what these roles have registered.
    type: list
    elements: str
    default: []
  request:
    description: (internal) What the action plugin sends to the host.
    type: dict
"""

EXAMPLES = r"""
- name: Survey the host
  batchyard.hpc.cluster_step:
    stage: survey
"""

RETURN = r"""
changes:
  description: A phrase for each difference.
  returned: success
  type: list
  elements: str
"""

from typing import Any, Dict

from ..module_utils import phases
from ..module_utils.slurm.cluster import proof
from ..module_utils.slurm.cluster.parts import HOST

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "stage": {"type": "str"},
    "drift": {"type": "bool", "default": False},
    "roles": {"type": "list", "elements": "str", "default": []},
    "request": {"type": "dict"},
}
QUESTIONS = {"ask": proof.ask, "prepare": proof.prepare, "hold": proof.hold, "prove": proof.prove}


def main() -> None:
    phases.serve(ARGUMENTS, HOST, proof.survey, QUESTIONS)


if __name__ == "__main__":
    main()
