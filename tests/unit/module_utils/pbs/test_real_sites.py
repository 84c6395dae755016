"""What real servers took without a word, and then suffered from."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import export
from tests.unit.module_utils.pbs.planning import EXECUTION, O, T, lines, one, plan, server

GONE = {"state": "absent"}
RACK = {"rack": {"type": "string", "flag": "h"}}
TARGET = "resources_default.preempt_targets"
HOST = {name: {"Mom": "n1.example.org", "state": "free"} for name in ("n1", "n1[0]", "n1[1]")}


@pytest.mark.parametrize(
    "holder",
    [
        {"attributes": {"job_sort_formula": "2*rack+ncpus"}},
        {"attributes": {"node_group_key": "host,rack"}},
        {"attributes": {"default_qsub_arguments": "-V -l select=1:rack=a"}},
        {"queue": {"q": {**EXECUTION, "resources_default.place": "scatter:group=rack"}}},
        {"queue": {"q": {**EXECUTION, TARGET: "Resource_List.rack=a"}}},
        {"sched": {"default": {"job_sort_formula": "rack"}}},
        {"job": {"7.head": {"Resource_List.select": "1:ncpus=1+1:rack=a"}}},
    ],
)
def test_a_resource_that_a_value_names_is_not_deleted(holder):
    assert "rack is in use on" in plan(server(O, resource=RACK, **holder), resources={"rack": GONE}).faults


def test_a_resource_goes_with_its_last_use_and_a_longer_name_is_no_use():
    state = server(O, attributes={"node_group_key": "rack", "job_sort_formula": "racks"}, resource=RACK)
    sent = lines(state, resources={"rack": GONE}, attributes={"node_group_key": None})
    assert sent == ["unset server node_group_key", "delete resource rack"]


@pytest.mark.parametrize(
    ("state", "variables", "message"),
    [
        (T, {"attributes": {"default_queue": "q"}}, "there is no queue q"),
        (O, {"attributes": {"default_qsub_arguments": "-lwalltim=1:00:00"}}, "did you mean walltime"),
        (O, {"attributes": {"default_qsub_arguments": "-q bacth"}}, "there is no queue bacth"),
        (O, {"attributes": {"job_sort_formula": "eligble_time/60"}}, "did you mean eligible_time"),
        (O, {"attributes": {"job_sort_formula": "ncpus +"}}, "Python's syntax"),
        (O, {"attributes": {"resources_default.place": "scater"}}, "did you mean scatter"),
        (O, {"attributes": {"do_not_span_psets": True}}, "it belongs to a sched"),
        (O, {"sched": {"scheduling": True}}, "declare it there"),
        (T, {"sched": {"preempt_order": "R"}}, "pbsserver_sched: Torque has no sched"),
        (T, {"queues": one("q", resources_max__nodes="2:ppn=8")}, "a number of nodes"),
        (O, {"queues": {"q": {"attributes": {TARGET: "QUEUE=low"}}}}, "there is no queue low"),
        (server(O, queue={"q": {TARGET: "QUEUE=low"}, "low": {}}), {"queues": {"low": GONE}}, "of queue q names it"),
        (server(T, node={"n1": {}}), {"nodes": {"N1.example.org": None}}, "are one host"),
        (
            server(O, queue={"q": {**EXECUTION, "resources_assigned.ncpus": "0"}}),
            {"queues": one("q", queue_type="route")},
            "delete it, then create it",
        ),
    ],
)
def test_refused(state, variables, message):
    assert message in plan(state, **variables).faults


@pytest.mark.parametrize(
    ("state", "variables", "message"),
    [
        (T, {"queues": one("q", resources_max__mem=256)}, "has no unit"),
        (O, {"queues": one("q", resources_max__walltime="48:00")}, "minutes and seconds"),
        (T, {"queues": one("q", acl_groups=["typo"], acl_group_enable=True)}, "typo is no group"),
        (O, {"queues": one("q", acl_users=["alice"])}, "no effect until acl_user_enable"),
        (T, {"attributes": {"submit_hosts": ["login1", "typo2"]}}, "typo2 does not resolve"),
        (server(T, attributes={"auto_node_np": "True"}), {"nodes": one("n1", np=8)}, "auto_node_np"),
        (
            server(T, node={"n1": {"np": "8", "jobs": "0-1,4/7.head,2/8.head"}}),
            {"nodes": one("n1", np=3)},
            "the 4 that",
        ),
        (
            server(O, node={"n1": {"resources_assigned.ncpus": "3"}}),
            {"nodes": one("n1", resources_available__ncpus=2)},
            "the 3 that",
        ),
    ],
)
def test_warned_of(state, variables, message):
    planned = plan(state, **variables)
    assert (message in planned.warnings, bool(planned.lines)) == (True, True)


@pytest.mark.parametrize(
    ("state", "variables"),
    [
        (O, {"attributes": {"job_sort_formula": "max(ncpus, 1)*1e-7 + pow(fairshare_factor, 2) + (pi if mem else 0)"}}),
        (O, {"attributes": {"default_qsub_arguments": "-V -l place=scatter:excl -m n -q far@other"}}),
        (O, {"queues": one("q", resources_max__mem="256b", resources_min__walltime="00:30", resources_min__mem=0)}),
        (O, {"attributes": {"acl_hosts": ["*.typo.org", "-login1"], "acl_host_enable": True}}),
        (server(T, node={"n1.example.org": {}}), {"nodes": {"n1.elsewhere.org": None}}),
        (server(T, node={"n1": {}}), {"nodes": one("n1.example.org", mom_service_port=16002)}),
    ],
)
def test_what_is_right_passes_in_silence(state, variables):
    planned = plan(state, **variables)
    assert (planned.faults, planned.warnings, bool(planned.lines)) == ("", "", True)


def test_a_target_is_named_once_all_queues_exist():
    sent = lines(O, queues={"express": {"attributes": {TARGET: "QUEUE=low"}}, "low": None})
    assert sent == ["create queue express", "create queue low", f'set queue express {TARGET} = "QUEUE=low"']


def test_a_host_takes_its_vnodes_offline_unless_one_has_a_state_of_its_own():
    nodes = {**one("n1", state="offline"), **one("n1[1]", state="free")}
    assert lines(server(O, node=HOST), nodes=nodes) == [f"set node {name} state += offline" for name in ("n1", "n1[0]")]


def test_a_node_that_is_opened_loses_its_note_which_is_named():
    planned = plan(
        server(T, node={"n1": {"state": "offline", "note": "NHC: disk full"}}), nodes=one("n1", state="free")
    )
    assert planned.lines == ['set node n1 note = ""', "set node n1 state -= offline"]
    assert "NHC: disk full" in planned.warnings


@pytest.mark.parametrize(("asked", "kept"), [(False, {}), (True, {"state": "offline", "note": "NHC: disk"})])
def test_an_adoption_leaves_out_what_others_set(asked, kept):
    node = {"n1": {"state": "offline", "note": "NHC: disk", "np": "8"}}
    adopted = export.variables(server(T, attributes={"auto_node_np": "True"}, node=node), Findings(), asked)
    assert adopted["pbsserver_nodes"] == {"n1": {"attributes": kept}}
