# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""OpenPBS's sched_config. The scheduler refuses nothing in it, and takes ``no`` for true. Pure."""

import re
from typing import Any, Collection, Dict, List, Mapping, Optional, Sequence, Tuple

from ..errors import Findings, suggestion
from ..values import entries
from . import datatypes, lines
from .datatypes import BOOLEAN, DURATION, INTEGER, LIST
from .declaration import mapping, within
from .table import OPENPBS

_ORDER = r"[\w-]+ (HIGH|LOW|high|low|High|Low)"
#: Each key's type, or a regular expression and an example.
KEYS: Dict[str, Any] = {
    **dict.fromkeys(("round_robin", "by_queue", "strict_ordering", "fair_share", "backfill_prime"), BOOLEAN),
    **dict.fromkeys(("preemptive_sched", "prime_exempt_anytime_queues", "fairshare_enforce_no_shares"), BOOLEAN),
    **dict.fromkeys(("update_comments", "allow_aoe_calendar"), BOOLEAN),
    **dict.fromkeys(("prime_spill", "fairshare_decay_time"), DURATION),
    **dict.fromkeys(("unknown_shares", "preempt_attempts"), INTEGER),
    **dict.fromkeys(("resources", "resource_unset_infinite"), LIST),
    **dict.fromkeys(("dedicated_prefix", "primetime_prefix", "nonprimetime_prefix"), (r"\S+", "ded")),
    "fairshare_decay_factor": (r"0?\.[0-9]*[1-9][0-9]*", "0.5"),
    "fairshare_entity": ("euser|egroup|Account_Name|queue|egroup:euser", "euser, egroup, Account_Name or queue"),
    "fairshare_usage_res": (".+", "cput"),
    "job_sort_key": (_ORDER, "walltime LOW"),
    "max_job_check": ("[0-9]+|ALL_JOBS", "1000 or ALL_JOBS"),
    "node_sort_key": (f"{_ORDER}( (total|assigned|unused))?", "ncpus HIGH unused"),
    "peer_queue": (r"\S+ \S+", "workq workq@other"),
    "provision_policy": ("aggressive_provision|avoid_provision", "aggressive_provision or avoid_provision"),
    "resv_confirm_ignore": ("dedicated_time|none", "dedicated_time or none"),
    "server_dyn_res": (r"[\w-]+ +!.+", "scratch !/usr/local/bin/free_scratch"),
    "smp_cluster_dist": ("pack|round_robin|lowest_load", "pack or round_robin"),
}
#: What has become of each former key.
OBSOLETE = {
    **dict.fromkeys(("preempt_prio", "preempt_order", "preempt_sort", "preempt_queue_prio"), "the sched attribute"),
    **dict.fromkeys(("help_starving_jobs", "max_starve"), "eligible_time in the server's job_sort_formula"),
    "backfill": "the server's backfill_depth",
    "half_life": "fairshare_decay_time",
    "log_filter": "the sched attribute log_events",
    "node_group_key": "the server's attribute",
    "sort_nodes": "node_sort_key",
    "strict_fifo": "strict_ordering",
}
#: What a sort key may be beside a resource.
SORT_WORDS = ("sort_priority", "job_priority", "fair_share_perc", "fairshare_perc", "preempt_priority")
_VALUE = re.compile(r"""(?:"([^"]*)"|([^"]*?))(?:\s+(all|prime|non_prime|none))?""", re.IGNORECASE)
#: For each key, its lines.
Wanted = Dict[str, List[str]]


def key_of(line: str) -> str:
    return "".join(re.findall(r"^\s*(\w+)\s*:", line))


def _split(text: str) -> Tuple[str, str]:
    """A value without its quotes, and the time in which it holds."""
    match = _VALUE.fullmatch(text.strip())
    if not match:
        raise ValueError('expected a value, with or without "quotes" around all of it, and then prime or non_prime')
    return " ".join((match.group(1) or match.group(2) or "").split()), (match.group(3) or "all").lower()


def _parts(line: str) -> Tuple[str, str]:
    return _split(re.sub(r'\s#[^"]*$', "", line.partition(":")[2]))


