# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The files beside slurm.conf, as a site declares them."""

import os
import re
from typing import Any, Dict, List, Mapping, NamedTuple, Optional

from ... import files, specs, values
from ...errors import Findings, suggestion
from . import keys, table, text
from .text import Line

MAX_BYTES = 16 * 1024 * 1024
MAX_FILES = 1000
ENTRY: Dict[str, Dict[str, Any]] = {
    "src": {"type": "str"},
    "content": {"type": "raw"},
    "mode": {"type": "raw"},
    "secret": {"type": "bool", "default": False},
}
#: Dot names are left out, as they are those of our temporary files, and ``..`` is one.
_NAME = re.compile(r"[^\s./][^\s/]{0,200}(/[^\s./][^\s/]{0,200})*")


class Content(NamedTuple):
    """A file beside slurm.conf. With no text, it is to be removed."""

    file: table.File
    text: str
    lines: List[Line]
    place: str = ""

    @property
    def is_secret(self) -> bool:
        return self.file.mask is files.hide


def declare(params: Mapping[str, Any], named_in: List[Line], prefix: str, findings: Findings) -> Dict[str, Content]:
    """By name. ``named_in`` is slurm.conf, whose Include and script lines have the controller hand a file out."""
    given = {str(name).strip(): entry for name, entry in (params.get("files") or {}).items()}
    if len(given) > MAX_FILES:
        findings.fault(f"{prefix}files", f"has over {MAX_FILES:,} entries")
        return {}
    entries = {name: _entry(name, given[name], f"{prefix}files.{name}", findings) for name in sorted(given)}
    texts = "".join(entry["content"] for entry in entries.values() if entry)
    included = {*text.values(named_in, "include"), *re.findall(r"(?im)^\s*include\s+([^\s#]+)", texts)}
    pushed = {line.value for line in named_in if line.key in keys.NODE_SCRIPTS}
    contents = {}
    for name, entry in ((name, entry) for name, entry in entries.items() if entry):
        place = f"{prefix}files.{name}"
        file = _with_access(_row(name, included, pushed, place, findings), entry, included, place, findings)
        contents[name] = Content(file, entry["content"], _lines(file, entry["content"], place, findings), place)
    for file in table.BESIDE:
        if file.form and params.get(file.option) is not None:
            lines = file.form(params[file.option], prefix + file.option, findings)
            whole = Content(file, text.HEADER + text.join(lines) if lines else "", lines, prefix + file.option)
            if contents.setdefault(file.name, whole) is not whole and lines:
                findings.fault(f"{prefix}files.{file.name}", f"is also given as {prefix}{file.option}; keep one")
    return contents


def _entry(name: str, given: Any, place: str, findings: Findings) -> Optional[Dict[str, Any]]:
    """Its options, with a ``content`` that ends in one line break, or is empty for a file that is to go."""
    faults = len(findings.faults)
    if not _NAME.fullmatch(name):
        findings.fault(place, "expected a name such as topology.conf or conf.d/gpu.conf, below slurm.conf's directory")
    elif name in table.ELSEWHERE:
        findings.fault(place, f"is written from {table.ELSEWHERE[name]}")
    stated = given if isinstance(given, Mapping) else {"content": given}
    for key in (key for key in stated if key not in ENTRY):
        findings.fault(f"{place}.{key}", f"expected one of {', '.join(ENTRY)}{suggestion(str(key), ENTRY)}")
    entry, content = specs.options(stated, ENTRY, f"{place}.", findings), stated.get("content")
    if entry["src"]:  # Where it could be read, the control node has put its text in its place.
        findings.fault(f"{place}.src", "cannot be combined with content" if content else "was not read")
    elif not (isinstance(content, str) or given is None):
        findings.fault(place, "expected the file's text, a mapping with src or content, or null to remove it")
    elif content and (len(content) > MAX_BYTES or "\0" in content):
        findings.fault(place, f"expected text of at most {MAX_BYTES >> 20} MiB, in UTF-8")
    elif given and re.fullmatch(r"[\w./-]*/[\w.-]+", str(given).strip()):
        findings.fault(place, f"would hold only a path. For the file at that path, write {{src: {given.strip()}}}")
    if len(findings.faults) > faults:
        return None
    whole = values.clean_text(content or "").rstrip("\n")
    return {**entry, "content": whole + "\n" if whole or stated is given else ""}


def _row(name: str, included: Any, pushed: Any, place: str, findings: Findings) -> table.File:
    if name in table.BY_NAME:
        return table.BY_NAME[name]._replace(form=None)
    if "/" not in name and name in included:
        return table.File(name, served_since=keys.SERVED_INCLUDES)
    if name in pushed:
        return table.File(name, reach=table.NODE, served_since=keys.PUSHED_SCRIPTS)
    hint = next((suggestion(name, [known]) for known in table.BY_NAME if _is_typo(name.lower(), known)), "")
    if hint and "/" not in name and name not in map(os.path.basename, included):
        findings.warn(place, f"Slurm reads no file of this name{hint}")
    return table.File(name)


def _is_typo(name: str, known: str) -> bool:
    """All these names end alike, so only the rest counts."""
    return bool(suggestion(name.partition(".")[0], [known.partition(".")[0]]))


def _with_access(
    file: table.File, entry: Mapping[str, Any], included: Any, place: str, findings: Findings
) -> table.File:
    is_known = file.name in table.BY_NAME
    is_included = any(f"/{path}".endswith(f"/{file.name}") for path in included)
    for_all = is_included or (is_known and file.reach == table.CLIENT and file.mode & 0o004)
    mode = 0o755 if entry["content"].startswith("#!") and not is_known else file.mode
    if entry["mode"] is not None:
        mode = values.mode(entry["mode"], f"{place}.mode", findings)
    elif entry["secret"] and not for_all:
        mode &= 0o700
    if for_all and not mode & 0o004:
        findings.warn(f"{place}.mode", "users' commands read this file, and will fail where they cannot")
    return file._replace(mode=mode, mask=files.hide if entry["secret"] else file.mask)


def _lines(file: table.File, whole: str, place: str, findings: Findings) -> List[Line]:
    """Those of a file that has a check. With an Include they are not all, and only a host can check them."""
    lines = text.parse(whole, place, findings) if file.check else []
    if text.values(lines, "include"):
        return []
    return text.records(lines) if file.keys is keys.GRES else lines
