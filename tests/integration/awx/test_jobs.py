"""Each job template, launched as AWX would on the example inventory. The tests share one cluster, in order."""

import base64
import os

import pytest

from tests.hosts import slurm
from tests.hosts.awx import Awx
from tests.hosts.host import CODE

pytestmark = pytest.mark.hosts

GROUPS = {"slurmctld": ["head"], "slurmd": ["n1"], "pbsserver": ["pbs1"], "amd_gpu": []}
REASON = """it's "bad"; see {{ x }} $(id)"""


def inventory(lab, **groups):
    """The lab's hosts that are in a group, and no others."""
    data = lab.inventory(GROUPS | groups)
    names = {name for members in (GROUPS | groups).values() for name in members}
    data["all"]["hosts"] = {name: host for name, host in data["all"]["hosts"].items() if name in names}
    return data


@pytest.fixture(scope="module")
def deployed(lab, tmp_path_factory):
    for name in ("head", "n1"):
        lab.boot(name, slurm.INSTALLED)
    lab.boot("pbs1").sh(f"sh {CODE}/tests/standins/pbs/install.sh torque")
    lab.add_names("127.1.0.2", ["n2"])
    awx = Awx(tmp_path_factory.mktemp("runner"), base64.b64encode(os.urandom(128)).decode())
    awx.sync(inventory(lab))
    awx.launch("Deploy")
    return awx


@pytest.fixture
def awx(deployed):
    """Takes back what a test does to the inventory."""
    imported = deployed.inventory
    yield deployed
    deployed.inventory = imported


def listed(server, what):
    lines = server.sh(f"PATH=$PATH:/opt/pbs/bin qmgr -c 'list {what}'").replace("\n\t\t\t", "").splitlines()
    return dict(line.strip().split(" = ", 1) for line in lines if " = " in line)


def slurm_reasons(lab):
    return lab.hosts["head"].sh("sinfo -hN -t drain -o '%N %E'").splitlines()


def test_deploy_uses_the_credential_and_the_files_beside_the_inventory(lab, awx):
    assert lab.hosts["n1"].sh("base64 -w0 /etc/munge/munge.key") == awx.munge_key
    assert lab.hosts["n1"].exists("/etc/slurm/prolog.d/50-scratch")
    assert lab.hosts["head"].sh("srun --immediate=60 --chdir=/tmp --nodelist=n1 hostname", user="alice") == "n1"


def test_deploy_publishes_its_summary_and_prints_it_last(awx):
    job = awx.launch("Deploy")
    report = job.artifacts["site_report"]
    assert (report["outcome"], report["hosts"]) == ("unchanged", 3)
    assert job.output.rstrip().endswith(report["lines"][-1])


def test_a_slice_of_drift_with_only_a_node_is_clean(awx):
    assert awx.launch("Drift", part=(2, 3)).artifacts["drift_report"]["clean"] == "n1"


def test_validate_finds_those_files_too(awx):
    assert "3 hosts: 0 faults" in awx.launch("Validate", validate_fail_on_warnings="false").output


def test_limits_are_set_and_blank_answers_change_nothing(lab, awx):
    answers = {"op_walltime": "48:00:00", "op_mem": "", "op_max_user_run": "0", "op_users": "alice\r\nbob carl\n"}
    job = awx.launch("PBS queue limits", op_queue="short", **answers)
    queue = listed(lab.hosts["pbs1"], "queue short")
    assert (queue["resources_max.walltime"], queue["resources_max.mem"]) == ("48:00:00", "64gb")
    assert (queue["max_user_run"], queue["acl_user_enable"]) == ("0", "True")
    assert sorted(queue["acl_users"].split(",")) == ["alice", "bob", "carl"]
    assert "goes back to the inventory: queue short: resources_max.walltime differs" in job.output


