"""Time limits that run out when a test says so, however slow the machine. Python loads this from PYTHONPATH.

TIME_IS_UP is a shell command, run at each pause between two polls. Whenever it succeeds, an hour passes.
HANGS is an argument. A program that was given it has its time limit cut to nothing.
"""

import os
import subprocess
import time

TIME_IS_UP, HANGS = os.environ.pop("TIME_IS_UP", ""), os.environ.pop("HANGS", "")
# subprocess takes shorter naps while it waits for a program.
POLL_SECONDS = 0.25
real_monotonic, real_sleep, real_communicate = time.monotonic, time.sleep, subprocess.Popen.communicate
skipped = []


def sleep(seconds):
    asked = TIME_IS_UP and seconds >= POLL_SECONDS
    if asked and subprocess.call(["sh", "-c", TIME_IS_UP], stdout=subprocess.DEVNULL) == 0:
        skipped.append(3600)
    real_sleep(seconds)


def communicate(process, stdin=None, timeout=None):
    return real_communicate(process, stdin, 0.01 if timeout and HANGS in process.args else timeout)


time.monotonic = lambda: real_monotonic() + sum(skipped)
time.sleep = sleep
subprocess.Popen.communicate = communicate
