"""The munge and slurmd roles on a converged node, against galaxyproject.slurm.

That role is in no package registry: set BATCHYARD_PEER_SLURM to a checkout of galaxyproject/ansible-slurm.
"""

import os
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Case, compare, floor, play
from tests.hosts import slurm
from tests.hosts.example import Site
from tests.hosts.images import Image
from tests.hosts.lab import Lab

OURS = [{"hosts": "n1", "gather_facts": False, "roles": ["batchyard.hpc.munge", "batchyard.hpc.slurmd"]}]
PEER_IMAGE = Image(installed=("python3-apt", "slurm-wlm", "slurm-wlm-doc"), setup=slurm.INSTALLED.setup)
PEER_VARIABLES = {
    "slurm_roles": ["exec"],
    "slurm_config": {"SlurmctldHost": "head", "ProctrackType": "proctrack/linuxproc", "SelectType": "select/cons_tres"},
    "slurm_nodes": [{"name": "n2"}],
    "slurm_partitions": [{"name": "main", "Nodes": "n2"}],
}


def run(rounds):
    with Lab.create() as lab, tempfile.TemporaryDirectory() as scratch:
        for name in ("head", "n1"):
            lab.boot(name, slurm.INSTALLED)
        site = Site(lab, Path(scratch, "inventory"), {"slurmctld": ["head"], "slurmd": ["n1"]})
        site.run()
        cases = [Case("munge and slurmd, with four kinds of script", lambda: site.run(play=OURS))]
        if path := os.environ.get("BATCHYARD_PEER_SLURM"):
            lab.boot("n2", PEER_IMAGE)
            peer = play(lab.inventory(), "n2", roles=[{"role": path, **PEER_VARIABLES}], gather_facts=True)
            peer()
            cases.append(Case("galaxyproject.slurm, with no scripts", peer))
        else:
            print("\nBATCHYARD_PEER_SLURM is not set, so galaxyproject.slurm is left out.")
        compare("A converged Slurm node", floor(lab.inventory(), "n1"), cases, rounds)
