import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import directives, target
from tests.unit.module_utils.pbs.planning import EXECUTION, O, T, lines, one, plan, server


def test_a_new_queue_is_one_directive():
    queues = one("q", ENABLED="yes", resources_max={"walltime": 172800}, alter_router=None, queue_type="e")
    assert lines(T, queues=queues) == [
        "create queue q queue_type = Execution, resources_max.walltime = 48:00:00, enabled = True"
    ]


def test_equal_values_plan_nothing():
    state = server(
        O, queue={"q": {"resources_max.mem": "4096mb", "acl_users": "a,b", "resources_default.nodes": "1:ppn=4"}}
    )
    assert (
        lines(state, queues=one("q", resources_max__MEM="4GB", acl_users="b\na", resources_default="nodes=1:ppn=4"))
        == []
    )


def test_a_change_of_type_unsets_first_and_enables_last():
    state = server(T, queue={"q": {**EXECUTION, "resources_available.nodect": "2", "kill_delay": "3"}})
    assert lines(state, queues=one("q", enabled=True, route_destinations="x@far", queue_type="route")) == [
        "unset queue q kill_delay ,resources_available",
        "set queue q queue_type = Route",
        'set queue q route_destinations = "x@far"',
        "set queue q enabled = True",
    ]


def test_text_stays_text():
    assert lines(T, attributes={"comment": 'x", max_running = "9; #'}) == [
        "set server comment = 'x\", max_running = \"9; #'"
    ]


def test_a_note_with_both_quotes_goes_to_pbsnodes():
    planned = plan(server(O, node={"n1": {}}), nodes=one("n1", comment='it\'s "bad"'))
    assert planned.lines == []
    assert directives.script(planned.comparison.schema, planned.comparison.changes).notes == {'it\'s "bad"': ["n1"]}


def test_a_long_list_is_sent_in_lines_that_torque_can_read():
    users = [f"user{number:05}" for number in range(10_000)]
    sent = lines(T, attributes={"acl_users": users})
    assert max(map(len, sent)) < 32_000
    assert [line.split()[3] for line in sent] == ["=", "+=", "+=", "+="]
    assert ",".join(line.split('"')[1] for line in sent) == ",".join(users)


def test_members_are_present_or_absent():
    state = server(O, attributes={"acl_users": "a,b", "max_run": "[u:a=1],[u:b=2]"})
    edits = [("acl_users", "+=", "b,c"), ("acl_users", "-=", "a,z"), ("max_run", "-=", "[u:a]"), ("site_x", "=", True)]
    extended = [dict(zip(("attribute", "operator", "value"), edit, strict=True)) for edit in edits]
    assert lines(state, extended_att=extended) == ['set server site_x = True, acl_users = "b,c", max_run = "[u:b=2]"']


def test_a_limit_for_a_name_with_a_blank_is_edited_and_one_that_is_not_understood_is_named():
    extended = [{"attribute": "max_run", "operator": "+=", "value": "[u:'bob'=2]"}]
    assert lines(server(O, attributes={"max_run": '[g:"domain users"=5]'}), extended_att=extended) == [
        """set server max_run = '[g:"domain users"=5],[u:bob=2]'"""
    ]
    with pytest.raises(HpcError, match="give the whole limit"):
        plan(server(O, attributes={"max_run": "[x:new=5]"}), extended_att=extended)


def test_managers_that_stay_are_not_sent_again():
    state = server(T, attributes={"managers": "a@gone.org,b@x.org"})
    assert lines(state, attributes={"managers": "a@gone.org,c@x.org"}) == [
        'set server managers += "c@x.org"',
        'set server managers -= "b@x.org"',
    ]


def test_a_purge_spares_what_would_come_back():
    held = {
        "log_events": "7",
        "next_job_number": "9",
        "total_jobs": "0",
        "acl_hosts": "x,head",
        "comment": "c",
        "new": "1",
    }
    assert lines(server(T, attributes=held), purge_attributes=True, allow_empty=True) == [
        "unset server comment",
        "set server acl_hosts = head",
    ]


def test_a_purge_spares_reservations_vnodes_and_what_a_mom_or_an_operator_set():
    held = {"Mom": "n1.org", "state": "offline", "comment": "why", "resources_available.mem": "1kb", "Priority": "1"}
    nodes = {"n1": held, "n1[0]": {"Mom": "n1.org"}, "n2": {"Mom": "n2.org"}, "n2[0]": {"Mom": "n2.org"}}
    state = server(O, node=nodes, queue={"R12": {}, "q": {}})
    declared = {"nodes": {"n1": {"purge_attributes": True}}, "queues": {"q": None}}
    assert lines(state, purge_nodes=True, purge_queues=True, **declared) == [
        "unset node n1 Priority",
        "delete node n2[0]",
        "delete node n2",
    ]


