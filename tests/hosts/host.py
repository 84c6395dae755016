"""One booted throwaway host."""

import json
import os
import subprocess
import time
from pathlib import Path

#: Where a host sees, read-only, ansible, the collection's plugins and tests/.
CODE = "/opt/batchyard"
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


def wait_for(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} seconds for {what}")
        time.sleep(0.1)
    return result


class Host:
    def __init__(self, home):
        self.home = home
        self.name = home.name
        self.address = (home / "address").read_text()

    def _init(self):
        """The host's PID 1, once it is in a user namespace other than ours."""
        try:
            nspawn = int((self.home / "nspawn").read_text())
            for pid in Path(f"/proc/{nspawn}/task/{nspawn}/children").read_text().split():
                apart = os.readlink(f"/proc/{pid}/ns/user") != os.readlink("/proc/self/ns/user")
                if apart and Path(f"/proc/{pid}/comm").read_text() == "systemd\n":
                    return pid
        except (OSError, ValueError):
            pass
        return None

    def wait_until_booted(self):
        try:
            wait_for(self._init, f"{self.name} to start", 60)
            wait_for(lambda: self.run("systemctl is-active ssh", check=False).returncode == 0, f"{self.name}'s sshd")
        except TimeoutError as error:
            raise RuntimeError(f"{error}:\n{(self.home / 'log').read_text()[-3000:]}") from None

    def argv(self, command, user=None):
        """The command line that runs a shell string, or an argument list, inside the host."""
        pid = self._init()
        if pid is None:
            raise RuntimeError(f"{self.name} is not up")
        inner = ["bash", "-c", command] if isinstance(command, str) else list(command)
        if user:
            inner = ["setpriv", f"--reuid={user}", f"--regid={user}", "--init-groups", *inner]
        home = f"/home/{user}" if user else "/root"
        enter = ["nsenter", "-t", pid, "-U", "-m", "-p", "-n", "-u", "-i", "-C", "-r", "-S", "0", "-G", "0"]
        return [*enter, "env", "-i", "-C", home, f"HOME={home}", "LANG=C.UTF-8", f"PATH={PATH}", *inner]

    def run(self, command, stdin="", user=None, check=True, timeout=300):
        argv = self.argv(command, user)
        text = {"encoding": "utf-8", "errors": "surrogateescape"}
        done = subprocess.run(argv, input=stdin, capture_output=True, timeout=timeout, check=False, **text)
        if check and done.returncode:
            raise AssertionError(f"{self.name}: {command} gave {done.returncode}\n{done.stdout}{done.stderr}")
        return done

    def sh(self, command, **options):
        """Run a command that must succeed, and return its output, stripped."""
        return self.run(command, **options).stdout.strip()

    def write(self, path, text, mode="644"):
        script = 'mkdir -p "$(dirname "$1")" && rm -f "$1" && cat > "$1" && chmod "$2" "$1"'
        self.run(["sh", "-c", script, "write", path, mode], stdin=text)

    def read(self, path):
        return self.run(["cat", path]).stdout

    def exists(self, path):
        return self.run(["stat", path], check=False).returncode == 0

    def snapshot(self, *paths):
        """Names, kinds, modes, owners and contents under the paths, to prove that nothing changed."""
        script = 'find "$@" -printf "%p %y %m %U:%G %l\\n" | sort; find "$@" -type f -exec sha256sum {} + | sort'
        return self.run(["sh", "-c", script, "snapshot", *paths]).stdout

    def module(self, name, args, check=False, diff=False, user=None, kill_at=0, env=None):
        """Run one of our modules with no controller, and so no action plugin, and return its result.

        ``kill_at=N`` sends it SIGKILL just before its Nth write or process start; the result is then None.
        """
        args = {**args, "_ansible_check_mode": check, "_ansible_diff": diff}
        variables = [f"{key}={value}" for key, value in {"PYTHONPATH": CODE, **(env or {})}.items()]
        command = ["env", *variables, "python3", "-m", "tests.hosts.run_module", name, str(kill_at)]
        done = self.run(command, stdin=json.dumps({"ANSIBLE_MODULE_ARGS": args}), user=user, check=False, timeout=900)
        if kill_at and done.returncode in (-9, 137):
            return None
        if not done.stdout.strip().startswith("{"):
            raise AssertionError(f"{name} crashed on {self.name}:\n{done.stdout}{done.stderr}")
        result = {"failed": False, **json.loads(done.stdout)}
        result["warnings"] = [each["event"]["msg"] for each in result.get("warnings", [])]
        return result
