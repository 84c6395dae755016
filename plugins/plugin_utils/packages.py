# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One shell command that asks dpkg or rpm about packages, and the meaning of its answer."""

import shlex
from typing import Any, Dict, List, Mapping

from ..module_utils.errors import HpcError

MARK = "package manager: "
DPKG_FORMAT = r"${db:Status-Status} ${Package} ${Version}\n"


def question(wanted: Mapping[str, List[str]]) -> str:
    """``wanted`` has the names for each family. A Debian name may carry ``=VERSION``, as for apt."""
    debs = shlex.join(name.partition("=")[0] for name in wanted["debian"])
    return (
        f"export LC_ALL=C; if [ -e /etc/debian_version ]; then echo '{MARK}apt';"
        f" dpkg-query -W -f '{DPKG_FORMAT}' -- dpkg {debs};"
        f" elif command -v rpm; then command -v dnf5 && echo '{MARK}dnf5' || echo '{MARK}dnf';"
        f" rpm -q -- rpm {shlex.join(wanted['redhat'])}; fi; true"
    )


def answer(wanted: Mapping[str, List[str]], output: str) -> Dict[str, Any]:
    lines = output.splitlines()
    manager = next((line[len(MARK) :] for line in lines if line.startswith(MARK)), None)
    if manager is None:
        raise HpcError("found neither dpkg nor rpm on this host; install the packages yourself, and switch that off")
    if manager != "apt":
        missing = [name for name in wanted["redhat"] if f"package {name} is not installed" in lines]
        return {"family": "redhat", "manager": manager, "missing": missing}
    rows = [line.split()[1:] for line in lines if line.startswith("installed ")]
    present = {spelling for row in rows for spelling in (row[0], "=".join(row))}
    return {
        "family": "debian",
        "manager": manager,
        "missing": [name for name in wanted["debian"] if name not in present],
    }
