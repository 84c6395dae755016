"""A site with munge and a slurm.conf on each host, which was typed on Windows with tabs. The tests run in order."""

import base64
import os

import pytest

from tests.hosts import slurm
from tests.hosts.cluster import REFUSED, UNDONE, summary
from tests.hosts.handmade import HandMade

pytestmark = [pytest.mark.hosts, pytest.mark.story]

CONF = """# The chemistry department's cluster.
clustername=chem
SLURMCTLDHOST\t=\thead\t# also the file server
SlurmUser=slurm
ProctrackType=proctrack/linuxproc
#MailProg=
MpiDefault=none
ReturnToService=1
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
JobSubmitPlugins=lua
TopologyPlugin=topology/tree
PriorityMaxAge=7200
Prolog=/etc/slurm/prolog.d/*
Epilog=/etc/slurm/epilog
ReturnToService=2

# Bought in 2019.
nodename=DEFAULT\tcpus=1
NodeName=n[1-2]\tFeature=old,\\
{{cheap}}
PartitionName=DEFAULT MaxTime=8:00:00 DefaultTime=90
PartitionName=main Nodes=n[1-2] Default=YES
Include courses.conf
""".replace("\n", "\r\n")
RULES = """local names = {{"miner"}}
function slurm_job_submit(job) return job.name == names[1][1] and slurm.ERROR or slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
"""
SHARED = {
    "/etc/slurm/slurm.conf": CONF,
    "/etc/slurm/courses.conf": "PartitionName=course Nodes=n2\n",
    "/etc/slurm/topology.conf": "SwitchName=s0 Nodes=n[1-2]\n",
}
PROLOG = "#!/bin/bash\nnames=(a b); echo ${#names[@]} > /tmp/prolog-$SLURM_JOB_ID\n"
NODE = {**SHARED, "/etc/slurm/prolog.d/10-note": PROLOG, "/etc/slurm/epilog": "#!/bin/sh\n"}
FILES = {
    "head": {**SHARED, "/etc/slurm/job_submit.lua": RULES, "/etc/slurm/nhc.conf": "* || check_fs_free / 1%\n"},
    "n1": NODE,
    "n2": {**NODE, "/etc/slurm/epilog": "#!/bin/sh\n: only here\n"},
}


@pytest.fixture(scope="module")
def site(lab, tmp_path_factory):
    made = HandMade(lab, tmp_path_factory.mktemp("inventory"), slurm.INSTALLED, FILES)
    made.start("munge")
    made.key = made.head.sh("base64 -w0 /etc/munge/munge.key")
    made.submit()
    return made


def test_adopt_writes_what_a_person_would_and_names_the_rest(site):
    site.absent = {"n3": {**site.lab.inventory()["all"]["hosts"]["n1"], "ansible_port": 1}}
    site.groups["slurmd"].append("n3")
    before = [host.snapshot("/etc") for host in (site.head, *site.nodes)]
    run = site.run("adopt", "-vvv")
    site.groups["slurmd"].remove("n3")
    site.absent = {}
    assert [host.snapshot("/etc") for host in (site.head, *site.nodes)] == before
    written = site.written()
    assert sorted(written) == [
        "files/epilog",
        "files/hosts/n2/epilog",
        "files/prolog.d/10-note",
        "files/slurm/courses.conf",
        "files/slurm/job_submit.lua",
        "files/slurm/topology.conf",
        "group_vars/all.yml",
        "host_vars/n2.yml",
    ]
    for words in (
        "Not read: n3.",
        "  # The chemistry department's cluster.\n  ClusterName: chem\n  SlurmctldHost: head  # also the file server\n",
        "  # Bought in 2019.\n  - {NodeName: DEFAULT, CPUs: 1}\n",
        '  - {NodeName: "n[1-2]", Feature: !unsafe "old,{{cheap}}"}',
        "  - {Include: courses.conf}\n",
    ):
        assert words in written["group_vars/all.yml"]
    for words in ("n3: Slurm: ", "slurmd_epilog_source on n2 is not as on n1", "munge_key is left out", "nhc.conf"):
        assert words in run.output
    assert site.key[:40] not in run.output + "".join(written.values())


