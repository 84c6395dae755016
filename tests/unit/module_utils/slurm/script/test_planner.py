import os
import sys

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import files
from ansible_collections.batchyard.hpc.plugins.module_utils.change import ApplyFailed
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Refused
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import patterns, retiring
from tests.unit.module_utils.slurm.script import trees
from tests.unit.module_utils.slurm.script.trees import DIRECTORY, file, link, script


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir(mode=0o755)
    return tmp_path / "root"


@pytest.fixture
def prolog(run, root):
    return lambda **options: run(**{"type": "prolog", "path": f"{root}/*", **options})


def names(paths):
    return [os.path.basename(path) for path in paths]


@pytest.mark.parametrize(
    ("found", "words"),
    [
        (DIRECTORY, "matches this directory"),
        (file(script(), "0644"), "mode 0644 is not executable"),
        (link("nowhere"), "is dangling"),
        (link("."), "does not lead to a file"),
        (link("/etc/passwd"), "mode 0644 is not executable"),
        (file("#!/bin/sh\r\n"), "carriage return"),
        (file("\ufeff#!/bin/sh\n"), "byte order mark"),
        (file("echo hi\n"), "no #! line"),
        (file("\n#!/bin/sh\n"), "blank space comes before"),
        (file(""), "empty"),
        (file(script(interpreter="/no/such/shell")), "/no/such/shell is missing"),
    ],
)
@pytest.mark.parametrize("spared", [{"purge": False}, {"keep": "5*"}], ids=["no purge", "keep"])
def test_a_file_that_would_stay_and_drain_the_node_is_refused(prolog, root, found, words, spared):
    trees.build(root, {"50-theirs": found})
    with pytest.raises(Refused, match=f"^{root}/50-theirs: .*{words}"):
        prolog(files={"10-a": script()}, **spared)
    assert trees.read(root) == {"50-theirs": found}


def test_all_faults_come_together(prolog, root):
    texts = {
        "1": "echo hi\n",
        "2": "#!/bin/bash\nif true\n",
        "3": f"#!{sys.executable}\nprint(\n",
        "4": script(interpreter="/usr/bin/env no-such-shell"),
        "5": script(),
    }
    with pytest.raises(Refused) as refusal:
        prolog(files=texts, owner="no-such-user")
    assert sorted(names(fault.place for fault in refusal.value.faults)) == ["1", "2", "3", "4", "owner"]
    assert trees.read(root) == {}


def test_only_scripts_that_change_have_their_syntax_checked(prolog):
    odd = {"10-payload": "#!/bin/sh\nexit 0\n)(\n"}
    with pytest.raises(Refused, match="syntax error"):
        prolog(files=odd)
    prolog(files=odd, check_syntax=False)
    assert names(prolog(files={**odd, "20-b": script()})["added"]) == ["20-b"]


def test_the_result_says_what_happened(prolog, root):
    trees.build(root, {"10-a": file(script("old")), "20-b": file(script()), "30-gone": file(script())})
    options = {"files": {"10-a": script("new"), "20-b": script(), "9-c": script()}}
    preview, result = prolog(**options, check=True), prolog(**options)
    assert preview == result
    assert names(result["run_order"]) == ["9-c", "20-b", "10-a"]
    assert [names(result[key]) for key in ("added", "updated", "removed")] == [["9-c"], ["10-a"], ["30-gone"]]
    assert names(result["changes"]) == ["10-a differs", "30-gone is not wanted", "9-c is missing"]
    assert "echo old" in result["diff"][0]["before"]
    assert "echo new" in result["diff"][0]["after"]
    assert "echo" not in result["diff"][1]["before"]


def test_the_pattern_has_a_match_at_every_moment(prolog, root, monkeypatch):
    trees.build(root, {"10-old": file(script())})
    seen, rename = [], os.rename
    monkeypatch.setattr(os, "rename", lambda *paths: (rename(*paths), seen.append(trees.read(root))))
    prolog(files={"20-new": script()})
    assert seen[:2] == [
        {"10-old": file(script()), "20-new": file(script())},
        {"10-old": file(retiring.NO_OP.decode()), "20-new": file(script())},
    ]


