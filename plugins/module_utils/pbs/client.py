# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one file that runs qmgr, qstat, pbsnodes and the commands for jobs."""

import grp
import os
import pwd
import re
import socket
import tempfile
from typing import Any, Dict, List, Optional, Sequence, Tuple

from .. import commands
from ..change import Step
from ..errors import HpcError
from .datatypes import host_key
from .state import SERVER_NAME, Caller, Objects, State, parse_blocks, parse_torque_nodes
from .table import OPENPBS, TITLES, TORQUE

Params = Dict[str, Any]

CLIENT_ARGUMENTS: Dict[str, Dict[str, Any]] = {
    "binpath": {"type": "path"},
    "flavor": {"type": "str", "choices": ["auto", TORQUE, OPENPBS], "default": "auto"},
    "timeout": {"type": "int", "default": 60},
}
USUAL_DIRECTORIES = ("/opt/pbs/bin", "/usr/local/bin", "/opt/torque/bin")
SECONDS_PER_DIRECTIVE = 2
#: Torque sleeps two seconds for each node that it deletes, and OpenPBS creates one the slower the more it has.
SECONDS_PER_NODE = 10
NODES_PER_COMMAND = 2000
REVIVE = "check that pbs_server is running; `systemctl reload pbs` starts it where the unit is still active"


class NotInstalled(HpcError):
    """The host has no PBS commands."""


class ServerDown(HpcError):
    """The commands cannot reach the server."""


def pbs_conf_path() -> str:
    return os.environ.get("PBS_CONF_FILE", "/etc/pbs.conf")


def pbs_conf() -> Dict[str, str]:
    """OpenPBS's settings on this host."""
    try:
        with open(pbs_conf_path(), encoding="utf-8", errors="replace") as handle:
            return dict(re.findall(r"^(\w+)=(\S*)", handle.read(), re.MULTILINE))
    except OSError:
        return {}


def _candidates(binpath: Optional[str]) -> List[str]:
    if binpath:
        return [binpath]
    # Slurm has a qstat of its own, but no qmgr, so all three commands are taken from beside qmgr.
    prefix = pbs_conf().get("PBS_EXEC")
    return [*([f"{prefix}/bin"] if prefix else []), *os.get_exec_path(), *USUAL_DIRECTORIES]


