# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Folds the survey of many hosts into one report, on the control node."""

import json
from pathlib import Path
from typing import Any, Dict, Optional

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ..plugin_utils.cluster import drift
from ..plugin_utils.cluster.journal import Journal
from ..plugin_utils.fleet import roles

ARGUMENTS = {"json": {"type": "path"}}


class ActionModule(ActionBase):
    _requires_connection = False

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        path = self.validate_argument_spec(ARGUMENTS)[1]["json"]  # type: ignore[no-untyped-call]
        journal = Journal()
        report = drift.report(journal.survey())
        journal.forget()
        if not report["counts"]["hosts"]:
            raise AnsibleActionFail(roles.NO_HOSTS)
        Display().display("\n".join(drift.lines(report)))
        if path:
            try:
                Path(path).parent.mkdir(parents=True, exist_ok=True)
                Path(path).write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
            except OSError as error:
                raise AnsibleActionFail(f"Could not write the report to {path}: {error.strerror}") from None
        in_order = report["counts"]["clean"] == report["counts"]["hosts"]
        return {"changed": False, "msg": drift.summary(report), "report": report, "clean": in_order}
