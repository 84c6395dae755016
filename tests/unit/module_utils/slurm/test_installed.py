"""Finding a site's own Slurm, and what its parser gets to see."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import installed, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import systemctl


@pytest.fixture
def prefix(tmp_path, monkeypatch):
    """Its scontrol fails, and prints the files beside its slurm.conf."""
    scontrol = tmp_path / "own/bin/scontrol"
    scontrol.parent.mkdir(parents=True)
    scontrol.write_text('#!/bin/sh\ncd "${SLURM_CONF%/*}" && grep . *.pem >&2\nexit 1\n')
    scontrol.chmod(0o755)
    monkeypatch.setattr(programs, "_given_prefix", [])
    programs._prefixes_of_units.cache_clear()
    yield tmp_path / "own"
    programs._prefixes_of_units.cache_clear()


def test_the_commands_are_found_beside_the_daemon_that_the_unit_starts(prefix, monkeypatch):
    monkeypatch.setattr(systemctl, "command_lines", lambda units: [f"{prefix}/sbin/slurmd -D $SLURMD_OPTIONS"])
    assert programs.find("scontrol") == f"{prefix}/bin/scontrol"


def test_a_prefix_with_no_slurm_is_refused(prefix):
    findings = Findings()
    programs.use_prefix(f"{prefix}/absent", findings)
    assert [fault.place for fault in findings.faults] == ["prefix"]


@pytest.mark.parametrize("directory", ["lib/slurm", "lib64/slurm", "lib/x86_64-linux-gnu/slurm"])
def test_plugins_are_found_where_each_build_keeps_them(prefix, directory):
    (prefix / directory).mkdir(parents=True)
    (prefix / directory / "select_linear.so").touch()
    programs.use_prefix(str(prefix), Findings())
    assert list(installed.plugins("")) == ["select_linear"]


def test_the_parser_sees_the_files_that_arrive_with_slurm_conf_and_those_that_stay(prefix, tmp_path):
    for name in ("ca.pem", "kept.pem"):
        (tmp_path / name).write_text("old")
    programs.use_prefix(str(prefix), Findings())
    seen = installed.parser_complaints("", f"{tmp_path}/slurm.conf", {"ca.pem": "new", "first.pem": "new"})
    assert seen == ["ca.pem:new", "first.pem:new", "kept.pem:old"]
    assert (tmp_path / "ca.pem").read_text() == "old"
