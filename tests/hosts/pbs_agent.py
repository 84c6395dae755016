"""Runs on a PBS server for the tests: one JSON request a line in, one reply out.

It stays up and forks for each module run, which saves a connection and Ansible's imports every time.
"""

import importlib
import json
import os
import pwd
import resource
import subprocess
import sys
import tempfile
import traceback

from tests.hosts.run_module import kill_before


def shell(command, stdin):
    text = {"encoding": "utf-8", "errors": "surrogateescape"}
    done = subprocess.run(["bash", "-c", command], input=stdin, capture_output=True, timeout=1800, check=False, **text)
    return [done.returncode, done.stdout, done.stderr]


def shorten_timeouts(seconds):
    """Make every time limit short. A command that has none still hangs."""
    communicate = subprocess.Popen.communicate
    subprocess.Popen.communicate = lambda self, input=None, timeout=None: communicate(self, input, timeout and seconds)


def become(module, started, user=None, kill_at=0, patience=0, megabytes=0):
    """Be the module, in a child process."""
    sys.addaudithook(lambda event, args: event == "subprocess.Popen" and print(json.dumps(args[1]), file=started))
    if user:
        account = pwd.getpwnam(user)
        os.initgroups(user, account.pw_gid)
        os.setgid(account.pw_gid)
        os.setuid(account.pw_uid)
        os.environ.update(USER=user, LOGNAME=user, HOME=account.pw_dir)
    if megabytes:
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))
    if patience:
        shorten_timeouts(patience)
    if kill_at:
        kill_before(kill_at)
    module.main()


def start(name, args, **options):
    module = importlib.import_module(f"ansible_collections.batchyard.hpc.plugins.modules.{name}")
    source, output, started = (tempfile.TemporaryFile("w+", buffering=1) for _ in range(3))  # noqa: SIM115
    json.dump({"ANSIBLE_MODULE_ARGS": args}, source)
    source.seek(0)
    pid = os.fork()
    if pid == 0:
        try:
            os.dup2(source.fileno(), 0)
            sys.stdin, sys.stdout = source, output
            become(module, started, **options)
        except Exception:
            traceback.print_exc(file=output)
        finally:
            output.flush()
            os._exit(0)
    return pid, output, started


def finish(pid, output, started):
    _pid, status, usage = os.wait4(pid, 0)
    output.seek(0)
    started.seek(0)
    return {
        "killed": os.WIFSIGNALED(status),
        "output": output.read(),
        "processes": [json.loads(line) for line in started],
        "mib": usage.ru_maxrss / 1024,
    }


def modules(runs):
    """Run the modules at the same time."""
    return [finish(*child) for child in [start(**run) for run in runs]]


if __name__ == "__main__":
    os.chdir("/")
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(modules(**request) if "runs" in request else shell(**request)), flush=True)
