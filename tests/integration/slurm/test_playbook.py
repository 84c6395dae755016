"""The slurm playbook and its roles, as a user runs them. The tests tell one story, in order, on one cluster."""

import re

import pytest

from tests.hosts import slurm
from tests.hosts.cluster import summary
from tests.hosts.example import Site
from tests.hosts.host import wait_for

pytestmark = pytest.mark.hosts

SLURM = "batchyard.hpc.slurm"
NODE_ROLES = [{"hosts": "n1", "gather_facts": False, "roles": ["batchyard.hpc.munge", "batchyard.hpc.slurmd"]}]


@pytest.fixture(scope="module")
def site(lab, tmp_path_factory):
    for name in ("head", "n1", "n2", "n3"):
        lab.boot(name, slurm.INSTALLED)
    site = Site(lab, tmp_path_factory.mktemp("site") / "inventory", {"slurmctld": ["head"], "slurmd": ["n1", "n2"]})
    site.run(play=SLURM)
    slurm.wait_until_idle(lab.hosts["head"])
    return site


def invocations(host, unit="slurmd"):
    """How often systemd has started the unit."""
    return host.sh(f"journalctl --sync; journalctl --quiet --output=cat UNIT={unit}.service").count("Started ")


def start_job(head, node):
    """A batch job that ends well once /tmp/release is there on its node."""
    node.sh("rm -f /tmp/release /tmp/running")
    wrap = "touch /tmp/running; until [ -e /tmp/release ]; do sleep 0.2; done"
    job = head.sh(f"sbatch --parsable --chdir=/tmp --nodelist={node.name} --wrap='{wrap}'", user="alice")
    wait_for(lambda: node.exists("/tmp/running"), "the job to start")
    return job


def assert_job_survives(head, node, job):
    assert "JobState=RUNNING" in head.sh(f"scontrol show job {job}")
    node.sh("touch /tmp/release")
    wait_for(lambda: "JobState=COMPLETED" in head.sh(f"scontrol show job {job}"), "the job to complete")
    slurm.wait_until_idle(head)


def test_a_converged_cluster_previews_no_change(site):
    assert site.run("--check", "--diff", play=SLURM).changed == 0


def test_an_unchanged_node_costs_five_ssh_calls_and_no_restart(site):
    node = site.lab.hosts["n1"]
    before = invocations(node)
    run = site.run(play=NODE_ROLES)
    assert (run.changed, run.ssh_calls, invocations(node)) == (0, 5, before)


def test_a_wrong_key_is_refused_and_a_drifted_one_is_mended_by_force(site):
    node = site.lab.hosts["n1"]
    before = node.snapshot("/etc/munge")
    run = site.run(play=SLURM, env={"MUNGE_KEY": "QUJD" * 16}, fails=True)
    assert run.changed == 0
    assert re.search(r"n\[1-2\]: munge_key: .*munge_force", summary(run))
    node.sh("echo longer >> /etc/munge/munge.key")
    assert site.run("-e", "munge_force=true", play=[{**NODE_ROLES[0], "roles": ["batchyard.hpc.munge"]}]).changed == 1
    assert node.snapshot("/etc/munge") == before


def test_script_text_needs_no_restart_and_a_limit_exactly_one(site):
    node = site.lab.hosts["n1"]
    before = invocations(node)
    with open(site.directory / "files/prolog.d/50-scratch", "a") as script:
        script.write("# one more line\n")
    node.write("/etc/slurm/prolog.d/10-local", "#!/bin/sh\n", mode="755")
    assert site.run("-e", "slurmd_purge_scripts=false", play=NODE_ROLES).changed == 1
    assert node.exists("/etc/slurm/prolog.d/10-local")
    assert invocations(node) == before
    site.variables["slurmd_limits"] = {"LimitMSGQUEUE": 4096}
    site.run(play=NODE_ROLES)
    assert not node.exists("/etc/slurm/prolog.d/10-local")
    assert invocations(node) == before + 1


@pytest.mark.soak
def test_a_node_is_added_while_a_job_runs(site):
    head, node = site.lab.hosts["head"], site.lab.hosts["n1"]
    job = start_job(head, node)
    site.groups["slurmd"].append("n3")
    site.variables["slurm_nodes"][0]["NodeName"] = "n[1-3]"
    site.run(play=SLURM, variables={"slurmd_canary_user": "alice"})
    assert_job_survives(head, node, job)
    assert sorted(head.sh("srun --nodes=3 hostname", user="alice").split()) == ["n1", "n2", "n3"]


@pytest.mark.soak
def test_a_prolog_that_exits_1_reaches_one_node_and_is_taken_back(site):
    head, *nodes = site.lab.hosts.values()
    slurm.wait_until_idle(head)
    before = [node.snapshot("/etc/slurm") for node in nodes]
    bad = site.directory / "files/prolog.d/20-bad"
    bad.write_text("#!/bin/sh\n: > /tmp/reached\necho no GPU here\nexit 1\n")
    run = site.run(play=SLURM, fails=True)
    bad.unlink()
    assert "Prolog error" in run.output
    assert "prolog.d/20-bad" in run.output
    assert [node.exists("/tmp/reached") for node in nodes] == [True, False, False]
    assert [node.snapshot("/etc/slurm") for node in nodes] == before
    slurm.wait_until_idle(head)
    assert len(head.sh("srun --nodes=3 hostname", user="alice").split()) == 3


@pytest.mark.soak
def test_a_good_change_stops_with_no_idle_node_and_then_reaches_all(site):
    head, *nodes = site.lab.hosts.values()
    slurm.wait_until_idle(head)
    (site.directory / "files/prolog.d/20-good").write_text("#!/bin/sh\ntrue\n")
    job = start_job(head, nodes[0])
    assert "none of those nodes is idle" in site.run("--limit", "n1", play=SLURM, fails=True).output
    assert not nodes[0].exists("/etc/slurm/prolog.d/20-good")
    site.run(play=SLURM)
    assert [node.exists("/etc/slurm/prolog.d/20-good") for node in nodes] == [True] * 3
    assert_job_survives(head, nodes[0], job)


@pytest.mark.soak
def test_a_script_path_changes_while_a_job_runs_but_not_with_a_node_left_out(site):
    head, node = site.lab.hosts["head"], site.lab.hosts["n1"]
    job = start_job(head, node)
    site.variables["slurm_config"].update(Prolog="/opt/site/prolog.d/*", Epilog="/opt/site/epilog.d/*")
    assert "has not put the scripts on n[1,3]" in site.run("--limit", "head,n2", play=SLURM, fails=True).output
    assert "/opt/site" not in head.read("/etc/slurm/slurm.conf")
    site.run(play=SLURM)
    assert node.exists("/etc/slurm/epilog.d/50-scratch")
    wait_for(lambda: node.run("grep /opt/site/prolog.d /run/slurm/conf/slurm.conf", check=False).stdout, "the new path")
    assert_job_survives(head, node, job)
    assert len(head.sh("srun --nodes=3 hostname", user="alice").split()) == 3


@pytest.mark.soak
def test_one_node_is_run_alone_while_another_is_unreachable(site):
    site.lab.halt("n3")
    run = site.run("--limit", "n2", play=SLURM)
    assert summary(run).endswith("Done: 0 of 1 host changed.")
