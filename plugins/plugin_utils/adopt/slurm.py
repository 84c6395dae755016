# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is Slurm's own in ``adopt``."""

from typing import Any, Callable, Dict, List, Sequence

from ...module_utils.slurm.conf import table
from .reading import Reading

#: A configless host only has a copy of these.
SERVED = [f"slurm_{name}" for name in ("config", "nodes", "partitions", "gres", "cgroup", "files", "enable_configless")]
REACH = {"slurmctld": table.CONTROLLER, "slurmd": table.NODE, "slurm_login": table.CLIENT}


def path(_roles: List[str], variable: Callable[[str], Any]) -> Dict[str, Any]:
    return {"path": variable("slurm_conf_path")}


def options(roles: List[str], variable: Callable[[str], Any]) -> Dict[str, Any]:
    return {**path(roles, variable), "roles": roles, "prefix": variable("slurm_prefix"), "secrets": True}


def align(readings: Sequence[Reading]) -> None:
    """A host does not differ for lacking a file that it would not read."""
    for reading in readings:
        _move_texts_to_files(reading)
    first = next((each for each in readings if not each.more["fetched"]), readings[0])
    for reading in (each for each in readings if each is not first):
        who = REACH[reading.roles[0]]
        unread = [f"slurm_{file.option}" for file in table.BESIDE if file.option and file.reach < who]
        reading.silent += SERVED if reading.more["fetched"] else unread
        reading.silent += [name for name in ["slurm_key"] if name not in reading.variables]
        own = reading.variables.get("slurm_files", {})
        for name, entry in first.variables.get("slurm_files", {}).items():
            if name not in own and (name not in table.BY_NAME or table.find(name).reach < who):
                reading.variables["slurm_files"] = own = {**own, name: entry}
                reading.files.update((each, first.files[each]) for each in [entry.get("src")] if each)


def _move_texts_to_files(reading: Reading) -> None:
    """There they keep their comments, and are never taken for templates."""
    entries = reading.variables.get("slurm_files", {})
    for name, given in entries.items():
        entry = entries[name] = {"content": given} if isinstance(given, str) else given
        if isinstance(entry["content"], str):
            reading.add_file(f"files/slurm/{name}", entry.pop("content").encode())
            entries[name] = {"src": f"files/slurm/{name}", **entry}
