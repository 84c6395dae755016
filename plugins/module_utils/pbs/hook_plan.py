# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_hook."""

import os
import re
import tempfile
import time
from functools import partial
from typing import Any, Dict, List, Mapping, Optional

from .. import commands, files, runtime
from ..change import Plan, Step
from ..errors import Findings, HpcError
from ..values import entries
from . import daemons, home, hooks, logs, moms, safeguard, trial
from .client import CLIENT_ARGUMENTS, Client, NotInstalled, Params, ServerDown, cannot_run, connect, pbs_conf
from .hooks import NEW, TEXTS, Hook, Wanted
from .table import OPENPBS

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **trial.ARGUMENTS,
    "hooks": {"type": "dict", "required": True},
}
SUFFIXES = {"content": "PY", "config": "CF"}
#: Set while hooks are in force that no job has tried.
UNTRIED = runtime.Marker("pbs-hooks-untried", lasting=True)
DELIVERY_SECONDS = 30
#: Each hook as it is to be, or None.
Targets = Mapping[str, Optional[Hook]]


def _text(path: str) -> str:
    entry = files.read(path)
    return entry.content.decode("utf-8", "surrogateescape") if entry else ""


def read(client: Client) -> Dict[str, Hook]:
    """For anyone else, qmgr lists no hook, and does not fail."""
    directory, listed = home.locate(client), client.state()["hook"]
    if os.geteuid() != 0 or not daemons.SERVER.pid(directory):
        raise PermissionError("only root on the server's own host may see and change hooks")
    found = {}
    for name, held in listed.items():
        texts = {key: _text(f"{directory}/server_priv/hooks/{name}.{suffix}") for key, suffix in SUFFIXES.items()}
        found[name] = {**{key: held.get(key, NEW[key]).strip('"') for key in NEW}, **texts}
    return found


def export(client: Client, findings: Findings) -> Dict[str, Any]:
    """A script or a config that is as OpenPBS ships it is left out, and so follows an upgrade."""
    shipped = f"{pbs_conf().get('PBS_EXEC')}/lib/python/altair/pbs_hooks"
    found = {name: hooks.exported(hook) for name, hook in read(client).items()}
    for name, entry in found.items():
        for key in (key for key in TEXTS if entry.get(key) == _text(f"{shipped}/{name}.{SUFFIXES[key]}")):
            del entry[key]
        for key in (key for key in TEXTS if re.search(r"[\ud800-\udfff]", entry.get(key, ""))):
            findings.warn("", f"The {key} of the hook {name} is not UTF-8, and is left out.")
            del entry[key]
    return found


def plan(params: Params, findings: Findings) -> Plan:
    planned, settings = Plan(), trial.on_host(params, findings)
    try:
        client = connect(params)
        wanted = hooks.declare(params["hooks"], client.flavor, "hooks", findings)
        findings.refuse_if_faulty()
        live = read(client) if wanted else {}
    except (NotInstalled, ServerDown) as error:
        if not findings.check_mode:
            raise
        if hooks.declare(params["hooks"], OPENPBS, "hooks", findings):
            planned.changes.append("the PBS server does not answer, so its hooks are unknown")
            planned.steps.append(cannot_run(error))
        return planned
    targets = {name: hooks.outcome(live.get(name), each) for name, each in wanted.items()}
    for text in (hook[key] for name, hook in targets.items() if hook and wanted[name].secret for key in TEXTS):
        files.note_secret(planned, text.encode("utf-8", "replace"))
    targets = {name: hook for name, hook in targets.items() if hook != live.get(name)}
    hooks.check(live, {name: hook for name, hook in {**live, **targets}.items() if hook}, wanted, findings)
    for name, hook in targets.items():
        _check(client, live.get(name), hook, wanted[name], findings)
        _show(planned, name, live.get(name), hook, wanted[name].secret)
    if settings:
        _check_room(client, targets, wanted, findings)
    if targets or (wanted and settings and UNTRIED.is_set()):
        _plan_steps(planned, client, {name: live.get(name) for name in targets}, targets, settings)
    return planned


def _check_room(client: Client, targets: Targets, wanted: Mapping[str, Wanted], findings: Findings) -> None:
    """A hook that fails on the nodes holds job after job, and only a job that runs shows that."""
    enabled = {name: hook for name, hook in targets.items() if hook and hook["enabled"] == "true"}
    on_nodes = [name for name, hook in enabled.items() if set(entries(hook["event"])) & set(hooks.MOM_EVENTS)]
    takers = [mom for mom in moms.of(client.state()["node"]).values() if not mom.out] if on_nodes else []
    if takers and not any(mom.room for mom in takers):
        cure = "Run this again later, or set pbs_trial=false to go without"
        findings.missing(wanted[on_nodes[0]].place, f"runs on the nodes, and none has room for a trial job. {cure}")


