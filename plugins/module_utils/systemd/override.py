# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plan of the systemd_override module."""

from typing import Any, Dict, Optional

from .. import values
from ..change import Plan
from ..errors import Findings
from . import sections, unitfile
from .restart import Watch
from .unit import Unit
from .unitfile import Text


def declared_text(params: Dict[str, Any], findings: Findings) -> Optional[Text]:
    """The drop-in that the options describe, or None if it is to be absent. This needs no host."""
    if params["state"] == "absent":
        return None
    if params["sections"] is not None and params["content"]:
        findings.fault("content", "give either sections or content, not both")
    if params["sections"] is not None:
        return sections.render(params["sections"], "sections", findings)
    if params["content"] is None:
        findings.fault("sections", "give either sections or content, or else state: absent")
    return unitfile.from_content(params["content"] or "", "content", findings)


def plan(params: Dict[str, Any], findings: Findings) -> Plan:
    planned = Plan()
    source = declared_text(params, findings)
    settle, timeout = values.seconds(params, "settle", findings, 0), values.seconds(params, "timeout", findings)
    unit = Unit(planned, params["unit"], findings)
    if params["restart"] and not unit.name.stem:
        findings.fault("restart", f"this would restart every {unit.name} of the host; name a unit, or leave it out")
    if source and any(line.text == "[Install]" for line in unitfile.parse(source.text)):
        findings.warn(source.place, "[Install] does nothing until the unit is enabled again")
    path = unit.drop_in(params["name"], source)
    if params["restart"]:
        outcome = unit.restart_if_running(watch=Watch(seconds=timeout, settle=settle))
    else:
        outcome = unit.reload_only()
    planned.result = {"path": path, "reloaded": outcome.reloaded, "restarted": outcome.restarted or outcome.started}
    return planned
