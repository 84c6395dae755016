"""systemd_override among other units: the boot's order, what depends on the unit, and the task's own session."""

import pytest

from tests.hosts.controller import playbook
from tests.integration.systemd.demo import SLEEPER, UNITS, Demo, did

pytestmark = pytest.mark.hosts

AT_BOOT = "[Install]\nWantedBy=multi-user.target\n"


def follower(host, demo, name, lines):
    return Demo(host, f"{name}-{demo.name}").install(f"[Unit]\n{lines}\n{SLEEPER}{AT_BOOT}")


def test_an_order_that_makes_a_cycle_at_boot_is_refused(host, demo):
    demo.install(SLEEPER + AT_BOOT)
    worker = follower(host, demo, "worker", f"After={demo.name}")
    worker.systemctl("enable")
    for order in ({"After": worker.name}, {"Before": "basic.target"}):
        for how in ({"check": True}, None):
            said = demo.override(sections={"Unit": order}, fails=True, how=how)["msg"]
            assert "this makes an ordering cycle of" in said
            assert demo.name in said
            assert next(iter(order.values())) in said
    assert not host.exists(demo.directory)
    assert not demo.override(sections={"Unit": {"Before": worker.name, "After": "network.target"}})["warnings"]


def test_a_cycle_that_was_there_before_stops_nothing(host, demo):
    other = follower(host, demo, "other", f"After={demo.name}\nBefore={demo.name}")
    demo.install(SLEEPER + AT_BOOT)
    host.run(["systemctl", "enable", demo.name, other.name])
    try:
        (warning,) = demo.override({"Nice": 1})["warnings"]
        assert f"is in an ordering cycle of {demo.name}, {other.name}" in warning
        assert not Demo(host, f"apart-{demo.name}").install().override({"Nice": 1})["warnings"]
    finally:
        other.systemctl("disable")


@pytest.mark.parametrize("bad", [{"Type": "exec", "User": "nobodyx"}, {"ExecStartPre": "/bin/false"}])
def test_an_undo_brings_back_what_went_down_with_the_unit(host, demo, bad):
    demo.install()
    kinds = ("Requires", "BindsTo", "PartOf", "Requisite")
    near = [follower(host, demo, kind, f"{kind}={demo.name}\nAfter={demo.name}") for kind in kinds]
    far = follower(host, demo, "far\\x2doff", f"BindsTo={near[0].name}\nAfter={near[0].name}")
    stopped = follower(host, demo, "stopped", f"Requires={demo.name}")
    stopped.systemctl("stop")
    assert demo.override(bad, restart=True, fails=True)["rolled_back"]
    assert {each.show("ActiveState") for each in (demo, *near, far)} == {"active"}
    assert stopped.show("ActiveState") == "inactive"
    assert demo.override({"Nice": 1}, restart=True)["restarted"]
    assert {each.show("ActiveState") for each in (demo, *near, far)} == {"active"}


def test_a_change_that_a_dependent_unit_does_not_survive_is_undone(host, demo):
    demo.install()
    needs = f"Requires={demo.name}\nAfter={demo.name}\n[Service]\nExecStartPre=/usr/bin/test ! -e {demo.path}"
    picky = follower(host, demo, "picky", needs)
    result = demo.override({"Nice": 1}, restart=True, fails=True)
    assert f"{picky.name} went down with it" in result["msg"]
    assert result["rolled_back"]
    assert picky.show("ActiveState") == "active"


def test_a_dependent_unit_that_stays_down_is_named(host, demo):
    demo.install()
    needs = f"Requires={demo.name}\nAfter={demo.name}\n[Service]\nExecStartPre=/bin/mkdir /run/once-{demo.name}"
    once = follower(host, demo, "once", needs)
    result = demo.override({"ExecStartPre": "/bin/false"}, restart=True, fails=True)
    assert not result["rolled_back"]
    assert once.name in result["not_restored"][0]


def test_another_tasks_drop_in_is_no_reason_to_restart(demo):
    demo.install().override({"LimitNOFILE": 4096}, restart=True)
    pid = demo.pid
    demo.override({"Restart": "on-failure"}, name="theirs")
    assert (did(demo.override({"LimitNOFILE": 4096}, restart=True)), demo.pid) == (set(), pid)
    assert demo.override({"Restart": "on-failure"}, name="theirs", restart=True)["restarted"]


def test_a_restart_that_would_kill_the_task_is_refused(lab, host):
    """These hosts have no pam_systemd, so a session stays in sshd's own cgroup."""
    sshd = Demo(host, "ssh.service")

    def run(**options):
        task = {"batchyard.hpc.systemd_override": {"unit": "ssh", "name": "ours", "restart": True, **options}}
        return playbook([{"hosts": "all", "gather_facts": False, "tasks": [task]}], [lab.inventory()], fails=None)

    pid, before = sshd.pid, host.snapshot(UNITS)
    assert "this task runs inside ssh.service" in run(sections={"Service": {"KillMode": "mixed"}}).output
    assert (sshd.pid, host.snapshot(UNITS)) == (pid, before)

    host.write(f"{sshd.directory}/a.conf", "[Service]\nKillMode=mixed\n")
    assert run(sections={"Service": {"KillMode": "process"}}).changed == 1
    pid = sshd.pid
    assert "this task runs inside ssh.service" in run(state="absent").output
    assert (sshd.pid, sshd.show("KillMode")) == (pid, "process")


def test_a_dependent_unit_that_runs_only_once_is_no_failure(host, demo):
    demo.install()
    once = Demo(host, f"first-{demo.name}").install(
        f"[Unit]\nRequires={demo.name}\nAfter={demo.name}\nConditionPathExists=!/run/done-{demo.name}\n"
        f"[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/touch /run/done-{demo.name}\n"
    )
    assert demo.override({"Nice": 1}, restart=True)["restarted"]
    assert once.show("ActiveState") == "inactive"


def test_a_sockets_restart_brings_back_what_needs_its_service(host, demo):
    demo.install(start=False)
    socket = Demo(host, demo.name.replace("service", "socket")).install(f"[Socket]\nListenStream=/run/{demo.name}\n")
    needy = follower(host, demo, "needy", f"Requires={demo.name}\nAfter={demo.name}")
    assert socket.override(sections={"Socket": {"Backlog": 9}}, restart=True)["restarted"]
    assert needy.show("ActiveState") == "active"


def test_a_cycle_that_fstab_makes_is_not_blamed_on_a_drop_in(host):
    host.run("echo 'tmpfs /mnt/loop tmpfs noauto,x-systemd.after=multi-user.target 0 0' >> /etc/fstab")
    host.run("systemctl daemon-reload")
    (warning,) = Demo(host, "mnt-loop.mount").override(sections={"Mount": {"TimeoutSec": 5}})["warnings"]
    assert "is in an ordering cycle" in warning
