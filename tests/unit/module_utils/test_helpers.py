"""The small functions that all areas share."""

from ansible_collections.batchyard.hpc.plugins.module_utils import errors


def test_a_long_list_is_cut_and_says_by_how_much():
    assert [errors.some(range(count), 2) for count in (0, 2, 5)] == ["", "0, 1", "0, 1 and 3 more"]
    assert errors.some("abc", 2, "; ") == "a; b; and 1 more"
