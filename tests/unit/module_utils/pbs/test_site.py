from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.filter.pbs_quattor import pbs_quattor
from ansible_collections.batchyard.hpc.plugins.module_utils import hostlist
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import export, names, site, table
from tests.unit.module_utils.pbs.planning import EXECUTION, O, T, lines, one, plan, server
from tools import pbs_attributes

ROOT = Path(__file__).parents[4]
TREE = {
    "active": True,
    "dependencies": {"pre": ["spma"]},
    "server": {"manualconfig": False, "attlist": {"comment": '\\"a, b\\"', "resources_default": '"nodes=1,mem=1gb"'}},
    "queue": {
        "manualconfig": "false",
        "queuelist": {"vo.example.org": {"manualconfig": True, "attlist": {"disallowed": "batch"}}},
    },
    "node": {"manualconfig": True, "nodelist": {"n1": {"manualconfig": True, "attlist": {"properties": "ib"}}}},
}


def validate(flavor="auto", **variables):
    findings = Findings()
    comparison = site.validate({f"pbsserver_{name}": value for name, value in variables.items()}, findings, flavor)
    return findings, comparison.schema.flavor


def stages(state, **variables):
    planned = plan(state, **variables)
    assert not planned.faults
    return site.stages(planned.comparison.schema, planned.comparison.changes)


def test_the_example_inventory_is_valid():
    findings = Findings()
    site.validate(yaml.safe_load((ROOT / "playbooks/inventory/group_vars/pbsserver.yml").read_text()), findings)
    assert (findings.faults, findings.warnings) == ([], [])


def test_the_attribute_page_is_current():
    assert pbs_attributes.PAGE.read_text() == pbs_attributes.render(), "run `make docs`"


def test_with_no_host_the_flavour_that_fits_is_taken_unless_one_is_stated():
    findings, flavor = validate(nodes=one("n1", comment="x"))
    assert (findings.faults, flavor) == ([], O)
    assert validate(T, nodes=one("n1", comment="x"))[0].faults


def test_with_no_host_an_undeclared_queue_may_exist_unless_it_would_be_purged():
    declared = {"attributes": {"default_queue": "workq"}, "queues": {"q": None}}
    findings = validate(O, **declared)[0]
    assert findings.warnings
    assert not findings.faults
    assert validate(O, purge_queues=True, **declared)[0].faults


def test_the_default_queue_is_replaced_before_the_old_one_goes():
    state = server(O, attributes={"default_queue": "old", "max_running": "3"}, queue={"old": EXECUTION})
    variables = {"attributes": {"default_queue": "q", "max_running": None}, "queues": one("q", max_run="u:a=1")}
    found = stages(state, purge_queues=True, **variables)
    assert list(found) == ["server_before_queues", "queues", "server", "absent_queues"]
    assert found["server_before_queues"] == [{"attribute": "max_running", "value": ""}]
    assert found["absent_queues"] == {"old": {"state": "absent"}}


def test_attributes_that_name_nodes_follow_the_nodes():
    found = stages(T, attributes={"node_submit_exceptions": "n1"}, nodes=one("n[1-1000]", np=2))
    assert list(found) == ["nodes", "server_after_nodes"]
    assert list(found["nodes"]) == ["n[1-1000]"]


def test_the_role_runs_the_stages_in_their_order():
    tasks = yaml.safe_load((ROOT / "roles/pbsserver/tasks/apply.yml").read_text())[0]["block"]
    assert [task["when"].split()[0].partition(".")[2] for task in tasks] == list(site.STAGES)


def test_a_quattor_profile_is_taken_as_it_stands():
    state = server(T, attributes={"kill_delay": "1"}, queue={"old": {}}, node={"n1": {"properties": "local"}, "n2": {}})
    expected = [
        "unset server kill_delay",
        "create queue vo.example.org disallowed_types = batch",
        'set server comment = "a, b", resources_default.nodes = 1, resources_default.mem = 1gb',
        'set node n1 properties = "local,ib"',
    ]
    sent = lines(state, quattor={"software": {"components": {"pbsserver": TREE}}})
    assert (sent[:4], sent[-1]) == (expected, "delete queue old")
    assert lines(state, **{name.removeprefix("pbsserver_"): value for name, value in pbs_quattor(TREE).items()}) == sent


