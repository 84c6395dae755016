"""What stands between a daemon's start and the loss of its database or its saved jobs."""

from pathlib import Path

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import runtime
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import upgrade
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.slurmdbd.database import Contents, Database
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.slurmdbd.upgrade import Start
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import restart, systemctl


@pytest.mark.parametrize(
    ("last", "contents", "force", "refused"),
    [
        ((22, 5), Contents(), False, True),
        ((22, 5), Contents(exists=True), False, True),
        ((22, 5), Contents(exists=True), True, False),
        ((22, 5), Contents(True, 12, True), False, False),
        (None, Contents(), False, False),
    ],
)
def test_slurmdbd_does_not_start_on_a_database_that_has_lost_its_tables(last, contents, force, refused):
    findings = Findings()
    Start(Database([]), None, (22, 5), last, force, "/dumps").check(contents, findings)
    assert ["has lost its tables" in fault.message for fault in findings.faults] == [True] * refused


def test_the_controllers_state_is_copied_once_it_has_stopped_and_a_second_try_keeps_that_copy(tmp_path, monkeypatch):
    saved, failures = tmp_path / "state" / "job_state", [HpcError("it did not come up")]
    saved.parent.mkdir()
    saved.write_text("some jobs")
    (tmp_path / "slurm.conf").write_text(f"StateSaveLocation={saved.parent}\n")

    def stop(*_words, **_options):
        saved.write_text(saved.read_text().replace("some", "all"))

    def start(_unit, _watch):
        saved.write_text("converted")
        if failures:
            raise failures.pop()

    monkeypatch.setattr(systemctl, "show", lambda pattern: None)
    monkeypatch.setattr(systemctl, "do", stop)
    monkeypatch.setattr(restart, "start", start)
    restart.owed("slurmctld.service").set()
    request = {"conf": str(tmp_path / "slurm.conf"), "version": "24.11"}
    with pytest.raises(HpcError, match="did not come up"):
        upgrade.finish(request)
    assert [upgrade.finish(request)["restarted"] for _run in range(2)] == [["slurmctld"], []]
    assert Path(runtime.state_directory(), "slurmctld-state-before-24.11", "job_state").read_text() == "all jobs"
