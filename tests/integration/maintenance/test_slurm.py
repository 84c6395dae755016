"""Campaigns on real Slurm, judged by the users' jobs and the nodes' states. The numbers are those of public reports."""

import pytest

from tests.hosts.cluster import REFUSED
from tests.hosts.host import wait_for

pytestmark = pytest.mark.hosts
soak = pytest.mark.soak

EVERY_NODE = dict.fromkeys(["n1", "n2", "n3", "n4"], 1)
BAD_PROLOG = "printf '#!/bin/sh\\nexit 1\\n' > /etc/slurm/prolog.d/00-bad && chmod 755 /etc/slurm/prolog.d/00-bad"


def on_head(command, node="n1"):
    """A task that stands for an operator or a health check."""
    return {"ansible.builtin.shell": command, "delegate_to": "head", "when": f"inventory_hostname == '{node}'"}


def test_a_busy_cluster_is_patched_and_rebooted_with_no_job_lost(cluster):
    campaign, (n1, n2, *_) = cluster.campaign(reboot=True, wait=6), cluster.nodes
    endless, suspended = cluster.start_until_told(n1, "-t 0"), cluster.start_until_told(n2, "-t 60")
    cluster.head.sh(f"scontrol suspend {suspended}; scontrol update nodename=n3 comment='rack 7, \"new\" fan'")
    jobs = [endless, suspended, *(cluster.submit("sleep 1", "-t 1") for _ in range(30))]
    boots = [node.read("/proc/sys/kernel/random/boot_id") for node in cluster.nodes]
    with cluster.lab.rebooting(cluster.names):
        first = campaign.run()
        assert campaign.patched() == {"n3": 1, "n4": 1}
        assert f"n1: for job {endless}, which has no time limit" in first.table["Waiting"]
        assert f"job {suspended}, which is suspended" in first.table["Waiting"]
        assert cluster.closed() == dict.fromkeys(["n1", "n2"], f"batchyard:{campaign.name}:waiting")
        cluster.head.sh(f"scontrol resume {suspended}")
        for job in (endless, suspended):
            cluster.finish(job)
        assert "is finished: 4 done" in campaign.run(wait=60).summary
    assert campaign.patched() == EVERY_NODE
    assert not {node.read("/proc/sys/kernel/random/boot_id") for node in cluster.nodes} & set(boots)
    cluster.assert_completed(jobs)
    again = campaign.run()
    assert (again.changed, campaign.patched()) == (0, EVERY_NODE)
    assert f'Comment=rack 7, "new" fan batchyard:{campaign.name}\n' in cluster.head.sh("scontrol show node n3") + "\n"
    cluster.assert_all_in_service()


def test_a_patch_that_breaks_jobs_reaches_one_node_and_no_users_job(cluster):
    campaign = cluster.campaign(BAD_PROLOG)
    campaign.patch(BAD_PROLOG, on_head("runuser -u alice -- sbatch -D /tmp -o /dev/null -w n1 --wrap=true"))
    failed = campaign.run(fails=True)
    assert "Prolog error" in failed.table["Failed"]
    assert campaign.run(fails=True).changed == 0
    assert campaign.patched() == {"n1": 1}
    [(name, reason)] = cluster.closed().items()
    assert (name, reason.split()[0]) == ("n1", f"batchyard:{campaign.name}:failed")
    assert cluster.head.sh("squeue -h -u alice -O State,RestartCnt").split() == ["PENDING", "0"]
    campaign.patch("rm -f /etc/slurm/prolog.d/00-bad")
    campaign.run(action="Retry ", window="100%")
    assert campaign.patched() == {**EVERY_NODE, "n1": 2}
    cluster.assert_all_in_service()


@soak
@pytest.mark.parametrize("returning", [1, 2])
def test_a_node_that_the_tasks_reboot_returns_to_service(cluster, returning):
    """The other tests have ReturnToService=0."""
    campaign = cluster.campaign()
    campaign.patch("true", {"ansible.builtin.reboot": {}})
    with cluster.declaring({"ReturnToService": returning}), cluster.lab.rebooting(["n1"]):
        cluster.run()
        assert "1 done" in campaign.run("--limit", "n1").summary
    cluster.assert_all_in_service()
    cluster.run()


