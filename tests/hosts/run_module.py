"""Run a module inside a host, its arguments on standard input. Usage: run_module NAME KILL_AT."""

import importlib
import itertools
import os
import signal
import sys

ACTIONS = {"os.chmod", "os.chown", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.symlink", "subprocess.Popen"}


def kill_before(number):
    counter = itertools.count(1)

    def watch(event, args):
        acts = event in ACTIONS or (event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR))
        if acts and next(counter) == number:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


if __name__ == "__main__":
    name, kill_at = sys.argv[1:]
    del sys.argv[1:]
    module = importlib.import_module(f"ansible_collections.batchyard.hpc.plugins.modules.{name}")
    if int(kill_at):
        kill_before(int(kill_at))
    module.main()
