# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The keys of auth/slurm and auth/jwt, and whether a cluster needs munge. No message shows any part of a key."""

import base64
import os
import re
import time
from typing import Any, List, Mapping, NamedTuple, Optional

from .. import files, values
from ..errors import Findings
from ..systemd.unit import Unit
from .conf.plan import private_entry
from .conf.text import Line, setting, state_location

#: munged sets only the lower bound. mungekey stops at 1,024 bytes, but keys made with dd are often longer.
SHORTEST_KEY, LONGEST_KEY = 32, 65_536
#: The least that Slurm takes in a set of keys.
SHORTEST_OWN_KEY = 16
KEY_NAME = "slurm.key"


class Key(NamedTuple):
    option: str
    path: str
    content: bytes
    #: What a new one does, for the message that refuses it.
    harm: str


def decode(given: Any, place: str, example: str, findings: Findings, shortest: int = SHORTEST_KEY) -> Optional[bytes]:
    """A key's bytes, or None if none is given or it is no base64. ``example`` is a file that holds such a key."""
    compact = "".join(values.clean_text(str(given or "")).split())
    try:
        key = base64.b64decode(compact, validate=True)
    except ValueError:
        findings.fault(place, f"is not base64; `base64 -w0 {example}` prints a key in that form")
        return None
    if compact and not shortest <= len(key) <= LONGEST_KEY:
        findings.fault(place, f"decodes to {len(key)} bytes, and a key has {shortest} to {LONGEST_KEY:,}")
    return key or None


def _plugins(lines: List[Line], key: str, default: str = "") -> List[str]:
    return [name.rpartition("/")[2] for name in setting(lines, key, default).lower().split(",")]


def uses_slurm_key(lines: List[Line]) -> bool:
    return "slurm" in _plugins(lines, "authtype") + _plugins(lines, "credtype") + _plugins(lines, "authalttypes")


def uses_munge(lines: List[Line]) -> bool:
    credentials = _plugins(lines, "credtype", setting(lines, "cryptotype", "munge"))
    return "munge" in _plugins(lines, "authtype", "munge") + credentials + _plugins(lines, "authalttypes")


def key_path(conf: str) -> str:
    return os.path.join(os.path.dirname(conf), KEY_NAME)


def jwt_key_path(lines: List[Line]) -> str:
    """Nothing, unless the controller signs tokens."""
    given = re.findall(r"(?i)jwt_key=(/[^,]+)", setting(lines, "authaltparameters"))
    default = os.path.join(state_location(lines), "jwt_hs256.key")
    return os.path.normpath([*given, default][0]) if "jwt" in _plugins(lines, "authalttypes") else ""


def declare(params: Mapping[str, Any], conf: str, lines: List[Line], findings: Findings) -> List[Key]:
    """The keys that are given. ``lines`` are those of the slurm.conf at ``conf``."""
    is_whole = bool(setting(lines, "clustername")) and not setting(lines, "include")
    own = decode(params.get("key"), "key", key_path(conf), findings, SHORTEST_OWN_KEY)
    jwt = decode(params.get("jwt_key"), "jwt_key", "jwt_hs256.key", findings, SHORTEST_OWN_KEY)
    if own and is_whole and not uses_slurm_key(lines):
        findings.warn("key", "is of no use until AuthType is auth/slurm and CredType is cred/slurm")
    if jwt and is_whole and not jwt_key_path(lines):
        findings.warn("jwt_key", "is not installed until AuthAltTypes has auth/jwt")
    keys = [
        Key("key", key_path(conf), own or b"", "cut this host off from all that keep that one"),
        Key("jwt_key", jwt_key_path(lines), jwt or b"", "end every token that it has signed"),
    ]
    return [key for key in keys if key.path and key.content]


def expect(keys: List[Key], findings: Findings) -> None:
    """Let the checks count on the keys, which can only be planned once their directories are."""
    findings.coming = findings.coming | {key.path for key in keys}


def plan_keys(unit: Unit, keys: List[Key], old: List[Line], new: List[Line], force: bool) -> List[str]:
    """Return the options of those that the unit's daemon has yet to read, which it does only as it starts.

    No host can tell a planned new key from a wrong one. Check mode only warns, so that drift is reported.
    """
    due = []
    for key in keys:
        in_use, wanted = (_is_read(key, lines) for lines in (old or new, new))
        current = files.read(os.path.realpath(key.path))
        differs = current is None or current.content != key.content
        if differs and current and in_use and unit.state.active and not force:
            unit.findings.missing(
                key.option,
                f"is not the key that {str(unit.name).partition('.')[0]} is using here, and would {key.harm}."
                " Give the cluster's key. To change it on every host, or to fix this one, set slurm_key_force",
            )
        entry = private_entry(key.content, 0o600, setting(new, "slurmuser", "root"))
        # On a host with two daemons, or in a shared directory, the file is already new for the second.
        newer = not differs and unit.state.active and unit.state.started < os.path.getmtime(key.path) <= time.time()
        files.plan_path(unit.plan, os.path.realpath(key.path), entry, key.option, unit.findings, files.hide)
        due += [key.option] if wanted and (differs or newer) else []
    return due


def _is_read(key: Key, lines: List[Line]) -> bool:
    if key.option == "jwt_key":
        return jwt_key_path(lines) == key.path
    # A set of keys takes its place. A host that has yet to fetch its files may need it.
    return (uses_slurm_key(lines) or not lines) and not os.path.exists(key.path[: -len("key")] + "jwks")
