import subprocess

import pytest
from ansible.errors import AnsibleActionFail

from ansible_collections.batchyard.hpc.plugins.plugin_utils import packages, slurm_packages


def test_a_removed_package_or_another_version_is_missing():
    output = "Welcome!\r\npackage manager: apt\r\ninstalled munge 0.5.15-2\r\nconfig-files slurmd 22.05.8-4\r\n"
    wanted = {"debian": ["munge", "munge=0.5.15-2", "munge=0.5.16-1", "slurmd", "unknown"], "redhat": []}
    assert packages.answer(wanted, output)["missing"] == ["munge=0.5.16-1", "slurmd", "unknown"]


def test_rpm_names_what_is_missing():
    output = "/usr/bin/rpm\npackage manager: dnf\nmunge-0.5.13-13.el9.x86_64\npackage slurm is not installed\n"
    result = packages.answer({"debian": [], "redhat": ["munge", "slurm"]}, output)
    assert result == {"family": "redhat", "manager": "dnf", "missing": ["slurm"], "installed": ["munge"]}


def test_another_system_is_named():
    with pytest.raises(AnsibleActionFail, match="neither dpkg nor rpm"):
        packages.answer({"debian": ["munge"], "redhat": ["munge"]}, "")


def test_a_name_stays_text(tmp_path):
    names = ["a; touch made", "$(touch made)", "'"]
    wanted = {"debian": names, "redhat": names}
    done = subprocess.run(["sh", "-c", packages.question(wanted)], cwd=tmp_path, capture_output=True, check=True)
    assert b"yntax" not in done.stderr
    assert list(tmp_path.iterdir()) == []


NODE = {"debian": ["munge", "slurmd", "slurm-client"], "redhat": ["munge", "slurm", "slurm-slurmd"]}
NO_RPMS = "package slurm is not installed|package slurm-slurmd is not installed"


@pytest.mark.parametrize(
    ("said", "more", "missing"),
    [
        ("apt", {}, "munge slurmd slurm-client"),
        ("apt|installed slurm-wlm-basic-plugins 1|installed slurm-client 1|has scontrol", {}, "munge slurmd"),
        ("apt|installed slurm-smd 25|has slurmd|has scontrol|has munged", {}, ""),
        ("apt|installed slurm-smd 25|has slurmctld", {}, "munge slurm-smd-slurmd slurm-smd-client"),
        ("apt|has slurmctld", {}, "munge"),
        ("apt", {"prefix": ["/apps/slurm"]}, "munge"),
        (f"dnf|{NO_RPMS}", {}, "slurm slurm-slurmd"),
        (f"dnf|{NO_RPMS}|installed slurm-ohpc 23-1|has scontrol", {}, "slurm-slurmd-ohpc"),
        (f"dnf|{NO_RPMS}|has slurmd", {}, ""),
    ],
)
def test_a_hosts_own_slurm_is_completed_and_never_replaced(said, more, missing):
    output = "package manager: " + said.replace("|", "\n")
    assert packages.answer({**NODE, **more}, output)["missing"] == missing.split()


@pytest.mark.parametrize(
    ("bound", "is_met"),
    [(">= 23.11", True), (">=23.2", True), ("> 24.05", False), ("= 23.11.10", True), ("< 23", False)],
)
def test_an_rpm_may_have_a_bound(bound, is_met):
    found = packages.answer({"redhat": [f"x {bound}"]}, "package manager: dnf\ninstalled x 23.11.10-1.el9\n")
    assert bool(found["installed"]) == is_met


def test_slurms_user_is_made_but_never_given_another_id():
    wanted = {"debian": [], "redhat": [], **slurm_packages.of_site({"user_id": 481, "config": {"slurmuser": "hpc"}})}
    assert packages.answer(wanted, "uid \n")["missing"] == ["user hpc with uid 481"]
    assert packages.answer(wanted, "uid 481\n")["missing"] == []
    with pytest.raises(AnsibleActionFail, match="hpc has uid 7 here"):
        packages.answer(wanted, "uid 7\n")
