"""The public interface as a set of lines, and the snapshot of it that users rely on. Usage: make snapshot.

That only adds lines, and none for what is internal. To break a promise, in a new major version, delete its line by
hand.
"""

import json
import re
from collections.abc import Container, Iterable, Iterator

import yaml

from ansible_collections.batchyard.hpc.plugins.module_utils.oar import options as oarprint
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import arguments
from ansible_collections.batchyard.hpc.plugins.plugin_utils.maintenance import request
from tools import REPOSITORY, catalog

SNAPSHOT = REPOSITORY / "tests/data/interface.txt"


def describe(entry: catalog.Entry, left_out: Container[str] = ()) -> Iterator[str]:
    subject = f"{entry.kind} {entry.name}"
    yield subject
    yield from (f"{subject} has the entry point {name}" for name in entry.entry_points or {})
    if "positional" in entry.doc:
        names = entry.doc["positional"].split(",")
        yield from (f"{subject} argument {place} is {name.strip()}" for place, name in enumerate(names, 1))
    for name, option in catalog.walk(entry.options):
        if name in left_out:
            continue
        yield f"{subject} option {name}: {catalog.type_of(option)}{', required' if option.get('required') else ''}"
        yield from (f"{subject} option {name} takes {choice}" for choice in option.get("choices", []))
        yield from (f"{subject} option {name} is also {alias}" for alias in option.get("aliases", []))
        yield from (f"{subject} option {name} reads {variable['name']}" for variable in option.get("vars", []))
        if option.get("default") is not None:
            yield f"{subject} option {name} defaults to {json.dumps(option['default'], sort_keys=True)}"
    for name, value in catalog.walk(entry.returns):
        yield f"{subject} returns {name}: {catalog.type_of(value)}"


def playbook_variables() -> set[str]:
    """A playbook has no argument spec, so these are the names with its prefix to which it gives a default."""
    texts = (path.read_text() for folder in ("", "tasks") for path in (REPOSITORY / "playbooks" / folder).glob("*.yml"))
    defaulted = re.findall(r"\b((?:op|validate|drift|amd_gpu|adopt)_\w+) \| default", "\n".join(texts))
    return {*defaulted, *arguments.PLAYBOOK_VARIABLES, *request.VARIABLES}


def current() -> set[str]:
    """All that there is. A line of the snapshot stays promised even if it is about something internal."""
    return _lines(line for entry in catalog.entries() for line in describe(entry))


def public() -> set[str]:
    """All that the snapshot must hold."""
    entries = [entry for entry in catalog.entries() if not entry.is_internal]
    hidden = {entry.name for entry in catalog.of_kind("module").values() if entry.is_internal}
    return _lines((line for entry in entries for line in describe(entry, catalog.internal_options(entry))), hidden)


def _lines(described: Iterable[str], hidden_modules: Container[str] = ()) -> set[str]:
    groups = yaml.safe_load((REPOSITORY / "meta/runtime.yml").read_text())["action_groups"]
    members = [(group, name) for group, names in groups.items() for name in names if name not in hidden_modules]
    return {
        *described,
        *(f"playbook {name}" for name in catalog.playbooks()),
        *(f"playbook variable {name}" for name in playbook_variables()),
        *(f"action group {group} holds {name}" for group, name in members),
        *(f"command oarprint --{name}: {'switch' if name in oarprint.SWITCHES else 'str'}" for name in oarprint.NAMES),
        *(f"command oarprint -{letter} is --{name}" for letter, name in oarprint.LETTERS.items()),
    }


def promised() -> set[str]:
    return set(SNAPSHOT.read_text().splitlines()) if SNAPSHOT.exists() else set()


if __name__ == "__main__":
    SNAPSHOT.write_text("".join(f"{line}\n" for line in sorted(promised() | public())))
