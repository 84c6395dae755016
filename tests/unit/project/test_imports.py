"""Imports run one way: plugin, plugin_utils, area, systemd, shared files. Areas do not import one another."""

import ast
import graphlib
import sys

import pytest

from tests.hosts.lab import REPOSITORY

PLUGINS = REPOSITORY / "plugins"
FILES = {path.relative_to(PLUGINS).with_suffix("").parts: path for path in PLUGINS.rglob("*.py")}


def imported_names(file):
    """What a file imports, each as a tuple. The collection's own names are relative to plugins/, and start with "."."""
    for node in ast.walk(ast.parse(FILES[file].read_text())):
        if isinstance(node, ast.Import):
            yield from (tuple(alias.name.split(".")) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            start = (".", *file[: -node.level]) if node.level else ()
            yield from ((*start, *filter(None, (node.module or "").split(".")), alias.name) for alias in node.names)


def imported_files(file):
    return {name[1:] if name[1:] in FILES else name[1:-1] for name in imported_names(file) if name[0] == "."}


def area(file):
    """Its directory under module_utils, or None for a shared file."""
    return file[1] if len(file) > 2 else None


def may_import(file, other):
    if other[0] == "plugin_utils":
        return file[0] not in ("modules", "module_utils")
    if other[0] != "module_utils":
        return False
    if file[0] != "module_utils" or area(other) is None:
        return True
    return area(file) is not None and area(other) in (area(file), "systemd")


def test_imports_run_one_way():
    pairs = [(file, other) for file in FILES for other in imported_files(file)]
    assert pairs
    assert [f"{'/'.join(file)} imports {'/'.join(other)}" for file, other in pairs if not may_import(file, other)] == []


@pytest.mark.parametrize(
    ("file", "other"),
    [
        ("module_utils/files", "module_utils/systemd/unit"),
        ("module_utils/slurm/daemon", "module_utils/pbs/client"),
        ("module_utils/systemd/unit", "module_utils/slurm/daemon"),
        ("module_utils/slurm/daemon", "plugin_utils/script_sources"),
        ("modules/slurm_script", "plugin_utils/script_sources"),
        ("plugin_utils/fleet/checks", "filter/oarprint"),
    ],
)
def test_the_rule_forbids(file, other):
    assert not may_import(file.split("/"), other.split("/"))


def test_there_is_no_cycle():
    graphlib.TopologicalSorter({file: imported_files(file) for file in FILES}).prepare()


def test_nothing_is_needed_but_python_and_ansible():
    """A host has only ansible.module_utils. The controller has all of ansible-core, and what that depends on."""
    wrong = []
    for file in FILES:
        on_host = file[0] in ("modules", "module_utils")
        allowed = ("ansible.module_utils.",) if on_host else ("ansible.", "jinja2.", "yaml.")
        outside = [name for name in imported_names(file) if name[0] not in (".", *sys.stdlib_module_names)]
        wrong += [(file, name) for name in outside if not f"{'.'.join(name)}.".startswith(allowed)]
    assert wrong == []


def test_every_helper_is_used():
    used = {other for file in FILES for other in imported_files(file)} | {("module_utils", "oar", "cli")}
    assert {file for file in FILES if file[0].endswith("_utils")} - used == set()
