"""Refusals, kills, hangs, a dying server and full disks: the old state or the new one, and a true message."""

import itertools

import pytest

from tests.hosts.pbs import UPLOAD
from tests.integration.pbs.checks import EXECUTION, nodes, queues, refused, resources, server, succeeds, unchanged

pytestmark = [pytest.mark.hosts, pytest.mark.alike]

KINDS = ["node", "server", "queue", pytest.param("resource", marks=pytest.mark.openpbs_only)]
ONLY_NODES_ARE_QUICK = [
    "node",
    pytest.param("server", marks=pytest.mark.soak),
    pytest.param("queue", marks=pytest.mark.soak),
    pytest.param("resource", marks=[pytest.mark.soak, pytest.mark.openpbs_only]),
]
FIRED = f"{UPLOAD}.bin/fired"
# A qmgr that, once, passes on the first directives of a batch and then does something else. "rest" sends the others.
INTERRUPTED = f"""
case "$*" in *-c*|*--version*) exec $REAL "$@" ;; esac
batch=$(cat)
if [ -e {FIRED} ] || ! grep -qE '^(create|set|unset|delete) ' <<< "$batch"; then exec $REAL "$@" <<< "$batch"; fi
touch {FIRED}
options=("$@")
rest() {{ tail -n +$((COUNT + 1)) <<< "$batch" | $REAL "${{options[@]}}"; }}
"""
FIRST_PART = 'head -n $COUNT <<< "$batch" | $REAL "$@"\n'
REFUSAL = """{
    head -n $COUNT <<< "$batch"
    echo 'set queue nosuch Priority = 1'
    tail -n +$((COUNT + 1)) <<< "$batch"
} | $REAL "$@"
"""


def interrupted(pbs, call, count, script):
    name, arguments = call
    return name, {**arguments, "binpath": pbs.meddle(f"COUNT={count}{INTERRUPTED}{script}")}


def change_of(pbs, kind):
    """Set a server up, and return a call that creates, changes, unsets and deletes."""
    pbs.wipe()
    if kind == "server":
        pbs.qmgr('set server comment = "it\'s old", operators = "alice@*,bob@*", resources_max.mem = 1gb')
        return server({"comment": None, "operators": ["carol@*"], "resources_max.mem": None, "log_events": 255})
    if kind == "queue":
        pbs.qmgr('create queue a queue_type=e,kill_delay=5,acl_users="alice,bob",enabled=true,resources_max.mem=1gb')
        pbs.qmgr("create queue b,old queue_type=e,Priority=3,started=true")
        route = {"queue_type": "route", "route_destinations": "new", "kill_delay": None, "acl_users": "carol"}
        return queues({"a": route, "b": {"Priority": None, "enabled": True}, "new": EXECUTION, "old": None})
    if kind == "resource":
        pbs.qmgr("create resource one,old type=long,flag=h")
        return resources({"one": {"type": "long", "flag": "nh"}, "new": {"type": "size"}, "old": {"state": "absent"}})
    if pbs.torque:
        pbs.qmgr('create node n1,n2 np=4,properties="ib,big"', "set node n1 note = old")
        return nodes({"n1": {"np": 8, "properties": ["opa"], "note": None}, "n2": None, "n3": {"np": 2}})
    pbs.qmgr("create node n1,n2 resources_available.ncpus=4,comment=old")
    return nodes({"n1": {"resources_available.ncpus": 8, "comment": None, "state": "offline"}, "n2": None, "n3": {}})


def goal_of(pbs, kind):
    """The state that an undisturbed run reaches, and the number of its directives."""
    count = len(succeeds(pbs, change_of(pbs, kind))["directives"])
    return pbs.state(), count


def finishes(pbs, call, goal):
    succeeds(pbs, call)
    assert pbs.state() == goal
    unchanged(pbs, call)


@pytest.mark.parametrize("kind", KINDS)
def test_a_refusal_at_each_place_in_a_batch_leaves_the_state_as_it_was(pbs, kind):
    call = change_of(pbs, kind)
    for count in range(len(succeeds(pbs, call, check=True)["directives"]) + 1):
        assert refused(pbs, interrupted(pbs, call, count, REFUSAL), "Unknown queue")["rolled_back"]
    print(f"{pbs.flavor} {kind}: refused at {count + 1} places")


def test_a_node_that_does_not_resolve_leaves_the_state_as_it_was(pbs):
    name, arguments = change_of(pbs, "node")
    refused(pbs, (name, {"nodes": {**arguments["nodes"], "zz.invalid": {}}}), "zz.invalid")


