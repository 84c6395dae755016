"""Judging the YAML examples of the documentation by the argument specs that the code really uses."""

import functools
import importlib
import re
from unittest import mock

import yaml
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.hosts.lab import REPOSITORY
from tools import catalog, interface
from tools.catalog import PREFIX

RULES = ("mutually_exclusive", "required_by", "required_if", "required_one_of", "required_together")
OUR_VARIABLE = re.compile(
    r"(slurm|slurmd|slurmctld|munge|pbsserver|pbsmom|pbsclient|amd|batchyard|drift|validate|op|maintenance)_\w+"
)


class Loader(yaml.SafeLoader):
    pass


Loader.add_constructor("!unsafe", Loader.construct_scalar)
Loader.add_constructor("!vault", Loader.construct_scalar)


class Constructed(Exception):
    """Stops a module's main() at its AnsibleModule."""


def faults(text):
    return [fault for document in yaml.load_all(text, Loader) for fault in _walk(document)]


def _walk(data):
    if isinstance(data, list):
        for item in data:
            yield from _walk(item)
    elif isinstance(data, dict):
        if str(data.get("plugin")).startswith(PREFIX):
            yield from _validate(catalog.of_kind("inventory")[data["plugin"].removeprefix(PREFIX)].options, data)
        for key, value in data.items():
            if str(key).startswith(PREFIX):
                yield from (f"{key}: {fault}" for fault in _task(key.removeprefix(PREFIX), value or {}))
            elif OUR_VARIABLE.fullmatch(str(key)):
                yield from _variable(key, value)
            yield from _walk(value)


def _task(module, arguments):
    if module not in catalog.of_kind("module"):
        return ["there is no such module"]
    spec, rules = _module_spec(module)
    # slurm_script's entries take its own options, and its spec leaves them to its code.
    entries = arguments.get("scripts") if module == "slurm_script" else None
    calls = [arguments, *(entries if isinstance(entries, list) else [])]
    return [fault for call in calls for fault in _validate(spec, call, **rules)]


def _variable(name, value):
    for role in catalog.of_kind("role").values():
        if name in role.options:
            return _validate({name: role.options[name]}, {name: value})
    return (
        [] if name in {*_playbook_words(), *interface.playbook_variables()} else [f"no role or playbook reads {name}"]
    )


def _validate(spec, given, **rules):
    """A template's value is not known here, so only its name is judged."""
    templated = {name for name, value in given.items() if isinstance(value, str) and "{{" in value}
    known = {name: {"type": "raw"} if name in templated else _as_spec(option) for name, option in spec.items()}
    return ArgumentSpecValidator(known, **rules).validate(given).error_messages


def _as_spec(option):
    spec = {key: value for key, value in option.items() if key != "default"}
    return {**spec, "type": "bool"} if spec.get("type") == "boolean" else spec


@functools.cache
def _module_spec(name):
    module = importlib.import_module(f"ansible_collections.{PREFIX}plugins.modules.{name}")
    if not hasattr(module, "main"):
        return importlib.import_module(f"ansible_collections.{PREFIX}plugins.action.{name}").ARGUMENTS, {}

    def stop(_module, argument_spec, **settings):
        raise Constructed(argument_spec, {rule: settings[rule] for rule in RULES if rule in settings})

    with mock.patch.object(AnsibleModule, "__init__", stop):
        try:
            module.main()
        except Constructed as constructed:
            return constructed.args
    raise AssertionError(f"{name} makes no AnsibleModule")


@functools.cache
def _playbook_words():
    paths = [*REPOSITORY.glob("playbooks/*.yml"), *REPOSITORY.glob("playbooks/tasks/*.yml")]
    paths += REPOSITORY.glob("extensions/awx/*.yml")
    return {word for path in paths for word in re.findall(r"\w+", path.read_text())}
