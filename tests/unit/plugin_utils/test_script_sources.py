import os

import pytest
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.plugin_utils import script_sources
from tests.unit.module_utils.slurm.script import trees
from tests.unit.module_utils.slurm.script.trees import file, link, script


@pytest.fixture
def load(tmp_path):
    def load(**options):
        findings = Findings()
        options = {"type": "prolog", "path": "/p/*", "src": "src", **options}
        sets = script_sources.declare(options, DataLoader(), [str(tmp_path)], findings)
        texts = {name: each.content.decode() for name, each in sets[0].scripts.items()}
        return texts, [os.path.basename(path) for path in sets[0].skipped], [str(fault) for fault in findings.faults]

    return load


def test_what_is_no_script_is_skipped_and_listed(load, tmp_path):
    junk = ["#a#", ".gitkeep", "README", "a.bak", "a.dpkg-old", "a.orig", "a.rpmnew", "a~", "notes.md"]
    wanted = ["10-old", "readmem", "with space"]
    trees.build(tmp_path / "src", {name: file(script()) for name in junk + wanted})
    assert load() == (dict.fromkeys(wanted, script()), junk, [])


def test_files_win_over_sources_and_null_drops_a_name(load, tmp_path):
    trees.build(tmp_path / "src", {"a": file(script()), "b": file(script()), "c": link("a")})
    assert load(files={"a": script("mine"), "b": None})[0] == {"a": script("mine"), "c": script()}


def test_a_source_is_cleaned_and_never_templated(load, tmp_path):
    trees.build(tmp_path, {"src": file("\ufeff#!/bin/bash\r\necho ${#A[@]} {{ x }}\r\n")})
    assert load(path="/p/one", src=["missing", "src"])[0] == {"one": "#!/bin/bash\necho ${#A[@]} {{ x }}\n"}


def test_faults_that_need_no_host(load, tmp_path):
    trees.build(
        tmp_path,
        {"src/a": file(script()), "vault/a": file("$ANSIBLE_VAULT;1.1;AES256\n00")},
    )
    os.mkfifo(tmp_path / "pipe")
    assert f"looked in {tmp_path}" in load(src="typo")[2][0]
    assert "end path in /*" in load(path="/p/one")[2][0]
    assert "is not a file" in load(path="/p/one", src="pipe")[2][0]
    assert "vault" in load(src="vault")[2][0].partition(f"cannot read {tmp_path}/vault: ")[2]


def test_a_source_past_the_size_limit_is_refused_unread(load, tmp_path):
    with open(tmp_path / "src", "wb") as handle:
        handle.truncate(2**40)
    assert load(path="/p/one") == ({}, [], ["src: more than 64 MiB of scripts, the limit for one call"])


def test_the_limit_on_the_number_of_scripts(load, tmp_path):
    trees.build(tmp_path / "src", {str(number): file(script()) for number in range(1000)})
    assert load()[2] == []
    trees.build(tmp_path / "src", {"more": file(script()), "yet more": file(script())})
    assert load()[2] == ["src: more than 1000 scripts, the limit for one call"]
