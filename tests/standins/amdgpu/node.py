"""A throwaway host as a GPU node."""

import json

from tests.hosts.host import CODE
from tests.hosts.images import Image

# The molecule scenario's lab.yml names the same packages, so that the image is built once.
IMAGE = Image(installed=("python3-apt", "python3-grpcio"), available=("libdrm-amdgpu1", "libhwloc15"))
STANDINS = f"{CODE}/tests/standins/amdgpu"
UNIT = "amd-k8s-device-plugin.service"
BINARY = "/usr/bin/amd-k8s-device-plugin"
WRAPPER = f"{BINARY}.wrapper"
DROP_IN = f"/etc/systemd/system/{UNIT}.d/amd-k8s-device-plugin-wrapper.conf"
TWO_GPUS = {"amd.com/gpu": ["0000:10:00.0", "0000:11:00.0"]}
LINK = f"/etc/systemd/system/kubelet.service.wants/{UNIT}"
#: Takes a number of devices, waits until the kubelet has that many, and prints them.
ASK = f"cd {CODE} && python3 -m tests.standins.amdgpu.ask"


def clock(time_is_up="", hangs=""):
    """The environment for a module whose time limits the test controls. See clock/sitecustomize.py."""
    return {"PYTHONPATH": f"{STANDINS}/clock:{CODE}", "TIME_IS_UP": time_is_up, "HANGS": hangs}


class Node:
    """Starts with two GPUs and a running kubelet. The plugin's package is there for apt, and not installed."""

    def __init__(self, lab, name):
        self.host = lab.boot(name, IMAGE)
        self.host.run([f"{STANDINS}/prepare-node"])

    def plugin(self, check=False, kill_at=0, env=None, **options):
        options = {"sysfs_root": "/srv/sys", **options}
        return self.host.module("gpu_device_plugin", options, check=check, diff=True, kill_at=kill_at, env=env)

    def set_gpus(self, *modes):
        self.host.run(f"cd {CODE} && python3 -m tests.standins.amdgpu.sysfs /srv/sys {' '.join(modes)}")

    def devices(self, count):
        """The kubelet's devices, once it has that many."""
        return json.loads(self.host.sh(f"{ASK} {count}"))

    def show(self, key):
        return self.host.sh(f"systemctl show --value -p {key} {UNIT}")

    def command_line(self):
        return self.host.read(f"/proc/{self.show('MainPID')}/cmdline").split("\0")[:-1]

    def snapshot(self):
        files = self.host.snapshot("/etc/systemd/system", "/etc/udev", "/etc/modules-load.d", "/usr/local/lib")
        return files + self.host.run(f"sha256sum {BINARY}*; ls -A /usr/bin | grep batchyard", check=False).stdout