@pytest.mark.parametrize("quote", ["'", '"', '\\"'])
def test_a_quattor_value_loses_the_quotes_that_were_meant_for_qmgr(quote):
    tree = {"server": {"attlist": {"acl_roots": f"{quote}a,b{quote}"}}}
    assert lines(T, quattor=tree) == ['set server acl_roots = "a,b"']


def test_a_purge_that_is_switched_off_by_text_does_not_run_for_a_quattor_tree():
    assert "one or the other" in plan(T, quattor=TREE, purge_queues="false").faults
    assert lines(T, quattor=TREE, purge_queues=False, purge_nodes="no")


def test_a_fault_in_a_quattor_tree_is_placed_in_the_tree():
    tree = {"queue": {"queuelist": {"q": {"attlist": {"Priority": "x"}}}}}
    assert plan(T, quattor=tree).faults.startswith("pbsserver_quattor.queue.queuelist.q.attlist.Priority: ")
    assert "one or the other" in plan(T, quattor=tree, queues={"r": None}).faults


def test_exported_variables_apply_unchanged_and_rebuild():
    def node(name):
        return {"Mom": name, "Port": "15002", "state": "free", "resources_available.ngpus": "2", "sharing": "x"}

    state = server(
        O,
        attributes={"log_events": "511", "total_jobs": "3", "default_queue": "q"},
        resource={"ngpus": {"type": "long"}},
        queue={"q": {**EXECUTION, "max_run": "[u:a=1]"}, "R7": EXECUTION},
        node={name: node(name) for name in ("n01.org", "n02.org")},
    )
    config = {name.removeprefix("pbsserver_"): value for name, value in export.variables(state, Findings()).items()}
    assert config["nodes"] == one("n[01-02].org", resources_available__ngpus=2)
    assert lines(state, purge_queues=True, purge_nodes=True, purge_attributes=True, **config) == []
    assert lines(O, **config) == [
        "create resource ngpus type = long",
        'create queue q queue_type = Execution, max_run = "[u:a=1]"',
        "set server default_queue = q",
        "create node n01.org resources_available.ngpus = 2",
        "create node n02.org resources_available.ngpus = 2",
    ]


def test_a_value_outside_its_range_is_exported_so_that_it_rebuilds():
    state = server(T, attributes={"tcp_timeout": "0"}, queue={"q": {"Priority": "-5"}})
    config = {name.removeprefix("pbsserver_"): value for name, value in export.variables(state, Findings()).items()}
    assert lines(state, **config) == []
    expected = ['create queue q Priority = "-5"', "set server tcp_timeout = 0"]
    assert lines(T, **config) == expected
    found = stages(T, **config)
    assert lines(T, queues=found["queues"], extended_att=found["server"]) == expected


@given(st.sets(st.from_regex(r"[ab][0-9]{0,3}(\[[0-9]\])?(\.x[0-9]?)?", fullmatch=True), max_size=20))
def test_ranges_expand_to_the_names_that_they_came_from(nodes):
    assert sorted(name for item in hostlist.full_ranges(nodes) for name in names.expand(item)) == sorted(nodes)


WORDS = st.sampled_from(
    [
        *("attributes", "extended_att", "state", "attribute", "operator", "value", "+=", "type", "q", "n[1-2]", ""),
        *(
            "server",
            "queue",
            "attlist",
            "queuelist",
            "resources_max",
            "max_run",
            "np",
            "properties",
            "queue_type",
            "mem",
        ),
    ]
)
DATA = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS | st.integers(), inner, max_size=3),
)


@pytest.mark.parametrize("variable", ["attributes", "extended_att", "queues", "nodes", "resources", "quattor", "env"])
@given(flavor=st.sampled_from(list(table.TITLES)), data=DATA)
def test_any_data_gives_faults_with_a_place_and_never_a_traceback(variable, flavor, data):
    assert all(fault.place.startswith("pbsserver_") for fault in validate(flavor, **{variable: data})[0].faults)
