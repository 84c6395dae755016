"""What has gone wrong for others with Slurm's accounting."""

import random

import pytest

from tests.hosts import accounting
from tests.hosts.host import CODE
from tests.integration.accounting import rows
from tests.integration.accounting.worlds import Dice

pytestmark = [pytest.mark.hosts, pytest.mark.soak]


def test_a_user_leaves_their_default_account(database):
    database.sacctmgr("add account a,b,c", "add user u account=a", "add user u account=b", "add user v account=a,b,c")
    leaving = {"a": {"users": {"u": {"state": "absent"}}}}
    database.apply(accounts=leaving)
    assert database.rows()["user", "u"] == {"DefaultAccount": "b"}
    assert ("row", "u", "a", "") not in database.rows()
    database.sacctmgr("modify user v set DefaultAccount=a")
    words = database.refusal(accounts={"a": {"users": {"v": {"state": "absent"}}}})
    assert words == "users.v.DefaultAccount: is needed, as the user leaves a and stays in b, c"


def test_a_user_of_an_account_that_was_deleted_by_hand_gets_a_default_again(database):
    declared = {"m": {"Description": "New", "accounts": {"below": {"Description": "Newer", "users": ["u"]}}}}
    database.sacctmgr("add account m", "add account below parent=m", "add user u account=below", "delete account m")
    database.apply(accounts=declared)
    held = database.rows()
    assert (held["user", "u"], held["account", "below"]["Description"]) == ({"DefaultAccount": "below"}, "newer")


def test_a_list_of_qos_is_compared_as_a_set(database):
    database.sacctmgr("add qos z", "add account a QOS=normal,z")
    lists = (["normal"], ["z", "normal"], ["normal", "z"])
    assert [database.apply(accounts={"a": {"QOS": each}})["changed"] for each in lists] == [True, True, False]


def test_an_account_at_the_top_is_not_moved_there(database):
    database.apply(accounts={"a": {"Parent": "root"}})
    database.assert_unchanged(accounts={"a": {}})


def test_a_description_has_no_case(database):
    database.apply(qos={"long": {"Description": "Long Jobs"}})
    assert database.rows()["qos", "long"] == {"Description": "long jobs"}


def test_preempt_and_flags_can_be_unset(database):
    database.apply(qos={"low": {}, "high": {"Preempt": ["low"], "Flags": "NoDecay"}})
    assert {"Preempt", "Flags"} < database.rows()["qos", "high"].keys()
    database.apply(qos={"high": {"Preempt": None, "Flags": None}})
    assert database.rows()["qos", "high"] == {"Description": "high"}


def test_no_slurmdbd_is_not_read_as_an_empty_database(database):
    host = database.host
    host.sh("grep -v AccountingStorage /etc/slurm/slurm.conf > /root/slurm.conf")
    assert "lacks AccountingStorageType" in database.refusal(path="/root/slurm.conf", accounts=["a"])
    host.sh("systemctl stop slurmdbd")
    words = database.refusal(accounts=["a"])
    assert host.module("slurm_accounting_info", {})["failed"]
    host.sh("systemctl start slurmdbd; until sacctmgr -n list cluster; do sleep 0.2; done")
    assert "slurmdbd does not answer" in words


def build_university(database):
    database.host.sh(f"sh {CODE}/tests/data/slurm/university.sh")


def build_at_random(database):
    dice, world = Dice(random.Random(99), database.is_new), database.empty
    for _step in range(4):
        world = dice.next_world(world)
    database.apply(**dice.declaration(database.empty, world))


@pytest.mark.parametrize("build", [build_university, build_at_random])
def test_an_export_changes_nothing_and_gives_the_same_rows_in_an_empty_database(database, build):
    build(database)
    held, exported = database.rows(), database.export()
    assert len(held) > 15
    database.assert_unchanged(**exported, purge=["limits", "coordinators", "admins", "users", "accounts", "qos"])
    database.clear()
    database.apply(**exported)
    assert database.rows() == held


def test_a_long_cluster_name_with_capitals(database):
    accounting.start_anew(database.host, "A-Long-Cluster-Name")
    assert database.apply(accounts=["a"])["sent"] == ["add account name=a cluster=a-long-cluster-name Parent=root"]
    assert ("account", "a") in rows.read(database.host, "a-long-cluster-name")
    assert "has no cluster lba" in database.refusal(cluster="lba", accounts=["a"])
