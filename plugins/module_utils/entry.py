# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one place where a module's plan meets Ansible: check mode, the diff, warnings and failure."""

import contextlib
from typing import Any, Callable, Dict, Optional

from ansible.module_utils.basic import AnsibleModule

from . import roles, runtime
from .change import ApplyFailed, Plan, apply
from .errors import Findings, HpcError, Refused, words

Params = Dict[str, Any]
Planner = Callable[[Params, Findings], Plan]
#: The argument of each module that a role calls with its own variables.
FOR_ROLE: Dict[str, Dict[str, Any]] = {"for_role": {"type": "str"}}


class DiscreetModule(AnsibleModule):
    """Keeps all arguments out of syslog and the result's ``invocation``. Its messages must hide secrets themselves.

    ``no_log`` on such an option would blank its every "5" and "yes", and from ansible-core 2.22 in later tasks too.
    """

    def __init__(self, arguments: Dict[str, Any]) -> None:
        AnsibleModule.__init__(self, arguments, supports_check_mode=True)

    def log(self, msg: str, log_args: Optional[Dict[str, Any]] = None) -> None:
        AnsibleModule.log(self, "Invoked" if log_args else msg)

    def exit_json(self, **result: Any) -> Any:
        super().exit_json(**result, invocation={})

    def fail_json(self, msg: str, **result: Any) -> Any:
        super().fail_json(msg, **result, invocation={})


def execute(module: AnsibleModule, planner: Planner, read_only: bool = False) -> None:
    """Plan, apply unless in check mode, and exit. Runs that may change a host take turns on it."""
    findings = Findings(module.check_mode, roles.variable_names(module.params))
    try:
        with contextlib.ExitStack() as stack:
            if not (read_only or module.check_mode):
                stack.enter_context(runtime.lock())
            plan = planner(module.params, findings)
            findings.refuse_if_faulty()
            changed = plan.changed if module.check_mode else apply(plan)
        result: Dict[str, Any] = dict(plan.result, changed=changed)
        if not read_only:
            result["changes"] = plan.changes
        if module._diff:
            result["diff"] = plan.diffs
    except (HpcError, OSError) as error:
        result = failure(error)
    for warning in dict.fromkeys(findings.warnings):
        module.warn(str(warning))
    if "msg" in result:
        module.fail_json(**result)
    module.exit_json(**result)


def failure(error: Exception) -> Dict[str, Any]:
    result: Dict[str, Any] = {"msg": words(error), "changed": False, "rolled_back": False}
    if isinstance(error, Refused):
        result["faults"] = [fault._asdict() for fault in error.faults]
    if isinstance(error, ApplyFailed):
        result.update(changed=bool(error.left), rolled_back=not error.left, not_restored=error.left)
    return result
