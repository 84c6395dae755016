# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The variables of the playbook ``maintenance``, and their checks."""

import re
from typing import Any, Dict, Mapping

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils import campaign, specs, values
from ...module_utils.errors import Findings
from ...module_utils.phases import Json
from ...module_utils.slurm import versions

PREFIX = "maintenance_"
ACTIONS = ["run", "status", "retry", "abort"]
IF_NEEDED = "if_needed"
WEEK = 7 * 86400
OPTIONS: Dict[str, Dict[str, Any]] = {
    "campaign": {"type": "raw"},
    "action": {"type": "str", "choices": ACTIONS, "default": "run"},
    "role": {"type": "str"},
    "tasks": {"type": "str"},
    "slurm_version": {"type": "raw"},
    "reboot": {"type": "raw", "default": False},
    "reboot_timeout": {"type": "int", "default": 1800},
    "window": {"type": "raw", "default": "10%"},
    "test": {"type": "raw", "default": "true"},
    "test_user": {"type": "str", "default": ""},
    "test_timeout": {"type": "int", "default": 300},
    "wait": {"type": "int", "default": 600},
    "timeout": {"type": "int", "default": 4 * 3600},
}
VARIABLES = {PREFIX + name: spec for name, spec in OPTIONS.items()}


def declare(variables: Mapping[str, Any], findings: Findings) -> Json:
    """The options, from the rendered variables. Needs no host."""
    given = {name: variables.get(PREFIX + name) for name in OPTIONS}
    given = {name: values.clean_text(each).strip() if isinstance(each, str) else each for name, each in given.items()}
    given["action"] = str(given["action"] or "").lower()
    made = specs.options(given, OPTIONS, "", findings)
    made.update(
        campaign=_campaign(made["campaign"], findings),
        reboot=_reboot(made["reboot"], findings),
        window=_window(made["window"], findings),
        slurm_version=_version(made["slurm_version"], findings),
        test=_test(made["test"], findings),
    )
    for name, least in (("reboot_timeout", 1), ("test_timeout", 1), ("wait", 0), ("timeout", 1)):
        values.seconds(made, name, findings, least, WEEK)
    if made["action"] in ("run", "retry") and not any(
        made[each] for each in ("role", "tasks", "slurm_version", "reboot")
    ):
        others = ", ".join(map(findings.name, ("tasks", "reboot")))
        findings.fault("role", f"there is nothing to do. Give this, {others} or {findings.name('slurm_version')}")
    return made


def _campaign(value: Any, findings: Findings) -> str:
    if value is None:
        findings.fault("campaign", "is needed: one word that names this campaign, such as kernel-2026-12")
    elif isinstance(value, (bool, float)):
        findings.fault("campaign", f"YAML has made {value} of it. Put it in quotes")
    elif not campaign.NAME.fullmatch(str(value)):
        findings.fault("campaign", f"expected one word of up to 32 letters, digits and _.-, got {value!r:.60}")
    return str(value or "")


def _reboot(value: Any, findings: Findings) -> Any:
    if re.sub(r"[ -]", "_", str(value).lower()) == IF_NEEDED:
        return IF_NEEDED
    try:
        return boolean(value)
    except TypeError:
        findings.fault("reboot", f"expected true, false or {IF_NEEDED}, got {value!r:.60}")
        return False


def _window(value: Any, findings: Findings) -> str:
    found = re.fullmatch(r"([0-9]{1,7}(?:\.[0-9]+(?= *%))?) *(%?)", str(value))
    if not found or not 0 < float(found.group(1)) <= (100 if found.group(2) else float("inf")):
        findings.fault("window", f"expected a number of nodes from 1, or a share such as 10%, got {value!r:.60}")
    return "".join(found.groups()) if found else "1"


def window(given: str, nodes: int) -> int:
    return max(1, int(float(given[:-1]) * nodes / 100)) if given.endswith("%") else int(given)


def _version(value: Any, findings: Findings) -> str:
    text = "" if value is None else str(value)
    if text and not (
        re.fullmatch(r"[0-9]{2}\.[0-9]{2}([.-][\w.+~-]+)?", text) and versions.parse(text) in versions.RELEASES
    ):
        findings.fault("slurm_version", f"expected a release of Slurm such as 24.11 or 24.11.5, got {value!r:.60}")
    return text


def _test(value: Any, findings: Findings) -> str:
    """YAML makes a truth value of the command true."""
    if isinstance(value, bool):
        return str(value).lower()
    if not isinstance(value, str) or "\0" in value:
        findings.fault("test", "expected a command for /bin/sh, as text")
    return str(value)
