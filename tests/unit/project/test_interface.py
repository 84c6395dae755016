"""The compatibility promise. validate-modules holds the documentation, which this reads, to the argument specs."""

import importlib
import inspect

from tools import catalog, interface


def test_nothing_promised_is_gone_or_changed():
    assert sorted(interface.promised() - interface.current()) == [], "this breaks users' playbooks"


def test_everything_public_is_promised():
    assert sorted(interface.public() - interface.promised()) == [], "run `make snapshot`"


def test_filters_take_the_arguments_that_they_document():
    """validate-modules passes over filters."""
    for name, entry in catalog.of_kind("filter").items():
        plugin = importlib.import_module(f"ansible_collections.batchyard.hpc.plugins.filter.{name}")
        _input, *parameters = inspect.signature(plugin.FilterModule().filters()[name]).parameters
        assert {"_input", *parameters} == set(entry.options), name
        positional = entry.doc.get("positional", "").replace(",", " ").split()
        assert parameters[: len(positional)] == positional, name
