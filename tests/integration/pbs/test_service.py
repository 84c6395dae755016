"""pbs_service, which keeps the role's files and database and restarts the server only when it must."""

import itertools

import pytest

from tests.hosts.pbs import UPLOAD

pytestmark = [pytest.mark.hosts, pytest.mark.alike]

ENV = {"PATH": "/bin:/usr/bin", "TZ": "UTC"}
OLD_ENV = "PATH=/bin:/usr/bin\n"
FILTER = "#!/bin/sh\ncat\n"


@pytest.fixture(autouse=True)
def plain_files(pbs):
    def reset():
        pbs.write(f"{pbs.spool}/pbs_environment", OLD_ENV)
        pbs.sh(f"rm -f {pbs.spool}/torque.cfg {pbs.spool}/submit_filter")

    reset()
    yield reset
    reset()


def service(pbs, **arguments):
    result = pbs.module("pbs_service", arguments)
    assert not result["failed"], result["msg"]
    return result


def test_a_new_environment_restarts_the_server_once(pbs):
    pbs.qmgr("create queue q queue_type=e")
    first = pbs.pid()
    assert service(pbs, env=ENV)["restarted"]
    assert list(pbs.state()["queue"]) == ["q"], "the server answers as soon as the module returns"
    second = pbs.pid()
    assert not service(pbs, env=ENV)["changed"]
    assert first != second == pbs.pid()
    assert "TZ=UTC" in pbs.read(f"{pbs.spool}/pbs_environment").splitlines()


def test_the_submit_filter_has_its_own_line_of_torque_cfg_and_needs_no_restart(torque):
    config, script, pid = f"{torque.spool}/torque.cfg", f"{torque.spool}/submit_filter", torque.pid()
    torque.write(config, "# ours\nQSUBSLEEP 1\n", mode="600")
    assert service(torque, submitfilter=FILTER.replace("\n", "\r\n"))["changed"]
    assert {"# ours", "QSUBSLEEP 1", f"SUBMITFILTER {script}"} <= set(
        torque.sh(["cat", config], user="alice").split("\n")
    )
    assert torque.sh(script, stdin="job", user="alice") == "job"
    assert not service(torque, submitfilter=FILTER)["changed"]
    assert service(torque)["changed"]
    assert torque.read(config) == "# ours\nQSUBSLEEP 1\n"
    service(torque, submitfilter=FILTER, ignoretorquecfg=True)
    assert (torque.read(config), torque.read(script), torque.pid()) == ("# ours\nQSUBSLEEP 1\n", FILTER, pid)


def test_a_broken_submit_filter_is_refused(torque):
    assert torque.module("pbs_service", {"submitfilter": "#!/bin/sh\nif true; then\n", "env": ENV})["faults"]
    assert not torque.exists(f"{torque.spool}/submit_filter")
    assert torque.read(f"{torque.spool}/pbs_environment") == OLD_ENV


def test_the_database_is_created_only_when_server_priv_is_empty(torque):
    private = f"{torque.spool}/server_priv"
    torque.qmgr("create node n1")
    torque.sh(f"systemctl stop pbs_server; rm {private}/serverdb")
    before = torque.snapshot(private)
    assert "serverdb" in torque.module("pbs_service", {})["msg"]
    assert torque.snapshot(private) == before

    torque.sh(f"find {private} -type f -delete")
    assert torque.module("pbs_service", {}, check=True)["changed"]
    assert not torque.exists(f"{private}/serverdb")
    assert service(torque)["changed"]
    assert torque.state()["node"] == {}
    assert torque.sh("systemctl show -p MainPID --value pbs_server") == torque.pid()


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [("exit 1", "control process exited"), pytest.param("exec sleep 600", "within 30 seconds", marks=pytest.mark.soak)],
)
def test_an_environment_with_which_the_server_does_not_start_is_taken_back(pbs, mishap, cause):
    drop_in = f"/run/systemd/system/{pbs.unit}.service.d/test.conf"
    pbs.write(drop_in, f"[Service]\nExecStartPre=sh -c '! grep -q TZ {pbs.spool}/pbs_environment || {mishap}'\n")
    pbs.sh("systemctl daemon-reload")
    try:
        result = pbs.module("pbs_service", {"env": ENV, "wait": 30})
    finally:
        pbs.sh(f"rm {drop_in}; systemctl daemon-reload")
    assert (result["failed"], result["rolled_back"]) == (True, True), result
    assert cause in result["msg"]
    assert pbs.read(f"{pbs.spool}/pbs_environment") == OLD_ENV
    assert pbs.answers()


def test_two_runs_at_once_restart_once(pbs):
    results = pbs.modules(*[("pbs_service", {"env": ENV})] * 2)
    assert sorted((result["failed"], result.get("restarted")) for result in results) == [(False, False), (False, True)]


def test_a_restart_that_a_killed_run_owes_is_made_by_the_next(pbs):
    pid = pbs.pid()
    for step in itertools.count(1):
        assert pbs.module("pbs_service", {"env": ENV}, kill_at=step) is None
        if pbs.read(f"{pbs.spool}/pbs_environment") != OLD_ENV:
            break
    assert pbs.pid() == pid
    assert service(pbs, env=ENV)["restarted"]
    assert pbs.pid() != pid


@pytest.mark.soak
def test_the_run_after_a_kill_at_each_step_finishes_the_job(torque, plain_files):
    arguments = {"env": ENV, "submitfilter": FILTER}
    for step in itertools.count(1):
        plain_files()
        pid = torque.pid()
        if torque.module("pbs_service", arguments, kill_at=step):
            break
        if torque.exists(f"{torque.spool}/torque.cfg"):
            assert torque.read(f"{torque.spool}/submit_filter") == FILTER
        service(torque, **arguments)
        assert torque.pid() != pid
        assert not service(torque, **arguments)["changed"]
        assert not torque.sh(f"find {torque.spool} -maxdepth 1 -name '.*'")
    print(f"pbs_service: killed at {step - 1} steps")


@pytest.mark.parametrize(
    ("spoil", "cause"), [("mount -o remount,bind,ro $PWD", "Read-only"), ("! cat /dev/zero > full", "No space")]
)
def test_a_full_or_read_only_disk(pbs, spoil, cause):
    home, pid = f"{UPLOAD}.home", pbs.pid()
    pbs.sh(f"mkdir -p {home} && mount -t tmpfs -o size=16k,mode=755 tmpfs {home}")
    try:
        pbs.write(f"{home}/pbs_environment", OLD_ENV)
        pbs.sh(f"cd {home} && {spoil}")
        before = pbs.snapshot(home)
        result = pbs.module("pbs_service", {"pbsroot": home, "env": ENV})
        assert (result["failed"], result["changed"]) == (True, False), result
        assert cause in result["msg"]
        assert (pbs.snapshot(home), pbs.pid()) == (before, pid)
    finally:
        pbs.sh(f"umount {home}")
