"""Accounting for a cluster that already runs, through the playbooks, with slurmdbd on a host of its own.

The tests are one story, and run in order.
"""

import pytest
import yaml

from tests.hosts import accounting
from tests.hosts.cluster import REFUSED, UNDONE, Cluster, summary
from tests.hosts.controller import playbook
from tests.hosts.host import wait_for
from tests.integration.accounting import rows

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

SMALL = {"innodb_buffer_pool_size": "128M", "innodb_log_file_size": "32M"}
FILE = "group_vars/slurmdbd.yml"


@pytest.fixture(scope="module")
def cluster(lab, tmp_path_factory):
    made = Cluster(lab, tmp_path_factory.mktemp("site"), nodes=1)
    made.db = lab.boot("db", accounting.INSTALLED)
    made.variables["slurmdbd_database_config"] = SMALL
    return made


def changed(cluster, **options):
    """The example's variables with other options of slurm_accounting, for ``declaring``."""
    variables = yaml.safe_load((cluster.directory / FILE).read_text())
    for name, value in options.items():
        known = variables["slurm_accounting"].get(name)
        variables["slurm_accounting"][name] = {**known, **value} if isinstance(known, dict) else value
    return {FILE: yaml.safe_dump(variables)}


def can_submit(cluster, user, options=""):
    command = f"runuser -u {user} -- sbatch -D /tmp --test-only {options} --wrap=true"
    return cluster.head.run(command, check=False).returncode == 0


def test_a_slurmdbd_of_another_role_is_left_alone(cluster):
    cluster.db.write("/etc/slurm/slurmdbd.conf", accounting.DBD_CONF, mode="600")
    before = cluster.db.snapshot("/etc/slurm", "/etc/munge", "/etc/mysql", "/etc/systemd/system")
    theirs = {FILE: "slurmdbd_config: {SlurmctldPidFile: /run/x, StorageHost: elsewhere}\nslurmdbd_packages: [theirs]"}
    off = {f"AccountingStorage{key}": None for key in ("Host", "Type", "Enforce")}
    cluster.groups["slurmdbd"] = ["db"]
    with cluster.declaring({**theirs, **off}):
        said = summary(cluster.run())
        cluster.run(play="batchyard.hpc.validate")
    assert "is left alone" in said
    assert "0 of 3 hosts changed" in said
    assert cluster.db.snapshot("/etc/slurm", "/etc/munge", "/etc/mysql", "/etc/systemd/system") == before
    cluster.db.sh("rm /etc/slurm/slurmdbd.conf")


def test_enforcement_does_not_start_while_an_undeclared_users_job_waits(cluster):
    cluster.groups["slurmdbd"] = ["db"]
    job = cluster.head.sh("runuser -u daemon -- sbatch --parsable -D /tmp --hold --array=1,5,9 --wrap=true")
    said = summary(cluster.run(fails=True))
    with cluster.declaring({FILE: "slurmdbd_config: {}"}):
        undeclared = summary(cluster.run(fails=True))
    cluster.end_job(job)
    assert f"the waiting jobs of daemon have no association, and would never start ({job})" in undeclared
    assert f"lacks daemon, whose waiting jobs would never start once enforced (job {job})" in said
    assert "Accounting" not in cluster.head.read("/etc/slurm/slurm.conf")


def test_turning_it_on_loses_no_job_and_locks_no_declared_user_out(cluster):
    cluster.groups["slurmdbd"] = ["db"]
    running = cluster.start_job(cluster.nodes[0])
    waiting = cluster.head.sh("sbatch --parsable -D /tmp --begin=now+1hour --wrap=true", user="alice")
    assert "+account physics:" in cluster.run("--check", "--diff").output
    assert "nobody's trial job ran" in summary(cluster.run(play="batchyard.hpc.site"))
    cluster.assert_running(running)
    assert cluster.head.sh(f"squeue -h -j {waiting} -o '%T %r'") == "PENDING BeginTime"
    cluster.head.sh(f"systemctl restart slurmctld; scancel {running}; scontrol update job={waiting} starttime=now")
    wait_for(lambda: "JobState=COMPLETED" in cluster.head.sh(f"scontrol show job {waiting}"), "the job that waited")
    cluster.assert_jobs_work()
    wait_for(lambda: "alice|physics|COMPLETED" in cluster.head.sh("sacct -anPX -o User,Account,State"), "sacct")
    assert not can_submit(cluster, "daemon")
    assert can_submit(cluster, "alice", "--qos=short --time=60")
    assert not can_submit(cluster, "alice", "--qos=short --time=61")


def test_a_second_run_changes_nothing_at_one_call_a_host(cluster):
    run = cluster.run()
    assert (run.changed, run.ssh_calls) == (0, 3)


def test_drift_reports_a_limit_that_was_set_by_hand_and_site_takes_it_back(cluster):
    cluster.head.sh("sacctmgr -i modify account where name=science set MaxJobs=3")
    assert "account science differs in MaxJobs" in cluster.run(play="batchyard.hpc.drift", fails=None).output
    cluster.run()
    assert "MaxJobs" not in rows.read(cluster.db)["account", "science"]


