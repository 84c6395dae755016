"""A new key or password shows as a change, and neither it nor the former one shows."""

import base64

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.commands import Output
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import munge, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.slurmdbd import service
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import systemctl

FORMER, NEW = "former-s3cr3t", "coming-s3cr3t"


@pytest.fixture(autouse=True)
def no_slurm_and_no_systemd(monkeypatch):
    monkeypatch.setattr(programs, "find", lambda name: None)
    monkeypatch.setattr(systemctl, "show", lambda pattern: None)
    monkeypatch.setattr(systemctl, "run", lambda *words, **options: Output(0, "", ""))


def preview(module, **options):
    """All that a run with --check --diff would print."""
    findings, defaults = (
        Findings(check_mode=True),
        {name: each.get("default") for name, each in module.ARGUMENTS.items()},
    )
    plan = module.plan({**defaults, **options}, findings)
    return str([plan.diffs, plan.changes, plan.result, findings.faults, findings.warnings])


def test_munges_key_is_not_shown(tmp_path, monkeypatch):
    path, key = tmp_path / "munge.key", base64.b64encode(NEW.encode() * 4).decode()
    path.write_text(FORMER * 4)
    monkeypatch.setattr(munge, "KEY_PATH", str(path))
    shown = preview(munge, key=key, force=True)
    assert f"{path} differs" in shown
    assert [secret for secret in (FORMER, NEW, key) if secret in shown] == []


@pytest.mark.parametrize("header", [text.HEADER, ""], ids=["ours", "adopted"])
def test_the_databases_password_is_not_shown(tmp_path, header):
    path = tmp_path / "slurmdbd.conf"
    path.write_text(f"{header}DbdHost=localhost\nStoragePass={FORMER}\n")
    config = {"StoragePass": NEW, "StorageHost": "db", "LogFile": None}
    shown = preview(service, path=str(tmp_path / "slurm.conf"), config=config, manage_database=False, adopt=True)
    assert "StorageHost=db" in shown
    assert [secret for secret in (FORMER, NEW) if secret in shown] == []
