# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Running a program, always with a time limit, which AnsibleModule.run_command lacks."""

import contextlib
import os
import signal
import subprocess
from typing import Mapping, NamedTuple, Optional, Sequence

from ansible.module_utils.common.process import get_bin_path

from .errors import HpcError

DEFAULT_SECONDS = 60


class TimedOut(HpcError):
    """The program did not end in time, and was killed."""


class Output(NamedTuple):
    rc: int
    stdout: str
    stderr: str

    @property
    def words(self) -> str:
        """What the program had to say, for an error message."""
        return self.stderr.strip() or self.stdout.strip() or f"exit status {self.rc}"


def find(name: str, directories: Sequence[str] = ()) -> Optional[str]:
    """Look for a program in the given directories, then on PATH and in the sbin directories."""
    try:
        return str(get_bin_path(name, opt_dirs=list(directories)))
    except ValueError:
        return None


def run(
    argv: Sequence[str],
    stdin: str = "",
    env: Optional[Mapping[str, Optional[str]]] = None,
    cwd: str = "/",
    seconds: float = DEFAULT_SECONDS,
) -> Output:
    """Run a program with no shell, in the C locale. ``env`` adds to the environment, and with None takes away."""
    variables = {**os.environ, "LC_ALL": "C", **(env or {})}
    try:
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function
            argv,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={name: value for name, value in variables.items() if value is not None},
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise HpcError(f"cannot run {argv[0]}: {error.strerror}") from error
    try:
        stdout, stderr = process.communicate(stdin.encode("utf-8", "surrogateescape"), timeout=seconds)
    except subprocess.TimeoutExpired:
        # A setuid program, or one stuck on a dead file server, may not die. It is not waited for.
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate(timeout=1)
        raise TimedOut(f"{os.path.basename(argv[0])} did not finish within {seconds:g} seconds") from None
    return Output(process.returncode, stdout.decode("utf-8", "replace"), stderr.decode("utf-8", "replace"))


def check(argv: Sequence[str], seconds: float = DEFAULT_SECONDS) -> str:
    """Run a program that must succeed, and return what it printed."""
    output = run(argv, seconds=seconds)
    if output.rc != 0:
        raise HpcError(f"{os.path.basename(argv[0])} failed: {output.words}")
    return output.stdout
