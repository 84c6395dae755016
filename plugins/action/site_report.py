# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sums up a run of ``site`` or ``slurm``."""

import os
from typing import Any, Dict, Optional

from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..module_utils.roles import GROUPS
from ..plugin_utils.cluster.journal import Journal

ARGUMENTS = {"need_hosts": {"type": "bool", "default": False}}
#: Set by the callback that prints the summary after Ansible's recap.
PRINTED_LAST = "BATCHYARD_SUMMARY_CALLBACK"


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        options = self.validate_argument_spec(ARGUMENTS)[1]  # type: ignore[no-untyped-call]
        summary = Journal().finish()
        groups = (task_vars or {})["groups"]
        if options["need_hosts"] and not any(groups.get(name) for name in GROUPS):
            summary.add("refused", "", f"No host is in any of the groups {', '.join(GROUPS)}. Check -i.")
        report = summary.report()
        if os.environ.get(PRINTED_LAST) != str(os.getppid()):
            Display().display("\n".join(report["lines"]))
        return {"changed": False, "report": report, "fails": summary.failed}
