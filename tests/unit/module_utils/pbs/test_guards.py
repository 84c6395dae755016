import pytest

from tests.unit.module_utils.pbs.planning import EXECUTION, O, T, lines, one, plan, server

GONE = {"state": "absent"}
ROUTE = {"queue_type": "Route", "route_destinations": "q@head"}
GPUS = {"ngpus": {"type": "long", "flag": "hn"}}
BOB = ("bob", "head")
LONG = "n" * 80


def edit(attribute, operator, value):
    return {"extended_att": [{"attribute": attribute, "operator": operator, "value": value}]}


REFUSED = [
    (T, {"attributes": {"comment": "a\ndelete queue q"}}, "second directive"),
    (T, {"attributes": {"comment": "a\rdelete queue q"}}, "second directive"),
    (T, {"attributes": {"comment": 'it\'s "x"'}}, "both kinds of quote"),
    (O, {"attributes": {"comment": "R&D"}}, "holds &"),
    (O, {"nodes": one("n1", comment="Zürich")}, "outside ASCII"),
    (T, {"attributes": {"comment": "x" * 30_001}}, "limit of 30,000"),
    (T, {"attributes": {"sheduling": True}}, "did you mean scheduling"),
    (T, {"attributes": {"total_jobs": 1}}, "read-only"),
    (T, {"attributes": {"resources_cost.ncpus": 1}}, "cannot be managed"),
    (T, {"attributes": {"scheduler_iteration": None}}, "cannot unset"),
    (T, {"attributes": {"node_check_rate": 9}}, "at least 10"),
    (T, {"attributes": {"managers": "root"}}, "alice@head"),
    (T, {"attributes": {"Comment": "a", "comment": "b"}}, "contradicts pbsserver_attributes.Comment"),
    (O, {"attributes": {"reserve_retry_init": 5, "reserve_retry_time": 7}}, "give only one"),
    (T, edit("extra_resc", "+=", "x"), "crashes"),
    (T, edit("resources_max.walltime", "-=", "9:00:00"), "is no list"),
    (O, edit("site_thing", "+=", 2), "is no list"),
    (T, edit("a=1,b", "=", 2), "has no server attribute"),
    (T, {"queues": {"a,b": None}}, "no queue name"),
    (T, {"queues": {"q@host": None}}, "no queue name"),
    (O, {"queues": {"vo.example.org": None}}, "no queue name"),
    (T, {"queues": {"enabled": None}}, "takes that for an attribute"),
    (O, {"queues": {"priority": None}}, "takes that for an attribute"),
    (T, {"nodes": {"status.example.org": None}}, "takes that for an attribute"),
    (T, {"queues": {False: None}}, "YAML takes for a boolean"),
    (T, {"queues": one("q", acl_users="alice bob")}, "'alice bob' is not one name"),
    (O, {"queues": one("q", acl_groups="'atlas,cms'")}, "is not one name"),
    (O, {"attributes": {"acl_hosts": "[a,b]"}}, "is not one name"),
    (T, {"queues": one("q", route_destinations="a b")}, "is not one name"),
    (T, {"nodes": {**one(LONG + "1", properties="ib"), **one(LONG + "2", properties="a:b")}}, "cannot hold"),
    (T, {"env": {"PBSCOREDUMP": True}}, "put quotes"),
    (T, {"queues": {"q": {"enabled": True}}}, "go under attributes"),
    (T, {"queues": one("q", resources_max=4)}, "needs a resource"),
    (T, {"queues": one("q", resources_max__waltime=4)}, "did you mean walltime"),
    (O, {"queues": one("q", resources_max__ngpus=4)}, "there is no resource ngpus"),
    (O, {"queues": one("q", Priority=1024)}, "at most 1023"),
    (T, {"queues": one("q", queue_type="route", kill_delay=1)}, "type route has no kill_delay"),
    (T, {"queues": one("q", kill_delay=1, route_lifetime=1)}, "has no route_lifetime"),
    (T, {"queues": one("q", queue_type="route", enabled=True)}, "without route_destinations"),
    (O, {"attributes": {"default_queue": "q"}}, "there is no queue q"),
    (O, {"nodes": one("n1", np=8)}, "equivalent is resources_available.ncpus"),
    (T, {"nodes": one("n1", resources_available__ncpus=8)}, "equivalent is np"),
    (T, {"nodes": one("n1", properties="a:b")}, "nodes file cannot hold"),
    (T, {"nodes": one("n1", properties=["two words"])}, "nodes file cannot hold"),
    (T, {"nodes": one("n[1-2]", properties="n2")}, "hides the property"),
    (T, {"nodes": {"all": None}}, "every node"),
    (T, {"nodes": {"1n": None}}, "starts with a letter"),
    (T, {"nodes": {"n1": {"state": "offline"}}}, "attributes.state"),
    (T, {"nodes": {"n[1-99999999999]": None}}, "more than 100,000"),
    (T, {"nodes": {**one("n[1-3]", np=2), **one("n2", np=4)}}, "contradicts"),
    (T, {"nodes": {"n[1-3]": None, "n2": GONE}}, "both present and absent"),
    (O, {"nodes": one("n1", queue="q")}, "no execution queue q"),
    (server(O, node={"n1": {"Mom": "n1"}}), {"nodes": one("n1", Mom="n2")}, "cannot change"),
    (server(T, attributes={"dont_write_nodes_file": "True"}), {"nodes": {"n1": None}}, "dont_write_nodes_file"),
    (T, {"resources": GPUS}, "no custom resources"),
    (O, {"resources": {"mem": None}}, "built into"),
    (O, {"resources": {"x": {"flag": "nh"}}}, "need the type"),
    (
        server(O, resource=GPUS, queue={"q": {"resources_max.ngpus": "1"}}),
        {"resources": {"ngpus": GONE}},
        "in use on queue q",
    ),
    (server(T, attributes={"default_queue": "q"}, queue={"q": {}}), {"queues": {"q": GONE}}, "default_queue"),
    (server(T, queue={"q": {}, "r": ROUTE}), {"queues": {"q": GONE}}, "route_destinations of r"),
    (server(T, queue={"q": {"total_jobs": "1"}}), {"queues": {"q": GONE}}, "has jobs"),
    (server(O, queue={"q": {"state_count": "Queued:0 Held:1 "}}), {"queues": {"q": GONE}}, "has jobs"),
    (server(O, queue={"q": {"hasnodes": "True"}}, node={"n": {"queue": "q"}}), {"queues": {"q": GONE}}, "of node n"),
    (server(T, node={"n1": {"jobs": "0/1.head"}}), {"nodes": {"n1": GONE}}, "has jobs"),
    (server(O, queue={"q": {"max_running": "1"}}), {"attributes": {"max_run": "u:a=1"}}, "cannot mix"),
    (server(T, BOB, {"managers": "bob@*.org"}), {"attributes": {"managers": "al@*.org"}}, "would remove bob"),
    (server(T, ("root", "login"), {"managers": "root@login.org"}), {"attributes": {"managers": None}}, "remove root"),
    (server(T, BOB), {"attributes": {"comment": "x"}}, "The user bob"),
    (T, {"purge_queues": "yes"}, "allow_empty"),
    (T, {"purge_nodes": True, "nodes": {"n1": GONE}}, "allow_empty"),
    (T, {"purge_attributes": True}, "allow_empty"),
    (T, {"queues": {"q": {"purge_attributes": True}}}, "allow_empty"),
    (T, {"submitfilter": "cat"}, "no #! line"),
    (O, {"submitfilter": "#!/bin/sh\ncat"}, "queuejob hook"),
    (T, {"env": {"A": "b\nC=d"}}, "one line"),
    (T, {"server_name": "a b"}, "expected a host name"),
]


