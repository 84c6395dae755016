# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Running sacctmgr, and reading the database through it."""

import os
import pwd
import re
import tempfile
from typing import Dict, List, NamedTuple, Optional, Sequence, Set, Tuple

from ... import commands
from ...errors import HpcError
from .. import programs
from . import listing
from .datatypes import lower
from .listing import Listing
from .model import Objects, Ref, Scope, State
from .table import ACCOUNT, ASSOCIATION, KEYS, QOS, USER, Key

#: For one command. A list of 200,000 associations takes minutes.
SECONDS = 900


class Silent(HpcError):
    """slurmdbd cannot be asked."""


class Registration(NamedTuple):
    """Where a cluster's controller listens. The port is 0 while it is not connected."""

    host: str
    port: int


class Conf:
    """A slurm.conf for Slurm's commands: one that is installed, or a stand-in that lasts as long as this object."""

    def __init__(self, path: str = "", settings: Optional[Dict[str, str]] = None) -> None:
        self.path = path
        if settings:
            self._file = tempfile.NamedTemporaryFile("w", encoding="utf-8", prefix="slurm-")  # noqa: SIM115
            self._file.write("".join(f"{key}={value}\n" for key, value in settings.items() if value))
            self._file.flush()
            self.path = self._file.name


class Sacctmgr:
    def __init__(self, conf: Conf, seconds: float = SECONDS) -> None:
        self.conf, self.seconds = conf, seconds

    def run(self, words: Sequence[str], seconds: float = 0) -> commands.Output:
        """A process for each command: on standard input, a line break in a value would start another."""
        # As bytes in this process's own encoding, which on Python 3.6 may be ASCII.
        arguments = [os.fsdecode(word.encode("utf-8")) for word in words]
        return programs.run("sacctmgr", "-inP", *arguments, conf=self.conf.path, seconds=seconds or self.seconds)

    def ask(self, *words: str, seconds: float = 0) -> str:
        output = self.run(words, seconds)
        if output.rc != 0:
            raise HpcError(f"sacctmgr {' '.join(words[:2])} failed: {said(output)}")
        return output.stdout

    def clusters(self) -> Dict[str, Registration]:
        """This is also the test that slurmdbd answers. `show config` succeeds without it."""
        try:
            text = self.ask("list", "cluster", "format=Cluster,ControlHost,ControlPort", seconds=programs.SECONDS)
        except HpcError as error:
            raise Silent(f"slurmdbd does not answer: {error}") from error
        rows = re.findall(r"(?m)^(.+)\|(.*)\|([0-9]*)$", text)
        return {lower(name): Registration(host, int(port or 0)) for name, host, port in rows}

    def version(self) -> Tuple[int, int]:
        year, month = re.findall(r"([0-9]+)\.([0-9]+)", self.ask("-V"))[0]
        return int(year), int(month)

    def setting(self, name: str) -> str:
        """One of the running slurmdbd."""
        return ["", *re.findall(rf"(?m)^{name} *= (.*)$", self.ask("show", "config"))][-1]

    def tres(self) -> Set[str]:
        return {lower(row.strip("|").replace("|", "/")) for row in self.ask("list", "tres", "format=Type,Name").split()}

    def _rows(self, asked: Listing) -> List[Tuple[List[str], Dict[str, str]]]:
        return list(asked.rows(self.ask(*asked.arguments())))

    def state(self, scope: Scope) -> State:
        def keys(kind: str, shared: bool = False) -> List[Key]:
            return [key for key in KEYS[kind].values() if key.since <= scope.version and key.is_shared == shared]

        cluster = f"cluster={scope.cluster}"
        qos = self._rows(Listing(["qos"], "ID", ["Name"], keys(QOS)))
        objects: Objects = {Ref(QOS, lower(name)): values for (_id, name), values in qos}
        raw = Listing(["assoc", cluster, "WOPLimits", "WithRawQOSLevel"], "ID", _PLACE, keys(ACCOUNT))
        for names, values in self._rows(raw):
            account, user, partition = map(lower, names[1:])
            own = {key: text for key, text in values.items() if key != "Parent"}
            objects.update(
                {Ref(ASSOCIATION, user, account, partition): own} if user else {Ref(ACCOUNT, account): values}
            )
        state, members = State(objects, {}, {}), {ref.name for ref in objects if ref.kind == ASSOCIATION}
        accounts = self._rows(Listing(["account", "WithCoord"], "Account", [], keys(ACCOUNT, shared=True)))
        for (name,), values in accounts:
            ref = Ref(ACCOUNT, lower(name))
            (objects if ref in objects else state.unused).setdefault(ref, {}).update(values)
        for (name,), values in self._rows(Listing(["user", cluster], "User", [], keys(USER))):
            state.spelling.update({lower(name): name} if name != lower(name) else {})
            if lower(name) in members:
                objects[Ref(USER, lower(name))] = values
            else:
                state.unused[Ref(USER, lower(name))] = {key: values[key] for key in values if key == "AdminLevel"}
        self._keep_direct_coordinators(state, scope)
        return state

    def _keep_direct_coordinators(self, state: State, scope: Scope) -> None:
        accounts = {ref.name: each[ref] for each in state[:2] for ref in each if ref.kind == ACCOUNT}
        listed = {name: values.pop("Coordinators") for name, values in accounts.items() if "Coordinators" in values}
        if not listed:
            return
        with tempfile.NamedTemporaryFile(prefix="slurm-") as file:
            # Before its cluster exists, an account has no user here.
            if Ref(ACCOUNT, "root") in state.objects:
                self.ask("dump", scope.cluster, f"file={file.name}")
            dump = file.read().decode("utf-8", "replace")
        parents = {name: values.get("Parent", "") for name, values in accounts.items()}
        for name, users in listing.direct_coordinators(dump, listed, parents).items():
            accounts[name].update({"Coordinators": users} if users else {})

    def require_rights(self, state: State) -> None:
        """Under PrivateData anyone else is shown a part of the database, as if that were all."""
        user = pwd.getpwuid(os.geteuid()).pw_name
        held = {**state.unused, **state.objects}.get(Ref(USER, lower(user)), {})
        is_admin = os.geteuid() == 0 or held.get("AdminLevel") == "Administrator"
        if not (is_admin or self.setting("SlurmUser").startswith(f"{user}(")):
            raise HpcError(f"{user} is not root, SlurmUser or an administrator in Slurm. Set become")


_PLACE = ("Account", "User", "Partition")


def said(output: commands.Output) -> str:
    """sacctmgr gives its reasons on either stream."""
    lines = [line.strip() for line in f"{output.stderr}\n{output.stdout}".splitlines() if line.strip()]
    return " ".join(list(dict.fromkeys(lines))[:6])[:1000] or f"exit status {output.rc}"
