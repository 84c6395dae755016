"""What the hosts of the integration tests do not say: other versions' wording, and a verify that fails."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.commands import Output
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import judge, names, systemctl, unitfile

PATH = "/etc/systemd/system/demo.service.d/ours.conf"


def verdict(monkeypatch, output, line="Nice=5"):
    monkeypatch.setattr(systemctl, "verify", lambda *_: output)
    findings = Findings()
    texts = {PATH: unitfile.Text(f"[Service]\n{line}\n", "content")}
    judge.judge(names.Name("demo", "service"), systemctl.State({"Id": "demo.service"}), texts, [], findings)
    return findings


@pytest.mark.parametrize("output", [Output(1, "", "Failed to initialize manager: No space"), Output(-11, "", "")])
def test_a_verify_that_breaks_down_is_no_approval(monkeypatch, output):
    assert "systemd-analyze verify failed" in verdict(monkeypatch, output).faults[0].message


def test_a_host_without_the_program_gets_a_warning(monkeypatch):
    findings = verdict(monkeypatch, None)
    assert not findings.faults
    assert "not checked" in findings.warnings[0].message


def test_a_remark_never_seen_before_is_a_fault(monkeypatch):
    assert verdict(monkeypatch, Output(0, "", f"{PATH}:2: Something new.")).faults[0].place == "content, line 2"


def test_a_remark_never_seen_before_does_not_quote_a_secret(monkeypatch):
    findings = verdict(monkeypatch, Output(0, "", f"{PATH}:2: Odd: A=secret"), "Environment=A=secret")
    assert "secret" not in findings.faults[0].message


def test_a_bare_program_on_the_path_is_not_missing_as_247_claims(monkeypatch):
    said = "demo.service: Command {} is not executable: No such file or directory"
    assert not verdict(monkeypatch, Output(1, "", said.format("sleep")), "ExecStop=sleep 1").faults
    assert verdict(monkeypatch, Output(1, "", said.format("slep")), "ExecStop=slep 1").faults
