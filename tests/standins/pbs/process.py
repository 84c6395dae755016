"""What the stand-in's daemons have in common: a lock file with their pid, a log, and leaving the terminal."""

import os
import time
from pathlib import Path

HOMES = {"torque": "/var/spool/torque", "openpbs": "/var/spool/pbs"}


def detach(lock):
    """The lock has the new process's id by the time that the first one ends."""
    pid = os.fork()
    if pid:
        lock.write_text(f"{pid}\n")
        os._exit(0)
    os.setsid()
    for stream in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)


def is_running(lock):
    return lock.exists() and Path("/proc", lock.read_text().strip() or "none", "exe").exists()


def log(home, daemon, *lines):
    directory = Path(home, f"{daemon}_logs")
    directory.mkdir(exist_ok=True)
    with open(directory / time.strftime("%Y%m%d"), "a") as handle:
        handle.writelines(f"{time.strftime('%m/%d/%Y %H:%M:%S')};0002;pbs_{daemon};{line}\n" for line in lines)
