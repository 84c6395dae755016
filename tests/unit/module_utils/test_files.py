import os

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import files
from ansible_collections.batchyard.hpc.plugins.module_utils.change import ApplyFailed, Plan, Step, apply
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings


def file(content, mode=0o755):
    return files.Entry(files.FILE, content, mode, os.geteuid(), os.getegid())


def planned(*pairs, mask=str):
    plan, findings = Plan(), Findings()
    for path, entry in pairs:
        files.plan_path(plan, str(path), entry, "place", findings, mask)
    return plan, findings


def test_parents_are_made_once_and_a_second_plan_is_empty(tmp_path):
    pairs = [(tmp_path / "a/b" / name, file(b"x")) for name in "yz"]
    plan, _ = planned(*pairs)
    assert len(plan.steps) == 4
    apply(plan)
    assert (tmp_path / "a/b").stat().st_mode & 0o777 == 0o755
    assert not planned(*pairs)[0].changed


def test_a_file_is_complete_and_hidden_until_its_rename(tmp_path, monkeypatch):
    seen = []
    rename = os.rename
    monkeypatch.setattr(os, "rename", lambda old, new: (seen.append((old, files.read(old))), rename(old, new)))
    files.put(str(tmp_path / "script"), file(b"text"))
    assert seen == [(str(tmp_path / ".batchyard-new"), file(b"text"))]


def test_an_undo_restores_files_links_and_absence(tmp_path):
    files.put(str(tmp_path / "old"), file(b"old", 0o640))
    (tmp_path / "link").symlink_to("old")
    before = {name: files.read(str(tmp_path / name)) for name in ("old", "link")}
    plan, _ = planned(*((tmp_path / name, file(b"new")) for name in ("old", "link", "a/b/new")))
    plan.steps.append(Step("fail", lambda: os.stat("/no/such")))
    with pytest.raises(ApplyFailed):
        apply(plan)
    assert {name: files.read(str(tmp_path / name)) for name in os.listdir(tmp_path)} == before


def test_a_file_system_that_ignores_the_mode_fails_the_change(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "chmod", lambda path, mode: None)
    with pytest.raises(ApplyFailed, match="does not read back"):
        apply(planned((tmp_path / "script", file(b"text")))[0])
    assert os.listdir(tmp_path) == []


def test_a_leftover_of_a_killed_run_is_swept(tmp_path):
    (tmp_path / ".batchyard-new").write_text("half")
    files.put(str(tmp_path / "script"), file(b"whole"))
    assert os.listdir(tmp_path) == ["script"]


@pytest.mark.parametrize(("path", "words"), [("file/below", "must be a directory"), ("folder", "it is a directory")])
def test_something_in_the_way_is_a_fault(tmp_path, path, words):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    assert words in str(planned((tmp_path / path, file(b"x")))[1].faults)


def test_a_secret_is_not_in_the_diff(tmp_path):
    files.put(str(tmp_path / "key"), file(b"former"))
    plan, _ = planned((tmp_path / "key", file(b"latter")), mask=files.hide)
    assert plan.changes == [f"{tmp_path}/key differs"]
    assert "former" not in str(plan.diffs)
    assert "latter" not in str(plan.diffs)


def test_a_text_that_was_secret_stays_out_of_the_diff_that_replaces_it(tmp_path):
    first = planned((tmp_path / "a", file(b"hunter2")), mask=files.hide)[0]
    files.note_secret(first, b"hunter2")
    apply(first)
    again = Plan()
    files.note_secret(again, b"hunter2")
    assert not again.steps
    [diff] = planned((tmp_path / "a", file(b"plain")))[0].diffs
    assert ("hunter2" in diff["before"], "plain" in diff["after"]) == (False, True)


def test_a_change_of_mode_does_not_read_as_one_of_content(tmp_path):
    apply(planned((tmp_path / "key", file(b"a", 0o600)))[0])
    changes = [planned((tmp_path / "key", file(text, 0o400)))[0].changes for text in (b"a", b"b")]
    assert changes == [[f"{tmp_path}/key differs only in its mode or owner"], [f"{tmp_path}/key differs"]]