def test_a_change_that_the_server_drops_in_silence_is_noticed_and_undone(pbs):
    call = interrupted(pbs, change_of(pbs, "queue"), 2, FIRST_PART)
    assert refused(pbs, call)["rolled_back"]


@pytest.mark.parametrize("kind", ONLY_NODES_ARE_QUICK)
def test_the_run_after_a_kill_at_each_step_finishes_the_job(pbs, kind):
    goal, _count = goal_of(pbs, kind)
    before, call = None, None
    for step in itertools.count(1):
        if pbs.state() != before:
            call, before = change_of(pbs, kind), pbs.state()
        if pbs.module(*call, kill_at=step):
            break
        if pbs.state() != before:
            finishes(pbs, call, goal)
    assert step > 2
    assert pbs.state() == goal
    print(f"{pbs.flavor} {kind}: killed at {step - 1} steps")


@pytest.mark.parametrize("kind", ONLY_NODES_ARE_QUICK)
def test_the_run_after_a_kill_in_mid_batch_finishes_the_job(pbs, kind):
    goal, directives = goal_of(pbs, kind)
    for count in range(1, directives):
        call = change_of(pbs, kind)
        assert pbs.module(*interrupted(pbs, call, count, FIRST_PART + "kill -KILL $PPID")) is None
        finishes(pbs, call, goal)
    print(f"{pbs.flavor} {kind}: killed at {count} places in a batch")


@pytest.mark.parametrize("properties", ["", pytest.param(",properties=ib", marks=pytest.mark.soak)])
def test_np_lasts_although_the_run_that_set_it_was_killed(torque, properties):
    call = nodes({"n1": {"np": 8}})
    for count in itertools.count(1):
        torque.wipe()
        torque.qmgr(f"create node n1 np=4{properties}")
        before = torque.state()["node"]["n1"]
        if count > len(succeeds(torque, call, check=True)["directives"]):
            break
        assert torque.module(*interrupted(torque, call, count, FIRST_PART + "kill -KILL $PPID")) is None
        succeeds(torque, call)
        torque.restart()
        assert torque.state()["node"]["n1"] == {**before, "np": "8"}, f"killed after {count} directives"


def test_a_server_that_dies_in_mid_batch(pbs):
    goal, _count = goal_of(pbs, "queue")
    call = change_of(pbs, "queue")
    result = pbs.module(*interrupted(pbs, call, 2, f"{FIRST_PART}kill -KILL {pbs.pid()}; sleep 0.2; rest"))
    assert (result["failed"], result["changed"], result["rolled_back"]) == (True, True, False)
    assert result["not_restored"]
    assert "server" in result["msg"]
    print(result["msg"])
    pbs.restart()
    finishes(pbs, call, goal)


def test_a_batch_that_hangs_is_ended_and_undone(pbs):
    call = interrupted(pbs, change_of(pbs, "queue"), 2, FIRST_PART + "sleep 600")
    assert refused(pbs, call, "qmgr did not finish", patience=5)["rolled_back"]


@pytest.mark.parametrize(("kind", "reader"), [("queue", "qstat"), ("node", "pbsnodes")])
def test_a_reader_that_hangs_or_fails_is_not_taken_for_an_empty_server(pbs, kind, reader):
    name, arguments = change_of(pbs, kind)
    for script, words in (("sleep 600", "did not finish"), ("echo out of memory >&2; exit 1", "out of memory")):
        binpath = pbs.meddle(f'[ "$1" != --version ] || exec $REAL "$@"\n{script}', reader)
        refused(pbs, (name, {**arguments, "binpath": binpath}), words, patience=2)


@pytest.mark.parametrize("kind", ONLY_NODES_ARE_QUICK)
def test_two_runs_at_once_take_turns(pbs, kind):
    goal, _count = goal_of(pbs, kind)
    call = change_of(pbs, kind)
    results = pbs.modules(call, call)
    assert sorted((result["failed"], result["changed"]) for result in results) == [(False, False), (False, True)]
    assert pbs.state() == goal


@pytest.mark.parametrize(("options", "cause"), [("ro", "Read-only"), ("nr_inodes=1", "No space")])
def test_a_run_directory_that_takes_no_file(pbs, options, cause):
    call = change_of(pbs, "queue")
    pbs.sh(f"mkdir -p /run/batchyard && mount -t tmpfs -o mode=700,{options} tmpfs /run/batchyard")
    try:
        refused(pbs, call, cause)
    finally:
        pbs.sh("umount /run/batchyard")
