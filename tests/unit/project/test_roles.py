"""A role states its variables twice, in its defaults and in its argument spec."""

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from tests.hosts.lab import REPOSITORY

ROLES = sorted(path.name for path in REPOSITORY.glob("roles/*"))
EMPTY = (None, "", [], {})


def defaults(role):
    return yaml.safe_load((REPOSITORY / "roles" / role / "defaults/main.yml").read_text())


def plain_defaults(role):
    return {name: value for name, value in defaults(role).items() if "{{" not in str(value)}


def options(role):
    specs = yaml.safe_load((REPOSITORY / "roles" / role / "meta/argument_specs.yml").read_text())
    return specs["argument_specs"]["main"]["options"]


@pytest.mark.parametrize("role", ROLES)
def test_both_name_the_same_variables(role):
    assert set(defaults(role)) == set(options(role))


@pytest.mark.parametrize("role", ROLES)
def test_the_spec_states_each_default_that_is_not_empty(role):
    """Left out are an empty one, or ansible-core 2.15 would refuse null, and a template, which has no type."""
    stated = {name: option["default"] for name, option in options(role).items() if "default" in option}
    assert stated == {name: value for name, value in plain_defaults(role).items() if value not in EMPTY}


@pytest.mark.parametrize("role", ROLES)
def test_the_defaults_have_the_types_of_the_spec(role):
    given = plain_defaults(role)
    spec = {name: option for name, option in options(role).items() if name in given}
    assert ArgumentSpecValidator(spec).validate(given).error_messages == []


def test_a_variable_of_two_roles_means_the_same_in_both():
    first = {}
    for role in ROLES:
        values = defaults(role)
        for name, option in options(role).items():
            meaning = {**option, "description": None, "value": values.get(name)}
            assert first.setdefault(name, meaning) == meaning, f"{name} in {role}"
