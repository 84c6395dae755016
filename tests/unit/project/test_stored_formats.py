"""The exact bytes that format version 1 leaves on hosts. They never change: docs/guarantees.md says why."""

import hashlib
import json

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import change, files, runtime
from ansible_collections.batchyard.hpc.plugins.module_utils.amdgpu import driver, service, wrapper
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import database, directives, engine, settings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import (
    fetched,
    installed,
    slurmctld,
    slurmd,
    slurmd_conf,
    slurmd_options,
)
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import module, text
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import claims, outcome, retiring
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import restart, sections, systemctl
from ansible_collections.batchyard.hpc.plugins.modules import slurm_conf

SLURM_HEADER = "# Managed by Ansible (batchyard.hpc). Changes made here are overwritten.\n"
UNIT_HEADER = "# Managed by Ansible (batchyard.hpc). Changes made here will be overwritten.\n"
RETRY = UNIT_HEADER + "[Service]\nRestart=on-failure\nRestartSec=5\n"
SITE = {
    "config": {"SlurmctldHost": "head", "Include": "site.conf", "ClusterName": "lab", "GresTypes": "gpu"},
    "nodes": [{"NodeName": "n1", "Gres": "gpu:1", "CPUs": 2}],
    "partitions": [{"PartitionName": "main", "Nodes": "ALL", "Default": True}],
    "gres": [{"Type": "a", "Name": "gpu", "File": "/dev/null"}],
    "cgroup": {"ConstrainRAMSpace": False, "ConstrainCores": False},
}
SLURM_FILES = {
    "slurm.conf": SLURM_HEADER
    + "SlurmUser=slurm\nStateSaveLocation=/var/spool/slurmctld\nSlurmdSpoolDir=/var/spool/slurmd\n"
    + "SlurmctldHost=head\nInclude site.conf\nClusterName=lab\nGresTypes=gpu\nSlurmctldParameters=enable_configless\n"
    + "NodeName=n1 Gres=gpu:1 CPUs=2\nPartitionName=main Nodes=ALL Default=YES\n",
    "gres.conf": SLURM_HEADER + "Name=gpu Type=a File=/dev/null\n",
    "cgroup.conf": SLURM_HEADER + "ConstrainRAMSpace=NO\nConstrainCores=NO\n",
}


def planned(planner, spec, options, monkeypatch, version=(22, 5)):
    """The preview of a module on a host with that Slurm and no systemd."""
    monkeypatch.setattr(installed, "version", lambda: version)
    monkeypatch.setattr(installed, "parser_complaints", lambda text, conf, beside: [])
    monkeypatch.setattr(systemctl, "show", lambda pattern: None)
    monkeypatch.setattr(systemctl, "run", lambda *words, **options: systemctl.commands.Output(0, "", ""))
    monkeypatch.setattr(systemctl, "verify", lambda *arguments: None)
    monkeypatch.setattr("socket.gethostname", lambda: "head" if spec is slurmctld else "n1")
    defaults = {name: option.get("default") for name, option in spec.ARGUMENTS.items()}
    return planner({**defaults, **options}, Findings(check_mode=True))


def texts(made):
    """The new text of each file, without the diff's line about its owner and mode."""
    return {diff["after_header"]: diff["after"].partition("\n")[2] for diff in made.diffs}


def test_headers_and_names():
    assert (text.HEADER, sections.HEADER) == (SLURM_HEADER, UNIT_HEADER)
    assert driver.HEADER == "# Managed by Ansible (batchyard.hpc.gpu_driver).\n"
    assert settings.environment_text({"A": "1"}) == "# Managed by Ansible (batchyard.hpc.pbsserver)\nA=1\n"
    assert (
        settings.with_filter("", "/f")
        == "# The next line is managed by Ansible (batchyard.hpc.pbsserver)\nSUBMITFILTER /f\n"
    )
    assert slurmd_options.rewrite("", "--conf-server head") == 'SLURMD_OPTIONS="--conf-server head"\n'
    assert (files.TEMPORARY, database.UNIT) == (".batchyard-new", "batchyard-pbs-create.service")
    assert directives.PLACEHOLDERS == ("batchyard_saving1", "batchyard_saving2")


def test_the_script_that_does_nothing():
    assert (
        retiring.NO_OP
        == b"#!/bin/sh\n# Retired by batchyard.hpc.slurm_script. This does nothing, and a later run deletes it.\n"
    )


