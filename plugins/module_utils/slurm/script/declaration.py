# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turning slurm_script's options into sets of scripts. Needs no host."""

import os
import re
from typing import Any, Dict, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from ... import scripts, specs, values
from ...entry import FOR_ROLE
from ...errors import Findings, suggestion
from . import patterns

MAX_SCRIPTS = 1000
MAX_BYTES = 64 * 1024 * 1024
NAME_BYTES = 255

TYPES = ("prolog", "epilog", "task_prolog", "task_epilog", "prolog_slurmctld", "epilog_slurmctld")
#: Slurm takes a pattern only for these.
PATTERN_TYPES = ("prolog", "epilog")
TASK_TYPES = ("task_prolog", "task_epilog")

TEXT_OPTIONS = ("src", "content", "files")
OWN_OPTIONS = ("type", "path", *TEXT_OPTIONS)
#: Given beside ``scripts``, these apply to every entry that does not set its own.
SHARED: Dict[str, Dict[str, Any]] = {
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "sourceselect": {"type": "str", "choices": ["first", "all"], "default": "first"},
    "purge": {"type": "bool", "default": True},
    "keep": {"type": "list", "elements": "str", "default": []},
    "owner": {"type": "str", "default": "root"},
    "group": {"type": "str", "default": "root"},
    "mode": {"type": "raw", "default": "0755"},
    "backup": {"type": "bool", "default": False},
    "check_syntax": {"type": "bool", "default": True},
}
TYPE = {"type": "str", "choices": list(TYPES)}
LIMITS: Dict[str, Dict[str, Any]] = {
    "delete_wait": {"type": "float", "default": 5},
    "canary_timeout": {"type": "int", "default": 120},
    "canary_wait": {"type": "int", "default": 0},
}
ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **FOR_ROLE,
    **SHARED,
    **LIMITS,
    **{name: {"type": "str"} for name in ("path", "content", "canary_partition", "canary_account", "canary_user")},
    **{name: {"type": "bool", "default": False} for name in ("canary", "probe")},
    "type": TYPE,
    "src": {"type": "list", "elements": "str"},
    "files": {"type": "dict"},
    "scripts": {"type": "list", "elements": "dict"},
    "bundle": {"type": "str", "no_log": True},
}
# slurm.conf's own spelling, such as TaskProlog, is as good as ours.
_CHOICES = {each.replace("_", ""): each for spec in ARGUMENTS.values() for each in spec.get("choices", [])}


class Script(NamedTuple):
    content: bytes
    #: Came from a vault, and so stays out of the diff.
    secret: bool = False


class ScriptSet(NamedTuple):
    """One value of slurm.conf, a file or a pattern, and what it should hold."""

    #: What comes before an option's name in a message, such as ``scripts[2].``.
    place: str
    type: str
    path: str
    present: bool
    merge_sources: bool
    purge: bool
    keep: List[str]
    owner: str
    group: str
    mode: int
    backup: bool
    check_syntax: bool
    sources: Sequence[str] = ()
    #: By file name. None if the declaration gives no text at all.
    scripts: Optional[Dict[str, Script]] = None
    #: Names that ``files`` takes out of the sources.
    dropped: Sequence[str] = ()
    #: What the sources hold that is not installed.
    skipped: List[str] = []

    @property
    def is_pattern(self) -> bool:
        return patterns.is_pattern(self.path)

    @property
    def directory(self) -> str:
        return os.path.dirname(self.path)

    @property
    def removes(self) -> bool:
        """Whether matches that it does not declare have to go."""
        return not self.present or (self.purge and self.is_pattern and self.scripts is not None)

    @property
    def only_sets_access(self) -> bool:
        """Whether it has no scripts of its own, and only enforces owner and mode."""
        return self.present and self.scripts is None

    def by_path(self) -> Dict[str, Script]:
        return {os.path.join(self.directory, name): script for name, script in (self.scripts or {}).items()}

    def keeps(self, path: str) -> bool:
        return any(patterns.matches(keep, path if "/" in keep else os.path.basename(path)) for keep in self.keep)


def given(options: Mapping[str, Any]) -> Dict[str, Any]:
    """Drop null and blank options, which is how roles and surveys say "not given"."""
    return {key: value for key, value in options.items() if value is not None and value != ""}


def declare(params: Mapping[str, Any], findings: Findings) -> List[ScriptSet]:
    """Read the module's options, for one set or for a list. Faulty entries are left out."""
    options = given(params)
    shared = {key: options[key] for key in SHARED if key in options}
    limits = specs.options(options, LIMITS, "", findings)
    values.seconds(limits, "canary_timeout", findings)
    values.seconds(limits, "canary_wait", findings, least=0, most=7 * 86400)
    values.seconds(limits, "delete_wait", findings, least=0)
    own = {key: options[key] for key in OWN_OPTIONS if key in options}
    entries: List[Tuple[str, Any]] = [("", own)]
    if "scripts" in options:
        for key in own:
            findings.fault(key, "cannot be given beside scripts; move it into an entry")
        listed = options["scripts"]
        if not isinstance(listed, (list, tuple)) or len(listed) > MAX_SCRIPTS:
            findings.fault("scripts", f"expected a list of at most {MAX_SCRIPTS} entries")
            return []
        entries = [(f"scripts[{number}].", entry) for number, entry in enumerate(listed)]
    parsed = [_entry(entry, place, findings, shared) for place, entry in entries]
    return [each for each in parsed if each]


