import pytest

from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster.canaries import Choice, choose


def pending(state, room_in=0, fingerprint="a", **more):
    node = {"state": state, "detail": "no munge", "room_in": room_in, "wait": 120, "job": "needed", **more}
    return {"changes": ["differs"], "fingerprint": fingerprint, "node": node}


@pytest.mark.parametrize(
    ("worse", "better"),
    [
        (pending("busy"), pending("idle")),
        (pending("busy", 5), pending("busy")),
        (pending("busy", 100), pending("busy", 50)),
        (pending("busy", None), pending("busy", 120)),
        (pending("idle"), pending("busy", untried=True)),
        (pending("idle", reserved=True), pending("busy")),
        (pending("idle", job="useless"), pending("busy")),
        (pending("unknown"), pending("busy")),
    ],
)
def test_the_better_node_is_the_canary(worse, better):
    assert choose({"n1": worse, "n2": better}, False) == Choice(["n2"], ["n1"], [], [])


def test_room_that_may_not_come_is_waited_for_only_on_request():
    previews = {"n1": pending("busy", None), "n2": pending("busy", 900)}
    (fault,) = choose(previews, False).faults
    assert "n[1-2] change" in fault
    assert "900 seconds, on n2" in fault
    assert choose(previews, True) == Choice(["n2"], ["n1"], [], [])


def test_a_slurmd_that_cannot_be_asked_stops_a_set_with_no_other_canary():
    previews = {"n1": pending("unknown"), "n2": pending("unavailable"), "g1": pending("idle", fingerprint="b")}
    (fault,) = choose(previews, True).faults
    assert "On n1: no munge" in fault


def test_each_reason_for_no_job_is_noted_and_one_node_keeps_what_is_owed():
    states = ["no_slurmd", "unavailable", "no_controller", "no_controller"]
    choice = choose({f"n{number}": pending(state) for number, state in enumerate(states, 1)}, False)
    assert choice[:3] == (["n3"], ["n1", "n2", "n4"], [])
    assert [note.partition("scripts of ")[2] for note in choice.notes] == [
        "n1: slurmd does not run there",
        "n[3-4]: no controller answers, so that job is pending until a later run",
        "n2: they are drained, down or in no partition that is up",
    ]


@pytest.mark.parametrize(
    ("job", "state", "room_in", "canaries"),
    [
        ("useless", "idle", 0, []),
        ("optional", "idle", 0, ["n1"]),
        ("optional", "busy", 5, []),
        ("optional", "unknown", 0, []),
    ],
)
def test_a_path_that_slurm_conf_does_not_name_stops_nothing(job, state, room_in, canaries):
    choice = choose({"n1": pending(state, room_in, job=job, unnamed=["/new/*"])}, True)
    assert (choice.canaries, choice.faults) == (canaries, [])
    assert choice.notes == [
        *(["No job tries the scripts of n1: Slurm's commands fail there"] if state == "unknown" else []),
        "The loaded slurm.conf does not name /new/*, so no job has to try that first on n1",
    ]