def _plan_steps(planned: Plan, client: Client, before: Targets, after: Targets, settings: Any) -> None:
    """A hook that must go is only disabled at first, as the server deletes one slowly, on each MoM."""
    delivery = _Delivery(client)
    at_first = {name: hook or {**(before[name] or NEW), "enabled": "false"} for name, hook in after.items()}
    planned.changes += [] if after else ["no job has tried the hooks since a run changed them"]
    planned.memo.update((f"hook {name}", hook) for name, hook in before.items())
    planned.steps.append(Step("change the hooks", partial(delivery.send, at_first), partial(delivery.send, before)))
    safeguard.around(planned, client, settings, runs=True, settle=delivery.wait)
    if settings:
        planned.owe(UNTRIED, Step("finish the trial", lambda: None))
    if None in after.values():
        planned.final.append(Step("delete the hooks", partial(delivery.send, after)))


def undo(client: Client, memo: Mapping[str, Any]) -> None:
    delivery = _Delivery(client)
    delivery.send({key[len("hook ") :]: hook for key, hook in memo.items() if key.startswith("hook ")})
    delivery.wait([])
    UNTRIED.clear()


def _check(client: Client, held: Optional[Hook], hook: Optional[Hook], wanted: Wanted, findings: Findings) -> None:
    python = os.path.join(client.binpath, "pbs_python")
    if hook and hook["content"] != (held or NEW)["content"] and os.access(python, os.X_OK):
        with tempfile.TemporaryDirectory(prefix="batchyard-hook-") as directory:
            output = commands.run([python, "-m", "py_compile", _write(directory, "hook.py", hook["content"])])
        said = output.words.splitlines()
        if output.rc and any(word in said[-1] for word in ("SyntaxError", "IndentationError", "TabError")):
            line = "".join(f"line {each.rpartition(' ')[2]}: " for each in said[:1] if ", line " in each)
            findings.fault(f"{wanted.place}.content", f"Python finds an error: {line}{said[-1][:200]}")
    if hook and hook["enabled"] == "true" and "execjob_prologue" in set(entries(hook["event"])):
        findings.warn(wanted.place, "while an execjob_prologue hook is enabled, no MoM runs its prologue script")


def _show(planned: Plan, name: str, held: Optional[Hook], hook: Optional[Hook], secret: bool) -> None:
    def described(each: Optional[Hook]) -> str:
        return "".join(f"{key} = {each[key]}\n" for key in NEW if key not in TEXTS) if each else ""

    planned.show(f"hook {name}", described(held), described(hook))
    for key in TEXTS:
        old, new = ((each or NEW)[key].encode("utf-8", "replace").decode() for each in (held, hook))
        if old != new and secret:
            old, new = "", "(other content, not shown)\n"
        elif old and old != new and (key == "config" or not hook or files.was_secret(old.encode())):
            # It may have come from a vault.
            old = "(other content, not shown)\n"
        phrases = [f"hook {name}: its {key} differs" if held and hook else planned.changes.pop()] if old != new else []
        planned.show(f"the {key} of hook {name}", old, new, phrases)


def _write(directory: str, name: str, text: str) -> str:
    with open(os.path.join(directory, name), "wb") as handle:
        handle.write(text.encode("utf-8", "surrogateescape"))
    return handle.name


class _Delivery:
    """Changes hooks on the server, which hands them to the MoMs a little later."""

    def __init__(self, client: Client) -> None:
        self.client, self.log = client, f"{home.locate(client)}/server_logs"
        self.start, self.for_moms = logs.mark(self.log), False

    def send(self, targets: Targets) -> None:
        live, lines = read(self.client), []
        targets = {name: hook for name, hook in targets.items() if hook != live.get(name)}
        events = [entries(each["event"]) for name in targets for each in (targets[name], live.get(name)) if each]
        self.start, self.for_moms = logs.mark(self.log), any(set(each) & set(hooks.MOM_EVENTS) for each in events)
        with tempfile.TemporaryDirectory(prefix="batchyard-hook-") as directory:
            for name, hook in targets.items():
                if hook:
                    suffixes = {"content": "py", "config": "json" if hook["config"].lstrip()[:1] == "{" else "txt"}
                    paths = {key: _write(directory, f"{name}.{suffixes[key]}", hook[key]) for key in TEXTS}
                    lines += hooks.directives(name, live.get(name), hook, paths)
                else:
                    lines += [f"set hook {name} enabled = false", f"delete hook {name}"]
            self.client.batch(lines)
        now = read(self.client) if targets else {}
        wrong = [name for name, hook in targets.items() if now.get(name) != hook]
        if wrong:
            raise HpcError(f"the server took the directives, but the hook {wrong[0]} does not read back as it was set")

    def wait(self, nodes: List[str]) -> None:
        def has_arrived() -> bool:
            sent = [line.lower() for line in logs.since(self.log, self.start) if "successfully sent" in line]
            return all(any(f" {node}" in line for line in sent) for node in nodes)

        if self.for_moms:
            runtime.wait_until(has_arrived, DELIVERY_SECONDS, 0.5)
            time.sleep(1 if nodes else 4)
