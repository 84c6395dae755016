# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One run of a role, whose modules keep one restore point between them, so that it can be undone as a whole."""

from typing import Any, Dict

from ..change import Plan, Step
from ..entry import Planner
from ..errors import Findings
from ..restore import Point
from ..runtime import Marker
from .client import CLIENT_ARGUMENTS, Params

PART_OF: Dict[str, Dict[str, Any]] = {"part_of": {"type": "str"}}


def point_name() -> str:
    """Beside the markers, as only the run that has made it ever uses it."""
    return Marker("pbs-role").path


def joining(part: str, planner: Planner, is_judged: bool = True) -> Planner:
    """``is_judged`` says that pbs_validate has given the warnings, and knew what the role's other tasks will do."""

    def plan(params: Params, findings: Findings) -> Plan:
        planned, run = planner(params, findings), params["part_of"]

        def keep() -> None:
            point = Point.load(point_name())
            point = point if point and point.run == run else Point(run, "", {}, point_name())
            point.keep(
                part, {"client": {name: params[name] for name in CLIENT_ARGUMENTS}, **planned.memo}, planned.paths
            )
            point.save()

        if run and is_judged:
            findings.warnings.clear()
        if run and planned.changed:
            planned.steps.insert(0, Step("keep a restore point", keep, quiet=True))
        return planned

    return plan
