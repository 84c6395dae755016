"""What the modules do on a server: compare by value, order their directives, purge, and keep what they set."""

import pytest

from tests.integration.pbs.checks import (
    EXECUTION,
    converges,
    nodes,
    queues,
    refused,
    resources,
    server,
    succeeds,
    unchanged,
)

pytestmark = pytest.mark.hosts


def cpus(pbs):
    return "np" if pbs.torque else "resources_available.ncpus"


def test_check_mode_shows_the_plan_that_a_real_run_follows(pbs):
    pbs.qmgr("create queue old queue_type=e", "create queue batch queue_type=e,Priority=1")
    for call in (
        queues({"batch": {"Priority": 42}, "new": {**EXECUTION, "enabled": True}, "old": None}),
        server({"comment": "42"}),
        nodes({"n[1-2]": {cpus(pbs): 42}}),
    ):
        before = pbs.state()
        preview = succeeds(pbs, call, check=True, diff=True)
        assert pbs.state() == before
        assert (preview["changed"], preview["flavor"]) == (True, pbs.flavor)
        assert any("42" in diff["after"] and "42" not in diff["before"] for diff in preview["diff"])
        assert converges(pbs, call)["directives"] == preview["directives"]


def test_values_are_compared_by_type(pbs):
    pbs.qmgr(
        'create queue batch queue_type=e,resources_max.mem=4gb,resources_max.walltime=3600,acl_users="bob,alice"',
        'set queue batch Priority=7,enabled=t,acl_hosts="n1,n2,*.lab.test"',
    )
    same = {
        "queue_type": "Execution",
        "resources_max": {"mem": "4096MB", "walltime": "60:00"},
        "acl_users": "alice\r\nbob\r\n",
        "acl_hosts": ["*.lab.test", "n2", "n1"],
        "priority": "007",
        "enabled": "yes",
    }
    unchanged(pbs, queues({"batch": same}))


def test_the_destinations_of_a_route_keep_their_order(pbs):
    route = {"queue_type": "route", "enabled": True}
    converges(pbs, queues({"feed": {**route, "route_destinations": ["b", "a"]}, "a": EXECUTION, "b": EXECUTION}))
    converges(pbs, queues({"feed": {"route_destinations": "a,b"}}))
    assert pbs.state()["queue"]["feed"] == {"queue_type": "Route", "route_destinations": "a,b", "enabled": "True"}


def test_a_queue_changes_its_type_in_one_run(pbs):
    pbs.qmgr("create queue a queue_type=e", "create queue q queue_type=e,kill_delay=5,enabled=true")
    route = {"queue_type": "route", "route_destinations": "a", "enabled": True}
    converges(pbs, queues({"q": {**route, "kill_delay": None}}))
    assert pbs.state()["queue"]["q"] == {"queue_type": "Route", "route_destinations": "a", "enabled": "True"}
    converges(pbs, queues({"q": {**EXECUTION, "kill_delay": 9}}, purge_attributes=True))
    assert pbs.state()["queue"]["q"] == {"queue_type": "Execution", "kill_delay": "9"}


def test_a_queue_that_once_had_resources_becomes_a_route(pbs):
    pbs.qmgr("create queue a,b queue_type=e,resources_available.ncpus=1", "unset queue b resources_available.ncpus")
    converges(pbs, queues({name: {"queue_type": "route"} for name in "ab"}))
    assert pbs.state()["queue"] == {"a": {"queue_type": "Route"}, "b": {"queue_type": "Route"}}


def test_a_queue_that_was_left_with_an_attribute_of_the_other_type_is_mended(pbs):
    pbs.run("qmgr -c 'create queue q queue_type=e,route_retry_time=5'", check=False)
    converges(pbs, queues({"q": {"Priority": 1, "route_retry_time": None}}))
    assert pbs.state()["queue"]["q"] == {"queue_type": "Execution", "Priority": "1"}


