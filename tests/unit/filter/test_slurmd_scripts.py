import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.batchyard.hpc.plugins.filter.slurmd_scripts import slurmd_scripts


def paths(kinds, config):
    return [entry["path"] for entry in slurmd_scripts(kinds, config, [])]


def test_paths_come_from_the_configuration_in_any_case_unless_given():
    kinds = {"task_prolog": {"manage": True}, "prolog": {"manage": "yes", "path": "/own"}, "epilog": {"manage": True}}
    assert paths(kinds, {"TASKPROLOG": "/t", "Prolog": "/p"}) == ["/t", "/own"]


def test_a_switch_given_as_text_means_what_it_says():
    assert paths({"prolog": {"manage": "false"}}, {"Prolog": "/p"}) == []


def test_a_script_that_the_controller_hands_out_is_left_to_it():
    assert paths({"prolog": {"manage": True}}, {"Prolog": ["pushed.sh", "/p"]}) == ["/p"]


def test_a_source_with_nowhere_to_go_is_an_error():
    with pytest.raises(AnsibleFilterError, match="slurmd_epilog_source: needs one path"):
        paths({"epilog": {"manage": True, "src": "epilog.d"}}, {})
