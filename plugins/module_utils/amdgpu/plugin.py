# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plan of the gpu_device_plugin module."""

import os
from typing import Any, Dict

from .. import files, scripts, values
from ..change import Plan
from ..errors import Findings
from ..systemd.restart import Watch
from ..systemd.unit import Actions, Unit
from . import binary, declaration, service
from .declaration import Declaration
from .registration import Registration


def plan(params: Dict[str, Any], findings: Findings) -> Plan:
    declared = declaration.declare(params, findings)
    _refuse_wrapper_over_binary(declared, findings)
    planned = Plan()
    unit = Unit(planned, declared.unit, findings)
    outcome = (_absent if params["state"] == "absent" else _present)(planned, unit, declared, params, findings)
    planned.result["restarted"] = outcome.restarted
    return planned


def _refuse_wrapper_over_binary(declared: Declaration, findings: Findings) -> None:
    """Two paths can name one file, as those in /bin and /usr/bin do."""
    directory, name = os.path.split(declared.wrapper)
    if os.path.join(os.path.realpath(directory), name) == os.path.realpath(declared.binary):
        findings.fault("wrapper", declaration.SAME_FILE)


def _present(planned: Plan, unit: Unit, declared: Declaration, params: Dict[str, Any], findings: Findings) -> Actions:
    _plan_programs(planned, declared, params, findings)
    changed = planned.changed or _runs_replaced_binary(planned, unit, declared.binary)
    path = service.unit_file(unit)
    # With neither unit nor binary this is a preview, and the package that is yet to come may bring both.
    if service.is_ours(path) or (path is None and (params["binary_src"] or os.path.exists(declared.binary))):
        service.plan_own_unit(unit, declared.binary, findings)
    service.plan_drop_in(unit, declared, findings)

    registration = Registration(planned, declared, unit.online, findings)
    if unit.state.active and params["restart"] is False:
        outcome = unit.reload_only(changed)
        _report_left_alone(unit, registration, changed or planned.changed, findings)
    else:
        registered = Watch(registration.why_not_yet, declared.wait, ready_after_undo=False)
        outcome = unit.keep_running(changed, registration.problem, registered if registration.required else Watch())
        registration.plan_recovery()
    service.plan_start_with_kubelet(planned, unit, findings)
    return outcome


def _plan_programs(planned: Plan, declared: Declaration, params: Dict[str, Any], findings: Findings) -> None:
    runnable = declared.binary
    if params["binary_src"]:
        source = values.absolute_path(params["binary_src"], "binary_src", findings)
        runnable = declared.digest and binary.plan_copy(planned, source, declared.binary, declared.digest, findings)
    binary.check_flags(runnable, declared.command_line, findings)
    wrapper = files.Entry(files.FILE, declared.wrapper_content, 0o755)
    if files.plan_path(planned, declared.wrapper, wrapper, "wrapper", findings) and params["wrapper_content"]:
        scripts.check({"wrapper_content": wrapper.content}, findings)


def _runs_replaced_binary(planned: Plan, unit: Unit, path: str) -> bool:
    """Not every package restarts the plugin when it is upgraded."""
    try:
        replaced = os.readlink(f"/proc/{unit.state.main_pid}/exe") == f"{os.path.realpath(path)} (deleted)"
    except OSError:
        return False
    if replaced:
        planned.changes.append(f"{unit.name} runs a binary that has since been replaced")
    return replaced


def _report_left_alone(unit: Unit, registration: Registration, changed: bool, findings: Findings) -> None:
    if registration.problem and not registration.offers_all:
        findings.fault("restart", f"{registration.problem}, and {unit.name} may not be restarted")
    elif changed or registration.problem:
        findings.warn("restart", f"{unit.name} keeps its former settings until it is restarted")


def _absent(planned: Plan, unit: Unit, declared: Declaration, params: Dict[str, Any], findings: Findings) -> Actions:
    path = service.unit_file(unit)
    unit.drop_in(service.DROP_IN, None)
    if service.is_ours(path):
        unit.unit_file(None)
    service.plan_link_removal(planned, unit)
    for option in ("wrapper", "binary") if params["binary_src"] else ("wrapper",):
        program = getattr(declared, option)
        entry = files.read(program)
        if entry and entry.kind not in (files.FILE, files.LINK):
            findings.fault(option, f"{program} must be a file, but it is a {entry.kind}")
        files.plan_entry(planned, program, entry, None)
    if path is None or service.is_ours(path) or params["binary_src"]:
        return unit.stop()
    return unit.reload_only() if params["restart"] is False else unit.restart_if_running()
