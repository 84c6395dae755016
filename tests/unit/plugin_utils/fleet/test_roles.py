"""The playbooks follow the table of roles, and the roles keep to what drift needs of them."""

import pytest
import yaml
from ansible.parsing.dataloader import DataLoader

from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import checks, roles

PLAYBOOKS = roles.DIRECTORY.parent / "playbooks"
#: Tasks that change nothing.
SILENT = {
    f"ansible.builtin.{name}"
    for name in ("assert", "debug", "fail", "import_tasks", "include_tasks", "set_fact", "validate_argument_spec")
}


def plays(name):
    for play in yaml.safe_load((PLAYBOOKS / name).read_text()):
        imported = play.get("ansible.builtin.import_playbook")
        yield from plays(imported) if imported else [play]


def tasks(listed):
    for task in listed:
        yield task
        yield from tasks(task.get("block", []) + task.get("rescue", []) + task.get("always", []))


def test_every_role_goes_to_the_same_groups_everywhere():
    wanted = {(role, group) for role, row in roles.ROLES.items() for group in row.groups}
    site = set()
    for play in (play for play in plays("site.yml") if "{{" not in play["hosts"]):
        names = [role["role"] if isinstance(role, dict) else role for role in play.get("roles", [])]
        names += [task.get("ansible.builtin.import_role", {}).get("name") for task in tasks(play.get("tasks", []))]
        site |= {(name.rpartition(".")[2], group) for name in names if name for group in play["hosts"].split(":")}
    previews = [play for play in plays("drift.yml") if "__drift_role" in play.get("vars", {})]
    assert site == wanted
    assert {(play["vars"]["__drift_role"], group) for play in previews for group in play["hosts"].split(":")} == wanted
    assert all(play["check_mode"] for play in previews)
    assert set(next(plays("drift.yml"))["hosts"].split(":")) == set(roles.GROUPS)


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
