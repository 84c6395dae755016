"""Values as users type them, and each one that Slurm would silently take for another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting import datatypes, listing, table
from tests.unit.module_utils.slurm.accounting.planning import plan, state


def sent(key, value, held=None):
    planned = plan(state(qos={"q": {key: held}}), qos={"q": {key: value}})
    return planned.faults[0] if planned.faults else "".join(planned.commands).partition(" set ")[2]


@pytest.mark.parametrize(
    ("key", "value", "words"),
    [
        ("GrpJobs", "007", "GrpJobs=7"),
        ("maxjobs", " 0 ", "MaxJobsPerUser=0"),
        ("MaxWall", "90", "MaxWall=01:30:00"),
        ("MaxWall", "90:30", "MaxWall=01:31:00"),
        ("MaxWall", "2-3:4", "MaxWall=2-03:04:00"),
        ("PreemptExemptTime", "1:30", "PreemptExemptTime=00:01:30"),
        ("GraceTime", "00:01:30", "GraceTime=90"),
        ("UsageFactor", "0.1", "UsageFactor=0.100000"),
        ("GrpTRES", "mem=1.5G", "GrpTRES=mem=1536"),
        ("GrpTRES", "MEM=2048K, cpu=2k\r\n", "GrpTRES=cpu=2048,mem=2"),
        ("GrpTRES", {"fs/disk": "2G", "gres/gpu:a100": 0}, "GrpTRES=fs/disk=2147483648,gres/gpu:a100=0"),
        ("MaxTRESRunMinsPerUser", ["cpu=1"], "MaxTRESRunMinsPU=cpu=1"),
        ("Flags", "nodecay,DENYONLIMIT", "Flags=DenyOnLimit,NoDecay"),
        ("Description", 'It\'s "Ü"\n', "Description=it`s `Ü`"),
    ],
)
def test_what_is_sent(key, value, words):
    assert sent(key, value) == words


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("GrpJobs", each) for each in ("1k", 1.5, "10x", 4294967296, "", True, -2)),
        ("Priority", 4000000000),
        *(("MaxWall", each) for each in (172800, "1h", "")),
        *(("GrpTRES", each) for each in ("cpu=abc", "cpu=1.5", "cpu=1-0", "mem=512K", "cpu", "cpu=1,CPU=2", 16)),
        ("Flags", "NoDecay,bogus"),
        *(("PreemptMode", each) for each in ("off", False, "cancel,requeue")),
        ("UsageFactor", "nan"),
        ("Preempt", [7]),
    ],
)
def test_what_slurm_would_take_for_something_else_is_refused(key, value):
    assert sent(key, value).startswith(f"qos.q.{key}: ")


def test_a_share_is_a_whole_number():
    assert plan(accounts={"a": {"Fairshare": 1.5}}).faults[0].startswith("accounts.a.Fairshare: expected a whole")


@pytest.mark.parametrize(
    ("key", "held", "value", "words"),
    [
        ("GrpJobs", 5, "unlimited", "GrpJobs=-1"),
        ("GrpTRES", "cpu=1,mem=2G", "cpu=2", "GrpTRES=cpu=2,mem=-1"),
        ("GrpTRES", "cpu=1,node=2", None, "GrpTRES=cpu=-1,node=-1"),
        ("Flags", "NoDecay", [], "Flags=-1"),
        ("Preempt", "normal", None, "Preempt="),
        ("PreemptMode", "cancel", None, "PreemptMode=cluster"),
        ("Description", "x", None, "Description=q"),
        ("UsageFactor", None, 1, ""),
        ("GrpTRES", "mem=1T", "mem=1049088", ""),
    ],
)
def test_unsetting(key, held, value, words):
    assert sent(key, value, held) == words


@given(st.integers(0, 2**40))
def test_memory_reads_back_as_itself_under_a_terabyte_and_then_stays(number):
    text = f"mem={number * 512}"
    echoed = datatypes.TRES.echo(text)
    assert echoed == text or number >= 2048
    assert datatypes.TRES.parse(datatypes.TRES.export(text)) == text


@given(st.lists(st.tuples(*[st.text("a1|\n", max_size=4)] * 2), max_size=3))
def test_a_list_is_read_whatever_its_texts_hold(texts):
    asked = listing.Listing(["qos"], "ID", ["Name"], [table.KEYS["QOS"][key] for key in ("Description", "GrpJobs")])
    assert asked.arguments()[-1] == "format=ID,Name,ID%2,Description,ID%4,GrpJobs"
    printed = "".join(f"{n}|{name}|{n}|{text}|{n}|5\n" for n, (name, text) in enumerate(texts, 20))
    assert [(names[1], values.get("Description", "")) for names, values in asked.rows(printed)] == texts


def test_a_list_that_cannot_be_read_is_no_empty_one():
    with pytest.raises(HpcError, match="cannot read this line"):
        list(listing.Listing(["qos"], "ID", ["Name"], []).rows("1|a|1\nerror\n"))
