import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import names


@pytest.mark.parametrize(
    ("typed", "unit", "pattern"),
    [
        (" slurmd\n", "slurmd.service", "slurmd.service"),
        ("fstrim.Timer", "fstrim.timer", "fstrim.timer"),
        ("php8.2-fpm", "php8.2-fpm.service", "php8.2-fpm.service"),
        ("getty@", "getty@.service", "getty@*.service"),
        ("getty@tty-", "getty@tty-.service", "getty@tty-.service"),
        ("user-.slice", "user-.slice", "user-*.slice"),
        ("-.slice", "-.slice", "-.slice"),
        ("mnt-a\\x2db.mount", "mnt-a\\x2db.mount", "mnt-a\\x2db.mount"),
        ("service", "service", "*.service"),
    ],
)
def test_a_unit_and_what_systemctl_is_asked(typed, unit, pattern):
    findings = Findings()
    name = names.unit(typed, "unit", findings)
    assert (str(name), name.pattern, findings.faults, findings.warnings) == (unit, pattern, [], [])


@pytest.mark.parametrize("typed", ["", ".service", "../x", "a b", "a*", "@x", "é", "x" * 300, "a.service.d", "a\nb"])
def test_what_is_no_unit(typed):
    findings = Findings()
    names.unit(typed, "unit", findings)
    assert [fault.place for fault in findings.faults] == ["unit"]


def test_a_misspelt_type_is_pointed_out():
    findings = Findings()
    names.unit("slurmd.servce", "unit", findings)
    assert "did you mean service?" in findings.warnings[0].message


def test_the_suffix_of_a_drop_in_is_implied():
    assert {names.drop_in(typed, "name", Findings()) for typed in ("50-a", "50-a.conf")} == {"50-a.conf"}


@pytest.mark.parametrize("typed", ["", ".conf", ".hidden", "../a", "a/b", "a b", "x" * 300])
def test_what_is_no_drop_in(typed):
    findings = Findings()
    names.drop_in(typed, "name", findings)
    assert findings.faults
