"""The small functions that all areas share."""

from ansible_collections.batchyard.hpc.plugins.module_utils import errors, values


def test_a_long_list_is_cut_and_says_by_how_much():
    assert [errors.some(range(count), 2) for count in (0, 2, 5)] == ["", "0, 1", "0, 1 and 3 more"]
    assert errors.some("abc", 2, "; ") == "a; b; and 1 more"


def test_groups_and_their_items_keep_their_order():
    assert list(values.grouped([("b", 2), ("a", 3), ("b", 1)]).items()) == [("b", [2, 1]), ("a", [3])]
