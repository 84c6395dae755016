# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""OpenPBS hooks: from a user's data to what each should be, and the directives that lead there. Pure."""

import json
import re
from typing import Any, Dict, List, Mapping, NamedTuple, Optional

from .. import specs
from ..errors import Findings, suggestion
from ..values import clean_text, entries
from .declaration import check_keys, mapping, within
from .table import OPENPBS

MOM_EVENTS = (
    *("execjob_begin", "execjob_prologue", "execjob_epilogue", "execjob_end", "execjob_preterm", "execjob_launch"),
    *("execjob_attach", "execjob_resize", "execjob_abort", "execjob_postsuspend", "execjob_preresume"),
    *("exechost_periodic", "exechost_startup"),
)
EVENTS = (
    *("queuejob", "postqueuejob", "modifyjob", "resvsub", "modifyresv", "movejob", "runjob", "jobobit", "management"),
    *("modifyvnode", "periodic", "provision", "resv_confirm", "resv_begin", "resv_end", *MOM_EVENTS),
)
FAIL_ACTIONS = ("none", "offline_vnodes", "clear_vnodes_upon_recovery", "scheduler_restart_cycle")
#: A hook as qmgr lists it, with its script and its config. All of it is text, and this is a new one.
Hook = Dict[str, str]
NEW: Hook = {
    "event": "",
    "user": "pbsadmin",
    "fail_action": "none",
    "freq": "120",
    "order": "1",
    "alarm": "30",
    "debug": "false",
    "enabled": "true",
    "content": "",
    "config": "",
}
TEXTS = {"content": "application/x-python", "config": "application/x-config"}
#: The events of which a hook needs one, to have another value than a new hook's.
NEEDS = {
    "freq": ("periodic", "exechost_periodic"),
    "user": ("execjob_prologue", "execjob_epilogue", "execjob_preterm"),
    "fail_action": ("execjob_begin", "execjob_prologue", "exechost_startup"),
}
_SPECS: Dict[str, Dict[str, Any]] = {
    **{name: {"type": "int"} for name in ("order", "alarm", "freq")},
    **{name: {"type": "bool"} for name in ("enabled", "debug", "secret")},
    "user": {"type": "str", "choices": ["pbsadmin", "pbsuser"]},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
}
KEYS = ("events", "content", "src", "config", "config_src", "fail_action", *_SPECS)


class Wanted(NamedTuple):
    place: str
    #: What is declared, or None for a hook that must go.
    settings: Optional[Hook]
    secret: bool


def declare(data: Any, flavor: str, place: str, findings: Findings) -> Dict[str, Wanted]:
    given = mapping(data, place, findings)
    if given and flavor != OPENPBS:
        findings.fault(place, "Torque has no hooks; its equivalents are the submit filter and the prologue")
        return {}
    for name in given:
        if not re.fullmatch(r"(?!PBS)[A-Za-z][A-Za-z0-9_.+-]{0,510}", str(name)) or isinstance(name, bool):
            findings.fault(
                within(place, name), "expected a name of letters, digits and _ . + - that PBS does not start"
            )
    return {str(name): _entry(each, within(place, name), findings) for name, each in given.items()}


def _entry(data: Any, place: str, findings: Findings) -> Wanted:
    entry = {"state": "absent"} if data is None else mapping(data, place, findings)
    check_keys(entry, KEYS, place, findings)
    words = {name: str(entry[name]).strip().lower() for name in ("state", "user") if entry.get(name)}
    plain = specs.options({**entry, **words}, _SPECS, f"{place}.", findings)
    settings = {name: NEW[name] if plain[name] is None else str(plain[name]).lower() for name in NEW.keys() & plain}
    settings = {name: value for name, value in settings.items() if name in entry}
    for name, most in (("order", 1000), ("alarm", 2**31 - 1), ("freq", 2**31 - 1)):
        if name in settings and not 1 <= int(settings[name]) <= most:
            findings.fault(within(place, name), f"expected 1 to {most}, got {settings[name]}")
    for key, name, choices in (("events", "event", EVENTS), ("fail_action", "fail_action", FAIL_ACTIONS)):
        if key in entry:
            settings[name] = _some_of(entry[key], choices, within(place, key), findings) or NEW[name]
    settings.update((name, _text(entry[name], name, within(place, name), findings)) for name in TEXTS if name in entry)
    return Wanted(place, settings if plain["state"] == "present" else None, bool(plain["secret"]))


def _some_of(value: Any, choices: Any, place: str, findings: Findings) -> str:
    named = [each.lower() for each in entries(value)]
    for each in (each for each in named if each not in choices):
        findings.fault(place, f"OpenPBS has no {each[:80]!r}{suggestion(each, choices)}")
    return ",".join(each for each in choices if each in named)


