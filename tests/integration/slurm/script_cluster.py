"""A real cluster whose one node runs all four kinds of script, each noting that it ran."""

from tests.hosts.host import wait_for
from tests.hosts.slurm import boot_cluster, wait_until_idle

ROOT = "/etc/slurm/scripts"
TRACE = "/var/tmp/trace"
PATHS = {
    "prolog": f"{ROOT}/prolog.d/*",
    "epilog": f"{ROOT}/epilog.d/*",
    "task_prolog": f"{ROOT}/task_prolog",
    "task_epilog": f"{ROOT}/task_epilog",
}
CONF = "".join(f"{kind.replace('_', '')}={path}\n" for kind, path in PATHS.items())
#: On a loaded machine, slurmd may take long to fall quiet.
PATIENT = {"delete_wait": 90}


def script(name, then=""):
    return f"#!/bin/bash\necho {name} >> {TRACE}\n{then}\n"


def declare(prolog=None, epilog=None, task_prolog=None, task_epilog=None, **options):
    """The module's arguments: sound scripts, but for those given."""
    entries = [
        {"type": "prolog", "files": prolog or {"10-a": script("prolog")}},
        {"type": "epilog", "files": epilog or {"10-a": script("epilog")}},
        {"type": "task_prolog", "content": task_prolog or script("task_prolog")},
        {"type": "task_epilog", "content": task_epilog or script("task_epilog")},
    ]
    return {"scripts": [{**entry, "path": PATHS[entry["type"]]} for entry in entries], **PATIENT, **options}


class Cluster:
    def __init__(self, lab, conf=""):
        self.head, (self.node,) = boot_cluster(lab, nodes=1, conf=CONF + conf)

    def apply(self, arguments, fails=False, **options):
        result = self.node.module("slurm_script", arguments, **options)
        assert result["failed"] == fails, result
        return result

    def reset(self):
        self.head.run("scancel --partition=main; scontrol update nodename=n1 state=resume", check=False)
        self.wait_for_jobs()
        self.head.run("scontrol delete reservation=batchyard-canary-n1", check=False)
        self.head.run("scontrol update nodename=n1 state=resume", check=False)
        wait_until_idle(self.head)
        self.node.sh(f"rm -rf {ROOT} /run/batchyard /var/lib/batchyard /run/gate; install -m 666 /dev/null {TRACE}")
        self.apply(declare())

    def configure(self, edit):
        """Edit slurm.conf on both hosts with sed, and restart the daemons."""
        for host, daemon in ((self.head, "slurmctld"), (self.node, "slurmd")):
            host.sh(f"sed -i '{edit}' /etc/slurm/slurm.conf; systemctl reset-failed; systemctl restart {daemon}")
        wait_until_idle(self.head)

    def wait_for_jobs(self):
        wait_for(lambda: not self.head.sh("squeue -h"), "the queue to empty")

    def state(self):
        state = self.head.sh("sinfo -hN -o '%T %E'")
        return "idle" if state.startswith("idle ") else state

    def holds(self):
        return self.head.sh("scontrol -o show reservation | grep ^ReservationName || true")

    def trace(self):
        return self.node.sh(f"cat {TRACE}; : > {TRACE}").split()

    def run_job(self):
        """Run an ordinary user's job, which must succeed, and return the scripts that ran."""
        self.trace()
        self.head.sh("srun --immediate=60 true", user="alice")
        self.wait_for_jobs()
        assert self.state() == "idle"
        return self.trace()
