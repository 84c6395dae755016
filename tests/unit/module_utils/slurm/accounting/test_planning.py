import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting import controller, export, script
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting.guards import Job
from tests.unit.module_utils.slurm.accounting.planning import NEW, OLD, plan, state

TREE = {"top": {"accounts": {"mid": {"users": ["bo"], "accounts": {"low": {"users": ["ana"]}}}}}, "other": None}


def chain(depth):
    return {f"a{depth}": {"accounts": chain(depth - 1)} if depth > 1 else {}}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"accounts": {"a": {"MaxJob": 1}}}, "accounts.a.MaxJob: is no key of this account (did you mean MaxJobs?)"),
        ({"accounts": {"a": {"GrpCPUs": 1}}}, "write GrpTRES: {cpu: N}"),
        ({"accounts": {"a": {"share": 1, "Fairshare": 2}}}, "Fairshare is given twice"),
        ({"accounts": {"a": {"users": {"u": {"AdminLevel": "Admin"}}}}}, "belongs to the person"),
        ({"accounts": {"a": {"users": [False]}}}, "YAML made False of it"),
        ({"accounts": {"n[1-2]": {}}}, "no comma, bracket"),
        ({"accounts": {"A": {}, "b": {"accounts": ["a"]}}}, "account a is also declared at accounts.A"),
        ({"accounts": {"a": {"Parent": "b"}, "b": {"Parent": "a"}}}, "leads into a loop, among a, b"),
        ({"accounts": {"physics": {}, "a": {"Parent": "fysics"}}}, "no account fysics (did you mean physics?)"),
        ({"accounts": {"a": {"QOS": ["+normal", "x"]}}}, "one sign before each name"),
        ({"accounts": {"a": {"QOS": []}}}, "cannot store an empty list"),
        ({"accounts": {"a": {"QOS": "+norma"}}}, "the QOS norma does not exist (did you mean normal?)"),
        ({"qos": ["x"], "accounts": {"a": {"DefaultQOS": "x"}}}, "DefaultQOS x is not among its QOS (normal)"),
        ({"accounts": {"a": {"Coordinators": "ana"}}}, "the user ana does not exist"),
        ({"accounts": {"a": {"users": ["josé", "jose"]}}}, "ignores accents"),
        ({"qos": {"a": {"Preempt": "b"}, "b": {"Preempt": "a"}, "c": {"Preempt": "a"}}}, "a loop, among a, b"),
        ({"users": {"ana": {"AdminLevel": "Operator"}}}, "users.ana: is in no account"),
        ({"root": {"QOS": None}}, "root has nothing to inherit"),
        ({"purge": ["accounts"]}, "would remove all accounts"),
        ({"purge": ["user"]}, "did you mean users?"),
        ({"accounts": chain(51)}, "nested over 50 deep"),
        ({"accounts": {f"a{n}": {"Parent": f"a{n - 1}" if n else None} for n in range(51)}}, "over 50 deep"),
    ],
)
def test_faults(options, words):
    [fault] = plan(**options).faults
    assert words in fault


def test_the_greatest_depth_is_allowed():
    assert len(plan(accounts=chain(50)).commands) == 50


def test_too_much_is_refused():
    assert "over 200,000 associations" in plan(accounts={"a": {"users": ["u"] * 200_001}}).faults[0]


def test_names_with_the_same_values_share_a_command_and_a_default_account_comes_first():
    accounts = {"a": {"users": "Ana, bo\r\ncyrus"}, "b": {"user_defaults": {"MaxJobs": 5}, "users": ["bo"]}}
    assert plan(accounts=accounts, users={"bo": {"DefaultAccount": "b"}}).commands == [
        "add account name=a,b cluster=lab Parent=root",
        "add user name=ana,cyrus cluster=lab account=a",
        "add user name=bo cluster=lab account=b MaxJobs=5",
        "add user name=bo cluster=lab account=a",
    ]


def test_a_purge_of_users_spares_the_accounts_that_are_not_declared():
    planned = plan(state(accounts=TREE), accounts={"mid": {}}, purge="users")
    assert planned.commands == ["delete user where name=bo"]


