# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What one module has told of one host, with no secret left in the clear."""

import base64
import hashlib
import re
from typing import Any, Callable, Dict, List, Mapping, Optional, Sequence

#: Encrypts for Ansible Vault.
Seal = Callable[[bytes], bytes]
#: In the variables, a mapping with this one key stands for a secret, and has its digest.
SECRET = "batchyard secret"
#: One with this key stands for a template, which adopted text never is.
TEMPLATE = "batchyard template"
NO_VAULT = "as the run has no vault password"


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Reading:
    def __init__(self, host: str, roles: Sequence[str]) -> None:
        self.host, self.roles = host, list(roles)
        self.variables: Dict[str, Any] = {}
        self.comments: Dict[str, Any] = {}
        self.notes: List[str] = []
        #: For each name that the variables use, the ``content`` to write, in base64, and the ``digest`` of the plain.
        self.files: Dict[str, Dict[str, str]] = {}
        #: The encrypted text of each secret, by its digest.
        self.sealed: Dict[str, str] = {}
        #: The variables on which this host has no say.
        self.silent: List[str] = []
        #: The module's other results that are plain values.
        self.more: Dict[str, Any] = {}

    @classmethod
    def load(cls, stored: Mapping[str, Any]) -> "Reading":
        reading = cls("", [])
        vars(reading).update(stored)
        return reading

    def take(self, result: Mapping[str, Any], seal: Optional[Seal]) -> None:
        self.variables, self.comments = result["config"], result.get("comments", {})
        self.notes = list(result.get("notes", []))
        self.more = {key: value for key, value in result.items() if isinstance(value, bool)}
        for place in result.get("secrets", []):
            self._take_secret(place, seal)
        for name, file in result.get("files", {}).items():
            if file["secret"] and not seal:
                self._leave_out(name)
            else:
                self.add_file(name, base64.b64decode(file["content"]), seal if file["secret"] else None)

    def add_file(self, name: str, content: bytes, seal: Optional[Seal] = None) -> None:
        stored = seal(content) if seal else content
        self.files[name] = {"content": base64.b64encode(stored).decode(), "digest": digest(content)}

    def _take_secret(self, place: List[str], seal: Optional[Seal]) -> None:
        holders = [self.variables]
        for key in place[:-1]:
            holders.append(holders[-1][key])
        plain, name = str(holders[-1][place[-1]]).encode(), ".".join(place)
        if seal:
            self.sealed[digest(plain)] = seal(plain).decode()
            holders[-1][place[-1]] = {SECRET: digest(plain)}
        elif len(place) == 1:
            del self.variables[name]
            self.notes.append(f"{name} is left out, {NO_VAULT}. Each host keeps its own, and a new one needs it")
        elif place[-1] == "content":
            del holders[-2][place[-2]]
            self.notes.append(f"{place[-2]} may hold a secret and is left out, {NO_VAULT}. It stays on its hosts")
        else:
            variable = "vault_" + re.sub(r"\W", "_", name).lower()
            holders[-1][place[-1]] = {TEMPLATE: f"{{{{ {variable} }}}}"}
            self.notes.append(f"{name} is a secret and is left out, {NO_VAULT}. Define {variable}")

    def _leave_out(self, name: str) -> None:
        """Take out each entry of a list that has the file, or its directory, as its ``src``."""
        for items in (value for value in self.variables.values() if isinstance(value, list)):
            for item in [item for item in items if isinstance(item, dict) and is_under(name, item.get("src"))]:
                items.remove(item)
                self.notes.append(
                    f"{item['path']} may hold a secret and is left out, {NO_VAULT}. It stays on its hosts"
                )


def is_under(name: str, source: Any) -> bool:
    return isinstance(source, str) and f"{name}/".startswith(f"{source}/")
