# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading slurm_script's sources on the control node."""

import os
from abc import abstractmethod
from typing import Any, Dict, List, Mapping, Optional, Sequence

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils import entry, roles, scripts
from ..module_utils.errors import Findings, Refused
from ..module_utils.slurm.script import bundle, declaration, patterns
from ..module_utils.slurm.script.declaration import Script, ScriptSet
from .sending import send

VAULT = b"$ANSIBLE_VAULT;"


def search_directories(loader: Any, search_path: Sequence[str], variables: Mapping[str, Any]) -> List[str]:
    """Where a relative source is sought: where Ansible seeks files, then beside the inventory."""
    inventories = [str(source) for source in variables.get("ansible_inventory_sources") or []]
    beside = [path if os.path.isdir(path) else os.path.dirname(path) for path in inventories if os.path.exists(path)]
    bases = [*search_path, loader.get_basedir(), variables.get("inventory_dir"), *beside]
    directories = [os.path.join(base, folder) for base in bases if base for folder in ("files", "")]
    return list(dict.fromkeys(map(os.path.abspath, directories)))


def find(source: str, directories: Sequence[str]) -> Optional[str]:
    candidates = (os.path.join(directory, os.path.expanduser(source)) for directory in directories)
    return next((os.path.normpath(path) for path in candidates if os.path.lexists(path)), None)


def not_found(sources: Sequence[str], directories: Sequence[str]) -> str:
    where = "" if all(map(os.path.isabs, sources)) else f"; looked in {', '.join(directories)}"
    return f"found no {' or '.join(sources)} on the control node{where}"


def read(path: str, loader: Any) -> Script:
    with open(path, "rb") as handle:
        content = handle.read()
    if not content.startswith(VAULT):
        return Script(scripts.clean(content))
    plain = loader.get_real_file(path)
    try:
        with open(plain, "rb") as handle:
            return Script(scripts.clean(handle.read()), secret=True)
    finally:
        loader.cleanup_tmp_file(plain)


class SourceReader:
    """Reads the sources of one call, and stops at its limits. ``loader`` is Ansible's, for vaulted files."""

    def __init__(self, loader: Any, directories: Sequence[str], findings: Findings) -> None:
        self._loader = loader
        self._directories = directories
        self.findings = findings
        self._count = 0
        self._size = 0
        self._full = False

    def fill(self, declared: ScriptSet) -> ScriptSet:
        """Add what its sources hold to a set."""
        if not declared.sources or self._full:
            return declared
        place = f"{declared.place}src"
        found = self._found(declared.sources, place)
        filled = declared._replace(scripts=dict(declared.scripts or {}), skipped=[])
        for source in found if declared.merge_sources and declared.is_pattern else found[:1]:
            try:
                self._add_source(filled, source, place)
            except (OSError, AnsibleError) as error:
                self.findings.fault(place, f"cannot read {source}: {error}")
        return filled

    def file(self, source: str, place: str) -> Optional[Script]:
        """One file, or None after a fault."""
        texts: Dict[str, Script] = {}
        for path in self._found([source], place):
            try:
                if os.path.isdir(path):
                    self.findings.fault(place, f"{path} is a directory")
                else:
                    self._add_file(texts, source, path, place)
            except (OSError, AnsibleError) as error:
                self.findings.fault(place, f"cannot read {path}: {error}")
        return texts.get(source)

    def _found(self, sources: Sequence[str], place: str) -> List[str]:
        found = [path for path in (find(each, self._directories) for each in sources) if path]
        if not found:
            self.findings.fault(place, not_found(sources, self._directories))
        return found

    def _add_source(self, filled: ScriptSet, source: str, place: str) -> None:
        texts = filled.scripts if filled.scripts is not None else {}
        pattern = os.path.basename(filled.path)
        if not filled.is_pattern:
            self._add_file(texts, pattern, source, place)
        elif not os.path.isdir(source):
            self.findings.fault(place, f"{filled.path} is a pattern, so {source} must be a directory of scripts")
        else:
            for name in sorted(os.listdir(source)):
                path = os.path.join(source, name)
                if scripts.NOT_A_SCRIPT.fullmatch(name) or not patterns.matches(pattern, name) or os.path.isdir(path):
                    filled.skipped.append(path)
                elif name not in texts and name not in filled.dropped and not self._full:
                    self._add_file(texts, name, path, place)

    def _add_file(self, texts: Dict[str, Script], name: str, path: str, place: str) -> None:
        if not os.path.isfile(path):
            directory = "a directory; to install the scripts in it, end path in /*"
            what = directory if os.path.isdir(path) else "not a file" if os.path.exists(path) else "a dangling link"
            self.findings.fault(place, f"{path} is {what}")
            return
        self._count += 1
        self._size += os.path.getsize(path)
        self._full = not declaration.within_limits(self._count, self._size, place, self.findings)
        if not self._full:
            texts[name] = read(path, self._loader)


def declare(options: Mapping[str, Any], loader: Any, directories: Sequence[str], findings: Findings) -> List[ScriptSet]:
    """The sets of slurm_script's options with their sources read, and checked against one another."""
    reader = SourceReader(loader, directories, findings)
    filled = [reader.fill(each) for each in declaration.declare(options, findings)]
    declaration.check_together(filled, findings)
    return filled


def for_module(options: Mapping[str, Any], sets: Sequence[ScriptSet]) -> Dict[str, Any]:
    """The options as the module takes them, with all text in the bundle."""
    arguments = _without_text(options)
    if "scripts" in arguments:
        arguments["scripts"] = [_without_text(each) for each in arguments["scripts"]]
    else:
        arguments["type"] = sets[0].type
    return {**arguments, "bundle": bundle.pack(sets)}


class Action(ActionBase):
    """Fails with the faults of its sources, or runs the task's module with them filled in."""

    _supports_async = True

    @abstractmethod
    def fill(self, directories: Sequence[str], findings: Findings) -> Dict[str, Any]:
        """The module's options."""

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        findings = Findings(names=roles.variable_names(self._task.args))
        arguments = self.fill(search_directories(self._loader, self._task.get_search_path(), task_vars or {}), findings)
        try:
            findings.refuse_if_faulty()
        except Refused as error:
            return {"failed": True, **entry.failure(error)}
        in_background = bool(self._task.async_val)
        try:
            return send(self, module_args=arguments, task_vars=task_vars, wrap_async=in_background)
        finally:
            if not in_background:
                self._remove_tmp_path(self._connection._shell.tmpdir)  # type: ignore[no-untyped-call]


def _without_text(options: Mapping[str, Any]) -> Dict[str, Any]:
    return {key: value for key, value in declaration.given(options).items() if key not in declaration.TEXT_OPTIONS}
