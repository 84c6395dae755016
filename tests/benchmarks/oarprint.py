"""Our oarprint against Debian's Perl tool, on one throwaway host."""

import os
import statistics
import tempfile

from tests.benchmarks.harness import table, usage
from tests.hosts import oar
from tests.hosts.lab import Lab

INPUT = "/srv/resources"
ARGUMENTS = ["host", "-P", "host,cpu,core", "-f", INPUT]


def measure(resources, commands):
    """For each command, its CPU seconds and peak MiB. All must print the same, order aside."""
    with tempfile.NamedTemporaryFile("w") as file, Lab.create() as lab:
        file.writelines(oar.properties_file(resources))
        file.flush()
        os.chmod(file.name, 0o644)
        host = lab.boot("bench", oar.IMAGE, binds={INPUT: file.name})
        runs = [usage(host, [*command, *ARGUMENTS]) for command in commands]
    printed = [oar.in_any_order(stdout, ",", r"[\w-]+") for _, _, stdout in runs]
    assert all(each == printed[0] for each in printed)
    return [(seconds, mebibytes) for seconds, mebibytes, _ in runs]


def run(rounds):
    *ours, perl = measure(100_000, [oar.OURS] * rounds + [oar.PERL])
    median = [statistics.median(column) for column in zip(*ours, strict=True)]
    rows = [
        (name, f"{seconds:.2f}", f"{mebibytes:.0f}", count)
        for name, (seconds, mebibytes), count in (("ours", median, rounds), ("Debian's Perl tool", perl, 1))
    ]
    title = "oarprint host -P host,cpu,core: 100,000 resources of 40 properties"
    table(title, ("Run", "CPU s", "Peak MiB", "Rounds"), rows)
