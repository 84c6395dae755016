# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asking dpkg or rpm which packages are missing."""

import os
from typing import Any, Dict, List

from . import commands
from .change import Plan, Step
from .errors import Findings
from .values import entries


def plan(params: Dict[str, Any], findings: Findings) -> Plan:
    family = "debian" if os.path.exists("/etc/debian_version") else "redhat"
    wanted = entries(params[family] if params["names"] is None else params["names"])
    missing = (_missing_debs if family == "debian" else _missing_rpms)(wanted) if wanted else []
    manager = "apt" if family == "debian" else "dnf5" if commands.find("dnf5") else "dnf"
    result = Plan()
    result.result.update(missing=missing, family=family, manager=manager)
    if missing and findings.check_mode:
        result.final.append(Step("install packages", lambda: False))
        result.changes = [f"package {name} is missing" for name in missing]
    return result


def _missing_debs(wanted: List[str]) -> List[str]:
    """A name may carry ``=VERSION``, as for apt."""
    names = [name.partition("=")[0] for name in wanted]
    output = commands.run(["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Version}\n", "--", *names])
    rows = [line.split() for line in output.stdout.splitlines() if line.startswith("installed ")]
    present = {spelling for _status, name, version in rows for spelling in (name, f"{name}={version}")}
    return [name for name in wanted if name not in present]


def _missing_rpms(wanted: List[str]) -> List[str]:
    absent = commands.run(["rpm", "-q", "--", *wanted]).stdout.splitlines()
    return [name for name in wanted if f"package {name} is not installed" in absent]