def test_one_queue_or_node_needs_no_mapping(pbs):
    converges(pbs, ("pbs_queue", {"name": "batch", "attributes": EXECUTION}))
    converges(pbs, ("pbs_node", {"name": "n[1-3]", "attributes": {cpus(pbs): 4}}))
    converges(pbs, ("pbs_node", {"name": "n2", "state": "absent"}))
    converges(pbs, ("pbs_queue", {"name": "batch", "state": "absent"}))
    state = pbs.state()
    assert (state["queue"], sorted(state["node"])) == ({}, ["n1", "n3"])


def test_what_is_not_declared_stays_unless_it_is_purged(pbs):
    pbs.qmgr("create queue a queue_type=e,Priority=1", "create queue b queue_type=e", "create node n1,n2")
    unchanged(pbs, queues({"a": EXECUTION}))
    unchanged(pbs, nodes({"n1": {}}))
    converges(pbs, queues({"a": EXECUTION}, purge=True, purge_attributes=True))
    converges(pbs, nodes({"n1": {}}, purge=True, purge_attributes=True))
    state = pbs.state()
    assert (state["queue"], list(state["node"])) == ({"a": {"queue_type": "Execution"}}, ["n1"])
    converges(pbs, queues({}, purge=True, allow_empty=True))
    converges(pbs, nodes({}, purge=True, allow_empty=True))
    assert pbs.state()["queue"] == pbs.state()["node"] == {}


def test_purging_the_server_spares_its_defaults_and_stays_done_after_a_restart(pbs):
    fresh = pbs.state()["server"]
    pbs.qmgr("set server comment = stray", "set server resources_max.mem = 1gb", "set server log_events = 255")
    call = server({"acl_hosts": ["n1"]}, purge_attributes=True)
    converges(pbs, call)
    pbs.restart()
    unchanged(pbs, call)
    settings = pbs.state()["server"]
    assert "n1" in settings["acl_hosts"].split(",")
    assert settings.keys() == fresh.keys() | {"acl_hosts"}


def test_purging_spares_the_next_job_number(torque):
    torque.qmgr("set server next_job_number = 5000")
    converges(torque, server({"comment": "x"}, purge_attributes=True))
    assert torque.state()["server"]["next_job_number"] == "5000"


def test_purging_spares_what_a_mom_reports(pbs):
    pbs.qmgr(f"create node {pbs.hostname}", "create queue q queue_type=e,enabled=true,started=true")
    pbs.submit("q", node=pbs.hostname)
    before = pbs.state()
    unchanged(pbs, nodes({pbs.hostname: {}}, purge_attributes=True))
    assert pbs.state() == before


def test_extended_att_adds_and_removes_members(pbs):
    pbs.qmgr('set server operators = "bob@*,carol@*"')
    edits = [("+=", "alice@*"), ("+=", "bob@*"), ("-=", "carol@*"), ("-=", "dave@*")]
    extended = [{"attribute": "operators", "operator": operator, "value": value} for operator, value in edits]
    converges(pbs, ("pbs_server_attr", {"extended_att": extended}))
    assert pbs.state()["server"]["operators"] == "alice@*,bob@*"


def test_a_node_that_an_operator_took_offline_stays_so_unless_its_state_is_declared(pbs):
    converges(pbs, nodes({"n1": {"state": "offline"}, "n2": {}}))
    assert [node["state"] for node in pbs.state()["node"].values()] == ["offline", "free"]
    pbs.sh("pbsnodes -o n2")
    converges(pbs, nodes({"n[1-2]": {cpus(pbs): 8}}, purge_attributes=True))
    assert pbs.state()["node"]["n2"]["state"] == "offline"
    converges(pbs, nodes({"n2": {"state": "free"}}))
    assert pbs.state()["node"]["n2"]["state"] == "free"
    assert "down" in pbs.sh("qmgr -c 'list node n2'"), "a dead node must not be shown as free"


