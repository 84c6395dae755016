"""slurm_node_state on a real controller."""

import itertools

import pytest

from tests.hosts.host import wait_for
from tests.hosts.slurm import boot_cluster, node_states

pytestmark = pytest.mark.hosts

#: Nodes with no slurmd behind them, which Slurm never marks down by itself. x5 is in no partition.
SPARE = """SlurmdTimeout=0
NodeName=x[1-5] NodeAddr=127.0.1.[1-5] CPUs=1
PartitionName=spare Nodes=x[1-4] Hidden=YES
"""


@pytest.fixture(scope="module")
def controller(lab):
    head, (node,) = boot_cluster(lab)
    conf = head.read("/etc/slurm/slurm.conf").replace("Nodes=ALL", "Nodes=n1") + SPARE
    for host, daemon in ((head, "slurmctld"), (node, "slurmd")):
        host.write("/etc/slurm/slurm.conf", conf)
        host.sh(f"systemctl restart {daemon}")
    wait_for(lambda: node_states(head).get("n1") == "idle", "n1 to register again")
    return head


@pytest.fixture
def head(controller):
    controller.sh("scontrol update nodename=ALL state=resume || true")
    assert reasons(controller) == {}
    return controller


def reasons(head):
    """``{node: (flags, reason)}`` for the nodes that are out of service, by another command than the module's."""
    rows = [line.split("|", 2) for line in head.sh("sinfo -haN -O 'NodeList:|,StateComplete:|,Reason:'").splitlines()]
    out = {name: ({"down", "drain", "fail"} & set(state.split("+")), reason) for name, state, reason in rows}
    return {name: ("+".join(sorted(flags)), reason) for name, (flags, reason) in out.items() if flags}


def drain(head, name, reason="bad disk", **options):
    return head.module("slurm_node_state", {"name": name, "state": "drain", "reason": reason}, **options)


def resume(head, name, **options):
    return head.module("slurm_node_state", {"name": name, "state": "resume"}, **options)


def meddling(head, script):
    """The environment in which scontrol is the given shell text."""
    head.write("/opt/meddle/scontrol", f"#!/bin/bash\n{script}\n", mode="755")
    return {"PATH": "/opt/meddle:/usr/bin:/bin"}


def test_ranges_are_previewed_drained_and_resumed_once(head):
    preview = drain(head, "x[1,3]\r\n\r\nx4 x1", check=True, diff=True)
    assert preview["changes"] == ["x[1,3-4]: in service becomes drain (bad disk)"]
    assert (preview["diff"][0]["after"], reasons(head)) == ("drain (bad disk)\n", {})
    assert drain(head, "x[1,3]\r\n\r\nx4 x1")["nodes"] == "x[1,3-4]"
    assert reasons(head) == dict.fromkeys(["x1", "x3", "x4"], ("drain", "bad disk"))
    assert not drain(head, ["x1", "x[3-4]"])["changed"]
    assert resume(head, "x[1-3]")["nodes"] == "x[1,3]"
    assert not resume(head, "x[1-3]")["changed"]
    assert reasons(head) == {"x4": ("drain", "bad disk")}


def test_a_node_in_no_partition_is_known(head):
    assert drain(head, "x5")["changed"]
    assert "DRAIN" in head.sh("scontrol show node x5")


@pytest.mark.parametrize(
    "reason",
    ['"fan" said "no"', "it's; $(x) `y` {{ z }} \\n %s", "State=IDLE a=b [me@noon]", "Lüfter 故障", "x" * 1000],
)
def test_a_reason_stays_text(head, reason):
    assert drain(head, "x1", reason)["changed"]
    assert reasons(head) == {"x1": ("drain", reason)}
    assert not drain(head, "x1", reason)["changed"]


def test_an_unknown_node_stops_all(head):
    result = drain(head, "x1,xx2,x[7-9],ALL")
    assert [fault["message"] for fault in result["faults"]] == [
        "the cluster has no node ALL",
        "the cluster has no node x[7-9]",
        "the cluster has no node xx2 (did you mean x2?)",
    ]
    assert reasons(head) == {}


def test_a_running_job_goes_on(head):
    job = head.sh("sbatch --parsable -o /dev/null --wrap 'sleep 300'")
    wait_for(lambda: head.sh(f"squeue -h -j {job} -o %T") == "RUNNING", "the job to start")
    assert drain(head, "n1,x1")["busy"] == "n1"
    assert head.sh(f"squeue -h -j {job} -o %T; scancel {job}") == "RUNNING"


def put_out_of_service(head):
    for name, state in (("x1", "drain"), ("x2", "fail"), ("x3", "down")):
        head.run(["scontrol", "update", f"nodename={name}", f"state={state}", f"reason=was {state}"])
    return reasons(head)


def test_nodes_that_are_down_or_failing_are_drained_and_resumed(head):
    put_out_of_service(head)
    assert drain(head, "x[2-3]")["nodes"] == "x[2-3]"
    assert reasons(head)["x3"] == ("down+drain", "bad disk")
    put_out_of_service(head)
    assert resume(head, "x[1-4]")["nodes"] == "x[1-3]"
    assert reasons(head) == {}


@pytest.mark.parametrize(("action", "word"), [(drain, "bad disk"), (resume, "state=resume")])
def test_a_change_that_fails_part_of_the_way_is_undone(head, action, word):
    before = put_out_of_service(head)
    env = meddling(
        head, f'/usr/bin/scontrol "$@" 2>/dev/null; if [[ "$*" = *"{word}"* ]]; then echo lost >&2; exit 1; fi'
    )
    result = action(head, "x[1-4]", env=env)
    assert (result["failed"], result["rolled_back"], result["changed"]) == (True, True, False), result["msg"]
    assert "scontrol failed: lost" in result["msg"]
    assert reasons(head) == before


def test_a_change_that_does_not_read_back_is_undone(head):
    result = drain(head, "x[1-2]", env=meddling(head, r'exec /usr/bin/scontrol "${@/x\[1-2\]/x1}"'))
    assert "x2 is in service, not drain (bad disk)" in result["msg"]
    assert (result["rolled_back"], reasons(head)) == (True, {})


def test_a_controller_that_dies_leaves_an_honest_report(head):
    script = '[ -e /run/gone ] && { echo no controller >&2; exit 1; }; [ "$1" = update ] && touch /run/gone\n'
    result = drain(head, "x1", env=meddling(head, script + 'exec /usr/bin/scontrol "$@"'))
    assert (result["changed"], result["rolled_back"]) == (True, False)
    assert result["not_restored"] == ["Could not undo 'drain x1': scontrol failed: no controller"]


def test_a_killed_run_is_finished_by_the_next(head):
    for point in itertools.count(1):
        put_out_of_service(head)
        finished = resume(head, "x[1-3]", kill_at=point)
        assert not resume(head, "x[1-3]")["failed"]
        assert reasons(head) == {}
        if finished:
            break
    assert point > 3


def test_a_missing_configuration_is_named_at_once(head):
    arguments = {"name": "x1", "state": "resume", "conf": "/etc/other.conf"}
    assert head.module("slurm_node_state", arguments)["msg"] == "cannot read the nodes: /etc/other.conf is not there"