def test_site_then_changes_nothing_that_slurm_shows_and_a_new_login_node_runs_a_job(site):
    shown, jobs, login = site.shown(), site.jobs(), site.add_login()
    login.sh("head -c 64 /dev/urandom > /etc/munge/munge.key")
    with open(site.directory / "group_vars/all.yml", "a") as variables:
        variables.write(f"munge_key: {site.key}\n")
    assert "trial job ran" in summary(site.run("site"))
    assert (site.shown(), site.jobs()) == (shown, jobs)
    assert site.head.sh("base64 -w0 /etc/slurm/slurm.conf.before-batchyard") == base64.b64encode(CONF.encode()).decode()
    site.assert_runs_a_job(login, "-p course")
    assert login.run("sbatch -J miner --wrap=true", user="alice", check=False).returncode
    assert not login.exists("/etc/slurm/job_submit.lua")
    clean = site.run("drift", "-e", "drift_fail=true")
    assert clean.ssh_calls == 4


def declaring(site, **texts):
    """Options for a run with these files beside the adopted ones."""
    files = {name: {"src": f"files/slurm/{name}"} for name in ("courses.conf", "job_submit.lua", "topology.conf")}
    return {"variables": {"slurm_files": {**files, **{name.replace("__", "."): text for name, text in texts.items()}}}}


def test_broken_files_are_refused_and_the_cluster_runs_jobs(site):
    jobs, before = site.jobs(), site.head.snapshot("/etc/slurm")
    broken = declaring(
        site,
        job_submit__lua="function slurm_job_submit()\n  return 0\nemd\n",
        topology__conf="SwitchName=top Switches=s[0-1]\nSwitchName=s0 Nodes=n[1-2]",
        plugstack__conf="required /opt/spank/gone.so",
    )
    said = summary(site.run("slurm", fails=True, **broken))
    for words in ("job_submit.lua: Lua says: line 3", "names the switch s1", "gone.so is not on this host", REFUSED):
        assert words in said
    assert (site.jobs(), site.head.snapshot("/etc/slurm")) == (jobs, before)
    site.assert_runs_a_job(site.lab.hosts["login"])


@pytest.mark.soak
@pytest.mark.parametrize(
    "texts",
    [
        {"job_submit__lua": "function slurm_job_submit() return slurm.ERROR end function slurm_job_modify() end"},
        {"job_submit__lua": "error('at once') -- slurm_job_submit slurm_job_modify"},
        {"plugstack__conf": "required /etc/passwd"},
        {"topology__conf": "SwitchName=s0 Nodes=n[1-2] LinkSpeed=fast"},
        {"courses__conf": "PartitionName=course Nodes=n2", "plugstack__conf": "required /etc/passwd"},
    ],
    ids=["turns away", "does not load", "no plugin", "no number", "with an include"],
)
def test_a_file_that_only_slurm_finds_broken_is_undone(site, texts):
    jobs, shown = site.jobs(), site.shown()
    options = ["-e", "slurmctld_wait=20", "-e", "slurmd_wait=20"]
    assert UNDONE in summary(site.run("slurm", *options, fails=True, **declaring(site, **texts)))
    assert (site.jobs(), site.shown()) == (jobs, shown)
    site.assert_runs_a_job(site.lab.hosts["login"])
    site.assert_clean()


@pytest.mark.soak
def test_a_login_node_has_the_keys_guard_and_a_key_change_covers_it(site):
    login, key = site.lab.hosts["login"], {"munge_key": base64.b64encode(os.urandom(64)).decode()}
    assert "set munge_force" in summary(site.run("slurm", "--limit", "login", variables=key, fails=True))
    site.run("slurm", variables={**key, "munge_force": True})
    assert login.sh("base64 -w0 /etc/munge/munge.key") == key["munge_key"]
    site.assert_runs_a_job(login)
