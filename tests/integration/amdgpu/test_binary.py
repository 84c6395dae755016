"""gpu_device_plugin with a binary and a unit of its own, and under faults."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.standins.amdgpu.node import BINARY, DROP_IN, STANDINS, TWO_GPUS, UNIT, WRAPPER, Node, clock

pytestmark = pytest.mark.hosts

STANDIN = f"{STANDINS}/amd-k8s-device-plugin"
OTHER_FLAGS = {"logtostderr": True, "v": 1}


@pytest.fixture(scope="module")
def booted(lab):
    return Node(lab, "gpu")


def source(node, text=None):
    path = "/srv/candidate" if text else STANDIN
    if text:
        node.host.write(path, text, "755")
    return {"binary_src": path, "checksum": node.host.sh(f"sha256sum {path}")}


@pytest.fixture
def node(booted):
    booted.host.run("systemctl start kubelet")
    assert booted.plugin(**source(booted)).get("allocatable") == {"amd.com/gpu": 2}
    return booted


def test_a_binary_gets_a_unit_and_absent_leaves_no_trace(booted):
    bare = booted.snapshot()
    assert f"{BINARY} is not installed" in booted.plugin()["msg"]
    failed = booted.plugin(**source(booted), wrapper_content="#!/bin/sh\nexit 1\n")
    assert (failed["rolled_back"], booted.snapshot(), booted.show("ActiveState")) == (True, bare, "inactive")

    assert booted.plugin(**source(booted))["allocatable"] == {"amd.com/gpu": 2}
    assert (booted.show("FragmentPath"), booted.show("UnitFileState")) == (f"/etc/systemd/system/{UNIT}", "enabled")
    assert not booted.plugin(**source(booted))["changed"]
    booted.host.run("systemctl restart kubelet")
    assert booted.devices(2) == TWO_GPUS

    assert booted.plugin(state="absent", binary_src=STANDIN)["changed"]
    assert (booted.snapshot(), booted.show("ActiveState"), booted.devices(0)) == (bare, "inactive", {})
    assert not booted.plugin(state="absent", binary_src=STANDIN)["changed"]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("printf '  -logtostderr\\n  -stderrthreshold value\\n'", "this build of the plugin has no flag -v"),
        ("echo 'error while loading shared libraries: libhwloc.so.15' >&2; exit 127", "needs libdrm"),
        ("echo '<html>Not found'", "cannot be the plugin"),
        (f'[ "$1" != -h ] || exec {STANDIN} -h; exit 2', "status[ =]2"),
    ],
)
def test_a_bad_upgrade_leaves_the_former_binary_running(node, script, cause):
    before = node.snapshot()
    result = node.plugin(**source(node, f"#!/bin/sh\n{script}\n"))
    assert re.search(cause, result["msg"])
    assert (result["changed"], node.snapshot(), node.devices(2)) == (False, before, TWO_GPUS)


def test_a_binary_with_another_checksum_is_not_even_run(node):
    options = {**source(node, "#!/bin/sh\ntouch /srv/ran\n"), "checksum": "0" * 64}
    assert "does not have the SHA-256" in node.plugin(**options)["msg"]
    assert node.plugin(check=True, **options)["changes"][0] == f"{BINARY} differs"
    assert not node.host.exists("/srv/ran")


def test_a_new_binary_with_the_former_checksum_is_not_passed_over_in_silence(node):
    options = {**source(node, "#!/bin/sh\n"), "checksum": source(node)["checksum"]}
    assert "/srv/candidate does not have the SHA-256" in node.plugin(**options)["msg"]
    gone = node.plugin(**{**options, "binary_src": "/srv/gone"})
    assert (gone["failed"], gone["changed"]) == (False, False)


def test_a_binary_that_hangs_is_refused(node):
    before = node.snapshot()
    result = node.plugin(env=clock(hangs="-h"), **source(node, "#!/bin/sh\nexec sleep 999\n"))
    assert (result["msg"], node.snapshot()) == ("binary: candidate did not finish within 30 seconds", before)


def test_a_binary_that_was_replaced_under_the_process_is_restarted(node):
    """It takes a real executable to be a process's image, so a copy of the shell stands in."""
    node.host.run(f"rm {BINARY}; cp /bin/sh /srv/shell")
    node.host.write("/srv/usage", f"#!/bin/sh\nexec {STANDIN} -h\n", "755")
    node.host.run(f"ln -s /srv/usage {BINARY}")
    options = {"wrapper_content": f'#!/bin/sh\nexec /srv/shell -c \'{STANDIN} "$@"; exit\' sh "$@"\n'}
    assert node.plugin(**options)["restarted"]
    node.host.run(f"rm /srv/shell; cp /srv/usage /srv/shell; ln -sf /srv/shell {BINARY}")
    assert node.plugin(check=True, **options)["changes"] == [f"{UNIT} runs a binary that has since been replaced"]