def test_purge_removes_a_link_and_not_its_target(prolog, root, tmp_path):
    trees.build(tmp_path, {"elsewhere/precious": file(script())})
    trees.build(root, {"dir": link("../elsewhere"), "file": link("../elsewhere/precious"), "dangling": link("no")})
    assert names(prolog(files={"10-a": script()})["removed"]) == ["dangling", "dir", "file"]
    assert trees.read(tmp_path / "elsewhere") == {"precious": file(script())}


def test_kept_files_are_left_exactly_as_they_are(prolog, root):
    theirs = {"50-vendor": file(script(), "0700"), "60-link": link("50-vendor")}
    trees.build(root, theirs)
    result = prolog(files={"10-a": script()}, keep=["*-vendor", f"{root}/60-link"])
    assert names(result["run_order"]) == ["60-link", "50-vendor", "10-a"]
    assert trees.read(root) == {**theirs, "10-a": file(script())}


@pytest.mark.parametrize("nothing", [{}, {"src": []}, {"src": "", "files": {}, "content": None}, {"src": [None, ""]}])
def test_with_no_source_only_owner_and_mode_are_enforced(run, root, nothing):
    trees.build(root, {"a/hook": file(script(), "0644"), "b/hook": file(script())})
    result = run(scripts=[{"type": "prolog", "path": f"{root}/*/hook", **nothing}])
    assert (result["updated"], result["removed"]) == ([f"{root}/a/hook"], [])
    assert trees.read(root)["a/hook"] == file(script())


def test_what_an_earlier_task_may_bring_is_only_a_warning_in_check_mode(run, root):
    entries = [
        {"type": "prolog", "path": f"{root}/from-a-package"},
        {"type": "epilog", "path": f"{root}/e", "content": script(interpreter="/opt/lua"), "owner": "no-such-user"},
    ]
    result = run(scripts=entries, check=True)
    assert (result["changed"], len(result["warnings"])) == (True, 3)


@pytest.mark.parametrize("source", [{"src/.gitkeep": file("")}, {"src": DIRECTORY}, {"src/README": file("text")}])
def test_a_source_with_no_script_is_refused(prolog, root, tmp_path, source):
    trees.build(tmp_path, source)
    trees.build(root, {"10-a": file(script())})
    with pytest.raises(Refused, match="holds no script"):
        prolog(src="src", check=True)


def test_parents_are_made_and_a_file_in_their_place_is_refused(run, root):
    run(type="prolog", path=f"{root}/sched/scripts/prolog.sh", content=script())
    made = {"sched": DIRECTORY, "sched/scripts": DIRECTORY, "sched/scripts/prolog.sh": file(script())}
    assert trees.read(root) == made
    with pytest.raises(Refused, match=r"prolog\.sh must be a directory"):
        run(type="epilog", path=f"{root}/sched/scripts/prolog.sh/epilog", content=script())
    assert trees.read(root) == made


def test_a_patterns_directory_gets_its_mode_unless_it_is_shared(prolog, root):
    root.chmod(0o775)
    trees.build(root, {"slurm.conf": file("", "0644")})
    with pytest.raises(Refused, match="shared with other software"):
        prolog(files={"a": script()})
    prolog(path=f"{root}/prolog-*", files={"prolog-a": script()})
    assert root.stat().st_mode & 0o777 == 0o775
    (root / "slurm.conf").unlink()
    assert prolog(files={"prolog-a": script()})["changes"] == [f"{root} differs only in its mode or owner"]
    assert root.stat().st_mode & 0o777 == 0o755


@pytest.mark.parametrize("options", [{"files": {"slurm.prolog": script()}}, {"state": "absent"}])
def test_a_pattern_that_is_too_wide_does_not_take_slurm_conf(prolog, root, options):
    before = {"slurm.conf": file("ClusterName=lab\n", "0644")}
    trees.build(root, before)
    with pytest.raises(Refused, match=r"slurm\.conf: .* it is no script"):
        prolog(path=f"{root}/slurm.*", **options)
    assert trees.read(root) == before


