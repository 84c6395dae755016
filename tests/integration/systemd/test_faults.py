"""systemd_override when it is killed, or the host fails it."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.integration.systemd.demo import SLEEPER, UNITS, did

pytestmark = pytest.mark.hosts

OLD, NEW = "[Service]\nLimitNOFILE=2048\n", "[Service]\nLimitNOFILE=4096\n"


def kill_at_each_step(host, demo, old, new, stride):
    usual = demo.install(SLEEPER + "[Unit]\nStartLimitIntervalSec=0\n").open_files
    args = {text: {"content": text} if text else {"state": "absent"} for text in (old, new)}
    for step in itertools.count(stride, stride):
        demo.override(**args[old], restart=True)
        if demo.override(**args[new], restart=True, how={"kill_at": step}):
            break
        assert (host.read(demo.path) if host.exists(demo.path) else None) in (old, new)
        demo.override(**args[new], restart=True)
        assert demo.open_files == (4096 if new else usual), step
        assert host.run(["ls", "-A", demo.directory], check=False).stdout == ("ours.conf\n" if new else "")
        assert host.exists(demo.directory) == bool(new)
        assert did(demo.override(**args[new], restart=True)) == set(), step
    assert step > 12


def test_the_next_run_finishes_a_killed_one(host, demo):
    kill_at_each_step(host, demo, OLD, NEW, stride=6)


@pytest.mark.soak
@pytest.mark.parametrize(("old", "new"), [(None, NEW), (OLD, NEW), (OLD, None)], ids=["add", "change", "remove"])
def test_a_kill_at_every_step(host, demo, old, new):
    kill_at_each_step(host, demo, old, new, stride=1)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("cat /dev/zero > filler || true", "No space left on device"),
        ("mount -o remount,bind,ro .", "Read-only file system"),
    ],
)
def test_a_disk_that_takes_nothing(host, demo, damage, cause):
    host.run(f"mkdir {demo.directory} && mount -t tmpfs -o size=16k,mode=555 tmpfs {demo.directory}")
    host.write(demo.path, OLD, "444")
    host.run(f"cd {demo.directory}; {damage}")
    pid, before = demo.install().pid, host.snapshot(UNITS)
    result = demo.override(content=NEW, restart=True, fails=True)
    assert cause in result["msg"]
    assert result["rolled_back"]
    assert (demo.pid, host.snapshot(UNITS)) == (pid, before)
    assert did(demo.override(content=OLD, restart=True)) == set()


def test_a_start_that_hangs_is_given_up_and_undone(demo):
    usual = demo.install().open_files
    result = demo.override({"Type": "notify", "LimitNOFILE": 99}, restart=True, timeout=4, fails=True)
    assert "did not finish within 4 seconds" in result["msg"]
    assert result["rolled_back"]
    assert (demo.show("ActiveState"), demo.open_files) == ("active", usual)


def test_an_undo_that_fails_says_what_is_left_and_the_next_run_mends_it(host, demo):
    demo.install(SLEEPER + "ExecStartPre=/usr/bin/test ! -e /run/broken\n")
    host.write("/run/broken", "")
    result = demo.override(content=NEW, restart=True, fails=True)
    assert (result["changed"], result["rolled_back"]) == (True, False)
    assert f"Could not bring {demo.name} back" in result["not_restored"][0]
    assert not host.exists(demo.directory)
    host.run("rm /run/broken")
    assert demo.override(content=NEW, restart=True)["restarted"]
    assert demo.open_files == 4096


def test_two_runs_at_once_restart_once(demo):
    demo.install()
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(demo.override, content=NEW, restart=True) for _ in range(2)]
    assert sorted(run.result()["restarted"] for run in runs) == [False, True]


def test_a_user_without_root_can_preview_but_changes_nothing(host, demo):
    demo.install(start=False)
    assert "did you mean" in demo.override({"Nise": 1}, fails=True, how={"user": "alice", "check": True})["msg"]
    result = demo.override(content=NEW, fails=True, how={"user": "alice"})
    assert "Permission denied" in result["msg"]
    assert result["rolled_back"]
    assert not host.exists(demo.directory)
