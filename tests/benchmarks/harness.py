"""Timing whole ansible-playbook commands against the floor: a play with one ping, over ssh with pipelining."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from tests.hosts.controller import playbook


@dataclass
class Case:
    name: str
    #: Runs the work once. It returns a controller Run, or the number of ssh calls.
    run: Callable
    #: Untimed, before each run.
    reset: Callable = lambda: None
    #: Whether a run must report a change. None does not look.
    changes: bool | None = False
    #: At most so many rounds, for a baseline that takes minutes.
    rounds: int = 1000


def play(inventory, host, tasks=(), **keywords):
    """A function that runs one play on one host."""
    plays = [{"hosts": host, "gather_facts": False, "tasks": list(tasks), **keywords}]
    return lambda: playbook(plays, [inventory])


def compare(title, floor, cases, rounds):
    """Run the floor and the cases in turn, round after round, print a table and return the median seconds."""
    cases = [Case("floor", floor), *cases]
    floor()  # Opens the ssh connection that the others reuse.
    seconds, calls = {case.name: [] for case in cases}, {}
    for number in range(rounds):
        for case in (case for case in cases if number < case.rounds):
            case.reset()
            started = time.monotonic()
            outcome = case.run()
            seconds[case.name].append(time.monotonic() - started)
            calls[case.name] = getattr(outcome, "ssh_calls", outcome)
            assert case.changes is None or bool(outcome.changed) == case.changes, outcome.output
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    rows = [
        (name, f"{median:.2f}", f"{median / medians['floor']:.2f}", calls[name], len(seconds[name]))
        for name, median in medians.items()
    ]
    table(title, ("Run", "Median s", "Times the floor", "ssh calls", "Rounds"), rows)
    return medians


def table(title, header, rows):
    print(f"\n### {title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def floor(inventory, host):
    return play(inventory, host, [{"ansible.builtin.ping": {}}])


def usage(host, command, stdin=""):
    """A command's CPU seconds, peak MiB and output, on a host that has GNU time."""
    done = host.run(["/usr/bin/time", "--format=%U %S %M", *command], stdin=stdin, timeout=3600)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return user + system, kibibytes / 1024, done.stdout
