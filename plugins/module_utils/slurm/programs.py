# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Running Slurm's commands, and what they ask of the daemons."""

import contextlib
import functools
import os
import re
import time
from typing import Callable, Dict, List, NamedTuple, Optional, Set

from .. import commands
from ..errors import Findings, HpcError
from ..systemd import systemctl

SECONDS = 30
PING_SECONDS = 15
RECONFIGURE_SECONDS = 120
#: Sought after PATH, which under sudo may lack the place of a Slurm that the site built.
DIRECTORIES = ("/usr/bin", "/usr/local/bin", "/opt/slurm/bin", "/opt/slurm/sbin")
DAEMONS = ("slurmctld", "slurmd", "sackd", "slurmdbd")
CONFIGURATIONS = ("/etc/slurm/slurm.conf", "/run/slurm/conf/slurm.conf", "/usr/local/etc/slurm.conf")
_FILTERS = re.compile(r"S(QUEUE|INFO|CANCEL|CONTROL)_")
_UP = re.compile(r"at (\S+) is UP")
_SCRIPT_SETTING = re.compile(r"^(?:Task)?(?:Pro|Epi)log(?:Slurmctld)?(?:\[\d+\])? *= (/.*)$", re.MULTILINE)


class Job(NamedTuple):
    id: str
    partitions: List[str]
    #: A host list, which is empty while the job waits.
    nodes: str
    #: Its start plus its time limit, if it has both.
    end: Optional[float] = None
    is_suspended: bool = False


_given_prefix: List[str] = []


def use_prefix(prefix: Optional[str], findings: Findings) -> None:
    """Take Slurm's programs from under this prefix from now on."""
    _given_prefix[:] = [prefix] if prefix else []
    if prefix and prefix.startswith("/") and not os.path.isfile(f"{prefix}/bin/scontrol"):
        findings.missing("prefix", f"there is no {os.path.join(prefix, 'bin/scontrol')} on this host")


@functools.lru_cache(maxsize=None)
def _prefixes_of_units() -> List[str]:
    """Those of the daemons that systemd starts, unless they are the system's own."""
    starts = systemctl.command_lines([f"{name}.service" for name in DAEMONS])
    found = re.findall(rf"(?m)^(/\S+)/s?bin/(?:{'|'.join(DAEMONS)})\b", "\n".join(starts))
    return [prefix for prefix in found if prefix != "/usr"]


def find(name: str) -> Optional[str]:
    own = [f"{prefix}/{folder}" for prefix in _given_prefix or _prefixes_of_units() for folder in ("bin", "sbin")]
    return commands.find(name, own) or commands.find(name, DIRECTORIES)


def why_silent(ping: Callable[[], object]) -> Optional[str]:
    """Why the daemon does not answer, or None if it does."""
    try:
        ping()
    except HpcError as error:
        return str(error)
    return None


def program(name: str) -> str:
    path = find(name)
    if not path:
        raise HpcError(f"{name} is not installed")
    return path


def run(name: str, *arguments: str, conf: Optional[str] = None, seconds: float = SECONDS) -> commands.Output:
    # With a missing SLURM_CONF, a client waits a minute for the file.
    if conf and not os.path.isfile(conf):
        raise HpcError(f"{conf} is not there")
    # A variable such as SQUEUE_USERS would make a busy node look empty.
    env: Dict[str, Optional[str]] = dict.fromkeys(filter(_FILTERS.match, os.environ))
    env.update(SLURM_TIME_FORMAT="standard", **({"SLURM_CONF": conf} if conf else {}))
    return commands.run([program(name), *arguments], env=env, seconds=seconds)


def ask(name: str, *arguments: str, conf: Optional[str] = None, seconds: float = SECONDS) -> str:
    output = run(name, *arguments, conf=conf, seconds=seconds)
    if output.rc != 0:
        raise HpcError(f"{name} failed: {output.words}")
    return output.stdout


def is_configured() -> bool:
    """Whether this host has a slurm.conf in a usual place, its own or the controller's."""
    return any(map(os.path.exists, CONFIGURATIONS))


def ping_slurmd(conf: Optional[str] = None) -> str:
    """Raise unless slurmd answers. Return its log file, if it has one."""
    status = ask("scontrol", "show", "slurmd", conf=conf, seconds=PING_SECONDS)
    return "".join(re.findall(r"^Slurmd Logfile *= (/.*)$", status, re.MULTILINE))


def ping_slurmctld(conf: str, names: Set[str]) -> None:
    """Raise unless the controller on this host, primary or backup, is up."""
    output = run("scontrol", "ping", conf=conf)
    if not names & set(_UP.findall(output.stdout)):
        lines = output.words.splitlines()
        raise HpcError(f"scontrol ping says: {next((each for each in lines if names & set(each.split())), lines[0])}")


def controllers_up(conf: str) -> List[str]:
    """The controllers that answer. The first is in control, or about to be."""
    return _UP.findall(run("scontrol", "ping", conf=conf).stdout)


