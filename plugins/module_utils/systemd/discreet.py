# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A module whose options hold a few secrets among much that is not."""

from typing import Any, Dict, Optional

from ansible.module_utils.basic import AnsibleModule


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
