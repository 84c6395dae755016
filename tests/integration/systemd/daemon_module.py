"""A module that uses the engine as the daemons' modules do: a program, a configuration file, a unit and a drop-in."""

import os

from ansible.module_utils.basic import AnsibleModule

from ansible_collections.batchyard.hpc.plugins.module_utils import entry, files
from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import sections
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd.restart import Watch
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd.unit import Unit

ARGUMENTS = {
    "unit": {},
    "script": {},
    "service": {"type": "dict", "default": {}},
    "own_unit": {"type": "bool", "default": True},
    "conditions": {"type": "dict", "default": {}},
    "unhealthy": {"default": ""},
    "ready_file": {"default": "/"},
    "seconds": {"type": "float", "default": 30},
    "undo": {"type": "bool", "default": True},
}


def plan(params, findings):
    planned = Plan()
    unit = Unit(planned, params["unit"], findings)
    program = f"/usr/local/bin/{params['unit']}"
    if params["script"] is None:
        files.plan_entry(planned, program, files.read(program), None)
        unit.drop_in("ours", None)
        unit.unit_file(None)
        planned.result = unit.stop()._asdict()
        return planned
    script = files.Entry(files.FILE, f"#!/bin/sh\n{params['script']}\n".encode(), 0o755)
    changed = files.plan_path(planned, program, script, "script", findings)
    if params["own_unit"]:
        whole = {"Service": {"ExecStart": "/bin/false"}, "Install": {"WantedBy": "multi-user.target"}}
        unit.unit_file(sections.render(whole, "unit", findings, drop_in=False))
    settings = {"Unit": params["conditions"], "Service": {"ExecStart": program, **params["service"]}}
    unit.drop_in("ours", sections.render(settings, "service", findings))
    watch = Watch(lambda: None if os.path.exists(params["ready_file"]) else "no sign of life", params["seconds"], 0.2)
    watch = watch._replace(ready_after_undo=False)
    planned.result = unit.keep_running(changed, params["unhealthy"], watch, params["undo"])._asdict()
    return planned


if __name__ == "__main__":
    entry.execute(AnsibleModule(ARGUMENTS, supports_check_mode=True), plan)
