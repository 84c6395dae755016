"""A unit to experiment on."""

from tests.hosts.host import wait_for

UNITS = "/etc/systemd/system"
SLEEPER = "[Service]\nExecStart=/bin/sleep 1000\n"


class Demo:
    def __init__(self, host, name):
        self.host = host
        self.name = name
        self.directory = f"{UNITS}/{name}.d"
        self.path = f"{self.directory}/ours.conf"

    def install(self, text=SLEEPER, start=True):
        """systemd reads a unit that it has not seen before without a reload."""
        self.host.write(f"/lib/systemd/system/{self.name}", text)
        if start:
            self.systemctl("start")
        return self

    def systemctl(self, verb):
        self.host.run(["systemctl", verb, self.name])

    def show(self, key):
        return self.host.sh(["systemctl", "show", "--value", "-p", key, self.name])

    @property
    def pid(self):
        return int(self.show("MainPID"))

    def process_directory(self):
        """systemd calls a service started before its process has its limits and its program, so wait for those."""
        directory = f"/proc/{self.pid}"
        wait_for(lambda: self.host.read(f"{directory}/comm") == "sleep\n", f"the program of {self.name}")
        return directory

    def process(self, file):
        return self.host.read(f"{self.process_directory()}/{file}")

    @property
    def open_files(self):
        """The running process's own limit, which `systemctl show` does not tell."""
        return int(self.process("limits").split("Max open files")[1].split()[0])

    def override(self, service=None, fails=False, how=None, **args):
        """Run the module, with ``service`` as the [Service] section. ``how`` goes to ``Host.module``."""
        sections = {"sections": {"Service": service}} if service else {}
        args = {"unit": self.name, "name": "ours", "settle": 0, **sections, **args}
        result = self.host.module("systemd_override", args, **(how or {}))
        assert result is None or result["failed"] == fails, result
        return result


def did(result):
    return {key for key in ("changed", "reloaded", "restarted") if result[key]}
