# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Wording our reports, and reading Ansible's own error messages, whose classes differ from release to release."""

import re
from typing import Iterable

from ...module_utils import hostlist

VAULT = re.compile(r"(?i)no vault secrets|decryption failed|undecryptable|vault password (or secret )?must be")
SYNTAX = re.compile(r"(?i)syntax error in template|template error while templating")
NO_PASSWORD = "is in a vault, and this run has no password that opens it"

_UNDEFINED = re.compile(r"'[\w.-]+' is undefined|has no attribute '[\w.-]+'")


def fold(hosts: Iterable[str]) -> str:
    return ",".join(hostlist.full_ranges(hosts))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def undefined(message: str) -> str:
    """The part of a message that names an undefined variable or key, or nothing."""
    found = _UNDEFINED.search(message)
    return re.sub(r"^has", "a value has", found.group()) if found else ""


def why_lost(message: str) -> str:
    """What comes before the last colon names the host, and would keep it from folding with the others."""
    return re.split(r":(?: |$)", message.strip())[-1] or "no answer"
