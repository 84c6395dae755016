# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The questions that a change puts to Slurm: its state before, and afterwards whether it still runs jobs."""

import re
import time
from typing import Any, Collection, Dict, List, Mapping, Optional, Sequence, Set, Tuple

from ... import campaign, hostlist
from ...errors import HpcError
from ...phases import Json
from ...runtime import wait_until
from .. import programs
from ..node_state import Controller, NodeState
from . import holds, state, trial
from .state import Cluster

SETTLE_SECONDS = 40
#: How long a node that Slurm has refused or closed gets to register anew.
GRACE_SECONDS = 8
POLL_SECONDS = 0.5
#: Slurm's reasons for a node that registered with settings other than the controller's.
#: Only the words tell Slurm's reasons from an operator's, so they are as in its source, from 20.11 to 26.05.
REGISTRATION = re.compile(
    r"Low (RealMemory|CPUs|TmpDisk|socket\*core\*thread count)($|,| \(reported| : )|CoreSpec differ"
    r"|Reported active features \(|RestrictedCoresPerGPU[:=]|Could not unpack gres data|Failed to set topology '"
    r"|gres/\S+ (count (too low|reported lower|changed and jobs)|type (\(.*\) reported|changed and jobs)|GRES )"
)
#: Those of its reasons for a node that has failed a job, or fallen silent, which a setting can cause.
FAILURE = re.compile(
    r"((Prolog|Epilog|Job env setup) error|Prolog/Epilog failure|Not responding|batch job complete failure"
    r"|SlurmdSpoolDir is full|Duplicate jobid)($| : )"
)
#: During any run, operators and health checks may close so many nodes, or this share of them, for reasons of their own.
FEW, SHARE = 2, 0.1
MOST_STRANDED = "is in no partition any more, like most nodes. If that is meant, set slurm_trial=false for this run"


def survey(request: Json) -> Optional[Json]:
    cluster = state.read_if_up(request["conf"]) if request["conf"] else None
    return cluster and cluster.summary()


def ask(request: Json) -> Json:
    """The state, the nodes in service whose slurmd cannot be reached, and those whose declared port is blocked."""
    cluster = state.read_if_up(request["conf"])
    summary = cluster and cluster.summary()
    now = {name: cluster.address(name) for name in summary["takers"]} if cluster and summary else {}
    declared = {name: (address, port) for name, (address, port) in request["addresses"].items()}
    ports = state.knock(now)
    coming = {**ports, **state.knock({name: each for name, each in declared.items() if now.get(name) != each})}
    return {
        "state": summary,
        "silent": [name for name, port in ports.items() if port != state.OPEN],
        "blocked": [name for name in declared if coming[name] == state.BLOCKED],
    }


def prepare(request: Json) -> Json:
    """Run the trial on the cluster as it is, and see to it that a node which an operator set down stays out."""
    conf, controller = request["conf"], Controller(request["conf"])
    holds.release_again(request["released"], conf)
    cluster = state.read(conf)
    tried = _trials(request, cluster)
    if any(each.result == trial.FAILED for each in tried):
        _lift(controller, controller.nodes(), [each.node for each in tried], FAILURE)
    downs = set_down(cluster.nodes) if cluster.reopens else {}
    failed, restarts = list(_failed_jobs(conf)), _restarts(conf)
    # With ReturnToService=2, a slurmd that is heard from opens its node, whoever set it down. A drain holds.
    holds.drain(conf, downs)
    return {
        "tried": tried,
        "downs": downs,
        "failed_jobs": failed,
        "restarts": restarts,
        "busy": hostlist.compress(name for name, node in cluster.nodes.items() if int(node.fields.get("CPUAlloc", 0))),
        "placed": hostlist.compress(name for name, node in cluster.nodes.items() if node.fields.get("Partitions")),
    }


def set_down(nodes: Mapping[str, NodeState]) -> Dict[str, str]:
    """The reason of each node that an operator has set down, and not drained."""
    return {
        name: node.closure.reason
        for name, node in nodes.items()
        if node.closure.flags == {"DOWN"} and node.closure.reason and not is_slurms(node) and not state.is_away(node)
    }


def hold(request: Json) -> Json:
    """Keep users' jobs from starting, and wait until some node has room for the trial."""
    conf, settings = request["conf"], request["trial"]

    def has_room() -> bool:
        return any(each.has_room for each in trial.places(state.read(conf), request["try_on"], settings["partition"]))

    unheld = holds.for_trial(request["hold"], conf)
    return {"unheld": unheld, "full": settings["canary"] and not wait_until(has_room, settings["wait"], 2)}