def test_a_purge_spares_the_vnodes_of_a_node_whose_mom_has_another_name():
    nodes = {name: {"Mom": f"{name[:2]}-ib.org"} for name in ("n1", "n1[0]", "n2", "n2[0]")}
    assert sorted(lines(server(O, node=nodes), nodes={"n1": None}, purge_nodes=True)) == [
        "delete node n2",
        "delete node n2[0]",
    ]


def test_a_purge_tells_hosts_apart_that_are_named_by_address():
    nodes = {"10.0.0.1": {"Mom": "10.0.0.1"}, "gpu": {"Mom": "10.0.0.2"}}
    assert lines(server(O, node=nodes), nodes={"10.0.0.1": None}, purge_nodes=True) == ["delete node gpu"]


def test_a_purge_takes_the_vnodes_of_an_absent_host_first():
    state = server(O, node={"n1": {"Mom": "n1"}, "n2": {"Mom": "n2"}, "n2[0]": {"Mom": "n2"}})
    declared = {"n1": None, "n2": {"state": "absent"}}
    assert lines(state, nodes=declared, purge_nodes=True) == ["delete node n2[0]", "delete node n2"]


def test_torque_is_made_to_save_its_nodes_once():
    state = server(T, node={name: {"np": "1", "properties": "ib", "state": "free"} for name in ("n1", "n2")})
    assert lines(state, nodes=one("n[1-2]", np=8, gpus=0)) == [
        "set node n1 np = 8",
        "set node n2 np = 8",
        'set node n2 properties = "ib,batchyard_saving1,batchyard_saving2"',
        "set node n2 properties = ib",
    ]


def test_a_new_torque_node_goes_offline_only_once_it_is_released():
    comparison = plan(T, nodes=one("n1", state="offline")).comparison
    script = directives.script(comparison.schema, comparison.changes)
    assert (script.first, script.awaited, script.last) == (
        ["create node n1"],
        ["n1"],
        ['set node n1 state = "offline,down"'],
    )


def test_what_openpbs_overwrites_is_set_again():
    state = server(O, queue={"q": {"resources_default.ncpus": "8"}})
    assert lines(state, queues=one("q", resources_default={"ncpus": 8, "nodes": 2})) == [
        "set queue q resources_default.nodes = 2",
        "set queue q resources_default.ncpus = 8",
    ]


def test_a_doomed_queue_loses_the_limits_that_are_in_the_way():
    state = server(O, queue={"old": {"max_running": "1"}})
    assert lines(state, queues=one("q", max_run="u:a=1"), purge_queues=True) == [
        "unset queue old max_running",
        'create queue q max_run = "[u:a=1]"',
        "delete queue old",
    ]


def undo(first, now, **variables):
    schema, _declaration, changes = plan(first, **variables).comparison
    back = target.reversal(schema, now, changes)
    script = directives.script(schema, back)
    return script.first + script.last, target.unmet(schema, now, back)


def test_the_undo_takes_back_only_what_was_done():
    first = server(O, queue={"a": {"Priority": "1"}, "b": {"Priority": "1"}, "gone": {**EXECUTION, "total_jobs": "0"}})
    now = server(O, queue={"a": {"Priority": "2", "started": "True"}, "b": {"Priority": "1"}, "new": {}})
    queues = {**one("a", Priority=2), **one("b", Priority=2), "new": None}
    assert undo(first, now, queues=queues, purge_queues=True)[0] == [
        "set queue a Priority = 1",
        "create queue gone queue_type = Execution",
        "delete queue new",
    ]


def test_the_undo_takes_back_what_a_torque_node_had_only_in_passing():
    first = server(T, node={"n1": {"np": "1", "properties": "ib"}, "n2": {"note": "why"}})
    now = server(T, node={"n1": {"np": "1", "properties": ",".join(["ib", *directives.PLACEHOLDERS])}, "n2": {}})
    sent = undo(first, now, nodes={**one("n1", np=8), "n2": {"state": "absent"}})[0]
    assert sent[:2] == ["set node n1 properties = ib", "set node n2 note = why"]


def test_the_undo_brings_back_the_old_name_of_reserve_retry_time():
    first = server(O, attributes={"reserve_retry_init": "5", "reserve_retry_time": "5"})
    now = server(O, attributes={"reserve_retry_time": "7"})
    assert undo(first, now, attributes={"reserve_retry_time": 7})[0] == ["set server reserve_retry_init = 5"]


def test_the_undo_never_sends_a_stored_line_break():
    first, now = server(T, attributes={"comment": "a\ndelete queue q"}), server(T, attributes={"comment": "b"})
    sent, left = undo(first, now, attributes={"comment": "b"})
    assert sent == []
    assert "server has comment 'b'" in left[0]
