# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plugin's unit: the drop-in, a unit of our own where no package brings one, and its tie to the kubelet's."""

import os
import re
from typing import Optional

from .. import files
from ..change import Plan, Step
from ..errors import Findings
from ..runtime import Marker
from ..systemd import names, sections, systemctl
from ..systemd.unit import Unit
from .declaration import Declaration

DROP_IN = "amd-k8s-device-plugin-wrapper"
KUBELET = "kubelet.service"
PACKAGED = ("/usr/local/lib/systemd/system", "/usr/lib/systemd/system", "/lib/systemd/system")


def unit_file(unit: Unit) -> Optional[str]:
    """Find the unit's file, also where systemd is not running or has not noticed its removal."""
    candidates = [unit.state.get("FragmentPath"), *(f"{top}/{unit.name}" for top in (names.ROOT, *PACKAGED))]
    return next(filter(os.path.exists, candidates), None)


def is_ours(path: Optional[str]) -> bool:
    return path is not None and systemctl.read_text(path).startswith(sections.HEADER)


def plan_own_unit(unit: Unit, binary: str, findings: Findings) -> None:
    text = {
        "Unit": {"Description": "AMD GPU device plugin for Kubernetes"},
        "Service": {"ExecStart": sections.command(binary)},
        "Install": {"WantedBy": "multi-user.target"},
    }
    unit.unit_file(sections.render(text, "unit", findings, drop_in=False))


def plan_drop_in(unit: Unit, declared: Declaration, findings: Findings) -> None:
    # Newer plugins exit whenever the kubelet goes away, and count on being started again however often that is.
    text = {
        "Unit": {"After": KUBELET, "StartLimitIntervalSec": 0},
        "Service": {
            "ExecStart": sections.command(declared.wrapper, *declared.command_line.arguments),
            "Restart": "always",
            "RestartSec": 2,
        },
    }
    unit.drop_in(DROP_IN, sections.render(text, "drop-in", findings))


def plan_start_with_kubelet(plan: Plan, unit: Unit, findings: Findings) -> None:
    """A unit that requires the kubelet's is stopped with it, and no restart policy brings it back: a Wants does.

    This comes after the unit is enabled, because with this link alone systemd already calls it so.
    """
    path, link = unit_file(unit), _link(KUBELET, unit)
    if path is None or not _stops_with_kubelet(path):
        return
    # systemd does not tell that it has yet to load a link.
    marker = Marker(f"reload-{unit.name}")
    missing = not os.path.lexists(link)
    if missing:
        files.plan_parents(plan, link, "unit", findings)
        files.plan_entry(plan, link, None, files.Entry(files.LINK, os.fsencode(path), 0o777))
    elif marker.is_set():
        plan.changes.append(f"systemd has not loaded {link}")
    if unit.online and (missing or marker.is_set()):
        reload = Step("reload systemd", lambda: systemctl.do("daemon-reload"))
        plan.owe(marker, reload)
        plan.recovery.insert(0, reload)


def _stops_with_kubelet(path: str) -> bool:
    return _names_kubelet(path, "Requires|BindsTo|PartOf")


def _names_kubelet(path: str, keys: str) -> bool:
    return bool(re.search(rf"(?m)^\s*({keys})\s*=.*(?<![\w-]){re.escape(KUBELET)}", systemctl.read_text(path)))


def plan_link_removal(plan: Plan, unit: Unit) -> None:
    """Remove the tie to the kubelet, and the link that enabled the unit where systemd will not disable it."""
    path = unit_file(unit)
    orphaned = path is None or (is_ours(path) and not unit.online)
    # Any other link to the kubelet is the package's way of being enabled, or an admin's.
    if path and not orphaned and (not _stops_with_kubelet(path) or _names_kubelet(path, "WantedBy")):
        return
    for target in [KUBELET, "multi-user.target"] if orphaned else [KUBELET]:
        link = _link(target, unit)
        files.plan_entry(plan, link, files.read(link), None)
    directory = os.path.dirname(_link(KUBELET, unit))
    if os.path.isdir(directory) and set(os.listdir(directory)) == {str(unit.name)}:
        files.plan_entry(plan, directory, files.read(directory), None)


def _link(target: str, unit: Unit) -> str:
    return f"{names.ROOT}/{target}.wants/{unit.name}"
