"""A lab: hosts on one private bridge, each with its own user, PID and network namespaces and cgroup."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ansible

from tests.hosts import keeper
from tests.hosts.host import CODE, Host, wait_for
from tests.hosts.images import FIRST_UID, Image

REPOSITORY = Path(__file__).resolve().parents[2]

# Runs in a mount namespace of its own. The image stays as it is under an overlay.
BOOT = """
for group in $CGROUPS; do mkdir -p "$group"; echo $$ > "$group/cgroup.procs"; done
mount -t overlay overlay -o "lowerdir=$IMAGE,upperdir=$HOME_DIR/changes,workdir=$HOME_DIR/work" "$HOME_DIR/root"
echo $$ > "$HOME_DIR/nspawn"
exec systemd-nspawn --directory="$HOME_DIR/root" --boot --register=no --keep-unit --console=pipe --resolv-conf=off \
    --private-users-ownership=off --network-bridge=br0 --link-journal=no --timezone=off "$@"
"""

ADDRESS_UNIT = """[Unit]
DefaultDependencies=no
Before=sysinit.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=ip addr add {address}/24 dev host0
ExecStart=ip link set host0 up
"""

SSH_CONFIG = """Host *
    User root
    IdentityFile {directory}/key
    IdentitiesOnly yes
    StrictHostKeyChecking no
    UserKnownHostsFile /dev/null
    LogLevel ERROR
    KexAlgorithms curve25519-sha256
    ProxyCommand nsenter --target {keeper} --net socat - TCP:%h:%p,nodelay