def test_a_failed_proof_takes_back_all_of_it_and_has_deleted_nothing(cluster):
    cluster.head.sh("sacctmgr -i add account old && sacctmgr -i add qos old")
    before, files = rows.read(cluster.db), cluster.db.snapshot("/etc/slurm")
    accounts = {
        "trial": {"users": ["nobody"], "MaxSubmitJobs": 0},
        "old": {"state": "absent"},
        "new": {"users": ["bin"]},
    }
    change = changed(cluster, accounts=accounts, qos={"old": {"state": "absent"}, "added": {}})
    change[FILE] = change[FILE].replace("24months", "12months\n  StoragePass: sesame")
    partitions = [{"PartitionName": "main", "Nodes": "ALL", "Default": True, "QOS": "added"}]
    with cluster.declaring({**change, "slurm_partitions": partitions}):
        said = summary(cluster.run(fails=True))
    assert UNDONE in said, said
    assert (rows.read(cluster.db), cluster.db.snapshot("/etc/slurm")) == (before, files)
    assert "24 months" in cluster.head.sh("sacctmgr show config")
    assert can_submit(cluster, "nobody")


def test_deletions_follow_the_proof_and_a_new_tres_gets_its_limit(cluster):
    limited = {"GrpTRES": {"license/solver": 2, "cpu": 8}}
    change = changed(cluster, accounts={"old": {"state": "absent"}}, qos={"old": {"state": "absent"}, "solve": limited})
    with cluster.declaring({**change, "AccountingStorageTRES": "license/solver", "Licenses": "solver:4"}):
        cluster.run()
        assert cluster.run().changed == 0
    held = rows.read(cluster.db)
    assert not {("account", "old"), ("qos", "old")} & held.keys()
    assert held["qos", "solve"]["GrpTRES"] == "1001=2,1=8"
    assert not cluster.db.exists("/var/lib/batchyard/restore-point.json")


def test_a_move_to_an_empty_slurmdbd_is_undone_and_another_name_of_the_same_is_not(cluster):
    cluster.lab.boot("db2", accounting.INSTALLED)
    cluster.groups["slurmdbd"] = ["db2"]
    try:
        with cluster.declaring({"AccountingStorageHost": "db2"}):
            assert "the new slurmdbd has no past of the cluster lab" in summary(cluster.run(fails=True))
    finally:
        cluster.groups["slurmdbd"] = ["db"]
    with cluster.declaring({"AccountingStorageHost": "db.lab.test"}):
        cluster.run()
    cluster.run()
    cluster.assert_jobs_work()


def test_a_partitions_qos_must_exist(cluster):
    partitions = [{"PartitionName": "main", "Nodes": "ALL", "Default": True, "QOS": "shrot"}]
    with cluster.declaring({"slurm_partitions": partitions}):
        said = summary(cluster.run(fails=True))
    assert "slurm_partitions[0].QOS: accounting has no QOS shrot (did you mean short?)" in said
    assert REFUSED in said


def test_a_name_that_yaml_has_changed_is_refused(cluster):
    with cluster.declaring({FILE: "slurm_accounting: {accounts: {007: {}}}"}):
        assert "slurm_accounting.accounts: expected a name, but YAML made 7 of it" in summary(cluster.run(fails=True))


def add_user(cluster, fails=False, **answers):
    return cluster.run(play="batchyard.hpc.slurm_add_user", variables=answers, fails=fails).output


def test_the_survey_adds_a_user_and_tells_of_a_purge(cluster):
    assert "The next Deploy" not in add_user(
        cluster, op_user="daemon", op_account="Physics ", op_partition="", op_default="false"
    )
    assert can_submit(cluster, "daemon")
    with cluster.declaring(changed(cluster, purge=["users"])):
        assert "will remove user bin in physics again" in " ".join(
            add_user(cluster, op_user="bin", op_account="physics").split()
        )
        assert "The next Deploy" not in add_user(cluster, op_user="alice", op_account="physics", op_default="true")
    assert "no such account (did you mean physics?)" in add_user(
        cluster, fails=True, op_user="bin", op_account="fysics"
    )


def test_adopt_writes_variables_that_change_no_row(cluster, tmp_path):
    before = rows.read(cluster.db)
    (tmp_path / "hosts.yml").write_text(yaml.safe_dump(cluster.lab.inventory(cluster.groups)))
    playbook("batchyard.hpc.adopt", [tmp_path / "hosts.yml"])
    written = yaml.safe_load((tmp_path / "group_vars/all.yml").read_text())
    assert written["slurmdbd_config"]["PurgeJobAfter"] == "24months"
    assert "alice" in written["slurm_accounting"]["accounts"]["science"]["accounts"]["physics"]["users"]
    assert playbook("batchyard.hpc.site", [tmp_path / "hosts.yml"], "--limit", "db").changed == 0
    assert rows.read(cluster.db) == before


def test_the_role_by_itself_agrees_with_site(cluster):
    play = [{"hosts": "db", "gather_facts": False, "roles": ["batchyard.hpc.munge", "batchyard.hpc.slurmdbd"]}]
    assert cluster.run(play=play).changed == 0
    with cluster.declaring({FILE: "slurmdbd_config: {PurgeJobAfter: 24months}\nslurm_accounting: {qos: {no: {}}}"}):
        assert "YAML made False of it" in cluster.run(play=play, fails=True).output
