"""slurmdbd_service on a real MariaDB."""

import json
import re

import pytest

from tests.hosts import accounting
from tests.hosts.host import wait_for

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

CONF, RECORD = "/etc/slurm/slurmdbd.conf", "/var/lib/batchyard/slurmdbd.json"
SMALL = {"innodb_buffer_pool_size": "128M", "innodb_log_file_size": "32M"}
CLIENT = "ClusterName=lab\nSlurmctldHost=db\nAccountingStorageType=accounting_storage/slurmdbd\n"
#: Notes the command line of each program that the module starts.
SPY = '#!/bin/sh\necho "$0 $*" >> /run/commands\nPATH=/usr/sbin:/usr/bin exec "$(basename "$0")" "$@"\n'


@pytest.fixture(scope="module")
def booted(lab):
    host = lab.boot("db", accounting.INSTALLED)
    host.write("/etc/slurm/slurm.conf", CLIENT)
    host.write("/etc/mysql/conf.d/lab.cnf", accounting.HASTE)
    for name in ("mariadb", "mariadb-dump", "runuser", "slurmdbd", "systemctl"):
        host.write(f"/opt/spy/{name}", SPY, mode="755")
    host.sh("systemctl start munge; install -m 666 /dev/null /run/commands")
    return host


@pytest.fixture
def db(booted):
    converge(booted, force=True)
    booted.run("sacctmgr -i add cluster lab", check=False)
    return booted


def run(host, check=False, kill_at=0, **options):
    options = {"database_config": SMALL, **options}
    env = {"PATH": "/opt/spy:/usr/sbin:/usr/bin", **accounting.CACHED}
    return host.module("slurmdbd_service", options, check=check, diff=True, kill_at=kill_at, env=env)


def converge(host, **options):
    result = run(host, **options)
    assert not result["failed"], result["msg"]
    again = run(host, **options)
    assert (again.get("msg"), again["changes"], again["changed"]) == (None, [], False)
    return result


def refusal(host, **options):
    before = host.snapshot("/etc/slurm", "/etc/mysql"), process(host)
    result = run(host, **options)
    assert (result["failed"], result["changed"], result["rolled_back"]) == (True, False, False), result
    assert (host.snapshot("/etc/slurm", "/etc/mysql"), process(host)) == before
    return result["msg"]


def process(host):
    return host.sh("systemctl show -p InvocationID slurmdbd")


def sql(host, statements):
    return host.sh("mariadb -N slurm_acct_db", stdin=statements)


def answers(host):
    return host.run("sacctmgr -nP list cluster format=Cluster", check=False).stdout == "lab\n"


def test_a_first_start_waits_for_a_slow_mariadb_and_needs_no_secret(booted):
    booted.write("/etc/systemd/system/mariadb.service.d/slow.conf", "[Service]\nExecStartPre=sleep 10\n")
    booted.sh("systemctl daemon-reload")
    before = booted.snapshot("/etc/slurm", "/etc/mysql")
    assert run(booted, check=True)["changed"]
    assert booted.snapshot("/etc/slurm", "/etc/mysql") == before
    converge(booted)
    booted.sh("sacctmgr -n list cluster; rm /etc/systemd/system/mariadb.service.d/slow.conf; systemctl daemon-reload")
    assert booted.sh(f"stat -c '%a %U' {CONF}") == "600 slurm"
    assert "unix_socket" in sql(booted, "SHOW CREATE USER slurm@localhost")
    assert sql(booted, "SELECT @@innodb_lock_wait_timeout, @@innodb_snapshot_isolation") == "900\t0"


@pytest.mark.parametrize("password", ["ab#cd", "ab cd", "ab\\cd", "q'\"=$;%ü#"])
def test_a_password_works_and_shows_nowhere(db, password):
    result = converge(db, config={"StoragePass": password})
    assert answers(db)
    assert "unix_socket" not in sql(db, "SHOW CREATE USER slurm@localhost")
    refused = run(db, config={"StoragePass": password + "x", "AuthType": "auth/none", "DebugLevel": "loud"})
    seen = repr([result, refused]) + db.read("/run/commands") + db.sh("journalctl -b; cat /var/log/slurm/*")
    assert "mariadb --no-defaults" in seen
    assert not re.search(r"ab(#|\\+#| |\\+)cd|=\$;%", seen)


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ({"DbdHost": "elsewhere"}, "config.DbdHost: is elsewhere, but must be a name of this host"),
        ({"AuthType": "auth/nosuch"}, "the plugin auth/nosuch is not installed"),
        ({"DebugLevel": "loud"}, "slurmdbd refuses it: fatal: Invalid DebugLevel loud"),
        ({"Zzz": 1}, "slurmdbd refuses it"),
        ({"StorageLoc": "other"}, "which is empty"),
    ],
)
def test_a_wrong_setting_is_refused(db, config, words):
    assert words in refusal(db, config=config)


def test_a_change_that_slurmdbd_dies_of_is_undone_with_its_password(db):
    before = db.snapshot("/etc/slurm")
    result = run(db, config={"DbdPort": 22, "StoragePass": "other"}, wait=8)
    assert result["rolled_back"], result
    assert db.snapshot("/etc/slurm") == before
    assert answers(db)


