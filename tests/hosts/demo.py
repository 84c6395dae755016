"""`make demo`: a Slurm cluster on throwaway hosts, a second run, a refused change and an undone one."""

import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.hosts import slurm
from tests.hosts.cluster import REFUSED, UNDONE, summary
from tests.hosts.example import Site
from tests.hosts.host import wait_for
from tests.hosts.lab import Lab

STARTED = time.monotonic()
BROKEN_PROLOG = "#!/bin/bash\nif [ -d /scratch ]; then\n    echo ready\n"


def say(text):
    print(f"\n[{time.monotonic() - STARTED:3.0f} s] {text}", flush=True)


def show(lines):
    print("\n".join(f"        {line}" for line in lines), flush=True)


def sum_up(run, start=""):
    said = summary(run)
    show(said[said.index(start) :].splitlines())


def script_log(node, job):
    lines = node.sh("journalctl --quiet --output=cat --identifier=slurm-scripts").splitlines()
    return [line for line in lines if f" job {job} " in line]


def build(lab, directory):
    say("Booting a controller and two nodes. The first time, building their Debian root takes a minute or two.")
    head, *nodes = (lab.boot(name, slurm.BARE) for name in ("head", "n1", "n2"))
    site = Site(lab, directory / "inventory", {"slurmctld": ["head"], "slurmd": ["n1", "n2"]})

    say("ansible-playbook batchyard.hpc.site, with the example inventory")
    sum_up(site.run(), "Proof:")
    slurm.wait_until_idle(head)

    say("Running a job on both nodes as the user alice")
    show(head.sh("srun --nodes=2 sh -c 'echo $(id -un) on $(hostname), SCRATCH=$SCRATCH'", user="alice").splitlines())
    job = head.sh("squeue -h -t all -u alice -o %i")
    for node in nodes:
        wait_for(lambda node=node: len(script_log(node, job)) == 4, f"the four scripts on {node.name}")
        show(f"{node.name}: {line}" for line in script_log(node, job))

    say("The same playbook again")
    second = site.run()
    sum_up(second)
    assert second.changed == 0, second.output
    return site


def refuse(site):
    nodes = [site.lab.hosts[name] for name in site.groups["slurmd"]]
    say("Adding a prolog that lacks its `fi`")
    (site.directory / "files/prolog.d/60-broken").write_text(BROKEN_PROLOG)
    before = [node.snapshot("/etc/slurm") for node in nodes]
    refused = site.run(fails=True)
    (site.directory / "files/prolog.d/60-broken").unlink()
    sum_up(refused, "Refused:")
    assert summary(refused).endswith(REFUSED), refused.output
    assert [node.snapshot("/etc/slurm") for node in nodes] == before


def undo(site):
    head = site.lab.hosts["head"]
    say("While a job of alice's runs, a change of slurm.conf that Slurm accepts and that locks every user out")
    job = head.sh("sbatch --parsable --chdir=/tmp --job-name=long --wrap='sleep 600'", user="alice")
    wait_for(lambda: head.sh(f"squeue -h -j {job} -o %T") == "RUNNING", "the job to start")
    before = head.read("/etc/slurm/slurm.conf")
    site.variables["slurm_partitions"][0]["RootOnly"] = True
    undone = site.run(fails=True)
    sum_up(undone, "Failed:")
    assert UNDONE in summary(undone), undone.output
    assert head.read("/etc/slurm/slurm.conf") == before

    say("Her job still runs, and so does a new one")
    show(head.sh("squeue -o '%i %j %u %T %N'; srun hostname", user="alice").splitlines())


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with Lab.create() as lab, tempfile.TemporaryDirectory() as directory:
            site = build(lab, Path(directory))
            refuse(site)
            undo(site)
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The hosts are gone.")
    say("Done. The hosts are gone.")


if __name__ == "__main__":
    main()
