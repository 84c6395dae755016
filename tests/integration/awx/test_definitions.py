"""What the loader hands to awx.awx, held to AWX's rules, and the execution environment's definition."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ansible_collections.batchyard.hpc.plugins.plugin_utils.maintenance import request
from tests.hosts import awx
from tests.hosts.lab import REPOSITORY

ROLE_VARIABLES = {
    name for path in REPOSITORY.glob("roles/*/defaults/main.yml") for name in yaml.safe_load(path.read_text())
}
#: Variables of a playbook that its survey does not ask for.
NOT_ASKED = {"validate_ignore_variables", "drift_json"}


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    settings = {"scm_branch": "main", "scm_credential": "Git", "munge_credential": "Key", "image": "example.org/ee"}
    return awx.load(tmp_path_factory.mktemp("home"), **{f"batchyard_awx_{k}": v for k, v in settings.items()})


@pytest.fixture(scope="module")
def templates(calls):
    found = {args["name"].removeprefix("HPC: "): args for module, args in calls if module == "job_template"}
    assert len(found) == 12
    return found


def expressions(path):
    """The Jinja of a playbook and of the task files that it imports."""

    def walk(data, key):
        if isinstance(data, dict):
            return [text for name, value in data.items() for text in walk(value, name)]
        if isinstance(data, list):
            return [text for item in data for text in walk(item, key)]
        if key == "ansible.builtin.import_tasks":
            return [expressions(path.parent / data)]
        return [str(data)] if key in ("when", "that") else re.findall(r"{{.*?}}", str(data), re.DOTALL)

    return " ".join(walk(yaml.safe_load(path.read_text()), ""))


def test_every_call_fits_its_modules_parameters(calls):
    assert {module for module, _ in calls} == set(awx.PARAMETERS)
    for module, args in calls:
        assert ArgumentSpecValidator(awx.PARAMETERS[module]).validate(args).error_messages == []


def test_awx_would_list_each_playbook(templates):
    for template in templates.values():
        path = Path(template["playbook"])
        assert not [part for part in path.parts if part in ("roles", "tasks") or part.startswith(".")]
        assert re.search(r"^\s*(hosts|ansible\.builtin\.import_playbook):", (REPOSITORY / path).read_text(), re.M)


def test_every_survey_keeps_awxs_rules(templates):
    for template in templates.values():
        survey = template["survey_spec"]
        assert {key: type(value) for key, value in survey.items()} == {"name": str, "description": str, "spec": list}
        assert len({question["variable"] for question in survey["spec"]}) == len(survey["spec"]) > 0
        for question in survey["spec"]:
            assert [type(question[key]) for key in ("question_name", "variable", "required")] == [str, str, bool]
            if question["type"] == "multiplechoice":
                assert {type(choice) for choice in question["choices"]} == {str}
            else:
                assert (question["type"], type(question["min"]), type(question["max"])) in [
                    ("text", int, int),
                    ("textarea", int, int),
                ]
            if "default" in question:
                awx.accepted([question], {question["variable"]: question["default"]})


def test_every_survey_asks_for_what_its_playbook_reads(templates):
    for name, template in templates.items():
        asked = {question["variable"] for question in template["survey_spec"]["spec"]}
        jinja = expressions(REPOSITORY / template["playbook"])
        read = set(re.findall(r"(?<![\w'])(?:op|drift|validate)_\w+", jinja))
        assert asked - ROLE_VARIABLES - set(request.VARIABLES) == read - NOT_ASKED, name


def test_no_role_variable_is_overridden_unless_someone_chooses_to(templates):
    for template in templates.values():
        assert not template["ask_variables_on_launch"]
        assert not ROLE_VARIABLES & set(template["extra_vars"])
        for question in template["survey_spec"]["spec"]:
            if question["variable"] in {*ROLE_VARIABLES, *request.VARIABLES} - {"maintenance_campaign"}:
                assert (question["type"], question["required"]) == ("multiplechoice", False)
                assert "default" not in question


def test_only_drift_can_be_sliced(templates):
    assert {template["job_slice_count"] for template in templates.values()} <= {1}
    assert [name for name, template in templates.items() if template["ask_job_slice_count_on_launch"]] == ["Drift"]


def test_the_munge_key_is_secret_and_goes_only_where_it_is_needed(calls, templates):
    definition = dict(calls)["credential_type"]
    assert [(field["id"], field["secret"]) for field in definition["inputs"]["fields"]] == [("key", True)]
    assert definition["injectors"] == {"extra_vars": {"munge_key": "{{ key }}"}}
    assert [name for name, template in templates.items() if "Key" in template["credentials"]] == ["Deploy", "Drift"]


def test_ansible_builder_accepts_the_execution_environment(tmp_path):
    shutil.copytree(REPOSITORY / "extensions/awx", tmp_path / "extensions/awx")
    tarball = "{namespace}-{name}-{version}.tar.gz".format(**yaml.safe_load((REPOSITORY / "galaxy.yml").read_text()))
    (tmp_path / "dist").mkdir()
    (tmp_path / "dist" / tarball).touch()
    builder = Path(sys.executable).parent / "ansible-builder"
    options = ["--file", "extensions/awx/execution-environment.yml", "--context", "dist/context"]
    subprocess.run([builder, "create", *options], cwd=tmp_path, check=True)
    build = tmp_path / "dist/context/_build"
    assert [each["name"] for each in yaml.safe_load((build / "requirements.yml").read_text())["collections"]] == [
        tarball
    ]
    assert (build / tarball).exists()
