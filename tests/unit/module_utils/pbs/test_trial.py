import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import moms, trial
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.trial import (
    FAILED,
    FORCED,
    RAN,
    TURNED_AWAY,
    WAITED,
    Outcome,
)


@pytest.mark.parametrize(
    ("before", "after", "changed", "is_blamed"),
    [
        ({"n1": RAN}, FAILED, [], True),
        ({"n1": RAN}, FORCED, [], False),
        ({"n1": WAITED}, TURNED_AWAY, [], True),
        ({"n1": TURNED_AWAY}, TURNED_AWAY, ["n1"], False),
        ({"n1": FAILED, "n2": RAN}, FAILED, ["n1"], False),
        ({"n2": FAILED, "n3": RAN}, FAILED, [], True),
        ({"n2": FAILED}, FAILED, ["n1"], False),
        ({}, FAILED, [], False),
        ({}, FAILED, ["n1"], True),
    ],
)
def test_only_what_the_change_has_broken_counts(before, after, changed, is_blamed):
    earlier = [Outcome(node, result, "alice") for node, result in before.items()]
    assert bool(trial.blamed(earlier, [Outcome("n1", after, "alice")], changed)) == is_blamed


def test_one_mom_of_each_kind_is_tried_and_a_hosts_vnodes_are_one_mom():
    def node(mom, state="free", cpus="4", **more):
        return {"Mom": f"{mom}.example.org", "state": state, "resources_available.ncpus": cpus, **more}

    known = moms.of(
        {
            "a": node("a", "job-busy"),
            "b": node("b", "offline", comment="fan"),
            "c": node("c", "offline", comment=f"{moms.HELD} old"),
            "d": node("d", cpus="0"),
            "d[0]": node("d", "offline", "8"),
            "d[1]": node("d", cpus="8"),
        }
    )
    assert trial.sample(known.values()) == ["c", "d"]
    assert [(mom.out, mom.room) for mom in known.values()] == [("", ""), ("offline (fan)", ""), ("", "c"), ("", "d[1]")]


def test_a_job_that_no_longer_starts_counts_even_where_its_output_never_came_back():
    lost, ended = (Outcome("n1", trial.FAILED, "alice", words) for words in (trial._NO_OUTPUT, "status -2"))
    assert (trial.blamed([lost], [lost]), trial.blamed([lost], [ended])) == ([], [ended])
