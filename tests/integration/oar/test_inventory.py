"""The inventory plugin and the filters in real Ansible commands, on what a real OAR server printed.

BATCHYARD_ANSIBLE_BIN names the directory of another ansible-core's commands.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.hosts import oar
from tests.hosts.controller import playbook

BIN = Path(os.environ.get("BATCHYARD_ANSIBLE_BIN") or Path(sys.executable).parent)
PLUGIN = {"plugin": "batchyard.hpc.oar_job"}


@pytest.fixture
def inventory(tmp_path):
    """Run ansible-inventory with these options, and an oarstat on PATH that gives these answers."""

    def run(options, *answers, env=None, argv=()):
        oarstat = oar.Oarstat(tmp_path, answers)
        (tmp_path / "job.yml").write_text(json.dumps({**PLUGIN, **options}))
        done = subprocess.run(
            [BIN / "ansible-inventory", "-i", tmp_path / "job.yml", "--list", *argv],
            env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "ANSIBLE_NOCOLOR": "1", **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        done.calls = oarstat.calls
        return done

    return run


def listed(done):
    assert done.returncode == 0, done.stderr
    assert "WARNING" not in done.stderr
    return json.loads(done.stdout, object_hook=lambda mapping: mapping.get("__ansible_unsafe", mapping))


def assert_fails(done, message):
    assert (done.returncode, done.stdout) == (1, "")
    assert message in " ".join(done.stderr.split())
    assert "Traceback" not in done.stderr


def save(path, text):
    path.write_bytes(text.encode("utf-8", "surrogateescape"))
    return str(path)


def test_inside_a_job_it_reads_the_file_and_builds_groups(inventory, tmp_path):
    text = (
        oar.recorded("cat /var/lib/oar/4_resources")["stdout"] + oar.recorded("cat /var/lib/oar/3_resources")["stdout"]
    )
    env = {"OAR_RESOURCE_PROPERTIES_FILE": save(tmp_path / "3_resources", text), "OAR_JOB_ID": "3"}
    options = {
        "strict": True,
        **dict.fromkeys(["job_id", "file", "wait", "timeout", "group_prefix", "host_property"]),
        "compose": {"slots": 'oar_host ~ ":" ~ oar_cores * 2'},
        "groups": {"big": "oar_mem | int >= 128"},
        "keyed_groups": [{"key": "oar_properties.gpu_model", "prefix": "gpu"}],
    }
    done = inventory(options, env=env)
    found = listed(done)
    assert {name: group["hosts"] for name, group in found.items() if "hosts" in group} == {
        "oar_job": ["node-1", "node-2", "node-10"],
        "oar_first": ["node-1"],
        "oar_others": ["node-2", "node-10"],
        "big": ["node-2", "node-10"],
        "gpu_Tesla_V100__32GB": ["node-1"],
    }
    node = found["_meta"]["hostvars"]["node-2"]
    assert (node["oar_job_id"], node["oar_cores"], node["slots"], node["oar_mem"]) == (3, 4, "node-2:8", "128")
    assert node["oar_cpusets"] == ["0", "1", "2", "3"]
    assert node["oar_properties"]["note"] == ["café", "caf\ufffd", "salle été", "日本"]
    assert done.calls == []


def test_on_the_frontend_it_waits_for_the_job(inventory):
    waiting = {"command": "oarstat -s -j 3", "stdout": "3: Waiting\n"}
    answers = waiting, oar.recorded("oarstat -s -j 3"), oar.recorded("oarstat -j 3 -p")
    done = inventory({"group_prefix": "mine"}, *answers, argv=["-e", "oar_job_id=3 oar_wait=200"])
    assert listed(done)["mine_job"]["hosts"] == ["node-1", "node-2"]
    assert done.calls == ["-s -j 3", "-s -j 3", "-j 3 -p"]
    assert "job 3 is in state Waiting" in done.stderr


@pytest.mark.parametrize(
    ("job", "state", "message"),
    [
        (5, "Waiting", "job 5 is in state Waiting, not Running; set `wait`"),
        (5, "Error", "job 5 is in state Error"),
        (4, "Terminated", "job 4 is in state Terminated"),
        (9999, "unknown", "job 9999 is unknown"),
    ],
)
def test_a_job_that_does_not_run_is_an_error(inventory, job, state, message):
    answers = oar.recorded(f"oarstat -s -j {job}", state), oar.recorded(f"oarstat -j {job} -p", state)
    assert_fails(inventory({"job_id": job}, *answers), message)


def test_a_database_that_stops_is_an_error(inventory):
    answers = oar.recorded("oarstat -s -j 3"), oar.recorded("oarstat -j 3 -p", "database down")
    assert_fails(inventory({}, *answers, env={"OAR_JOB_ID": "3"}), "`oarstat -j 3 -p` failed: DB connection error")


def test_oar_3_whose_json_lacks_the_hosts_or_is_broken(inventory):
    outputs = {
        "oarstat -fj 3 -J": '{"3": {"state": "Running"}}',
        "oarstat -s -j 3 -J": '{"3" : "Running",}',
        "oarstat -s -j 3": "3: Running\n",
        "oarstat -j 3 -p": "network_address = 'n1', type = 'default', gpu = 'None'\n",
    }
    done = inventory({"job_id": 3}, *({"command": command, "stdout": text} for command, text in outputs.items()))
    found = listed(done)
    assert found["oar_job"]["hosts"] == ["n1"]
    assert found["_meta"]["hostvars"]["n1"]["oar_gpu"] == ""
    assert done.calls[0] == "-s -j 3"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "3_resources: No such file or directory; OAR removes it when job 3 ends"),
        ({"jobid": 4}, "jobid: no such option (did you mean job_id?)"),
        ({"wait": "soon"}, "wait"),
        ({"file": "job.yml"}, "job.yml: line 1: not a list of properties"),
    ],
)
def test_other_failures_are_errors_too(inventory, tmp_path, options, message):
    env = {"OAR_RESOURCE_PROPERTIES_FILE": str(tmp_path / "3_resources"), "OAR_JOB_ID": "3"}
    assert_fails(inventory(options, env=env), message)


def test_a_job_id_on_the_command_line_is_not_quietly_overruled(inventory):
    assert_fails(inventory({"job_id": 3}, argv=["-e", "oar_job_id=4"]), "this file says 3, but oar_job_id is 4")


def test_a_playbook_fails_rather_than_run_on_no_hosts(tmp_path):
    oarstat = oar.Oarstat(tmp_path, [oar.recorded("oarstat -s -j 4", "Terminated")])
    options = {**PLUGIN, "job_id": 4, "oarstat": str(oarstat.path)}
    run = playbook([{"hosts": "oar_job", "tasks": []}], [options], fails=True, bin_dir=BIN)
    assert "Terminated" in run.output
    assert "PLAY" not in run.output


def test_values_are_never_templated(tmp_path):
    note = "{{ 1 + 1 }}{% if 1 %}x{% endif %}"
    file = save(tmp_path / "saved", f" network_address = 'n1' , type = 'default' , note = '{note}' \n")
    options = {**PLUGIN, "file": file, "strict": True, "compose": {"composed": "oar_note", "listed": "[oar_note]"}}
    variables = {
        "text": f"{{{{ lookup('file', '{file}') }}}}",
        "parsed": "{{ text | batchyard.hpc.oar_resources }}",
        "printed": "{{ parsed | batchyard.hpc.oarprint('note') }}",
    }
    ways = [
        "oar_note",
        "oar_properties.note[0]",
        "hostvars.n1.oar_note",
        "composed",
        "listed[0]",
        "parsed[0].note",
        "printed[0]",
        "kept[0]",
        "asked.stdout_lines | batchyard.hpc.oarprint('type', 'note', format='%') | first",
    ]
    tasks = [
        {"command": f"cat {file}", "register": "asked"},
        {"set_fact": {"kept": "{{ printed }}"}},
        {"copy": {"dest": str(tmp_path / "seen"), "content": "".join(f"<{{{{ {way} }}}}>\n" for way in ways)}},
    ]
    local = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable}
    play = {"hosts": "oar_first", "gather_facts": False, "vars": {**variables, **local}, "tasks": tasks}
    run = playbook([play], [options], bin_dir=BIN)
    assert (tmp_path / "seen").read_text().splitlines() == [f"<{note}>"] * len(ways)
    assert "DEPRECATION" not in run.output
