import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import cycles, dependents
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd.systemctl import State

SSH = State({"Id": "ssh.service", "ControlGroup": "/system.slice/ssh.service"})


@pytest.mark.parametrize(
    ("cgroups", "mode", "fatal"),
    [
        ("0::/system.slice/ssh.service", "mixed", True),
        ("4:pids:/\n1:name=systemd:/system.slice/ssh.service/a", "control-group", True),
        ("0::/system.slice/ssh.service", "process", False),
        ("0::/system.slice/ssh.service2", "mixed", False),
        ("4:pids:/system.slice/ssh.service\n1:name=systemd:/user.slice/session-1.scope", "mixed", False),
    ],
)
def test_whether_a_stop_would_end_this_process(cgroups, mode, fatal):
    assert bool(dependents.kills_us(SSH, mode, cgroups)) == fatal


def test_a_unit_with_no_processes_ends_none():
    assert not dependents.kills_us(State({"Id": "a.timer"}), "", "0::/init.scope")


def test_the_members_of_a_cycle_are_not_the_unit_that_found_it():
    said = (
        "multi-user.target: Found ordering cycle on b.service/start\n"
        "multi-user.target: Found dependency on a.service/verify-active\n"
        "multi-user.target: Job b.service/start deleted to break ordering cycle starting with multi-user.target/start"
    )
    assert cycles.members(said) == ["a.service", "b.service"]
