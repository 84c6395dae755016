"""Campaigns on both PBS flavours. The tests of one flavour share a cluster, and run in order."""

import pytest

from tests.hosts import pbs_cluster
from tests.hosts.campaign import Campaign
from tests.hosts.host import wait_for

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

UNTIL_TOLD = "until test -e /tmp/end-${PBS_JOBID%%.*}; do sleep 0.3; done; exit 7"


@pytest.fixture(scope="module", params=pbs_cluster.flavors())
def cluster(request):
    with pbs_cluster.installed(request.param) as made:
        made.play()
        yield made


@pytest.fixture
def campaign(cluster, tmp_path):
    def run(*options, **settings):
        return cluster.play(None, *options, **settings)

    return Campaign(run, [cluster.hosts["n1"], cluster.hosts["n2"]], tmp_path, wait=3, test_timeout=90)


def start_job(cluster, node, options=""):
    job = cluster.submit(UNTIL_TOLD, node, options=options)
    wait_for(lambda: cluster.hosts[node].run("pgrep -u alice", check=False).stdout, "the job to start")
    return job


def finish(cluster, node, job):
    cluster.sh(node, f"touch /tmp/end-{job.partition('.')[0]}")
    assert wait_for(lambda: cluster.job(job).get("exit_status"), "the job to end") == "7"


def restart_server(cluster):
    cluster.sh("pbs1", f"systemctl restart {'pbs_server' if cluster.torque else 'pbs'}")
    wait_for(lambda: cluster.sh("pbs1", "qmgr -c 'list server'", check=False), "the server")


def assert_in_service(cluster):
    wait_for(lambda: [cluster.node(name) for name in ("n1", "n2")] == [("free", "")] * 2, "free nodes")
    assert [cluster.run_job(name) for name in ("n1", "n2")] == [["n1"], ["n2"]]


def test_a_busy_node_waits_over_a_restart_of_the_server(cluster, campaign):
    job = start_job(cluster, "n2", "-l walltime=1:00:00")
    assert f"n2: for job {job.partition('.')[0]}, until 20" in campaign.run().table["Waiting"]
    restart_server(cluster)
    assert "1 waiting" in campaign.run().summary
    assert cluster.node("n2")[1] == f"batchyard:{campaign.name}:waiting"
    assert campaign.patched() == {"n1": 1}
    finish(cluster, "n2", job)
    assert "is finished: 2 done" in campaign.run(wait=60).summary
    assert (campaign.run().changed, campaign.patched()) == (0, {"n1": 1, "n2": 1})
    assert_in_service(cluster)


@pytest.mark.skipif(not pbs_cluster.REAL, reason="the stand-in suspends no job, and forgets its MoM at a reboot")
def test_a_suspended_job_is_waited_for_and_the_nodes_are_rebooted(cluster, campaign):
    job = start_job(cluster, "n1")
    cluster.sh("pbs1", f"qsig -s suspend {job}")
    with cluster.lab.rebooting(["n1", "n2"]):
        assert "which is suspended" in campaign.run(reboot=True).table["Waiting" if cluster.torque else "To do"]
        cluster.sh("pbs1", f"qsig -s resume {job}")
        finish(cluster, "n1", job)
        campaign.run(reboot=True, wait=60)
    assert campaign.patched() == {"n1": 1, "n2": 1}
    assert_in_service(cluster)


def test_a_patch_that_breaks_jobs_reaches_one_node_which_stays_closed_over_a_restart(cluster, campaign):
    prologue = f"{cluster.home}/mom_priv/prologue"
    campaign.patch(f"echo 'exit 1' >> {prologue}")
    assert "n1: the test job failed" in campaign.run(fails=True).table["Failed"]
    restart_server(cluster)
    campaign.run(fails=True)
    state, note = cluster.node("n1")
    assert ("offline" in state, note.split()[0]) == (True, f"batchyard:{campaign.name}:failed")
    assert campaign.patched() == {"n1": 1}
    campaign.patch(f"sed -i '/^exit 1/d' {prologue}")
    campaign.run(action="retry")
    assert_in_service(cluster)


def test_an_operators_words_stay_and_the_sites_test_is_quoted(cluster, campaign):
    note = "-N" if cluster.torque else "-C"
    cluster.sh("pbs1", f"pbsnodes -o n1; pbsnodes {note} 'bad dimm' n1; pbsnodes {note} 'rack 7' n2")
    campaign.patch("touch /var/tmp/sick")
    check = "test ! -e /var/tmp/sick || { echo no scratch; exit 3; }"
    run = campaign.run(fails=True, test=check)
    assert ("is closed (bad dimm)" in run.table["Left out"], "no scratch" in run.table["Failed"]) == (True, True)
    campaign.patch("rm /var/tmp/sick")
    campaign.run(action="retry", test=check)
    assert [cluster.node(name) for name in ("n1", "n2")] == [("offline", "bad dimm"), ("free", "rack 7")]
    cluster.sh("pbs1", f"pbsnodes {'-c' if cluster.torque else '-r'} n1; pbsnodes {note} '' n1 n2")


def test_it_delivers_the_restart_that_site_has_left_pending(cluster, campaign):
    job = start_job(cluster, "n2")
    cluster.variables["pbsmom_server"] = "pbs1.lab.test"
    if not cluster.torque:
        del cluster.variables["pbsmom_config"]["prologalarm"]
    assert "n2" in cluster.play().summary.partition("Pending:")[2]
    campaign.variables.update(tasks="", role="batchyard.hpc.pbsmom")
    campaign.run()
    assert "n2" in cluster.play().summary.partition("Pending:")[2]
    assert "offline" in cluster.node("n2")[0]
    finish(cluster, "n2", job)
    campaign.run(wait=60)
    assert "Pending" not in (again := cluster.play()).summary
    assert again.changed == 0
    assert_in_service(cluster)