class Client:
    def __init__(self, binpath: Optional[str], flavor: str, seconds: float) -> None:
        found = [path for path in _candidates(binpath) if os.access(os.path.join(path, "qmgr"), os.X_OK)]
        if not found:
            where = f"in {binpath}" if binpath else "on this host; install Torque or OpenPBS, or set binpath"
            raise NotInstalled(f"There is no qmgr {where}.")
        self.binpath = os.path.abspath(found[0])
        self.seconds = seconds
        self.caller = Caller(pwd.getpwuid(os.geteuid()).pw_name, os.uname().nodename)
        version = self.run("qstat", "--version")
        text = version.stdout + version.stderr
        if "pbs_version" not in text and "ersion:" not in text:
            raise HpcError(f"{self.binpath}/qstat is neither Torque's nor OpenPBS's: {version.words[:200]}")
        self.flavor = OPENPBS if "pbs_version" in text else TORQUE
        if flavor not in ("auto", self.flavor):
            raise HpcError(f"The flavor is given as {flavor}, but {self.binpath} holds {TITLES[self.flavor]}.")

    def run(self, program: str, *arguments: str) -> commands.Output:
        return commands.run([os.path.join(self.binpath, program), *arguments], seconds=self.seconds)

    def state(self) -> State:
        return State(self.flavor, self._read, self.caller, self._own_names, look_up)

    def answers(self) -> bool:
        try:
            return bool(self._read("server"))
        except HpcError:
            return False

    def _read(self, kind: str) -> Objects:
        is_torque = self.flavor == TORQUE
        if kind == "resource":
            return {} if is_torque else parse_blocks(self._ask("qmgr", "-c", "list resource"), "Resource ")
        if kind == "sched":
            return {} if is_torque else parse_blocks(self._ask("qmgr", "-c", "list sched default"), "Sched ")
        if kind == "hook":
            return {} if is_torque else parse_blocks(self._ask("qmgr", "-c", "list hook"), "Hook ")
        if kind == "node":
            text = self._ask("pbsnodes", "-x" if is_torque else "-av")
            return parse_torque_nodes(text) if is_torque else parse_blocks(text)
        unwrapped = "-1" if is_torque else "-w"
        if kind == "job":
            return parse_blocks(self._ask("qstat", "-f", unwrapped), "Job Id: ")
        if kind == "queue":
            return parse_blocks(self._ask("qstat", "-Qf", unwrapped), "Queue: ")
        for name, attributes in parse_blocks(self._ask("qstat", "-Bf", unwrapped), "Server: ").items():
            return {"": {**attributes, SERVER_NAME: name}}
        raise HpcError("qstat -Bf printed no server.")

    def jobs(self, ids: Sequence[str], user: str = "") -> Objects:
        """Those of the jobs that have not ended. On a submit host, root may not see another user's."""
        argv = [os.path.join(self.binpath, "qstat"), "-f", "-1" if self.flavor == TORQUE else "-w", *ids]
        output = run_as(user, argv, seconds=self.seconds)
        self._raise_if_down(output)
        return {name: job for name, job in parse_blocks(output.stdout, "Job Id: ").items() if job["job_state"] != "C"}

    def all_jobs(self) -> Objects:
        """With each job of an array by itself."""
        return parse_blocks(self._ask("qstat", "-t", "-f", "-1" if self.flavor == TORQUE else "-w"), "Job Id: ")

    def select(self, *options: str) -> List[str]:
        return self._ask("qselect", *options).split()

    def submit(self, user: str, options: Sequence[str], script: str, directory: str) -> commands.Output:
        return run_as(user, [os.path.join(self.binpath, "qsub"), *options], script, directory, self.seconds)

    def _ask(self, program: str, *arguments: str) -> str:
        output = self.run(program, *arguments)
        if output.rc != 0 and not re.search("has no node list|No nodes found", output.stderr):
            self._raise_if_down(output)
            raise HpcError(f"{program} {' '.join(arguments)} failed: {_one_line(output.words)}")
        return output.stdout

    def _raise_if_down(self, output: commands.Output) -> None:
        if re.search(r"(cannot|could not) connect|unable to communicate", output.stderr, re.IGNORECASE):
            cause = _one_line(output.stderr.strip().splitlines()[-1])
            advice = "check that pbs_server and trqauthd are running" if self.flavor == TORQUE else REVIVE
            raise ServerDown(f"The PBS server does not answer, so {advice} ({cause}).")

    def about(self) -> Dict[str, str]:
        """Torque's HomeDir and Server, as its commands see them."""
        output = self.run("qstat", "--about")
        return dict(re.findall(r"\b(HomeDir|Server): +(\S+)", output.stdout + output.stderr))

    def _own_names(self) -> Tuple[str, ...]:
        listed = self.about().get("Server", "").split(",")
        return tuple(dict.fromkeys([host_key(self.caller.host), *(name.partition(":")[0] for name in listed)]))

    def batch(self, directives: Sequence[str], stop_at_error: bool = True) -> None:
        if not directives:
            return
        # Not a pipe: were we killed while writing to it, qmgr would run half a line, such as "delete node n1" for n10.
        with tempfile.NamedTemporaryFile(prefix="batchyard-qmgr-") as handle:
            handle.write("".join(line + "\n" for line in directives).encode("utf-8", "replace"))
            handle.flush()
            argv = ["/bin/sh", "-c", 'exec "$@" < "$0"', handle.name, os.path.join(self.binpath, "qmgr")]
            seconds = self.seconds + sum(
                SECONDS_PER_NODE if line.startswith(("create node", "delete node")) else SECONDS_PER_DIRECTIVE
                for line in directives[1:]
            )
            try:
                output = commands.run(argv + (["-a", "-e"] if stop_at_error else []), seconds=seconds)
            except commands.TimedOut:
                raise HpcError(f"qmgr did not finish within {seconds:g} seconds") from None
        if output.rc != 0 and stop_at_error:
            self._raise_if_down(output)
            sent = set(directives)
            failed = next((line for line in reversed(output.stdout.split("\n")) if line in sent), directives[0])
            raise HpcError(f"{self._explain(output)} The directive was: {failed[:500]}")

    def _explain(self, output: commands.Output) -> str:
        words = _one_line(output.stderr) or f"exit status {output.rc}"
        if re.search("Unauthorized Request|insufficient permission", words) and self.caller.user != "root":
            return f"the user {self.caller.user} is not one of the server's managers."
        if "Unknown node" in words:
            words += " (a node's name must resolve on the server)"
        elif "Access from host not allowed" in words:
            words += " (an entry needs a wildcard, or the full name of a host that resolves)"
        return f"qmgr says: {words}."

    def set_note(self, text: str, nodes: Sequence[str]) -> None:
        """Set a node's note or comment. pbsnodes can fail with exit status 0, so only reading back tells."""
        for start in range(0, len(nodes), NODES_PER_COMMAND):
            self._ask(
                "pbsnodes", "-N" if self.flavor == TORQUE else "-C", text, *nodes[start : start + NODES_PER_COMMAND]
            )


def look_up(kind: str, name: str) -> str:
    try:
        if kind == "host":
            return str(socket.getaddrinfo(name, None)[0][4][0])
        return str((pwd.getpwnam(name) if kind == "user" else grp.getgrnam(name))[2])
    except (KeyError, OSError, ValueError):
        return ""


def run_as(
    user: str, argv: Sequence[str], stdin: str = "", directory: str = "/", seconds: float = 60
) -> commands.Output:
    """A home directory may be closed to root, so the user enters it."""
    switch = [commands.find("runuser") or "runuser", "-u", user, "--"] if user and os.geteuid() == 0 else []
    return commands.run([*switch, "/bin/sh", "-c", 'cd "$0"; exec "$@"', directory, *argv], stdin, seconds=seconds)


def connect(params: Params) -> Client:
    return Client(params["binpath"], params["flavor"], params["timeout"])


def cannot_run(error: HpcError) -> Step:
    """A step that stands, in check mode, for work that needs a server which is not there yet."""

    def fail() -> None:
        raise error

    return Step("reach the PBS server", fail)


def _one_line(text: str) -> str:
    return " ".join(text.split())[:500]
