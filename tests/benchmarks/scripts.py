"""200 prolog scripts of 2 KB: slurm_script, against stock copy and Puppet."""

import subprocess
import tempfile
from pathlib import Path

from tests.benchmarks.harness import Case, compare, floor, play
from tests.hosts.images import Image
from tests.hosts.lab import Lab

DIRECTORY = "/etc/slurm/prolog.d"
MANIFEST = """file { '/etc/slurm/puppet.d':
  ensure => directory, source => '/srv/prolog.d', owner => root, group => root, mode => '0755',
  recurse => true, recurselimit => 1, purge => true }
"""


def script(number):
    checks = "".join(f'[ -d "/scratch/{number}/{line}" ] || logger "no directory {line}"\n' for line in range(36))
    return f"#!/bin/bash\n{checks}"


def write_scripts(directory, count):
    directory.mkdir(mode=0o755)
    for number in range(count):
        (directory / f"{number:04d}-check").write_text(script(number))
    return str(directory)


def run(rounds):
    with Lab.create() as lab, tempfile.TemporaryDirectory() as scratch:
        source = write_scripts(Path(scratch, "prolog.d"), 200)
        host = lab.boot("n1", Image(installed=("puppet-agent",)), binds={"/srv/prolog.d": source})
        host.write("/srv/prolog.pp", MANIFEST)
        host.sh("mkdir -p /etc/slurm")
        inventory = lab.inventory()
        arguments = {"type": "prolog", "path": f"{DIRECTORY}/*", "src": source}
        ours = play(inventory, "n1", [{"batchyard.hpc.slurm_script": arguments}])
        copy = play(
            inventory, "n1", [{"ansible.builtin.copy": {"src": f"{source}/", "dest": DIRECTORY, "mode": "755"}}]
        )

        def puppet():
            ssh = ["ssh", "-F", lab.directory / "ssh_config", host.address]
            subprocess.run([*ssh, "puppet", "apply", "/srv/prolog.pp"], check=True, capture_output=True)
            return 1

        def wipe():
            host.sh(f"rm -rf {DIRECTORY}")

        first = [Case("slurm_script", ours, wipe, changes=True), Case("copy", copy, wipe, changes=True, rounds=1)]
        compare("200 scripts, first install", floor(inventory, "n1"), first, rounds)
        ours()
        puppet()
        unchanged = [
            Case("slurm_script", ours),
            Case("puppet apply, sources already on the node", puppet, changes=None),
            Case("copy, which does not purge", copy, rounds=1),
        ]
        compare("200 scripts, unchanged", floor(inventory, "n1"), unchanged, rounds)
