import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import dropin, unitfile


def test_lines_are_joined_and_numbered_as_systemd_does():
    lines = unitfile.parse("\ufeff[Service]\r\n# note\\\nA = 1\\\n; between\n2\rB=\\\\\nC\n")
    assert [line[:5] for line in lines[1:]] == [
        (3, 5, "Service", "A", "1 2"),
        (6, 6, "Service", "B", "\\\\"),
        (7, 7, "Service", "", ""),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "Environment=A=secret",
        'Environment="A=one secret" B=secret',
        "Environment=A=one secret",
        "Environment=A=1 \\\n B=secret",
        "Enviroment=A=secret",
        "environment = A=secret",
        "Environment A=secret",
        "Nice=5\\\nEnvironment=A=secret",
        "Description=x\\\nEnvironment=A=secret",
        "#Environment=A=secret",
        "SetCredential=key:secret",
    ],
)
def test_a_secret_is_masked(line):
    text = unitfile.masked(f"[Service]\n{line}\nUMask=0027\n")
    assert "secret" not in text
    assert text.endswith("(hidden)\nUMask=0027\n")


def test_what_is_no_secret_is_shown():
    text = (
        "[Service]\nEnvironmentFile=/etc/a\nEnvironment=\nDescription=An environment for jobs\nExecStart=/bin/env a\n"
    )
    assert unitfile.masked(text) == text


def test_secrets_are_as_the_process_has_them():
    assert unitfile.secrets('[Service]\nEnvironment="A=p%%40 \\"x" B=1 C=word\n') == ['p%40 "x', "word"]


def test_text_from_windows_is_cleaned():
    assert unitfile.from_content("\ufeff[Unit]\r\n", "content", Findings()).text == "[Unit]\n"


def test_text_past_the_limit_is_refused():
    findings = Findings()
    assert unitfile.from_content("#" * (unitfile.LARGEST + 1), "content", findings).text == ""
    assert "limit" in findings.faults[0].message


@pytest.mark.parametrize(
    ("ours", "later", "lost"),
    [
        ("Nice=5", "Nice=9", {"Nice"}),
        ("Nice=5", "Nice=5\nUMask=0", set()),
        ("ExecStartPre=/a", "ExecStartPre=/b", set()),
        ("ExecStart=\nExecStart=/a", "ExecStart=\nExecStart=/b", {"ExecStart"}),
        ("Environment=A=1 B=1", "Environment=B=2 C=2", {"the variable B"}),
    ],
)
def test_what_a_later_file_overrides(ours, later, lost):
    assert dropin.shadowed(*(unitfile.parse(f"[Service]\n{text}") for text in (ours, later))) == lost


PIECES = st.sampled_from([*"[]=#;\\\n\r\"' %\0\ufeff", "[Service]", "Environment=", "After=", "A=b"]) | st.characters()
TEXTS = st.lists(PIECES, max_size=40).map("".join)


def read_every_way(text):
    source = unitfile.from_content(text, "content", Findings())
    lines = unitfile.parse(source.text)
    numbers = [number for line in lines for number in range(line.first, line.last + 1)]
    assert numbers == sorted(set(numbers))
    assert all(secret for secret in unitfile.secrets(source.text))
    assert "hunter2" not in unitfile.masked(f"{source.text}\nEnvironment=K=hunter2\n")
    dropin.shadowed(lines, lines)


@given(TEXTS)
def test_any_text_can_be_read(text):
    read_every_way(text)


@pytest.mark.soak
@settings(max_examples=30000)
@given(TEXTS)
def test_any_text_can_be_read_at_length(text):
    read_every_way(text)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("RequiresMountsFor=", "cannot reset"),
        ("OnFailure=", "cannot reset"),
        ('Environment="HTTP_PROXY=http://p:1 HTTPS_PROXY=http://p:1 NO_PROXY=a"', "the value of HTTP_PROXY;"),
        ('Environment="http_proxy=p https_proxy=p"', "the value of http_proxy;"),
        ('Environment="A=1" "B=2" C=3', None),
        ('Environment="OPTIONS=-e A=1 -Dx=y" "TEXT=it is a=b"', None),
        ("ConditionPathExists=", None),
    ],
)
def test_a_line_that_does_not_do_what_it_seems_to_is_warned_of(line, words):
    findings = Findings()
    unitfile.from_content(f"[Unit]\n{line}\n", "content", findings)
    assert [words in each.message for each in findings.warnings] == [True] * bool(words)
