# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_sched: OpenPBS's sched object, and sched_config."""

import os
import re
import signal
import time
from functools import partial
from typing import Any, Collection, Dict, List, Sequence, Tuple

from .. import runtime
from ..change import Plan, Step
from ..errors import Findings, HpcError, suggestion
from . import daemons, engine, home, lines, logs, safeguard, sched_config, trial
from .client import CLIENT_ARGUMENTS, Client, NotInstalled, Params, ServerDown, cannot_run, connect, pbs_conf
from .declaration import Declaration, Reader
from .schema import Schema
from .state import State
from .table import OPENPBS

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **trial.ARGUMENTS,
    "attributes": {"type": "dict"},
    "config": {"type": "dict"},
    "resources": {"type": "list", "elements": "str", "default": []},
    "absent_resources": {"type": "list", "elements": "str", "default": []},
}
UNREAD = runtime.Marker("pbs-sched-config-unread")
REREAD_SECONDS = 60


def _shipped() -> str:
    return home.text(f"{pbs_conf().get('PBS_EXEC')}/etc/pbs_sched_config")


def export(client: Client, findings: Findings) -> Dict[str, Any]:
    text = home.text(home.sched_config(client))
    config = sched_config.exported(text, _shipped(), findings) if text else {}
    counted = {name for name, held in client.state()["resource"].items() if engine.is_scheduled(held)}
    apart = text and not counted.issubset(home.scheduled(client))
    return {"pbsserver_sched_config": config, **({"pbsserver_sched_join_resources": False} if apart else {})}


def plan(params: Params, findings: Findings) -> Plan:
    def declare(state: State, found: Findings) -> Tuple[Schema, Declaration]:
        schema = Schema(state)
        return schema, {"sched": Reader(schema, found).sched(params["attributes"], "attributes")}

    settings = trial.on_host(params, findings)
    planned = engine.plan(params, declare, findings) if params["attributes"] else Plan()
    # "set sched" rereads the file, and so comes after it.
    objects, planned.steps = planned.steps, []
    plan_config(planned, params, (), findings)
    planned.steps += objects
    if planned.steps and not findings.check_mode:
        safeguard.around(planned, connect(params), settings, runs=True)
    return planned


def plan_config(planned: Plan, params: Params, coming: Collection[str], findings: Findings) -> None:
    """``coming`` are the resources that the server will have by then."""
    joining, leaving = params["resources"], params["absent_resources"]
    try:
        client = connect(params)
        wanted = sched_config.declare(params["config"], client.flavor, "config", findings)
        if client.flavor != OPENPBS or not (wanted or joining or leaving):
            return
        schema = Schema(client.state())
        known = [*schema.built_in, *schema.custom(), *coming]
    except (NotInstalled, ServerDown) as error:
        if not findings.check_mode:
            raise
        if sched_config.declare(params["config"], OPENPBS, "config", findings) or joining:
            planned.changes.append("the PBS server does not answer, so sched_config is not compared")
            planned.steps.append(cannot_run(error))
        return
    path, directory = home.sched_config(client), home.locate(client)
    before = home.text(path)
    after = sched_config.render(before or _shipped(), wanted, joining, leaving)
    new = sorted(set(after.splitlines()) - set(before.splitlines()))
    _check(before, after, [name for name in known if name not in leaving], leaving, findings)
    if home.write(planned, path, os.fsencode(after), "config", findings) or UNREAD.is_set():
        planned.changes += [] if new or before != after else ["pbs_sched has not read sched_config"]
        work = Step("have pbs_sched read sched_config", partial(reread, directory, after, new))
        planned.owe(UNREAD, work, Step("have pbs_sched read the former sched_config", partial(reread, directory)))


def _check(before: str, after: str, known: Sequence[str], leaving: Collection[str], findings: Findings) -> None:
    old = lines.by_key(before, sched_config.key_of)
    for key, held in lines.by_key(after, sched_config.key_of).items():
        named = sched_config.resources(key, old.get(key, []))
        for name in (name for name in sched_config.resources(key, held) if name not in known):
            if name in leaving:
                findings.fault(f"config.{key}", f"names the resource {name}, which is to be deleted")
            elif name not in named:
                findings.missing(f"config.{key}", f"there is no resource {name}{suggestion(name, known)}")
        for value in sched_config.values(held) if key == "server_dyn_res" and held != old.get(key) else ():
            script = re.findall(r"!\s*'?([^\s']*)|$", value)[0]
            if not os.path.isfile(script):
                findings.missing(f"config.{key}", f"there is no script {script} on the server")


def reread(directory: str, text: str = "", new: Sequence[str] = ()) -> None:
    """Fail if the scheduler's log objects to one of the ``new`` lines. One that is not running reads them later."""
    log = f"{directory}/sched_logs"
    start = logs.mark(log)
    if not daemons.SCHED.tell(directory, signal.SIGHUP):
        return

    def is_over() -> bool:
        return any("reconfiguring" in line for line in logs.since(log, start)) or not daemons.SCHED.pid(directory)

    runtime.wait_until(is_over, REREAD_SECONDS if new else 5)
    time.sleep(1)
    if not daemons.SCHED.pid(directory):
        raise HpcError(f"it ended. Its log says: {' '.join(logs.since(log, start)[-3:])}")
    complaints = _complaints(logs.since(log, start), ["", *text.splitlines()], new)
    if complaints:
        raise HpcError(f"its log says: {'; '.join(complaints)}")


def _complaints(said: Sequence[str], numbered: Sequence[str], new: Sequence[str]) -> List[str]:
    found = []
    for line in said:
        for number, words in re.findall(r"Error reading line ([0-9]+):? ?(.*)", line):
            found += [f"{each!r}: {words}" for each in numbered[int(number) : int(number) + 1] if each in new]
        for key in re.findall(r"Obsolete config name (\w+)", line):
            found += [line.rpartition(";")[2]] if key in map(sched_config.key_of, new) else []
    return found
