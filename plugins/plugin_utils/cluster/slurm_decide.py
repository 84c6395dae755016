# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The faults of a change to Slurm that only show when hosts are compared."""

from typing import Iterator, List

from ..fleet.messages import fold
from . import canaries
from .slurm_cluster import DAEMONS, KEYS, SlurmCluster
from .survey import Host, Row

#: Nodes with the former value of these still find the primary.
HARMLESS = {"SlurmctldHost", "BackupController", "BackupAddr"}


def choose_canaries(survey: SlurmCluster, hosts: List[Host]) -> canaries.Choice:
    parts = {host.name: host.parts["slurmd_scripts"] for host in hosts if "slurmd_scripts" in host.parts}
    previews = {name: {**part["result"], "changes": part["changed"]} for name, part in parts.items()}
    # Slurm still offers a node whose slurmd has just died.
    silent = set(survey.asked.get("silent", []) if survey.takers else [])
    for preview in (previews[host.name] for host in hosts if host.node in silent and host.name in previews):
        preview["node"] = preview.get("node") and {**preview["node"], "state": "unavailable"}
    return canaries.choose(previews, any(host.given("slurmd", "canary_on_busy") for host in survey.nodes))


def changes_files(survey: SlurmCluster) -> bool:
    return any(host.facts(part).get("conf_changes") for host in survey.reached for part in DAEMONS)


def _controller_out_of_reach(survey: SlurmCluster) -> Iterator[Row]:
    named = survey.inventory.get("slurmctld", [])
    if not named or not changes_files(survey):
        return
    if not survey.controllers and survey.asked.get("asker") not in named:
        yield from ((name, "Slurm's files would change, but no controller's host can be reached") for name in named)
    states = [host.answer["state"] for host in survey.controllers if host.answer.get("state")]
    if states and not any(each["controlled_here"] for each in states):
        fault = f"cannot be reached, and Slurm's files would change while {states[0]['in_control']} is in control"
        yield from ((host.name, fault) for host in survey.hosts.values() if host.lost and host.is_controller)


def _one_uid(survey: SlurmCluster) -> Iterator[Row]:
    users = [(host.name, *host.facts(part)["slurm_user"]) for part in DAEMONS for host in _with(survey, part)]
    users = [each for each in users if each[2] is not None]
    for name, user, uid in users[1:] if survey.controllers else []:
        first, their_user, their_uid = users[0]
        if user == their_user and uid != their_uid:
            differs = f"{user} has uid {uid} here and {their_uid} on {first}"
            yield name, f"slurm_config.SlurmUser: {differs}, so jobs would fail. Give that user one uid on all hosts"


def _shared_state(survey: SlurmCluster) -> Iterator[Row]:
    facts = {host.name: host.facts("slurmctld") for host in _with(survey, "slurmctld")}
    primary = next((name for name, each in facts.items() if each["primary"] and each["has_state"]), None)
    fault = (
        f"slurm_config.StateSaveLocation: lacks the state that {primary} keeps there, so this backup would take over"
        " with no jobs. Mount one shared directory there on all controllers"
    )
    for name, each in facts.items():
        if primary and not (each["has_state"] or each["running"] or survey.hosts[name].given("slurmctld", "force")):
            yield name, fault


def _nodes_left_behind(survey: SlurmCluster) -> Iterator[Row]:
    reached = {host.node for host in survey.nodes}
    outside = [name for name in survey.takers if name not in reached]
    for host in survey.controllers:
        keys = [f"slurm_config.{key}" for key in host.facts("slurmctld").get("cuts_off", []) if key not in HARMLESS]
        keys += [f"{part}_key" for part in KEYS if part in host.restarts]
        if keys and outside and not host.given("slurmctld", "force"):
            harm = f"{keys[0]}: a new value would cut off {fold(outside)}, which this run does not reach"
            yield host.name, f"{harm}. Run it on every node, drain those, or set slurmctld_force"


def _controller_left_behind(survey: SlurmCluster) -> Iterator[Row]:
    port = survey.state.get("port") if survey.inventory.get("slurmctld") and not survey.controllers else None
    for host in _with(survey, "slurmd") if port else []:
        facts = host.facts("slurmd")
        if "SlurmdPort" in facts["cuts_off"] and facts["port"] != port and not host.given("slurmd", "force"):
            harm = f"slurm_config.SlurmdPort: the controller, which is not in this run, uses {port}"
            yield host.name, f"{harm}. Run it there too, or set slurmd_force"


def _blocked_port(survey: SlurmCluster) -> Iterator[Row]:
    """An address in slurm.conf may be one that Slurm replaces at run time, so a node in service is believed."""
    asker, blocked = survey.asked.get("asker"), set(survey.asked.get("blocked", []))
    nodes = _with(survey, "slurmd") if asker in survey.inventory.get("slurmctld", []) else []
    none_works = survey.state and not survey.takers and all(host.node in blocked for host in nodes)
    for host in (host for host in nodes if host.node in blocked):
        facts = host.facts("slurmd")
        if host.is_new or none_works or "SlurmdPort" in facts["cuts_off"]:
            harm = f"{asker} cannot reach this node's port {facts['port']} under the address that slurm.conf gives it"
            yield host.name, f"{harm}. Open that port in any firewall, and check NodeAddr"


def _with(survey: SlurmCluster, part: str) -> List[Host]:
    return [host for host in (survey.controllers if part == "slurmctld" else survey.nodes) if host.facts(part)]


RULES = (_controller_out_of_reach, _one_uid, _shared_state, _nodes_left_behind, _controller_left_behind, _blocked_port)