def loaded_settings(conf: str, seconds: float) -> Dict[str, str]:
    """The settings of the controller in control, by their keys in lower case."""
    output = run("scontrol", "show", "config", conf=conf, seconds=seconds)
    # It ends with a ping, which fails where SlurmUser has another uid, so its exit status says nothing.
    pairs = re.findall(r"(?m)^(\w+) *= (.*)$", output.stdout)
    if not pairs:
        raise HpcError(f"scontrol failed: {output.words}")
    return {key.lower(): value.strip() for key, value in pairs}


def partition_states(conf: str, seconds: float = SECONDS) -> Dict[str, str]:
    listing = ask("scontrol", "--all", "--oneliner", "show", "partitions", conf=conf, seconds=seconds)
    return dict(re.findall(r"^PartitionName=(\S+).* State=(\w+)", listing, re.MULTILINE))


def set_partition_state(name: str, state: str, conf: str) -> None:
    """The caller must read it back."""
    run("scontrol", "update", f"partitionname={name}", f"state={state}", conf=conf)


def take_over(conf: str, index: int) -> None:
    """Have a backup take control now, and not after SlurmctldTimeout. The first backup is 1."""
    ask("scontrol", "takeover", str(index), conf=conf)


def reconfigure(conf: str) -> None:
    ask("scontrol", "reconfigure", conf=conf, seconds=RECONFIGURE_SECONDS)


def script_paths(conf: Optional[str] = None) -> Optional[List[str]]:
    """The script paths and patterns that the controller has loaded, or None if it cannot be asked."""
    try:
        return [value.strip() for value in _SCRIPT_SETTING.findall(ask("scontrol", "show", "config", conf=conf))]
    except HpcError:
        return None


def node_name(host: str, conf: Optional[str] = None) -> str:
    return [*ask("scontrol", "show", "aliases", host, conf=conf).split(), host][0]


def node_records(conf: Optional[str]) -> str:
    return ask("scontrol", "--all", "show", "nodes", conf=conf)


def node_in_partitions(name: str, conf: Optional[str] = None) -> str:
    """For each partition of the node, a line of the partition, its availability, the node's state and its reason."""
    return ask("sinfo", "--noheader", "--all", "--Node", f"--nodes={name}", "--format=%P|%a|%T|%E", conf=conf)


def update_nodes(names: str, state: str, reason: str = "", conf: Optional[str] = None) -> None:
    """Set the state of the nodes of a host list. The caller must read it back."""
    # scontrol takes one quote off each end of a reason, so it gets a pair to take.
    settings = [f"state={state}", f'reason="{reason}"'] if reason else [f"state={state}"]
    _update(names, settings, conf)


def set_comment(names: str, comment: str, conf: Optional[str]) -> None:
    _update(names, [f"comment={comment}"], conf)


def _update(names: str, settings: List[str], conf: Optional[str]) -> None:
    # As bytes in this process's own encoding, which on Python 3.6 may be ASCII.
    arguments = [os.fsdecode(each.encode("utf-8")) for each in (f"nodename={names}", *settings)]
    output = run("scontrol", "update", *arguments, conf=conf)
    # For a node that has never registered, Slurm resumes it and yet says this.
    if output.rc != 0 and "Invalid node state specified" not in output.words:
        raise HpcError(f"scontrol failed: {output.words}")


def run_as(user: str, name: str, *arguments: str, conf: Optional[str], seconds: float = SECONDS) -> commands.Output:
    """Run a command that submits a job, as the user if one is given."""
    switch = [program("runuser"), "-u", user, "--"] if user else []
    return commands.run([*switch, program(name), *arguments], env={"SLURM_CONF": conf} if conf else {}, seconds=seconds)


def run_job(options: List[str], user: str, seconds: float, conf: Optional[str] = None) -> commands.Output:
    """Run a job that does nothing."""
    return run_as(user, "srun", *options, "/bin/true", conf=conf, seconds=seconds)


def cancel(job: str, conf: Optional[str] = None) -> None:
    """The job may have ended meanwhile, so a refusal is no error."""
    run("scancel", job, conf=conf)


def jobs_named(name: str, conf: Optional[str] = None) -> List[str]:
    """The ids of the jobs that wait, run or are completing, which lasts until the epilog has ended."""
    return ask("squeue", "--noheader", "--all", f"--name={name}", "--format=%i", conf=conf).split()


def queue(conf: Optional[str]) -> List[Job]:
    """The jobs that wait or run."""
    listing = ask("squeue", "--noheader", "--all", "--format=%i|%P|%N|%e|%t", conf=conf)
    rows = re.findall(r"^(\S+)\|(\S*)\|(\S*)\|(\S*)\|(\w*)$", listing, re.MULTILINE)
    return [Job(job, each.split(","), names, moment(end), state == "S") for job, each, names, end, state in rows]


def moment(text: str) -> Optional[float]:
    """A time as Slurm's commands print it here. None for a word such as NONE."""
    with contextlib.suppress(ValueError):
        return time.mktime(time.strptime(text, "%Y-%m-%dT%H:%M:%S"))
    return None
