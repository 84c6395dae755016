import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.state import State, parse_blocks, parse_torque_nodes

PIECES = ["Queue: q", "n1", "\n", "     Mom = m", "    a = [b]", "<Node>", "<name>", "</name>", "&amp;", " = ", "<"]
OUTPUT = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join)


def test_a_limit_is_gathered_from_lines_that_are_not_adjacent():
    text = "Queue: q\n    max_run_res.mem = [u:a=4gb]\n    enabled = True\n    max_run_res.mem = [u:b=1gb]\n\n"
    assert parse_blocks(text, "Queue: ") == {"q": {"max_run_res.mem": "[u:a=4gb],[u:b=1gb]", "enabled": "True"}}


def test_a_stored_newline_makes_no_node_and_overrides_no_attribute():
    text = "n1\n     Mom = n1\n     state = free\n     comment = a\n\nn9\n     state = offline\n\nn2\n     Mom = n2\n\n"
    assert parse_blocks(text) == {"n1": {"Mom": "n1", "state": "free", "comment": "a\n\nn9"}, "n2": {"Mom": "n2"}}


def test_a_list_that_torque_breaks_is_one_line_again():
    assert parse_blocks("Queue: q\n    acl_users = a,\n\tb\n\n", "Queue: ") == {"q": {"acl_users": "a,b"}}


def test_the_heading_of_the_resource_list_is_passed_over():
    text = "#\n# Create resources and set their properties.\n#\nResource plain\n    type = string\n\n"
    assert parse_blocks(text, "Resource ") == {"plain": {"type": "string"}}


def test_torque_notes_are_unescaped_once():
    text = "<Data><Node><name>n1</name><note>&lt;it&apos;s&gt; &amp;amp;\x01</note></Node></Data>\n"
    assert parse_torque_nodes(text) == {"n1": {"note": "<it's> &amp;\x01"}}


def test_each_part_is_read_once_and_only_when_needed():
    asked = []
    state = State("torque", lambda kind: asked.append(kind) or {})
    assert state["queue"] is state["queue"]
    assert asked == ["queue"]


def parses(text):
    for objects in (parse_blocks(text), parse_blocks(text, "Queue: "), parse_torque_nodes(text)):
        assert all(isinstance(value, str) for attributes in objects.values() for value in attributes.values())


@given(OUTPUT)
def test_any_output_parses(text):
    parses(text)


@pytest.mark.soak
@settings(max_examples=20_000)
@given(OUTPUT)
def test_any_output_parses_at_length(text):
    parses(text)
