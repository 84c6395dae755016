"""Prints the module of each task that succeeds."""

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "ran"
    CALLBACK_NEEDS_ENABLED = False

    def v2_runner_on_ok(self, result):
        task = result.task if hasattr(result, "task") else result._task
        self._display.display(f"RAN {task.action}")
