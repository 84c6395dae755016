import contextlib
import json
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.hostlist import HostlistError, compress, expand

CASES = json.loads((Path(__file__).parents[2] / "data/slurm/hostlist-cases.json").read_text())
THREE_BRACKETS = "a[1-2]b[1-2]c[1-2]"


@pytest.mark.parametrize("case", CASES["expand"], ids=lambda case: case["input"])
def test_expands_as_slurm_does_and_refuses_its_accidents(case):
    text = case["input"]
    if text == THREE_BRACKETS:
        assert expand(text) == sorted(case["hosts"])
    elif case.get("invalid") or "quirk" in case:
        with pytest.raises(HostlistError):
            expand(text)
    elif "count" in case:
        names = expand(text)
        assert (len(names), names[0], names[-1]) == (case["count"], case["first"], case["last"])
    else:
        assert expand(text) == case["hosts"]


@pytest.mark.parametrize("case", CASES["compress"], ids=lambda case: case["input"])
def test_compresses_as_slurm_does_but_drops_duplicates(case):
    without_duplicates = {"n1,n1,n2": "n[1-2]", "n[1-3],n[2-5]": "n[1-5]"}
    assert compress(expand(case["input"])) == without_duplicates.get(case["input"], case["sorted"])


def test_padding_is_kept():
    assert compress(["compute-002", "compute-001"]) == "compute-[001-002]"


@given(st.sets(st.from_regex(r"[ab]-?[0-2]{0,3}(x[019]{0,2})?", fullmatch=True)))
def test_compress_then_expand_gives_the_same_names(names):
    assert sorted(expand(compress(names))) == sorted(names)


@pytest.mark.parametrize("text", ["n[1-99999999999]", "a[1-60000]b[1-60000]", "a[1-60000],b[1-60000]", "x" * 300])
def test_too_much_is_refused_before_names_are_made(text):
    tracemalloc.start()
    with pytest.raises(HostlistError):
        expand(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1_000_000


def fuzz(examples):
    @settings(max_examples=examples)
    @given(st.text("n0129[],- \n٣", max_size=20))
    def check(text):
        with contextlib.suppress(HostlistError):
            names = expand(text, limit=2000)
            assert set(expand(compress(names))) == set(names)

    check()


def test_any_text_gives_names_or_a_clear_error():
    fuzz(200)


@pytest.mark.soak
def test_any_text_gives_names_or_a_clear_error_at_length():
    fuzz(100_000)