def meaning(line: str) -> object:
    try:
        (value, when), kind = _parts(line), KEYS.get(key_of(line))
        if kind == BOOLEAN:
            return value.lower() not in ("false", "0"), when
        return datatypes.canonical(kind, value) if isinstance(kind, str) else value, when
    except ValueError:
        return line


def _line(key: str, given: Any) -> str:
    kind = KEYS[key]
    if isinstance(given, (dict, list)):
        raise ValueError("expected a value, or a list with one for each line")
    value, when = _split(str(given))
    if isinstance(kind, str):
        value = datatypes.canonical(kind, value)
        value = ", ".join(entries(value)) if kind == LIST else value.lower()
    elif not re.fullmatch(kind[0], value):
        raise ValueError(f"expected a value such as {kind[1]}")
    if not value or value.startswith("-"):
        raise ValueError("expected a value that is neither empty nor negative")
    return (
        f"{key}: " + (f'"{value}"' if " " in value or kind == LIST else value) + ("" if when == "all" else f" {when}")
    )


def declare(data: Any, flavor: str, place: str, findings: Findings) -> Wanted:
    given = mapping(data, place, findings)
    wanted: Wanted = {}
    if given and flavor != OPENPBS:
        findings.fault(place, "only OpenPBS's sched_config is managed, and Torque's is not")
        return {}
    for written, value in given.items():
        key, where = str(written).strip().lower(), within(place, written)
        values = [",".join(entries(value))] if KEYS.get(key) == LIST else value if isinstance(value, list) else [value]
        if value in (None, "", []):
            wanted[key] = []
        elif key not in KEYS:
            instead = f"; use {OBSOLETE[key]}" if key in OBSOLETE else suggestion(key, KEYS)
            findings.fault(where, f"OpenPBS's scheduler has no such setting{instead}")
        else:
            try:
                wanted[key] = [_line(key, each) for each in values]
            except ValueError as error:
                findings.fault(where, f"{error}, got {value!r:.80}")
    return wanted


def values(held: Sequence[str]) -> List[str]:
    """Of lines that can be parsed."""
    return [_parts(line)[0] for line in held if meaning(line) != line]


def resources(key: str, held: Sequence[str]) -> List[str]:
    """The resources that a key's lines name."""
    if KEYS.get(key) == LIST:
        return entries(values(held))
    if key in ("job_sort_key", "node_sort_key", "server_dyn_res"):
        return [each.split()[0] for each in values(held) if each and each.split()[0] not in SORT_WORDS]
    return []


def render(text: str, wanted: Wanted, joining: Sequence[str], leaving: Collection[str]) -> str:
    held = lines.by_key(text, key_of).get("resources", [])
    stated = resources("resources", wanted.get("resources", held))
    listed = [name for name in dict.fromkeys([*stated, *sorted(joining)]) if name not in leaving]
    wanted = {key: each for key, each in wanted.items() if key != "resources"}
    if set(listed) != set(resources("resources", held)):
        wanted["resources"] = [_line("resources", ",".join(listed))] if listed else []
    return lines.edit(text, wanted, key_of, meaning)


def exported(text: str, shipped: Optional[str], findings: Findings) -> Dict[str, Any]:
    """What differs from the file that OpenPBS ships."""
    held, usual = lines.by_key(text, key_of), lines.by_key(shipped or "", key_of)
    found: Dict[str, Any] = {key: None for key in usual if key not in held}
    for key, each in held.items():
        if [*map(meaning, each)] == [*map(meaning, usual.get(key, []))]:
            continue
        value = _exported(key, each)
        unheard = Findings()
        again: Mapping[str, List[str]] = declare({key: value}, OPENPBS, "", unheard)
        if unheard.faults or (KEYS[key] != LIST and [*map(meaning, again[key])] != [*map(meaning, each)]):
            findings.warn("", f"{key} of sched_config is left out, as the scheduler does not read it as it is meant.")
        else:
            found[key] = value
    return found


def _exported(key: str, held: Sequence[str]) -> Any:
    if KEYS.get(key) == LIST:
        return resources(key, held)
    texts = [" ".join(line.partition(":")[2].split()) for line in held]
    if len(values(held)) == len(held):
        texts = [value if when == "all" else f"{value} {when}" for value, when in map(_parts, held)]
    typed = [{"true": True, "false": False}.get(each.lower(), each) for each in texts]
    return typed[0] if len(typed) == 1 else typed
