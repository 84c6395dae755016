"""The playbook pbs on a cluster with a job running, one waiting and a node offline. The tests run in order."""

import contextlib

import pytest

from tests.hosts import pbs_cluster
from tests.hosts.host import wait_for
from tests.hosts.pbs_cluster import merged
from tests.integration.pbs_cluster.cases import RIGHT, WRONG

pytestmark = [pytest.mark.hosts, pytest.mark.story]
QUICK = {"hook that closes nodes"}
LONG_JOB = "until [ -e /var/tmp/end-$PBS_JOBID ]; do sleep 1; done; exit 7"


def _flavors():
    return [pytest.param(f, marks=[pytest.mark.soak] * (f == "torque")) for f in pbs_cluster.flavors()]


def _cases(table):
    return [
        pytest.param(flavor, name, marks=[] if name in QUICK and flavor == "openpbs" else pytest.mark.soak)
        for flavor in pbs_cluster.flavors()
        for name, case in table.items()
        if flavor in case.flavors
    ]


@pytest.fixture(scope="module")
def clusters():
    """Each flavour's is set up when it is first needed."""
    with contextlib.ExitStack() as stack:
        made = {}

        def get(flavor):
            if flavor not in made:
                made[flavor] = None
                made[flavor] = _set_up(stack.enter_context(pbs_cluster.installed(flavor)))
            assert made[flavor], "its set-up has failed"
            return made[flavor]

        yield get


def _set_up(cluster):
    cluster.first = cluster.play()
    cluster.across = cluster.run_job("n1", "n2")
    cluster.running = cluster.submit(LONG_JOB, "n1", options="-o /home/alice/long")
    cluster.sh("pbs1", f"pbsnodes -o n2; pbsnodes {'-N' if cluster.torque else '-C'} 'bad DIMM' n2")
    cluster.waiting = cluster.submit("true", "n2", options="-o /dev/null")
    wait_for(lambda: cluster.job(cluster.running)["job_state"] == "R", "the job to start")
    return cluster


def assert_undisturbed(cluster):
    assert [cluster.job(each)["job_state"] for each in (cluster.running, cluster.waiting)] == ["R", "Q"]
    assert (cluster.node("n1"), cluster.node("n2")) == (("free", ""), ("offline", "bad DIMM"))
    assert cluster.run_job("n1") == ["n1"]


@pytest.mark.parametrize("flavor", _flavors())
def test_one_run_leads_to_a_job_on_two_hosts_and_a_second_costs_one_call_a_host(clusters, flavor):
    cluster = clusters(flavor)
    assert sorted(cluster.across) == ["n1", "n2"]
    again = cluster.play(play="batchyard.hpc.site")
    assert (again.changed, again.ssh_calls) == (0, len(cluster.hosts)), again.output


@pytest.mark.parametrize(("flavor", "name"), _cases(WRONG))
def test_a_wrong_change_leaves_the_cluster_as_it_was(clusters, flavor, name):
    cluster = clusters(flavor)
    before = cluster.settings()
    summary = cluster.play(WRONG[name].change, fails=True).summary
    print(summary)
    assert [words for words in WRONG[name].said if words not in summary] == []
    assert cluster.settings() == before
    assert_undisturbed(cluster)


@pytest.mark.parametrize(("flavor", "name"), _cases(RIGHT))
def test_a_right_change_goes_through(clusters, flavor, name):
    cluster = clusters(flavor)
    before, cluster.variables = cluster.settings(), merged(cluster.variables, RIGHT[name].change)
    run = cluster.play()
    print(run.summary)
    assert run.changed
    assert [words for words in (*RIGHT[name].said, "trial job") if words not in run.summary] == []
    assert cluster.settings() != before or name == "more cores"
    assert_undisturbed(cluster)


@pytest.mark.soak
@pytest.mark.parametrize("flavor", _flavors())
def test_dead_daemons_are_drift_and_come_back(clusters, flavor):
    cluster = clusters(flavor)
    for host, lock in (("pbs1", "sched_priv/sched.lock"), ("n2", "mom_priv/mom.lock")):
        cluster.sh(host, f"kill -KILL $(tr -dc 0-9 < {cluster.home}/{lock})")
    report = cluster.play(play="batchyard.hpc.drift").output
    assert "pbs_mom is not running" in report
    assert f"pbs_sched{'.service' * cluster.torque} is not running" in report
    cluster.play()
    wait_for(lambda: cluster.node("n2")[0] == "offline", "n2 to be heard from")
    assert_undisturbed(cluster)


