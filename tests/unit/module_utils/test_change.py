import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.change import ApplyFailed, Plan, Step, apply
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.runtime import Marker


@pytest.fixture
def log():
    return []


@pytest.fixture
def step(log):
    def action(name, fails):
        def run():
            log.append(name)
            if fails:
                raise HpcError(f"{name} broke")

        return run

    return lambda name, fails=False, undo_fails=False: Step(name, action(name, fails), action(f"un{name}", undo_fails))


def plan_of(steps=(), recovery=(), final=()):
    plan = Plan()
    plan.steps, plan.recovery, plan.final = list(steps), list(recovery), list(final)
    return plan


def test_steps_run_in_order_and_what_cannot_be_undone_last(step, log):
    assert apply(plan_of([step("a"), step("b")], [step("recover")], [step("z")]))
    assert log == ["a", "b", "z"]


def test_a_failure_undoes_in_reverse_then_recovers(step, log):
    with pytest.raises(ApplyFailed, match="Could not b: b broke") as caught:
        apply(plan_of([step("a"), step("b", fails=True), step("c")], [step("recover")], [step("z")]))
    assert log == ["a", "b", "unb", "una", "recover"]
    assert caught.value.left == []


def test_a_failed_undo_is_named_and_the_rest_is_still_undone(step, log):
    with pytest.raises(ApplyFailed, match="The undo was incomplete") as caught:
        apply(plan_of([step("a"), step("b", undo_fails=True), step("c", fails=True)]))
    assert log[-1] == "una"
    assert caught.value.left == ["Could not undo 'b': unb broke"]


def test_a_bug_in_a_step_is_undone_too(step, log):
    with pytest.raises(ApplyFailed, match="ZeroDivisionError"):
        apply(plan_of([step("a"), Step("divide", lambda: 1 / 0)]))
    assert log == ["a", "una"]


def test_a_failed_final_step_keeps_the_change_and_names_what_is_left(step, log):
    with pytest.raises(ApplyFailed) as caught:
        apply(plan_of([step("a")], final=[step("y", fails=True), step("z")]))
    assert log == ["a", "y"]
    assert caught.value.left == ["still to do: y", "still to do: z"]


def test_a_step_that_found_nothing_to_do_is_no_change():
    assert not apply(plan_of(final=[Step("tidy", lambda: False)]))


def test_each_difference_gets_a_phrase():
    plan = Plan()
    for name, before, after in (("a", "", "x"), ("b", "x", ""), ("c", "x", "y"), ("d", "x", "x")):
        plan.show(name, before, after)
    assert plan.changes == ["a is missing", "b is not wanted", "c differs"]


def test_pending_work_is_marked_before_the_first_step_and_until_it_is_done():
    marker, seen = Marker("work"), []
    plan = plan_of([Step("write", lambda: seen.append(marker.is_set()))])
    plan.owe(marker, Step("restart", lambda: seen.append(marker.is_set())))
    apply(plan)
    assert (seen, marker.is_set()) == ([True, True], False)


@pytest.mark.parametrize(
    ("was_set", "failing", "taken_back", "stays"),
    [
        (False, "write", False, False),
        (True, "write", False, True),
        (False, "work", True, False),
        (False, "later", True, False),
        (True, "later", True, True),
        (False, "work unwork", True, True),
        (False, "work back", True, True),
    ],
)
def test_after_a_failure_work_stays_pending_unless_all_is_as_before(step, log, was_set, failing, taken_back, stays):
    marker, fails = Marker("work"), failing.split()
    if was_set:
        marker.set()
    plan = plan_of([step("write", "write" in fails)])
    plan.owe(marker, step("work", "work" in fails, "unwork" in fails), step("back", "back" in fails))
    plan.steps.append(step("later", "later" in fails))
    with pytest.raises(ApplyFailed):
        apply(plan)
    assert ("back" in log, marker.is_set()) == (taken_back, stays)


def test_dropping_a_marker_is_no_change():
    plan = Plan()
    Marker("work").set()
    plan.forget(Marker("work"))
    assert (plan.changed, apply(plan), Marker("work").is_set()) == (False, False, False)