def test_a_task_script_that_users_cannot_reach_is_refused(run, root):
    root.chmod(0o700)
    with pytest.raises(Refused, match=f"not every user may enter {root}"):
        run(type="task_prolog", path=f"{root}/task_prolog", content=script())


def test_backups_are_hidden_from_the_pattern(prolog, root):
    trees.build(root, {"10-a": file(script("a")), "20-b": file(script("b"))})
    backups = prolog(files={"10-a": script("new")}, backup=True)["backups"]
    assert [trees.read(root)[name] for name in names(backups)] == [file(script(each), "0600") for each in "ab"]
    assert names(patterns.expand(f"{root}/*")) == ["10-a"]
    assert not prolog(files={"10-a": script("new")}, backup=True)["changed"]


class TestTwoPatternsInOneDirectory:
    @pytest.fixture
    def entry(self, root):
        def entry(kind, pattern, *scripts, **options):
            return {"type": kind, "path": f"{root}/{pattern}", "files": dict.fromkeys(scripts, script()), **options}

        return entry

    def test_separate_ones_leave_each_other_alone(self, run, entry, root):
        entries = [entry("prolog", "prolog-*", "prolog-a"), entry("epilog", "epilog-*", "epilog-a")]
        assert [run(**each)["changed"] for each in entries * 2] == [True, True, False, False]
        assert not run(scripts=entries)["changed"]
        assert sorted(trees.read(root)) == ["epilog-a", "prolog-a"]

    def test_an_overlap_in_one_call_is_refused(self, run, entry, root):
        with pytest.raises(Refused, match=r"epilog-a is also matched by scripts\[0\].path"):
            run(scripts=[entry("prolog", "*", "a"), entry("epilog", "epilog-*", "epilog-a")])
        assert trees.read(root) == {}

    def test_a_second_task_cannot_take_the_files_of_the_first(self, run, entry, root):
        first, second = entry("prolog", "*", "a"), entry("epilog", "*", "b")
        run(**first)
        with pytest.raises(Refused, match="another task installed this as prolog"):
            run(**second)
        assert not run(**first)["changed"]
        run(**first, state="absent")
        assert names(run(**second)["run_order"]) == ["b"]

    def test_one_call_may_swap_the_types(self, run, entry):
        run(scripts=[entry("prolog", "a*", "a1"), entry("epilog", "b*", "b1")])
        assert len(run(scripts=[entry("epilog", "a*", "a2"), entry("prolog", "b*", "b2")])["removed"]) == 2

    def test_the_same_scripts_may_be_both_prolog_and_epilog(self, run, entry):
        entries = [entry("prolog", "*", "hook"), entry("epilog", "*", "hook")]
        assert names(run(scripts=entries)["added"]) == ["hook"]
        assert not run(scripts=entries)["changed"]

    def test_entries_of_one_type_add_up(self, run, entry, root):
        entries = [entry("prolog", "*", "a"), {"type": "prolog", "path": f"{root}/b", "content": script()}]
        assert names(run(scripts=entries)["run_order"]) == ["b", "a"]
        assert not run(scripts=entries)["changed"]

    def test_what_one_entry_keeps_another_does_not_purge(self, run, entry, root):
        trees.build(root, {"vendor": file(script())})
        entries = [entry("prolog", "*", "a"), entry("prolog", "*", "b", keep="vendor")]
        assert run(scripts=entries)["removed"] == []

    def test_purge_spares_the_script_of_another_path_with_no_source(self, run, entry, root):
        trees.build(root, {"epilog.sh": file(script())})
        assert run(scripts=[entry("prolog", "*.sh", "a.sh"), entry("epilog", "epilog*")])["removed"] == []

    def test_a_sourceless_entry_does_not_shield_a_file_that_another_removes(self, run, entry, root):
        trees.build(root, {"old": file(script())})
        assert names(run(scripts=[entry("prolog", "*"), entry("prolog", "*", "a")])["removed"]) == ["old"]


def test_a_retired_script_can_come_back(prolog, root):
    both = {"10-a": script(), "20-b": script()}
    prolog(files=both)
    assert names(prolog(files={"10-a": script()}, delete_wait=0)["retired"]) == ["20-b"]
    assert not prolog(files={"10-a": script()}, delete_wait=0, check=True)["changed"]
    assert names(prolog(files={"10-a": script()}, check=True)["changes"]) == ["20-b is retired and not yet deleted"]
    assert names(prolog(files=both)["added"]) == ["20-b"]


