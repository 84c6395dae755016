# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""From what a role's own tasks have registered to an answer in the survey's form."""

from typing import Any, List, Mapping

from ...module_utils.phases import Json
from ..fleet import messages

#: The playbook registers its first contact with a host, and a role's failure, under these names.
CONTACT, FAILURE = "__batchyard_contact", "__batchyard_failure_"


def answer(roles: List[str], variables: Mapping[str, Any]) -> Json:
    made: Json = {"roles": roles, "parts": {}}
    for role in roles:
        names = [name for name in variables if name.startswith((CONTACT, f"{FAILURE}{role}", f"__{role}_"))]
        results = {name: variables[name] for name in names if isinstance(variables[name], dict)}
        lost = [result for result in results.values() if result.get("unreachable")]
        if lost:
            return {"roles": roles, "lost": messages.why_lost(str(lost[0].get("msg", "")))}
        failed = [each for name, each in results.items() if name.startswith("__batchyard_") and each.get("failed")]
        done = {name: each for name, each in results.items() if each.get("changed") and not each.get("failed")}
        made["parts"][role] = {
            "changed": bool(done),
            "changes": [text for name, each in done.items() for text in each.get("changes") or [_change(name, each)]],
            "faults": [reason for each in failed for reason in reasons(each)],
            "warnings": [],
            "result": {"restarted": any(each.get("restarted") for each in done.values())},
        }
    return made


def _change(name: str, result: Mapping[str, Any]) -> str:
    """A phrase for a task that runs one of Ansible's own modules."""
    path = result.get("dest") or result.get("path")
    return f"{path} differs" if path else f"the task that registers {name} would make a change"


def reasons(result: Mapping[str, Any]) -> List[str]:
    faults = [": ".join(filter(None, (each["place"], each["message"]))) for each in result.get("faults") or []]
    # Of a module that could not start, as when sudo refuses, only the host's own words say why.
    crash = " ".join(str(result.get("module_stderr") or "").strip().splitlines()[-2:])
    said = crash or str(result.get("msg") or "a task failed")
    # Ansible's message about a template may quote a whole variable, secrets included.
    if messages.VAULT.search(said):
        said = f"a value {messages.NO_PASSWORD}"
    elif messages.SYNTAX.search(said) or "{{" in said:
        said = messages.undefined(said) or "a template fails; batchyard.hpc.validate names its variable"
    return [str(each) for each in faults or result.get("argument_errors") or [messages.undefined(said) or said]]