def test_a_purge_of_accounts_spares_those_above_a_declared_one():
    planned = plan(state(accounts=TREE), accounts={"low": {}}, purge="accounts")
    assert planned.commands == ["delete account where name=other cluster=lab", "delete account where name=other"]


def test_a_lock_out_is_only_a_warning_while_nothing_is_enforced():
    options = {"state": state(accounts=TREE), "accounts": {"low": {"state": "absent"}}}
    assert "would leave ana with no account" in plan(**options).faults[0]
    assert "would leave ana with no account" in plan(enforced=False, **options).warnings[0]


def test_a_running_job_keeps_its_qos_but_a_waiting_one_needs_it():
    held = state(qos=["x"], root={"QOS": "normal,x"}, accounts=TREE)
    jobs = [Job("1", "ana", "low", ["main"], "x", False), Job("2", "ana", "low", ["main"], "x", True)]
    [fault] = plan(held, jobs=jobs, accounts={"top": {"QOS": "-x"}}).faults
    assert fault.startswith("accounts.top: user ana in low would lose the QOS x, in which jobs wait (job 2)")


def test_a_move_takes_the_accounts_below_one_by_one_only_where_slurm_would_leave_them_behind():
    def moves(scope):
        commands = plan(state(accounts=TREE), scope, accounts={"mid": {"Parent": "other"}}).commands
        return [tuple(word.partition("=")[2] for word in each.split()[3::3]) for each in commands]

    assert moves(OLD) == [("mid", "other")]
    assert moves(NEW) == [("low", "other"), ("mid", "other"), ("low", "mid")]


def test_an_older_slurm_gets_the_run_minutes_for_accounts_apart_from_those_for_users():
    held = state(qos={"q": {"MaxTRESRunMinsPU": "cpu=4", "MaxTRESRunMinsPA": "node=1"}})
    _marking, setting = plan(held, OLD, qos={"q": {"MaxTRESRunMinsPA": None}}).commands
    assert setting.endswith("set MaxTRESRunMinsPU=cpu=4,pages=-1 MaxTRESRunMinsPA=cpu=-1,pages=-1")
    assert len(plan(held, NEW, qos={"q": {"MaxTRESRunMinsPA": None}}).commands) == 1


def test_an_account_is_not_dropped_where_slurm_would_mistake_another_path_for_its_own():
    command = (*script.DELETE_ACCOUNT, "name=a_b,gpu,a.b,plain")
    assert script.sparing(command, "/a-b/\n/x/0-ana/gpu/\n")[-1] == "name=a.b,plain"


@pytest.mark.parametrize(
    ("accounts", "missed"),
    [
        ({"top": {"MaxJobs": 1}}, True),
        ({"low": {"Parent": "other"}}, True),
        ({"low": {"MaxJobs": 1}}, False),
        ({"top": {"GrpJobs": 1, "Description": "x", "users": ["new"]}}, False),
    ],
)
def test_which_changes_need_a_reconfigure(accounts, missed):
    held = state(accounts=TREE)
    assert controller.would_miss(held.objects, plan(held, accounts=accounts).state.objects) == missed


def test_an_export_is_as_short_as_it_can_be():
    options = {
        "qos": {"normal": {"GrpTRES": {"mem": "1.50G"}}},
        "root": {"QOS": ["normal"]},
        "accounts": {"a": {"users": ["ana"], "accounts": {"b": {"users": {"ana": {"Partition": "gpu"}}}}}},
        "users": {"ana": {"DefaultAccount": "b"}},
    }
    assert export.options(state(**options)) == options


@pytest.mark.parametrize("waits", [True, False])
def test_a_qos_does_not_go_while_it_has_jobs(waits):
    options = {"state": state(qos=["x"], accounts=TREE), "qos": {"x": {"state": "absent"}}}
    assert plan(jobs=[Job("1", "ana", "low", ["main"], "normal", waits)], **options).faults == []
    [fault] = plan(jobs=[Job("2", "ana", "low", ["main"], "x", waits)], **options).faults
    assert "x would go, but has jobs (job 2)" in fault
