"""What would break a server is refused before any change."""

import pytest

from tests.integration.pbs.checks import EXECUTION, converges, guarded, nodes, queues, refused, resources, server

pytestmark = pytest.mark.hosts


@pytest.mark.parametrize("text", ["both ' and \"", "x\ndelete queue victim", "x\rdelete queue victim", "x\0y"])
@pytest.mark.alike
def test_text_that_cannot_be_quoted(pbs, text):
    pbs.qmgr("create queue victim queue_type=e")
    guarded(pbs, server({"comment": text, "mail_from": "pbs"}), "comment")


@pytest.mark.parametrize(
    "text", ["x; delete queue victim", 'x", max_running = "9', "x,max_running=9", "a # b", "back\\", "007", "a = b"]
)
@pytest.mark.alike
def test_text_that_looks_like_syntax_stays_text(pbs, text):
    pbs.qmgr("create queue victim queue_type=e")
    expected = pbs.state()
    expected["server"]["comment"] = text
    converges(pbs, server({"comment": text}))
    assert pbs.state() == expected


@pytest.mark.parametrize("text", ["R&D <lab>", "Zürich"])
def test_text_that_only_torque_takes(pbs, text):
    if pbs.torque:
        converges(pbs, server({"comment": text}))
        assert pbs.state()["server"]["comment"] == text
    else:
        guarded(pbs, server({"comment": text}), "comment")


def test_the_note_of_a_node_may_hold_what_qmgr_cannot_quote(pbs):
    name, text = "note" if pbs.torque else "comment", 'R&D\'s <"disk"> &amp;'
    converges(pbs, nodes({"n1": {name: text}}))
    assert pbs.state()["node"]["n1"][name] == text


@pytest.mark.parametrize("name", ["a,b", "a@pbs1", "@default", "a b", "a;b", "a/x", "enabled", "q" * 16])
@pytest.mark.alike
def test_a_queue_name_that_is_syntax(pbs, name):
    pbs.qmgr("create queue a queue_type=e", "create queue b queue_type=e")
    guarded(pbs, queues({name: {**EXECUTION, "Priority": 1}}), name)


@pytest.mark.parametrize("name", ["@default", "n1@pbs1", "n1;n2"])
@pytest.mark.alike
def test_a_node_name_that_is_syntax(pbs, name):
    pbs.qmgr("create node n1")
    guarded(pbs, nodes({name: None}), name)


@pytest.mark.parametrize("operator", ["+=", "-="])
@pytest.mark.alike
def test_arithmetic_on_a_scalar(pbs, operator):
    pbs.qmgr("set server resources_max.walltime = 1:00:00")
    edit = {"attribute": "resources_max.walltime", "operator": operator, "value": "10:00:00"}
    guarded(pbs, ("pbs_server_attr", {"extended_att": [edit]}), "resources_max.walltime")


@pytest.mark.parametrize("name", ["two words", "k=v", "a:b"])
def test_a_property_that_the_nodes_file_cannot_hold(torque, name):
    guarded(torque, nodes({"n1": {"properties": ["ib", name]}}), name)


def test_all_faults_come_together_with_the_nearest_name(pbs):
    declared = {"good": EXECUTION, "a": {**EXECUTION, "Priorty": 1}, "b": {**EXECUTION, "resources_max.mem": "4GiB"}}
    guarded(pbs, queues(declared), "Priorty", "Priority", "4GiB")


def test_an_attribute_of_the_other_flavor_names_its_equivalent(pbs):
    wrong, right = ("resources_available.ncpus", "np") if pbs.torque else ("np", "resources_available.ncpus")
    guarded(pbs, nodes({"n1": {wrong: 4}}), wrong, right)


def test_an_attribute_of_the_other_queue_type(pbs):
    pbs.qmgr("create queue q queue_type=e,kill_delay=5", "create queue a queue_type=e")
    guarded(pbs, queues({"q": {"route_retry_time": 5}}), "route_retry_time")
    guarded(pbs, queues({"r": {"queue_type": "route", "enabled": True}}), "route_destinations")


