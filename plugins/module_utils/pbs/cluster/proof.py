# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The questions that a change puts to PBS: its state before, and afterwards whether it still runs jobs."""

import time
from typing import Dict, List, Optional, Sequence, Set, Tuple

from ... import campaign, hostlist
from ...errors import HpcError
from ...phases import Json
from ...runtime import wait_until
from ...values import grouped
from .. import aftermath, moms, submit_host, trial
from ..client import Client, connect
from ..datatypes import FREE, OFFLINE
from ..moms import HELD, Mom
from ..state import Attributes
from ..table import OPENPBS
from ..trial import Outcome, Settings, Trial

#: A server takes this long to miss a MoM.
NOTICE_SECONDS = 4
UP_SECONDS = 120
MOST_NEW = 32
UNPROVEN = (
    "no job has run under its new scripts, as {}. Give a pbs_trial_user and pbs_trial_options whose job runs,"
    " or set pbsmom_canary=false to go without"
)


def _moms(client: Client) -> Dict[str, Mom]:
    return moms.of(client.state()["node"])


def _summary(client: Client) -> Json:
    known = _moms(client)
    return {
        "name": client.state().server_name,
        "scheduled": client.flavor == OPENPBS and _is_scheduling(client),
        "kinds": list(grouped((mom.kind, name) for name, mom in known.items()).values()),
        "out": {name: mom.out for name, mom in known.items() if mom.out},
        "away": [name for name, mom in known.items() if mom.is_away],
        "room": [name for name, mom in known.items() if mom.room],
        "held": [name for name, mom in known.items() if mom.is_held],
    }


def survey(request: Json) -> Optional[Json]:
    try:
        return _summary(connect(request["client"]))
    except HpcError:
        return None


def ask(request: Json) -> Json:
    return {"state": survey(request)}


def _run(client: Client, request: Json, nodes: Sequence[str]) -> List[Outcome]:
    return Trial(client, Settings(**request["trial"])).run(nodes) if request["trial"] else []


def prepare(request: Json) -> Json:
    """Run the trial on the cluster as it is."""
    client = connect(request["client"])
    trial.purge(client)
    tried = _run(client, request, trial.sample(_moms(client).values(), request["prefer"]))
    return {"tried": tried, "before": aftermath.snapshot(client, request.get("hooks_change", False))}


def submit(request: Json) -> Json:
    """Asked of a submit host."""
    client = connect(request["client"])
    tried = submit_host.attempt(client, Settings(**request["trial"]))
    return {"tried": tried, "shut_out": any(submit_host.is_shut_out(client.flavor, each) for each in tried)}


def hold(request: Json) -> Json:
    """Take the ``nodes`` offline, and wait until each has room for a trial job."""
    client = connect(request["client"])
    known = _moms(client)
    free = {k: v for name in request["nodes"] for k, v in known[name].vnodes.items() if OFFLINE not in moms.flags(v)}
    aftermath.set_state(client, free, OFFLINE, {name: f"{HELD} {moms.note(free[name])}".strip() for name in free})
    wait_until(lambda: all(_moms(client)[name].room for name in request["nodes"]), request["wait"], 2)
    return {"full": [name for name, mom in _moms(client).items() if name in request["nodes"] and not mom.room]}


def _release(client: Client, kept: Set[str]) -> None:
    vnodes = (item for name, mom in _moms(client).items() if name not in kept for item in mom.vnodes.items())
    held = {name: node for name, node in vnodes if moms.is_held(node)}
    if held:
        aftermath.set_state(client, held, FREE, {name: moms.note(held[name])[len(HELD) :].strip() for name in held})


