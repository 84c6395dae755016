"""What would lock users out or strand their jobs, on a controller that enforces accounting."""

import pytest

from tests.hosts.host import wait_for
from tests.integration.accounting import rows

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

TREE = {"science": {"accounts": {"physics": {"accounts": {"astro": {"users": ["ana"]}}}}}}


def test_the_controller_enforces_a_change_far_above_a_user_and_a_closed_partition_stays_closed(database):
    database.apply(qos=["long"], accounts=TREE)
    database.host.sh("scontrol update partitionname=gpu state=drain")
    assert not database.can_submit("ana", "--qos=long")
    result = database.apply(accounts={"science": {"QOS": "+long"}})
    assert result["reconfigured"] == database.is_new
    assert database.can_submit("ana", "--qos=long")
    database.apply(root={"MaxSubmitJobs": 0})
    assert "AssocMaxSubmitJobLimit" in database.submit("ana")
    database.apply(root={"MaxSubmitJobs": None})
    assert database.can_submit("ana")
    assert database.host.sh("sinfo -h -p gpu -o %a; scontrol update partitionname=gpu state=up") == "drain"


def test_after_a_move_the_former_parent_can_go_and_the_controller_follows(database):
    database.apply(qos={"normal": {"Flags": "DenyOnLimit"}}, accounts={**TREE, "new": {"MaxWall": 30}})
    database.apply(accounts={"physics": {"Parent": "new"}, "science": {"state": "absent"}})
    assert ("account", "science") not in database.rows()
    assert "AssocMaxWall" in database.submit("ana", "--time=31")
    database.apply(accounts={"astro": {"MaxWall": 40}})
    assert isinstance(database.submit("ana", "--time=31"), int)


def test_an_account_takes_nothing_along_whose_name_or_partition_is_like_its_own(database):
    database.apply(accounts={"a_b": {}, "gpu": {}, "a-b": {"users": {"ana": {}, "bo": {"Partition": "gpu"}}}})
    kept = {ref: values for ref, values in database.rows().items() if ref[0] != "account" or ref[1] == "a-b"}
    gone = {name: {"state": "absent"} for name in ("a_b", "gpu")}
    assert not database.run({"accounts": gone})["failed"]
    database.assert_unchanged(accounts=gone)
    assert kept.items() <= database.rows().items()


def test_only_partition_associations_are_meant(database):
    database.apply(accounts={"a": {"users": ["ana"]}})
    result = database.apply(accounts={"a": {"users": {"ana": {"Partition": "gpu"}}}}, purge=["users"])
    assert result["warnings"] == ["accounts: from now on ana can submit only to the partitions named"]
    assert (database.can_submit("ana", "-p gpu"), database.can_submit("ana")) == (True, False)


@pytest.mark.parametrize(("names", "words"), [(["x", "y"], "it has no DefaultQOS"), (["-normal"], "it has no QOS")])
def test_a_list_that_fails_a_plain_sbatch_is_refused_unless_forced(database, names, words):
    database.apply(qos=["x", "y"], accounts={"a": {"QOS": "x", "users": ["bo"]}, "b": {"users": ["ana"]}})
    assert database.can_submit("bo")
    assert f"accounts.b: for user ana in b, sbatch would fail: {words}" in database.refusal(
        accounts={"b": {"QOS": names}}
    )
    database.apply(accounts={"b": {"QOS": names}}, force=True)
    assert not database.can_submit("ana")


def test_a_user_unknown_to_the_host_or_with_capitals_is_a_warning(database):
    database.host.sh("useradd --badname Upper 2>/dev/null || true")
    unknown, capitals = sorted(database.apply(accounts={"a": {"users": ["ghost", "Upper", "ana"]}})["warnings"])[::-1]
    assert "this host has no user ghost." in unknown
    assert "Upper cannot submit" in capitals


def test_a_limit_of_0_is_meant(database):
    database.apply(accounts={"a": {"users": ["ana"]}})
    assert database.apply(accounts={"a": {"users": {"ana": {"MaxSubmitJobs": 0}}}})["warnings"] == []
    assert "AssocMaxSubmitJobLimit" in database.submit("ana")


def test_nothing_is_taken_from_under_a_job(database):
    database.apply(qos=["long"], accounts={"a": {"QOS": "+long", "users": ["ana"]}, "b": {"users": ["ana"]}})
    job = database.submit("ana", "--hold --qos=long")
    for declared, words in (
        ({"accounts": {"a": {"QOS": None}}}, "user ana in a would lose the QOS long, in which jobs wait"),
        ({"qos": {"long": {"state": "absent"}}}, "QOS long would go, but has jobs"),
        ({"accounts": {"a": {"state": "absent"}}}, "user ana in a would go, but has jobs"),
    ):
        assert f"{words} (job {job})" in database.refusal(**declared)
    database.apply(accounts={"b": {"state": "absent"}})


