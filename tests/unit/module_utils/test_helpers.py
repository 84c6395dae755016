"""The small functions that all areas share."""

import io

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import errors, values


def test_a_long_list_is_cut_and_says_by_how_much():
    assert [errors.some(range(count), 2) for count in (0, 2, 5)] == ["", "0, 1", "0, 1 and 3 more"]
    assert errors.some("abc", 2, "; ") == "a; b; and 1 more"


def test_groups_and_their_items_keep_their_order():
    assert list(values.grouped([("b", 2), ("a", 3), ("b", 1)]).items()) == [("b", [2, 1]), ("a", [3])]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("-A 'a b'", ["-A", "a b"]),
        (["-q short", "-X"], ["-q", "short", "-X"]),
        # An empty item of a YAML list, or one whose template has no value here.
        (["-X", None], ["-X"]),
        ("-A 'a", None),
        ([5], None),
    ],
)
def test_a_trials_options_are_split_and_never_come_from_standard_input(monkeypatch, given, words):
    monkeypatch.setattr("sys.stdin", io.StringIO("typed"))
    findings = errors.Findings()
    assert values.command_options(given, "qsub", "trial_options", findings) == (words or [])
    assert bool(findings.faults) == (words is None)
