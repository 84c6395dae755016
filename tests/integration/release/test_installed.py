"""A user's own project runs every module, from an installed collection, on each pair of ansible-core and Python."""

import base64
import json
import re
import shutil
from pathlib import Path

import pytest

from tests.hosts import accounting, slurm
from tests.hosts.example import Site
from tests.hosts.host import CODE, wait_for
from tests.hosts.lab import REPOSITORY, Lab
from tests.standins.amdgpu import node
from tests.tools import environments
from tests.tools.environments import run

pytestmark = pytest.mark.hosts

#: ansible-core, the hosts' Python, and the fixture that the collection is installed from.
PAIRS = [
    ("2.15", "3.6", "tarball"),
    ("2.22", "3.15", "git_url"),
    pytest.param("2.15", "3.9", "git_url", marks=pytest.mark.matrix),
    pytest.param("2.16", "3.6", "tarball", marks=pytest.mark.matrix),
    pytest.param("2.19", "3.9", "tarball", marks=pytest.mark.matrix),
    pytest.param("2.19", "3.13", "git_url", marks=pytest.mark.matrix),
    pytest.param("2.22", "3.9", "tarball", marks=pytest.mark.matrix),
    pytest.param("latest", "3.15", "tarball", marks=pytest.mark.matrix),
]
GROUPS = {"slurmctld": ["head"], "slurmd": ["n1"], "pbsserver": ["head"], "amd_gpu": ["gpu1"]}
MODULES = {path.stem for path in REPOSITORY.glob("plugins/modules/*.py")}


@pytest.fixture
def lab():
    with Lab.create() as created:
        yield created


def boot(lab, python):
    """Slurm and the GPU plugin are installed and not set up. The head has Torque, and the node a running OpenPBS."""
    binds = {python.prefix: python.prefix}
    head, worker = (lab.boot(name, slurm.INSTALLED, binds) for name in ("head", "n1"))
    gpu = lab.boot("gpu1", node.IMAGE, binds)
    lab.boot("db", accounting.INSTALLED, binds)
    lab.add_names("192.0.2.99", ["n2.lab.test n2"])
    head.sh(f"sh {CODE}/tests/standins/pbs/install.sh torque")
    worker.sh(f"sh {CODE}/tests/standins/pbs/install.sh openpbs && systemctl start pbs")
    gpu.sh(f"{node.STANDINS}/prepare-node && dpkg -i /srv/packages/plugin.deb")
    return head, worker


def example_site(lab, project, python):
    site = Site(lab, project / "inventory", GROUPS)
    gpus = {"amd_k8s_device_plugin_sysfs_root": "/srv/sys", "amd_k8s_device_plugin_expected_gpus": 2}
    (site.directory / "host_vars").mkdir()
    for name in lab.hosts:
        variables = {"ansible_python_interpreter": str(python.executable), **(gpus if name == "gpu1" else {})}
        (site.directory / f"host_vars/{name}.yml").write_text(json.dumps(variables))
    return site


@pytest.mark.parametrize(("core", "target", "source"), PAIRS)
def test_a_user_sets_up_a_cluster_and_uses_every_module(core, target, source, lab, tmp_path, request):
    python = environments.find_python(target, for_host=True)
    commands = environments.create_core(tmp_path / "venv", core)
    project = shutil.copytree(Path(__file__).parent / "project", tmp_path / "project")
    env = {"ANSIBLE_HOME": str(tmp_path / "home"), **environments.KEEP_BYTECODE}
    run(commands / "ansible-galaxy", "collection", "install", request.getfixturevalue(source), cwd=project, env=env)
    graph = run(commands / "ansible-inventory", "-i", "job.yml", "--graph", "oar_first", cwd=project, env=env)
    assert "@oar_first:\n  |--node-2\n" in graph

    head, worker = boot(lab, python)
    site = example_site(lab, project, python)
    as_user = {"cwd": project, "env": env, "bin_dir": commands}

    first = site.run(**as_user)
    wait_for(lambda: slurm.node_states(head).get("n1") == "idle", "the node to be idle")
    job = head.sh("srun --nodelist=n1 sh -c 'echo $(hostname) $SCRATCH'", user="alice")
    assert re.fullmatch(r"n1 /var/lib/job-scratch/\d+", job)

    second = site.run(play=project / "after_site.yml", variables={"drift_fail": True}, **as_user)
    output = first.output + second.output
    assert set(re.findall(r"^RAN batchyard\.hpc\.(\w+)$", output, re.MULTILINE)) == MODULES
    # ansible-core 2.16 warns of the task that it writes itself, to check a role's arguments.
    assert not re.findall(r"DEPRECATION WARNING\]: (?!Using a mapping for `action`).*", output)
    seen = json.loads(base64.b64decode(re.search(r"SEEN\s+([\w+/=]+)", output).group(1)))
    assert seen.pop("quattor")["pbsserver_attributes"] == {"scheduling": True}
    assert seen == {
        "python": str(python.executable),
        "queues": ["feed", "long", "short"],
        "answered": {"zero": 0},
        "hosts": ["node-2", "node-10"],
    }
    adopted = (project / "adopted/group_vars/all.yml").read_text()
    assert ("ClusterName: lab" in adopted, "pbsserver_queues:" in adopted) == (True, True)
    assert worker.exists("/var/tmp/patched-n1")
    assert head.sh("sinfo -hN -n n1 -o %E") == "new disk"
    assert "MaxTime=48:00:00" in head.read("/etc/slurm/other.conf")
    assert "4321" in worker.sh("grep 'open files' /proc/$(systemctl show -P MainPID munge)/limits")
    assert lab.hosts["db"].sh("mariadb -N slurm_acct_db -e 'SELECT acct FROM lab_assoc_table' | grep -c physics") == "2"
    assert "type = long" in worker.sh("/opt/pbs/bin/qmgr -c 'list resource ngpus'")
