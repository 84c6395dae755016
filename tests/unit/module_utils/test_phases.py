"""One host's restore point, with a part that only writes files."""

import json
import os
from pathlib import Path

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import files, restore, runtime
from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan
from ansible_collections.batchyard.hpc.plugins.module_utils.phases import Host, Part


def write(params, findings):
    plan = Plan()
    for path, text in params["texts"].items():
        files.plan_path(plan, path, files.Entry(files.FILE, text.encode(), 0o644), "texts", findings)
    return plan


def undo(_memo, before):
    plan = Plan()
    restore.plan_files(plan, before)
    return plan


HOST = Host({"part": Part({"texts": {"type": "dict"}}, write, undo, lambda *_: {})}, lambda: "22.5")


class Run:
    def __init__(self, name, directory, host=HOST, **texts):
        calls = [["part", {"texts": {str(directory / path): text for path, text in texts.items()}}]]
        self.request = {"run": name, "calls": calls, "diff": False, "notes": {"of": name}, "undoable": True}
        self.survey = host.survey(self.request)
        inherit = bool(self.survey["point"] and self.survey["point"]["intact"])
        self.request.update(seen=self.survey["seen"], inherit=inherit, parts=[["part", {}]])

    def __getattr__(self, phase):
        return lambda: getattr(HOST, phase)(self.request)


@pytest.fixture
def etc(tmp_path):
    (tmp_path / "a").write_text("old")
    os.utime(tmp_path / "a", ns=(5, 5))
    return tmp_path


def texts(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


def point():
    return Path(runtime.state_directory(), "restore-point.json")


def test_a_survey_writes_nothing_and_an_undo_puts_all_back(etc):
    run = Run("one", etc, a="new", b="new")
    assert (run.survey["parts"]["part"]["changed"], texts(etc), point().exists()) == (True, {"a": "old"}, False)
    run.apply()
    assert (texts(etc), point().stat().st_mode & 0o777) == ({"a": "new", "b": "new"}, 0o600)
    assert (run.undo()["left"], texts(etc), (etc / "a").stat().st_mtime_ns) == ([], {"a": "old"}, 5)


def test_a_commit_drops_the_point(etc):
    run = Run("one", etc, a="new")
    run.apply()
    assert ("taken" in run.commit(), point().exists()) == (False, False)


def test_a_file_that_changed_since_the_survey_is_neither_overwritten_nor_restored(etc):
    run = Run("one", etc, a="new")
    (etc / "a").write_text("by hand")
    with pytest.raises(Exception, match="changed since the survey"):
        run.apply()
    run = Run("two", etc, a="new")
    run.apply()
    (etc / "a").write_text("by hand again")
    assert ("changed meanwhile" in run.undo()["left"][0], texts(etc)) == (True, {"a": "by hand again"})


def test_a_step_that_arrives_after_its_undo_does_nothing(etc):
    run = Run("one", etc, a="new")
    run.undo()
    with pytest.raises(Exception, match="after its own undo"):
        run.apply()


@pytest.mark.parametrize("phase", ["apply", "undo"])
def test_a_run_leaves_alone_what_another_has_changed_since_its_survey(etc, phase):
    one, two = Run("one", etc, a="first"), Run("two", etc, a="second")
    one.apply()
    with pytest.raises(Exception, match="another run"):
        getattr(two, phase)()
    assert (two.commit(), texts(etc), point().exists()) == ({"taken": True}, {"a": "first"}, True)


def test_a_later_run_goes_back_past_a_killed_one_which_then_cannot_succeed(etc):
    one = Run("one", etc, a="first")
    one.apply()
    two = Run("two", etc, a="second", b="new")
    assert two.survey["point"] == {"intact": True, "notes": {"of": "one"}}
    two.apply()
    two.undo()
    two.commit()
    assert (texts(etc), one.commit()) == ({"a": "old"}, {"taken": True})


def test_a_point_from_another_version_of_slurm_is_not_intact(etc):
    Run("one", etc, a="first").apply()
    assert not Run("two", etc, HOST._replace(version=lambda: "24.11")).survey["point"]["intact"]


def test_a_point_of_format_1_is_restored(etc):
    entry = files.read(str(etc / "a"))
    known = f"file 644 {entry.uid}:{entry.gid} cba06b5736faf67e54b07b561eae9439"
    before = ["file", "b2xkZXI=", 0o640, entry.uid, entry.gid]
    paths = {str(etc / "a"): {"part": "part", "before": before, "modified_ns": 7, "known": [known]}}
    point().parent.mkdir(parents=True)
    stored = {"format": 1, "run": "one", "version": "22.5", "notes": {}, "memos": {"part": {}}, "paths": paths}
    point().write_text(json.dumps(stored))
    Run("two", etc).undo()
    assert (texts(etc), (etc / "a").stat().st_mode & 0o777) == ({"a": "older"}, 0o640)


@pytest.mark.parametrize("text", ["", "[1]", '{"format": 2, "run": "one"}'])
def test_a_point_that_cannot_be_read_only_owes_the_proof(etc, text):
    point().parent.mkdir(parents=True)
    point().write_text(text)
    assert Run("two", etc).survey["point"] == {"intact": False, "notes": {}}


def test_a_restore_point_of_format_1_is_read_whole():
    """These bytes never change: a killed run may have left them before an upgrade."""
    os.makedirs(runtime.state_directory(), exist_ok=True)
    Path(runtime.state_directory(), "restore-point.json").write_text(
        '{"format": 1, "run": "r", "version": "22.5", "notes": {"anchor": "n1"}, "memos": {"munge": {"active": true}},'
        ' "paths": {"/k": {"part": "munge", "before": ["file", "b2xk", 256, 7, 8], "modified_ns": 5, "known": []}}}'
    )
    point, old = restore.Point.load(), files.Entry(files.FILE, b"old", 0o400, 7, 8)
    assert (point.run, point.version, point.notes) == ("r", "22.5", {"anchor": "n1"})
    assert (point.memos, point.before("munge")) == ({"munge": {"active": True}}, {"/k": (old, 5)})
    assert restore.digest(old) == "file 400 7:8 cba06b5736faf67e54b07b561eae9439"


def test_a_real_runs_survey_notes_a_secret_that_is_in_place_already():
    def unchanged(_params, _findings):
        plan = Plan()
        files.note_secret(plan, b"hunter2")
        return plan

    host = Host({"part": Part({}, unchanged, undo, lambda *_: {})}, lambda: "22.5")
    for is_real in (False, True):
        survey = host.survey({"calls": [["part", {}]], "diff": False, "note_secrets": is_real})
        assert (survey["parts"]["part"]["changed"], files.was_secret(b"hunter2")) == (False, is_real)
