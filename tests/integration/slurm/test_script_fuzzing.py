"""The unit tests' properties of slurm_script's parsers, on many more inputs."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils import scripts
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import declaration
from tests.unit.module_utils.slurm.script.test_declaration import ANYTHING, MANY, ONE, parse

pytestmark = pytest.mark.soak

OPTIONS = st.sampled_from([*declaration.OWN_OPTIONS, *declaration.SHARED])
WORDS = [b"/usr/bin/env", b"/bin/bash", b"-S", b"-u", b" ", b"\t", b"'", b"\\", b"PATH=", b"\r", b"\n", b"\0", b"\xff"]


@settings(max_examples=3000)
@given(st.lists(st.tuples(st.sampled_from([ONE, MANY]), OPTIONS, ANYTHING), min_size=1, max_size=3))
def test_any_entries_give_sets_or_faults(entries):
    sets, faults = parse({"scripts": [{**entry, option: value} for entry, option, value in entries]})
    assert faults or len(sets) == len(entries)


@settings(max_examples=5000)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map(b"".join))
def test_any_first_line_gives_an_interpreter_or_one_fault(line):
    findings = Findings()
    shebang = scripts.check_form(b"#!" + line, "it", findings)
    assert len(findings.faults) == (0 if shebang else 1)
