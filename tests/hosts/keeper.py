"""The process that holds a lab's network, and removes the whole lab when told to or when its owner dies.

Usage: keeper.py DIRECTORY OWNER_PID, inside a new network namespace. Owner 0 means none.
"""

import contextlib
import os
import select
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

NETWORK = """
link set lo up
link add br0 type bridge
addr add 192.0.2.1/24 dev br0
link set br0 up
"""


def cgroups(name):
    """The cgroup of that name in each hierarchy that systemd uses: one under cgroup v2, two on a hybrid machine."""
    top = Path("/sys/fs/cgroup")
    trees = [top] if (top / "cgroup.controllers").exists() else [top / "systemd", top / "unified"]
    return [tree / name for tree in trees if tree.is_dir()]


def remove_cgroup(name):
    """End the processes of a cgroup that a lab made, and remove it."""
    for _attempt in range(200):
        groups = [Path(path) for top in cgroups(name) for path, _, _ in os.walk(top, topdown=False)]
        if not groups:
            return
        for group in groups:
            with contextlib.suppress(OSError):
                for pid in (group / "cgroup.procs").read_text().split():
                    os.kill(int(pid), signal.SIGKILL)
                group.rmdir()
        time.sleep(0.05)
    raise RuntimeError(f"the cgroup {name} does not empty")


def keep(directory, owner):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        watched = [os.pidfd_open(owner)] if owner else []
        subprocess.run(["ip", "-batch", "-"], input=NETWORK, text=True, check=True)
        (directory / "keeper.new").write_text(str(os.getpid()))
        (directory / "keeper.new").rename(directory / "keeper")
        select.select(watched, [], [])
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        remove_cgroup(directory.name)
        # Each host's mounts lived in its own namespace, and went with it.
        shutil.rmtree(directory)


if __name__ == "__main__":
    keep(Path(sys.argv[1]), int(sys.argv[2]))