def test_a_slice_of_drift_reports_the_declared_limit_only(awx):
    job = awx.launch("Drift", part=(3, 3), fails=True)
    assert (job.artifacts["drift_found"], job.artifacts["drift_report"]["counts"]["hosts"]) == (True, 1)
    assert "queue short: resources_max.walltime differs" in str(job.artifacts["drift_report"])


def test_a_queue_is_closed(lab, awx):
    awx.launch("PBS queue state", op_queue="long", op_state="closed")
    assert {"enabled": "False", "started": "True"}.items() <= listed(lab.hosts["pbs1"], "queue long").items()


def test_pbs_nodes_go_offline_with_a_reason_that_stays_text(lab, awx):
    awx.launch("PBS node state", op_nodes="n1\nn2", op_state="offline", op_reason=REASON)
    for name in ("n1", "n2"):
        node = listed(lab.hosts["pbs1"], f"node {name}")
        assert ("offline" in node["state"], node["note"]) == (True, REASON)


def test_slurm_nodes_are_drained_with_a_reason_that_stays_text_and_resumed(lab, awx):
    awx.launch("Slurm node state", op_nodes="n1\r\n\r\nn2", op_state="offline", op_reason=REASON)
    assert slurm_reasons(lab) == [f"n1 {REASON}", f"n2 {REASON}"]
    awx.launch("Slurm node state", op_nodes="n[1,2]", op_state="online")
    assert slurm_reasons(lab) == []


@pytest.mark.soak
def test_limits_are_removed_and_a_queue_and_nodes_return(lab, awx):
    server = lab.hosts["pbs1"]
    awx.launch("PBS queue limits", op_queue="short", op_walltime="48:00:00", op_max_user_run="0", op_users="alice")
    awx.launch("PBS queue state", op_queue="long", op_state="closed")
    awx.launch("PBS node state", op_nodes="n1", op_state="offline", op_reason=REASON)
    answers = {"op_queue": " short ", "op_walltime": "04:00:00", "op_max_user_run": "None", "op_users": "none"}
    assert awx.launch("PBS queue limits", check=True, **answers).changed
    assert "goes back" not in awx.launch("PBS queue limits", **answers).output
    assert not {"max_user_run", "acl_users", "acl_user_enable"} & set(listed(server, "queue short"))
    assert not awx.launch("PBS queue limits", **answers).changed
    awx.launch("PBS queue state", op_queue="long", op_state="paused")
    assert {"enabled": "False", "started": "False"}.items() <= listed(server, "queue long").items()
    awx.launch("PBS queue state", op_queue="long", op_state="open")
    awx.launch("PBS node state", op_nodes="n[1,2]", op_state="online")
    node = listed(server, "node n1")
    assert ("offline" in node["state"], "note" in node) == (False, False)
    assert "drift_found" not in awx.launch("Drift").artifacts


@pytest.mark.soak
def test_a_deploy_leaves_nodes_offline_and_takes_a_declared_limit_back(lab, awx):
    awx.launch("PBS queue limits", op_queue="short", op_walltime="1:00:00", op_ncpus="8")
    for name in ("PBS node state", "Slurm node state"):
        awx.launch(name, op_nodes="n1", op_state="offline", op_reason="[4711]")
    awx.launch("Deploy", slurmd_canary_on_busy="true")
    queue = listed(lab.hosts["pbs1"], "queue short")
    assert (queue["resources_max.walltime"], queue["resources_max.ncpus"]) == ("04:00:00", "8")
    assert (listed(lab.hosts["pbs1"], "node n1")["note"], slurm_reasons(lab)) == ("[4711]", ["n1 [4711]"])


