"""gpu_driver. A throwaway host can have neither kernel modules nor device nodes, so a script and FIFOs stand in."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.standins.amdgpu.node import Node, clock

pytestmark = pytest.mark.hosts

RULES = "/etc/udev/rules.d/90-amd-k8s-device-plugin.rules"
MODULES = "/etc/modules-load.d/amd-k8s-device-plugin.conf"


@pytest.fixture(scope="module")
def booted(lab):
    host = Node(lab, "gpu").host
    host.run("mkfifo -m 600 /dev/dri/renderD200")  # Another maker's GPU.
    return host


@pytest.fixture
def host(booted):
    booted.run(f"chmod 600 /dev/kfd /dev/dri/*; chgrp 0 /dev/kfd /dev/dri/*; rm -f {RULES} {MODULES}")
    return booted


def driver(host, check=False, kill_at=0, env=None, **options):
    return host.module("gpu_driver", {"sysfs_root": "/srv/sys", **options}, check=check, kill_at=kill_at, env=env)


def can_open(host, groups, node):
    command = f"setpriv --reuid=nobody --regid=nogroup {groups} sh -c ': <> {node}'"
    return host.run(command, check=False).returncode == 0


def test_the_reported_gid_lets_in_a_process_that_is_not_root(host):
    options = {"device_mode": "0660", "device_group": "render"}
    assert len(driver(host, check=True, **options)["changes"]) >= 5
    assert not host.exists(RULES)
    gid = driver(host, **options)["gid"]
    assert host.sh("getent group render").split(":")[2] == str(gid)
    for node in ("/dev/kfd", "/dev/dri/renderD128", "/dev/dri/renderD136"):
        assert can_open(host, f"--groups={gid}", node)
        assert not can_open(host, "--clear-groups", node)
    assert not can_open(host, f"--groups={gid}", "/dev/dri/renderD200")
    assert 'SUBSYSTEM=="kfd", KERNEL=="kfd", GROUP="render", MODE="0660"\n' in host.read(RULES)
    assert host.read(MODULES).endswith("\namdgpu\n")
    assert not driver(host, **options)["changed"]


def test_0666_lets_in_everybody_and_absent_removes_the_files(host):
    assert driver(host, device_mode=0o666)["gid"] == 0
    assert can_open(host, "--clear-groups", "/dev/kfd")
    assert driver(host, state="absent")["changed"]
    assert (host.exists(RULES), host.exists(MODULES)) == (False, False)
    assert not driver(host, load=False)["changed"]


def test_a_misspelt_group_is_refused_but_can_be_previewed(host):
    assert "did you mean render" in driver(host, device_group="rendr")["msg"]
    preview = driver(host, check=True, device_group="rendr")
    assert (preview["changed"], preview["gid"]) == (True, None)
    assert not host.exists(MODULES)


def is_untouched(host):
    return (host.exists(RULES), host.exists(MODULES), host.sh("stat -c %a /dev/kfd")) == (False, False, "600")


@pytest.mark.parametrize(
    ("modprobe", "env", "cause"),
    [
        ('echo "FATAL: Module $1 not found" >&2; exit 1', None, "modprobe failed: FATAL: Module amdgpu not found"),
        ("exit 0", None, "modprobe succeeded, but /srv/none has no module/amdgpu"),
        ("exec sleep 999", clock(hangs="amdgpu"), "modprobe did not finish within 600 seconds"),
    ],
)
def test_a_driver_that_does_not_load_is_named_and_nothing_stays(host, modprobe, env, cause):
    host.write("/usr/local/sbin/modprobe", f"#!/bin/sh\n{modprobe}\n", "755")
    result = driver(host, env=env, sysfs_root="/srv/none", device_mode="0666")
    assert f"Could not load the amdgpu driver: {cause}" in result["msg"]
    assert result["rolled_back"]
    assert is_untouched(host)


def test_the_nodes_of_a_driver_just_loaded_get_their_access_even_if_udev_is_dead(host):
    host.run("rm /dev/kfd /dev/dri/renderD128")
    nodes = "mkfifo -m 600 /dev/kfd /dev/dri/renderD128; chgrp 44 /dev/kfd"
    host.write("/usr/local/sbin/modprobe", f"#!/bin/sh\ncp -a /srv/sys /srv/new; {nodes}\n", "755")
    host.write("/usr/local/sbin/udevadm", "#!/bin/sh\nexit 1\n", "755")
    options = {"sysfs_root": "/srv/new", "device_mode": "0666"}
    result = driver(host, **options)
    assert (result["changes"][-1], result["gid"]) == ("the amdgpu driver is not loaded", 44)
    assert host.sh("stat -c %a /dev/kfd /dev/dri/renderD128").split() == ["666", "666"]
    assert not driver(host, **options)["changed"]


def test_a_blacklist_that_defeats_the_loading_at_boot_is_named(host):
    host.write("/etc/modprobe.d/other.conf", "# blacklist amdgpu\nblacklist amdgpu_xcp\nblacklist radeon\n")
    host.write("/etc/modprobe.d/rocm.conf", "blacklist radeon\nblacklist amdgpu\n")
    warnings = driver(host)["warnings"]
    host.run("rm /etc/modprobe.d/rocm.conf")
    assert warnings == ["load: /etc/modprobe.d/rocm.conf blacklists amdgpu, so systemd will not load it at boot"]


def test_an_image_being_built_gets_the_files_and_the_builders_nodes_are_left_alone(host):
    result = driver(host, env={"SYSTEMD_OFFLINE": "1"}, sysfs_root="/srv/none", device_mode="0666")
    assert (result["failed"], result["gid"], host.sh("stat -c %a /dev/kfd")) == (False, None, "600")
    assert (host.exists(RULES), host.exists(MODULES)) == (True, True)


@pytest.mark.parametrize(
    ("mount", "cause"),
    [
        ("mount --bind -o ro $d $d", "Read-only file system"),
        ("mount -t tmpfs -o size=4k x $d; echo > $d/filler", "No space left"),
    ],
)
def test_a_file_that_cannot_be_written_takes_the_other_back(host, mount, cause):
    directory = MODULES.rpartition("/")[0]
    host.run(f"set -e; d={directory}; {mount}")
    try:
        result = driver(host, device_mode="0666")
        assert is_untouched(host)
    finally:
        host.run(["umount", directory])
    assert (MODULES in result["msg"], cause in result["msg"], result["rolled_back"]) == (True, True, True)


def test_of_two_runs_at_once_one_does_the_work(host):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: driver(host, device_mode="0666"), range(2)))
    assert sorted((result["failed"], result["changed"]) for result in results) == [(False, False), (False, True)]


def kill_and_resume(host, step):
    """Say whether the run had that many steps."""
    host.run(f"chmod 600 /dev/kfd /dev/dri/*; rm -f {RULES} {MODULES}")
    killed = driver(host, kill_at=step, device_mode="0666") is None
    assert not host.exists(RULES) or host.read(RULES).count('MODE="0666"\n') == 3
    driver(host, device_mode="0666")
    assert host.read(RULES).count('MODE="0666"\n') == 3
    assert can_open(host, "--clear-groups", "/dev/dri/renderD136")
    assert not host.sh("find /etc/udev /etc/modules-load.d -name '.batchyard*'")
    return killed


def test_a_killed_run_is_finished_by_the_next(host):
    assert kill_and_resume(host, 7)


@pytest.mark.soak
def test_a_run_killed_at_any_step_is_finished_by_the_next(host):
    assert next(step for step in range(1, 100) if not kill_and_resume(host, step)) > 10
