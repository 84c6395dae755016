import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan, apply
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import database, home, settings
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd.systemctl import State

FILTER = "#!/bin/sh\ncat\n"


def converge(directory, **options):
    """Apply the options, and say whether anything changed and whether the server must restart."""
    plan, findings = Plan(), Findings()
    files = home.Home(plan, str(directory), "torque", settings.parse(options, "torque", findings), findings)
    restart = files.environment()
    files.submit_filter()
    findings.refuse_if_faulty()
    return apply(plan), restart


def test_an_environment_that_means_the_same_is_left_alone(tmp_path):
    (tmp_path / "pbs_environment").write_text("# ours\nTZ\n\nPATH=/bin\n")
    (tmp_path / "pbs_environment").chmod(0o644)
    assert converge(tmp_path, env={"PATH": "/bin", "TZ": None}) == (False, False)
    assert converge(tmp_path, env={"PATH": "/bin", "A": "b c"}) == (True, True)
    assert home.variables(str(tmp_path), "torque") == {"pbsserver_env": {"PATH": "/bin", "A": "b c"}}


def test_only_our_line_of_torque_cfg_comes_and_goes(tmp_path):
    config = tmp_path / "torque.cfg"
    config.write_text("QSUBSLEEP 1\n")
    config.chmod(0o600)
    assert converge(tmp_path, submitfilter=FILTER.replace("\n", "\r\n")) == (True, False)
    assert settings.filter_path(config.read_text()) == str(tmp_path / "submit_filter")
    assert config.stat().st_mode & 0o777 == 0o644
    assert converge(tmp_path, submitfilter=FILTER) == (False, False)
    assert converge(tmp_path) == (True, False)
    assert config.read_text() == "QSUBSLEEP 1\n"
    assert not (tmp_path / "submit_filter").exists()


def test_a_filter_that_the_site_installed_stays(tmp_path):
    (tmp_path / "torque.cfg").write_text(f"SUBMITFILTER {tmp_path}/submit_filter\n")
    assert converge(tmp_path) == (False, False)


def test_ignoretorquecfg(tmp_path):
    converge(tmp_path, submitfilter=FILTER, ignoretorquecfg="true")
    assert [path.name for path in tmp_path.iterdir()] == ["submit_filter"]


@pytest.mark.parametrize(
    ("contents", "creates", "refused"),
    [
        ({"nodes": "## comments\n\n", "server.lock": "7\n", "serverdb": ""}, True, False),
        ({"nodes": "n1 np=2\n"}, True, True),
        ({"jobs/1.head.JB": "x"}, True, True),
        ({"queues/batch": "x", "serverdb": ""}, True, True),
        ({"queues/batch": "x", "serverdb": "x"}, False, False),
    ],
)
def test_the_database_is_created_only_over_nothing(tmp_path, monkeypatch, contents, creates, refused):
    monkeypatch.setattr(database.systemctl, "state", lambda unit: State({}))
    for name in ("queues", "jobs"):
        (tmp_path / "server_priv" / name).mkdir(parents=True)
    for name, text in contents.items():
        (tmp_path / "server_priv" / name).write_text(text)
    findings = Findings()
    assert database.Database(None, str(tmp_path), 1).plan(Plan(), findings) is creates
    assert bool(findings.faults) is refused
