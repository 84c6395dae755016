# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""munge's key and daemon."""

import base64
import os
from typing import Any, Dict, Mapping, Optional

from .. import commands, files, roles, values
from ..change import Plan
from ..entry import FOR_ROLE, Params
from ..errors import Findings
from ..systemd import systemctl
from ..systemd.restart import Watch
from ..systemd.unit import Unit

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **FOR_ROLE,
    "key": {"type": "str", "no_log": True},
    "force": {"type": "bool", "default": False},
}
KEY_PATH = "/etc/munge/munge.key"
#: munged sets only the lower bound. mungekey stops at 1,024 bytes, but keys made with dd are often longer.
SHORTEST_KEY, LONGEST_KEY = 32, 65_536


def declare(params: Mapping[str, Any], findings: Findings) -> Optional[bytes]:
    """The key's bytes, or None if none is given. No message shows any part of it."""
    compact = "".join(values.clean_text(str(params["key"] or "")).split())
    if not compact:
        findings.warn("key", "none is given, so each host keeps its own; Slurm works only if they are all the same")
        return None
    try:
        key = base64.b64decode(compact, validate=True)
    except ValueError:
        findings.fault("key", "is not base64; `base64 -w0 /etc/munge/munge.key` prints a key in that form")
        return None
    if not SHORTEST_KEY <= len(key) <= LONGEST_KEY:
        findings.fault("key", f"decodes to {len(key)} bytes, and a key has {SHORTEST_KEY} to {LONGEST_KEY:,}")
    return key


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    key = declare(params, findings)
    findings.refuse_if_faulty()
    unit = Unit(planned, "munge", findings)
    current = files.read(os.path.realpath(KEY_PATH))
    if key is None and current is None:
        findings.missing("key", f"none is given, and this host has no {KEY_PATH}")
    elif key is not None:
        owner = values.user_id("munge", "key", findings), values.group_id("munge", "key", findings)
        files.plan_path(planned, KEY_PATH, files.Entry(files.FILE, key, 0o400, *owner), "key", findings, files.hide)
    new_key = key is not None and (current is None or current.content != key)
    if new_key and current and not params["force"]:
        _guard_key_in_use(findings)
    outcome = unit.keep_running(new_key, watch=WATCH)
    planned.result["restarted"] = outcome.restarted
    return planned


def _guard_key_in_use(findings: Findings) -> None:
    """No host can tell a planned new key from a wrong one. Check mode only warns, so that drift is reported."""
    daemons = [role.daemon for role in roles.ROLES.values() if role.needs_munge and role.daemon]
    running = [name for name in daemons if systemctl.state(f"{name}.service").active]
    if running:
        findings.missing(
            "munge_key",
            f"is not the key that {running[0]} is using here, and would cut this host off from all that keep that one."
            " Give the cluster's key. To change it on every host, or to fix this one, set munge_force",
        )


def _round_trip() -> Optional[str]:
    output = commands.run([commands.find("munge") or "munge", "--no-input"])
    if output.rc == 0:
        output = commands.run([commands.find("unmunge") or "unmunge"], stdin=output.stdout)
    return output.words if output.rc else None


WATCH = Watch(ready=_round_trip, seconds=30, settle=0)