def prove(request: Json) -> Json:
    """``problems`` pair a node, or nothing, with what the change has done to it. No undo would fix the ``losses``."""
    conf, controller = request["conf"], Controller(request["conf"])
    try:
        cluster, found, were_down = _settle(request)
        holds.release_again(request["released"], conf)
        # Renewed, it also has the nodes that are new.
        held = request["hold"] and not holds.for_trial(request["hold"], conf)
        before = [trial.Outcome(*each) for each in request["tried"]]
        tried = [] if found else _trials(request, cluster, [f"--reservation={holds.TRIAL}"] if held else [])
        blamed = trial.problems(before, tried)
        # What the trial does to a node where it failed before the change too is not the change's doing.
        excused = [each.node for each in tried if each.result == trial.FAILED and each not in blamed]
        _lift(controller, controller.nodes() if excused else {}, excused, FAILURE)
        if tried:
            cluster = cluster._replace(nodes=_once_called(controller, request))
            found = {name: words for name, (words, _hope) in judge(cluster.nodes, request).items()}
        stranded, is_mistake = strands(cluster.nodes, request["placed"])
        problems = [*found.items(), *((name, MOST_STRANDED) for name in stranded if is_mistake and request["trial"])]
        losses = [] if request["failed_jobs"] is None else lost_jobs(request, _failed_jobs(conf), were_down)
        requeued = _requeued(request)
        if request["undone"] or not (problems or blamed):
            holds.restore_downs(conf, cluster.nodes, request["downs"])
            if request["hold"]:
                holds.release(holds.TRIAL, conf)
        summary = cluster._replace(nodes=controller.nodes()).summary() if request["downs"] else cluster.summary()
    except HpcError as error:
        return {"state": None, "problems": [("", f"Slurm does not answer: {error}")], "tried": [], "blamed": []}
    said = {"problems": problems, "losses": losses, "requeued": requeued, "stranded": [] if problems else stranded}
    return {"state": summary, "tried": tried, "blamed": blamed, **said}


def judge(nodes: Mapping[str, NodeState], request: Mapping[str, Any]) -> Dict[str, Tuple[str, bool]]:
    """The nodes that should take jobs and do not, each with why, and whether waiting may well end that.

    Those that somebody else has closed count only if they are many or no other is left, and a campaign's never do.
    """
    watched = {name: nodes[name] for name in request["watch"] if name in nodes and state.is_out(nodes[name])}
    watched = {name: node for name, node in watched.items() if not campaign.is_campaigns(node.closure.reason)}
    foreign = {name for name, node in watched.items() if node.closure.flags and not is_slurms(node)}
    if len(foreign) <= max(FEW, SHARE * len(request["watch"])) and any(map(state.takes_jobs, nodes.values())):
        watched = {name: node for name, node in watched.items() if name not in foreign}
    new = {name: nodes[name] for name in request["new"] if name in nodes and state.is_out(nodes[name])}
    watched.update((name, node) for name, node in new.items() if state.INVALID in node.flags or not node.closure.flags)
    return {name: (f"is {state.describe(node)}", not node.closure.flags) for name, node in watched.items()}


def _once_called(controller: Controller, request: Json) -> Dict[str, NodeState]:
    """The nodes. One that an operator or a campaign has just resumed counts as silent until Slurm has called it."""
    deadline = time.monotonic() + SETTLE_SECONDS
    while True:
        nodes = controller.nodes()
        hopes = [hope for _words, hope in judge(nodes, request).values()]
        if not (hopes and all(hopes)) or time.monotonic() >= deadline:
            return nodes
        time.sleep(POLL_SECONDS)


def is_slurms(node: NodeState) -> bool:
    """Whether Slurm itself has closed it."""
    reason = node.closure.reason
    return bool(state.INVALID in node.flags or REGISTRATION.match(reason) or FAILURE.match(reason))