def test_root_and_normal_are_kept(database):
    assert "cannot be absent" in database.refusal(users={"root": {"state": "absent"}})
    assert "expected Administrator" in database.refusal(users={"root": {"AdminLevel": None}})
    other = {"qos": {"normal": {"state": "absent"}, "x": {}}, "root": {"QOS": "x"}}
    assert "is the QOS of each job that has no other" in database.refusal(**other)
    database.apply(qos=["x"], accounts=["a"], purge=["limits", "admins", "users", "accounts", "qos"])
    assert database.empty.items() < database.rows().items()


def test_a_partitions_qos_stays(database):
    database.apply(qos=["cap"])
    database.host.sh("sed 's/^PartitionName=gpu/& QOS=Cap/' /etc/slurm/slurm.conf > /root/slurm.conf")
    words = database.refusal(qos={"cap": {"state": "absent"}}, path="/root/slurm.conf", force=True)
    assert "is the QOS of the partition gpu" in words


def test_no_subtree_and_no_last_account_goes_in_passing(database):
    database.apply(accounts=TREE)
    assert "would take physics with it" in database.refusal(accounts={"science": {"state": "absent"}}, force=True)
    assert "would leave ana with no account" in database.refusal(accounts={"astro": {"state": "absent"}})
    database.apply(accounts={"science": {**TREE["science"], "state": "absent"}})
    assert database.rows() == database.empty


def test_a_reconfigure_does_not_drop_the_jobs_of_a_partition_made_by_hand(database):
    database.apply(accounts=TREE)
    database.host.sh("scontrol create partitionname=own nodes=ALL")
    job = database.submit("ana", "--hold -p own")
    result = database.run({"accounts": {"science": {"MaxJobs": 5}}})
    assert result["failed"] == database.is_new
    assert database.host.sh("squeue -h -o %i; scancel -p own") == str(job)
    wait_for(lambda: database.host.run("scontrol delete partitionname=own", check=False).returncode == 0, "the job")


def test_users_follow_their_unix_group(database):
    database.host.sh("groupadd chem; usermod -aG chem ana; usermod -aG chem bo")
    account = {"groups": "chem, cyrus", "user_defaults": {"MaxJobs": 5}, "users": {"bo": {"MaxJobs": 9}}}
    database.apply(accounts={"chem": account}, purge="users")
    limits = {ref[1]: values for ref, values in database.rows().items() if ref[::2] == ("row", "chem")}
    assert limits == {"ana": {"MaxJobs": "5"}, "bo": {"MaxJobs": "9"}, "cyrus": {"MaxJobs": "5"}}
    database.host.sh("gpasswd -M '' chem")
    assert "gives no member here" in database.refusal(accounts={"chem": {"groups": "chem"}}, purge="users")
    assert "no group 'chme' on this host" in database.refusal(accounts={"chem": {"groups": "chme"}}, purge="users")
    assert database.apply(accounts={"chem": account}, purge="users")["removed"] == ["user ana in chem", "user ana"]
    named = {"groups": "cyrus", "users": ["cyrus"]}
    assert database.apply(accounts={"chem": named}, purge="users")["removed"] == ["user bo in chem", "user bo"]


def test_another_cluster_in_the_database_is_left_alone(database):
    database.sacctmgr(
        "add cluster other", "add qos theirs", "add account a,b", "add user ana account=a,b partition=p,q"
    )
    theirs = rows.read(database.host, "other")
    assert "would also go from the cluster other" in database.refusal(qos={"theirs": {"state": "absent"}})
    database.apply(accounts={"new": {"MaxJobs": 1}}, root={"MaxJobs": 2}, purge=["accounts", "users"])
    assert theirs.items() <= rows.read(database.host, "other").items()
    assert [ref for ref in database.rows() if ref[0] == "row"] == [("row", "root", "root", "")]
    database.sacctmgr("delete cluster other")


def test_an_ordinary_user_is_not_shown_a_part_as_the_whole(database):
    result = database.host.module("slurm_accounting_info", {}, user="ana")
    assert "ana is not root, SlurmUser or an administrator" in result["msg"]


def test_a_tres_that_the_database_lacks_and_a_key_that_the_version_lacks(database):
    assert "has no TRES gres/gpus (did you mean gres/gpu?)" in database.refusal(qos={"a": {"GrpTRES": "gres/gpus=1"}})
    newer = {"accounts": {"a": {"Comment": "x", "Flags": "UsersAreCoords", "users": ["ana"]}}}
    if database.is_new:
        database.apply(**newer)
        assert database.export()["accounts"] == {"a": {"Comment": "x", "Flags": ["UsersAreCoords"], "users": ["ana"]}}
    else:
        assert "needs Slurm 23.02, and this is 22.05" in database.refusal(**newer)