def _entry(entry: Any, place: str, findings: Findings, shared: Mapping[str, Any]) -> Optional[ScriptSet]:
    """Read one entry, or report its faults under ``place`` plus the option's name and return None."""
    if not isinstance(entry, Mapping):
        findings.fault(place.rstrip("."), f"expected a mapping with type and path, got {entry!r:.60}")
        return None
    faults = len(findings.faults)
    known = [*OWN_OPTIONS, *SHARED]
    for key in (key for key in entry if key not in known and key != "variables"):
        findings.fault(f"{place}{key}", f"unknown option{suggestion(str(key), known)}")
    names = specs.converted(
        entry.get("variables") or {}, {"type": "dict", "default": {}}, f"{place}variables", findings
    )
    findings.names.update((place + option, name) for option, name in names.items())
    stated = {"type": "nothing", **shared, **given(entry)}
    for key in {"type", "state", "sourceselect"} & stated.keys():
        stated[key] = _CHOICES.get(re.sub(r"[\s_-]", "", str(stated[key]).lower()), stated[key])
    options = specs.options(stated, {**SHARED, "type": TYPE, "keep": {"type": "raw"}}, place, findings)
    path = _path(stated.get("path"), options["type"], f"{place}path", findings)
    declared = ScriptSet(
        place=place,
        path=path,
        present=options["state"] == "present",
        merge_sources=options["sourceselect"] == "all",
        keep=_keep(options["keep"], f"{place}keep", findings),
        owner=options["owner"].strip(),
        group=options["group"].strip(),
        mode=values.mode(options["mode"], f"{place}mode", findings),
        **{key: options[key] for key in ("type", "purge", "backup", "check_syntax")},
    )
    if declared.present and path:
        declared = _with_text(declared, stated, findings)
    if declared.present and path and declared.type and declared.mode >= 0:
        _check_mode(declared, findings)
    return declared if len(findings.faults) == faults else None


def _path(value: Any, kind: str, place: str, findings: Findings) -> str:
    faults = len(findings.faults)
    path = values.absolute_path(value or "", place, findings)
    if str(value).strip().endswith("/"):
        findings.fault(place, f"Slurm cannot run a directory; for the scripts in it, write {os.path.join(path, '*')}")
    elif patterns.complaint(path):
        findings.fault(place, f"{path}: {patterns.complaint(path)}")
    elif kind and kind not in PATTERN_TYPES and patterns.is_pattern(path):
        findings.fault(place, f"Slurm expands a pattern only for prolog and epilog; a {kind} is one file, not {path}")
    return path if len(findings.faults) == faults else ""


def _keep(value: Any, place: str, findings: Findings) -> List[str]:
    keep = values.entries(value)
    for pattern in filter(patterns.complaint, keep):
        findings.fault(place, f"{pattern}: {patterns.complaint(pattern)}")
    return keep


def _check_mode(declared: ScriptSet, findings: Findings) -> None:
    place, mode = f"{declared.place}mode", declared.mode
    for_others = mode & 0o005 == 0o005
    for_group = mode & 0o050 == 0o050 and declared.group not in ("root", "0")
    if mode & 0o500 != 0o500:
        findings.fault(place, f"with mode {mode:04o}, {declared.path} cannot be read and executed")
    elif declared.type in TASK_TYPES and not for_others:
        report = findings.warn if for_group else findings.fault
        report(place, f"{declared.path} runs as the job's user, and mode {mode:04o} does not let every user run it")
    elif declared.type.endswith("slurmctld") and not (for_others or for_group) and declared.owner in ("root", "0"):
        findings.warn(place, f"{declared.path} runs as SlurmUser, and mode {mode:04o} lets only root run it")
    if mode & 0o002:
        findings.warn(place, f"mode {mode:04o} lets every user rewrite {declared.path}")


