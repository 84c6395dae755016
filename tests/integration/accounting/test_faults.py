"""A failure, a lie or a SIGKILL at each command in turn, in a change that takes every kind of command."""

import itertools

import pytest

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

ALL = ["limits", "coordinators", "admins", "users", "accounts", "qos"]
BEFORE = {
    "qos": {"gpu": {"GrpTRES": "mem=1536M"}, "old": {}},
    "accounts": {
        "science": {
            "accounts": {
                "vision": {
                    "QOS": "+gpu,+old",
                    "DefaultQOS": "gpu",
                    "Coordinators": "ana",
                    "users": {"ana": {"Partition": "gpu,main"}, "bo": {"DefaultQOS": "gpu"}},
                    "accounts": {"lab": {"users": ["cyrus"]}},
                }
            }
        },
        "gone": {"users": ["dee"]},
    },
}
#: It says nothing of bo's DefaultQOS or of lab, which both take a detour.
AFTER = {
    "qos": {"gpu": {"GrpTRES": "cpu=4", "Preempt": "low"}, "low": {}, "old": {"state": "absent"}},
    "accounts": {
        "new": {"users": ["eli"]},
        "vision": {
            "Parent": "new",
            "QOS": "+gpu",
            "Coordinators": "eli",
            "users": {"ana": {"Partition": "gpu", "state": "absent"}},
        },
        "gone": {"state": "absent", "users": ["dee"]},
    },
    "users": {"bo": {"AdminLevel": "Operator"}},
}


@pytest.fixture(scope="module")
def change(booted):
    """The rows before and after, the commands between them, and how many of those can be undone."""
    booted.apply(**BEFORE)
    before, undoable = booted.rows(), booted.run({**AFTER, "delete": False}, check=True)["commands"]
    commands = booted.apply(**AFTER)["sent"]
    return before, booted.rows(), commands, len(undoable)


def reset(database, before):
    if database.rows() != before:
        result = database.run({**BEFORE, "purge": ALL})
        assert not result["failed"], result["msg"]
    assert database.rows() == before


def finish(database, after):
    result = database.run(AFTER)
    assert not result["failed"], result["msg"]
    assert database.rows() == after
    assert not database.host.sh("ls /var/lib/batchyard")


def test_a_failure_at_each_command(booted, change):
    before, after, commands, undoable = change
    for number, how in zip(range(1, len(commands) + 1), itertools.cycle(["fail", "fail", "lie"])):
        reset(booted, before)
        result = booted.run(AFTER, number, how)
        print(number, how, commands[number - 1], result.get("msg"))
        if not result["failed"]:  # Another way led there, or only an account's name is still listed.
            assert {ref: values for ref, values in booted.rows().items() if ref != ("account", "gone")} == after
        elif result["rolled_back"]:
            assert booted.rows() == before
        else:
            assert number > undoable or "The undo was incomplete" in result["msg"]
            assert "Afterwards" in result["msg"]
            assert {ref for ref in before if ref in after} <= booted.rows().keys()
            assert result["not_restored"]
            finish(booted, after)
    reset(booted, before)
    finish(booted, after)


def test_a_kill_after_each_command(booted, change):
    before, after, commands, _undoable = change
    # An account whose association has gone counts as absent, though its name is still listed.
    for number in (
        number for number, each in enumerate(commands, 1) if each != "delete account where name=gone cluster=lab"
    ):
        reset(booted, before)
        assert booted.run(AFTER, number, "kill") is None
        finish(booted, after)


def test_when_slurmdbd_goes_what_is_in_doubt_is_named(booted, change):
    before, after, _commands, _undoable = change
    reset(booted, before)
    result = booted.run(AFTER, 3, "outage")
    booted.host.sh("systemctl start slurmdbd; until sacctmgr -n list cluster; do sleep 0.2; done")
    assert "These may have their old or their new values: QOS gpu, QOS low" in result["not_restored"][0]
    booted.wait_for_controller()
    finish(booted, after)
