from ansible_collections.batchyard.hpc.plugins.module_utils import commands, packages


def answers(monkeypatch, stdout):
    monkeypatch.setattr(commands, "run", lambda argv: commands.Output(1, stdout, ""))


def test_a_removed_package_or_another_version_is_missing(monkeypatch):
    answers(monkeypatch, "installed munge 0.5.15-2\nconfig-files slurmd 22.05.8-4\n")
    wanted = ["munge", "munge=0.5.15-2", "munge=0.5.16-1", "slurmd", "unknown"]
    assert packages._missing_debs(wanted) == ["munge=0.5.16-1", "slurmd", "unknown"]


def test_rpm_names_what_is_missing(monkeypatch):
    answers(monkeypatch, "munge-0.5.13-13.el9.x86_64\npackage slurm is not installed\n")
    assert packages._missing_rpms(["munge", "slurm"]) == ["slurm"]
