"""A Slurm cluster that its admin has set up by hand, with an inventory that only puts its hosts in groups."""

import json
import os
import re

from tests.hosts import slurm
from tests.hosts.controller import playbook
from tests.hosts.host import wait_for

#: What `scontrol show` prints that is no setting.
PASSING = re.compile(
    r"(?m)^(Configuration data as of|BOOT_TIME|HASH_VAL|NEXT_JOB_ID).*$"
    r"|\b(CPULoad|FreeMem|BootTime|SlurmdStartTime|LastBusyTime|AllocTRES|CPUAlloc|AllocMem|OS)=.*$"
    r"|State=(IDLE|MIXED|ALLOCATED)\b"
)


class HandMade:
    """``files`` has, for each host, the text of its files by their paths. One that starts with #! is executable."""

    def __init__(self, lab, directory, image, files):
        self.lab, self.directory, self.image = lab, directory, image
        self.head, *self.nodes = (lab.boot(name, image) for name in files)
        self.groups = {"slurmctld": [self.head.name], "slurmd": [node.name for node in self.nodes]}
        #: Further hosts of the inventory, and options for each run.
        self.absent, self.options = {}, []
        for host in (self.head, *self.nodes):
            for path, text in files[host.name].items():
                host.write(path, text, "755" if text.startswith("#!") else "644")

    def start(self, *first):
        self.head.sh(f"systemctl enable --now {' '.join(first)} slurmctld")
        for node in self.nodes:
            node.sh(f"systemctl enable --now {' '.join(first)} slurmd")
        names = self.groups["slurmd"]
        wait_for(lambda: {slurm.node_states(self.head).get(name) for name in names} == {"idle"}, "idle nodes")

    def run(self, play, *options, **settings):
        inventory = self.lab.inventory(self.groups)
        inventory["all"]["hosts"].update(self.absent)
        (self.directory / "hosts.yml").write_text(json.dumps(inventory))
        settings.setdefault("bin_dir", os.environ.get("BATCHYARD_ANSIBLE_BIN"))
        return playbook(f"batchyard.hpc.{play}", [self.directory / "hosts.yml"], *self.options, *options, **settings)

    def add_login(self, name="login"):
        self.groups.setdefault("slurm_login", []).append(name)
        return self.lab.boot(name, self.image)

    def submit(self, options=""):
        """A job that runs on the first node, and one that waits for it."""
        command = f"sbatch --parsable -D /tmp -w {self.nodes[0].name} --exclusive {options} --wrap='sleep 7200'"
        jobs = [self.head.sh(command, user="alice") for _ in range(2)]
        wait_for(lambda: self.nodes[0].run("pgrep -x sleep", check=False).stdout, "the job to start")
        return jobs

    def jobs(self):
        """With the process of the one that runs."""
        return self.head.sh("squeue -h -u alice -S i -o '%i %T %N'"), self.nodes[0].sh("pgrep -u alice -x sleep")

    def shown(self):
        text = self.head.sh("scontrol show config; scontrol --all show nodes; scontrol --all show partitions")
        return PASSING.sub("", text).splitlines()

    def written(self):
        """The text of each file in the inventory's directory."""
        paths = (path for path in self.directory.rglob("*") if path.is_file() and path.name != "hosts.yml")
        return {str(path.relative_to(self.directory)): path.read_text() for path in paths}

    def assert_clean(self):
        self.run("drift", "-e", "drift_fail=true")

    def assert_runs_a_job(self, host, options=""):
        node = self.nodes[-1].name
        assert host.sh(f"timeout 90 srun -D /tmp -w {node} {options} hostname", user="alice") == node
        wait_for(lambda: not self.head.sh("squeue -h -t COMPLETING"), "the job's epilog to end")
