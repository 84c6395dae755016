"""Hosts with Slurm's accounting: their images, and one that is set up by hand in seconds."""

from tests.hosts import slurm
from tests.hosts.host import wait_for
from tests.hosts.images import REPOSITORY, Image

PACKAGES = (*slurm.PACKAGES, "slurmdbd", "mariadb-server")
#: Everything is there for apt to install.
BARE = Image(available=(*PACKAGES, "python3-apt"))
#: Everything is installed, with every daemon stopped and disabled.
INSTALLED = Image(installed=PACKAGES, setup="systemctl disable munge slurmctld slurmd slurmdbd mariadb")
#: Slurm 20.11 on Debian 11, with Debian 12's 22.05 and what that needs there for apt to install.
UPGRADABLE = Image(
    installed=(*PACKAGES[1:], "munge=0.5.14-4", "libmunge2=0.5.14-4", "mariadb-client", "python3-apt"),
    suite="bullseye",
    setup=f"""{INSTALLED.setup}
echo 'deb http://deb.debian.org/debian bookworm main' > /etc/apt/sources.list.d/next.list
apt-get update -q || true
apt-get install -qy --download-only slurm-client slurmctld slurmd slurmdbd
for deb in /var/cache/apt/archives/*.deb; do mv "$deb" "/{REPOSITORY}/$(basename "$deb" | tr -d %)"; done
rm /etc/apt/sources.list.d/next.list /var/lib/apt/lists/*_*
""",
)

DATABASE = """CREATE DATABASE slurm_acct_db; CREATE USER IF NOT EXISTS slurm@localhost IDENTIFIED VIA unix_socket;
GRANT ALL ON slurm_acct_db.* TO slurm@localhost"""
DBD_CONF = "DbdHost=localhost\nSlurmUser=slurm\nStorageType=accounting_storage/mysql\nStorageUser=slurm\n"
CONF = """ClusterName={cluster}
SlurmctldHost={host}
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageEnforce=associations,limits,qos
AccountingStorageTRES=gres/gpu
GresTypes=gpu
PriorityType=priority/multifactor
PreemptType=preempt/qos
PreemptMode=REQUEUE
NodeName={host} CPUs=8 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES
PartitionName=gpu Nodes=ALL
"""
#: Nothing here has to outlive a power cut, and a commit that waits for the disk makes each command slow.
HASTE = "[mysqld]\ninnodb_flush_log_at_trx_commit=0\n"
#: For ``Host.module``. The code is mounted read-only, so each run would compile it anew.
CACHED = {"PYTHONPYCACHEPREFIX": "/tmp/compiled"}


def boot(lab, name="head", users=("ana", "bo", "cyrus")):
    """One host with all of Slurm's daemons and MariaDB, enforcing an empty hierarchy."""
    host = lab.boot(name, INSTALLED)
    host.write("/etc/mysql/conf.d/lab.cnf", HASTE)
    host.write("/etc/slurm/slurmdbd.conf", DBD_CONF, mode="600")
    host.sh("chown slurm /etc/slurm/slurmdbd.conf; systemctl start munge mariadb")
    host.sh("; ".join(f"useradd --create-home {user}" for user in users))
    start_anew(host)
    return host


def start_anew(host, cluster="lab"):
    """An empty database, and a controller with no past."""
    host.sh("systemctl stop slurmd slurmctld slurmdbd; rm -rf /var/lib/slurm/slurmctld/* /var/lib/slurm/slurmd/*")
    host.run("mariadb", stdin=f"DROP DATABASE IF EXISTS slurm_acct_db; {DATABASE}")
    host.write("/etc/slurm/slurm.conf", CONF.format(cluster=cluster, host=host.name))
    host.sh("systemctl start slurmdbd")
    wait_for(lambda: host.run("sacctmgr -n list cluster", check=False).returncode == 0, "slurmdbd")
    host.sh("systemctl start slurmctld")
    wait_for(lambda: "6817" in host.sh("sacctmgr -nP list cluster format=ControlPort"), "the cluster to register")
    host.sh("systemctl start slurmd")
    slurm.wait_until_idle(host)
