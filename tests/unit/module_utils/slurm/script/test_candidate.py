import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import processes, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import candidate

MIXED = {"CPUAlloc": "2", "CPUEfctv": "4", "CPUTot": "4", "RealMemory": "1000", "AllocMem": "500", "State": "MIXED"}


@pytest.mark.parametrize(
    ("record", "partition", "room"),
    [
        ({}, {}, (0, 256)),
        ({"AllocMem": "0"}, {}, (0, 0)),
        ({"AllocMem": "850"}, {}, (0, 150)),
        ({"MemSpecLimit": "450"}, {}, (60, 0)),
        ({"CPUEfctv": "2"}, {}, (60, 0)),
        ({"CPUAlloc": "4"}, {"OverSubscribe": "FORCE:2"}, (0, 256)),
        ({"State": "MIXED+COMPLETING"}, {}, (60, 0)),
        ({"Owner": "alice(1000)"}, {}, (900, 0)),
        ({}, {"OverSubscribe": "EXCLUSIVE"}, (900, 0)),
    ],
)
def test_room_takes_a_cpu_and_some_memory_on_a_node_that_may_be_shared(record, partition, room):
    assert candidate.judge_room({**MIXED, **record}, partition, [900, 60]) == room


def test_time_left(monkeypatch):
    monkeypatch.setattr(programs, "ask", lambda *_, conf: "R 1-02:03:04\nR 0:00\nR UNLIMITED\nCG 9:00\nR INVALID\n")
    assert candidate.time_left(candidate.Candidate("n1", "busy")) == [93784, 1, None, 1, 1]


@pytest.mark.parametrize(
    ("words", "variable", "conf"),
    [
        ("-D -s", "A=1", None),
        ("-D --conf-server head", "SLURM_CONF=/a", candidate.FETCHED),
        ("--conf-server=head:6817", "A=1", candidate.FETCHED),
        ("-f /b -N n1", "SLURM_CONF=/a", "/b"),
        ("-Dvf /b", "A=1", "/b"),
        ("-Nf1", "A=1", None),
        ("-f/b", "A=1", "/b"),
        ("-Z --conf Feature=a", "SLURM_CONF=/a", "/a"),
    ],
)
def test_the_file_that_slurmd_reads(tmp_path, monkeypatch, words, variable, conf):
    (tmp_path / "7").mkdir()
    (tmp_path / "7/cmdline").write_text(f"slurmd {words} ".replace(" ", "\0"))
    (tmp_path / "7/environ").write_text(f"{variable}\0")
    monkeypatch.setattr(processes, "PROC", str(tmp_path))
    monkeypatch.setattr(processes, "daemons", lambda: [f"{tmp_path}/7"])
    assert candidate.conf_of_slurmd() == conf


@pytest.mark.parametrize(
    ("listing", "state", "partition"),
    [
        ("gpu|up|idle|none\nmain*|up|idle|none\n", "idle", "main"),
        ("gpu|up|mixed-|none\nmain*|down|mixed-|none\n", "busy", "gpu"),
        ("main*|up|maint|none\n", "idle", "main"),
        ("main*|up|allocated$|none\n", "busy", "main"),
        ("main*|up|idle*|none\n", "unavailable", "main"),
        ("main*|up|idle~|none\n", "unavailable", "main"),
        ("main*|up|drained|a|b\n", "unavailable", "main"),
        ("main*|inact|idle|none\n", "unavailable", ""),
        ("", "unavailable", ""),
    ],
)
def test_the_nodes_state_and_the_canarys_partition(listing, state, partition):
    node = candidate.parse_node("n1", listing)
    assert (node.state, node.partition) == (state, partition)


@pytest.mark.parametrize(
    ("rows", "seconds", "state"),
    [
        (["up|idle*", "up|idle*", "up|idle"], 60, "idle"),
        (["up|mixed*", "up|mixed"], 60, "busy"),
        (["up|idle*", "up|down*"], 60, "unavailable"),
        (["up|idle*", "up|idle*", "up|idle"], 0, "unavailable"),
        (["up|drained*", "up|idle"], 60, "unavailable"),
        (["down|idle*", "up|idle"], 60, "unavailable"),
    ],
)
def test_only_a_node_that_is_merely_silent_is_waited_for(monkeypatch, rows, seconds, state):
    nodes = [candidate.parse_node("n1", f"main*|{row}|none") for row in rows]
    monkeypatch.setattr(candidate, "this_node", lambda _untried: nodes.pop(0) if nodes[1:] else nodes[0])
    monkeypatch.setattr(candidate.runtime.time, "sleep", lambda _: None)
    assert candidate.once_called(False, seconds).state == state
