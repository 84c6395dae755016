"""Accounts and users: the CPU that slurm_accounting costs its host, against one sacctmgr for each object.

Usage: python -m tests.benchmarks.accounting [ACCOUNTS [baseline] [growth]]
"""

import sys
import time

from tests.benchmarks.harness import play, table
from tests.hosts import accounting
from tests.hosts.lab import Lab

USERS_EACH = 10
#: In ticks: all processes of the host with those that they have reaped, and so sacctmgr, Python, sshd and the daemons.
CPU = "cat /proc/[0-9]*/stat 2>/dev/null | sed 's/.*) //' | awk '{sum += $12 + $13 + $14 + $15} END {print sum}'"


def accounts(count):
    """Each has a share of its own, so that no two can go into one command."""
    return {
        f"a{number}": {"Fairshare": 2 + number, "users": [f"u{number}x{each}" for each in range(USERS_EACH)]}
        for number in range(count)
    }


def one_for_each(declared, verb):
    for name, account in declared.items():
        yield f"{verb} account {name}" + (f" Fairshare={account['Fairshare']}" if verb == "add" else " WithAssoc")
        yield from (f"{verb} user {user} account={name}" + " WithAssoc" * (verb == "list") for user in account["users"])


def cost(host, work):
    """CPU seconds, seconds on the clock, and what the work returned."""
    ticks, started = int(host.sh(CPU)), time.monotonic()
    outcome = work()
    return (int(host.sh(CPU)) - ticks) / 100, time.monotonic() - started, outcome


def ours(lab, host, count):
    accounting.start_anew(host)
    task = play(lab.inventory(), host.name, [{"batchyard.hpc.slurm_accounting": {"accounts": accounts(count)}}])
    first, second = cost(host, task), cost(host, task)
    assert (first[2].changed, second[2].changed) == (1, 0)
    return first, second


def baseline(host, count):
    accounting.start_anew(host)
    scripts = ("".join(f"sacctmgr -i {line}\n" for line in one_for_each(accounts(count), v)) for v in ("add", "list"))
    return [cost(host, lambda script=script: host.run("sh -e", stdin=script, timeout=7200)) for script in scripts]


def compare(title, header, one, other):
    rows = [
        (stage, f"{a[0]:.1f}", f"{b[0]:.1f}", f"{a[0] / b[0]:.3f}", f"{a[1]:.0f}", f"{b[1]:.0f}", a[2].ssh_calls)
        for stage, a, b in zip(("create", "unchanged"), one, other, strict=True)
    ]
    table(title, ("Run", *(f"{each}, CPU s" for each in header), "Ratio", "Clock s", "Clock s", "ssh calls"), rows)


def run(_rounds, count=200, parts=("baseline", "growth")):
    with Lab.create() as lab:
        host = accounting.boot(lab)
        title = f"{host.sh('sinfo -V')}: {count:,} accounts and {count * USERS_EACH:,} users"
        if "baseline" in parts:
            compare(title, ("slurm_accounting", "A sacctmgr for each"), ours(lab, host, count), baseline(host, count))
        if "growth" in parts:
            small = count // 4
            sizes = (small * 10, small)
            compare(f"From {small} accounts to ten times that", sizes, *(ours(lab, host, size) for size in sizes))


if __name__ == "__main__":
    run(1, *map(int, sys.argv[1:2]), *filter(None, [sys.argv[2:]]))
