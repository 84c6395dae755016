"""Stands in for each module of awx.awx, as an action plugin: it notes the call in $AWX_CALLS, and does nothing."""

import json
import os

from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open(os.environ["AWX_CALLS"], "a") as calls:
            print(json.dumps([self._task.action.rpartition(".")[2], self._task.args]), file=calls)
        return {"changed": False}
