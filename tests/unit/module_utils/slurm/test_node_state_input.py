import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils import hostlist
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import node_state, programs

LISTING = """NodeName=n1 Arch=x86_64 CoresPerSocket=1
   State=MIXED+DRAIN ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A
   Reason=fan [a@b] [root@2026-01-02T03:04:05]
          and disk
   Comment=State=DOWN

NodeName=n2 CoresPerSocket=1
   State=IDLE+NOT_RESPONDING+POWERED_DOWN ThreadsPerCore=1
"""


def test_a_listing_gives_flags_reasons_and_jobs():
    nodes = node_state.parse_nodes(LISTING)
    assert {name: (str(node.closure), node.busy) for name, node in nodes.items()} == {
        "n1": ("drain (fan [a@b]\nand disk)", True),
        "n2": ("in service", False),
    }


@given(st.integers(0, len(LISTING)), st.integers(0, 80), st.text(max_size=20))
def test_a_damaged_listing_is_read_or_refused(start, length, text):
    try:
        nodes = node_state.parse_nodes(LISTING[:start] + text + LISTING[start + length :])
    except HpcError:
        return
    assert all(node.closure.flags <= node_state.OUT_OF_SERVICE for node in nodes.values())


def test_a_pasted_reason_becomes_one_line():
    assert node_state.parse_reason("\ufeff bad\r\n\tdisk \n", Findings()) == "bad disk"


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        (None, "needs a reason"),
        (" \n", "needs a reason"),
        (90, "YAML read it as 90"),
        (False, "YAML read it as False"),
        (datetime.date(2026, 1, 2), "YAML read it as 2026-01-02"),
        ("x" * 1001, "limit of 1,000"),
        ("a\x1b[2J", "control character"),
    ],
)
def test_a_faulty_reason_is_refused(reason, words):
    findings = Findings()
    node_state.parse_reason(reason, findings)
    assert words in findings.faults[0].message


@pytest.mark.parametrize(
    ("names", "words"), [([" "], "at least one"), (["n[1-99999999999]"], "more than"), (["n[1"], "do not match")]
)
def test_faulty_names_are_refused(names, words):
    findings = Findings()
    assert node_state.parse_names(names, findings) == []
    assert words in findings.faults[0].message


def test_many_nodes_are_shared_out_among_calls(monkeypatch):
    calls = []
    monkeypatch.setattr(programs, "update_nodes", lambda *words: calls.append(words))
    names = hostlist.expand("n[1-1001]")
    node_state.Controller(None).update(names, "resume", "")
    assert [words[0] for words in calls] == ["n[1-500]", "n[501-1000]", "n1001"]
