"""What the hosts of the integration tests do not say: other versions' wording, and a verify that fails."""

import os
import tempfile

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import commands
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


def test_a_program_that_may_fail_may_be_missing_although_239_complains(monkeypatch):
    said = Output(1, "", "demo.service: Command /opt/x is not executable: No such file or directory")
    assert not verdict(monkeypatch, said, "ExecStartPre=-/opt/x").faults
    assert verdict(monkeypatch, said, "ExecStartPre=/opt/x").faults


@pytest.mark.parametrize(("version", "number"), [(239, 3), (252, 4)])
def test_a_line_after_a_continued_one_is_found_however_systemd_counts(monkeypatch, version, number):
    monkeypatch.setattr(systemctl, "version", lambda: version)
    said = Output(0, "", f"{PATH}:{number}: Invalid environment assignment, ignoring: secret")
    (fault,) = verdict(monkeypatch, said, "ExecStop=/bin/a \\\n -b\nEnvironment=A=my secret").faults
    assert fault.place == "content, line 4"
    assert "secret" not in fault.message


def test_remarks_are_recognised_where_the_temporary_directory_is_a_link(monkeypatch, tmp_path):
    def verify_by_real_path(argv, env, cwd):
        stage = os.path.realpath(env["SYSTEMD_UNIT_PATH"].rstrip(":"))
        return Output(0, "", f"{stage}/demo.service.d/ours.conf:2: Odd.")

    (tmp_path / "scratch").mkdir()
    (tmp_path / "tmp").symlink_to("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))
    monkeypatch.setattr(commands, "find", str)
    monkeypatch.setattr(commands, "run", verify_by_real_path)
    assert systemctl.verify("demo.service", {PATH: "[Service]\n"}, names.ROOT).stderr == f"{PATH}:2: Odd."
