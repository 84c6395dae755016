"""A cluster that an earlier commit built needs nothing from today's collection. The tests share it, and run in order.

Slurm is 22.05, where a slurmd restarts for the most reasons.
"""

import dataclasses
import json
import re

import pytest

from tests.hosts import slurm
from tests.hosts.example import Site
from tests.hosts.host import wait_for
from tests.hosts.lab import REPOSITORY
from tests.tools.earlier import only_from, unpack

pytestmark = pytest.mark.hosts

DAEMONS = {"head": ("munge", "slurmctld"), "n1": ("munge", "slurmd"), "n2": ("munge", "slurmd")}
WATCHED = ("/etc/slurm", "/etc/munge", "/etc/default", "/etc/systemd/system")


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    """The directory of the collection as it was."""
    return unpack(tmp_path_factory.mktemp("earlier"))


@pytest.fixture(scope="module")
def site(lab, earlier, tmp_path_factory):
    """n1 is configless, and n2 has its own files."""
    for name in DAEMONS:
        host = lab.boot(name, dataclasses.replace(slurm.INSTALLED, suite="bookworm"))
        if name != "n1":
            host.write("/etc/slurm/local.conf", "SlurmdTimeout=200\n")
    groups = {"slurmctld": ["head"], "slurmd": ["n1", "n2"]}
    site = Site(lab, tmp_path_factory.mktemp("site") / "inventory", groups, collection=earlier)
    site.variables["slurm_config"].update(Include="local.conf", GresTypes=["tape", "disk"], BatchStartTimeout=30)
    site.variables.update(
        slurm_nodes=[{"NodeName": "n[1-2]", "Gres": "tape:1,disk:2", "CPUs": 1}],
        slurm_gres=[{"Name": "tape", "Flags": "CountOnly", "Count": 1}, {"Count": 2, "Name": "disk"}],
        slurm_cgroup={"ConstrainRAMSpace": False, "AllowedRAMSpace": 90, "ConstrainCores": False},
        slurmd_configless="{{ inventory_hostname == 'n1' }}",
    )
    run_with(earlier, site)
    slurm.wait_until_idle(lab.hosts["head"])
    return site


def run_with(collection, site, **settings):
    """Run a playbook, and prove by Ansible's own log that each of our modules came from that directory."""
    run = site.run("-vvv", env=only_from(collection), **settings)
    assert set(re.findall(r"Using module file (.*/batchyard/hpc)/plugins/", run.output)) == {str(collection)}
    return run


def run_today(site, **settings):
    return run_with(REPOSITORY / ".dev/ansible_collections/batchyard/hpc", site, **settings)


def state(host):
    """The daemons' processes, and the files with the time of their last change."""
    units = {unit: host.sh(f"systemctl show -p MainPID,InvocationID,SubState {unit}") for unit in DAEMONS[host.name]}
    assert all("SubState=running" in shown for shown in units.values()), units
    return units, host.snapshot(*WATCHED), host.sh(f"find {' '.join(WATCHED)} -type f -printf '%p %C@\\n' | sort")


def submit(head, options, command):
    return head.sh(f"sbatch --parsable --chdir=/tmp {options} --wrap='{command}'", user="alice")


def job_state(head, job):
    return re.search(r"JobState=(\w+)", head.sh(f"scontrol show job {job}"))[1]


def test_the_cluster_has_both_kinds_of_node_on_slurm_22_05(site):
    head, configless, own = site.lab.hosts.values()
    assert " 22.05." in head.sh("sinfo --version")
    assert re.search(r"SlurmdTimeout += 200", head.sh("scontrol show config"))
    for name in ("slurm.conf", "gres.conf", "cgroup.conf"):
        assert not configless.exists(f"/etc/slurm/{name}")
        assert configless.exists(f"/run/slurm/conf/{name}")
        assert own.read(f"/etc/slurm/{name}") == head.read(f"/etc/slurm/{name}")


def test_site_changes_nothing_and_a_job_goes_on(site):
    head, *nodes = hosts = list(site.lab.hosts.values())
    job = submit(head, "--nodes=2", 'srun sh -c "touch running; until [ -e release ]; do sleep 0.2; done"')
    wait_for(lambda: all(node.exists("/tmp/running") for node in nodes), "the job to start")
    before = [state(host) for host in hosts]
    run = run_today(site)
    assert [state(host) for host in hosts] == before
    assert (run.changed, job_state(head, job)) == (0, "RUNNING")
    for node in nodes:
        node.sh("touch /tmp/release")
    wait_for(lambda: job_state(head, job) not in ("RUNNING", "COMPLETING"), "the job to end")
    assert job_state(head, job) == "COMPLETED"


def test_drift_is_clean(site, tmp_path):
    run_today(site, play="batchyard.hpc.drift", variables={"drift_json": str(tmp_path / "drift.json")})
    report = json.loads((tmp_path / "drift.json").read_text())
    assert (report["counts"]["hosts"], report["counts"]["clean"]) == (3, 3), report


def test_a_script_that_was_left_retired_is_known_and_deleted(site, earlier):
    head, _, node = site.lab.hosts.values()
    slow = "/etc/slurm/prolog.d/10-slow"

    def install(**options):
        scripts = {"type": "prolog", "path": "/etc/slurm/prolog.d/*", "src": "files/prolog.d", **options}
        return [{"hosts": node.name, "gather_facts": False, "tasks": [{"batchyard.hpc.slurm_script": scripts}]}]

    # While a prolog runs, a script that must go is only replaced by one that does nothing.
    node.write(slow, "#!/bin/sh\n: > /tmp/held\nuntil [ -e /tmp/go ]; do /bin/sleep 0.2; done\n", mode="755")
    job = submit(head, f"--nodelist={node.name}", "true")
    wait_for(lambda: node.exists("/tmp/held"), "the prolog to start")
    run_with(earlier, site, play=install(purge=True, delete_wait=0))
    assert "Retired" in node.read(slow)
    node.sh("touch /tmp/go")
    wait_for(lambda: job_state(head, job) == "COMPLETED", "the job to complete")
    run_today(site, play=install(purge=False))
    assert node.sh("ls /etc/slurm/prolog.d") == "50-scratch"
