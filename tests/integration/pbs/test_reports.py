"""Faults that users of other tools have reported in public. The role's share is in test_role.py."""

import pytest
import yaml

from tests.integration.pbs.checks import EXECUTION, converges, nodes, queues, refused, server, succeeds, unchanged

pytestmark = pytest.mark.hosts


def test_a_limit_that_print_may_hide(torque):
    """https://github.com/adaptivecomputing/torque/issues/306"""
    converges(torque, queues({"q": {**EXECUTION, "resources_max.procct": 4}}))
    assert torque.state()["queue"]["q"]["resources_max.procct"] == "4"


def test_a_value_that_never_reads_back_is_reported(torque):
    refused(torque, server({"resources_cost.ncpus": 4}), "resources_cost")


def test_several_limits_on_one_attribute(openpbs):
    """https://github.com/openpbs/openpbs/issues/2677"""
    converges(openpbs, queues({"q": {**EXECUTION, "max_queued": ["[o:PBS_ALL=10]", "[u:PBS_GENERIC=2]"]}}))
    assert openpbs.state()["queue"]["q"]["max_queued"] == "[o:PBS_ALL=10],[u:PBS_GENERIC=2]"


def test_a_value_with_blanks_and_a_quote(pbs):
    """https://github.com/openpbs/openpbs/pull/1089"""
    converges(pbs, server({"comment": "two words, it's # 1"}))
    assert pbs.state()["server"]["comment"] == "two words, it's # 1"


def test_an_offline_node_after_a_restart(pbs):
    """https://github.com/openpbs/openpbs/issues/2579"""
    call = nodes({"n1": {"state": "offline"}})
    converges(pbs, call)
    pbs.restart()
    forgotten = pbs.state()["node"]["n1"]["state"] != "offline"
    assert succeeds(pbs, call)["changed"] == forgotten
    assert pbs.state()["node"]["n1"]["state"] == "offline"


def test_a_limit_that_vanished_shows_as_drift(openpbs):
    """https://github.com/openpbs/openpbs/issues/2673"""
    call = queues({"q": {**EXECUTION, "max_run_res.ncpus": "[u:PBS_GENERIC=8]"}})
    converges(openpbs, call)
    openpbs.qmgr("unset queue q max_run_res.ncpus")
    (diff,) = succeeds(openpbs, call, check=True, diff=True)["diff"]
    assert "[u:PBS_GENERIC=8]" in diff["after"]
    assert "PBS_GENERIC" not in diff["before"]


def test_a_user_who_is_no_manager(pbs):
    """https://github.com/oscar-cluster/oscar/issues/566"""
    for call in (server({"comment": "x"}), queues({"q": EXECUTION}), nodes({"n[1-3]": {}})):
        refused(pbs, call, "alice", "managers", user="alice")


@pytest.mark.parametrize("text", ['say "hi"', "C:\\temp\\"])
def test_an_odd_comment_on_another_node(pbs, text):
    """https://github.com/openpbs/openpbs/pull/830"""
    name = "note" if pbs.torque else "comment"
    pbs.qmgr("create node n1", f"set node n1 {name} = '{text}'")
    converges(pbs, nodes({"n2": {}}))
    unchanged(pbs, nodes({"n1": {name: text}}))
    assert pbs.state()["node"]["n1"][name] == text


def test_an_unquoted_time_limit(pbs):
    """https://github.com/stackhpc/ansible-role-openhpc/issues/136"""
    converges(pbs, queues({"q": yaml.safe_load("{queue_type: execution, resources_max.walltime: 48:00:00}")}))
    unchanged(pbs, queues({"q": {"resources_max.walltime": "48:00:00"}}))
    assert pbs.state()["queue"]["q"]["resources_max.walltime"] == "48:00:00"


@pytest.mark.parametrize("walltime", ["48:00:00", 172800])
def test_the_answers_of_a_survey(pbs, walltime):
    """https://github.com/ansible/awx/issues/877: a textarea is one string, and newer cores retype the others."""
    pbs.qmgr("create queue q queue_type=e,max_queuable=9")
    converges(pbs, queues({"q": {"resources_max.walltime": walltime, "acl_users": "alice\nbob"}}))
    expected = {"queue_type": "Execution", "max_queuable": "9", "resources_max.walltime": "48:00:00"}
    assert pbs.state()["queue"]["q"] == {**expected, "acl_users": "alice,bob"}
