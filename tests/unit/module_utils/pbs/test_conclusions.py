"""What a change and a campaign conclude from PBS's answers."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.campaign import Job
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import aftermath, maintenance, moms, submit_host, trial

ACCEPTED = trial.Outcome("", trial.WAITED, "alice")
BY_RULE = trial.Outcome("", trial.TURNED_AWAY, "alice", "Job exceeds queue resource limits")
BY_FILTER = trial.Outcome("", trial.TURNED_AWAY, "alice", "Your job has been administratively rejected")
HOLD = "batchyard:kernel:"
OURS = {"state": "offline", "comment": f"{HOLD}waiting"}
THEIRS = {"state": "offline", "comment": "new fan"}
FREE = {"state": "free"}


@pytest.mark.parametrize(
    ("before", "after", "is_blamed"),
    [
        (ACCEPTED, BY_RULE, True),
        (BY_RULE, BY_FILTER, True),
        (None, BY_FILTER, True),
        (None, ACCEPTED._replace(result=trial.FAILED), True),
        (None, BY_RULE, False),
        (BY_FILTER, BY_RULE, False),
        (BY_FILTER, BY_FILTER, False),
        (BY_FILTER, ACCEPTED, False),
    ],
)
def test_a_submit_host_is_not_blamed_for_the_sites_own_rules(before, after, is_blamed):
    assert submit_host.is_blamed(before, after) == is_blamed


@pytest.mark.parametrize(
    ("statuses", "output", "words", "has_started"),
    [
        ([], "", "its output did not come back", True),
        (["-3", "0"], "", "its output did not come back", True),
        (["-2"], "", "it ended with the status -2, as a prologue", False),
        (["1"], "a\nb\nc\nd\n", "it ended with the status 1; b; c; d", False),
    ],
)
def test_a_failed_job_is_explained_by_its_own_last_status(statuses, output, words, has_started):
    log = [*(f"Job;7.head;Exit_status={each}" for each in statuses), "Job;8.head;Exit_status=9"]
    said = trial.why_failed("7.head", log, output)
    assert said.startswith(words)
    assert trial.Outcome("n1", trial.FAILED, "alice", said).has_started == has_started


@pytest.mark.parametrize(
    ("events", "log", "by_hooks"),
    [
        ("511", "Node;n2.example.org;attributes set: state + offline at request of root@head", ["n1", "n3"]),
        ("3", "Job;7.head;Job Queued", ["n1"]),
        ("511", "", ["n1"]),
    ],
)
def test_a_node_is_a_hooks_if_its_note_says_so_or_no_operator_has_asked(events, log, by_hooks):
    notes = {"n1": "offlined by hook 'check'", "n2": "", "n2[0]": "", "n3": ""}
    offline = {name: {"Mom": f"{name[:2]}.example.org", "comment": note} for name, note in notes.items()}
    assert list(aftermath.by_hooks(offline, {"log_events": events}, log)) == by_hooks


@pytest.mark.parametrize(
    ("vnodes", "closed", "reason", "unfit"),
    [
        ([OURS, OURS], True, OURS["comment"], ""),
        ([OURS, FREE], False, OURS["comment"], ""),
        ([OURS, THEIRS], True, "new fan", ""),
        ([FREE, THEIRS], True, "new fan", ""),
        ([{"state": "down"}], False, "", "is down"),
        ([{**OURS, "state": "down,offline"}], True, OURS["comment"], ""),
    ],
)
def test_a_host_is_a_campaigns_only_with_all_its_vnodes(vnodes, closed, reason, unfit):
    mom = moms.Mom("n1", {f"n1[{number}]": each for number, each in enumerate(vnodes)}, HOLD)
    node = maintenance.node_of(mom, [], "openpbs", "", is_server=False)
    assert (node.closed, node.reason, node.unfit) == (closed, reason, unfit)


@pytest.mark.parametrize(("flavor", "must_stay_open"), [("openpbs", True), ("torque", False)])
def test_a_suspended_job_keeps_a_node_busy_and_on_openpbs_open(flavor, must_stay_open):
    node = maintenance.node_of(moms.Mom("n1", {"n1": FREE}), [Job("7", None, True)], flavor, "", is_server=False)
    assert (node.busy, node.must_stay_open) == (True, must_stay_open)
