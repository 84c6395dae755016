"""Root file systems for throwaway hosts, built once and cached."""

import contextlib
import fcntl
import hashlib
import os
import shutil
import stat
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

CACHE = Path(os.environ.get("BATCHYARD_CACHE", "/var/cache/batchyard-hpc"))
SUITE = os.environ.get("BATCHYARD_SUITE", "bookworm")
# A host's root is this unprivileged user of the machine.
FIRST_UID = 0x5BA70000
BASE_PACKAGES = "systemd,systemd-sysv,dbus,openssh-server,python3,iproute2,procps,sudo"
REPOSITORY = "srv/packages"

# Hosts have no way out, so what a role may install waits in a local apt repository.
PREPARE = f"""
printf '#!/bin/sh\\nexit 101\\n' > /usr/sbin/policy-rc.d && chmod +x /usr/sbin/policy-rc.d
printf 'APT::Install-Recommends "false";\\nDPkg::Options {{"--force-unsafe-io";}};\\n' > /etc/apt/apt.conf.d/lab
useradd --create-home --uid 1500 alice
usermod --password '*' root
[ -z "$INSTALLED" ] || apt-get install -qy $INSTALLED
apt-get clean
[ -z "$AVAILABLE" ] || apt-get install -qy --download-only $AVAILABLE
mkdir -p /{REPOSITORY}
cd /var/cache/apt/archives
for deb in $(find . -name '*.deb'); do mv "$deb" "/{REPOSITORY}/$(echo "$deb" | tr -d %)"; done
rm -rf /usr/sbin/policy-rc.d /etc/apt/sources.list.d/* /var/lib/apt/lists/*_*
echo 'deb [trusted=yes] copy:/{REPOSITORY} ./' > /etc/apt/sources.list
systemctl mask apt-daily.timer apt-daily-upgrade.timer dpkg-db-backup.timer console-getty.service systemd-logind.service
: > /etc/machine-id
"""


@dataclass(frozen=True)
class Image:
    """A Debian root with some packages ``installed``, and others ``available`` to apt. ``setup`` is shell text."""

    installed: tuple = ()
    available: tuple = ()
    suite: str = SUITE
    setup: str = ""

    def root(self):
        digest = hashlib.sha256(f"{self!r}{BASE_PACKAGES}{PREPARE}".encode()).hexdigest()[:12]
        return _cached(f"{self.suite}-{digest}", self._build)

    def _build(self, root):
        _run("cp", "-a", "--one-file-system", base_root(self.suite), root)
        variables = {"INSTALLED": " ".join(self.installed), "AVAILABLE": " ".join(self.available)}
        chroot = ["unshare", "--pid", "--fork", "--kill-child", "--mount", "--uts", "--ipc", f"--root={root}"]
        _run(*chroot, "--mount-proc", "sh", "-ec", "apt-get update -q" + PREPARE + self.setup, **variables)
        index = subprocess.check_output(["apt-ftparchive", "packages", "."], cwd=root / REPOSITORY)
        (root / REPOSITORY / "Packages").write_bytes(index)
        shift_ownership(root)


def base_root(suite):
    def build(root):
        options = ["--variant=apt", "--mode=unshare", f"--include={BASE_PACKAGES}", "--skip=cleanup/apt/lists"]
        _run("mmdebstrap", *options, "--dpkgopt=path-exclude=/usr/share/doc/*", suite, root)

    return _cached(f"{suite}-base-{hashlib.sha256(BASE_PACKAGES.encode()).hexdigest()[:12]}", build)


def shift_ownership(root):
    """Hand a root to the hosts' range of user ids. ``Lab.boot`` takes any root prepared like this."""
    for path in (root, *(Path(top, name) for top, folders, names in os.walk(root) for name in folders + names)):
        info = path.lstat()
        if info.st_uid < FIRST_UID:  # A hard link comes up twice.
            os.lchown(path, FIRST_UID + info.st_uid, FIRST_UID + info.st_gid)
            if info.st_mode & (stat.S_ISUID | stat.S_ISGID):  # chown clears these.
                path.chmod(stat.S_IMODE(info.st_mode))


def _cached(name, build):
    root, draft = CACHE / name, CACHE / f"{name}.draft"
    if root.exists():
        return root
    CACHE.mkdir(parents=True, exist_ok=True, mode=0o755)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            print(f"Building the root {name}; it is cached in {CACHE}", file=sys.stderr, flush=True)
            shutil.rmtree(draft, ignore_errors=True)
            try:
                build(draft)
                draft.rename(root)
            finally:
                with contextlib.suppress(FileNotFoundError):
                    shutil.rmtree(draft)
    return root


def _run(*argv, **variables):
    env = {**os.environ, "PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "DEBIAN_FRONTEND": "noninteractive", **variables}
    done = subprocess.run(argv, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{argv[0]} failed:\n{done.stdout[-3000:]}{done.stderr[-3000:]}")
