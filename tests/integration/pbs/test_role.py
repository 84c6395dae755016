"""The pbsserver role, through the pbs playbook."""

import json
from pathlib import Path

import pytest

from tests.hosts.controller import playbook
from tests.integration.pbs.checks import EXECUTION

pytestmark = pytest.mark.hosts


def play(pbs, variables, *options, inventories=(), **settings):
    variables = {f"pbsserver_{name}": value for name, value in variables.items()}
    inventories = [pbs.inventory, *inventories]
    return playbook("batchyard.hpc.pbs", inventories, "--limit", pbs.name, *options, variables=variables, **settings)


def site(pbs):
    node = {"np": 8} if pbs.torque else {"resources_available.ngpus": 2, "queue": "new"}
    return {
        "resources": {} if pbs.torque else {"ngpus": {"type": "long", "flag": "nh"}},
        "attributes": {"default_queue": "new"},
        "queues": {"new": {"attributes": {**EXECUTION, "enabled": True}}},
        "nodes": {"n[1-2]": {"attributes": node}},
    }


@pytest.mark.alike
def test_replacing_the_default_queue_and_adding_a_node_is_previewed_and_needs_no_restart(pbs):
    """https://github.com/aws/aws-parallelcluster-node/pull/27"""
    pbs.qmgr("create queue old queue_type=e", "set server default_queue = old")
    pbs.qmgr("create node n1" if pbs.torque else "create node n1 queue=old")
    variables = {**site(pbs), "purge_queues": True}
    before, pid = pbs.state(), pbs.pid()
    assert play(pbs, variables, "--check", "--diff").changed
    assert pbs.state() == before
    assert play(pbs, variables).changed
    state = pbs.state()
    assert (list(state["queue"]), state["server"]["default_queue"]) == (["new"], "new")
    assert sorted(state["node"]) == ["n1", "n2"]
    assert pbs.pid() == pid


def test_a_fault_in_the_last_part_stops_the_first(torque):
    variables = {**site(torque), "env": {"TZ": "UTC"}, "nodes": {"n1": {"attributes": {"properties": "a:b"}}}}
    before = torque.state(), torque.read(f"{torque.spool}/pbs_environment")
    assert "a:b" in play(torque, variables, fails=True).output
    assert (torque.state(), torque.read(f"{torque.spool}/pbs_environment")) == before


ROLE = [{"hosts": "pbsserver", "gather_facts": False, "roles": ["batchyard.hpc.pbsserver"]}]


def role(pbs, variables, *options, **settings):
    variables = {f"pbsserver_{name}": value for name, value in variables.items()}
    return playbook(ROLE, [pbs.inventory], "--become", "--limit", pbs.name, *options, variables=variables, **settings)


@pytest.mark.alike
def test_the_role_by_itself_previews_with_no_warning_and_is_undone_as_a_whole(pbs):
    pbs.qmgr("create queue old queue_type=e,enabled=true", "set server default_queue = old")
    variables = {**site(pbs), "env": {"PATH": "/bin", "TZ": "UTC"}, "nodes": {"no-such-host": {}}}
    variables["queues"]["old"] = {"attributes": {"enabled": False}}
    before = pbs.state(), pbs.read(f"{pbs.spool}/pbs_environment")
    assert "WARNING" not in role(pbs, variables, "--check").output
    output = role(pbs, variables, fails=True).output
    assert ("Unknown node" in output, "earlier changes are undone" in output) == (True, True)
    assert (pbs.state(), pbs.read(f"{pbs.spool}/pbs_environment")) == before


@pytest.mark.soak
def test_a_hook_that_stops_qsub_takes_the_schedulers_settings_back_with_it(openpbs):
    openpbs.qmgr("create queue q queue_type=e,enabled=true", "set server default_queue = q")
    right = {
        "sched": {"preempt_order": "R"},
        "sched_config": {"by_queue": False},
        "hooks": {"h": {"events": "queuejob"}},
    }
    shown = "qmgr -c 'list sched default' | grep -v state; qmgr -c 'list hook'; cat /var/spool/pbs/sched_priv/*config"
    before = openpbs.sh(shown)
    wrong = {**right, "hooks": {"h": {"events": "queuejob", "content": "import no_such_module"}}}
    assert "filter hook 'h'" in role(openpbs, wrong, fails=True).output
    assert openpbs.sh(shown) == before
    assert (bool(role(openpbs, right).changed), role(openpbs, right).changed) == (True, 0)
    role(openpbs, {"sched": {"preempt_order": None}, "hooks": {"h": None}})