@soak
def test_a_failure_opens_the_nodes_that_wait_and_keeps_its_secret(cluster):
    jobs = [cluster.start_until_told(node, "-t 60") for node in cluster.nodes[2:]]
    campaign = cluster.campaign("test $(hostname) != n2 || { echo sesame >&2; false; }", window=3)
    for _run in range(3):
        assert "the task 'Patch' has failed" in campaign.run(fails=True).table["Failed"]
        assert list(cluster.closed()) == ["n2"]
    assert "sesame" not in cluster.head.sh("scontrol show nodes")
    assert campaign.patched() == {"n1": 1, "n2": 1}
    assert "is stopped" in campaign.run(action="status").summary
    for job in jobs:
        cluster.assert_running(job)


@soak
def test_an_operators_drains_survive(cluster):
    cluster.head.sh("scontrol update nodename=n4 state=drain reason='bad dimm'")
    campaign = cluster.campaign(window=1)
    campaign.patch("true", on_head("scontrol update nodename=n2 state=drain reason='smoke'", "n2"))
    stopped = campaign.run(fails=True)
    assert "n2: was closed by somebody else during its work, and is untested (smoke)" in stopped.table["Failed"]
    left_out = campaign.run(action="retry").table["Left out"]
    assert "n2: is closed (smoke)" in left_out
    assert "n4: is closed (bad dimm)" in left_out
    assert cluster.closed() == {"n2": "smoke", "n4": "bad dimm"}
    assert campaign.patched() == {"n1": 1, "n2": 1, "n3": 1}


@soak
def test_a_node_that_is_opened_during_its_work_is_neither_rebooted_nor_done(cluster):
    campaign = cluster.campaign(reboot=True)
    takeover = "scontrol update nodename=n1 state=drain reason=nhc; scontrol update nodename=n1 state=resume"
    campaign.patch("true", on_head(takeover))
    run = campaign.run(fails=True)
    assert "n1: was opened or taken by somebody else during its work" in run.table["Failed"]
    assert "TASK [Reboot]" not in run.output
    assert (campaign.patched(), cluster.closed(), "Done" in run.table) == ({"n1": 1}, {}, False)


@soak
def test_a_node_that_is_opened_while_it_waits_is_not_served(cluster):
    job, campaign = cluster.start_until_told(cluster.nodes[3], "-t 60"), cluster.campaign(window=4)
    campaign.patch("true", on_head("scontrol update nodename=n4 state=resume", "n2"))
    assert "n4: was opened by somebody else while it waited" in campaign.run().table["To do"]
    assert "n4" not in campaign.patched()
    cluster.assert_running(job)


@soak
def test_a_newer_slurmd_fails_the_first_node_with_both_versions(cluster):
    newer = "printf '#!/bin/sh\\necho slurm 26.05.1\\n' > /usr/local/sbin/slurmd; chmod 755 /usr/local/sbin/slurmd"
    campaign = cluster.campaign(newer)
    try:
        failed = campaign.run(fails=True).table["Failed"]
    finally:
        cluster.nodes[0].sh("rm /usr/local/sbin/slurmd")
    own = cluster.head.sh("scontrol -V").split()[1][:5]
    assert f"n1: its slurmd is 26.05, newer than the controller's {own}" in failed
    assert campaign.patched() == {"n1": 1}


@soak
def test_the_sites_test_runs_as_its_user_and_an_old_fault_is_told_apart(cluster):
    check = "test $(whoami) = alice && test ! -e /var/tmp/sick || { echo no scratch; exit 3; }"
    cluster.nodes[0].sh("touch /var/tmp/sick")
    cluster.nodes[1].sh("touch /var/tmp/sick")
    campaign = cluster.campaign("test $(hostname) != n1 || rm /var/tmp/sick", test=check, test_user="alice", window=1)
    run = campaign.run(fails=True)
    assert "n1: before any work, the test job failed" in run.table["Warnings"]
    assert ("n1" in run.table["Done"], "n2" in run.table["Failed"], "no scratch" in run.table["Failed"]) == (True,) * 3


@soak
def test_a_cluster_that_runs_no_jobs_gets_no_patch(cluster):
    cluster.nodes[0].sh(BAD_PROLOG)
    campaign = cluster.campaign()
    assert "n1: before any work, Slurm has closed it (Prolog error" in campaign.run(fails=True).table["Failed"]
    assert campaign.patched() == {}