def test_absent_spares_kept_files_and_directories(prolog, root):
    trees.build(root, {"10-a": file(script()), "20-kept": file(script()), "lib": DIRECTORY})
    assert names(prolog(state="absent", keep="*-kept", src="no-such-source")["removed"]) == ["10-a"]
    assert not prolog(state="absent", keep="*-kept")["changed"]


def test_absent_leaves_a_no_op_while_the_controller_cannot_be_asked(prolog, root, monkeypatch):
    monkeypatch.setattr(programs, "is_configured", lambda: True)
    monkeypatch.setattr(programs, "script_paths", lambda conf: None)
    trees.build(root, {"10-a": file(script()), "20-b": file(script())})
    result = prolog(state="absent")
    assert (names(result["retired"]), names(result["removed"])) == (["20-b"], ["10-a"])
    assert not prolog(state="absent")["changed"]


def test_removing_one_file_holds_back_the_jobs_of_the_pattern_that_slurm_conf_names(prolog, root, monkeypatch):
    asked = []
    monkeypatch.setattr(programs, "is_configured", lambda: True)
    monkeypatch.setattr(programs, "script_paths", lambda conf: [f"{root}/*"])
    monkeypatch.setattr(retiring, "delete_when_quiet", lambda paths, values, seconds: asked.append((paths, values)))
    trees.build(root, {"10-a": file(script()), "20-b": file(script())})
    prolog(path=f"{root}/10-a", state="absent")
    assert asked == [([f"{root}/10-a"], [f"{root}/*"])]


@pytest.mark.parametrize("failing", ["05-new", "10-a", "20-b"])
def test_a_failed_write_undoes_everything(prolog, root, monkeypatch, failing):
    trees.build(root, {"10-a": file(script("old")), "15-link": link("10-a"), "20-b": file(script())})
    before, put, failures = trees.read(root), files.put, [OSError(5, "Input/output error")]

    def faulty(path, entry):
        if path.endswith(f"/{failing}") and failures:
            raise failures.pop()
        put(path, entry)

    monkeypatch.setattr(files, "put", faulty)
    with pytest.raises(ApplyFailed, match="Input/output error\nThis task's changes are undone"):
        prolog(files={"01-new": script(), "05-new": script(), "10-a": script("new")}, backup=True)
    assert trees.read(root) == before


def test_an_undo_only_retires_a_new_script_that_a_job_may_have_listed(prolog, root, monkeypatch):
    def no_room(source, target, rename=os.rename):
        if target.endswith("/20-b"):
            raise OSError(28, "No space left on device")
        rename(source, target)

    monkeypatch.setattr(os, "rename", no_room)
    monkeypatch.setattr(retiring, "delete_when_quiet", lambda *arguments: False)
    with pytest.raises(ApplyFailed, match=r"they stay as scripts that do nothing: .*/10-a$"):
        prolog(files={"10-a": script(), "20-b": script()})
    assert trees.read(root) == {"10-a": file(retiring.NO_OP.decode())}


def test_the_fingerprint_follows_the_end_state_and_not_the_way_there(prolog, root):
    options = {"files": {"10-a": script()}, "keep": "vendor", "check": True}
    fresh = prolog(**options)["fingerprint"]
    trees.build(root, {"10-a": file(script("old")), "20-b": file(script())})
    assert prolog(**options)["fingerprint"] == fresh
    others = [
        prolog(**{**options, **other})["fingerprint"] for other in ({"files": {"10-a": script("x")}}, {"mode": "0700"})
    ]
    trees.build(root, {"vendor": file(script())})
    assert len({fresh, *others, prolog(**options)["fingerprint"]}) == 4


def test_a_huge_file_on_the_host_is_refused_unread(prolog, root):
    with open(root / "core", "wb") as handle:
        handle.truncate(2**40)
    with pytest.raises(Refused, match=r"core: .* over 128 MiB"):
        prolog(files={"10-a": script()})
