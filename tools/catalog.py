"""The collection's plugins and roles as ansible-doc sees them, with their fragments merged, and its playbooks."""

import functools
import itertools
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from ansible.plugins.doc_fragments import constructed

from tools import REPOSITORY

PREFIX = "batchyard.hpc."
KINDS = ("role", "module", "filter", "lookup", "inventory", "callback")
#: Starts the short description of a plugin, or the description of an option, that only the collection itself uses.
INTERNAL = "(internal) "
#: What the leading comment of a public playbook must have. It may also have ``variables``.
PLAYBOOK_KEYS = ("short_description", "description", "groups", "guide", "examples")

#: A mapping from a plugin's documentation: all of it, one option or return value, or several by name.
Doc = dict[str, Any]


class Entry(NamedTuple):
    kind: str
    name: str
    #: DOCUMENTATION, a role's main entry point, or a playbook's leading comment.
    doc: Doc
    examples: str = ""
    returns: Doc | None = None
    #: A role's other entry points.
    entry_points: Doc | None = None

    @property
    def options(self) -> Doc:
        return self.doc.get("options") or {}

    @property
    def is_internal(self) -> bool:
        return bool(self.doc["short_description"].startswith(INTERNAL))


@functools.cache
def entries() -> list[Entry]:
    argv = [str(Path(sys.executable).parent / "ansible-doc"), "--metadata-dump", PREFIX.rstrip(".")]
    env = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(REPOSITORY / ".dev")}
    done = subprocess.run(argv, env=env, input="", capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    dump = json.loads(done.stdout)["all"]
    assert {kind for kind, found in dump.items() if found} <= {*KINDS, "keyword"}, "add the new kind to KINDS"
    return [
        _entry(kind, name.removeprefix(PREFIX), data) for kind in KINDS for name, data in sorted(dump[kind].items())
    ]


def of_kind(kind: str) -> dict[str, Entry]:
    return {entry.name: entry for entry in entries() if entry.kind == kind}


def playbooks() -> list[str]:
    return sorted(path.stem for path in REPOSITORY.glob("playbooks/[!_]*.yml"))


def playbook_entries() -> list[Entry]:
    return [playbook_entry(REPOSITORY / "playbooks" / f"{name}.yml") for name in playbooks()]


def playbook_entry(path: Path) -> Entry:
    """ansible-doc knows no playbooks, so each describes itself in its leading comment, as YAML."""
    lines = itertools.takewhile(lambda line: line.startswith("#"), path.read_text().removeprefix("---\n").splitlines())
    doc = yaml.safe_load("\n".join(line[2:] for line in lines))
    missing = [key for key in PLAYBOOK_KEYS if not isinstance(doc, dict) or key not in doc]
    assert not missing, f"the leading comment of {path.name} lacks {', '.join(missing)}"
    return Entry("playbook", path.stem, {**doc, "options": doc.get("variables")}, doc["examples"])


def walk(fields: Doc | None, prefix: str = "") -> Iterator[tuple[str, Doc]]:
    """Each option or return value with its dotted name, followed by those inside it."""
    for name, field in (fields or {}).items():
        yield prefix + name, field
        inner = field.get("suboptions") or field.get("options") or field.get("contains")
        yield from walk(inner, f"{prefix}{name}.")


def internal_options(entry: Entry) -> set[str]:
    """The dotted names of the options that are marked as internal, and of those inside them."""
    names: set[str] = set()
    for name, option in walk(entry.options):
        text = option.get("description") or ""
        if (text if isinstance(text, str) else text[0]).startswith(INTERNAL) or name.rpartition(".")[0] in names:
            names.add(name)
    return names


def type_of(field: Doc) -> str:
    kind: str = field.get("type", "str")
    return f"{kind} of {field['elements']}" if "elements" in field else kind


def _entry(kind: str, name: str, data: Doc) -> Entry:
    if kind == "role":
        # ansible-doc sorts the variables, and the file groups them by subject.
        points = yaml.safe_load((REPOSITORY / "roles" / name / "meta/argument_specs.yml").read_text())["argument_specs"]
        return Entry(kind, name, points.pop("main"), entry_points=points)
    doc = _without_ansibles_text(data["doc"]) if kind == "inventory" else data["doc"]
    return Entry(kind, name, doc, data["examples"] or "", data["return"])


def _without_ansibles_text(doc: Doc) -> Doc:
    """The options of a constructed inventory are Ansible's, and change with its version."""
    fragment = yaml.safe_load(constructed.ModuleDocFragment.DOCUMENTATION)
    pointer = "As in P(ansible.builtin.constructed#inventory)."
    theirs = {name: {"type": option["type"], "description": pointer} for name, option in fragment["options"].items()}
    notes = [note for note in doc.get("notes", []) if note not in fragment.get("notes", [])]
    return {**doc, "options": {**doc["options"], **theirs}, "notes": notes}
