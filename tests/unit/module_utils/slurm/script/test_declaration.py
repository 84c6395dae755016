import ctypes

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import bundle, declaration, patterns

TEXT = "#!/bin/sh\n"
ONE = {"type": "prolog", "path": "/etc/slurm/prolog", "content": TEXT}
MANY = {"type": "prolog", "path": "/etc/slurm/prolog.d/*", "files": {"a": TEXT}}


def parse(options):
    findings = Findings()
    sets = declaration.declare(options, findings)
    declaration.check_together(sets, findings)
    return sets, [str(fault) for fault in findings.faults]


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({**ONE, "type": "prolg"}, "(did you mean prolog?)"),
        ({**ONE, "path": None}, "path: expected an absolute path"),
        ({**ONE, "path": "prolog.sh"}, "path: expected an absolute path"),
        ({**ONE, "path": "/etc/slurm/prolog.d/"}, "write /etc/slurm/prolog.d/*"),
        ({**ONE, "path": "/etc/slurm/{a,b}"}, "does not expand braces"),
        ({**MANY, "path": "/srv/hooks/.*"}, "hidden files"),
        ({**MANY, "keep": "[9-0]*"}, "keep: [9-0]*: a range in brackets runs backwards"),
        ({**MANY, "type": "task_prolog"}, "only for prolog and epilog"),
        ({**MANY, "type": "prolog_slurmctld"}, "only for prolog and epilog"),
        ({**ONE, "mode": 755}, 'in quotes, such as "0755", got 755'),
        ({**ONE, "mode": 500}, "in quotes"),
        ({**ONE, "mode": "u+x"}, "expected an octal mode"),
        ({**ONE, "mode": "0644"}, "cannot be read and executed"),
        ({**ONE, "type": "task_epilog", "mode": "0700"}, "runs as the job's user"),
        ({**ONE, "purge": "perhaps"}, "purge: expected true or false"),
        ({**ONE, "src": "prolog"}, "either content or src"),
        ({**ONE, "content": None, "src": "#!/bin/sh\necho\n"}, "text goes in content"),
        ({**ONE, "content": None, "files": {"prolog": TEXT}}, "give its text as content"),
        ({**ONE, "content": ["#!/bin/sh"]}, "expected the text of a script"),
        ({**MANY, "content": TEXT}, "name each script under files"),
        ({**MANY, "files": ["a"]}, "expected a mapping from file name"),
        ({**MANY, "files": {"../a": TEXT}}, "expected a plain file name"),
        ({**MANY, "files": {".a": TEXT}}, "would never run it"),
        ({**MANY, "path": "/etc/slurm/*"}, "shared with other software"),
        ({**MANY, "path": "/usr/local/bin//*"}, "shared with other software"),
        ({**MANY, "path": "/etc/*", "state": "absent"}, "shared with other software"),
        ({**MANY, "path": "/*"}, "shared with other software"),
        ({"scripts": [ONE], "path": "/x"}, "path: cannot be given beside scripts"),
        ({"scripts": [ONE, "prolog"]}, "scripts[1]: expected a mapping"),
        ({"scripts": [{**ONE, "kep": []}]}, "scripts[0].kep: unknown option (did you mean keep?)"),
        ({"scripts": [ONE, {**ONE, "mode": "0700"}]}, "declared otherwise by scripts[0]"),
        ({"scripts": [ONE, {**ONE, "state": "absent"}]}, "declared absent by scripts[1].path"),
        ({"scripts": [ONE] * 1001}, "at most 1000 entries"),
        ({**MANY, "files": dict.fromkeys(range(1001), TEXT)}, "more than 1000 scripts"),
    ],
)
def test_a_fault_is_named(options, fault):
    (found,) = parse(options)[1]
    assert fault in found


def test_the_limit_on_size():
    assert parse({**ONE, "content": "#" * (2**26 + 1)})[1] == [
        "scripts: more than 64 MiB of scripts, the limit for one call"
    ]


@pytest.mark.parametrize(
    "typed",
    [
        {"mode": 0o755},
        {"mode": "755"},
        {"mode": "", "owner": None, "purge": "", "keep": None, "src": "", "files": None, "state": ""},
        {"type": "Prolog", "state": "Present", "purge": "yes", "backup": "False"},
        {"path": " /etc//slurm/prolog\n"},
        {"content": "\ufeff#!/bin/sh\r\n"},
    ],
)
def test_input_as_it_is_typed_means_the_same(typed):
    assert parse({"scripts": [{**ONE, **typed}]}) == parse({"scripts": [ONE]})


def test_options_beside_scripts_are_the_entries_defaults():
    entries = [MANY, {**ONE, "type": "TaskProlog", "purge": True}]
    sets, _ = parse({"scripts": entries, "purge": "false", "keep": "a, b\nc"})
    assert [(each.type, each.purge, each.keep) for each in sets] == [
        ("prolog", False, ["a", "b", "c"]),
        ("task_prolog", True, ["a", "b", "c"]),
    ]


def test_an_empty_list_is_valid():
    assert parse({"scripts": []}) == ([], [])


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("/*?[]!^-.a\\{},"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.sampled_from([ONE, MANY]), st.sampled_from([*declaration.OWN_OPTIONS, *declaration.SHARED]), ANYTHING)
def test_any_value_gives_a_set_or_a_fault(entry, option, value):
    sets, faults = parse({"scripts": [{**entry, option: value}]})
    assert sets or faults


PIECES = ["*", "?", "a", "1", "-", ".", "[a1]", "[!a]", "[^1]", "[0-9]", "[[:digit:]]"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join), st.text("a1.-^", min_size=1, max_size=3))
def test_patterns_match_as_in_the_c_library(pattern, name):
    fnm_period = 4
    assert patterns.matches(pattern, name) == (
        ctypes.CDLL(None).fnmatch(pattern.encode(), name.encode(), fnm_period) == 0
    )


@given(st.dictionaries(st.text(), st.tuples(st.binary(), st.booleans()), max_size=4))
def test_any_scripts_survive_the_bundle(texts):
    (plain,), _ = parse({"type": "prolog", "path": "/p/*"})
    filled = plain._replace(scripts={name: declaration.Script(*each) for name, each in texts.items()}, skipped=["x"])
    assert bundle.unpack(bundle.pack([filled, plain, filled]), [plain] * 3) == [filled, plain, filled]