def prove(request: Json) -> Json:
    """``problems`` are pairs of a node, or nothing, and what the change has done to it.

    The nodes of ``watch`` must be up, and so must the ``new`` ones. A job runs on those of ``on``, and the new ones.
    It must start on the ``canaries``. Those of the ``unrestored`` on which it does not stay offline.
    """
    try:
        client = connect(request["client"])
        mended = aftermath.mend(client, request["before"]) if request["undone"] and request["before"] else []
        time.sleep(NOTICE_SECONDS if request["restarted"] else 0)
        wait_until(lambda: not _away(client, request), UP_SECONDS, 2)
        problems, before = _problems(client, request), [Outcome(*each) for each in request["tried"]]
        tried = [] if problems else _run(client, request, _places(client, request))
        blamed = trial.blamed(before, tried, request["changed"])
        if not (problems or blamed):
            tried += _across(client, request, tried)
            blamed = trial.blamed(before, tried, request["changed"])
        problems = problems or _problems(client, request)
        unproven = [each for each in tried if each.node in request["canaries"] and not each.has_started]
        if not (request["undone"] or problems or blamed):
            problems = [(each.node, UNPROVEN.format(each)) for each in unproven]
        if request["undone"] or not (problems or blamed):
            _release(client, set(request["unrestored"]) - {each.node for each in tried if each.has_started})
        return {"state": _summary(client), "problems": problems, "tried": tried, "blamed": blamed, "mended": mended}
    except HpcError as error:
        return {"state": None, "problems": [("", str(error))], "tried": [], "blamed": [], "mended": []}


def _away(client: Client, request: Json) -> Dict[str, Mom]:
    watched = {*hostlist.expand(request["watch"]), *request["new"]}
    away = {name: mom for name, mom in _moms(client).items() if name in watched and mom.is_away}
    # A campaign may be rebooting its nodes.
    return {name: mom for name, mom in away.items() if not any(map(_is_campaigns, mom.vnodes.values()))}


def _is_campaigns(node: Attributes) -> bool:
    return OFFLINE in moms.flags(node) and campaign.is_campaigns(moms.note(node))


def _problems(client: Client, request: Json) -> List[Tuple[str, str]]:
    closed = aftermath.closed(client, request["before"]) if request["before"] else {}
    problems = [(name, f"is {mom.out}") for name, mom in _away(client, request).items()]
    problems += [(name, f"is offline ({moms.note(node) or 'by a hook'})") for name, node in closed.items()]
    if request["scheduled"] and not wait_until(lambda: _is_scheduling(client), 30, 1):
        problems.append(("", "the server has lost its scheduler"))
    return problems


def _is_scheduling(client: Client) -> bool:
    return all(each.get("state") != "down" for each in client.state()["sched"].values())


def _places(client: Client, request: Json) -> List[str]:
    known = _moms(client)
    chosen = [*request["on"], *(name for name, mom in known.items() if mom.is_held), *request["new"][:MOST_NEW]]
    if request["each_kind"]:
        chosen += trial.sample(known.values(), [*chosen, *(each[0] for each in request["tried"])])
    return [name for name in dict.fromkeys(chosen) if name in known and not known[name].out]


def _across(client: Client, request: Json, tried: Sequence[Outcome]) -> List[Outcome]:
    """A job on two hosts. Torque's MoMs turn a new one away until the server has told them of it."""
    known = _moms(client)
    ran = [each.node for each in tried if each.has_run]
    for new in (name for name in ran if name in request["new"]):
        queue = known[new].kind[0]
        for other in (name for name in [*ran, *known] if name != new and known[name].kind[0] == queue):
            if known[other].room and not known[other].is_held:
                return _until_good(client, request, f"{new}+{other}")
    return []


def _until_good(client: Client, request: Json, place: str) -> List[Outcome]:
    outcomes: List[Outcome] = []

    def has_run() -> bool:
        outcomes[:] = _run(client, request, [place])
        return all(each.result != trial.FAILED for each in outcomes)

    wait_until(has_run, 0 if client.flavor == OPENPBS else UP_SECONDS, 5)
    # A site may allow no job on two hosts.
    return [each for each in outcomes if each.result != trial.TURNED_AWAY]
