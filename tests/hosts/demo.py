"""`make demo`: a Slurm cluster on throwaway hosts, a job, a second run and a refused prolog."""

import signal
import sys
import tempfile
import time
from pathlib import Path

from tests.hosts import slurm
from tests.hosts.example import Site
from tests.hosts.host import wait_for
from tests.hosts.lab import Lab

STARTED = time.monotonic()
BROKEN_PROLOG = "#!/bin/bash\nif [ -d /scratch ]; then\n    echo ready\n"


def say(text):
    print(f"\n[{time.monotonic() - STARTED:3.0f} s] {text}", flush=True)


def show(lines):
    print("\n".join(f"        {line}" for line in lines), flush=True)


def recap(run):
    show(line.rstrip() for line in run.output.partition("PLAY RECAP")[2].splitlines()[1:] if line)


def script_log(node):
    return node.sh("journalctl --quiet --output=cat --identifier=slurm-scripts").splitlines()


def demonstrate(lab, directory):
    say("Booting a controller and two nodes. The first time, building their Debian root takes a minute or two.")
    head, *nodes = (lab.boot(name, slurm.BARE) for name in ("head", "n1", "n2"))
    site = Site(lab, directory / "inventory", {"slurmctld": ["head"], "slurmd": ["n1", "n2"]})

    say("ansible-playbook batchyard.hpc.site, with the example inventory")
    recap(site.run(progress=lambda line: line.startswith("PLAY [") and show([line.rstrip("* \n")])))
    slurm.wait_until_idle(head)

    say("Running a job on both nodes as the user alice")
    show(head.sh("srun --nodes=2 sh -c 'echo $(id -un) on $(hostname), SCRATCH=$SCRATCH'", user="alice").splitlines())
    for node in nodes:
        wait_for(lambda node=node: len(script_log(node)) == 4, f"the four scripts on {node.name}")
        show(f"{node.name}: {line}" for line in script_log(node))

    say("The same playbook again")
    second = site.run()
    recap(second)
    assert second.changed == 0, second.output

    say("Adding a prolog that lacks its `fi`")
    (site.directory / "files/prolog.d/60-broken").write_text(BROKEN_PROLOG)
    before = [node.snapshot("/etc/slurm") for node in nodes]
    refused = site.run(fails=True)
    show([line for line in refused.output.splitlines() if "60-broken" in line][:1])
    assert "60-broken" in refused.output, refused.output
    assert [node.snapshot("/etc/slurm") for node in nodes] == before
    show(["Refused. The nodes are as they were:", *head.sh("sinfo").splitlines()])


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    try:
        with Lab.create() as lab, tempfile.TemporaryDirectory() as directory:
            demonstrate(lab, Path(directory))
    except KeyboardInterrupt:
        sys.exit("\nInterrupted. The hosts are gone.")
    say("Done. The hosts are gone.")


if __name__ == "__main__":
    main()
