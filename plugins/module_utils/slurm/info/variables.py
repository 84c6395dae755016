# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From the text of Slurm's files to the roles' variables. It is the reverse of ``conf.render``, and is held to that."""

import os
import re
from typing import Any, Dict, List, Mapping, Optional, Tuple

from ...errors import Findings
from ...values import grouped
from ..conf import checks, includes, keys, rules, table, text
from ..conf.declaration import ROLE_DEFAULTS, declare_for_roles
from ..conf.text import Line

Variables = Dict[str, Any]
LISTS = {"nodename": "slurm_nodes", "partitionname": "slurm_partitions"}
#: Our own header, a rule, and the keys with no value that Slurm's configurator leaves.
_NO_COMMENT = re.compile(rf"{re.escape(text.HEADER.strip())}|#+|#\s*\w+=")


class Written:
    """Variables, and for places such as ``slurm_nodes[2]`` the comments ``above`` and ``beside`` them."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.variables: Variables = {}
        self.comments: Dict[str, Dict[str, Any]] = {}
        self.notes: List[str] = []
        self._found = {place: each for name in texts for place, each in text.comments(texts[name], name).items()}

    def comment(self, place: str, origin: str) -> None:
        above, beside = self._found.pop(origin, ([], ""))
        kept = [text.without_secrets(line) for line in above if not _NO_COMMENT.fullmatch(line)]
        if kept or beside:
            self.comments[place] = {"above": kept, "beside": text.without_secrets(beside)}

    def append(self, variable: str, item: Any, line: Line) -> None:
        items = self.variables.setdefault(variable, [])
        self.comment(f"{variable}[{len(items)}]", line.place)
        items.append(item)

    def settings(self, variable: str, lines: List[Line], spellings: keys.Spellings) -> None:
        for key, group in grouped((line.key, line) for line in lines).items():
            name = spellings.get(key) or checks.as_written(group[-1], key)
            listed = key in keys.RECORDS or (key in keys.REPEATED and len(group) > 1)
            items = [record(line) if key in keys.RECORDS else typed(key, line.value) for line in group]
            self.variables.setdefault(variable, {})[name] = items if listed else items[-1]
            for index, line in enumerate(group):
                self.comment(f"{variable}.{name}[{index}]" if listed else f"{variable}.{name}", line.place)


def typed(key: str, value: str) -> Any:
    """A number or a boolean, where that is written back as it stands."""
    if re.fullmatch("0|[1-9][0-9]{0,14}", value) and key not in keys.TIMES and key not in keys.PARTITION_TIMES:
        return int(value)
    return value == "YES" if value in ("YES", "NO") and key not in keys.TAKES_OFF else value


def record(line: Line, spellings: Optional[keys.Spellings] = None) -> Dict[str, Any]:
    known = spellings or {**keys.RECORDS[line.key], line.key: keys.SLURM[line.key]}
    fields = {line.key: line.value, **line.fields}
    return {known.get(key) or checks.as_written(line, key): typed(key, value) for key, value in fields.items()}


def meaning(lines: List[Line]) -> Dict[str, Any]:
    """What Slurm makes of lines that have their included files in place."""
    meant: Dict[str, Any] = {}
    for line in lines:
        if line.key in keys.REPEATED:
            meant.setdefault(line.key, []).append((line.value, line.fields))
        else:
            meant[line.key] = line.value
    return {key: value for key, value in meant.items() if value}


def of_conf(path: str, texts: Mapping[str, str], version: keys.Version = keys.NEWEST) -> Written:
    """``texts`` has the slurm.conf at ``path`` and the files that it includes, by their paths."""
    given, unread = {name: includes.Given(name, texts[name] or "\n") for name in texts}, Findings()
    own = text.parse(texts[path], path, Findings())
    whole = includes.follow(text.parse(texts[path], path, unread), path, unread, given, on_disk=False)
    last = {line.key: line for line in whole}
    overridden = set() if version >= keys.SEVERAL_SCRIPTS else set(keys.PATTERN_SCRIPTS)

    def counts(line: Line) -> bool:
        return (line.key in keys.REPEATED and line.key not in overridden) or last[line.key] == line

    whole = list(filter(counts, whole))
    written = _of_lines(list(filter(counts, own)), whole, path, texts)
    directory = os.path.dirname(path)
    inside = [name for name in texts if name != path and name.startswith(f"{directory}/")]
    written.variables.update({"slurm_files": {name[len(directory) + 1 :]: texts[name] for name in inside}})
    differing, faults = _compare(written.variables, whole, path, given)
    if (differing or faults) and len(texts) > 1:
        flat = _of_lines(whole, whole, path, texts)
        flat.notes.append(
            f"the included files are now part of the variables, which could not keep {_and(differing)} else"
        )
        outcome = _compare(flat.variables, whole, path, given)
        written, (differing, faults) = (flat, outcome) if outcome != (differing, faults) else (written, outcome)
    written.notes += [f"{finding}, so that line is left out" for finding in unread.faults]
    written.notes += [f"site will refuse {fault}" for fault in faults]
    written.notes += [f"{_and(differing)} could not be taken over as Slurm has it"] if differing else []
    return written


def _and(differing: List[str]) -> str:
    return ", ".join(keys.SLURM.get(key, key) for key in differing) or "them"


def _of_lines(own: List[Line], whole: List[Line], path: str, texts: Mapping[str, str]) -> Written:
    written, settings, in_partitions = Written(texts), [], False
    config = written.variables.setdefault("slurm_config", {})
    given = {name: includes.Given(name, texts[name]) for name in texts}
    cluster = [line for line in whole if line.key == "clustername"]
    for line in own:
        inside = includes.follow([*cluster, line], path, Findings(), given, False) if line.key == "include" else [line]
        kinds = sorted({each.key for each in inside} & LISTS.keys())
        if kinds:
            variable = LISTS[kinds[-1] if in_partitions else kinds[0]]
            in_partitions |= variable == "slurm_partitions"
            written.append(variable, {"Include": line.value} if line.key == "include" else record(line), line)
        else:
            settings.append(line)
    written.settings("slurm_config", settings, keys.SLURM)
    for name in (name for name in ROLE_DEFAULTS if name not in config):
        config[name] = None
        written.comments[f"slurm_config.{name}"] = {"above": [], "beside": "# Leaves out the roles' default."}
    if not rules.hands_out(settings):
        written.variables["slurm_enable_configless"] = False
    written.comment("end", path)
    return written


def _compare(
    variables: Variables, whole: List[Line], path: str, given: Mapping[str, includes.Given]
) -> Tuple[List[str], List[str]]:
    """The keys that the roles would write with another meaning, and what they would refuse."""
    options = {name[len("slurm_") :]: value for name, value in variables.items()}
    options["files"] = {name: {"content": content} for name, content in options.get("files", {}).items()}
    findings = Findings()
    site = declare_for_roles({"enable_configless": True, **options, "manage_config": True, "path": path}, findings)
    before, after = meaning(whole), meaning(includes.follow(site.written, path, Findings(), given, on_disk=False))
    differing = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
    return differing, [str(fault) for fault in findings.faults]


def add_beside(written: Written, file: table.File, whole: str) -> bool:
    """Take gres.conf or cgroup.conf as its variable, and say whether that could be done."""
    findings, more = Findings(), Written({file.name: whole})
    lines = text.parse(whole, file.name, findings)
    if findings.faults or text.values(lines, "include"):
        return False
    if file.keys is keys.GRES:
        for line in text.records(lines):
            more.append(f"slurm_{file.option}", record(line, file.keys), line)
    else:
        more.settings(f"slurm_{file.option}", lines, file.keys)
    written.variables.update(more.variables)
    written.comments.update(more.comments)
    return True