@pytest.mark.soak
def test_adoption(pbs):
    """What pbs_info returns applies with no change, and rebuilds the server from an empty one."""
    pbs.qmgr(
        'create queue batch queue_type=e,enabled=true,acl_users="bob,alice",resources_max.mem=4096mb,Priority=-5',
        'create queue feed queue_type=r,route_destinations="batch,far@n9",enabled=true',
        "create queue untyped",
        "set queue batch resources_default.nodes = 1:ppn=4",
        'set server default_queue = feed, comment = "it\'s # 1, really", managers = "alice@*", log_events = 255',
    )
    if pbs.torque:
        pbs.qmgr('create node n1,n2,n3,n5 np=8,properties="ib,big"', "create node n4 np=2,gpus=1,note=007")
    else:
        pbs.qmgr("create resource ngpus type=long,flag=nh", 'set queue batch max_run = "[u:PBS_GENERIC=5],[u:bob=9]"')
        pbs.qmgr("create node n1,n2,n3,n5 resources_available.ngpus=2", "create node n4 queue=batch,comment=007")
    by_hand = pbs.state()
    config = pbs.module("pbs_info", {"node_states": True})["config"]
    assert set(config["pbsserver_nodes"]) == {"n[1-3,5]", "n4"}
    variables = {name.removeprefix("pbsserver_"): value for name, value in config.items()}
    assert play(pbs, variables).changed == 0
    pbs.wipe()
    play(pbs, variables)
    assert pbs.state() == by_hand


def test_a_quattor_tree_applies_as_it_stands(torque):
    torque.qmgr("create queue stray queue_type=e", "create queue vo.example.org Priority=3", "create node n2")
    torque.qmgr("set server max_running = 5")
    tree = json.loads((Path(__file__).parent / "quattor.json").read_text())
    play(torque, {"quattor": tree})
    state = torque.state()
    assert state["queue"] == {
        "feed": {
            "queue_type": "Route",
            "route_destinations": "vo.example.org",
            "alt_router": "False",
            "enabled": "True",
        },
        "vo.example.org": {
            "queue_type": "Execution",
            "Priority": "3",
            "acl_groups": "atlas,cms",
            "resources_max.cput": "48:00:00",
        },
    }
    assert [state["server"].get(name) for name in ("comment", "operators", "max_running")] == [
        "main cluster",
        "alice@*",
        None,
    ]
    assert {name: node["np"] for name, node in state["node"].items()} == {"n1": "8", "n2": "1"}
    assert play(torque, {"quattor": tree}, "--check", "--diff").changed == 0


@pytest.mark.soak
def test_limit_and_a_switch_given_as_text_purge_nothing(torque):
    """https://github.com/NVIDIA/deepops/issues/307 and https://github.com/galaxyproject/ansible-galaxy/issues/230"""
    torque.qmgr("create queue stray queue_type=e", "create node n1,n2")
    others = {"pbsserver": {"hosts": {"n1": {"ansible_connection": "ssh", "ansible_ssh_executable": "/bin/false"}}}}
    variables = {**site(torque), "purge_nodes": True}
    play(torque, variables, "-e", "pbsserver_purge_queues=false", inventories=[others])
    state = torque.state()
    assert (sorted(state["queue"]), sorted(state["node"])) == (["new", "stray"], ["n1", "n2"])


@pytest.mark.soak
def test_1000_nodes_take_as_many_tasks_and_ssh_calls_as_one(torque):
    """https://github.com/ansible/ansible/issues/33259"""
    one, many = (play(torque, {"nodes": {names: {}}}, "--check") for names in ("n1", "n[1-1000]"))
    assert one.changed
    assert (one.recap, one.ssh_calls) == (many.recap, many.ssh_calls)


def test_check_mode_on_a_host_without_pbs(lab):
    """https://github.com/cloudalchemy/ansible-node-exporter/issues/222"""
    host = lab.boot("bare")
    before = host.snapshot("/etc", "/var/spool")
    variables = {"pbsserver_queues": {"batch": {"attributes": EXECUTION}}, "pbsserver_env": {"TZ": "UTC"}}
    run = playbook(
        "batchyard.hpc.pbs", [lab.inventory({"pbsserver": ["bare"]})], "--check", "--diff", variables=variables
    )
    assert run.changed
    assert host.snapshot("/etc", "/var/spool") == before