@pytest.mark.soak
@pytest.mark.parametrize("flavor", [each for each in pbs_cluster.flavors() if each == "openpbs"])
def test_a_users_job_that_a_hook_has_held_is_released_and_named(clusters, flavor):
    cluster = clusters(flavor)
    # The user submits in the moment between the hook's import and the trial.
    after = f"[ ! -e /tmp/hit ] && grep -q Hold_Types {cluster.home}/server_priv/hooks/rules.PY"
    submit = "echo true | runuser -u alice -- /opt/pbs/bin/qsub -o /dev/null -j oe > /tmp/hit"
    cluster.sh("pbs1", "rm -rf /tmp/hit /tmp/bin; cp -rs /opt/pbs/bin /tmp/bin")
    script = f'#!/bin/sh\n/opt/pbs/bin/qmgr "$@" || exit\nif {after}; then cd /tmp; {submit}; fi\n'
    cluster.hosts["pbs1"].write("/tmp/bin/qmgr", script, mode="755")
    summary = cluster.play(
        {**WRONG["hook that holds jobs"].change, "pbsserver_binpath": "/tmp/bin"}, fails=True
    ).summary
    job = cluster.sh("pbs1", "cat /tmp/hit")
    assert f"released the job {job}" in summary
    wait_for(lambda: cluster.job(job).get("exit_status") == "0", "that job to run")


@pytest.mark.soak
@pytest.mark.parametrize("flavor", _flavors())
def test_no_prologue_lands_while_the_trial_is_turned_away(clusters, flavor):
    cluster = clusters(flavor)
    before = cluster.settings()
    change = {"pbsmom_prologue": "#!/bin/sh\nexit 1\n", "pbs_trial_options": "-q nowhere"}
    assert "no job has run under its new scripts" in cluster.play(change, fails=True).summary
    assert cluster.settings() == before
    assert_undisturbed(cluster)


@pytest.mark.soak
@pytest.mark.parametrize("flavor", [each for each in pbs_cluster.flavors() if each == "openpbs"])
def test_a_new_offline_node_is_not_blamed_on_a_hook_whose_deletion_shows_no_text(clusters, flavor):
    cluster = clusters(flavor)
    hook = {"events": "execjob_end", "order": 9, "content": pbs_cluster.ACCEPT, "config": {"token": "sesame"}}
    cluster.play({"pbsserver_hooks": {"t": hook}, "pbsserver_nodes": {"login1": {"attributes": {"state": "offline"}}}})
    gone = {"pbsserver_hooks": {"t": {"state": "absent"}}, "pbsserver_nodes": {"login1": {"state": "absent"}}}
    assert "sesame" not in cluster.play(gone, "--diff").output


@pytest.mark.soak
@pytest.mark.parametrize("flavor", [each for each in pbs_cluster.flavors() if each == "openpbs"])
@pytest.mark.skipif(not pbs_cluster.REAL, reason="the stand-in counts no CPUs")
def test_a_hook_for_the_nodes_is_refused_while_all_are_full(clusters, flavor):
    cluster = clusters(flavor)
    cluster.sh("pbs1", "qmgr -c 'set node n1 resources_available.ncpus = 1'")
    try:
        wait_for(lambda: cluster.node("n1")[0] != "free", "n1 to be full", 20)
        change = {"pbsserver_hooks": {"begin": {"content": "import no_such_module\n"}}}
        assert "none has room for a trial job" in cluster.play(change, fails=True).summary
    finally:
        cluster.play()


@pytest.mark.soak
@pytest.mark.parametrize("flavor", _flavors())
def test_the_job_ends_with_its_own_status_and_then_nothing_is_pending(clusters, flavor):
    cluster = clusters(flavor)
    cluster.sh("n1", f"touch /var/tmp/end-{cluster.running}")
    assert wait_for(lambda: cluster.job(cluster.running).get("exit_status"), "the job to end") == "7"
    cluster.sh("pbs1", f"qdel {cluster.waiting}; pbsnodes -r n2; pbsnodes {'-N' if cluster.torque else '-C'} '' n2")
    wait_for(lambda: not cluster.sh("n1", f"ls {cluster.home}/mom_priv/jobs"), "n1 to be empty")
    assert "Pending" not in cluster.play().summary
    assert "4 hosts: 4 clean" in cluster.play(play="batchyard.hpc.drift").output


@pytest.mark.soak
@pytest.mark.parametrize("flavor", pbs_cluster.flavors())
def test_what_is_adopted_changes_nothing_and_builds_the_same_cluster_on_clean_hosts(clusters, flavor):
    cluster, adopted = clusters(flavor), {}
    for role, names in pbs_cluster.GROUPS.items():
        adopted.update(cluster.hosts[names[0]].module("pbs_info", {"roles": [role]})["config"])
    # These belong to the hosts, and not to the cluster.
    cluster.variables = {**adopted, "pbsserver_server_name": "pbs1", "pbsserver_purge_queues": True}
    assert cluster.play().changed == 0
    with pbs_cluster.installed(flavor, pbs_cluster.CLEAN) as rebuilt:
        rebuilt.variables = cluster.variables
        rebuilt.play()
        assert rebuilt.printed() == cluster.printed()
        assert sorted(rebuilt.run_job("n1", "n2")) == ["n1", "n2"]
