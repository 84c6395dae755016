# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What runs leave for one another: the lock, and markers of pending work."""

import contextlib
import fcntl
import os
import stat
import tempfile
import time
from typing import Callable, Iterator, List, NamedTuple

from .errors import HpcError

LOCK_SECONDS = 300


def wait_until(condition: Callable[[], object], seconds: float, interval: float = 0.1) -> bool:
    """Poll a condition, at least once, and say whether it came true in time."""
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(interval)
    return True


def boot_id() -> str:
    with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as handle:
        return handle.read().strip()


def _directory() -> str:
    uid = os.geteuid()
    return "/run/batchyard" if uid == 0 else os.path.join(tempfile.gettempdir(), f"batchyard-{uid}")


def state_directory() -> str:
    """Where what must outlive a reboot is kept, made on demand by its writer with mode 0700."""
    return "/var/lib/batchyard" if _directory() == "/run/batchyard" else os.path.join(_directory(), "lasting")


def _make_directory() -> str:
    # Private, or any user of a compute node could hold the lock for ever.
    path = _directory()
    with contextlib.suppress(FileExistsError):
        os.mkdir(path, 0o700)
    info = os.lstat(path)
    if not stat.S_ISDIR(info.st_mode) or info.st_uid != os.geteuid():
        raise HpcError(f"{path} must be a directory that belongs to the user who runs the module")
    return path


@contextlib.contextmanager
def lock(name: str = "lock", seconds: float = 0) -> Iterator[None]:
    """Hold the host-wide lock, or another. The kernel frees it when its holder dies."""
    seconds = seconds or LOCK_SECONDS
    with open(os.path.join(_make_directory(), name), "ab") as handle:

        def acquired() -> bool:
            with contextlib.suppress(BlockingIOError):
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            return False

        if not wait_until(acquired, seconds):
            raise HpcError(f"another run has held {handle.name} for over {seconds} seconds")
        yield


class Marker(NamedTuple):
    """Pending work, such as a restart: set before the change, cleared once the work is verified.

    Unlike a handler, it outlives a run that is killed. A reboot clears most, and also restarts every daemon.
    """

    name: str
    #: For work that a reboot does not do. Such a marker counts under /run too, where a read-only host has it.
    lasting: bool = False

    @property
    def path(self) -> str:
        return os.path.join(state_directory() if self.lasting else _directory(), self.name)

    def _places(self) -> List[str]:
        return [path for path in sorted({self.path, Marker(self.name).path}) if os.path.exists(path)]

    def is_set(self) -> bool:
        return bool(self._places())

    def set(self) -> None:
        _make_directory()
        if self.lasting:
            with contextlib.suppress(OSError):
                os.makedirs(state_directory(), 0o700, exist_ok=True)
                with open(self.path, "ab") as handle:
                    os.fsync(handle.fileno())
                return
        open(Marker(self.name).path, "ab").close()

    def clear(self) -> None:
        for path in self._places():
            os.unlink(path)
