# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: batchyard_summary
type: aggregate
short_description: Print the summary of batchyard.hpc's playbooks after Ansible's recap
description:
  - It also warns when C(--tags) or C(--skip-tags) has left no task to run.
  - Ansible finds it beside those playbooks, so it needs no setting.
"""

import os
from typing import Any

from ansible import constants, context
from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "batchyard_summary"
    CALLBACK_NEEDS_ENABLED = False
    _has_worked = False

    def v2_playbook_on_start(self, playbook: Any) -> None:
        # The task that makes the summary runs in a child of this process, and otherwise prints it itself.
        os.environ["BATCHYARD_SUMMARY_CALLBACK"] = str(os.getpid())

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        # Ansible runs these of its own under any tags.
        self._has_worked |= not task.action.endswith(("validate_argument_spec", "gather_facts"))

    def v2_playbook_on_stats(self, stats: Any) -> None:
        tags, skipped = (set(context.CLIARGS.get(option) or ()) for option in ("tags", "skip_tags"))
        if not self._has_worked and ((tags and "all" not in tags) or skipped):
            self._display.warning(
                "The tags selected no task, so nothing was done. batchyard.hpc's playbooks have no tags, as a change "
                "is proven and undone as a whole. Narrow a run with --limit, or use the playbook slurm, pbs or amd_gpu."
            )
        reports = [stats.custom.get("_run", {}).get(name) for name in ("site_report", "maintenance_report")]
        for report in (each for each in reports if isinstance(each, dict) and "lines" in each):
            # A program may be reading the standard output.
            apart = "json" in constants.DEFAULT_STDOUT_CALLBACK
            self._display.display("\n".join(report["lines"]), stderr=apart)
