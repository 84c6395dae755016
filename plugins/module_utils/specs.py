# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Holding values to an argument spec, with faults in our own words."""

from typing import Any, Dict, Mapping

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .errors import Findings, suggestion

TYPES = {
    "bool": "true or false",
    "dict": "a mapping",
    "float": "a fraction",
    "int": "a whole number",
    "list": "a list",
    "path": "a path",
    "str": "text",
    "NoneType": "no value",
}


def converted(value: Any, spec: Mapping[str, Any], place: str, findings: Findings) -> Any:
    """A value as Ansible converts it by an option's spec. After a fault, the option's default."""
    result = ArgumentSpecValidator({"option": dict(spec)}).validate({"option": value})
    if not result.error_messages:
        return result.validated_parameters["option"]
    # Ansible's own words name Python's classes, and may quote a secret.
    wanted, got = (TYPES.get(kind, kind) for kind in (spec["type"], type(value).__name__))
    if "choices" in spec:
        wanted, got = f"one of {', '.join(spec['choices'])}", f"{value!r:.60}{suggestion(str(value), spec['choices'])}"
    elif isinstance(value, (list, str)) and "elements" in spec:
        wanted, got = f"a list in which each item is {TYPES.get(spec['elements'], 'a value')}", "another item"
    findings.fault(place, f"expected {wanted}, got {got}")
    return spec.get("default")


def options(
    given: Mapping[str, Any], specs: Mapping[str, Mapping[str, Any]], place: str, findings: Findings
) -> Dict[str, Any]:
    """Each option of a spec, converted. Null and "" mean not given, which is how roles and surveys say that."""
    stated = {name: given[name] for name in specs if given.get(name) not in (None, "")}
    defaults = {name: spec.get("default") for name, spec in specs.items()}
    return {**defaults, **{name: converted(stated[name], specs[name], place + name, findings) for name in stated}}
