"""A campaign that is killed, loses a node, or runs twice at once."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.controller import KILL
from tests.hosts.host import wait_for

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

#: The line of output at which the run is killed, and how many such lines go by before.
MOMENTS = {
    "taken": ("TASK [See that this host", 0),
    "in_the_tasks": ("TASK [Patch]", 0),
    "after_the_tasks": ("TASK [See that slurmd", 0),
    "at_the_reboot": ("TASK [Reboot]", 0),
    "in_a_wide_pass": ("TASK [Patch]", 1),
}
MODULE = "pgrep -x -f '/usr/bin/python3'"


def held_nodes(cluster, campaign):
    """A reservation keeps jobs off at once, but its nodes show MAINT only up to five seconds later."""
    listing = cluster.head.sh("scontrol --oneliner show reservations")
    held = re.search(rf"ReservationName=batchyard:{campaign.name} .* Nodes=(\S+) .*MAINT.* State=ACTIVE", listing)
    return cluster.head.sh(f"scontrol show hostnames '{held[1]}'").split() if held else []


def assert_none_is_open_untested_or_closed_unnamed(cluster, campaign):
    for name in cluster.names:
        record = cluster.head.sh(f"scontrol show node {name}") + "\n"
        if "DRAIN" in record:
            assert f"Reason=batchyard:{campaign.name}:" in record
        elif name in campaign.patched():
            assert f"batchyard:{campaign.name}\n" in record or name in held_nodes(cluster, campaign)


def assert_the_next_run_finishes(cluster, campaign):
    assert_none_is_open_untested_or_closed_unnamed(cluster, campaign)
    assert "is finished: 4 done" in campaign.run(wait=60).summary
    assert set(campaign.patched()) == set(cluster.names)
    cluster.assert_all_in_service()


@pytest.mark.parametrize("moment", MOMENTS)
def test_the_run_after_a_killed_one_finishes_its_nodes(cluster, moment):
    campaign, (words, passed), seen = cluster.campaign(reboot=moment == "at_the_reboot", window=3), MOMENTS[moment], []

    def kill(line):
        seen.extend([line] if words in line else [])
        return KILL if len(seen) > passed else None

    with cluster.lab.rebooting(cluster.names):
        campaign.run(fails=True, progress=kill)
        assert_the_next_run_finishes(cluster, campaign)


@pytest.mark.parametrize("moment", ["waiting", "first_test", "test"])
def test_the_run_after_one_that_was_killed_on_the_controller_finishes_its_nodes(cluster, moment):
    jobs = [cluster.start_until_told(node) for node in cluster.nodes if moment == "waiting"]
    campaign = cluster.campaign(test="sleep 2", window=3)
    reached = {
        "waiting": cluster.closed,
        "first_test": lambda: cluster.head.sh("squeue -h -u root"),
        "test": lambda: campaign.patched() and cluster.head.sh("squeue -h -u root"),
    }[moment]
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(campaign.run, fails=True)
        wait_for(reached, moment)
        cluster.head.sh(f"kill -9 $({MODULE})")
        running.result()
    if not jobs:
        user = cluster.submit("true", "-w n1")
        assert cluster.head.sh(f"sleep 3; squeue -h -j {user} -o %T") == "PENDING"
    for job in jobs:
        cluster.finish(job)
    assert_the_next_run_finishes(cluster, campaign)
    cluster.assert_completed(jobs)


def test_a_killed_run_stops_waiting_on_the_controller(cluster):
    for node in cluster.nodes:
        cluster.start_until_told(node)
    campaign = cluster.campaign(wait=600)

    def kill(line):
        return KILL if "TASK [Check the answers" in line and wait_for(cluster.closed, "a drain") else None

    campaign.run(fails=True, progress=kill)
    wait_for(lambda: cluster.head.run(MODULE, check=False).returncode, "the module to end", 30)


def test_a_node_that_never_returns_from_its_reboot_stops_the_campaign(cluster):
    campaign = cluster.campaign(reboot=True, reboot_timeout=10)
    try:
        assert "n1: the task 'Reboot' has failed" in campaign.run(fails=True).table["Failed"]
        assert [reason.split()[0] for reason in cluster.closed().values()] == [f"batchyard:{campaign.name}:failed"]
    finally:
        cluster.lab.halt("n1")
        cluster.lab.start("n1")
    assert campaign.patched() == {"n1": 1}


def test_a_node_with_no_ssh_stops_the_campaign(cluster):
    campaign = cluster.campaign()
    with cluster.declaring({"host_vars/n1.yml": "ansible_port: 23"}):
        assert "n1: its host was lost during its work" in campaign.run(fails=True).table["Failed"]
    assert (list(cluster.closed()), campaign.patched()) == (["n1"], {})


def test_two_runs_at_once_share_the_window_and_patch_each_node_once(cluster):
    campaign, widths, is_over = cluster.campaign("sleep 3"), [], threading.Event()

    def second():
        wait_for(campaign.patched, "the first run's work")
        return campaign.run(wait=60)

    def watch():
        while not is_over.wait(0.2):
            widths.append(len(cluster.closed()))

    with ThreadPoolExecutor(4) as pool:
        watcher, runs = pool.submit(watch), [pool.submit(each) for each in (campaign.run, campaign.run, second)]
        try:
            for each in runs:
                each.result()
        finally:
            is_over.set()
        watcher.result()
    assert max(widths) == 2
    assert campaign.patched() == dict.fromkeys(cluster.names, 1)
    cluster.assert_all_in_service()
