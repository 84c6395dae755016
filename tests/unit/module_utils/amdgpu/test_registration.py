"""When the kubelet's answer after a restart counts."""

from types import SimpleNamespace

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.amdgpu import declaration, kubelet, registration
from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from tests.standins.amdgpu.sysfs import build

ALL, NONE = {"amd.com/gpu": ["0000:10:00.0"]}, {}


@pytest.mark.parametrize(
    ("before", "answers", "wait", "counted"),
    [
        (NONE, [ALL], 60, [True]),
        (ALL, [NONE, ALL], 60, [False, True]),
        (ALL, [ALL, ALL, NONE, NONE, NONE], 60, [False] * 5),
        (ALL, [ALL] * 4, 60, [False, False, False, True]),
        (ALL, [ALL] * 2, 2, [False, True]),
    ],
)
def test_the_former_processs_devices_do_not_prove_the_new_one(tmp_path, monkeypatch, before, answers, wait, counted):
    """The answers come a second apart."""
    build(tmp_path, ["plain"])
    host = SimpleNamespace(now=0, answer=before)
    monkeypatch.setattr(kubelet, "allocatable", lambda _directory: host.answer)
    monkeypatch.setattr(registration, "time", SimpleNamespace(monotonic=lambda: host.now))
    declared = declaration.declare({"sysfs_root": str(tmp_path), "wait": wait}, Findings())
    watched = registration.Registration(Plan(), declared, True, Findings())
    verdicts = []
    for second, answer in enumerate(answers):
        host.now, host.answer = second, answer
        verdicts.append(watched.why_not_yet() is None)
    assert verdicts == counted


def registered(root, monkeypatch, offered, **options):
    findings = Findings()
    monkeypatch.setattr(kubelet, "allocatable", lambda _directory: {"amd.com/gpu": sorted(offered)})
    declared = declaration.declare({"sysfs_root": str(root), "wait": 1, **options}, findings)
    return registration.Registration(Plan(), declared, True, findings).problem, findings


def test_partitions_named_with_a_dot_must_be_offered_too(tmp_path, monkeypatch):
    devices = build(tmp_path, ["cpx_nps1"] * 2, separator=".")
    problem, findings = registered(tmp_path, monkeypatch, devices, expected_gpus=16)
    assert (problem, findings.faults, findings.warnings) == ("", [], [])
    problem, _ = registered(tmp_path, monkeypatch, [name for name in devices if ":" in name])
    assert "reports 2 amd.com/gpu instead of 16" in problem
    assert "with a dot" in problem


def test_devices_that_only_kfd_lists_are_warned_of_and_may_be_offered(tmp_path, monkeypatch):
    devices = list(build(tmp_path, ["dpx_nps1"], separator="-"))
    for offered in (devices[:1], devices):
        problem, findings = registered(tmp_path, monkeypatch, offered)
        assert not problem
        assert "KFD's topology has 2 devices" in findings.warnings[0].message
    assert registered(tmp_path, monkeypatch, [*devices, "third"])[0]
    assert registered(tmp_path, monkeypatch, devices[1:])[0]