def _text(value: Any, name: str, place: str, findings: Findings) -> str:
    if name == "config" and isinstance(value, (dict, list)):
        return json.dumps(value, indent=4, sort_keys=True, default=str) + "\n"
    if value is not None and not isinstance(value, str):
        findings.fault(place, "expected text")
        return ""
    text = clean_text(value or "")
    # The server takes any config, and the hook then fails wherever it runs.
    if name == "config" and text.lstrip().startswith("{"):
        try:
            json.loads(text)
        except ValueError as error:
            findings.fault(place, f"is no valid JSON: {error}")
    return text


def _meaning(name: str, value: str) -> Any:
    if name == "config" and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except ValueError:
            return value
    return clean_text(value) if name in TEXTS else set(entries(value))


def outcome(held: Optional[Hook], wanted: Wanted) -> Optional[Hook]:
    """The hook after the change. What means the same stays as the server has it."""
    if wanted.settings is None:
        return None
    old = held or NEW
    new = {**old, **{k: v for k, v in wanted.settings.items() if _meaning(k, v) != _meaning(k, old[k])}}
    # What only the former events allowed goes with them.
    new.update((name, NEW[name]) for name in _unmet(new) if name not in wanted.settings)
    return new


def _unmet(hook: Hook) -> List[str]:
    events = set(entries(hook["event"]))
    return [name for name, needed in NEEDS.items() if hook[name] != NEW[name] and events.isdisjoint(needed)]


def check(
    live: Mapping[str, Hook], after: Mapping[str, Hook], wanted: Mapping[str, Wanted], findings: Findings
) -> None:
    for name, hook in ((name, hook) for name, hook in after.items() if hook != live.get(name)):
        place, declared = wanted[name].place, wanted[name].settings or {}
        for key in _unmet(hook):
            findings.fault(within(place, key), f"needs one of the events {', '.join(NEEDS[key])}")
        for key, lacks in (("event", "events"), ("content", "content or src")):
            if hook["enabled"] == "true" and not hook[key]:
                findings.warn(place, f"has no {lacks}, so it does nothing")
        is_moved = any(hook[key] != live.get(name, {}).get(key) for key in ("event", "order", "enabled"))
        for other in (other for other in after if is_moved and other != name and _is_tie(hook, after[other])):
            tie = f"shares an event and the order {hook['order']} with the hook {other}, so either may run first"
            (findings.warn if "order" in declared else findings.fault)(place, f"{tie}; give each its own order")


def _is_tie(one: Hook, other: Hook) -> bool:
    shared = set(entries(one["event"])).intersection(entries(other["event"]))
    return bool(shared) and one["order"] == other["order"] and one["enabled"] == other["enabled"] == "true"


def directives(name: str, held: Optional[Hook], new: Hook, paths: Mapping[str, str]) -> List[str]:
    """``paths`` are files with the new texts. A new hook runs only once it is whole."""
    old = dict(held or {**NEW, "enabled": "false"})
    lines = [] if held else [f"create hook {name} enabled = false"]
    # An enabled hook that stops being periodic keeps its timer, now of 0 seconds, and the server spins.
    if old["event"] != new["event"] and "periodic" in old["event"] and old["enabled"] == "true":
        lines.append(f"set hook {name} enabled = false")
        old["enabled"] = "false"
    lines += [f"import hook {name} {kind} default {paths[key]}" for key, kind in TEXTS.items() if new[key] != old[key]]
    for key in (key for key in ("user", "fail_action") if old["event"] != new["event"] and old[key] != NEW[key]):
        lines.append(f"set hook {name} {key} = {NEW[key]}")
        old[key] = NEW[key]
    # Without a periodic event, a hook has a freq that the server does not show.
    old["freq"] = old["freq"] if "periodic" in old["event"] else ""
    keys = [key for key in NEW if key not in TEXTS and new[key] != old[key]]
    keys = [key for key in keys if key != "freq" or "periodic" in new["event"]]
    return lines + [f'set hook {name} {key} = "{new[key]}"' if new[key] else f"unset hook {name} {key}" for key in keys]


def exported(hook: Hook) -> Dict[str, Any]:
    """An entry of ``pbsserver_hooks``."""
    entry: Dict[str, Any] = {"events": entries(hook["event"]), "enabled": hook["enabled"] == "true"}
    entry["order"] = int(hook["order"])
    entry.update((key, int(hook[key])) for key in ("alarm", "freq") if hook[key] != NEW[key])
    entry.update((key, hook[key]) for key in ("user", "fail_action", *TEXTS) if hook[key] != NEW[key])
    return {**entry, **({"debug": True} if hook["debug"] == "true" else {})}
