# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: pbs_step
short_description: (internal) Do one host's share of a change to a PBS cluster
version_added: 1.1.0
description:
  - What the action plugins of M(batchyard.hpc.cluster_step) and M(batchyard.hpc.cluster_settle) run on a PBS host.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
options:
  request:
    description: (internal) What the action plugin sends to the host.
    type: dict
"""

EXAMPLES = r"""
- name: Survey the host
  batchyard.hpc.cluster_step:
    stage: survey
"""

RETURN = r""" # """

from ..module_utils import phases
from ..module_utils.pbs.cluster import proof
from ..module_utils.pbs.cluster.parts import HOST

ARGUMENTS = {"request": {"type": "dict"}}
QUESTIONS = {
    "ask": proof.ask,
    "prepare": proof.prepare,
    "hold": proof.hold,
    "prove": proof.prove,
    "submit": proof.submit,
}


def main() -> None:
    phases.serve(ARGUMENTS, HOST, proof.survey, QUESTIONS)


if __name__ == "__main__":
    main()
