"""slurm_script through its action plugin, which Host.module() skips. pytest-ansible returns the result as data."""

import sys

import pytest

# pytest-ansible deprecates its host fixtures, so only `preview` may use one.
pytestmark = pytest.mark.filterwarnings("ignore:Host management is deprecated", "ignore:AnsibleCollectionFinder")

SCRIPT = "#!/bin/sh\necho read on the control node\n"


@pytest.fixture
def preview(ansible_adhoc, tmp_path, monkeypatch):
    """Call slurm_script on this machine, in check mode: a real run would take the lock under /run."""
    hosts = ansible_adhoc(inventory="localhost,", connection="local", host_pattern="localhost")
    dispatcher = hosts.localhost
    variables = {"ansible_python_interpreter": sys.executable, "ansible_remote_tmp": str(tmp_path / "remote")}
    # It has no option for a play's keywords.
    build, keywords = dispatcher._build_play_ds, {"check_mode": True, "diff": True, "vars": variables}
    monkeypatch.setattr(dispatcher, "_build_play_ds", lambda arguments: {**build(arguments), **keywords})
    return lambda **arguments: getattr(dispatcher, "batchyard.hpc.slurm_script")(**arguments).contacted["localhost"]


@pytest.fixture
def source(tmp_path):
    directory = tmp_path / "source"
    directory.mkdir()
    (directory / "10-good").write_text(SCRIPT)
    return directory


def test_a_source_is_read_on_the_control_node(preview, source, tmp_path):
    (source / "10-good.bak").write_text("left out")
    result = preview(type="prolog", path=f"{tmp_path}/prolog.d/*", src=str(source))
    assert result["changed"], result
    shown = {diff["after_header"]: diff["after"] for diff in result["diff"]}
    assert shown[f"{tmp_path}/prolog.d/10-good"].endswith(SCRIPT)
    assert f"{tmp_path}/prolog.d/10-good.bak" not in shown
    assert not (tmp_path / "prolog.d").exists()


def test_the_control_node_returns_all_its_faults_as_data(preview, source, tmp_path):
    scripts = [
        {"type": "prolog", "path": f"{tmp_path}/prolog.d/*", "src": str(tmp_path / "absent")},
        {"type": "epilog", "path": "relative", "src": str(source / "10-good")},
    ]
    result = preview(scripts=scripts)
    assert (result["failed"], result["changed"], result["rolled_back"]) == (True, False, False)
    faults = {fault["place"]: fault["message"] for fault in result["faults"]}
    assert sorted(faults) == ["scripts[0].src", "scripts[1].path"]
    assert str(tmp_path / "absent") in faults["scripts[0].src"]
    assert "absolute path" in faults["scripts[1].path"]


def test_a_fault_in_a_script_comes_back_as_data(preview, source, tmp_path):
    (source / "20-bare").write_text("echo no first line\n")
    result = preview(type="prolog", path=f"{tmp_path}/prolog.d/*", src=str(source))
    [fault] = result["faults"]
    assert "20-bare" in fault["place"]
    assert "no #! line" in fault["message"]
