"""gpu_driver. A throwaway host can have neither kernel modules nor device nodes, so a script and FIFOs stand in."""

import pytest

from tests.standins.amdgpu.node import Node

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


def driver(host, check=False, kill_at=0, **options):
    return host.module("gpu_driver", {"sysfs_root": "/srv/sys", **options}, check=check, kill_at=kill_at)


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


def test_a_driver_that_does_not_load_is_named_and_nothing_stays(host):
    options = {"sysfs_root": "/srv/new", "device_mode": "0666"}
    host.write("/usr/local/sbin/modprobe", '#!/bin/sh\necho "FATAL: Module $1 not found" >&2; exit 1\n', "755")
    result = driver(host, **options)
    assert "Could not load the amdgpu driver: modprobe failed: FATAL: Module amdgpu not found" in result["msg"]
    assert (result["rolled_back"], host.exists(RULES), host.sh("stat -c %a /dev/kfd")) == (True, False, "600")
    host.write("/usr/local/sbin/modprobe", '#!/bin/sh\nmkdir -p "/srv/new/module/$1"\n', "755")
    assert "the amdgpu driver is not loaded" in driver(host, **options)["changes"]
    assert not driver(host, **options)["changed"]


@pytest.mark.soak
def test_a_run_killed_at_any_step_is_finished_by_the_next(host):
    for step in range(1, 100):
        host.run(f"chmod 600 /dev/kfd /dev/dri/*; rm -f {RULES} {MODULES}")
        killed = driver(host, kill_at=step, device_mode="0666") is None
        driver(host, device_mode="0666")
        assert host.read(RULES).count('MODE="0666"\n') == 3
        assert can_open(host, "--clear-groups", "/dev/dri/renderD136")
        assert not host.sh("find /etc/udev /etc/modules-load.d -name '.batchyard*'")
        if not killed:
            break
    assert 10 < step < 99
