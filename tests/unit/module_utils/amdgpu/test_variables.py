"""The options of both modules, as the role's variables and with no host."""

from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ansible_collections.batchyard.hpc.plugins.module_utils.amdgpu import declaration, driver, flags
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.roles import ROLES, variable_names
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import checks
from tests.standins.amdgpu.plugin import USAGE

REPOSITORY = Path(__file__).parents[4]
ROLE = REPOSITORY / "roles/amd_k8s_device_plugin"
PREFIX = "amd_k8s_device_plugin_"
DIGEST = "ab" * 32


def check(**options):
    given = {PREFIX + name: value for name, value in options.items()}
    options = ROLES["amd_k8s_device_plugin"].options({f"{PREFIX}checksum": None, **given})
    findings = Findings(names=variable_names(options))
    checks.CHECKS["amdgpu"].run(checks.Inputs(given, options, (), (), None, "auto", None), findings)
    return findings


def arguments(**options):
    findings = Findings()
    line = declaration.declare(options, findings).command_line
    assert not findings.faults
    return " ".join(line.arguments)


@pytest.mark.parametrize(
    "path", [ROLE / "defaults/main.yml", REPOSITORY / "playbooks/inventory/group_vars/amd_gpu.yml"]
)
def test_the_defaults_and_the_example_are_clean(path):
    findings = check(**{name.removeprefix(PREFIX): value for name, value in yaml.safe_load(path.read_text()).items()})
    assert findings.faults + findings.warnings == []


def test_the_roles_defaults_agree_with_the_modules():
    defaults = yaml.safe_load((ROLE / "defaults/main.yml").read_text())
    modules = {name: spec["default"] for name, spec in declaration.ARGUMENTS.items() if "default" in spec}
    assert {name: defaults[PREFIX + name] for name in modules} == modules


def test_the_known_flags_are_those_that_the_real_plugin_lists():
    assert sorted(flags.KNOWN) == flags.offered(USAGE)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "-logtostderr=true -stderrthreshold=INFO -v=5"),
        ({"flags": "", "extra_args": None}, "-logtostderr=true -stderrthreshold=INFO -v=5"),
        ({"flags": {"v": "05", "-Pulse": " 10 ", "logtostderr": "Yes"}}, "-logtostderr=true -pulse=10 -v=5"),
        ({"flags": {"resource-naming-strategy": "Mixed"}}, "-resource_naming_strategy=mixed"),
        ({"flags": {"stderrthreshold": "warning", "v": None, "pulse": ""}}, "-stderrthreshold=WARNING"),
        ({"flags": {"pulse": 0, "logtostderr": False}}, "-logtostderr=false -pulse=0"),
        ({"flags": '{"log_dir": "/var/log/AMD"}'}, "-log_dir=/var/log/AMD"),
        ({"flags": {}, "extra_args": ["--pulse", 5, "-logtostderr", "-v=2"]}, "-pulse=5 -logtostderr=true -v=2"),
        ({"flags": {}, "extra_args": ["-logbuflevel", "-1", "-site", "A b"]}, "-logbuflevel=-1 -site=A b"),
        ({"flags": {"v": 2}, "extra_args": ["-v=2"]}, "-v=2"),
        ({"flags": {"v": 2}, "extra_args": ["mine"], "wrapper_content": '#!/bin/sh\nexec x "$@"'}, "-v=2 mine"),
    ],
)
def test_flags_as_users_write_them_arrive_as_the_plugin_wants_them(options, expected):
    assert arguments(**options) == expected


