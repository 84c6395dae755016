import subprocess

import pytest
from ansible.errors import AnsibleActionFail

from ansible_collections.batchyard.hpc.plugins.plugin_utils import packages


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
