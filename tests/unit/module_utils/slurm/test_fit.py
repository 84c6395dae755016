"""The checks of a host, with a directory for its disk and a made-up Slurm."""

import os

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import fit, installed, needs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import includes, keys
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf.declaration import declare

PLUGINS = (
    *("auth_jwt", "auth_munge", "auth_slurm", "cgroup_v2", "cli_filter_lua", "job_container_tmpfs", "job_submit_lua"),
    *("mpi_pmi2", "mpi_pmix", "priority_multifactor", "topology_tree"),
)


class Machine:
    """``head``, or the node ``n1``, which has 8 CPUs and 1000 MB."""

    def __init__(self, root, monkeypatch):
        self.root, self.monkeypatch = root, monkeypatch
        for name in ("plugins", "etc", "fetched", "state"):
            (root / name).mkdir()
        for name in PLUGINS:
            (root / "plugins" / f"{name}.so").write_bytes(b"\0libpmix.so.99\0" + os.fsencode(root) + b"\0")
        monkeypatch.setattr(installed, "version", lambda: (24, 11))
        monkeypatch.setattr(installed, "hardware", lambda: {"cpus": "8", "realmemory": "1000"})
        self.hold()

    def site(self, config=None, node=None, **options):
        base = {"ClusterName": "lab", "SlurmctldHost": "head", "SlurmctldParameters": "enable_configless"}
        base.update(PluginDir=f"{self.root}/plugins", StateSaveLocation=f"{self.root}/state")
        options.update(path=f"{self.root}/etc/slurm.conf", nodes=[{"NodeName": "n1", **(node or {})}])
        return declare({"config": {**base, **(config or {})}, **options}, Findings())

    def hold(self, **settings):
        site = self.site(**settings)
        for name, text in {"slurm.conf": site.text, **{name: each.text for name, each in site.beside.items()}}.items():
            for directory in ("etc", "fetched"):
                (self.root / directory / name).write_text(text)

    def check(self, role, check_mode=False, coming=(), **settings):
        """``role`` is controller, node, configless or any."""
        self.monkeypatch.setattr("socket.gethostname", lambda: "head" if role == "controller" else "n1")
        site, findings = self.site(**settings), Findings(check_mode)
        old, findings.coming = includes.load(site.path), set(coming)
        if role in ("node", "configless"):
            path = site.path if role == "node" else f"{self.root}/fetched/slurm.conf"
            fit.check_node(site, old, site.lines, path, "", "root", findings)
        else:
            (fit.check_controller if role == "controller" else fit.check_any_host)(site, old, site.lines, findings)
        return findings

    def refusing(self, **settings):
        return {role for role in ("controller", "node", "configless") if self.check(role, **settings).faults}


@pytest.fixture
def machine(tmp_path, monkeypatch):
    return Machine(tmp_path, monkeypatch)


def test_every_key_that_names_a_plugin_is_in_the_table():
    named = {key for key in keys.SLURM if key.endswith(("type", "types", "plugin", "plugins"))}
    assert named - needs.PLUGINS.keys() == {"grestypes"}


def test_every_key_that_names_a_program_is_in_a_table():
    named = {key for key in keys.SLURM if key.endswith(("program", "prog", "prolog", "epilog", "script"))}
    assert named <= {*keys.NODE_PROGRAMS, *keys.CONTROLLER_PROGRAMS, *keys.NODE_SCRIPTS}


@pytest.mark.parametrize(
    ("config", "name", "hosts"),
    [
        ({"JobSubmitPlugins": "lua"}, "etc/job_submit.lua", {"controller"}),
        ({"AuthAltTypes": "auth/jwt"}, "state/jwt_hs256.key", {"controller"}),
        ({"CliFilterPlugins": "lua"}, "etc/cli_filter.lua", {"controller", "node"}),
        ({"TopologyPlugin": "topology/tree"}, "etc/topology.conf", {"controller", "node"}),
        ({"JobContainerType": "job_container/tmpfs"}, "etc/job_container.conf", {"controller", "node"}),
        ({"AuthType": "auth/slurm"}, "etc/slurm.key", {"controller", "node", "configless"}),
        ({"MpiDefault": "pmix"}, "libpmix.so.99", {"node", "configless"}),
        ({"JobSubmitPlugins": "pbs"}, "plugins/job_submit_pbs.so", {"controller"}),
        ({"TaskPlugin": "task/affinity"}, "plugins/task_affinity.so", {"controller", "node", "configless"}),
    ],
)
def test_a_file_is_sought_on_the_hosts_that_need_it(machine, config, name, hosts):
    assert machine.refusing(config=config) == hosts
    (machine.root / name).touch(0o600)
    assert machine.refusing(config=config) == set()


def test_a_key_is_not_for_all_to_read(machine):
    (machine.root / "etc/slurm.key").touch()
    (machine.root / "etc/slurm.key").chmod(0o644)
    [fault] = machine.check("node", config={"AuthType": "auth/slurm"}).faults
    assert "open to all users" in fault.message


def test_a_file_that_the_run_writes_or_removes_counts_as_it_will_be(machine):
    config, path = {"JobSubmitPlugins": "lua"}, machine.root / "etc/job_submit.lua"
    assert machine.refusing(config=config, files={"job_submit.lua": "dofile '/srv/rules.lua'"}) == set()
    assert machine.refusing(config=config, coming=[str(path)]) == set()
    machine.hold(config=config, files={"job_submit.lua": "-- rules"})
    assert machine.refusing(config=config, files={"job_submit.lua": None}) == {"controller"}


