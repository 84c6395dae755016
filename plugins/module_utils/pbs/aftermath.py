# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a faulty hook or prologue does to a cluster, and taking it back does not fix: closed nodes and held jobs."""

import re
import time
from typing import Any, Dict, List, Sequence

from .. import hostlist
from . import home, logs, moms, trial
from .client import Client
from .datatypes import FREE, is_offline
from .schema import Schema
from .state import Attributes, Objects
from .table import NOTE, OPENPBS
from .target import Change
from .transaction import Transaction

Json = Dict[str, Any]
#: The bit of log_events with which the server logs who changes a node.
ADMIN_EVENTS = 4
#: Longer after a killed run, what was closed or held since may have any cause.
RECENT_SECONDS = 3600


def snapshot(client: Client, hooks_change: bool) -> Json:
    """Unless hooks change, a node that one closes has a fault of its own."""
    nodes = client.state()["node"]
    return {
        "hooks_change": hooks_change,
        "at": time.time(),
        "open": [name for name, node in nodes.items() if hooks_change and not is_offline(node["state"])],
        "held": client.select("-s", "H") if client.flavor == OPENPBS else [],
        "log": logs.mark(f"{home.locate(client)}/server_logs"),
    }


def _is_recent(before: Json) -> bool:
    return bool(time.time() - before["at"] < RECENT_SECONDS)


def closed(client: Client, before: Json) -> Objects:
    """The nodes that hooks have taken offline since."""
    if not (before.get("hooks_change") and _is_recent(before)):
        return {}
    state, were_open = client.state(), set(before["open"])
    new = {k: v for k, v in state["node"].items() if is_offline(v["state"]) and k in were_open and not moms.is_held(v)}
    log = "\n".join(logs.since(f"{home.locate(client)}/server_logs", before["log"])) if new else ""
    return by_hooks(new, state["server"][""], log)


def by_hooks(offline: Objects, server: Attributes, log: str) -> Objects:
    """An operator's request is in the server's log. Unless that can show it, only a hook's own note counts."""
    is_whole = 0 < len(log) < logs.MOST_BYTES // 2
    is_logged = is_whole and int(server.get("log_events", "0")) & ADMIN_EVENTS
    asked = set(map(hostlist.short_name, re.findall(r"(?m)^Node;([^;]+);attributes set:.* at request of", log)))
    return {
        name: node
        for name, node in offline.items()
        if "by hook" in moms.note(node) or (is_logged and asked.isdisjoint([name, hostlist.short_name(node["Mom"])]))
    }


def set_state(client: Client, nodes: Objects, state: str, notes: Dict[str, str]) -> None:
    writes = {name: {"state": state, NOTE[client.flavor]: notes.get(name, "")} for name in nodes}
    changes = [Change("node", name, node, writes[name]) for name, node in nodes.items()]
    Transaction(client, Schema(client.state()), changes).apply()


def mend(client: Client, before: Json) -> List[str]:
    """Open those nodes, and release the jobs that the system has held since. Returns what was done."""
    nodes, jobs = closed(client, before), _held_since(client, before["held"]) if _is_recent(before) else []
    if nodes:
        set_state(client, nodes, FREE, {})
    if jobs:
        client.run("qrls", "-h", "s", *jobs)
    still = set(client.select("-s", "H")) if jobs else set()
    return [
        *([f"opened {hostlist.compress(nodes)}, which a hook had taken offline"] if nodes else []),
        *(f"released the job {job}, which had been held" for job in jobs if job not in still),
        *(f"the job {job} was held meanwhile, and still is; qrls -h uos frees it" for job in jobs if job in still),
    ]


def _held_since(client: Client, before: Sequence[str]) -> List[str]:
    """A hold by the job's own user or an operator, or for a dependency, is left alone."""
    new = sorted(set(client.select("-s", "H")).difference(before)) if client.flavor == OPENPBS else []
    jobs = client.jobs(new) if new else {}
    ours = {name: job for name, job in jobs.items() if job.get("Job_Name") != trial.NAME and "depend" not in job}
    return [name for name, job in ours.items() if "s" in job.get("Hold_Types", "")]
