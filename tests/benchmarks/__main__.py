"""`make bench`: ours and the baselines, back to back on the same throwaway hosts."""

import argparse
import importlib

SUITES = (
    "scripts",
    "roles",
    "systemd",
    "pbs",
    "oarprint",
    "growth",
    "planning",
    "validate",
    "fleet",
    "accounting",
    "maintenance",
)

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all")
parser.add_argument("--rounds", type=int, default=5)
options = parser.parse_args()
if set(options.suites) - set(SUITES):
    parser.error(f"the suites are {', '.join(SUITES)}")
for suite in options.suites or SUITES:
    importlib.import_module(f"tests.benchmarks.{suite}").run(options.rounds)
