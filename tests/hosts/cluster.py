"""A Slurm cluster that `site` has built from the example inventory, and judging it as its admin would."""

import contextlib
import copy
import os
import re
import shutil

from tests.hosts import slurm
from tests.hosts.example import Site
from tests.hosts.host import wait_for

POINT = "/var/lib/batchyard/restore-point.json"
WATCHED = "/etc/slurm /etc/munge /etc/default/slurmd /etc/systemd/system /opt/site"
#: A script that is taken back while jobs run may stay as one that does nothing.
FILES = f"""
for path in $(find {WATCHED} -type f 2>/dev/null | sort); do
    grep -qs 'does nothing\\|retired' "$path" || echo "$(stat -c '%a %U:%G' "$path") $(sha256sum "$path")"
done
cat /run/slurm/conf/slurm.conf 2>/dev/null | sha256sum
"""
REFUSED, UNDONE = "Refused. Nothing has changed.", "The change failed and is undone."


class Cluster(Site):
    """``head`` and nodes of two CPUs, so that a second job fits beside one that runs."""

    def __init__(self, lab, directory, configless=True, nodes=2, image=slurm.INSTALLED):
        names = [f"n{number + 1}" for number in range(nodes)]
        self.head, *self.nodes = (lab.boot(name, image) for name in ("head", *names))
        super().__init__(lab, directory / "inventory", {"slurmctld": ["head"], "slurmd": names})
        self.variables["slurm_config"]["SelectTypeParameters"] = "CR_CPU"
        self.variables["slurm_nodes"] = [{"NodeName": f"n[1-{nodes}]", "CPUs": 2}]
        self.variables.update(slurm_enable_configless=configless, slurmd_wait=10, slurmctld_wait=15)
        self.run()

    def run(self, *options, play="batchyard.hpc.slurm", **settings):
        return super().run(*options, play=play, bin_dir=os.environ.get("BATCHYARD_ANSIBLE_BIN"), **settings)

    def declare(self, change):
        """A name that starts with a capital is a key of slurm_config, and one with a slash a file of the inventory."""
        for name, value in change.items():
            if "/" in name and value is None:
                (self.directory / name).unlink()
            elif "/" in name:
                (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
                (self.directory / name).write_text(value)
            elif name[0].isupper() and value is None:
                del self.variables["slurm_config"][name]
            else:
                (self.variables["slurm_config"] if name[0].isupper() else self.variables)[name] = value

    @contextlib.contextmanager
    def declaring(self, change):
        """Afterwards the inventory is as it was. The hosts are left alone."""
        variables, kept = copy.deepcopy(self.variables), self.directory.with_name("kept")
        shutil.copytree(self.directory, kept)
        try:
            self.declare(change)
            yield
        finally:
            self.variables = variables
            shutil.rmtree(self.directory)
            kept.rename(self.directory)

    def files(self):
        return {host.name: host.sh(FILES) for host in (self.head, *self.nodes)}

    def points(self):
        return [host.name for host in (self.head, *self.nodes) if host.exists(POINT)]

    def states(self):
        """Each node's state and reason. Whether it has jobs makes no difference."""
        # A resumed node has a star until it answers the next ping.
        listing = self.head.sh("sinfo --all -hN -o '%N|%T|%E'").replace("*|", "|")
        rows = (line.split("|") for line in listing.splitlines())
        plain = {**dict.fromkeys(("mixed", "allocated", "completing", "planned"), "idle"), "draining": "drained"}
        states = {name: (plain.get(state, state), reason) for name, state, reason in rows}
        # A node that is resumed while it has a job shows its last reason until it registers again.
        return {name: ("idle", "none") if each[0] == "idle" else each for name, each in states.items()}

    def start_job(self, node, cpus=1):
        job = self.head.sh(f"sbatch --parsable -D /tmp -w {node.name} -c {cpus} --wrap='sleep 7200'", user="alice")
        wait_for(lambda: node.run(f"pgrep -f 'slurmstepd: .{job}.batch'", check=False).stdout, "the job to start")
        return job

    def end_job(self, job):
        self.head.sh(f"scancel {job}")
        wait_for(lambda: job not in self.head.sh("squeue -h -o %i").split(), f"job {job} to end")

    def assert_running(self, job):
        record = self.head.sh(f"scontrol show job {job}")
        assert "JobState=RUNNING" in record
        assert "Restarts=0" in record
        node = self.lab.hosts[re.search(r"BatchHost=(\w+)", record).group(1)]
        assert node.run(f"pgrep -f 'slurmstepd: .{job}.batch'", check=False).stdout

    def assert_jobs_work(self, names=None, options=""):
        """An ordinary user's srun and sbatch, on all the nodes at once."""
        names = names or [node.name for node in self.nodes]
        where = f"-D /tmp -N {len(names)} -w {','.join(names)} {options}"
        assert sorted(self.head.sh(f"timeout 60 srun {where} hostname", user="alice").split()) == names
        job = self.head.sh(f"sbatch --parsable -o /dev/null {where} --wrap='srun true'", user="alice")
        wait_for(lambda: "JobState=COMPLETED" in self.head.sh(f"scontrol show job {job}"), "the batch job", 60)


def summary(run):
    """What follows Ansible's recap."""
    return run.output.partition("PLAY RECAP")[2].partition("\n\n")[2].strip()
