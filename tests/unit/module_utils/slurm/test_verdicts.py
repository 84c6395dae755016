"""What a change and a campaign conclude from Slurm's answers."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import maintenance
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting import guards, joining
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster import proof, state, trial
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.node_state import OUT_OF_SERVICE, Closure, NodeState


def node(flags="IDLE", reason="", **fields):
    flags = frozenset(flags.split("+"))
    return NodeState(Closure(flags & OUT_OF_SERVICE, reason), flags, {"Partitions": "main", **fields})


@pytest.mark.parametrize(
    ("status", "reason", "waited", "has_room", "result"),
    [
        ("PENDING", "None", 1, False, None),
        ("PENDING", "Priority", 15, True, None),
        ("PENDING", "Priority", 16, True, trial.WAITED),
        ("PENDING", "Resources", 1, False, trial.WAITED),
        ("PENDING", "PartitionTimeLimit", 1, True, trial.TURNED_AWAY),
        ("PENDING", "launch_failed_requeued_held", 1, True, trial.FAILED),
        ("RUNNING", "Prolog", 120, False, None),
        ("COMPLETING", "None", 121, True, trial.FAILED),
        ("COMPLETED", "None", 121, True, trial.RAN),
        ("NODE_FAIL", "None", 1, True, trial.FAILED),
    ],
)
def test_when_a_trial_job_is_over(status, reason, waited, has_room, result):
    ended = trial.verdict({"JobState": status, "Reason": reason, "ExitCode": "0:0"}, waited, has_room, 15, 120)
    assert (ended and ended[0]) == result


def test_a_trial_that_waits_beside_free_cpus_is_not_said_to_lack_room():
    job = {"JobState": "PENDING", "Reason": "Priority"}
    words = [trial.verdict(job, 16, has_room, 15, 120)[1] for has_room in (True, False)]
    assert words == ["it was still pending after 15 seconds (Priority)", ""]


def test_only_an_operators_plain_down_needs_a_drain_to_hold():
    nodes = {
        "n1": node("DOWN", "new fan"),
        "n2": node("DOWN+DRAIN", "new fan"),
        "n3": node("DOWN", "Not responding"),
        "n4": node("DOWN+POWERED_DOWN", "new fan"),
        "n5": node("DOWN"),
    }
    assert proof.set_down(nodes) == {"n1": "new fan"}


def test_a_lost_job_counts_if_it_is_new_and_all_its_nodes_were_in_service():
    request = {"failed_jobs": ["1"], "watch": ["n1", "n2", "n3"], "busy": "n[1,3,9]"}
    lost = proof.lost_jobs(request, {"1": "n1", "2": "n[1-2]", "3": "n[1,9]"}, {"n1", "n2", "n9"})
    assert [name or words for name, words in lost] == ["job 2 has ended as NODE_FAIL", "n1"]


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("n1", node("MIXED", Partitions="closed,main"), ""),
        ("head", node(), "is a controller's own node"),
        ("n1", node(NodeHostName="head"), "is a controller's own node"),
        ("n1", node("IDLE+CLOUD"), "is a cloud node"),
        ("n1", node("IDLE+REBOOT_ISSUED"), "is powered down"),
        ("sleeper", node(), "is under power saving"),
        ("n1", node(NodeHostName="n2"), "shares its host"),
        ("n1", node(Partitions="closed"), "is in no partition that is up"),
    ],
)
def test_the_nodes_that_no_campaign_may_close(name, given, cause):
    partitions = {"main": {"State": "UP"}, "closed": {"State": "DOWN"}}
    cluster = state.Cluster("head", {name: given, "n2": node()}, partitions, 6818)
    why = maintenance.unfit(cluster, {"head"}, {"sleeper"})[name]
    assert why.startswith(cause) if cause else not why


def test_a_waiting_job_needs_its_own_account_or_else_any():
    asked = [("alice", "physics"), ("alice", ""), ("alice", "biology"), ("bob", "")]
    jobs = [guards.Job(str(number), *each, ["main"], "normal", True) for number, each in enumerate(asked)]
    assert [job.id for job in joining.without_association(jobs, "|biology\nalice|physics\n")] == ["2", "3"]


def test_a_requeued_trial_is_no_users_job():
    listing = "7     1     batchyard-trial     \n8     2     my job     \n9     0     wrap     \n"
    assert proof.users_restarts(listing) == {"8": "2"}
