"""Running `maintenance` on a cluster, with a patch that fails wherever a user's job is."""

import json
import re
import uuid

from tests.hosts import slurm
from tests.hosts.cluster import Cluster, summary
from tests.hosts.host import wait_for

PLAY = "batchyard.hpc.maintenance"
PATCH = "! pgrep -u alice && echo {{ maintenance_campaign }} >> /var/tmp/patched"
#: A container's uptime is its machine's, so slurmd is told of each boot.
BOOTED = """[Service]
ExecStart=
ExecStart=/bin/sh -c 'mkdir /run/slurmd-has-run && set -- -b; exec {} "$@"' slurmd
"""


class Campaign:
    """``run`` starts a playbook, as ``Cluster.run`` does."""

    def __init__(self, run, hosts, directory, then="true", **variables):
        self._run, self.hosts, self.name = run, hosts, f"fix-{uuid.uuid4().hex[:6]}"
        self.tasks = directory / f"{self.name}.yml"
        self.patch(then)
        self.variables = {"campaign": self.name, "tasks": str(self.tasks), "window": 2, "wait": 20, **variables}

    def patch(self, then, *more):
        self.tasks.write_text(json.dumps([{"name": "Patch", "ansible.builtin.shell": f"{PATCH} && {then}"}, *more]))

    def run(self, *options, fails=False, progress=None, **variables):
        """The run, with its ``summary``, and the ``table`` of that: the lines under each title."""
        given = {f"maintenance_{name}": value for name, value in {**self.variables, **variables}.items()}
        run = self._run(*options, play=PLAY, variables=given, fails=fails, progress=progress)
        run.summary = summary(run)
        run.table = dict(re.findall(r"(?m)^(\w[\w ]*):\n((?:  .*\n)+)", run.summary))
        return run

    def patched(self):
        """How often each host has been."""
        logs = {host.name: host.run("cat /var/tmp/patched", check=False).stdout for host in self.hosts}
        return {name: log.split().count(self.name) for name, log in logs.items() if self.name in log.split()}


class BusyCluster(Cluster):
    def __init__(self, lab, directory):
        super().__init__(lab, directory, nodes=4)
        self.names = [node.name for node in self.nodes]
        self.head.sh("install -d -o alice /var/tmp/jobs")
        for node in self.nodes:
            start = node.sh("sed -n s/^ExecStart=//p /lib/systemd/system/slurmd.service")
            node.write("/etc/systemd/system/slurmd.service.d/zz-booted.conf", BOOTED.format(start))
            node.sh("mkdir /run/slurmd-has-run; systemctl daemon-reload")
        self.declare({"MinJobAge": 7200, "ReturnToService": 0, "SchedulerParameters": "batch_sched_delay=0"})
        self.declare({"slurm_partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True}]})
        self.run()

    def campaign(self, then="true", **variables):
        return Campaign(self.run, self.nodes, self.directory.parent, then, **variables)

    def submit(self, script, options=""):
        command = f"sbatch --parsable --no-requeue -D /tmp -o /dev/null -c 2 {options} --wrap='{script}'"
        return self.head.sh(command, user="alice")

    def start_until_told(self, node, options=""):
        """A job that ends well at ``finish``."""
        job = self.submit("until test -e /tmp/end-$SLURM_JOB_ID; do sleep 0.3; done", f"-w {node.name} {options}")
        wait_for(lambda: node.run("pgrep -u alice", check=False).stdout, "the job to start")
        return job

    def finish(self, job):
        for node in self.nodes:
            node.sh(f"touch /tmp/end-{job}")

    def job_states(self):
        return dict(line.split() for line in self.head.sh("squeue -h -t all -u alice -o '%i %T'").splitlines())

    def assert_completed(self, jobs):
        wait_for(lambda: not self.head.sh("squeue -h -u alice"), "the queue to run empty", 300)
        states = self.job_states()
        assert {job: states[job] for job in jobs if states[job] != "COMPLETED"} == {}

    def closed(self):
        """The reason of each node that takes no jobs."""
        return {name: reason for name, (state, reason) in self.states().items() if state != "idle"}

    def assert_all_in_service(self):
        wait_for(lambda: not self.closed(), "all nodes to be in service", 30)
        assert "batchyard" not in self.head.sh("scontrol show reservations")
        self.assert_jobs_work()

    def reset(self):
        self.head.sh("scancel -u alice; scancel -u root")
        for node in self.nodes:
            node.sh("rm -f /etc/slurm/prolog.d/00-* /var/tmp/sick; systemctl start ssh slurmd")
        wait_for(lambda: not self.head.sh("squeue -h"), "the jobs to end")
        self.head.sh("for r in $(sinfo -hT | cut -d' ' -f1 | grep ^b); do scontrol delete reservation=$r; done")
        self.head.run("for n in n1 n2 n3 n4; do scontrol update nodename=$n state=resume; done", check=False)
        slurm.wait_until_idle(self.head)
