import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import hooks
from tests.unit.module_utils.pbs.planning import O

SCRIPT = "import pbs\n"
QUEUEJOB = {**hooks.NEW, "event": "queuejob", "content": SCRIPT}
PATHS = {"content": "/h.py", "config": "/h.json"}


def planned(live, **declared):
    findings = Findings()
    wanted = hooks.declare(declared, O, "hooks", findings)
    after = {**live, **{name: hooks.outcome(live.get(name), each) for name, each in wanted.items()}}
    hooks.check(live, {name: hook for name, hook in after.items() if hook}, wanted, findings)
    return after, "\n".join(map(str, findings.faults)), "\n".join(map(str, findings.warnings))


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"event": "queuejob"}, "did you mean events"),
        ({"events": "quejob"}, "did you mean queuejob"),
        ({"order": 1001}, "hooks.h.order: expected 1 to 1000"),
        ({"alarm": "soon"}, "a whole number"),
        ({"config": '{"a": }'}, "no valid JSON"),
        ({"events": "runjob", "fail_action": "offline_vnodes"}, "needs one of the events execjob_begin"),
        ({"events": "runjob", "freq": 5}, "needs one of the events periodic"),
        ({"events": "queuejob"}, "give each its own order"),
    ],
)
def test_refused(entry, said):
    assert said in planned({"other": QUEUEJOB}, h=entry)[1]


def test_a_tie_that_is_stated_only_warns_so_that_an_adopted_site_can_be_rebuilt():
    _, faults, warnings = planned({}, a=hooks.exported(QUEUEJOB), b=hooks.exported(QUEUEJOB))
    assert (faults, "either may run first" in warnings) == ("", True)


def test_what_means_the_same_is_no_change():
    live = {"h": {**QUEUEJOB, "event": "queuejob,runjob", "content": "import pbs\r\n", "config": '{"b":1,"a":2}'}}
    entry = {
        "events": "RunJob, queuejob",
        "content": SCRIPT,
        "config": {"a": 2, "b": 1},
        "enabled": "yes",
        "order": "1",
    }
    assert planned(live, h=entry) == (live, "", "")


def test_a_new_hook_runs_only_once_it_is_whole():
    after = planned({}, h={"events": ["execjob_begin"], "content": SCRIPT, "fail_action": "offline_vnodes"})[0]
    assert hooks.directives("h", None, after["h"], PATHS) == [
        "create hook h enabled = false",
        "import hook h application/x-python default /h.py",
        'set hook h event = "execjob_begin"',
        'set hook h fail_action = "offline_vnodes"',
        'set hook h enabled = "true"',
    ]


def test_what_only_the_former_events_allowed_goes_with_them():
    live = {"h": {**QUEUEJOB, "event": "execjob_prologue", "user": "pbsuser"}}
    assert planned(live, h={"events": "queuejob"}) == ({"h": QUEUEJOB}, "", "")


def test_a_periodic_hook_is_disabled_while_its_events_change():
    sent = hooks.directives("h", {**QUEUEJOB, "event": "periodic"}, QUEUEJOB, PATHS)
    assert sent == ["set hook h enabled = false", 'set hook h event = "queuejob"', 'set hook h enabled = "true"']
