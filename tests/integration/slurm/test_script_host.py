"""slurm_script on a real host: through Ansible and ssh, as root, and under faults."""

import itertools
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret

from tests.hosts.controller import playbook
from tests.hosts.slurm import INSTALLED

pytestmark = pytest.mark.hosts

NUMBERS = itertools.count()


def script(word):
    return f"#!/bin/sh\necho {word}\n"


@pytest.fixture(scope="module")
def host(lab):
    return lab.boot("node", INSTALLED)


@pytest.fixture
def directory(host):
    path = f"/srv/case{next(NUMBERS)}"
    host.sh(f"mkdir {path}")
    return path


def prolog(directory, files, **options):
    return {"type": "prolog", "path": f"{directory}/*", "files": files, **options}


def play(*tasks):
    return [{"hosts": "node", "gather_facts": False, "tasks": [{"batchyard.hpc.slurm_script": task} for task in tasks]}]


def test_200_scripts_take_one_call_and_stay_out_of_the_logs(lab, host, directory, tmp_path):
    (tmp_path / "site/prolog.d").mkdir(parents=True)
    for number in range(200):
        (tmp_path / f"site/prolog.d/{number:03}").write_text(script("from-the-source"))
    (tmp_path / "site/prolog.d/README.md").write_text("Our prologs")
    (tmp_path / "site/hosts.yml").write_text(yaml.safe_dump(lab.inventory()))
    task = prolog(directory, {"inline": script("from-the-task")}, src="prolog.d", mode="", owner=None)
    first = playbook(play(task), [tmp_path / "site/hosts.yml"], "-vvv")
    second = playbook(play(task), [tmp_path / "site/hosts.yml"])
    assert (first.changed, first.ssh_calls, second.changed, second.ssh_calls) == (1, 1, 0, 1)
    assert second.recap["node"]["ok"] == 1
    assert host.sh(f"ls {directory} | wc -l") == "201"
    journal = host.sh("journalctl --sync; journalctl --all --grep 'Invoked with'")
    assert "bundle=NOT_LOGGING_PARAMETER" in journal
    assert "from-the" not in first.output + journal


