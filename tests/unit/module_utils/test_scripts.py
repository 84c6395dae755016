import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils import scripts
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings

PROGRAM = Path("/bin/true").read_bytes()
PYTHON = f"#!{sys.executable}\n".encode()


def faults(content, **options):
    findings = Findings()
    scripts.check({"it": content, "sound": b"#!/bin/sh\n"}, findings, **options)
    return [str(fault) for fault in findings.faults]


@pytest.mark.parametrize(
    "content",
    [
        b"#!/bin/sh",
        b"#! /bin/bash -eu \n",
        b"#!/usr/bin/env bash\n",
        b"#!/usr/bin/env -S -u X A=b bash -e -u\n",
        b"#!/bin/bash\nshopt -s extglob\ncase $1 in @(a|b)) ;; esac\n",
        b"#!/bin/bash\n# caf\xe9\n",
        b"#!/bin/cat\nnot ( shell\n",
        PYTHON + "print('café')\n".encode(),
        PROGRAM,
    ],
    ids=lambda content: repr(content[:30]),
)
def test_accepted(content):
    assert faults(content, search_path=scripts.NO_PATH) == []


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b" \n", "empty"),
        ("#!/bin/sh\n".encode("utf-16"), "UTF-16"),
        (b"#!/bin/sh\recho\r", "carriage return"),
        (b"#!\n", "absolute path"),
        (b"#!bash\n", "absolute path"),
        (b"#!/" + b"x" * 300, "at most 255 bytes"),
        (b"#!/bin\n", "not executable"),
        (b"#!/etc/passwd\n", "not executable"),
        (b"#!/usr/bin/env\n", "no program"),
        (b"#!/usr/bin/env bash -e\n", "as one word"),
        (b"#!/bin/bash -eo pipefail\n", "as one word"),
        (b"#!/usr/bin/env -S PATH=/nowhere bash\n", "bash in /nowhere"),
        (b"#!/bin/bash\n\nif true; then\n", "bash finds a syntax error: line 4"),
        (b"#!/usr/bin/env bash\nfi\n", "bash finds a syntax error: line 2"),
        (PYTHON + b"print 'x'\n", "finds a syntax error: line 2"),
        (PROGRAM[:18] + b"\x08\0" + PROGRAM[20:], "another processor"),
        (PROGRAM[:20], "no #! line"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_refused(content, words):
    (fault,) = faults(content)
    assert fault.startswith("it: ")
    assert words in fault


def test_checking_runs_nothing(tmp_path):
    assert faults(f"#!/bin/bash\ntouch {tmp_path}/a\n".encode()) == []
    assert faults(PYTHON + f"open('{tmp_path}/b', 'w')\n".encode()) == []
    assert list(tmp_path.iterdir()) == []


def test_windows_text_is_cleaned_and_binary_data_is_not():
    assert scripts.clean(b"\xef\xbb\xbf#!/bin/sh\r\necho\r\n") == b"#!/bin/sh\necho\n"
    assert scripts.clean(b"#!/bin/sh\nexit\n\0\r\n") == b"#!/bin/sh\nexit\n\0\r\n"


@given(st.sampled_from([b"", b"#!", b"#!/", b"#!/usr/bin/env ", b"#!/usr/bin/env -S", scripts.ELF]), st.binary())
def test_any_bytes_get_at_most_one_fault_and_no_traceback(start, rest):
    assert len(faults(start + rest, syntax=False)) <= 1


@pytest.mark.parametrize(
    ("line", "warns"),
    [
        ("exec {{ slurm_config_dir }}/run", True),
        ("cd {{slurm_dir}}", True),
        ("x={{ site['dir'] | default('/a') }}", True),
        ("{% if gpus %}", True),
        ("# {{ ansible_managed }}", False),
        ("docker ps --format '{{.ID}} {{ json . }} {{range .A}}{{ .B }}{{ end }}'", False),
        ("""print(f"{{x}} {{}}"); echo ${a%b} ${#x} "${a:-{}}"; awk '{{print}}'""", False),
    ],
)
def test_a_template_that_was_not_rendered_is_warned_of(line, warns):
    findings = Findings()
    assert scripts.check_form(f"#!/bin/sh\n{line}\n".encode(), "it", findings)
    assert [each.message[:6] for each in findings.warnings] == ["line 2"] * warns