@soak
def test_site_and_a_campaign_leave_each_others_nodes_alone(cluster):
    jobs = [cluster.start_until_told(node, "-t 60") for node in cluster.nodes[1:]]
    campaign = cluster.campaign(window=3, wait=0)

    def begin_meanwhile(line):
        if "PLAY [Change the controllers" in line and not campaign.patched():
            campaign.run()

    with cluster.declaring({"KillWait": 41}):
        cluster.run(progress=begin_meanwhile)
    waiting = dict.fromkeys(["n2", "n3", "n4"], f"batchyard:{campaign.name}:waiting")
    assert cluster.closed() == waiting
    with cluster.declaring({"files/prolog.d/70-bad": "#!/bin/sh\nexit 1\n"}):
        cluster.run(fails=True)
    assert cluster.closed() == waiting
    cluster.run()
    assert "3 to do" in campaign.run(action="abort").summary
    assert cluster.closed() == {}
    for job in jobs:
        cluster.assert_running(job)


@soak
def test_a_role_runs_with_its_handlers_and_reboots_only_where_that_is_needed(cluster):
    role = cluster.directory / "roles/kernel"
    for folder in ("tasks", "handlers"):
        (role / folder).mkdir(parents=True, exist_ok=True)
    (role / "tasks/main.yml").write_text("- command: 'true'\n  notify: flag\n  when: ansible_facts.hostname == 'n2'\n")
    (role / "handlers/main.yml").write_text("- name: flag\n  command: touch /run/reboot-required\n")
    boots = [node.read("/proc/sys/kernel/random/boot_id") for node in cluster.nodes[:2]]
    with cluster.lab.rebooting(["n2"]):
        cluster.campaign(role="kernel", tasks="", reboot="if needed").run("--limit", "n1,n2")
    assert [node.read("/proc/sys/kernel/random/boot_id") in boots for node in cluster.nodes[:2]] == [True, False]


@soak
def test_an_inventory_name_that_leads_to_another_host_gets_no_work(cluster):
    job, campaign = cluster.start_until_told(cluster.nodes[1]), cluster.campaign(reboot=True)
    with cluster.declaring({"host_vars/n1.yml": f"ansible_host: {cluster.nodes[1].address}"}):
        assert "leads to n2, which is not the scheduler's node n1" in campaign.run(fails=True).table["Failed"]
    cluster.assert_running(job)


def test_bad_input_is_refused_and_a_preview_drains_nothing(cluster):
    campaign = cluster.campaign()
    refused = campaign.run(fails=True, campaign="", window=0, role="kernl", tasks="none.yml")
    assert [line.split(":")[0].strip() for line in refused.table["Refused"].splitlines()] == [
        f"maintenance_{name}" for name in ("campaign", "window", "role", "tasks")
    ]
    assert "maintenance_test_user: there is no user 'alicia'" in campaign.run(fails=True, test_user="alicia").summary
    preview = campaign.run("--check")
    assert refused.summary.endswith(REFUSED)
    assert "n[1-4]" in preview.table["To do"]
    assert (cluster.closed(), campaign.patched()) == ({}, {})


@soak
def test_a_controllers_node_and_those_under_power_saving_are_left_out(cluster):
    """It goes last, as the cluster keeps these nodes."""
    saving = {"SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true", "SuspendTime": 86400}
    nodes = [{"NodeName": "n[1-4],head", "CPUs": 2}, {"NodeName": "far1", "CPUs": 2, "State": "CLOUD"}]
    cluster.groups["slurmd"].append("head")
    cluster.declare({**saving, "SuspendExcNodes": "n1,n4,head", "slurm_nodes": nodes})
    cluster.run()
    cluster.head.sh("scontrol update nodename=n3 state=power_down")
    wait_for(lambda: "POWER" in cluster.head.sh("scontrol show node n3"), "n3 to power down")
    far, campaign = cluster.directory / "far.yml", cluster.campaign()
    far.write_text("slurmd: {hosts: {far1: }}")
    said = dict(line.strip().split(":", 1) for line in campaign.run("-i", str(far)).table["Left out"].splitlines())
    assert campaign.name not in cluster.head.sh("scontrol --all show node n2,n3,head")
    assert "also runs slurmctld" in said["head"]
    assert "power saving" in said["n2"]
    assert "powered down" in said["n3"]
    # 22.05 does not show a cloud node that is off.
    assert "cloud" in said["far1"] or "is not a node that its scheduler shows" in said["far1"]
    assert campaign.patched() == {"n1": 1, "n4": 1}
