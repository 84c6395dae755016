# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The last words of a daemon that writes its errors to a file or a terminal, but not to the journal's socket."""

import contextlib
import os
import tempfile
from typing import List

from .. import files
from ..errors import HpcError
from ..runtime import wait_until
from . import systemctl

SECONDS = 3


def last_words(unit: str) -> List[str]:
    """Start a unit once more that has just exited with an error, and return its standard error."""
    state = systemctl.state(unit)
    if state.active or state.get("Result") != "exit-code":
        return []
    # Under /run, so that a killed run leaves it only until the next boot.
    drop_in = f"/run/systemd/system/{unit}.d/batchyard-stderr.conf"
    with contextlib.suppress(HpcError, OSError), tempfile.NamedTemporaryFile(dir="/run") as heard:
        os.makedirs(os.path.dirname(drop_in), exist_ok=True)
        try:
            files.put(drop_in, files.Entry(files.FILE, f"[Service]\nStandardError=file:{heard.name}\n".encode(), 0o644))
            _start_again(unit)
            wait_until(lambda: not systemctl.state(unit).active, SECONDS)
        finally:
            files.put(drop_in, None)
            systemctl.do("daemon-reload")
        # It must not go on writing to a file that is gone.
        if systemctl.state(unit).active:
            systemctl.do("restart", "--no-block", "--", unit)
        return heard.read().decode("utf-8", "replace").splitlines()
    return []


def _start_again(unit: str) -> None:
    systemctl.do("daemon-reload")
    systemctl.run("reset-failed", "--", unit)
    systemctl.run("restart", "--", unit, seconds=SECONDS)
