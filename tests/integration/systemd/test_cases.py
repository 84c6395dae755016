"""Drop-ins whose fate was recorded on systemd 252. The verdicts are model-labelled. BATCHYARD_SUITE picks a version."""

import json
import os
import re
from pathlib import Path

import pytest

from tests.integration.systemd.demo import UNITS, Demo, did

pytestmark = pytest.mark.hosts

RECORDED = json.loads((Path(__file__).parents[2] / "data/systemd/dropin-cases.json").read_text())
# Each case gets units of its own, so that they share one host.
CASES = {
    case["name"]: json.loads(re.sub(r"demo|nick", rf"\g<0>{number}", json.dumps(case)))
    for number, case in enumerate(RECORDED)
}
# The module adds the suffix whose lack makes systemd pass over this file.
CASES["file_name_without_conf"].update(verdict="applied", effective_on_252={"Nice": "5"})
# Under the usual name, other cases' files would hide this one.
CASES["type_wide_directory"].update(file="50-all.conf", effective_on_252={"Nice": "5"})
OTHER_VERDICTS = {
    247: {"percent_known_specifier": "unit_broken"},
    252: {},
    257: {"key_of_newer_systemd": "applied"},
}
WARNINGS = {
    "after_cannot_be_reset": "cannot reset a dependency",
    "argument_unknown_escape": "unknown escape",
    "deprecated_key": "please use MemoryMax=",
    "environmentfile_beats_environment": ".env overrides T_A",
    "install_section": "[Install] does nothing",
    "instance_hides_template_file_of_same_name": "@0.service.d/50-ours.conf in place of",
    "key_of_newer_systemd": "no RestartMaxDelaySec=",
    "later_dropin_wins": "override.conf is read later and overrides Nice",
    "later_vendor_dropin_wins": "90-vendor.conf is read later and overrides Nice",
    "masked_unit": "is masked",
    "set_property_file_wins": "50-MemoryMax.conf is read later and overrides MemoryMax",
    "trailing_backslash_silent": "makes Nice= a part of this value",
    "unit_not_found": "is not installed",
}
ADVICE = {
    "execstart_under_unit": "ExecStart belongs in [Service]",
    "no_section": "Nice belongs in [Service]",
    "section_wrong_case": "did you mean Service?",
    "key_misspelt": "did you mean LimitMEMLOCK?",
    "key_wrong_case": "did you mean Nice?",
    "execstart_twice_simple": "Put an empty ExecStart= line before yours",
    "environment_percent_encoded_url": "write %%",
    "environment_space_unquoted": "quote values with spaces",
    "file_name_with_leading_dot": "starts with a letter or digit",
    "execstart_mode_0660": "probe-0660 is not executable",
    "execstartpre_missing_program": "/usr/bin/absent is not executable",
    "execstartpre_second_program_missing": "/usr/bin/absent",
    "requires_absent_unit": "absent.service not found",
    "unknown_user": "217",
    "environmentfile_missing": "Result=resources",
}


@pytest.fixture(scope="module")
def version(host):
    for path, mode in (("probe", "755"), ("probe-0660", "660")):
        host.write(f"/usr/local/bin/{path}", "#!/bin/sh\nexec sleep 1000\n", mode)
    return int(host.sh("systemctl --version").split()[1])


@pytest.mark.parametrize("name", CASES)
def test_case(host, version, name):
    case = CASES[name]
    for path, text in case["host_files"].items():
        host.write(path, text)
    for path, target in case.get("host_links", {}).items():
        host.run(["ln", "-s", target, path])
    member = Demo(host, case.get("member", case["unit"]))
    if "member" in case:
        member.systemctl("start")
    args = {"unit": case["unit"], "name": case["file"], "content": case["dropin"]}
    verdict = OTHER_VERDICTS[version].get(name, case["verdict"])
    if verdict in ("ignored", "partly_ignored", "unit_broken"):
        expect_refusal(member, case, args)
    elif verdict == "start_fails":
        expect_old_service(member, case, args)
    else:
        warning = None if (version, name) == (247, "deprecated_key") else WARNINGS.get(name)
        expect_acceptance(member, args, warning, case.get("effective_on_252", {}) if version == 252 else {})
    if case["unit"] == "service":
        assert did(member.override(**args, state="absent")) == {"changed", "reloaded"}


def expect_refusal(member, case, args):
    before = member.host.snapshot(UNITS)
    result = member.override(**args, fails=True)
    assert not result["changed"]
    assert member.host.snapshot(UNITS) == before
    assert ADVICE.get(case["name"], "") in result["msg"]
    places = {fault["place"] for fault in result["faults"]}
    assert {f"content, line {number}" for number in case.get("dropped_lines", [])} <= places
    assert "p%40x" not in json.dumps(result)


def expect_old_service(member, case, args):
    member.systemctl("start")
    before = member.host.snapshot(UNITS)
    result = member.override(**args, restart=True, settle=1, fails=True)
    assert "faults" in result or result["rolled_back"]
    assert ADVICE[case["name"]] in result["msg"]
    assert member.host.snapshot(UNITS) == before
    assert (member.show("ActiveState"), member.show("DropInPaths")) == ("active", "")


def expect_acceptance(member, args, warning, effective):
    first = member.override(**args)
    assert did(first) == {"changed", "reloaded"}
    assert member.host.read(first["path"]).splitlines() == args["content"].lstrip("\ufeff").splitlines()
    assert warning in "\n".join(first["warnings"]) if warning else not first["warnings"], first["warnings"]
    assert did(member.override(**args)) == set()
    shown = member.host.sh(["systemctl", "show", "-p", ",".join(effective), member.name]) if effective else ""
    for key, value in effective.items():
        # A unit that sets no Nice has that of whoever runs the tests.
        expected = str(os.nice(0)) if (key, value) == ("Nice", "0") else value
        assert comparable(shown_value(shown, key)) == comparable(expected)


def shown_value(shown, key):
    """Without the times, process ids and machine id, which were not recorded."""
    shown = re.sub("[0-9a-f]{32}", "<machine-id>", shown)
    values = re.findall(rf"^{key}=(.*?)(?=^\w+=|\Z)", shown, re.MULTILINE | re.DOTALL)
    return re.sub(r" ; (start_time|next_elapse)=[^}]*}", " }", "\n".join(values))


def comparable(value):
    return sorted(value.replace("/usr/lib/", "/lib/").split())
