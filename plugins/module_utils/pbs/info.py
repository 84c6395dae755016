# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_info."""

from ..change import Plan
from ..errors import Findings
from . import engine, export


def plan(params: engine.Params, findings: Findings) -> Plan:
    client = engine.connect(params)
    result = Plan()
    result.result.update(flavor=client.flavor, config=export.variables(client.state(), findings))
    return result
