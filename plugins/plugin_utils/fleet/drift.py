# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From what the roles registered in check mode to one report for all hosts."""

import re
from typing import Any, Dict, Iterator, List, Mapping, Tuple

from ...module_utils.hostlist import natural_key
from ...module_utils.roles import ROLES
from . import messages
from .messages import counted, fold

DRIFTED, REFUSED, UNREACHABLE = "drifted", "refused", "unreachable"
TITLES = {DRIFTED: "Drifted", REFUSED: "Refused, and so not checked to the end", UNREACHABLE: "Unreachable"}
#: drift.yml registers its first contact with each host under this name.
CONTACT = "__drift_contact"
REGISTERED = tuple(f"__{name}_" for name in ("drift", *ROLES))
TABLE_ROWS = 40
HOSTS_COLUMN = 30
LONGEST_REASON = 400


def report(hosts: Mapping[str, Mapping[str, Any]]) -> Dict[str, Any]:
    """``hosts`` has each host's variables. A host that drift.yml did not try is passed over."""
    tried = {host: list(_findings(variables)) for host, variables in hosts.items() if CONTACT in variables}
    shared: Dict[str, Dict[str, List[str]]] = {kind: {} for kind in TITLES}
    for host in sorted(tried, key=natural_key):
        for kind, what in dict.fromkeys(tried[host]):
            shared[kind].setdefault(what, []).append(host)
    clean = [host for host, found in tried.items() if not found]
    counts = {kind: len({host for names in rows.values() for host in names}) for kind, rows in shared.items()}
    return {
        "counts": {"hosts": len(tried), "clean": len(clean), **counts},
        "clean": fold(clean),
        **{kind: _rows(rows) for kind, rows in shared.items()},
    }


def _rows(shared: Mapping[str, List[str]]) -> List[Dict[str, Any]]:
    ordered = sorted(shared.items(), key=lambda row: (natural_key(row[1][0]), -len(row[1]), row[1]))
    return [{"hosts": fold(names), "what": what, "names": names} for what, names in ordered]


def _findings(variables: Mapping[str, Any]) -> Iterator[Tuple[str, str]]:
    results = {name: each for name, each in variables.items() if name.startswith(REGISTERED) and isinstance(each, dict)}
    lost = [result for result in results.values() if result.get("unreachable")]
    if lost:
        # What comes before the last colon names the host, and would keep it from folding with the others.
        yield UNREACHABLE, _line(str(lost[0].get("msg", "")).strip().rpartition(": ")[2]) or "no answer"
    for name, result in results.items():
        if name.startswith("__drift_") and result.get("failed") and not lost:
            yield from ((REFUSED, reason) for reason in _reasons(result))
        elif result.get("changed") and not result.get("failed"):
            yield from ((DRIFTED, _line(change)) for change in result.get("changes") or [_change(name, result)])


def _change(name: str, result: Mapping[str, Any]) -> str:
    """A phrase for a task that runs one of Ansible's own modules."""
    path = result.get("dest") or result.get("path")
    return f"{path} differs" if path else f"the task that registers {name} would make a change"


def _reasons(result: Mapping[str, Any]) -> List[str]:
    faults = [": ".join(filter(None, (each["place"], each["message"]))) for each in result.get("faults") or []]
    # Of a module that could not start, as when sudo refuses, only the host's own words say why.
    crash = " ".join(str(result.get("module_stderr") or "").strip().splitlines()[-2:])
    said = crash or str(result.get("msg") or "a task failed")
    # Ansible's message about a template may quote a whole variable, secrets included.
    if messages.VAULT.search(said):
        said = f"a value {messages.NO_PASSWORD}"
    elif messages.SYNTAX.search(said) or "{{" in said:
        said = messages.undefined(said) or "a template fails; batchyard.hpc.validate names its variable"
    return [_line(each) for each in faults or result.get("argument_errors") or [messages.undefined(said) or said]]


def _line(text: str) -> str:
    """One printable line, without the password or the query of a URL."""
    text = re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?", r"\1\2", " ".join(str(text).split()))
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= LONGEST_REASON else f"{text[:LONGEST_REASON]}..."


def summary(made: Mapping[str, Any]) -> str:
    counts = dict(made["counts"])
    return f"{counted(counts.pop('hosts'), 'host')}: {', '.join(f'{n:,} {kind}' for kind, n in counts.items())}."


def table(made: Mapping[str, Any]) -> List[str]:
    lines = []
    for kind, title in TITLES.items():
        rows = made[kind][:TABLE_ROWS]
        if rows:
            width = min(max(len(row["hosts"]) for row in rows), HOSTS_COLUMN) + 1
            lines += [f"{title}:", *(f"  {row['hosts'] + ':':{width}} {row['what']}" for row in rows)]
        if len(made[kind]) > TABLE_ROWS:
            lines.append(f"  and {len(made[kind]) - TABLE_ROWS:,} more, which drift_json lists")
    return lines
