"""A running Slurm cluster, set up by hand in seconds, for tests that are not about the roles."""

from tests.hosts.host import wait_for
from tests.hosts.images import Image

PACKAGES = ("munge", "slurm-client", "slurmctld", "slurmd")
#: Slurm is there for apt to install.
BARE = Image(available=(*PACKAGES, "python3-apt"))
#: Slurm is installed, with every daemon stopped and disabled.
INSTALLED = Image(installed=PACKAGES, setup="systemctl disable munge slurmctld slurmd")
#: A Slurm that has auth/slurm, sackd and JWT. Debian's packages want munge, so that goes by force.
NO_MUNGE = Image(
    installed=(*PACKAGES, "sackd", "slurm-wlm-jwt-plugin"),
    suite="trixie",
    setup="systemctl disable munge slurmctld slurmd sackd; dpkg --purge --force-depends munge",
)

CONF = """ClusterName=lab
SlurmctldHost=head
SlurmUser=slurm
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
ReturnToService=2
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
NodeName=n[1-{nodes}] CPUs=1
PartitionName=main Nodes=ALL Default=YES
"""


def boot_cluster(lab, nodes=1, conf=""):
    """Boot ``head`` and ``n1``..., with ``conf`` added to slurm.conf. Return the head and the list of nodes."""
    head, *workers = hosts = [lab.boot(name, INSTALLED) for name in ("head", *(f"n{n + 1}" for n in range(nodes)))]
    for host in hosts:
        host.write("/etc/slurm/slurm.conf", CONF.format(nodes=nodes) + conf)
        host.sh(f"systemctl start munge {'slurmctld' if host is head else 'slurmd'}")
    wait_until_idle(head)
    return head, workers


def node_states(head):
    return dict(line.split() for line in head.run("sinfo -hN -o '%N %T'", check=False).stdout.splitlines())


def wait_until_idle(head):
    wait_for(lambda: set(node_states(head).values()) == {"idle"}, "every node to be idle")
