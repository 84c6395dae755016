# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""slurmdbd.conf: from a site's settings to its lines, and whose file the installed one is."""

import os
import re
from typing import Any, Dict, List, Mapping

from ...errors import Findings, suggestion
from ..conf import render, text
from ..conf.text import Line, setting

NAME = "slurmdbd.conf"
_ARCHIVED = ("Events", "Jobs", "JobEnv", "JobScript", "Resvs", "Steps", "Suspend", "TXN", "Usage", "Dir", "Script")
_PURGED = ("Event", "Job", "JobEnv", "JobScript", "Resv", "Step", "Suspend", "TXN", "Usage")
_STORAGE = ("BackupHost", "Host", "Loc", "Parameters", "Pass", "PassScript", "Port", "Type", "User")
_OTHERS = """
    AllowNoDefAcct AllResourcesAbsolute AuthAltParameters AuthAltTypes AuthInfo AuthType CommitDelay
    CommunicationParameters DbdAddr DbdBackupHost DbdHost DbdPort DebugFlags DebugLevel DebugLevelSyslog DefaultQOS
    DisableArchiveCommands DisableCoordDBD DisableRollups HashPlugin JobPurge LogFile LogTimeFormat MaxPurgeLimit
    MaxQueryTimeRange MessageTimeout Parameters PidFile PluginDir PrivateData SerializerParameters SerializerPlugins
    SlurmUser StepPurge TCPTimeout TLSParameters TLSType TrackSlurmctldDown TrackWCKey
"""
KEYS = {
    name.lower(): name
    for name in (
        *_OTHERS.split(),
        *(f"Archive{each}" for each in _ARCHIVED),
        *(f"Purge{each}{ending}" for each in _PURGED for ending in ("After", "Months")),
        *(f"Storage{each}" for each in _STORAGE),
    )
}
#: The keys that a site states once, in slurm_config.
FROM_SLURM_CONF = {"SlurmUser": "slurmuser", "AuthType": "authtype", "DbdPort": "accountingstorageport"}
DEFAULTS = {"DbdHost": "localhost", "SlurmUser": "slurm", "StorageType": "accounting_storage/mysql"}
LOG_FILE = "/var/log/slurm/slurmdbd.log"
_PASSWORD = re.compile(r"(?i)(StoragePas\w*\s*=).*")
_AGE = re.compile(r"(?i)[0-9]{1,5}(h(o(u(rs?)?)?)?|d(a(ys?)?)?|m(o(n(t(hs?)?)?)?)?)?")


def path_beside(slurm_conf: str) -> str:
    return os.path.join(os.path.dirname(slurm_conf), NAME)


def mask(content: str) -> str:
    return _PASSWORD.sub(r"\1********", content)


def is_ours(content: str) -> bool:
    return content.startswith(text.HEADER)


def declare(params: Mapping[str, Any], findings: Findings) -> List[Line]:
    """No message quotes a value of StoragePass."""
    given: Dict[Any, Any] = dict(params.get("config") or {})
    spellings = {str(name).strip().lower(): name for name in given}
    password = given.pop(spellings.get("storagepass"), None)
    site = render.settings(params.get("slurm_config") or {}, "slurm_config", Findings())
    shared = {name: setting(site, key) for name, key in FROM_SLURM_CONF.items() if setting(site, key)}
    defaults = {**DEFAULTS, "LogFile": LOG_FILE, **shared}
    defaults["StorageUser"] = given.get(spellings.get("slurmuser")) or defaults["SlurmUser"]
    config = {**{name: value for name, value in defaults.items() if name.lower() not in spellings}, **given}
    lines = render.settings(config, "config", findings) + _password(password, findings)
    for line in lines:
        is_shared = line.key not in spellings and KEYS.get(line.key) in shared
        source = [each.place for each in site if is_shared and each.key == FROM_SLURM_CONF[KEYS[line.key]]]
        _check(line._replace(place=[line.place, *source][-1]), findings)
    for key in (key for key in ("DbdHost", "StorageType") if not setting(lines, key.lower())):
        findings.fault(f"config.{key}", "is needed, and so cannot be empty")
    return lines


def names_password(params: Mapping[str, Any]) -> bool:
    return "storagepass" in (str(name).strip().lower() for name in params.get("config") or {})


def _password(value: Any, findings: Findings) -> List[Line]:
    place = "config.StoragePass"
    if value is None or value == "":
        return []
    if not isinstance(value, str):
        findings.fault(place, "expected text. Put it in quotes, or YAML may change it")
        return []
    secret = value.rstrip("\r\n")
    # Slurm takes quotes off a value that has them at both ends, and can escape none.
    quoted = None if secret.startswith('"') else text.quote(secret)
    if quoted is None:
        findings.fault(place, "Slurm cannot read a password with a line break, a leading quote, or a blank and a quote")
        return []
    return [Line(place, "storagepass", secret, {}, f"StoragePass={quoted}")]


def _check(line: Line, findings: Findings) -> None:
    if line.key not in KEYS and line.key != "include":
        # Slurm's own parser has the last word, as the key may be a newer version's.
        hint = suggestion(line.key, KEYS.values())
        (findings.fault if hint else findings.warn)(line.place, f"is not a known key of {NAME}{hint}")
    elif re.fullmatch(r"purge\w+after", line.key) and not _AGE.fullmatch(line.value):
        findings.fault(line.place, f"expected hours, days or months, as in 24months, got {line.value!r:.60}")
    elif line.key in ("dbdport", "storageport") and not (line.value.isdigit() and 0 < int(line.value) < 65536):
        findings.fault(line.place, f"expected a port from 1 to 65535, got {line.value!r:.60}")
    elif line.key in ("storageloc", "storageuser") and not re.fullmatch(r"[\w$@.-]{1,64}", line.value):
        findings.fault(line.place, f"expected a name of up to 64 letters, digits and _, got {line.value!r:.80}")
