"""A configless site on auth/slurm and JWT, with no munge, adopted into a vault. The tests run in order."""

import base64
import dataclasses
import os

import pytest

from tests.hosts import accounting, slurm
from tests.hosts.cluster import REFUSED, UNDONE, summary
from tests.hosts.handmade import HandMade

pytestmark = [pytest.mark.hosts, pytest.mark.story]

KEY, JWT, PASSWORD = "slurm key of this site " * 4, "the key that signs tokens " * 2, "sesame-4711"
CONF = f"""ClusterName=modern
SlurmctldHost=head
SlurmUser=slurm
AuthType=auth/slurm
CredType=cred/slurm
AuthAltTypes=auth/jwt
SlurmctldParameters=enable_configless
ProctrackType=proctrack/linuxproc
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
JobCompPass={PASSWORD}
CliFilterPlugins=lua
Prolog=pushed.sh
include nodes.conf
Include /etc/slurm/conf.d/partitions.conf
"""
FILTER = """function slurm_cli_setup_defaults(options) options.comment = "filtered" return slurm.SUCCESS end
function slurm_cli_pre_submit() return slurm.SUCCESS end
function slurm_cli_post_submit() return slurm.SUCCESS end
"""
PARTITIONS = "/etc/slurm/conf.d/partitions.conf"
SHARED = {"/etc/slurm/slurm.key": KEY, PARTITIONS: "PartitionName=main Nodes=ALL Default=YES\n"}
NODE = {**SHARED, "/etc/default/slurmd": 'SLURMD_OPTIONS="--conf-server head"\n'}
HEAD = {
    **SHARED,
    "/etc/slurm/slurm.conf": CONF,
    "/etc/slurm/nodes.conf": "NodeName=n[1-2] CPUs=1\n",
    "/etc/slurm/cli_filter.lua": FILTER,
    "/etc/slurm/pushed.sh": "#!/bin/sh\n",
    "/var/lib/slurm/slurmctld/jwt_hs256.key": JWT,
}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def assert_no_secret(text, *more):
    assert [each for each in (KEY, JWT, encoded(KEY), encoded(JWT), PASSWORD, *more) if each[:20] in text] == []


@pytest.fixture(scope="module")
def site(lab, tmp_path_factory):
    made = HandMade(lab, tmp_path_factory.mktemp("inventory"), slurm.NO_MUNGE, {"head": HEAD, "n1": NODE, "n2": NODE})
    for host in (made.head, *made.nodes):
        host.sh("find /etc/slurm /var/lib/slurm -name '*.key' -exec chown slurm: {} + -exec chmod 600 {} +")
    made.start()
    password = tmp_path_factory.mktemp("vault") / "password"
    password.write_text("of the vault")
    made.options = ["--vault-password-file", str(password)]
    made.submit()
    return made


def test_it_moves_in_with_its_secrets_in_a_vault_and_gets_a_login_node_with_sackd(site):
    shown, jobs = site.shown(), site.jobs()
    output = site.run("adopt", "-vvv").output
    assert_no_secret("".join(site.written().values()))
    assert site.written()["group_vars/all.yml"].count("!vault") == 3
    assert not (site.directory / "host_vars").exists()
    login = site.add_login()
    (site.directory / "group_vars/slurm_login.yml").write_text("slurm_login_configless: true\n")
    run = site.run("site", "--diff")
    assert "trial job ran" in summary(run)
    assert (site.shown(), site.jobs()) == (shown, jobs)
    site.assert_runs_a_job(login)
    assert "filtered" in login.sh("scontrol show job $(sbatch --parsable -D /tmp -w n2 --wrap=true)", user="alice")
    assert not any(host.exists("/usr/sbin/munged") for host in site.lab.hosts.values())
    assert not login.exists("/etc/slurm/slurm.conf")
    site.assert_clean()
    assert_no_secret(output + run.output + "".join(host.sh("journalctl") for host in site.lab.hosts.values()))


@pytest.mark.soak
def test_a_second_adoption_overwrites_nothing(site):
    before = site.written()
    assert "group_vars/all.yml is there already" in site.run("adopt", fails=True).output
    assert site.written() == before


@pytest.mark.soak
def test_an_included_file_reaches_the_hosts_that_the_controller_does_not_serve(site):
    with open(site.directory / "files/slurm/conf.d/partitions.conf", "a") as partitions:
        partitions.write("PartitionName=short Nodes=n2\n")
    (site.directory / "files/slurm/nodes.conf").write_text("NodeName=n[1-2] CPUs=1 Weight=7\n")
    site.run("slurm")
    for host in (site.nodes[1], site.lab.hosts["login"]):
        assert "short" in host.read(PARTITIONS)
        assert "Weight=7" in host.read("/run/slurm/conf/nodes.conf")
    site.assert_runs_a_job(site.lab.hosts["login"], "-p short")
    site.assert_clean()


@pytest.mark.soak
def test_a_slurmdbd_on_its_own_host_gets_the_key_and_no_munge(site):
    db = site.lab.boot("db", dataclasses.replace(accounting.INSTALLED, suite="trixie"))
    site.groups["slurmdbd"] = ["db"]
    (site.directory / "group_vars/slurmdbd.yml").write_text("slurm_accounting: {accounts: {lab: {users: [alice]}}}\n")
    site.run("slurm")
    assert db.read("/etc/slurm/slurm.key") == KEY
    assert db.sh("mariadb -Ne 'SELECT name FROM slurm_acct_db.user_table'").split() == ["alice", "root"]
    assert db.run("systemctl is-active munge", check=False).returncode
    site.assert_clean()


@pytest.mark.soak
def test_other_keys_are_refused_unless_forced_and_undone_with_a_failed_change(site):
    new = {name: base64.b64encode(os.urandom(64)).decode() for name in ("slurm_key", "slurm_jwt_key")}
    jobs, login, token = site.jobs(), site.lab.hosts["login"], site.head.sh("scontrol token lifespan=86400")
    refused = site.run("slurm", "--diff", variables=new, fails=True)
    for words in ("slurm_key: is not the key that sackd", "slurm_jwt_key: is not the key that slurmctld", REFUSED):
        assert words in summary(refused)

    forced, script = {**new, "slurm_key_force": True}, site.directory / "files/slurm/cli_filter.lua"
    script.write_text(FILTER.replace("pre_submit() return slurm.SUCCESS", "pre_submit() return slurm.ERROR"))
    undone = site.run("slurm", "--diff", variables=forced, fails=True)
    script.write_text(FILTER)
    assert UNDONE in summary(undone)
    site.assert_runs_a_job(login)
    site.head.sh(f"{token} squeue")

    done = site.run("slurm", "--diff", variables=forced)
    assert_no_secret(refused.output + undone.output + done.output, *new.values())
    assert site.jobs() == jobs
    site.assert_runs_a_job(login)
    assert login.sh("base64 -w0 /etc/slurm/slurm.key") == new["slurm_key"]
    assert site.head.run(f"{token} squeue", check=False).returncode
