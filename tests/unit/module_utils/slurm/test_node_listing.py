"""One reader of ``scontrol show nodes`` serves all who ask."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import live, node_state, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import text

LISTING = "".join(
    f"NodeName={name} CoresPerSocket=1\n   CPUAlloc=0 CPUTot=2 CPULoad=0.00\n   NodeAddr={name} Version=24.11.5\n"
    f"   State={flags} ThreadsPerCore=1\n   Comment=CPUTot=9 once\n\n"
    for name, flags in {"n1": "IDLE", "n2": "DOWN+NOT_RESPONDING", "d1": "IDLE+DYNAMIC_NORM"}.items()
)


@pytest.mark.parametrize(
    ("declared", "differs"), [("n[1-2] CPUs=2", False), ("n[1-2] CPUs=4", True), ("n1 CPUs=2", True)]
)
def test_the_controllers_nodes_are_compared_by_name_and_size_without_dynamic_ones(monkeypatch, declared, differs):
    monkeypatch.setattr(programs, "ask", lambda *_arguments, **_options: LISTING)
    assert live.has_other_nodes("slurm.conf", text.parse(f"NodeName={declared}", "slurm.conf", Findings())) == differs


def test_a_node_that_is_down_has_no_version():
    assert [node.version for node in node_state.parse_nodes(LISTING).values()] == ["24.11.5", "", "24.11.5"]