def test_a_setting_that_mariadb_dies_of_is_undone(db):
    result = run(db, database_config={**SMALL, "innodb_no_such_thing": 1})
    assert result["rolled_back"], result
    assert "innodb_no_such_thing" in result["msg"]
    wait_for(lambda: answers(db), "slurmdbd")


def test_a_sites_own_database_on_another_host(db, lab):
    server = lab.boot("sql", accounting.INSTALLED)
    server.write("/etc/mysql/mariadb.conf.d/99-lab.cnf", accounting.HASTE + "bind-address=0.0.0.0\n")
    server.sh("systemctl start mariadb")
    server.run("mariadb", stdin="CREATE USER acct IDENTIFIED BY 'se#cret'; GRANT ALL ON jobs.* TO acct")
    config = {"StorageHost": "sql", "StorageUser": "acct", "StorageLoc": "jobs", "StoragePass": "se#cret"}
    assert "Access denied" in refusal(db, manage_database=False, config={**config, "StoragePass": "wrong"})
    assert "which is empty" in refusal(db, manage_database=False, config=config)
    converge(db, manage_database=False, config=config, force=True)
    assert server.sh("mariadb -N jobs -e 'SELECT name FROM qos_table'") == "normal"


def pretend(host, version):
    host.write(RECORD, json.dumps({**json.loads(host.read(RECORD)), "version": version}))


def own_version(host):
    return re.search(r"\d+\.\d+", host.sh("sacctmgr -V")).group()


def test_an_upgrade_is_preceded_by_a_dump_that_restores(db):
    schema = int(sql(db, "SELECT version FROM convert_version_table"))
    db.sh("sacctmgr -i add account kept")
    pretend(db, {"22.05": "21.08", "24.11": "24.05"}[own_version(db)])
    sql(db, f"UPDATE convert_version_table SET version = {schema - 1}")
    dump = converge(db)["dump"]
    assert db.sh(f"stat -c '%a %U' {dump}") == "600 root"
    assert sql(db, "SELECT version FROM convert_version_table") == str(schema)
    db.sh(f"sacctmgr -i delete account kept; systemctl stop slurmdbd; mariadb < {dump}")
    assert sql(db, "SELECT version FROM convert_version_table") == str(schema - 1)
    converge(db)
    assert db.sh("sacctmgr -nP list account kept format=Account") == "kept"


def test_a_database_that_has_lost_its_tables_is_not_begun_anew(db):
    db.sh("systemctl stop slurmdbd; mariadb -e 'DROP DATABASE slurm_acct_db'")
    assert "has lost its tables" in refusal(db)


def test_with_no_dump_there_is_no_upgrade(db):
    pretend(db, {"22.05": "21.08", "24.11": "24.05"}[own_version(db)])
    before = process(db)
    assert "Could not prepare the database" in run(db, dump_dir="/proc/none")["msg"]
    assert process(db) == before


@pytest.mark.parametrize(("last", "words"), [("25.05", "would damage"), ("20.02", "cannot convert")])
def test_a_downgrade_or_a_jump_is_refused(db, last, words):
    pretend(db, last)
    assert words in refusal(db)


def test_another_version_does_not_start_behind_our_back(db):
    """As after an upgrade of its package."""
    db.sh("mv /usr/sbin/slurmdbd /root/slurmdbd")
    db.write("/usr/sbin/slurmdbd", '#!/bin/sh\n[ "$1" = -V ] && echo slurm 99.05.0 || touch /tmp/ran\n', mode="755")
    db.run("systemctl restart slurmdbd; systemctl stop slurmdbd; mv /root/slurmdbd /usr/sbin/slurmdbd", check=False)
    assert not db.exists("/tmp/ran")
    assert "Run the role batchyard.hpc.slurmdbd to upgrade it" in db.sh("journalctl -b")


def test_a_foreign_slurmdbd_is_left_alone_until_its_own_variables_adopt_it(db):
    converge(db, config={"StoragePass": "ab#cd"})
    theirs = f"{accounting.DBD_CONF}StoragePass=ab\\#cd\nPurgeJobAfter=7days # a week\n"
    db.write(CONF, theirs, mode="600")
    db.sh(f"chown slurm {CONF}; rm -r {RECORD} /etc/systemd/system/slurmdbd.service.d /etc/mysql/*/90-slurm.cnf")
    db.sh("systemctl daemon-reload; systemctl restart slurmdbd")
    wait_for(lambda: answers(db), "slurmdbd")
    shown = db.sh("sacctmgr show config | grep -v 'BOOT_TIME\\|as of'")
    result = run(db, config={"Nonsense": True})
    assert (result["changed"], result["foreign"], db.read(CONF)) == (False, True, theirs)
    variables = db.module("slurmdbd_info", {})["config"]
    assert "ab#cd" not in repr(variables)
    converge(db, **{name: variables[f"slurmdbd_{name}"] for name in ("config", "manage_database", "adopt")})
    assert db.read(f"{CONF}.before-batchyard") == theirs
    assert db.sh("sacctmgr show config | grep -v 'BOOT_TIME\\|as of'") == shown


def test_the_run_after_a_killed_one_converges(db):
    for number in range(1, 200, 3):
        config = {"PurgeJobAfter": f"{number}days"}
        if run(db, config=config, kill_at=number):
            break
        converge(db, config=config)
        assert f"= {number} days" in db.sh("sacctmgr show config | grep PurgeJobAfter")
    assert number > 10
