from types import SimpleNamespace

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import daemon_options
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd.systemctl import State


def planned(start, read, given="", server="head"):
    properties = {
        "Id": "slurmd.service",
        "ExecStart": f"{{ path=x ; argv[]={start} ; ignore_errors=no }}",
        "EnvironmentFiles": "\n".join(f"{path} (ignore_errors=yes)" for path in read),
    }
    unit = SimpleNamespace(plan=Plan(), findings=Findings(), state=State(properties), name="slurmd.service")
    daemon_options.plan(unit, given, server)
    return unit.plan.paths, unit.findings.faults


def test_options_go_to_the_file_that_wins(tmp_path):
    read = [tmp_path / name for name in "abc"]
    for path, content in zip(read, ("SLURMD_OPTIONS=-v\n", "SLURMD_OPTIONS=-M\n", "OTHER=1\n"), strict=True):
        path.write_text(content)
    paths, _faults = planned("/usr/sbin/slurmd $SLURMD_OPTIONS", read)
    assert {path: entry.content for path, entry in paths.items()} == {
        str(read[1]): b'SLURMD_OPTIONS="--conf-server head -M"\n'
    }


@pytest.mark.parametrize(
    ("start", "options", "place"),
    [
        ("-D --conf-server 10.0.0.1", {}, None),
        ("-D -M", {"given": "-M", "server": None}, None),
        ("-D", {}, "configless"),
        ("-D", {"given": "-M", "server": None}, "options"),
    ],
)
def test_a_unit_that_reads_no_file_must_have_them_itself(start, options, place):
    paths, faults = planned(f"/opt/slurm/sbin/slurmd {start}", [], **options)
    assert (paths, [fault.place for fault in faults]) == ({}, [place] if place else [])
