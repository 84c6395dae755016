# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_prologue. A MoM reads both scripts anew for each job, and a faulty prologue ends job after job."""

import base64
import hashlib
import os
from typing import Any, Dict, NamedTuple, Optional

from .. import files, scripts
from ..change import Plan
from ..entry import FOR_ROLE
from ..errors import Findings, suggestion
from ..values import entries
from . import daemons, home, mom, settings
from .client import CLIENT_ARGUMENTS, Params
from .mom_program import Program

NAMES = ("prologue", "epilogue")
ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **FOR_ROLE,
    **{option: {"type": "str"} for name in NAMES for option in (name, f"{name}_source")},
    "absent_scripts": {"type": "list", "elements": "str", "default": []},
    "pbsroot": {"type": "str"},
    "tried": {"type": "bool", "default": False},
    "sources": {"type": "dict"},
}
OWNER_RUNS = 0o500


class Script(NamedTuple):
    place: str
    #: None for one that must go.
    content: Optional[bytes]
    secret: bool = False


def declare(params: Params, findings: Findings) -> Dict[str, Script]:
    """Needs no host. ``sources`` has what the control node has read."""
    found = {}
    for name in NAMES:
        source = (params.get("sources") or {}).get(name)
        if source and params.get(name):
            findings.fault(name, f"{findings.name(f'{name}_source')} is given too; give one or the other")
        if source:
            found[name] = Script(f"{name}_source", base64.b64decode(source["content"]), source["secret"])
        elif params.get(name):
            found[name] = Script(name, scripts.clean(params[name].encode("utf-8", "replace")))
    for script in found.values():
        scripts.check_form(script.content or b"", script.place, findings)
    for name in entries(params.get("absent_scripts")):
        if name not in NAMES or name in found:
            findings.fault(
                "absent_scripts", f"expected prologue or epilogue, and not given too{suggestion(name, NAMES)}"
            )
        found[name] = Script("absent_scripts", None)
    return found


def export(program: Program, findings: Findings) -> Dict[str, str]:
    found = {}
    for name in NAMES:
        entry = files.read(os.path.realpath(f"{program.home}/mom_priv/{name}"))
        try:
            found.update({f"pbsmom_{name}": entry.content.decode("utf-8")} if entry and entry.content else {})
        except UnicodeDecodeError:
            findings.warn("", f"The {name} is no text, and is left out; give its file as pbsmom_{name}_source.")
    return found


def plan(params: Params, findings: Findings) -> Plan:
    planned, wanted = Plan(), declare(params, findings)
    findings.refuse_if_faulty()
    program = mom.find(params, planned, findings) if wanted else None
    if not program:
        return planned
    changing = {}
    for name, script in wanted.items():
        path, mask = f"{program.home}/mom_priv/{name}", files.hide if script.secret else str
        held = files.read(os.path.realpath(path))
        if script.secret:
            files.note_secret(planned, script.content or b"")
        if script.content is None:
            files.plan_entry(planned, path, files.read(path), None, files.hide)
        elif not (held and _is_runnable(held) and held.content == script.content):
            files.plan_path(planned, path, files.Entry(files.FILE, script.content, 0o700), script.place, findings, mask)
            changing[script.place] = script.content
    _check(program, changing, [each.place for each in wanted.values() if each.secret], findings)
    if (
        "prologue" in wanted
        and wanted["prologue"].place in changing
        and not params["tried"]
        and daemons.MOM.pid(program.home)
    ):
        findings.warn(
            wanted["prologue"].place, "a user's job will be its first; the playbook batchyard.hpc.pbs tries it"
        )
    everything = b"\0".join(name.encode() + (each.content or b"") for name, each in wanted.items())
    planned.facts.update(fingerprint=hashlib.sha256(everything).hexdigest()[:16], untried=bool(changing))
    return planned


def _is_runnable(entry: files.Entry) -> bool:
    return entry.uid == 0 and entry.mode & (OWNER_RUNS | home.OTHERS_WRITE) == OWNER_RUNS


def _check(program: Program, contents: Dict[str, bytes], secret: Any, findings: Findings) -> None:
    search_path = settings.read_environment(home.text(f"{program.home}/pbs_environment")).get("PATH")
    found = Findings(findings.check_mode, findings.names)
    scripts.check(contents, found, search_path or scripts.NO_PATH)
    hidden = set(map(findings.name, secret))
    # An interpreter quotes the line that it rejects.
    findings.faults += [
        each._replace(message=each.message.partition("error: ")[0] + "error")
        if each.place in hidden and "error: " in each.message
        else each
        for each in found.faults
    ]
    findings.warnings += found.warnings
    findings.absent += found.absent
    for place in contents if os.path.isdir(program.home) and os.statvfs(program.home).f_flag & os.ST_NOEXEC else ():
        findings.fault(place, f"{program.home} is mounted noexec, so the MoM cannot run it")
