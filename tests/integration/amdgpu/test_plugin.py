"""gpu_device_plugin on real systemd, under a package's unit."""

import itertools

import pytest

from tests.hosts.host import wait_for
from tests.standins.amdgpu.node import ASK, BINARY, DROP_IN, LINK, TWO_GPUS, UNIT, WRAPPER, Node, clock

pytestmark = pytest.mark.hosts

DEFAULT_FLAGS = ["-logtostderr=true", "-stderrthreshold=INFO", "-v=5"]
MIXED = {"logtostderr": True, "resource_naming_strategy": "mixed"}


@pytest.fixture(scope="module")
def booted(lab):
    node = Node(lab, "gpu")
    node.host.run("dpkg -i /srv/packages/plugin.deb")
    return node


@pytest.fixture
def node(booted):
    """A converged node with two GPUs, whatever the test before did to it."""
    booted.set_gpus("plain", "plain")
    booted.host.run("rm -f /srv/sys/unhealthy; systemctl start kubelet")
    assert booted.plugin().get("allocatable") == {"amd.com/gpu": 2}
    return booted


def test_a_drop_in_under_the_wrong_section_and_a_wrapper_that_cannot_run_are_mended(booted):
    booted.host.write(DROP_IN, f"[Unit]\nExecStart=\nExecStart={WRAPPER} {' '.join(DEFAULT_FLAGS)}\n", "444")
    booted.host.write(WRAPPER, f'#!/bin/sh\nexec {BINARY} "$@"\n', "660")
    booted.host.run(f"systemctl daemon-reload; systemctl restart {UNIT}")
    assert booted.devices(2) == TWO_GPUS
    assert "watch" in booted.command_line()

    before = booted.snapshot()
    preview = booted.plugin(check=True)
    assert booted.snapshot() == before
    result = booted.plugin(expected_gpus=2)
    assert (result["changed"], result["restarted"], result["allocatable"]) == (True, True, {"amd.com/gpu": 2})
    assert (preview["changes"], preview["diff"]) == (result["changes"], result["diff"])
    assert [gpu["id"] for gpu in result["gpus"]] == TWO_GPUS["amd.com/gpu"]
    assert booted.command_line()[3:] == DEFAULT_FLAGS
    assert booted.host.sh(f"stat -c %a {WRAPPER} {DROP_IN} {DROP_IN.rpartition('/')[0]}").split() == [
        "755",
        "444",
        "555",
    ]
    assert booted.show("UnitFileState") == "enabled"

    pid = booted.show("MainPID")
    again = booted.plugin()
    assert (again["changed"], again["changes"], again["warnings"], booted.show("MainPID")) == (False, [], [], pid)


def test_all_faults_are_refused_together_with_the_host_untouched(node):
    node.set_gpus("spx_nps1", "dpx_nps1")
    before = node.snapshot(), node.show("MainPID")
    result = node.plugin(
        flags={"logtostderr": True, "puls": 1, "v": "high"},
        extra_args=["watch", "-pulse=1"],
        wrapper_content='#!/bin/sh\nif then "$@"\n',
        expected_gpus=2,
        wrapper=BINARY.replace("/usr/bin", "/bin"),
    )
    faults = {fault["place"]: fault["message"] for fault in result["faults"]}
    assert "did you mean pulse" in faults.pop("flags.puls")
    assert "whole number" in faults.pop("flags.v")
    assert "bare word" in faults.pop("extra_args")
    assert "syntax error" in faults.pop("wrapper_content")
    assert "has 3, counting each partition of its 2 cards" in faults.pop("expected_gpus")
    assert "unlike partition modes" in faults.pop("flags.resource_naming_strategy")
    assert "would replace the binary" in faults.pop("wrapper")
    assert not faults
    assert (node.snapshot(), node.show("MainPID")) == before


def test_new_partitions_are_noticed_and_offered_by_their_mode(node):
    node.set_gpus("dpx_nps1", "dpx_nps1")
    result = node.plugin()
    assert (result["restarted"], result["allocatable"]) == (True, {"amd.com/gpu": 4})
    node.set_gpus("spx_nps1", "cpx_nps1")
    assert node.plugin(flags=MIXED)["allocatable"] == {"amd.com/cpx_nps1": 8, "amd.com/spx_nps1": 1}


@pytest.mark.parametrize(
    ("options", "time_is_up", "cause"),
    [
        (
            {"wrapper_content": "#!/bin/sh\nexec sleep 999\n"},
            f"grep 999 {WRAPPER} && {ASK} 0",
            "within 60 seconds: the kubelet reports no AMD device instead of 2 amd.com/gpu",
        ),
        ({"wrapper_content": "#!/bin/sh\necho no licence; exit 3\n"}, "", "no licence"),
        (
            {"flags": {"logtostderr": True, "pulse": 1}},
            f"grep pulse {DROP_IN} && {ASK} 1",
            "missing or unhealthy: 0000:11:00.0",
        ),
    ],
    ids=["idle", "ends", "unhealthy"],
)
def test_a_change_that_loses_registration_is_undone(node, options, time_is_up, cause):
    node.host.write("/srv/sys/unhealthy", "0000:11:00.0\n")
    before = node.snapshot()
    result = node.plugin(env=clock(time_is_up), **options)
    assert cause in result["msg"]
    assert (result["failed"], result["changed"], result["rolled_back"]) == (True, False, True)
    assert node.snapshot() == before
    assert not node.plugin()["changed"]


