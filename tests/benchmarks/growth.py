"""What ten times the size costs, for each module or command alone."""

import json

from tests.benchmarks import oarprint, pbs, scripts
from tests.benchmarks.harness import table, usage
from tests.hosts import oar
from tests.hosts.host import CODE
from tests.hosts.lab import Lab


def install_twice(host, count):
    files = {f"{number:04d}": scripts.script(number) for number in range(count)}
    arguments = {"ANSIBLE_MODULE_ARGS": {"type": "prolog", "path": f"/srv/{count}/*", "files": files}}
    command = ["env", f"PYTHONPATH={CODE}", "python3", "-m", "tests.hosts.run_module", "slurm_script", "0"]
    return [usage(host, command, json.dumps(arguments)) for _ in range(2)]


def run(_rounds):
    with Lab.create() as lab:
        host = lab.boot("n1", oar.IMAGE)
        stages = zip(("first install", "unchanged"), install_twice(host, 100), install_twice(host, 1000), strict=True)
        rows = [(f"100 to 1,000 scripts, {stage}", a[0], b[0], a[1], b[1]) for stage, a, b in stages]
    (small,), (large,) = (oarprint.measure(count, [oar.OURS]) for count in (10_000, 100_000))
    rows.append(("oarprint, 10,000 to 100,000 resources", small[0], large[0], small[1], large[1]))
    rows += pbs.growth()
    shown = [
        (what, f"{a:.2f} to {b:.2f}", f"{b / a:.1f}", f"{low:.0f} to {high:.0f}") for what, a, b, low, high in rows
    ]
    table("Ten times the size", ("Work", "Seconds", "Ratio", "Peak MiB"), shown)
