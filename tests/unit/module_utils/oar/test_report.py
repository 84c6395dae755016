import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.oar import report

GROUPS = [("n1", [["n1"], ["1", "2"]])]


def test_the_order_does_not_depend_on_the_input():
    ordered = ["", "2", "10", "9" * 5000, "n01", "n1", "n2-9", "n2-10", "n10"]
    assert report.in_natural_order(reversed(ordered)) == ordered


@pytest.mark.parametrize(
    ("template", "token", "line"),
    [
        ("name=", "%", "name=n1 1+2"),
        ("|:|", r"\|", "n1:1+2"),
        (r"\|:\|", r"\|", "n1:1+2"),
        ("{0}%{}", "%", "{0}n1{} 1+2"),
    ],
)
def test_formats(template, token, line):
    assert list(report.format_lines(GROUPS, template, token, "+")) == [line]


def test_a_token_inside_a_value_stays():
    assert list(report.format_lines([("", [["5%"], ["x"]])], "%-%", "%", ",")) == ["5%-x"]


def test_an_empty_token_is_refused():
    with pytest.raises(HpcError, match="token"):
        list(report.format_lines(GROUPS, "%", "", ","))