@pytest.mark.parametrize("crash", [False, True])
def test_the_devices_come_back_unaided_after_a_kubelet_restart(node, crash):
    pid = node.show("MainPID")
    if crash:
        node.host.run("systemctl kill -s KILL kubelet")
        wait_for(lambda: node.host.run("systemctl is-failed kubelet", check=False).returncode == 0, "the crash")
    node.host.run(f"systemctl {'start' if crash else 'restart'} kubelet")
    assert node.devices(2) == TWO_GPUS
    assert node.show("MainPID") != pid
    assert not node.plugin()["changed"]


def test_a_plugin_that_runs_but_is_not_registered_is_restarted(node):
    """Writing to the pipe ends only once the plugin has looked for devices there, and found none."""
    node.host.run(f"mv /srv/sys/devices.json /srv; mkfifo /srv/sys/devices.json; systemctl restart {UNIT}")
    node.host.run("echo {} > /srv/sys/devices.json; mv /srv/devices.json /srv/sys")
    assert (node.show("ActiveState"), node.devices(0)) == ("active", {})
    assert "may not be restarted" in node.plugin(restart=False)["msg"]
    result = node.plugin()
    assert result["changes"] == ["the kubelet reports no AMD device instead of 2 amd.com/gpu"]
    assert (result["restarted"], result["allocatable"]) == (True, {"amd.com/gpu": 2})


def test_started_before_the_driver_it_waits_and_is_no_success_until_then(node):
    node.host.run(f"mv /srv/sys/class/kfd /srv; systemctl restart {UNIT}")
    wait_for(lambda: "waiting for the amdgpu driver" in node.host.sh(f"journalctl -u {UNIT}"), "the wrapper")
    assert node.show("ActiveState") == "active"
    assert node.plugin()["msg"] == "the amdgpu driver is not loaded: there is no /srv/sys/class/kfd"
    node.host.run("mv /srv/kfd /srv/sys/class")
    assert node.devices(2) == TWO_GPUS


def test_a_missing_kubelet_is_named_and_can_be_left_for_later(node):
    node.host.run("systemctl stop kubelet; rm -r /var/lib/kubelet")
    assert "the kubelet is not running" in node.plugin(wait=1)["msg"]
    assert "the kubelet is not running" in node.plugin(check=True)["warnings"][0]
    node.host.run(f"systemctl start {UNIT} --job-mode=ignore-dependencies")
    wait_for(lambda: "waiting for the kubelet" in node.host.sh(f"journalctl -u {UNIT}"), "the wrapper")
    result = node.plugin(wait=0)
    assert (result["failed"], result["allocatable"]) == (False, None)
    node.host.run("systemctl start kubelet")
    assert node.devices(2) == TWO_GPUS


def test_a_restart_that_was_not_allowed_is_made_up_for(node):
    pid, flags = node.show("MainPID"), {"logtostderr": True, "log_dir": '/var/log/a b%n$HOME";'}
    result = node.plugin(flags=flags, restart=False)
    assert (result["changed"], result["restarted"], node.show("MainPID")) == (True, False, pid)
    assert "former settings" in result["warnings"][0]
    assert not node.plugin(flags=flags, restart=False)["changed"]
    assert node.plugin(flags=flags)["restarted"]
    assert node.command_line()[3:] == [f"-log_dir={flags['log_dir']}", "-logtostderr=true"]


def test_a_run_killed_before_systemd_has_the_tie_to_the_kubelet_is_finished_by_the_next(node):
    node.host.run(f"rm {LINK}; systemctl daemon-reload")
    for step in itertools.count(10):
        assert node.plugin(kill_at=step) is None
        if node.host.exists(LINK):
            break
    assert "kubelet.service" not in node.show("WantedBy")
    assert node.plugin()["changes"] == [f"systemd has not loaded {LINK}"]
    assert "kubelet.service" in node.show("WantedBy")
    assert not node.plugin()["changed"]


@pytest.mark.parametrize(
    "text", ["[Unit]\n", "[Unit]\nRequires=kubelet.service\n[Install]\nWantedBy=kubelet.service\n"]
)
def test_absent_spares_a_tie_to_the_kubelet_that_somebody_else_made(booted, text):
    unit, link = "/lib/systemd/system/other.service", LINK.replace(UNIT, "other.service")
    booted.host.write(unit, f"{text}[Service]\nExecStart=/bin/true\n")
    booted.host.run(f"mkdir -p $(dirname {link}); ln -s {unit} {link}")
    result = booted.plugin(check=True, state="absent", unit="other", wrapper="/srv/none")
    booted.host.run(["rm", unit, link])
    assert (result["changed"], result["changes"]) == (False, [])


def test_absent_gives_the_package_its_own_command_back(node):
    assert node.plugin(state="absent")["restarted"]
    assert node.devices(2) == TWO_GPUS
    assert "watch" in node.command_line()
    assert not node.host.sh(
        f"find /etc/systemd/system /usr/bin -name '*.wrapper' -o -name {UNIT}.d -o -name kubelet.*s"
    )
    assert not node.plugin(state="absent")["changed"]