def _with_text(declared: ScriptSet, options: Mapping[str, Any], findings: Findings) -> ScriptSet:
    place = declared.place
    sources = _sources(options.get("src", []), f"{place}src", findings)
    content, named = options.get("content"), options.get("files") or {}
    if not sources and content is None and not named:
        return declared
    if patterns.is_pattern(declared.directory):
        findings.fault(f"{place}path", f"scripts need one directory to go to, but {declared.directory} is a pattern")
    if content is not None and declared.is_pattern:
        findings.fault(f"{place}content", f"{declared.path} is a pattern; name each script under files")
    elif content is not None and sources:
        findings.fault(f"{place}content", "give either content or src")
    if named and not declared.is_pattern:
        findings.fault(f"{place}files", f"{declared.path} is one file; give its text as content")
    elif not isinstance(named, Mapping):
        findings.fault(f"{place}files", "expected a mapping from file name to text")
    elif content is None:
        return _with_files(declared._replace(sources=sources), named, findings)
    script = _script(content or "", f"{place}content", findings)
    return declared._replace(scripts={os.path.basename(declared.path): script})


def _sources(value: Any, place: str, findings: Findings) -> List[str]:
    listed = value if isinstance(value, (list, tuple)) else [value]
    sources = [str(each).strip() for each in listed if each is not None]
    if any(isinstance(each, (Mapping, list, bool)) for each in listed) or re.search("[\0\n]", "".join(sources)):
        findings.fault(place, "expected a path on the control node or a list of them; a script's text goes in content")
    return [source for source in sources if source]


def _with_files(declared: ScriptSet, named: Mapping[Any, Any], findings: Findings) -> ScriptSet:
    texts, dropped = {}, []
    for key, text in named.items():
        name, place = str(key), f"{declared.place}files.{key}"
        if re.search(r"[\x00-\x1f/]", name) or not 0 < len(os.fsencode(name)) <= NAME_BYTES:
            findings.fault(place, "expected a plain file name")
        elif not patterns.matches(os.path.basename(declared.path), name):
            findings.fault(place, f"{declared.path} does not match this name, so Slurm would never run it")
        elif text is None:
            dropped.append(name)
        else:
            texts[name] = _script(text, place, findings)
    return declared._replace(scripts=texts, dropped=dropped)


def _script(text: Any, place: str, findings: Findings) -> Script:
    if isinstance(text, (Mapping, list, int, float)):
        findings.fault(place, f"expected the text of a script, got {text!r:.60}")
    return Script(scripts.clean(str(text).encode("utf-8", "surrogateescape")))


def within_limits(count: int, size: int, place: str, findings: Findings) -> bool:
    if count > MAX_SCRIPTS:
        findings.fault(place, f"more than {MAX_SCRIPTS} scripts, the limit for one call")
    elif size > MAX_BYTES:
        findings.fault(place, f"more than {MAX_BYTES // 2**20} MiB of scripts, the limit for one call")
    return count <= MAX_SCRIPTS and size <= MAX_BYTES


def check_together(sets: Sequence[ScriptSet], findings: Findings) -> None:
    """Report what is wrong with the sets as a whole, once their sources are read."""
    contents = [script.content for each in sets for script in (each.scripts or {}).values()]
    if not within_limits(len(contents), sum(map(len, contents)), "scripts", findings):
        return
    neighbours: Dict[str, List[ScriptSet]] = {}
    for each in sets:
        if each.removes and patterns.matches_anything(each.path) and patterns.is_shared(each.directory):
            findings.fault(f"{each.place}path", shared_directory_fault(each))
        if each.is_pattern or not each.present:
            neighbours.setdefault(each.directory, []).append(each)
    first: Dict[str, Tuple[ScriptSet, Tuple[object, ...]]] = {}
    for each in sets:
        for path, script in each.by_path().items():
            if findings.names:
                variable = findings.names.get(f"{each.place}src") or findings.name(each.place.rstrip("."))
                findings.names[path] = f"{variable} ({path})"
            wanted = (script.content, each.owner, each.group, each.mode)
            earlier, earlier_wanted = first.setdefault(path, (each, wanted))
            if earlier_wanted != wanted:
                findings.fault(
                    f"{each.place}path", f"{path} is declared otherwise by {findings.name(earlier.place.rstrip('.'))}"
                )
            for other in neighbours.get(each.directory, []):
                _check_overlap(path, each, other, findings)


def empty_source(declared: ScriptSet) -> Tuple[str, str]:
    return f"{declared.place}src", f"holds no script for {declared.path}; with no match Slurm would drain the node"


def shared_directory_fault(declared: ScriptSet) -> str:
    return (
        f"{declared.path} would remove every other file of a directory that is shared with other software; "
        f"give the scripts a directory of their own, or a prefix such as {declared.type}-*"
    )


def _check_overlap(path: str, owner: ScriptSet, other: ScriptSet, findings: Findings) -> None:
    if other is owner or other.keeps(path) or not patterns.matches(other.path, path):
        return
    where = f"{findings.name(other.place + 'path')} ({other.path})"
    if not other.present and not other.is_pattern:
        findings.fault(f"{owner.place}path", f"{path} is declared absent by {where}")
    elif other.type != owner.type and other.scripts is not None and os.path.basename(path) not in other.scripts:
        message = f"the {owner.type} {path} is also matched by {where}, so Slurm would run it as {other.type} too"
        findings.fault(f"{owner.place}path", message)
