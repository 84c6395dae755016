import os

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import change, files
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import patterns, retiring, undoing
from tests.unit.module_utils.slurm.script import trees
from tests.unit.module_utils.slurm.script.trees import file, link, script


@pytest.fixture
def changed(run, tmp_path):
    """Make every kind of change, and return the former tree and a function that undoes it."""

    def changed(**options):
        trees.build(tmp_path, {"p/10-a": file(script("old"), "0700"), "p/20-b": file(script()), "p/30": link("10-a")})
        trees.build(tmp_path, {"p/05-left": file(retiring.NO_OP.decode()), "q/10-old": file(script())})
        (tmp_path / "p").chmod(0o775)
        tree, entries = trees.read(tmp_path), {str(path): files.read(str(path)) for path in tmp_path.rglob("*")}
        wanted = {"p": ["10-a", "40-new"], "q": ["20-new"], "new/dir": ["10-a"]}
        sets = [
            {"type": "prolog", "path": f"{tmp_path}/{name}/*", "files": dict.fromkeys(scripts, script())}
            for name, scripts in wanted.items()
        ]
        run(scripts=sets, backup=True, **options)

        def undo():
            plan = change.Plan()
            undoing.plan_undo(plan, {path: entries.get(path) for path in run.plan.paths}, run.plan.facts["patterns"])
            change.apply(plan)
            assert {path: files.read(path) for path in plan.paths} == plan.paths
            return plan

        return tree, undo

    return changed


@pytest.mark.parametrize("delete_wait", [0, 5])
def test_the_plans_paths_are_true_and_enough_to_put_everything_back(changed, run, tmp_path, delete_wait):
    tree, undo = changed(delete_wait=delete_wait)
    assert {path: files.read(path) for path in run.plan.paths} == run.plan.paths
    assert undo().result["retired"] == []
    assert trees.read(tmp_path) == tree
    assert not undo().changed


def test_a_pattern_has_a_match_at_every_moment(changed, tmp_path, monkeypatch):
    _, undo = changed()
    seen, unlink = [], os.unlink
    monkeypatch.setattr(os, "unlink", lambda path: (unlink(path), seen.append(patterns.expand(f"{tmp_path}/q/*"))))
    undo()
    assert seen
    assert all(seen)


def test_under_a_busy_slurmd_no_ops_stay_and_are_named(changed, run, tmp_path, monkeypatch):
    monkeypatch.setattr(retiring, "delete_when_quiet", lambda *arguments: False)
    _, undo = changed()
    assert {path: files.read(path) for path in run.plan.paths} == run.plan.paths
    retired = undo().result["retired"]
    assert retired == [f"{tmp_path}/{name}" for name in ("new/dir/10-a", "p/40-new", "q/20-new")]
    assert {files.read(path) for path in retired} == {retiring.no_op()}