@pytest.mark.parametrize(
    ("mount", "cause"),
    [
        ("mount --bind -o ro $d $d", "Read-only file system"),
        ("cp -a $d /srv/d; mount -t tmpfs -o size=4k,mode=555 x $d; cp -a /srv/d/* $d; rm -r /srv/d", "No space left"),
    ],
)
def test_a_drop_in_that_cannot_be_written_takes_the_wrapper_back(node, mount, cause):
    directory = DROP_IN.rpartition("/")[0]
    before = node.snapshot(), node.show("MainPID")
    node.host.run(f"set -e; d={directory}; {mount}")
    try:
        result = node.plugin(flags=OTHER_FLAGS, wrapper_content=f'#!/bin/sh\nexec {BINARY} "$@"\n')
    finally:
        node.host.run(["umount", directory])
    assert cause in result["msg"]
    assert (result["rolled_back"], (node.snapshot(), node.show("MainPID"))) == (True, before)


def test_a_kubelet_that_dies_in_mid_apply_is_named_and_the_undo_says_what_is_left(node):
    before = node.snapshot()
    dead = clock("systemctl is-active kubelet | grep -x inactive")
    result = node.plugin(env=dead, wrapper_content="#!/bin/sh\nsystemctl stop kubelet\nexec sleep 999\n")
    assert "the kubelet is not running" in result["msg"].splitlines()[0]
    assert ["former devices" in left for left in result["not_restored"]] == [True]
    assert node.snapshot() == before
    node.host.run("systemctl start kubelet")
    assert node.devices(2) == TWO_GPUS


def test_of_two_runs_at_once_one_does_the_work(node):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: node.plugin(flags=OTHER_FLAGS), range(2)))
    assert sorted((result["failed"], result["changed"]) for result in results) == [(False, False), (False, True)]


def test_an_image_being_built_gets_an_enabled_unit(booted):
    booted.plugin(state="absent", binary_src=STANDIN)
    bare, options = booted.snapshot(), {**source(booted), "sysfs_root": "/srv/none", "expected_gpus": 8}
    booted.host.run("mv /run/systemd/system /run/systemd/hidden")
    try:
        assert "next boot" in booted.plugin(**options)["warnings"][0]
        assert booted.host.exists(f"/etc/systemd/system/multi-user.target.wants/{UNIT}")
        assert not booted.plugin(**options)["changed"]
        booted.plugin(state="absent", binary_src=STANDIN)
    finally:
        booted.host.run("mv /run/systemd/hidden /run/systemd/system")
    assert booted.snapshot() == bare


def kill_and_resume(node, step):
    """Kill a change of wrapper and flags. Say whether the kill came, and whether the new wrapper was there."""
    content = f'#!/bin/sh\nexport STEP={step}\nexec {BINARY} "$@"\n'
    options = {"flags": {"logtostderr": True, "v": step}, "wrapper_content": content}
    former = node.host.read(WRAPPER)
    killed = node.plugin(kill_at=step, **options) is None
    left = node.host.read(WRAPPER)
    assert left in (former, content)
    assert node.plugin(**options)["allocatable"] == {"amd.com/gpu": 2}
    assert node.command_line()[-1] == f"-v={step}"
    assert f"STEP={step}\0" in node.host.read(f"/proc/{node.show('MainPID')}/environ")
    assert ".batchyard" not in node.snapshot()
    return killed, left == content


def test_a_killed_run_is_finished_by_the_next(node):
    outcomes = (kill_and_resume(node, step) for step in range(45, 90, 5))
    assert next(killed for killed, is_written in outcomes if is_written)


def test_a_removal_that_was_cut_off_after_the_units_file_is_finished_by_the_next(node):
    assert node.show("UnitFileState") == "enabled"
    node.host.run(f"rm /etc/systemd/system/{UNIT}")
    assert not node.plugin(state="absent", binary_src=STANDIN)["failed"]
    assert (node.show("LoadState"), node.show("ActiveState")) == ("not-found", "inactive")
    assert "amd-k8s" not in node.snapshot()


@pytest.mark.soak
@pytest.mark.parametrize("state", ["present", "absent"])
def test_an_installation_or_removal_killed_at_any_step_is_finished_by_the_next(node, state):
    def reach(wanted, kill_at=0):
        return node.plugin(state=wanted, kill_at=kill_at, **options)

    def outcome():
        return node.snapshot(), node.show("ActiveState"), node.show("UnitFileState"), node.show("DropInPaths")

    options = source(node)
    reach(state)
    whole = outcome()
    for step in itertools.count(1):
        assert reach("absent" if state == "present" else "present")["changed"]
        killed = reach(state, step) is None
        assert not reach(state)["failed"]
        assert (step, outcome(), reach(state)["changed"]) == (step, whole, False)
        if not killed:
            break
    assert step > 10


@pytest.mark.soak
def test_a_run_killed_at_any_step_is_finished_by_the_next(node):
    assert next(step for step in itertools.count(1) if not kill_and_resume(node, step)[0]) > 37