def test_a_preview_refuses_a_misspelt_plugin_and_waits_for_an_absent_one(machine):
    findings = machine.check("node", True, config={"PriorityType": "priority/multifacter", "MpiDefault": "cray"})
    assert [fault.place for fault in findings.faults] == ["config.PriorityType"]
    assert [each.place for each in findings.absent] == ["config.MpiDefault"]


GPU = {"config": {"GresTypes": "gpu"}, "node": {"Gres": "gpu:1"}}
MISFITS = [
    ({"node": {"CPUs": 9}}, {"node": {"CPUs": 8}}, "CPUs is 9, but n1 has 8"),
    ({"node": {"RealMemory": 1001}}, {"node": {"RealMemory": 1000}}, "RealMemory is 1001"),
    ({"node": {"TmpDisk": 10**12}}, {"node": {"TmpDisk": 1}}, "TmpDisk is"),
    ({"config": {"SlurmdUser": "nobody"}}, {"config": {"SlurmdUser": "root"}}, "runs it as root"),
    ({"config": {"SlurmUser": "nobodyx"}}, {"config": {"SlurmUser": "nobody"}}, "no user 'nobodyx'"),
    ({"cgroup": {"CgroupPlugin": "cgroup/v9"}}, {"cgroup": {"CgroupPlugin": "cgroup/v2"}}, "no cgroup/v9"),
    (
        {**GPU, "gres": [{"Name": "gpu", "File": "/dev/absent0"}]},
        {**GPU, "gres": [{"Name": "gpu", "File": "/dev/null"}]},
        "/dev/absent0 is not on n1",
    ),
]


@pytest.mark.parametrize("role", ["node", "configless"])
@pytest.mark.parametrize(("wrong", "right", "fault"), MISFITS)
def test_a_preview_finds_a_misfit_that_is_not_yet_in_force(machine, role, wrong, right, fault):
    new, good = machine.check(role, True, **wrong), machine.check(role, True, **right)
    assert [fault in each.message for each in (*new.faults, *new.absent)] == [True]
    assert good.faults + good.warnings == []
    machine.hold(**wrong)
    held = machine.check(role, **{**wrong, "config": {**wrong.get("config", {}), "KillWait": 9}})
    assert (held.faults, [fault in each.message for each in held.warnings]) == ([], [True])


def test_another_wrong_value_is_not_in_force(machine):
    machine.hold(node={"RealMemory": 2000})
    assert machine.refusing(node={"RealMemory": 3000}) == {"node", "configless"}


def test_a_controller_that_is_a_node_checks_itself_as_one(machine):
    [fault] = machine.check("controller", node={"NodeName": "head", "CPUs": 9}).faults
    assert "CPUs is 9" in fault.message


@pytest.mark.parametrize(("role", "key"), [("controller", "MailProg"), ("node", "HealthCheckProgram")])
def test_a_program_that_stops_no_job_only_warns(machine, role, key):
    findings = machine.check(role, config={key: "/opt/absent"})
    assert (findings.faults, [each.place for each in findings.warnings]) == ([], [f"config.{key}"])
    assert machine.check(role, config={key: "/bin/true"}).warnings == []


def test_a_power_program_is_needed_once_nodes_may_be_asleep(machine):
    saving = {"SuspendTime": 60, "SuspendProgram": "/bin/true", "ResumeProgram": "/bin/true"}
    broken = {**saving, "ResumeProgram": "/opt/absent"}
    assert machine.refusing(config=broken) == set()
    assert machine.refusing(config=broken, node={"State": "CLOUD"}) == {"controller"}
    machine.hold(config=saving)
    assert machine.refusing(config=broken) == {"controller"}


def test_saved_state_keeps_the_clusters_name(machine):
    assert machine.refusing(config={"ClusterName": "new"}) == set()
    (machine.root / "state/clustername").write_text("lab|1234")
    assert machine.refusing(config={"ClusterName": "new"}) == {"controller"}
    assert machine.refusing(config={"ClusterName": "LAB"}) == set()


def test_a_hosts_first_file_only_warns_of_what_later_tasks_may_bring(machine):
    assert machine.check("any", config={"CliFilterPlugins": "lua"}).faults
    (machine.root / "etc/slurm.conf").unlink()
    findings = machine.check("any", config={"CliFilterPlugins": "lua"})
    assert (findings.faults, len(findings.warnings)) == ([], 1)


@pytest.mark.parametrize(
    ("line", "hosts"),
    [
        ("required /gone/x.so", {"node", "configless"}),
        ("required gone.so a=1", {"node", "configless"}),
        ("required mpi_pmi2.so", set()),
        ("optional /gone/x.so\n# required /gone/x.so", set()),
    ],
)
def test_a_required_spank_plugin_must_be_on_each_node(machine, line, hosts):
    assert machine.refusing(files={"plugstack.conf": line}) == hosts
    machine.hold(files={"plugstack.conf": line})
    assert machine.refusing(files={"plugstack.conf": f"# A comment.\n{line}"}) == set()


def test_a_submit_plugin_needs_its_functions_and_a_secret_one_is_not_quoted(machine):
    def faults(entry):
        found = machine.check("controller", config={"JobSubmitPlugins": "lua"}, files={"job_submit.lua": entry})
        return [each.message for each in found.faults]

    script = "function slurm_job_submit() end"
    assert faults(script) == ["lacks the function slurm_job_modify, so Slurm would not load it"]
    assert faults({"content": script, "secret": True}) == ["has a fault, not shown as the file is secret"]