@pytest.mark.parametrize(
    ("before", "declared"),
    [
        ("np=4", {"np": "8"}),
        ("np=4,properties=ib", {"gpus": "2"}),
        ("properties=ib", {"properties": "opa"}),
        ('properties="ib,big"', {"properties": None, "np": "2"}),
    ],
)
def test_torque_keeps_node_settings_over_a_restart(torque, before, declared):
    torque.qmgr(f"create node n1 {before}")
    converges(torque, nodes({"n1": declared}))
    node = torque.state()["node"]["n1"]
    assert {name: node.get(name) for name in declared} == declared
    torque.restart()
    assert torque.state()["node"]["n1"] == node


def test_a_torque_node_takes_properties_again_after_losing_them_all(torque):
    for properties in (["ib", "big"], [], ["ssd"]):
        converges(torque, nodes({"n1": {"properties": properties}}))
    assert torque.state()["node"]["n1"]["properties"] == "ssd"


def test_custom_resources_are_compared_by_their_own_type(openpbs):
    types = {"ngpus": "long", "scratch": "size", "load": "float", "fast": "boolean", "tags": "string_array"}
    converges(openpbs, resources({name: {"type": kind, "flag": "h"} for name, kind in types.items()}))
    converges(openpbs, resources({"ngpus": {"type": "long", "flag": "nh"}}))
    given = {"ngpus": 2, "scratch": "1TB", "load": "1.50", "fast": True, "tags": ["b", "a"]}
    converges(openpbs, nodes({"n1": {"resources_available": given}}))
    node = openpbs.state()["node"]["n1"]
    assert [node[f"resources_available.{name}"] for name in given] == ["2", "1tb", "1.5", "True", "b,a"]
    unchanged(openpbs, nodes({"n1": {"resources_available.scratch": "1024gb", "resources_available.load": 1.5}}))
    converges(openpbs, nodes({"n1": {"resources_available.load": None}}))
    converges(openpbs, resources({"load": {"state": "absent"}}))
    assert openpbs.state()["resource"].keys() == types.keys() - {"load"}


def test_limits_change_their_style_in_one_run(openpbs):
    openpbs.qmgr("create queue a queue_type=e", "create queue b queue_type=e,max_running=5")
    converges(openpbs, queues({"a": {"max_run": [["u:PBS_GENERIC=5"], "[u:alice=10]"]}, "b": {"max_running": None}}))
    assert openpbs.state()["queue"]["a"]["max_run"] == "[u:PBS_GENERIC=5],[u:alice=10]"


def test_purging_spares_what_a_node_specification_implies(openpbs):
    converges(openpbs, queues({"q": {**EXECUTION, "resources_default.nodes": "2:ppn=4"}}, purge_attributes=True))
    assert openpbs.state()["queue"]["q"]["resources_default.nodes"] == "2:ppn=4"


def test_odd_settings_only_warn(pbs):
    odd = {**EXECUTION, "resources_max.mem": "1gb", "resources_default.mem": "2gb"}
    assert any("resources_default.mem" in warning for warning in converges(pbs, queues({"q": odd}))["warnings"])


def test_on_torque_a_default_queue_that_does_not_exist_is_refused_unless_it_is_in_force(torque):
    refused(torque, server({"default_queue": "nowhere"}), "there is no queue nowhere")
    torque.qmgr("set server default_queue = nowhere")
    unchanged(torque, server({"default_queue": "nowhere"}))


def test_an_unchanged_run_starts_as_many_processes_for_a_cluster_as_for_one_node(pbs):
    def processes(queue_count, node_names):
        calls = [queues({f"q{n}": {**EXECUTION, "Priority": n} for n in range(queue_count)})]
        calls += [nodes({node_names: {cpus(pbs): 64}}), server({"default_queue": "q0"})]
        for call in calls:
            succeeds(pbs, call)
        return [len(unchanged(pbs, call)["processes"]) for call in calls]

    small, large = processes(1, "n1"), processes(50, "n[1-1000]")
    state = pbs.state()
    assert (len(state["queue"]), len(state["node"])) == (50, 1000)
    print(f"processes of pbs_queue, pbs_node and pbs_server_attr: {small} and {large}")
    assert small == large
    assert all(small)
