import random
import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.oar import report, resources
from tests.hosts import oar
from tests.unit.module_utils.oar.fuzzing import fuzz

NAMES = st.sampled_from(["host", "cpu", "gpu_model", "Rack", "_x", "ib40g", "note"])
TEXT = st.lists(st.sampled_from(" ',=\\\"{}$@%\t\r\x00\x85\u2028\udce9aé日1"), max_size=10).map("".join)
# Nobody can tell a value that holds the start of a property from a damaged line.
VALUES = TEXT.filter(lambda text: not ("'" in text and "=" in text))
LAYOUTS = st.sampled_from([(" ", " , ", " \n"), ("", ", ", "\n"), (" ", " , ", " ,\r\n")])


def written(rows, layout):
    start, between, end = layout
    return "".join(start + between.join(f"{name} = '{value}'" for name, value in row.items()) + end for row in rows)


def load(data, *required):
    return list(resources.load(data, required))


@settings(max_examples=200)
@given(st.lists(st.dictionaries(NAMES, VALUES, min_size=1, max_size=5), max_size=3), LAYOUTS)
def test_reads_back_what_oar_writes(rows, layout):
    assert load(written(rows, layout)) == rows


def test_a_file_cut_at_any_character_gives_whole_resources_or_an_error():
    first, second = oar.recorded("cat /var/lib/oar/3_resources")["stdout"].splitlines(keepends=True)[:2]
    whole = load(first + second)
    for length in range(2, len(second.rstrip())):
        with pytest.raises(HpcError, match=r"^line 2: "):
            load(first + second[:length])
    assert load(first + second.rstrip()) == whole


def test_the_awkward_values_of_a_real_job():
    found = load(oar.recorded("cat /var/lib/oar/4_resources")["stdout"])
    assert [each["note"] for each in found] == ["admin's node", "{{ 1 + 1 }}", "C:\\dir\\", "x", "matlab", "sdb"]


@pytest.mark.parametrize("value", ["'", "''", "a = 'b'", "it's, isn't it", "', ", " , a = ", "5' = 60\""])
def test_apostrophes_that_leave_no_doubt(value):
    rows = [{"a": value, "b": value}]
    assert load(written(rows, (" ", " , ", " \n"))) == rows


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("node-1", "not a list of properties"),
        ('host = "n1"', "not a list of properties"),
        ("host = 'n1' , cpu = '", "cut short"),
        ("host = 'n1' , cp", "cut short"),
        ("host = 'n1' , mem = 6*7 , cpu = '1'", "a quote or a comma is missing after the property 'host'"),
        ("host = 'n1 , cpu = '1'", "a quote or a comma is missing"),
        ("host = 'n1' cpu = '1'", "a quote or a comma is missing"),
        ("host = 'n1' ; cpu = '1'", "a quote or a comma is missing"),
        ("host = 'n1' , cp host = 'n2'", "a quote or a comma is missing"),
        ("host = 'n1' , host = 'n2'", "'host' is there twice"),
        ("cpu = '1'", "Unknown property 'host'"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(HpcError, match=f"^line 3: .*{re.escape(cause)}"):
        load(f"host = 'n0'\n\n{line}\nhost = 'n4'\n", "host")


@pytest.mark.parametrize(
    "data",
    [
        "\ufeff host = 'n1' , cpu = '1' \r\n\r\n \t\r\n",
        "\ufeff\nhost='n1',cpu='1'",
        "\thost\t=\t'n1'\t,\tcpu = '1'\n",
        ["", " host = 'n1' , cpu = '1' "],
        [{"host": "n1", "cpu": 1}],
    ],
)
def test_other_forms_read_the_same(data):
    assert load(data) == [{"host": "n1", "cpu": "1"}]


@pytest.mark.parametrize("data", [None, 3, {"stdout": ""}, ["host = 'n1'", {}]])
def test_data_of_another_kind_is_refused(data):
    with pytest.raises(HpcError, match="expected OAR's resource properties as text"):
        load(data)


@pytest.mark.parametrize("filler", ["'", " ", "' ", "', ", ",", "=", "= ", "a", "',a", ", a =", "' , a = '"])
@pytest.mark.parametrize("start", ["", "a = '", "a = 'b'", "a = '' ,"])
def test_no_long_line_makes_it_hang(start, filler):
    """A pattern that backtracks would take many minutes."""
    with pytest.raises(HpcError, match=r"^line [12]: "):
        load(start + filler * (200_000 // len(filler)) + "!'\n!")


def test_damaged_lines_give_resources_or_an_error():
    outcomes = fuzz(random.Random(1), 3000)
    assert min(outcomes["read"], outcomes["refused"]) > 100


def test_memory_follows_the_output_and_not_the_input():
    def peak(count):
        lines = list(oar.properties_file(count, properties=8, cores_per_host=count // 4))
        tracemalloc.start()
        assert len(list(report.group(resources.parse(lines), "host", ["host", "cpu"]))) == 4
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(4000) < 2 * peak(400)
