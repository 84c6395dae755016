"""A controller, ``head``, and a configless node, ``n1``, as the service modules set them up."""

import base64

from tests.hosts import slurm
from tests.hosts.host import wait_for

KEY = base64.b64encode(b"first key " * 8).decode()
CONFIG = {"ClusterName": "lab", "SlurmctldHost": "head", "ProctrackType": "proctrack/linuxproc", "MpiDefault": "none"}
CONFIG["ReturnToService"] = 2
WATCHED = ("/etc/slurm", "/etc/default", "/etc/systemd/system", "/etc/munge")


def site(config=None, **options):
    nodes, partitions = [{"NodeName": "n1"}], [{"PartitionName": "main", "Nodes": "ALL", "Default": True}]
    return {"config": {**CONFIG, **(config or {})}, "nodes": nodes, "partitions": partitions, **options}


def ok(result):
    assert not result["failed"], result["msg"]
    return result


def boot(lab):
    hosts = lab.boot("head", slurm.INSTALLED), lab.boot("n1", slurm.INSTALLED)
    for host in hosts:
        ok(host.module("munge_service", {"key": KEY}))
    return hosts


def converge(head, node, config=None):
    ok(head.module("slurmctld_service", site(config, force=True)))
    ok(node.module("slurmd_service", site(config, force=True)))


def wait_for_slurmd(node):
    wait_for(lambda: node.run("scontrol show slurmd", check=False).returncode == 0, "slurmd to answer")


def pid(host, unit):
    return host.sh(f"systemctl show --property=MainPID --value {unit}")


def runs_jobs(head, node):
    # The controller calls a node idle while its slurmd is still starting.
    wait_for_slurmd(node)
    slurm.wait_until_idle(head)
    return head.sh("timeout 60 srun hostname", user="alice") == "n1"
