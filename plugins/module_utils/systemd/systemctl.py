# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one file that talks to systemd's programs."""

import contextlib
import os
import re
import tempfile
import time
from typing import Dict, List, Mapping, NamedTuple, Optional

from .. import commands
from ..errors import HpcError

PROPERTIES = (
    "Id,LoadState,ActiveState,SubState,UnitFileState,NeedDaemonReload,FragmentPath,DropInPaths,InvocationID,Type,"
    "MainPID,Result,ExecMainCode,ExecMainStatus,ConditionResult,ConditionTimestampMonotonic,RootDirectory,RootImage,"
    "InactiveExitTimestampMonotonic,ExecMainStartTimestampMonotonic,EnvironmentFiles,Triggers,User,ExecStart,"
    "RequiredBy,BoundBy,ConsistsOf,RequisiteOf,ControlGroup,KillMode,Job"
)
# systemd 247 colours even a pipe, and an inherited level or target would hide the verdict.
PLAIN = {"SYSTEMD_LOG_COLOR": "0", "SYSTEMD_COLORS": "0", "SYSTEMD_LOG_LEVEL": "info", "SYSTEMD_LOG_TARGET": "console"}
JOURNAL_LINES = 12
READ_CHARACTERS = 256 * 1024
_COMMAND_LINE = re.compile(r"argv\[\]=(.*?) ; ignore_errors=")


class State(NamedTuple):
    """What ``systemctl show`` said about one unit."""

    properties: Mapping[str, str]

    def get(self, key: str) -> str:
        return self.properties.get(key, "")

    def names(self, key: str) -> List[str]:
        """A list of paths or units. systemctl quotes one that has a backslash or a space."""
        words = re.findall(r'"((?:\\.|[^"\\])*)"|(\S+)', self.get(key))
        return [bare or re.sub(r"\\(.)", r"\1", quoted) for quoted, bare in words]

    @property
    def name(self) -> str:
        return self.get("Id")

    @property
    def installed(self) -> bool:
        return self.get("LoadState") not in ("", "not-found")

    @property
    def loaded(self) -> bool:
        return self.get("LoadState") == "loaded"

    @property
    def masked(self) -> bool:
        return self.get("LoadState") == "masked"

    @property
    def broken(self) -> bool:
        return self.get("LoadState") in ("bad-setting", "error")

    @property
    def enabled(self) -> bool:
        """Enabled, or of a kind that cannot be."""
        return self.get("UnitFileState") in ("enabled", "static", "indirect", "generated", "alias", "transient")

    @property
    def active(self) -> bool:
        return self.get("ActiveState") in ("active", "reloading", "refreshing")

    @property
    def running(self) -> bool:
        """Active, or a daemon that is starting or waits for its next try."""
        return self.active or (self.get("ActiveState") == "activating" and self.get("Type") != "oneshot")

    @property
    def failed(self) -> bool:
        return self.get("ActiveState") == "failed"

    @property
    def skipped(self) -> bool:
        """Its last start did nothing, as a Condition was not met."""
        return self.get("ConditionResult") == "no" and self.get("ConditionTimestampMonotonic") != "0"

    @property
    def main_pid(self) -> int:
        return int(self.get("MainPID") or 0)

    @property
    def needs_reload(self) -> bool:
        """A yes can be trusted. A no cannot: before 257 it misses a running unit's first drop-in."""
        return self.get("NeedDaemonReload") == "yes"

    @property
    def drop_ins(self) -> List[str]:
        """In the order of application."""
        return self.names("DropInPaths")

    @property
    def environment_files(self) -> List[str]:
        return re.findall(r"^(.+) \(ignore_errors=\w+\)$", self.get("EnvironmentFiles"), re.MULTILINE)

    @property
    def command_line(self) -> str:
        """ExecStart as the unit has it, with its variables unexpanded."""
        return " ".join(_COMMAND_LINE.findall(self.get("ExecStart")))

    @property
    def started(self) -> float:
        """When it last started, in seconds since the epoch. Only the monotonic stamps are exact on every version."""
        stamps = (self.get(f"{event}TimestampMonotonic") for event in ("InactiveExit", "ExecMainStart"))
        return _wall_clock(max(int(stamp or 0) for stamp in stamps))


def _wall_clock(monotonic_microseconds: int) -> float:
    return time.time() - time.monotonic() + monotonic_microseconds / 1e6


def run(*words: str, seconds: float = commands.DEFAULT_SECONDS) -> commands.Output:
    return commands.run([commands.find("systemctl") or "systemctl", *words], env=PLAIN, seconds=seconds)


