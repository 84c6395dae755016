import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import datatypes as d

KINDS = [*d._CANONICAL, d.LIMIT, d.LIMIT_OF + d.SIZE]


@pytest.mark.parametrize(
    ("kind", "value", "text"),
    [
        (d.BOOLEAN, "Yes", "True"),
        (d.BOOLEAN, 0, "False"),
        (d.INTEGER, "007", "7"),
        (d.INTEGER, 4.0, "4"),
        (d.DURATION, 172800, "48:00:00"),
        (d.DURATION, "90:00", "01:30:00"),
        (d.DURATION, "2:00:00:00", "48:00:00"),
        (d.DURATION, "1:00:00.5", "01:00:01"),
        (d.SIZE, "4G", "4gb"),
        (d.SIZE, 1024, "1024b"),
        (d.SET, "\ufeffbob, alice\r\n\r\nbob", "bob,alice"),
        (d.SET, [], ""),
        (d.QUEUE_TYPE, "E", "Execution"),
        (d.FLAGS, "nh", "hn"),
        (d.STATE, "Down", "offline"),
        (d.STRING, "two words\n", "two words"),
        (d.LIMIT, ["u:PBS_GENERIC=05", "[ g:x = 2 ]"], "[g:x=2],[u:PBS_GENERIC=5]"),
    ],
)
def test_what_users_write(kind, value, text):
    assert d.canonical(kind, value) == text


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (d.BOOLEAN, "maybe"),
        (d.INTEGER, True),
        (d.INTEGER, "1e3"),
        (d.INTEGER, 2**63),
        (d.DURATION, "1h"),
        (d.DURATION, -1),
        (d.SIZE, "1.5gb"),
        (d.SIZE, "-1gb"),
        (d.STRING, False),
        (d.SET, [{"u": "x"}]),
        (d.FLAGS, "n"),
        (d.STATE, "busy"),
        (d.LIMIT, 5),
        (d.LIMIT, "[u:PBS_ALL=1]"),
        (d.LIMIT, "[u:bob=1],[u:bob=2]"),
    ],
)
def test_what_is_refused(kind, value):
    with pytest.raises(ValueError, match="expected"):
        d.canonical(kind, value)


@pytest.mark.parametrize(
    ("kind", "held", "wanted", "same"),
    [
        (d.SIZE, "4096mb", "4gb", True),
        (d.SIZE, "4gw", "4gb", False),
        (d.SET, "b,a", "a,b", True),
        (d.LIST, "b,a", "a,b", False),
        (d.STRING, "007", "7", False),
        (d.COUNTER, "90", "77", True),
        (d.COUNTER, "7", "77", False),
        (d.HOST, "n1.example.org", "N1", True),
        (d.STATE, "state-unknown,offline", "offline", True),
        (d.STATE, "down,offline,MOM-list-not-sent", "offline", False),
        (d.STATE, "job-exclusive", "free", True),
        (d.LIMIT_OF + d.SIZE, "[u:b=1gb],[u:a=4096mb]", "[u:a=4gb],[u:b=1gb]", True),
        (d.DURATION, "-9:00:00", "09:00:00", False),
        (d.ANY, "01:00:00", "3600", True),
    ],
)
def test_comparison_is_by_value(kind, held, wanted, same):
    assert d.satisfies(kind, held, wanted) is same


@pytest.mark.parametrize("kind", KINDS)
@given(
    value=st.text("0123456789:.,[]=ugbkehn+- \n", max_size=12)
    | st.integers()
    | st.floats()
    | st.lists(st.text(max_size=3))
)
def test_a_value_is_refused_or_reaches_a_fixed_point(kind, value):
    text = None
    with contextlib.suppress(ValueError):
        text = d.canonical(kind, value)
    assert text is None or d.canonical(kind, text) == text
