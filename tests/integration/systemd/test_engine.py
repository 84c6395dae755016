"""What the daemons' modules rely on, and systemd_override does not use."""

import json

import pytest

from tests.hosts.host import CODE
from tests.integration.systemd.demo import UNITS

pytestmark = pytest.mark.hosts

GOOD = "exec sleep 1000"
PLACES = (UNITS, "/usr/local/bin")


def daemon(demo, script=GOOD, fails=False, check=False, **args):
    args = {"ANSIBLE_MODULE_ARGS": {"unit": demo.name, "script": script, "_ansible_check_mode": check, **args}}
    command = f"PYTHONPATH={CODE} python3 -m tests.integration.systemd.daemon_module"
    done = demo.host.run(command, stdin=json.dumps(args), check=False)
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return json.loads(done.stdout)


def test_a_daemon_from_nothing_to_nothing(host, demo):
    bare = host.snapshot(*PLACES)
    assert daemon(demo, check=True)["started"]
    assert host.snapshot(*PLACES) == bare
    assert daemon(demo)["started"]
    assert (demo.show("UnitFileState"), demo.show("ActiveState")) == ("enabled", "active")
    assert not daemon(demo)["changed"]

    edited = daemon(demo, "exec sleep 2000")
    assert (edited["restarted"], edited["reloaded"]) == (True, False)
    assert daemon(demo, "exec sleep 2000", unhealthy="it hangs")["changes"] == ["it hangs"]
    host.write(f"/run/batchyard/restart-{demo.name}", "")
    assert daemon(demo, "exec sleep 2000")["restarted"]
    assert not daemon(demo, "exec sleep 2000")["changed"]
    assert host.sh(f"journalctl --sync; journalctl -u {demo.name} -o cat | grep -c ^Started") == "4"

    assert daemon(demo, None)["changed"]
    assert (demo.show("LoadState"), demo.pid, host.snapshot(*PLACES)) == ("not-found", 0, bare)
    assert not daemon(demo, None)["changed"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"script": "echo no key; exit 3", "ready_file": "/absent"}, "exit status 3"),
        ({"conditions": {"ConditionPathExists": "/absent"}}, "a Condition is not met"),
        ({"ready_file": "/absent", "seconds": 3}, "not ready within 3 seconds: no sign of life"),
        ({"service": {"Type": "notify"}, "seconds": 3}, "did not finish within 3 seconds"),
    ],
)
def test_a_first_start_that_fails_leaves_nothing(host, demo, args, cause):
    bare = host.snapshot(*PLACES)
    result = daemon(demo, **args, fails=True)
    assert cause in result["msg"]
    assert result["rolled_back"]
    assert (demo.show("ActiveState"), host.snapshot(*PLACES)) == ("inactive", bare)
    assert not host.exists(f"/run/batchyard/restart-{demo.name}")


def test_a_start_that_is_not_to_be_undone_keeps_trying_and_stays_owed(host, demo):
    args = {"ready_file": "/run/controller", "seconds": 3, "undo": False}
    result = daemon(demo, **args, fails=True)
    assert (result["changed"], result["rolled_back"]) == (True, False)
    assert (demo.show("UnitFileState"), demo.show("ActiveState")) == ("enabled", "active")
    host.write("/run/controller", "")
    assert daemon(demo, **{**args, "seconds": 30})["restarted"]


def test_a_unit_that_is_not_installed_is_a_fault_but_can_be_previewed(demo):
    assert "is not installed" in daemon(demo, own_unit=False, fails=True)["msg"]
    preview = daemon(demo, own_unit=False, check=True)
    assert preview["changed"]
    assert "is not installed" in str(preview["warnings"])