def do(*words: str, seconds: float = commands.DEFAULT_SECONDS) -> str:
    """Run a systemctl command that must succeed."""
    output = run(*words, seconds=seconds)
    if output.rc != 0:
        raise HpcError(f"systemctl {words[0]} failed: {output.words}")
    return output.stdout


def show(pattern: str, *more: str) -> Optional[List[State]]:
    """The state of a unit, or of the units in memory that match. None means that systemd is not running."""
    if not os.path.isdir("/run/systemd/system"):
        return None
    output = run("show", f"--property={PROPERTIES}", "--", pattern, *more)
    if output.rc != 0:
        raise HpcError(f"systemctl show failed: {output.words}")
    states = [_parse(block) for block in output.stdout.split("\n\n") if block.strip()]
    in_chroot = not states and ("*" not in pattern or "ignoring" in output.stderr.lower())
    return None if in_chroot else states


def _parse(block: str) -> State:
    properties: Dict[str, str] = {}
    for key, value in re.findall(r"^(\w+)=(.*)$", block, re.MULTILINE):
        properties[key] = f"{properties[key]}\n{value}" if key in properties else value
    return State(properties)


def state(unit: str) -> State:
    return (show(unit) or [State({"Id": unit})])[0]


def command_lines(units: List[str]) -> List[str]:
    """The ExecStart of those of the units that are there. None, where systemd does not run or does not answer."""
    with contextlib.suppress(HpcError):
        if os.path.isdir("/run/systemd/system"):
            return _COMMAND_LINE.findall(run("show", "--property=ExecStart", "--", *units).stdout)
    return []


def version() -> int:
    number = re.search(r"\d+", do("--version"))
    return int(number.group()) if number else 0


def last_reload() -> float:
    """When systemd last reloaded, in seconds since the epoch. The time of boot if it does not tell, as on 247."""
    stamp = do("show", "--property=UnitsLoadTimestampMonotonic").partition("=")[2].strip()
    return _wall_clock(int(stamp or 0))


def journal(unit: str, since: float, most: int = JOURNAL_LINES) -> List[str]:
    """The unit's last lines. systemd's remarks on unit files are left out, because they quote values."""
    # With --since and without --reverse, --lines gives the first lines.
    selection = [f"--since=@{since:.6f}", "--reverse", f"--lines={most}"]
    # --unit misses why systemd could not start a program, if that process ended before journald looked it up.
    selection += [f"_SYSTEMD_UNIT={unit}", "+", f"UNIT={unit}", "_UID=0"]
    try:
        commands.run(["journalctl", "--sync"], seconds=10)
        lines = commands.run(["journalctl", "--quiet", "--output=cat", *selection], seconds=10).stdout.splitlines()
    except HpcError as error:
        return [f"(no journal: {error})"]
    return [line for line in reversed(lines) if line.strip() and not re.match(r"/\S+:\d+: ", line)][-most:]


def verify(unit: str, texts: Mapping[str, str], root: str) -> Optional[commands.Output]:
    """Have systemd load a unit as if these files under ``root`` held these texts. None if it cannot be asked."""
    program = commands.find("systemd-analyze")
    if program is None:
        return None
    with tempfile.TemporaryDirectory(prefix="batchyard-") as scratch:
        # systemd names a drop-in by its real path, and /tmp may be a link.
        stage = os.path.join(os.path.realpath(scratch), "stage")
        os.mkdir(stage)
        for path, text in texts.items():
            staged = os.path.join(stage, os.path.relpath(path, root))
            os.makedirs(os.path.dirname(staged), exist_ok=True)
            with open(staged, "wb") as handle:
                handle.write(text.encode())
            os.chmod(staged, 0o644)
        # The colon keeps the host's own directories. A file in the working directory would stand in for the unit.
        env = {**PLAIN, "SYSTEMD_UNIT_PATH": f"{stage}:"}
        output = commands.run([program, "verify", "--man=no", "--", unit], env=env, cwd=scratch)
    return output._replace(stderr=output.stderr.replace(stage, root))


def read_text(path: str) -> str:
    """A file that systemd names. It may be gone, or closed to us."""
    try:
        with open(path, encoding="utf-8", errors="replace") as handle:
            return handle.read(READ_CHARACTERS)
    except OSError:
        return ""


def known_keys() -> Dict[str, List[str]]:
    """The keys of each section, as this host's systemd lists them."""
    program = commands.find("systemd", ["/usr/lib/systemd", "/lib/systemd"])
    dump = commands.run([program, "--dump-configuration-items"]).stdout if program else ""
    blocks = re.findall(r"^\[(\w+)\]\n((?:\w.*\n)*)", dump, re.MULTILINE)
    return {section: re.findall(r"^(\w+)=", block, re.MULTILINE) for section, block in blocks}