"""


class Lab:
    """Use ``with Lab.create() as lab``. ``Lab(directory)`` joins a lab that another process made."""

    def __init__(self, directory):
        self.directory = Path(directory)
        self.keeper = int((self.directory / "keeper").read_text())

    @classmethod
    def create(cls, owner=None):
        """Make a lab that is removed when the owner dies: this process by default, nobody if 0."""
        if os.geteuid() != 0:
            raise RuntimeError("throwaway hosts need root")
        directory = Path(tempfile.mkdtemp(prefix="batchyard-", dir="/var/tmp"))
        owner = os.getpid() if owner is None else owner
        _spawn(["unshare", "--net", sys.executable, keeper.__file__, directory, str(owner)], directory / "keeper.log")
        wait_for((directory / "keeper").exists, "the lab's network")
        lab = cls(directory)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", directory / "key"], check=True)
        (directory / "ssh_config").write_text(SSH_CONFIG.format(directory=directory, keeper=lab.keeper))
        (directory / "names").write_text("127.0.0.1 localhost\n")
        (directory / "names").chmod(0o644)
        (directory / "hosts").mkdir()
        return lab

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        os.kill(self.keeper, signal.SIGTERM)
        wait_for(lambda: not self.directory.exists(), "the lab to be removed")

    @property
    def hosts(self):
        homes = (self.directory / "hosts").iterdir()
        return {home.name: Host(home) for home in sorted(homes)}

    def add_names(self, address, names):
        """Make names resolve on every host of the lab."""
        with open(self.directory / "names", "a") as handle:
            handle.writelines(f"{address} {name}\n" for name in names)

    def boot(self, name, image=None, binds=None):
        """Boot a host from an Image, or from the path of a root. ``binds`` maps its paths to ours, read-only."""
        root = image if isinstance(image, Path) else (image or Image()).root()
        address = f"192.0.2.{10 + len(self.hosts)}"
        home = self.directory / "hosts" / name
        self._personalise(home, address)
        self.add_names(address, [f"{name}.lab.test {name}"])
        mounts = {
            "/etc/hosts": self.directory / "names",
            f"{CODE}/ansible": Path(ansible.__file__).parent,
            f"{CODE}/ansible_collections/batchyard/hpc/plugins": REPOSITORY / "plugins",
            f"{CODE}/tests": REPOSITORY / "tests",
            **(binds or {}),
        }
        options = [f"--bind-ro={source}:{target}" for target, source in mounts.items()]
        options += [f"--machine={name}", f"--private-users={FIRST_UID}"]
        groups = " ".join(map(str, keeper.cgroups(f"{self.directory.name}/{name}")))
        enter = ["nsenter", "--target", str(self.keeper), "--net", "unshare", "--mount"]
        # nspawn keeps state under /run by machine name, which two labs may share.
        script = "mount -t tmpfs tmpfs /run" + BOOT
        variables = {"CGROUPS": groups, "IMAGE": str(root), "HOME_DIR": str(home)}
        (home / "start").write_text(json.dumps([[*enter, "sh", "-ec", script, "boot", *options], variables]))
        return self.start(name)

    def start(self, name):
        """Switch on a host that is halted. Its disk is as it was."""
        home = self.directory / "hosts" / name
        argv, variables = json.loads((home / "start").read_text())
        _spawn(argv, home / "log", **variables)
        host = Host(home)
        host.wait_until_booted()
        return host

    @contextlib.contextmanager
    def rebooting(self, names):
        """A reboot ends a host's container. Meanwhile, each of these is then switched on again."""
        is_over = threading.Event()
        for name in names:
            self.hosts[name].sh("systemctl unmask systemd-logind")  # shutdown goes through it.

        def watch(host):
            while not is_over.wait(0.3):
                if not Path("/proc", (host.home / "nspawn").read_text().strip(), "exe").exists():
                    self.halt(host.name)
                    self.start(host.name)

        with ThreadPoolExecutor(len(names)) as pool:
            watchers = [pool.submit(watch, self.hosts[name]) for name in names]
            try:
                yield
            finally:
                is_over.set()
            for each in watchers:
                each.result()

    def _personalise(self, home, address):
        changes = home / "changes"
        for directory in (changes, home / "work", home / "root"):
            directory.mkdir(parents=True)
        (home / "address").write_text(address)
        contents = {
            "etc/hostname": f"{home.name}\n",
            "etc/hosts": "",
            "etc/ssh/sshd_config.d/lab.conf": "AuthorizedKeysFile /etc/ssh/lab_key\n",
            "etc/ssh/lab_key": (self.directory / "key.pub").read_text(),
            "etc/systemd/system/lab-address.service": ADDRESS_UNIT.format(address=address),
            "etc/systemd/system/sysinit.target.d/lab.conf": "[Unit]\nWants=lab-address.service\n",
        }
        for name, text in contents.items():
            (changes / name).parent.mkdir(parents=True, exist_ok=True)
            (changes / name).write_text(text)
        for path in (changes, *changes.rglob("*")):
            os.chown(path, FIRST_UID, FIRST_UID)
            path.chmod(0o755 if path.is_dir() else 0o644)

    def halt(self, name):
        """Pull a host's plug. It stays in the inventory, unreachable."""
        keeper.remove_cgroup(f"{self.directory.name}/{name}")

    def inventory(self, groups=None):
        """An Ansible inventory of the lab's hosts. ``groups`` maps a group to its hosts' names."""
        connection = {
            "ansible_ssh_common_args": f"-F {self.directory}/ssh_config",
            "ansible_control_path_dir": str(self.directory / "control"),
            "ansible_ssh_pipelining": True,
            "ansible_python_interpreter": "/usr/bin/python3",
        }
        hosts = {name: {"ansible_host": host.address, **connection} for name, host in self.hosts.items()}
        children = {group: {"hosts": dict.fromkeys(names)} for group, names in (groups or {}).items()}
        return {"all": {"hosts": hosts, "children": children}}


def _spawn(argv, log, **variables):
    """Start a process that is not our child and that Ctrl-C does not reach: the keeper ends it."""
    with open(log, "w") as output:
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        subprocess.run(["setsid", "--fork", *argv], env={**os.environ, **variables}, check=True, **streams)