@pytest.mark.parametrize(("state", "variables", "message"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refused(state, variables, message):
    assert message in plan(state, **variables).faults


@pytest.mark.parametrize(
    ("state", "variables", "message"),
    [
        (T, {"attributes": {"cray_enabled": True}}, "alps_login"),
        (T, {"attributes": {"mail_uid": 0, "comment": "x"}}, "ignored"),
        (O, {"queues": one("q", resources_max__mem="1gb", resources_default__mem="2048mb")}, "is above"),
        (O, {"queues": one("q", resources_min__walltime=60, resources_default__walltime=59)}, "is below"),
        (T, {"nodes": one("n1", state="down")}, "taken as offline"),
        (server(T, attributes={"np_default": "16"}), {"nodes": one("n1", np=8)}, "np_default"),
    ],
)
def test_what_is_merely_odd_warns_and_applies(state, variables, message):
    planned = plan(state, **variables)
    assert message in planned.warnings
    assert planned.lines


def test_a_value_that_the_server_holds_is_never_refused():
    state = server(T, queue={"q": {**EXECUTION, "Priority": "-1"}}, node={"n1": {"properties": "a:b"}})
    assert lines(state, queues=one("q", priority=-1), nodes=one("n1", properties="a:b")) == []


def test_names_that_only_look_wrong_pass():
    state = server(T, queue={"priority": {"acl_users": "a b"}})
    entry = {"attributes": {"acl_groups": "domain users"}, **edit("acl_users", "+=", "o'neil")}
    assert lines(state, queues={"priority": entry}) == [
        'set queue priority acl_groups = "domain users", acl_users = "a b,o\'neil"'
    ]


def test_a_queue_goes_although_a_route_names_its_namesake_on_another_server():
    state = server(T, queue={"q": {}, "r": {**ROUTE, "route_destinations": "q@far"}})
    assert lines(state, queues={"q": GONE}) == ["delete queue q"]


def test_a_queue_whose_attributes_all_come_by_extended_att_may_be_purged():
    entry = {"purge_attributes": True, **edit("Priority", "=", -5)}
    assert lines(server(T, queue={"q": {"Priority": "-5", "kill_delay": "1"}}), queues={"q": entry}) == [
        "unset queue q kill_delay"
    ]


def test_root_on_the_server_needs_no_entry_in_managers():
    assert lines(server(T, attributes={"managers": "root@head.example.org"}), attributes={"managers": None})


def test_all_faults_come_together_each_with_its_place():
    faults = plan(T, attributes={"scheduling": 7}, queues=one("q", Priority="x"), nodes=one("n[1-9]", np=0)).faults
    assert [line.partition(":")[0] for line in faults.splitlines()] == [
        "pbsserver_queues.q.attributes.Priority",
        "pbsserver_attributes.scheduling",
        "pbsserver_nodes.n[1-9].attributes.np",
    ]
