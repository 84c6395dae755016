"""Recorded runs of Puppet's slurmd class: the same result, or a safe one where Puppet's does harm."""

import json
from pathlib import Path

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Refused
from tests.unit.module_utils.slurm.script import trees
from tests.unit.module_utils.slurm.script.trees import DIRECTORY, file, link, script

CASES = json.loads((Path(__file__).parents[4] / "data/slurm/script-cases.json").read_text())["cases"]
A_AND_B = {"prolog.d": DIRECTORY, "prolog.d/10-a": file(script("a")), "prolog.d/20-b": file(script("b"))}

# Words of the refusal, or the tree that we leave.
OURS = {
    # Purge removes only what the pattern matches, and it matches no dot file.
    "glob_stray_files": {**A_AND_B, "prolog.d/.hidden": file(script("h"), "0644")},
    "glob_stray_subdirectories": "prolog.d/empty: .* matches this directory",
    "glob_first_source_empty_first": "holds no script",
    "glob_every_source_missing": "found no .*source0 or .*source1",
    "glob_no_source_existing_files": A_AND_B,
    "glob_no_source_fresh": "nothing matches",
    "glob_source_has_subdirectory": A_AND_B,
    "glob_source_has_dot_and_backup_files": A_AND_B,
    "glob_source_has_symlinks": "40-dangling is a dangling link",
    "glob_wanted_name_is_directory": "prolog.d/10-a: .* matches this directory",
    "glob_directory_is_symlink": {
        "prolog.d": link("real"),
        **{name.replace("prolog.d", "real"): entry for name, entry in A_AND_B.items()},
    },
    "glob_suffix_pattern_purges_non_matching": {
        "prolog.d": DIRECTORY,
        "prolog.d/a.sh": file(script("a")),
        "prolog.d/keep.conf": file(script("k"), "0644"),
    },
    "glob_prefix_pattern_in_shared_directory": {
        "slurm": DIRECTORY,
        "slurm/slurm.conf": file(script("conf"), "0644"),
        "slurm/epilog": file(script("e")),
        "slurm/prolog-a": file(script("a")),
    },
    "glob_star_in_directory_part": "need one directory",
    # Puppet fails here. We make missing parents.
    "glob_parent_missing": {"a": DIRECTORY, **{key.replace("prolog.d", "a/b"): each for key, each in A_AND_B.items()}},
    "glob_source_is_a_file": "must be a directory of scripts",
    "question_mark_is_not_a_glob": "must be a directory of scripts",
    "file_no_source_fresh": "nothing matches",
    "file_path_is_directory": "this is a directory",
}


def without_owners(tree):
    return {name: {key: entry[key] for key in entry.keys() - {"owner", "group"}} for name, entry in tree.items()}


def test_every_hazard_has_a_result_of_our_own():
    assert set(OURS) - {"glob_stray_files"} == {case["name"] for case in CASES if case["failed"] or "hazard" in case}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, run, tmp_path):
    root = tmp_path / "root"
    root.mkdir()
    trees.build(root, case["before"])
    before = trees.read(root)
    sources = [tmp_path / f"source{number}" for number in range(len(case["sources"]))]
    for path, tree in zip(sources, case["sources"], strict=True):
        trees.build(path, tree or {})
    options = {"type": "prolog", "path": f"{root}/{case['path']}", "src": sources, "sourceselect": case["sourceselect"]}
    expected = OURS.get(case["name"], without_owners(case["after"]))
    if isinstance(expected, str):
        with pytest.raises(Refused, match=expected):
            run(**options)
        assert trees.read(root) == before
        return
    assert run(**options, check=True)["changed"] == (expected != before)
    assert trees.read(root) == before
    assert run(**options)["changed"] == (expected != before)
    assert trees.read(root) == expected
    assert not run(**options)["changed"]