def _settle(request: Json) -> Tuple[Cluster, Dict[str, str], Set[str]]:
    """Wait until the nodes have registered, lifting the drains that Slurm set in passing. Also list its downs."""
    began, controller = time.monotonic(), Controller(request["conf"])
    ours = [*request["watch"], *request["new"]]
    unheard, were_down = set(ours), set()
    while True:
        late = time.monotonic() - began > SETTLE_SECONDS
        cluster = state.read(request["conf"]) if late else state.read_if_up(request["conf"])
        if cluster:
            were_down |= {name for name, node in cluster.nodes.items() if "DOWN" in node.flags and is_slurms(node)}
            ports = state.knock({n: cluster.address(n) for n in unheard if _is_there(cluster.nodes.get(n))})
            unheard = {name for name, port in ports.items() if port != state.OPEN}
            heard = [name for name in ours if name not in unheard]
            lifted = _lift(controller, cluster.nodes, [*heard, *request["invalid"]], REGISTRATION)
            lifted += _lift(controller, cluster.nodes, set(heard) & set(request["watch"]), _passing(request))
            found = judge(cluster.nodes, request)
            for name in unheard:
                found[name] = f"cannot be reached from here on port {cluster.address(name)[1]} ({ports[name]})", True
            hopeless = any(not hope for _words, hope in found.values()) and time.monotonic() - began > GRACE_SECONDS
            if late or not (lifted or (found and not hopeless)):
                return cluster, {name: words for name, (words, _hope) in found.items()}, were_down
        time.sleep(POLL_SECONDS)


def _passing(request: Json) -> "re.Pattern[str]":
    """A node that fell silent while the daemons were on different settings, and after an undo any that Slurm closed."""
    return FAILURE if request["undone"] else re.compile("Not responding$")


def _is_there(node: Optional[NodeState]) -> bool:
    """A node that an operator has closed meanwhile may be switched off."""
    return bool(node and not state.is_away(node) and (not node.closure.flags or is_slurms(node)))


def _lift(controller: Controller, nodes: Mapping[str, NodeState], names: Collection[str], reasons: Any) -> List[str]:
    closed = [name for name in names if name in nodes and reasons.match(nodes[name].closure.reason)]
    valid = [name for name in closed if state.INVALID not in nodes[name].flags]
    controller.update(valid, "resume", "")
    return valid


def _trials(request: Json, cluster: Cluster, more_options: Sequence[str] = ()) -> List[trial.Outcome]:
    settings = request["trial"]
    if not settings:
        return []
    chosen = trial.places(cluster, request["try_on"], settings["partition"])
    before = [trial.Outcome(*each) for each in request.get("tried", [])]
    return trial.run_all(trial.Trial(request["conf"], settings, before, more_options), chosen)


def strands(nodes: Mapping[str, NodeState], placed: str) -> Tuple[List[str], bool]:
    """The nodes that have lost their last partition, and whether they are too many to be meant."""
    names = [name for name in hostlist.expand(placed) if name in nodes]
    stranded = [name for name in names if not nodes[name].fields.get("Partitions")]
    return stranded, 2 * len(stranded) > len(names)


def _failed_jobs(conf: str) -> Dict[str, str]:
    listing = programs.ask("squeue", "--noheader", "--all", "--states=NF", "--format=%i|%N", conf=conf)
    return dict(re.findall(r"(?m)^(\S+)\|(\S*)$", listing))


def _restarts(conf: str) -> Dict[str, str]:
    listing = programs.ask("squeue", "--noheader", "--all", "--Format=JobID:40,RestartCnt,Name", conf=conf)
    return users_restarts(listing)


def users_restarts(listing: str) -> Dict[str, str]:
    """Slurm requeues a job that it could not launch even with --no-requeue, and so also a trial."""
    return {job: n for job, n, name in re.findall(r"(?m)^(\d+) +([1-9]\d*) *(\S*)", listing) if name != trial.NAME}


def _requeued(request: Json) -> List[str]:
    """Slurm does not say why: preemption, a user, or a node that was down for a moment."""
    before = request["restarts"]
    return [] if before is None else [job for job, n in _restarts(request["conf"]).items() if before.get(job) != n]


def lost_jobs(request: Json, failed: Mapping[str, str], were_down: Set[str]) -> List[Tuple[str, str]]:
    """``failed`` has the nodes of each job that is now NODE_FAIL."""
    known, watched = set(request["failed_jobs"]), set(request["watch"])
    new = {job: set(hostlist.expand(names)) for job, names in failed.items() if job not in known}
    emptied = sorted(were_down & watched & set(hostlist.expand(request["busy"])))
    return [
        *(("", f"job {job} has ended as NODE_FAIL") for job, names in new.items() if names <= watched),
        *((name, "Slurm set it down during the run, which ends or requeues its jobs") for name in emptied),
    ]
