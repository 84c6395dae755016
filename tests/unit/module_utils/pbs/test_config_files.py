"""A MoM's config and sched_config, held to what the real daemons made of each line."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import mom_config, sched, sched_config
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.mom_daemon import _complaints
from tests.standins.pbs import schema
from tests.unit.module_utils.pbs.planning import O, T

SHIPPED = (
    '# the policy\nby_queue: True\tprime\nby_queue: True\tnon_prime\nresources: "ncpus, mem"\nfair_share: false\tALL\n'
)


def mom(flavor, text="", resources=None, **config):
    findings = Findings()
    wanted = mom_config.declare(config, resources, flavor, findings)
    return "\n".join(map(str, findings.faults)) or mom_config.render(text, wanted)


def scheduler(text=SHIPPED, joining=(), leaving=(), **config):
    findings = Findings()
    wanted = sched_config.declare(config, O, "config", findings)
    return "\n".join(map(str, findings.faults)) or sched_config.render(text, wanted, joining, leaving)


@pytest.mark.parametrize("flavor", [T, O])
def test_each_line_that_a_real_mom_took_is_written_as_it_was_tried(flavor):
    tried = schema.verdicts(flavor, "mom_config")
    assert {line.split()[0] for line in tried} >= set(mom_config.FORMS[flavor])
    for line in (line for line, logged in tried.items() if not logged):
        assert mom(flavor, **dict([line.split(" ", 1)])) == f"{line}\n"


def test_torques_complaint_counts_only_against_a_line_of_ours():
    logged = [schema.verdicts(T, "mom_config")["$nosuch 1"]]
    assert (_complaints(logged, {"$nosuch"}), _complaints(logged, {"$usecp"})) == (logged, [])


@pytest.mark.parametrize(
    ("flavor", "config", "said"),
    [
        (O, {"loglevel": 3}, "only Torque's has"),
        (T, {"usecpp": "*:/a /a"}, "did you mean usecp"),
        (T, {"loglevel": "loud"}, "a whole number"),
        (T, {"loglevel": [1, 2]}, "one value"),
        (O, {"usecp": "/home /home"}, "HOST:DIRECTORY"),
        (O, {"usecp": [{"head": "/home /home"}]}, "put quotes"),
        (T, {"usecp": f"*:/{'a' * 110} /a"}, "over 118"),
        (T, {"node_check_script": "/a#b"}, "comment"),
        (T, {"job_output_file_umask": 0o27}, "in quotes"),
        (O, {"restrict_user": "perhaps"}, "true or false"),
    ],
)
def test_a_moms_faulty_setting(flavor, config, said):
    assert said in mom(flavor, **config)


def test_a_moms_other_lines_and_those_that_mean_the_same_stay():
    text = "# ours\n$IgnMem  1\n$usecp a:/a /a\n$loglevel 3 # loud\n$usecp b:/b /b\n$timeout 5\narch x86\n"
    assert mom(T, text, ignmem="Yes", LogLevel="3") == text
    made = mom(T, text, {"arch": "arm"}, **{"$usecp": "c:/c /c\r\nd:/d /d\r\n", "timeout": None, "igncput": False})
    assert made == "# ours\n$IgnMem  1\n$usecp c:/c /c\n$usecp d:/d /d\n$loglevel 3 # loud\narch arm\n$igncput false\n"


@pytest.mark.parametrize(
    ("flavor", "before", "after", "keys"),
    [
        (O, "$usecp a:/a /a\n", "$usecp a:/a /a\n$usecp b:/b /b\n", []),
        (O, "$usecp a:/a /a\n", "$usecp b:/b /b\n", ["$usecp"]),
        (T, "$usecp a:/a /a\n", "", []),
        (O, "$prologalarm 5\n", "$prologalarm 9\n", []),
        (O, "$prologalarm 5\n", "", ["$prologalarm"]),
        (O, "", "$momname a\n", ["$momname"]),
    ],
)
def test_what_a_hup_does_not_bring(flavor, before, after, keys):
    assert mom_config.needing_restart(flavor, before, after) == keys


def test_a_moms_export_applies_with_no_change():
    text, findings = (
        "$usecp *:/a /a\n$logevent 0x1ff\n$ignmem on\n$timeout 5\n$loglevel loud\nsize[fs=/a] 1\n",
        Findings(),
    )
    options = mom_config.exported(text, T, findings)
    assert options["config"] == {"usecp": ["*:/a /a"], "logevent": "0x1ff", "ignmem": True, "timeout": 5}
    assert (mom(T, text, options["resources"], **options["config"]), len(findings.warnings)) == (text, 2)


def test_each_line_that_the_real_scheduler_took_is_written_and_no_other():
    for line, logged in schema.verdicts(O, "sched_config").items():
        is_written = scheduler("", **dict([line.split(": ", 1)])) == f"{line}\n"
        assert is_written == (not logged or "does not exist" in logged), line


def test_the_schedulers_complaint_counts_only_against_a_new_line():
    logged = [schema.verdicts(O, "sched_config")["nosuch: 1"].replace("line N", "line 1")]
    found = [sched._complaints(logged, ["", "nosuch: 1"], new) for new in (["nosuch: 1"], [])]
    assert found == [["'nosuch: 1': Unknown config parameter"], []]


@pytest.mark.parametrize("no", [False, "no", "No", "off", "False all", 0])
def test_any_no_is_written_as_the_one_that_the_scheduler_knows(no):
    assert scheduler(fair_share=no) == SHIPPED
    assert scheduler("fair_share: no\n", fair_share=no) == "fair_share: false\n"


def test_resources_join_and_leave_their_line():
    assert scheduler(joining=["mem"]) == SHIPPED
    assert 'resources: "ncpus, ngpus"\n' in scheduler(joining=["ngpus"], leaving=["mem"])
    assert 'resources: "host, ngpus"\n' in scheduler(joining=["ngpus"], resources="host")


def test_the_schedulers_export_rebuilds_the_file_from_the_shipped_one():
    text = 'by_queue: False prime\nresources: "ncpus, ngpus"\njob_sort_key: "mem LOW" ALL\nprime_spill: 1:00:00\n'
    config = sched_config.exported(text, SHIPPED, Findings())
    assert scheduler(text, **config) == text
    assert sched_config.exported(scheduler(**config), text, Findings()) == {}
