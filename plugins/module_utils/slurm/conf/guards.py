# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Changes that are valid in themselves, but harm a cluster that already runs."""

import os
from typing import Callable, Collection, Iterable, Iterator, List, Mapping, NamedTuple, Tuple

from ... import hostlist
from ...errors import Finding, Findings, HpcError, some
from ...hostlist import short_name
from ..programs import Job
from . import keys, nodes
from .text import Line, setting, state_location, values

SLURM_SPOOL = "/var/spool/slurmd"
#: Plugins that a running job cannot outlive a change of, and Slurm's default for each.
_JOB_PLUGINS = {"AuthType": "munge", "JobAcctGatherType": "none", "SwitchType": "none"}

#: What a change would do, and which jobs it would do that to.
Hazard = Tuple[Finding, Callable[[Job], bool]]


class Held(NamedTuple):
    """What the controller holds now, as far as it could be asked."""

    queue: Callable[[], List[Job]]
    #: Those that it will build anew from the files.
    partitions: Collection[str] = ()
    #: The flags of each node's state.
    nodes: Mapping[str, Collection[str]] = {}


def script_paths(old: List[Line], new: List[Line], scripts_on: Iterable[str], findings: Findings) -> None:
    """A script path that reaches a node before its scripts drains the node."""
    known = {(key, value) for key in keys.NODE_SCRIPTS for value in values(old, key)}
    paths = [line for line in new if line.key in keys.NODE_SCRIPTS and line.value.startswith("/")]
    added = [line for line in paths if (line.key, line.value) not in known]
    if not added:
        return
    ready = {name for host in scripts_on for name in (host, short_name(host))}
    before, after = nodes.defined(old, Findings()), nodes.defined(new, Findings())
    left_out = [
        name
        for name, node in after.items()
        if name in before
        and node.fields.get("state", "").upper() != "FUTURE"
        and not ready & {*node.aliases, short_name(node.hostname)}
    ]
    for line in added if left_out else []:
        findings.fault(
            line.place,
            f"{line.value} is a new path, and this run has not put the scripts on {nodes.summary(left_out)}, where"
            " jobs would then fail. Run batchyard.hpc.slurm on every node, or set slurmctld_force",
        )


def state_directory(old: List[Line], new: List[Line], running: bool, findings: Findings) -> None:
    """A slurmctld that cannot read its saved jobs starts without them."""
    before, after = (state_location(lines) for lines in (old, new))
    saved, found = (os.path.join(directory, "job_state") for directory in (before, after))
    if not old or not os.path.exists(saved):
        return
    # A copy that was made under a running slurmctld is out of date.
    if not os.path.exists(found) or (running and not os.path.samefile(before, after)):
        findings.fault(
            "slurm_config.StateSaveLocation",
            f"would change from {before} to {after}, which lacks the current jobs. Keep the old value, or stop"
            " slurmctld and copy the directory, or set slurmctld_force",
        )


def state_owner(new: List[Line], uid: int, findings: Findings) -> None:
    """slurmctld saves its jobs in a file that only their owner can read."""
    directory = state_location(new)
    saved = os.path.join(directory, "job_state")
    if uid != 0 and os.path.exists(saved) and os.stat(saved).st_uid != uid:
        findings.fault(
            "slurm_config.SlurmUser",
            f"is {setting(new, 'slurmuser')}, who cannot read the jobs that uid {os.stat(saved).st_uid} saved in"
            f" {directory}. Give the SlurmUser that the cluster has, or stop slurmctld and change the owner of those"
            " files, or set slurmctld_force",
        )


def spool_move(old: List[Line], new: List[Line]) -> Iterator[Finding]:
    before, after = (os.path.normpath(setting(lines, "slurmdspooldir", SLURM_SPOOL)) for lines in (old, new))
    if old and before != after:
        yield Finding(
            "slurm_config.SlurmdSpoolDir",
            f"would change from {before} to {after} while jobs run, and slurmd would lose track of them",
        )


def jobs(old: List[Line], new: List[Line], version: keys.Version, held: Held) -> Iterator[Finding]:
    """What would cost jobs. The queue is asked for only if the change is of such a kind."""
    hazards = [*_setting_hazards(old, new, version), *_removal_hazards(old, new, held)]
    try:
        present = [job for job in (held.queue() if hazards else []) if not _is_lost(job, held)]
    except HpcError as error:
        yield Finding(hazards[0][0].place, f"this change can cost jobs, and {error}. Set slurmctld_force to go on")
        return
    for (place, harm), hits in hazards:
        ids = [job.id for job in present if hits(job)]
        if ids:
            yield Finding(place, f"{harm} (job {some(ids)}). Wait until they end, or set slurmctld_force")


def _is_lost(job: Job, held: Held) -> bool:
    """A job whose nodes do not respond cannot end, and must not hold up the change that brings them back."""
    return _runs(job) and all("NOT_RESPONDING" in held.nodes.get(name, ()) for name in hostlist.expand(job.nodes))


def _runs(job: Job) -> bool:
    return bool(job.nodes)


def _plugin(lines: List[Line], name: str, default: str) -> str:
    return setting(lines, name.lower(), default).rpartition("/")[2]


def _setting_hazards(old: List[Line], new: List[Line], version: keys.Version) -> Iterator[Hazard]:
    yield from ((finding, _runs) for finding in spool_move(old, new))
    for name, default in _JOB_PLUGINS.items():
        before, after = (_plugin(lines, name, default) for lines in (old, new))
        if before != after:
            harm = f"would change from {before} to {after}, which running jobs do not survive"
            yield Finding(f"slurm_config.{name}", harm), _runs
    default = "linear" if version < keys.CONS_TRES_DEFAULT else "cons_tres"
    before, after = (_plugin(lines, "SelectType", default) for lines in (old, new))
    if before != after and (before, after) != ("cons_res", "cons_tres"):
        harm = f"would change from {before} to {after}, which can lose all running and pending jobs"
        yield Finding("slurm_config.SelectType", harm), lambda job: True


def _removal_hazards(old: List[Line], new: List[Line], held: Held) -> Iterator[Hazard]:
    if values(new, "include"):  # It could not be followed, and may define anything.
        return
    partitions = set(values(old, "partitionname")) - {*values(new, "partitionname"), "DEFAULT"}
    if partitions:
        harm = f"no longer has {', '.join(sorted(partitions))}, and Slurm would drop the jobs there"
        yield Finding("slurm_partitions", harm), lambda job: not partitions.isdisjoint(job.partitions)
    by_hand = hand_made(old, new, held)
    if by_hand:
        harm = f"lacks {', '.join(by_hand)}, made by hand, which Slurm would now drop with the jobs there"
        yield Finding("slurm_partitions", harm), lambda job: not set(by_hand).isdisjoint(job.partitions)
    static = {name for name, flags in held.nodes.items() if "DYNAMIC_NORM" not in flags}
    names = {*nodes.defined(old, Findings()), *static} - nodes.defined(new, Findings()).keys()
    if names:
        harm = f"no longer has {nodes.summary(names)}, and Slurm would end the jobs there"
        yield Finding("slurm_nodes", harm), lambda job: not names.isdisjoint(hostlist.expand(job.nodes))


def hand_made(old: List[Line], new: List[Line], held: Held) -> List[str]:
    """The partitions that the controller would drop, and that neither file has."""
    return [] if values(new, "include") else sorted(set(held.partitions) - set(values(old + new, "partitionname")))
