"""Carrying out a change, and taking it back, on a database that knows how to change and delete a QOS."""

import copy
from types import SimpleNamespace

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import change
from ansible_collections.batchyard.hpc.plugins.module_utils.commands import Output
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings, HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting import declaration, planner
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting.model import Ref, State
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting.table import QOS
from tests.unit.module_utils.slurm.accounting.planning import OLD, state

IDLE_CONTROLLER = SimpleNamespace(
    settings=dict, jobs=list, partition_lines=list, is_enforcing=bool, starts_enforcing=bool
)


class Sacctmgr:
    def __init__(self, **options):
        self.objects = copy.deepcopy(state(**options).objects)
        #: The QOS for which it refuses every command.
        self.refused = ""

    def state(self, _scope):
        return State(copy.deepcopy(self.objects), {}, {})

    def run(self, command):
        given = dict(word.split("=", 1) for word in command if "=" in word)
        names = given.pop("name").split(",")
        if self.refused in names:
            return Output(1, "", "Lock wait timeout exceeded")
        for ref in (Ref(QOS, name) for name in names):
            if command[0] == "delete":
                del self.objects[ref]
            else:
                self.objects[ref].update(given)
        return Output(0, "", "")

    def priorities(self):
        return {
            ref.name: int(each["Priority"])
            for ref, each in self.objects.items()
            if ref.kind == QOS and "Priority" in each
        }


@pytest.fixture
def database(monkeypatch):
    client = Sacctmgr(qos={"a": {"Priority": 1}, "b": {"Priority": 2}})
    monkeypatch.setattr(
        planner, "read", lambda *_: planner.Database(client, OLD, client.state(OLD), IDLE_CONTROLLER, True)
    )
    return client


def planned(**options):
    defaults = {name: spec.get("default") for name, spec in declaration.ARGUMENTS.items()}
    return planner.plan({**defaults, **options}, Findings())


def test_nothing_is_deleted_before_the_change_is_proven(database):
    qos = {"a": {"Priority": 10}, "b": {"state": "absent"}}
    change.apply(planned(qos=qos, delete=False))
    assert database.priorities() == {"a": 10, "b": 2}
    change.apply(planned(qos=qos))
    assert (database.priorities(), planned(qos=qos).changed) == ({"a": 10}, False)


@pytest.mark.parametrize(("refused", "left"), [("a", {"a": 10, "b": 2}), ("b", {"a": 1, "b": 20})])
def test_an_undo_that_is_refused_one_object_puts_back_the_others_and_names_that_one(database, refused, left):
    def fail():
        database.refused = refused
        raise HpcError("slurmctld does not answer")

    plan = planned(qos={"a": {"Priority": 10}, "b": {"Priority": 20}})
    plan.steps.append(change.Step("reconfigure Slurm", fail))
    with pytest.raises(change.ApplyFailed, match=f"{refused} has Priority={left[refused]}, not"):
        change.apply(plan)
    assert database.priorities() == left
