"""The playbooks follow the table of roles, and the roles keep to what drift needs of them."""

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.plugin_utils.cluster import table
from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import checks, roles

PLAYBOOKS = roles.DIRECTORY.parent / "playbooks"
#: Tasks that change nothing.
SILENT = {
    f"ansible.builtin.{name}"
    for name in ("assert", "debug", "fail", "import_tasks", "include_tasks", "set_fact", "validate_argument_spec")
}


def stages(name, stage=None):
    found = []
    for play in yaml.safe_load((PLAYBOOKS / name).read_text()):
        imported = play.get("ansible.builtin.import_playbook")
        if imported:
            found += stages(imported, play.get("vars", {}).get("__batchyard_stage"))
        elif "cluster_stage" in play["hosts"]:
            found.append(stage or "preview")
    return found


def tasks(listed):
    for task in listed:
        yield task
        yield from tasks(task.get("block", []) + task.get("rescue", []) + task.get("always", []))


def test_site_and_drift_survey_every_role_and_site_has_a_play_for_each_stage():
    surveyed = {role for each in table.SCHEDULERS.values() for role in each.roles}
    assert surveyed | set(table.PREVIEWED) == set(roles.ROLES)
    survey = ["survey", "packages", "pbs_packages"]
    slurm = [*table.SLURM.stages, "undo", "undo_keys", "finish"]
    pbs = [f"pbs_{stage}" for stage in ("before", *table.PBS.stages, "submit", "undo", "finish")]
    assert (stages("slurm.yml"), stages("pbs.yml")) == (survey + slurm, survey + pbs)
    assert stages("site.yml") == ["preview", *survey, *slurm, *pbs, *table.PREVIEWED]
    assert stages("drift.yml") == ["preview", "survey"]


def test_the_table_has_every_role_with_its_checks_and_its_variables_prefixes():
    assert set(roles.ROLES) == {path.name for path in roles.DIRECTORY.iterdir()}
    assert {check for row in roles.ROLES.values() for check in row.checks} == set(checks.CHECKS)
    for row, defaults, _specs in roles.load(DataLoader()):
        assert [name for name in defaults if not name.startswith((f"{row.name}_", *row.other_prefixes))] == []
        assert set(row.variables.values()) <= set(defaults)


@pytest.mark.parametrize("role", roles.ROLES)
def test_every_task_obeys_check_mode_and_registers_its_change(role):
    for path in (roles.DIRECTORY / role / "tasks").iterdir():
        for task in tasks(yaml.safe_load(path.read_text())):
            assert task.get("check_mode", True) is True, task["name"]
            if not (SILENT & task.keys() or "block" in task):
                assert task.get("register", "").startswith(f"__{role}_"), task["name"]
                assert "loop" not in task, task["name"]