def test_a_diff_shows_plain_scripts_and_not_vaulted_ones(lab, host, directory, tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/plain").write_text(script("public-word"))
    (tmp_path / "src/vaulted").write_text(script("private-word"))
    (tmp_path / "password").write_text("password")
    vault = f"--vault-password-file={tmp_path}/password"
    encrypt = [Path(sys.executable).parent / "ansible-vault", "encrypt", vault, tmp_path / "src/vaulted"]
    subprocess.run(encrypt, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    task = prolog(directory, None, src=str(tmp_path / "src"))
    run = playbook(play(task, {"scripts": []}), [lab.inventory()], "--diff", "-vvv", vault)
    assert (run.changed, run.recap["node"]["ok"]) == (1, 2)
    assert "+echo public-word" in run.output
    assert "private-word" not in run.output
    assert host.read(f"{directory}/vaulted") == script("private-word")


def test_faults_of_the_declaration_need_no_connection(lab, host, directory):
    entries = [prolog(directory, None, src="no-such-source"), prolog(directory, None, mode=755)]
    run = playbook(play({"scripts": entries}), [lab.inventory()], fails=True)
    assert run.ssh_calls == 0
    assert "scripts[0].src: found no no-such-source" in run.output
    assert "scripts[1].mode: expected an octal mode" in run.output


def test_an_interpreter_outside_the_default_path_serves_only_task_scripts(host, directory):
    host.sh("ln -sf /bin/sh /usr/local/bin/mysh")
    entry = {"path": f"{directory}/script", "content": "#!/usr/bin/env mysh\n"}
    result = host.module("slurm_script", {"type": "prolog", **entry})
    assert result["msg"].startswith(f"{directory}/script: env will not find its interpreter mysh in /bin:/usr/bin")
    assert not host.exists(entry["path"])
    assert host.module("slurm_script", {"type": "task_prolog", **entry})["changed"]


def test_owners_are_enforced(host, directory):
    host.write(f"{directory}/a", script("a"), mode="600")
    host.sh(f"chown -R nobody:nogroup {directory}")
    assert host.module("slurm_script", prolog(directory, None, group="slurm", mode=0o750))["changed"]
    assert host.sh(f"stat -c '%U:%G %a' {directory} {directory}/a").splitlines() == ["root:root 755", "root:slurm 750"]


def test_a_link_to_a_shared_directory_is_not_emptied(host, directory):
    host.sh(f"ln -s /usr/local/sbin {directory}/link")
    result = host.module("slurm_script", prolog(f"{directory}/link", {"a": script("a")}))
    assert "shared with other software" in result["msg"]


OLD = {"10-same": script("same"), "20-changed": script("old"), "30-gone": script("gone")}
NEW = {"05-added": script("added"), "10-same": script("same"), "20-changed": script("new")}


def test_killed_at_any_step_every_match_can_run_and_the_next_run_finishes(host, directory):
    assert host.module("slurm_script", prolog(f"{directory}/new", NEW))["changed"]
    assert host.module("slurm_script", prolog(f"{directory}/old", OLD))["changed"]
    wanted = host.snapshot(f"{directory}/new").replace("/new", "/live")
    arguments = prolog(f"{directory}/live", NEW)
    run_all = f"set -e; for script in {directory}/live/*; do [ -x $script ]; $script; done"
    for step in itertools.count(1):
        host.sh(f"rm -rf {directory}/live; cp -a {directory}/old {directory}/live")
        if host.module("slurm_script", arguments, kill_at=step):
            break
        said = set(host.sh(run_all).split()) - {"added", "gone"}
        assert said in ({"same", "old"}, {"same", "new"}), step
        assert not host.module("slurm_script", arguments)["failed"]
        assert host.snapshot(f"{directory}/live") == wanted, step
    assert step > 15


@pytest.mark.parametrize(
    ("remount", "files", "words"),
    [
        ("rw", {**NEW, "07-big": script("x" * 100_000)}, "No space left on device"),
        ("rw", {**NEW, "20-changed": script("x" * 100_000)}, "No space left on device"),
        ("noexec", NEW, "is mounted noexec"),
    ],
    ids=["full when adding", "full when updating", "noexec"],
)
def test_a_file_system_that_will_not_do_is_left_as_it_was(host, directory, remount, files, words):
    host.sh(f"mount -t tmpfs -o size=32k,mode=755 tmpfs {directory}")
    assert host.module("slurm_script", prolog(directory, OLD))["changed"]
    before = host.snapshot(directory)
    host.sh(f"mount -o remount,bind,{remount} {directory}")
    result = host.module("slurm_script", prolog(directory, files))
    assert (result["failed"], result["changed"]) == (True, False)
    assert words in result["msg"]
    assert host.snapshot(directory) == before


def test_a_plain_script_does_not_show_the_vaulted_one_that_it_replaces(lab, host, directory, tmp_path):
    (tmp_path / "password").write_text("sesame")
    (tmp_path / "source").mkdir()
    (tmp_path / "source/10-a").write_bytes(VaultLib().encrypt(script("hunter2"), VaultSecret(b"sesame")))
    task, options = (
        prolog(directory, {}, src=str(tmp_path / "source")),
        ["--vault-password-file", tmp_path / "password"],
    )
    playbook(play(task), [lab.inventory()], *options)
    said = host.module("slurm_script", prolog(directory, {"10-a": script("plain")}), diff=True)
    assert "hunter2" not in str(said)
    assert "echo plain" in str(said["diff"])
    assert "echo plain" in str(host.module("slurm_script", prolog(directory, {"10-a": script("b")}), diff=True)["diff"])


def test_names_are_utf8_whatever_the_hosts_locale(lab, host, directory):
    names = ["30-vérif", "40-проверка"]
    host.write(f"{directory}/{names[0]}", script("x"), "755")
    plays = play(prolog(directory, dict.fromkeys(names, script("x"))))
    plays[0]["environment"] = {"LC_ALL": "POSIX", "PYTHONUTF8": "0"}
    assert [playbook(plays, [lab.inventory()]).changed for _ in range(2)] == [1, 0]
    assert host.sh(f"ls {directory}").split() == names


def test_slurm_info_reads_names_as_utf8_too(lab, host, directory):
    host.write(f"{directory}/prolog.d/40-проверка", script("x"), "755")
    host.write(f"{directory}/slurm.conf", f"ClusterName=c\nSlurmctldHost=head\nProlog={directory}/prolog.d/*\n")
    read = {"batchyard.hpc.slurm_info": {"path": f"{directory}/slurm.conf", "roles": ["slurmd"]}, "register": "info"}
    named = {"ansible.builtin.assert": {"that": "info.files | select('search', '/40-проверка$') | list != []"}}
    plays = [{**play()[0], "tasks": [read, named]}]
    plays[0]["environment"] = {"LC_ALL": "POSIX", "PYTHONUTF8": "0"}
    assert playbook(plays, [lab.inventory()]).recap[host.name]["ok"] == 2


def test_a_full_temporary_directory_is_named(host, directory):
    host.sh(f"mkdir {directory}/tmp; mount -t tmpfs -o size=16k tmpfs {directory}/tmp")
    arguments = prolog(f"{directory}/live", {"10-big": script("x" * 100_000)})
    result = host.module("slurm_script", arguments, env={"TMPDIR": f"{directory}/tmp"})
    assert result["msg"].endswith(f"No space left on device: '{directory}/tmp'")
    assert not host.exists(f"{directory}/live")