def test_the_gpu_plugins_files():
    default = wrapper.default("/usr/bin/amd-k8s-device-plugin", "/sys")
    assert hashlib.sha256(default).hexdigest() == "a5dd6d70f55acd3e0ca3daac84bdb989d4658821fa0468fb871b200f2ca4b920"
    assert (service.DROP_IN, driver.MODULES_FILE, driver.RULES_FILE) == (
        "amd-k8s-device-plugin-wrapper",
        "/etc/modules-load.d/amd-k8s-device-plugin.conf",
        "/etc/udev/rules.d/90-amd-k8s-device-plugin.rules",
    )


def test_markers():
    running = systemctl.State({"Id": "a.service", "InvocationID": "1f"})
    markers = [restart.owed("a.service"), restart.outdated(running), slurmctld.RECONFIGURE_OWED, engine.UNSAVED]
    assert [marker.name for marker in (*markers, outcome.UNTRIED, claims.RECORD)] == [
        "restart-a.service",
        "outdated-1f",
        "reconfigure-slurmctld",
        "pbs-nodes-unsaved",
        "slurm-script-untried",
        "slurm-script-types",
    ]


def test_markers_of_one_file_and_of_a_secret_text():
    running = systemctl.State({"Id": "a.service", "InvocationID": "1f"})
    assert restart.outdated(running, "/a").name == "outdated-1f-6a50dc85"
    runtime.Marker("secret-ca978112ca1bbdcafac231b39a23dc4d", lasting=True).set()
    assert files.was_secret(b"a")


def test_untried_scripts_are_marked_where_a_reboot_keeps_it_and_a_marker_under_run_counts(monkeypatch):
    runtime.Marker("slurm-script-untried").set()
    assert outcome.UNTRIED.is_set()
    outcome.UNTRIED.clear()
    assert not outcome.UNTRIED.is_set()
    monkeypatch.setattr(runtime, "_directory", lambda: "/run/batchyard")
    assert outcome.UNTRIED.path == "/var/lib/batchyard/slurm-script-untried"


@pytest.mark.parametrize("needed", ["reconfigure", "restart"])
def test_slurm_confs_marker(tmp_path, monkeypatch, needed):
    options = {"path": str(tmp_path / "slurm.conf"), "config": {"ClusterName": "lab", "SlurmctldHost": "head"}}
    options["nodes"] = [{"NodeName": "n1"}]
    change.apply(planned(module.plan, slurm_conf, options, monkeypatch))
    digest = hashlib.sha256(options["path"].encode()).hexdigest()[:16]
    restart.Marker(f"slurm-conf-{digest}-{needed}").set()
    assert planned(module.plan, slurm_conf, options, monkeypatch).result[needed] is True


def install(directory):
    for name, content in SLURM_FILES.items():
        (directory / name).write_text(content)
        (directory / name).chmod(0o644)


@pytest.mark.parametrize("site", [SITE, json.loads(json.dumps(SITE, sort_keys=True))], ids=["as written", "sorted"])
def test_the_controllers_files_stay_as_they_are(tmp_path, monkeypatch, site):
    install(tmp_path)
    found = texts(planned(slurmctld.plan, slurmctld, {**site, "path": f"{tmp_path}/slurm.conf"}, monkeypatch))
    assert [name for name in SLURM_FILES if f"{tmp_path}/{name}" in found] == []
    assert found["/etc/systemd/system/slurmctld.service.d/batchyard.conf"] == RETRY


@pytest.mark.parametrize(
    ("version", "others", "digest"),
    [
        ((22, 5), {}, "dd3a6b5a40242674"),
        ((22, 5), {"gres": [], "cgroup": {}}, "6cebe139597314a2"),
        ((24, 11), {}, "d7202b423144f024"),
    ],
)
@pytest.mark.parametrize("configless", [True, False])
def test_slurmds_drop_in_and_its_digest(tmp_path, monkeypatch, version, others, digest, configless):
    unit = "\n[Unit]\n" + ("ConditionPathExists=\n" if configless else "") + f"X-SlurmSettings={digest}\n"
    install(tmp_path)
    (tmp_path / "drop-in").write_text(RETRY + unit)
    monkeypatch.setattr(slurmd_conf, "DROP_IN", f"{tmp_path}/drop-in")
    for each in (slurmd_conf, fetched):
        monkeypatch.setattr(each, "FETCHED", f"{tmp_path}/slurm.conf")
    options = {**SITE, **others, "path": f"{tmp_path}/{'etc/' * configless}slurm.conf", "configless": configless}
    found = texts(planned(slurmd.plan, slurmd, options, monkeypatch, version))
    assert found["/etc/systemd/system/slurmd.service.d/batchyard.conf"] == RETRY + unit
