"""slurm_script against a play with one ping, over ssh. Usage: python -m tests.benchmarks.slurm_script [ROUNDS]."""

import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.hosts.controller import playbook
from tests.hosts.lab import Lab

#: How many scripts, and the bytes of each.
SIZES = [(200, 2048), (100, 6400), (1000, 2048), (1000, 64000)]
TARGET = "/srv/prolog.d"


def write_sources(directory, count, size):
    words = random.Random(count)
    directory.mkdir()
    for number in range(count):
        lines = "".join(f'[ -d "$SLURM_JOB_ID" ] || logger {words.randbytes(15).hex()}\n' for _ in range(size // 64))
        (directory / f"{number:04}").write_text(f"#!/bin/bash\n{lines}")


def measure(lab, source, rounds):
    """Seconds for each kind of run, taken in turns so that all meet the same load."""
    install = {"batchyard.hpc.slurm_script": {"type": "prolog", "path": f"{TARGET}/*", "src": str(source)}}
    runs = {"ping": ({"ansible.builtin.ping": {}}, 0), "first install": (install, 1), "unchanged": (install, 0)}
    seconds = {name: [] for name in runs}
    for _ in range(rounds):
        lab.hosts["node"].sh(f"rm -rf {TARGET}")
        for name, (task, changed) in runs.items():
            started = time.monotonic()
            run = playbook([{"hosts": "node", "gather_facts": False, "tasks": [task]}], [lab.inventory()])
            seconds[name].append(time.monotonic() - started)
            assert (run.changed, run.ssh_calls) == (changed, 1), run.output
    return {name: statistics.median(each) for name, each in seconds.items()}


def main(rounds=5):
    with Lab.create() as lab, tempfile.TemporaryDirectory() as scratch:
        lab.boot("node")
        for count, size in SIZES:
            source = Path(scratch, f"{count}-{size}")
            write_sources(source, count, size)
            medians = measure(lab, source, rounds)
            figures = [f"{name} {each:.2f} s ({each / medians['ping']:.2f}x)" for name, each in medians.items()]
            print(f"{count} scripts of {size} bytes: {', '.join(figures)}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