@pytest.mark.parametrize(
    ("options", "place", "words"),
    [
        ({"flags": {"pulse": "10s"}}, "flags.pulse", "whole seconds"),
        ({"flags": {"pulse": -1}}, "flags.pulse", "whole seconds"),
        ({"flags": {"pulse": True}}, "flags.pulse", "whole seconds"),
        ({"flags": {"puls": 10}}, "flags.puls", "did you mean pulse?"),
        ({"flags": {"resource_naming_strategy": "both"}}, "flags.resource_naming_strategy", "single or mixed"),
        ({"flags": {"logtostderr": "maybe"}}, "flags.logtostderr", "true or false"),
        ({"flags": {"log_dir": "/a\nExecStart=/bin/x"}}, "flags.log_dir", "absolute path"),
        ({"flags": {"vmodule": ["a=1"]}}, "flags.vmodule", "FILE=LEVEL"),
        ({"flags": {"x=5": 1}}, "flags.x=5", "name alone"),
        ({"flags": ["-v=5"]}, "flags", "mapping"),
        ({"extra_args": ["watch", "-pulse=5"]}, "extra_args", "bare word 'watch'"),
        ({"extra_args": ["--", "-pulse=5"]}, "extra_args", "bare word '--'"),
        ({"extra_args": ["-alsologtostderr", "false"]}, "extra_args", "write -flag=value"),
        ({"extra_args": ["-pulse"]}, "extra_args[0]", "needs a value"),
        ({"extra_args": ["-v=2"]}, "extra_args[0]", "another value"),
        ({"extra_args": "-log_dir=/var/log -pulse=10"}, "extra_args[0]", "one argument in each item"),
        ({"extra_args": ["-pulse 10"]}, "extra_args[0]", "one argument in each item"),
        ({"expected_gpus": "eight"}, "expected_gpus", "whole number"),
        ({"expected_gpus": 0}, "expected_gpus", "from 1"),
        ({"wait": 10**9}, "wait", "to 3600"),
        ({"unit": "plugin.timer"}, "unit", "one service"),
        ({"binary": "bin/plugin"}, "binary", "absolute"),
        ({"wrapper": "/usr/bin//amd-k8s-device-plugin"}, "wrapper", "replace the binary"),
        ({"wrapper_content": 'exec plugin "$@"'}, "wrapper_content", "no #! line"),
        (
            {"wrapper_content": '#!/bin/sh\nexec /usr/bin/amd-k8s-device-plugin watch "$@"'},
            "wrapper_content",
            "'watch'",
        ),
        ({"src": "plugin"}, "checksum", "SHA-256"),
        ({"src": "plugin", "checksum": "md5:" + DIGEST[:32]}, "checksum", "SHA-256"),
        ({"device_mode": 660}, "device_mode", "in quotes"),
        ({"device_mode": 666}, "device_mode", "in quotes"),
        ({"device_mode": "0777"}, "device_mode", "read and write"),
        ({"device_group": 'x", RUN+="/bin/y'}, "device_group", "name or number"),
    ],
)
def test_a_mistake_is_named_with_its_variable(options, place, words):
    (fault,) = check(**options).faults
    assert fault.place == PREFIX + place
    assert words in fault.message


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"flags": {"pulse": 10}}, "log files into /tmp"),
        ({"extra_args": ["-site_only=1"]}, "only the binary"),
        ({"wrapper_content": "#!/bin/sh\nexec /usr/bin/amd-k8s-device-plugin\n"}, "will not reach"),
    ],
)
def test_what_is_merely_odd_is_a_warning(options, words):
    findings = check(**options)
    assert not findings.faults
    assert [words in warning.message for warning in findings.warnings] == [True]


@pytest.mark.parametrize("mode", [0o660, "0660", "660", " 0o660 "])
def test_modes_as_yaml_and_surveys_deliver_them(mode):
    assert driver.declare({"device_mode": mode, "device_group": 110}, Findings()) == driver.Access(0o660, "110")


@pytest.mark.parametrize(
    ("command_line", "found"),
    [
        ("ro modprobe.blacklist=amdgpu iommu=pt", True),
        ("modprobe.blacklist=radeon,amdgpu", True),
        ("modprobe.blacklist=radeon amdgpu.noretry=0", False),
    ],
)
def test_a_blacklist_on_the_kernels_command_line_is_recognised(command_line, found):
    assert bool(driver.BLACKLISTED.search(command_line)) == found


@pytest.mark.parametrize("text", [DIGEST, f"SHA256:{DIGEST.upper()}", f"{DIGEST}  amd-k8s-device-plugin\r\n"])
def test_checksums_as_tools_print_them(text):
    assert declaration.digest(text, "checksum", Findings()) == DIGEST


def test_a_wrapper_saved_on_windows_is_cleaned():
    declared = declaration.declare({"wrapper_content": '\ufeff#!/bin/sh\r\nexec x "$@"\r\n'}, Findings())
    assert declared.wrapper_content == b'#!/bin/sh\nexec x "$@"\n'


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.sampled_from(["-v", "-", "--", "="])
NAMES = st.sampled_from(sorted(flags.KNOWN)) | st.text(max_size=5) | st.integers()
OPTIONS = sorted({*declaration.ARGUMENTS, "device_mode", "device_group", "src"} - {"for_role", "binary_src"})


@given(st.dictionaries(st.sampled_from(OPTIONS), SCALARS | st.lists(SCALARS) | st.dictionaries(NAMES, SCALARS)))
def test_any_value_is_taken_or_refused_by_its_variable(options):
    assert all(fault.place.startswith(PREFIX) for fault in check(**options).faults)
