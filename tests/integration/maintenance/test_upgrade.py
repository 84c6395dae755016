"""Slurm 20.11 on Debian 11 goes to Debian 12's 22.05, with accounting and under a job. The tests run in order."""

import pytest

from tests.hosts import accounting
from tests.hosts.campaign import Campaign
from tests.hosts.cluster import REFUSED, Cluster
from tests.hosts.host import wait_for

pytestmark = [pytest.mark.hosts, pytest.mark.soak]


@pytest.fixture(scope="module")
def cluster(lab, tmp_path_factory):
    made = Cluster(lab, tmp_path_factory.mktemp("site"), image=accounting.UPGRADABLE)
    made.login = lab.boot("login", accounting.UPGRADABLE)
    made.groups.update(slurmdbd=["head"], slurm_login=["login"])
    made.variables["slurmdbd_database_config"] = {"innodb_buffer_pool_size": "128M", "innodb_log_file_size": "32M"}
    made.declare({"MinJobAge": 7200})
    made.run()
    made.campaign = Campaign(made.run, made.nodes, made.directory.parent, tasks="", wait=5)
    return made


def releases(cluster):
    return {name: host.sh("sinfo -V").split()[1][:5] for name, host in cluster.lab.hosts.items()}


def test_the_oldest_slurm_runs_jobs_and_a_second_run_changes_nothing(cluster):
    assert set(releases(cluster).values()) == {"20.11"}
    cluster.assert_jobs_work()
    assert cluster.run().changed == 0


@pytest.mark.parametrize(
    ("version", "options", "words"),
    [
        ("24.11", [], "cannot go from 20.11 to 24.11. Upgrade to 22.05 first"),
        ("21.08", [], "no repository of this host offers"),
        ("20.02", [], "there is no way back"),
        ("22.05", ["--limit", "n1"], "would be newer than their controller of 20.11"),
    ],
)
def test_what_slurm_cannot_do_is_refused(cluster, version, options, words):
    said = cluster.campaign.run(*options, fails=True, slurm_version=version).summary
    assert (words in said, said.endswith(REFUSED)) == (True, True), said
    assert set(releases(cluster).values()) == {"20.11"}


def test_the_upgrade_keeps_a_running_job_and_its_record(cluster):
    script = "until test -e /tmp/end; do sleep 0.3; done; exit 7"
    job = cluster.head.sh(f"sbatch --parsable --no-requeue -D /tmp -w n2 --wrap='{script}'", user="alice")
    wait_for(lambda: cluster.nodes[1].run("pgrep -u alice", check=False).stdout, "the job to start")
    first = cluster.campaign.run(slurm_version=22.05)
    assert releases(cluster) == {"head": "22.05", "n1": "22.05", "n2": "20.11", "login": "20.11"}
    assert "login: keeps its Slurm until Slurm on n2 is upgraded" in first.table["Pending"]
    assert "before-22.05.sql" in cluster.head.sh("ls /var/backups/slurmdbd")
    assert cluster.head.exists("/var/lib/batchyard/slurmctld-state-before-22.05/job_state")
    cluster.assert_running(job)
    cluster.nodes[1].sh("touch /tmp/end")
    assert "is finished" in cluster.campaign.run(slurm_version="22.05", wait=60).summary
    assert set(releases(cluster).values()) == {"22.05"}
    assert cluster.head.sh(f"sacct -nPX -j {job} -o State,ExitCode") == "FAILED|7:0"
    assert cluster.login.sh("srun -D /tmp -N 2 hostname | sort", user="alice").split() == ["n1", "n2"]
    assert cluster.campaign.run(slurm_version="22.05").changed == 0
    cluster.run()
    cluster.assert_jobs_work()
