"""batchyard.hpc.drift on the example inventory: real Slurm on three nodes, and the PBS and GPU stand-ins.

The tests share one cluster, and run in order. BATCHYARD_ANSIBLE_BIN names another ansible-core's commands.
"""

import json
import os

import pytest

from tests.hosts.example import Site
from tests.hosts.host import CODE
from tests.hosts.slurm import INSTALLED
from tests.standins.amdgpu.node import WRAPPER, Node

pytestmark = pytest.mark.hosts

NODES = ["n1", "n2", "n3"]
SECRET = "hunter2"
WATCHED = ("/etc/slurm", "/etc/munge", "/etc/systemd/system", "/etc/default")


@pytest.fixture(scope="module")
def site(lab, tmp_path_factory):
    for name in ("head", *NODES):
        lab.boot(name, INSTALLED)
    lab.boot("pbs1").sh(f"sh {CODE}/tests/standins/pbs/install.sh torque")
    Node(lab, "gpu1").host.sh("dpkg -i /srv/packages/plugin.deb")
    groups = {"slurmctld": ["head"], "slurmd": NODES, "pbsserver": ["pbs1"], "amd_gpu": ["gpu1"]}
    site = Site(lab, tmp_path_factory.mktemp("site") / "inventory", groups)
    site.variables["slurm_nodes"][0]["NodeName"] = "n[1-3]"
    site.variables["slurm_config"]["AccountingStoragePass"] = SECRET
    gpu = {"sysfs_root": "/srv/sys", "expected_gpus": 2, "libraries": [], "load_driver": False}
    (site.directory / "host_vars").mkdir()
    (site.directory / "host_vars/gpu1.yml").write_text(json.dumps({f"amd_k8s_device_plugin_{k}": gpu[k] for k in gpu}))
    site.run()
    return site


def drift(site, *options, fails=False, **variables):
    path = site.directory.parent / "reports/drift.json"
    path.unlink(missing_ok=True)
    run = site.run(
        *options,
        play="batchyard.hpc.drift",
        variables={"drift_json": str(path), **variables},
        fails=fails,
        env={"ANSIBLE_SHOW_CUSTOM_STATS": "1", "ANSIBLE_CALLBACK_RESULT_FORMAT": "json"},
        bin_dir=os.environ.get("BATCHYARD_ANSIBLE_BIN"),
    )
    for secret in (SECRET, site.munge_key[:20]):
        assert secret not in run.output + path.read_text()
    return run, json.loads(path.read_text())


def rows(report, kind):
    return [f"{row['hosts']}: {row['what']}" for row in report[kind]]


def artifacts(run):
    return json.JSONDecoder().raw_decode(run.output.rpartition("RUN: ")[2])[0]


def state(lab):
    files = {name: host.run(f"tar -cf - {' '.join(WATCHED)} | sha256sum").stdout for name, host in lab.hosts.items()}
    return (
        files,
        lab.hosts["pbs1"].sh("qstat -Qf -1 | grep -v mtime"),
        lab.hosts["n2"].sh("systemctl show -p MainPID slurmd"),
    )


def test_a_clean_cluster_reports_none(site):
    run, report = drift(site, drift_fail="true")
    assert report["clean"] == "gpu1,head,n[1-3],pbs1"
    assert "6 hosts: 6 clean, 0 drifted, 0 refused, 0 unreachable." in run.output
    assert artifacts(run) == {"drift_report": report}


def test_drift_made_by_hand_is_reported_exactly_and_left_alone(site, lab):
    hosts = lab.hosts
    for name in ("n1", "n2"):
        hosts[name].sh(f"echo '# by hand on {name}' >> /etc/slurm/prolog.d/50-scratch")
    hosts["n1"].write("/etc/slurm/epilog.d/{{ 6 * 7 }}", "#!/bin/sh\n", mode="755")
    hosts["n1"].sh("echo longer >> /etc/munge/munge.key")
    hosts["n2"].sh("systemctl stop slurmd")
    hosts["pbs1"].sh("qmgr", stdin="set queue long max_running = 7\nset server scheduling = false\ndelete node n2\n")
    hosts["gpu1"].sh(f"echo '# by hand' >> {WRAPPER}")
    before = state(lab)
    run, report = drift(site, "--diff", fails=True, drift_fail=True, awx_job_id=7, awx_workflow_job_id=6)
    assert rows(report, "drifted") == [
        f"gpu1: {WRAPPER} differs",
        "n[1-2]: /etc/slurm/prolog.d/50-scratch differs",
        "n1: /etc/munge/munge.key differs",
        "n1: /etc/slurm/epilog.d/{{ 6 * 7 }} is not wanted",
        "n2: slurmd.service is not running",
        "pbs1: queue long: max_running differs",
        "pbs1: server: scheduling differs",
        "pbs1: node n2 is missing",
    ]
    assert report["counts"] == {"hosts": 6, "clean": 2, "drifted": 4, "refused": 0, "unreachable": 0}
    assert "\n  n[1-2]: /etc/slurm/prolog.d/50-scratch differs\n" in run.output
    assert artifacts(run) == {"drift_report": report, "drift_report_7": report, "drift_found": True}
    assert state(lab) == before


def test_refusing_and_unreachable_hosts_are_listed_apart(site, lab):
    """Each play here loses all its hosts, and the report must still come."""
    lab.halt("head")
    lab.halt("n3")
    (site.directory / "host_vars/n1.yml").write_text("slurmd_prolog_source: nowhere\n")
    (site.directory / "host_vars/n2.yml").write_text("munge_key: '{{ vault_key }}'\nslurmd_wait: soon\n")
    (site.directory / "host_vars/pbs1.yml").write_text("ansible_become_user: nobody_at_all\n")
    _run, report = drift(site, "--limit=!gpu1", drift_fail="false")
    assert report["counts"] == {"hosts": 5, "clean": 0, "drifted": 1, "refused": 3, "unreachable": 2}
    assert sorted(name for row in report["unreachable"] for name in row["names"]) == ["head", "n3"]
    missing, undefined, wrong_type, no_user = rows(report, "refused")
    assert missing.startswith("n1: slurmd_prolog_source: found no nowhere")
    assert undefined == "n2: munge_key: 'vault_key' is undefined"
    assert wrong_type.startswith("n2: slurmd_wait: ")
    assert no_user.startswith("pbs1: sudo: ")
