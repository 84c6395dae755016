# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the configuration and the daemons' modules ask of Slurm's own programs."""

import glob
import os
import re
import tempfile
from typing import Dict, List, NamedTuple, Optional, Set, Tuple

from .. import commands
from ..errors import HpcError

QUERY_SECONDS = 15
_STEP_TITLE = b"slurmstepd: ["


class Job(NamedTuple):
    id: str
    partitions: List[str]
    #: A host list, which is empty while the job waits.
    nodes: str


def version() -> Optional[Tuple[int, int]]:
    """The installed Slurm's version, or None. The daemons, unlike the clients, tell it with no configuration."""
    for name in ("slurmd", "slurmctld", "scontrol"):
        program = commands.find(name)
        match = program and re.search(r"([0-9]+)\.([0-9]+)", commands.run([program, "-V"]).stdout)
        if match:
            return int(match.group(1)), int(match.group(2))
    return None


def parser_complaints(text: str) -> Optional[List[str]]:
    """What Slurm's parser says against a slurm.conf with no Include, or None if Slurm is not installed."""
    scontrol = commands.find("scontrol")
    if not scontrol:
        return None
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "slurm.conf")
        with open(path, "w", encoding="utf-8") as handle:
            handle.write(text)
        # Of the commands that need no controller, this one also builds the node table.
        output = commands.run([scontrol, "show", "aliases", "any"], env={"SLURM_CONF": path})
    if output.rc == 0:
        return []
    return [re.sub(r"^(\w+: )?(error|fatal): (_\w+: )?", "", line) for line in output.words.splitlines()]


def plugins(family: str, plugin_dir: str) -> Set[str]:
    """The installed plugins of a family, such as ``linear`` for ``select``. Empty if none can be found."""
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(commands.find("scontrol") or "/usr/bin/scontrol")))
    usual = [f"{prefix}/lib*/slurm", f"{prefix}/lib/*/slurm-wlm"]
    directories = plugin_dir.split(":") if plugin_dir else usual
    paths = [path for directory in directories for path in glob.glob(f"{directory}/{family}_*.so")]
    return {os.path.basename(path)[len(family) + 1 : -len(".so")] for path in paths}


def hardware() -> Dict[str, str]:
    """This node as slurmd finds it: ``cpus``, ``realmemory`` and so on."""
    slurmd = commands.find("slurmd")
    return _fields(commands.run([slurmd, "-C"]).stdout) if slurmd else {}


def _fields(text: str) -> Dict[str, str]:
    return {key.lower(): value for key, value in re.findall(r"(\w+)=(\S*)", text)}


def _client(name: str, conf: str, *arguments: str, seconds: float = QUERY_SECONDS) -> str:
    # With a missing SLURM_CONF, a client waits a minute for the file.
    if not os.path.isfile(conf):
        raise HpcError(f"{conf} is not there")
    output = commands.run([commands.find(name) or name, *arguments], env={"SLURM_CONF": conf}, seconds=seconds)
    if output.rc != 0:
        raise HpcError(f"{name} {arguments[0]} failed: {output.words}")
    return output.stdout


def ping_slurmd(conf: str) -> None:
    _client("scontrol", conf, "show", "slurmd")


def ping_slurmctld(conf: str, names: Set[str]) -> None:
    """Raise unless the controller on this host, primary or backup, is up."""
    if not os.path.isfile(conf):
        raise HpcError(f"{conf} is not there")
    scontrol = commands.find("scontrol") or "scontrol"
    output = commands.run([scontrol, "ping"], env={"SLURM_CONF": conf}, seconds=2 * QUERY_SECONDS)
    if not names & set(re.findall(r"at (\S+) is UP", output.stdout)):
        raise HpcError(f"scontrol ping says: {output.words.splitlines()[0]}")


def reconfigure(conf: str) -> None:
    _client("scontrol", conf, "reconfigure", seconds=120)


def queue(conf: str) -> List[Job]:
    """The jobs that wait or run."""
    listing = _client("squeue", conf, "--noheader", "--all", "--states=PD,CF,R,S,ST,CG", "--format=%i|%P|%N")
    rows = re.findall(r"^(\S+)\|(\S*)\|(\S*)$", listing, re.MULTILINE)
    return [Job(number, partitions.split(","), names) for number, partitions, names in rows]


def local_jobs(proc: str = "/proc") -> bool:
    """Whether a job step runs on this host. With cgroup v2, an idle node too has a ``slurmstepd infinity``."""
    for path in glob.glob(f"{proc}/[0-9]*/cmdline"):
        try:
            with open(path, "rb") as handle:
                if handle.read(len(_STEP_TITLE)) == _STEP_TITLE:
                    return True
        except OSError:
            continue  # The process has ended.
    return False
