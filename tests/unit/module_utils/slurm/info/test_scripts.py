"""A host's scripts as variables, with a directory for its disk."""

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import includes
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.info import scripts, variables
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.info.found import Found

SCRIPT = "#!/bin/sh\n"


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.setattr(scripts, "_name", lambda look_up, number: "root")

    def result(conf, files, mode=0o755):
        for name, content in {"slurm.conf": conf, **files}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_text(content.replace("@", str(tmp_path)))
            (tmp_path / name).chmod(mode)
        path = f"{tmp_path}/slurm.conf"
        found = Found(variables.of_conf(path, {path: includes.read_text(path)}), with_secrets=False)
        scripts.add_node(found, includes.load(path), str(tmp_path))
        return found.result()

    return result


def test_what_is_no_plain_script_is_kept_from_the_purge(read, tmp_path):
    found = read("Prolog=@/p.d/*", {"p.d/a": SCRIPT, "p.d/a.bak": SCRIPT, "p.d/b": "\x7fELF"})
    entry = {"type": "prolog", "path": f"{tmp_path}/p.d/*", "src": "files/prolog.d", "keep": ["a.bak", "b"]}
    assert (found["config"]["slurmd_manage_prolog"], found["config"]["slurmd_extra_scripts"]) == (False, [entry])
    assert list(found["files"]) == ["files/prolog.d/a"]


def test_a_script_for_root_alone_keeps_its_mode_and_is_secret(read):
    found = read("Epilog=@/e", {"e": SCRIPT}, 0o700)
    assert found["config"]["slurmd_extra_scripts"][0]["mode"] == "0700"
    assert found["files"] == {"files/epilog": {"content": None, "secret": True}}


def test_what_a_wrapper_runs_comes_along_once(read):
    files = {"p": f"{SCRIPT}@/bin/run @/p.d/; cat @/slurm.conf", "e": f"{SCRIPT}@/bin/run", "bin/run": SCRIPT}
    found = read("Prolog=@/p\nEpilog=@/e", {**files, "p.d/10": f"{SCRIPT}@/p"})
    assert found["config"]["slurmd_prolog_source"] == "files/prolog"
    assert [each["src"] for each in found["config"]["slurmd_extra_scripts"]] == [
        "files/wrapped/bin/run",
        "files/wrapped/p.d",
    ]


def test_a_script_in_a_private_directory_is_secret(read, tmp_path):
    tmp_path.chmod(0o700)
    assert read("Epilog=@/e", {"e": SCRIPT})["files"] == {"files/epilog": {"content": None, "secret": True}}
