"""Our oarprint against Debian's Perl tool, on one throwaway host: python -m tests.benchmarks.oarprint 100000 1"""

import argparse
import os
import statistics
import tempfile

from tests.hosts import oar
from tests.hosts.lab import Lab

INPUT = "/srv/resources"
ARGUMENTS = ["host", "-P", "host,cpu,core", "-f", INPUT]


def measure(host, command):
    """Return the CPU seconds, the peak MiB, and what was printed with its order taken out."""
    done = host.run(["/usr/bin/time", "--format=%U %S %M", *command, *ARGUMENTS], timeout=3600)
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return user + system, kibibytes / 1024, oar.in_any_order(done.stdout, ",", r"[\w-]+")


def main(resources=10_000, repeats=3):
    with tempfile.NamedTemporaryFile("w") as file, Lab.create() as lab:
        file.writelines(oar.properties_file(resources))
        file.flush()
        os.chmod(file.name, 0o644)
        host = lab.boot("bench", oar.IMAGE, binds={INPUT: file.name})
        ours, perl = [], []
        for _ in range(repeats):
            ours.append(measure(host, oar.OURS))
            perl.append(measure(host, oar.PERL))
    if ours[0][2] != perl[0][2]:
        raise SystemExit("The two tools did not print the same.")
    medians = [[statistics.median(run[column] for run in runs) for column in (0, 1)] for runs in (ours, perl)]
    print(f"| `oarprint host -P host,cpu,core`, {resources:,} resources of 40 properties | CPU s | Peak MiB |")
    print("|---|---|---|")
    for name, (seconds, mebibytes) in zip(("batchyard.hpc", "Debian's Perl tool"), medians, strict=True):
        print(f"| {name} | {seconds:.2f} | {mebibytes:.0f} |")
    print(f"| Ratio | {medians[0][0] / medians[1][0]:.3f} | {medians[0][1] / medians[1][1]:.3f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("resources", type=int, nargs="?", default=10_000)
    parser.add_argument("repeats", type=int, nargs="?", default=3)
    main(**vars(parser.parse_args()))