def test_deleting_a_queue_that_is_still_needed(pbs):
    pbs.qmgr("create queue main,target queue_type=e", "create queue feed queue_type=r,route_destinations=target")
    pbs.qmgr("set server default_queue = main")
    guarded(pbs, queues({"main": None}), "main", "default")
    guarded(pbs, queues({"target": None}), "target", "feed")
    guarded(pbs, queues({"feed": {}}, purge=True), "main", "target")
    converges(pbs, queues({"target": None, "feed": None}))


def test_deleting_a_queue_or_a_node_that_has_jobs(pbs):
    pbs.qmgr(f"create node {pbs.hostname}", "create queue busy queue_type=e,enabled=true,started=true")
    pbs.submit("busy", node=pbs.hostname)
    guarded(pbs, queues({"busy": None, "new": EXECUTION}), "busy", "job")
    guarded(pbs, nodes({"n1": {}}, purge=True), pbs.hostname, "job")


def test_deleting_a_queue_or_a_resource_that_a_node_uses(openpbs):
    openpbs.qmgr("create queue q queue_type=e", "create resource ngpus type=long,flag=nh")
    openpbs.qmgr("create node n1 queue=q,resources_available.ngpus=2")
    guarded(openpbs, queues({"q": None}), "q", "node")
    guarded(openpbs, resources({"ngpus": {"state": "absent"}}), "ngpus")
    guarded(openpbs, resources({"ngpus": {"type": "float"}}), "ngpus")


def test_mixing_old_and_new_limits(openpbs):
    openpbs.qmgr("create queue old queue_type=e,max_running=5")
    guarded(openpbs, queues({"new": {**EXECUTION, "max_run": "[u:PBS_GENERIC=5]"}}), "max_run", "max_running")
    guarded(openpbs, server({"max_queued": "[o:PBS_ALL=5]"}), "max_queued", "max_running")


def test_what_openpbs_needs_to_exist(openpbs):
    refused(openpbs, server({"default_queue": "nowhere"}), "nowhere")
    refused(openpbs, nodes({"n1": {"resources_available.ngpus": 2}}), "ngpus")


def test_torque_has_no_resources_to_define(torque):
    refused(torque, resources({"ngpus": {"type": "long"}}), "Torque has no")


def test_a_manager_who_would_remove_itself(pbs):
    me = f"alice@{pbs.fqdn}"
    pbs.qmgr(f"set server managers = {me}")
    for call in (server({"managers": ["bob@*"]}), server({"comment": "x"}, purge_attributes=True)):
        assert refused(pbs, call, "managers", "alice", user="alice")["faults"]
    converges(pbs, server({"managers": ["bob@*", me]}), user="alice")


def test_a_purge_with_nothing_declared(pbs):
    pbs.qmgr("create queue q queue_type=e", "create node n1", "set server comment = keep")
    for call in (queues({}, purge=True), nodes({}, purge=True), server({}, purge_attributes=True)):
        guarded(pbs, call, "allow_empty")


@pytest.mark.parametrize("names", ["n[1-100001]", "n[1-99999999999]", "r[1-1000]n[1-1000]"])
@pytest.mark.alike
def test_more_than_100000_nodes_under_a_memory_cap(pbs, names):
    result = refused(pbs, nodes({names: {}}), megabytes=200)
    assert "100000" in result["msg"].replace(",", "")


@pytest.mark.alike
def test_100000_nodes_are_within_the_limit(pbs):
    result = pbs.module(*nodes({"n[1-100000]": None}), megabytes=1000)
    assert (result["failed"], result["changed"]) == (False, False), result


def test_a_server_that_is_down_gets_one_sentence(pbs):
    pbs.sh(f"systemctl stop {pbs.unit}")
    for call in (server({"comment": "x"}), queues({"q": EXECUTION}), nodes({"n1": {}}), ("pbs_info", {})):
        result = pbs.module(*call)
        assert (result["failed"], result["changed"]) == (True, False)
        assert "server" in result["msg"]
        assert "\n" not in result["msg"]
