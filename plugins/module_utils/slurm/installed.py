# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the Slurm that is installed on this host says of itself. No daemon is asked."""

import glob
import os
import re
import tempfile
from typing import Dict, List, Optional, Set, Tuple

from .. import commands
from .programs import find, run


def version() -> Optional[Tuple[int, int]]:
    """The installed Slurm's version, or None. The daemons, unlike the clients, tell it with no configuration."""
    for name in ("slurmd", "slurmctld", "scontrol"):
        program = find(name)
        match = program and re.search(r"([0-9]+)\.([0-9]+)", commands.run([program, "-V"]).stdout)
        if match:
            return int(match.group(1)), int(match.group(2))
    return None


def parser_complaints(text: str) -> Optional[List[str]]:
    """What Slurm's parser says against a slurm.conf with no Include, or None if Slurm is not installed."""
    if not find("scontrol"):
        return None
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "slurm.conf")
        with open(path, "w", encoding="utf-8") as handle:
            handle.write(text)
        # Of the commands that need no controller, this one also builds the node table.
        output = run("scontrol", "show", "aliases", "any", conf=path, seconds=commands.DEFAULT_SECONDS)
    if output.rc == 0:
        return []
    return [re.sub(r"^(\w+: )?(error|fatal): (_\w+: )?", "", line) for line in output.words.splitlines()]


def plugins(family: str, plugin_dir: str) -> Set[str]:
    """The installed plugins of a family, such as ``linear`` for ``select``. Empty if none can be found."""
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(find("scontrol") or "/usr/bin/scontrol")))
    usual = [f"{prefix}/lib*/slurm", f"{prefix}/lib/*/slurm-wlm"]
    directories = plugin_dir.split(":") if plugin_dir else usual
    paths = [path for directory in directories for path in glob.glob(f"{directory}/{family}_*.so")]
    return {os.path.basename(path)[len(family) + 1 : -len(".so")] for path in paths}


def hardware() -> Dict[str, str]:
    """This node as slurmd finds it: ``cpus``, ``realmemory`` and so on."""
    slurmd = find("slurmd")
    fields = re.findall(r"(\w+)=(\S*)", commands.run([slurmd, "-C"]).stdout if slurmd else "")
    return {key.lower(): value for key, value in fields}