@pytest.mark.soak
@pytest.mark.parametrize(
    ("name", "answers", "words"),
    [
        ("PBS queue limits", {"op_queue": "short", "op_mem": " "}, "at least one limit"),
        ("PBS queue limits", {"op_queue": "short", "op_walltime": "48"}, "48:00:00"),
        ("PBS queue limits", {"op_queue": "short", "op_mem": "256"}, "256gb"),
        ("PBS queue state", {"op_queue": "shrot", "op_state": "open"}, "did you mean short"),
        ("PBS queue state", {"op_queue": "short", "op_state": "open", "limit": "n1"}, "has none"),
        ("PBS node state", {"op_nodes": "n2", "op_state": "offline"}, "give op_reason"),
        ("PBS node state", {"op_nodes": "n2\nn3", "op_state": "offline", "op_reason": "disk"}, "n3"),
        ("Slurm node state", {"op_nodes": "n2\nn3", "op_state": "offline", "op_reason": "disk"}, "has no node n3"),
    ],
)
def test_a_wrong_answer_is_refused(awx, name, answers, words):
    job = awx.launch(name, fails=True, **answers)
    assert (words in job.output, job.changed) == (True, False), job.output


@pytest.mark.soak
def test_the_limit_chooses_among_servers_and_openpbs_gets_a_comment(lab, awx):
    server = lab.boot("pbs2")
    server.sh(f"sh {CODE}/tests/standins/pbs/install.sh openpbs && systemctl start pbs")
    server.sh("/opt/pbs/bin/qmgr -c 'create node n1'")
    data = inventory(lab, pbsserver=["pbs1", "pbs2"])
    data["all"]["hosts"]["pbs2"]["pbsserver_flavor"] = "openpbs"
    awx.sync(data)
    answers = {"op_nodes": "n1", "op_state": "offline", "op_reason": REASON}
    assert "has pbs1, pbs2" in awx.launch("PBS node state", fails=True, **answers).output
    awx.launch("PBS node state", limit="pbs2", **answers)
    assert listed(server, "node n1")["comment"] == REASON
    awx.launch("PBS queue limits", limit="pbs2", op_queue="workq", op_max_run="[u:PBS_GENERIC=5]")
    assert listed(server, "queue workq")["max_run"] == "[u:PBS_GENERIC=5]"


@pytest.mark.soak
def test_the_first_controller_that_answers_does_the_work(lab, awx):
    def sync(*controllers):
        data = inventory(lab, slurmctld=controllers)
        closed_port = {"ansible_port": 9, **lab.inventory()["all"]["hosts"]["n1"]}
        data["all"]["hosts"].update({name: closed_port for name in controllers if name != "head"})
        awx.sync(data)

    answers = {"op_nodes": "n2", "op_state": "offline", "op_reason": "disk"}
    sync("dead1", "dead2")
    awx.launch("Slurm node state", fails=True, **answers)
    sync("dead1", "head", "dead2")
    awx.launch("Slurm node state", **answers)
    assert "n2 disk" in slurm_reasons(lab)


@pytest.mark.soak
def test_a_campaign_is_run_shown_retried_and_aborted(lab, awx):
    def outcome(action, fails=False, **answers):
        job = awx.launch(f"Maintenance {action}", fails=fails, maintenance_campaign=" fix-1 ", **answers)
        report = job.artifacts["maintenance_report"]
        assert job.output.rstrip().endswith(report["lines"][-1])
        return report["outcome"]

    def declare(command):
        tasks = lab.directory / "patch.yml"
        tasks.write_text(f"- ansible.builtin.command: '{command}'\n")
        data = inventory(lab)
        data["all"]["vars"] = {"maintenance_tasks": str(tasks)}
        awx.sync(data)

    awx.launch("Slurm node state", op_nodes="n1", op_state="online")
    declare("false")
    assert outcome("status") == "unfinished"
    assert outcome("run", fails=True, maintenance_window="10%", maintenance_reboot="false") == "stopped"
    assert outcome("abort") == "stopped"
    declare("true")
    assert outcome("retry") == "finished"
    assert lab.hosts["head"].sh("srun --immediate=60 --chdir=/tmp --nodelist=n1 hostname", user="alice") == "n1"
