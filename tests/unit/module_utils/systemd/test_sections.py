import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import sections, unitfile


def render(typed, **options):
    findings = Findings()
    text = sections.render({"Service": yaml.safe_load(typed)}, "sections", findings, **options).text
    return text.splitlines()[2:], findings


@pytest.mark.parametrize(
    ("typed", "lines"),
    [
        ("Restart: no", ["Restart=no"]),
        ("PrivateTmp: true", ["PrivateTmp=yes"]),
        ("UMask: 0027", ["UMask=0027"]),
        ("UMask: 0077", ["UMask=0077"]),
        ("UMask: 0177", ["UMask=0177"]),
        ("UMask: '27'", ["UMask=27"]),
        ("RuntimeDirectoryMode: 0755", ["RuntimeDirectoryMode=0755"]),
        ("SocketMode: 0660", ["SocketMode=0660"]),
        ("Nice: 0", ["Nice=0"]),
        ("Nice:", []),
        ("ExecStart: /bin/a %i", ["ExecStart=", "ExecStart=/bin/a %i"]),
        ("ExecStart: ['', /bin/a]", ["ExecStart=", "ExecStart=/bin/a"]),
        ("ExecStart: []", []),
        ("ExecStartPre: [/bin/a, /bin/b]", ["ExecStartPre=/bin/a", "ExecStartPre=/bin/b"]),
        ("ExecStop: |\n  /bin/a\\\n  -b\n", ["ExecStop=/bin/a -b"]),
        (r"SyslogIdentifier: a\\", [r"SyslogIdentifier=a\\"]),
        (r"""Environment: {A: '5% "$x" \', B: null, C: 1}""", [r'Environment="A=5%% \"$x\" \\"', 'Environment="C=1"']),
    ],
)
def test_a_value_is_written_as_meant(typed, lines):
    written, findings = render(typed)
    assert (written, findings.faults, findings.warnings) == (lines, [], [])


@pytest.mark.parametrize(
    ("one", "other"),
    [("OnBootSec", "OnCalendar"), ("ListenStream", "ListenDatagram"), ("ConditionHost", "ConditionPathExists")],
)
def test_a_reset_does_not_drop_a_related_key_given_before_it(one, other):
    assert render(f"{{{one}: ['', a], {other}: ['', b]}}")[0] == [f"{one}=", f"{other}=", f"{one}=a", f"{other}=b"]


def test_a_unit_file_needs_no_reset():
    assert render("ExecStart: /bin/a", drop_in=False)[0] == ["ExecStart=/bin/a"]


def test_a_variable_whose_spelling_yaml_lost_warns():
    written, findings = render("Environment: {A: yes, B: 1.10}")
    assert written == ['Environment="A=true"', 'Environment="B=1.1"']
    assert len(findings.warnings) == 2


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("UMask: 27", 'in quotes, such as "0027"'),
        ("UMask: 117", 'in quotes, such as "0117"'),
        ("StateDirectoryMode: 755", 'in quotes, such as "0755"'),
        ("OnCalendar: 12:30", "quote it"),
        ('Description: "a\\nNice=5"', "line break"),
        ('Description: "a\\rNice=5"', "line break"),
        ("Description: a\\", "swallow"),
        ('Description: "a\\0"', "NUL"),
        ('Environment: {A: "\\uffff"}', "noncharacter"),
        ("Nice: {a: 1}", "only Environment takes a mapping"),
        ("Environment=A=secret: 1", "name of a key"),
        ("Environment: {A=secret: }", "variable's name"),
        ("Environment: {A: [secret]}", "expected text"),
        ("[Nice=5]", "mapping of keys"),
    ],
)
def test_a_value_that_cannot_arrive_is_refused(typed, cause):
    written, findings = render(typed)
    assert written == []
    assert cause in findings.faults[0].message
    assert "secret" not in str(findings.faults)


def test_a_command_keeps_its_arguments_literal():
    assert sections.command("/bin/a", "-v=5", "$X 5%", ";", "") == '/bin/a -v=5 "$$X 5%%" ";" ""'


@given(st.text("a=[]#\\\n\r \"'", max_size=12))
def test_no_value_adds_or_swallows_a_key(value):
    findings = Findings()
    keys = {"Description": value, "Environment": {"A": value}, "Nice": 5}
    lines = unitfile.parse(sections.render({"Service": keys}, "sections", findings).text)
    assert [line.key for line in lines[1:]] == list(keys)[bool(findings.faults) :]


def test_variables_in_one_pair_of_quotes_warn_unless_a_mapping_says_so():
    assert len(render("""Environment: '"A=1 B=2"'""")[1].warnings) == 1
    assert not render("Environment: {A: 1 B=2}")[1].warnings
