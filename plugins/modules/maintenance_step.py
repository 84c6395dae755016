# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: maintenance_step
short_description: (internal) Do one host's share of a maintenance campaign
version_added: 1.1.0
description:
  - A task of the playbook C(maintenance), and of no use without its other plays.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment: batchyard.hpc.change
options:
  request:
    description: (internal) What the playbook sends to the host.
    type: dict
"""

EXAMPLES = r"""
- name: Ask whether the node needs a reboot
  batchyard.hpc.maintenance_step:
    request: {phase: reboot}
"""

RETURN = r"""
answer:
  description: What the request has asked for.
  returned: success
  type: dict
"""

from typing import Callable, Dict

from ..module_utils import campaign_node
from ..module_utils.campaign_pass import Json, Pass
from ..module_utils.entry import DiscreetModule
from ..module_utils.errors import HpcError
from ..module_utils.pbs.maintenance import Pbs
from ..module_utils.slurm import upgrade
from ..module_utils.slurm.maintenance import Slurm


def _of_pass(method: Callable[[Pass], Json]) -> Callable[[Json], Json]:
    return lambda request: method(Pass(Slurm(request) if request["scheduler"] == "slurm" else Pbs(request), request))


PHASES: Dict[str, Callable[[Json], Json]] = {
    **{method.__name__: _of_pass(method) for method in (Pass.look, Pass.begin, Pass.advance, Pass.confirm)},
    "arrive": campaign_node.arrive,
    "reboot": campaign_node.needs_reboot,
    "survey": upgrade.survey,
    "packages": upgrade.packages,
    "finish": upgrade.finish,
    "fit": upgrade.check_node,
}


def main() -> None:
    module = DiscreetModule({"request": {"type": "dict"}})
    try:
        answer = PHASES[module.params["request"]["phase"]](module.params["request"])
    except (HpcError, OSError) as error:
        module.fail_json(str(error))
    module.exit_json(answer=answer, changed=bool(answer.get("restarted")))


if __name__ == "__main__":
    main()
