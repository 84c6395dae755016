"""What a change and a campaign do where there are jobs, offline nodes and secret hooks."""

from types import SimpleNamespace

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import campaign
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs import (
    aftermath,
    daemons,
    hook_plan,
    hooks,
    maintenance,
    mom,
    mom_program,
    moms,
)
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.cluster import proof
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.mom_daemon import MomDaemon
from ansible_collections.batchyard.hpc.plugins.module_utils.pbs.state import Caller
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import systemctl
from tests.unit.module_utils.pbs.planning import O, T, server


def serve(monkeypatch, module, flavor, jobs=None, **objects):
    """Have the module find a server with these objects."""
    client = SimpleNamespace(flavor=flavor, caller=Caller("root", "head"), binpath="/nowhere")
    client.state, client.all_jobs = lambda: server(flavor, **objects), lambda: jobs
    monkeypatch.setattr(module, "connect", lambda _params: client)


def planned(module, **options):
    defaults = {name: spec.get("default") for name, spec in module.ARGUMENTS.items()}
    return module.plan({**defaults, **options}, Findings())


@pytest.mark.parametrize("flavor", [T, O])
@pytest.mark.parametrize(
    ("letter", "taken"), [("R", []), ("E", []), ("S", []), ("U", []), ("C", ["n1"]), ("Q", ["n1"])]
)
def test_a_campaign_takes_no_node_with_a_job_even_if_only_the_queue_shows_it(monkeypatch, flavor, letter, taken):
    nodes = {"n1": {"state": "offline", "comment": "batchyard:fix:waiting"}}
    serve(monkeypatch, maintenance, flavor, {"7.head": {"job_state": letter, "exec_host": "n2/0+n1/0"}}, node=nodes)
    pbs = maintenance.Pbs({"client": {}, "campaign": "fix", "trial": {"user": "", "options": [], "timeout": 1}})
    assert campaign.plan(pbs.nodes(), "fix", ["n1"], 1, campaign.Left([], 0)).take == taken


@pytest.mark.parametrize("undone", [False, True])
def test_a_proof_opens_its_canary_and_no_node_that_somebody_else_has_closed(monkeypatch, undone):
    def set_state(_client, chosen, state, notes):
        nodes.update((name, {"state": state, "note": notes[name]}) for name in chosen)

    closed = {"n2": {"state": "offline", "note": "bad dimm"}, "n3": {"state": "offline"}}
    nodes = {"n1": {"state": "free", "note": "rack 7"}, **closed}
    serve(monkeypatch, proof, T, node=nodes)
    monkeypatch.setattr(aftermath, "set_state", set_state)
    request = {"client": {}, "trial": None, "watch": "n[1-3]", "undone": undone, "before": None, "each_kind": True}
    request.update(dict.fromkeys(["new", "on", "tried", "changed", "canaries", "unrestored"], ()))
    proof.hold({**request, "nodes": ["n1"], "wait": 0})
    assert moms.is_held(nodes["n1"])
    assert proof.prove({**request, "restarted": False, "scheduled": False})["problems"] == []
    assert nodes == {"n1": {"state": "free", "note": "rack 7"}, **closed}


def test_a_moms_pending_restart_changes_nothing_until_its_jobs_have_ended(tmp_path, monkeypatch):
    program, job = mom_program.Program("pbs_mom", T, str(tmp_path)), tmp_path / "mom_priv/jobs/7.head.JB"
    job.parent.mkdir(parents=True)
    job.touch()
    (tmp_path / "server_name").write_text("head\n")
    unit = {"Id": "pbs_mom.service", "LoadState": "loaded", "ActiveState": "active", "UnitFileState": "enabled"}
    monkeypatch.setattr(systemctl, "show", lambda pattern: [systemctl.State(unit)])
    monkeypatch.setattr(mom_program, "find", lambda params: program)
    monkeypatch.setattr(daemons.Daemon, "pid", lambda daemon, home: 4711 if daemon == daemons.MOM else 0)
    MomDaemon(program, unit["Id"], 1).outdated.set()
    busy = planned(mom)
    assert (busy.changed, busy.result["restarted"], "needs a restart" in busy.result["pending"]) == (False, False, True)
    job.unlink()
    empty = planned(mom)
    assert (empty.changed, empty.result["restarted"], empty.result["pending"]) == (True, True, "")


@pytest.mark.parametrize("secret", [True, False])
def test_the_texts_of_a_secret_hook_are_in_no_diff(monkeypatch, secret):
    held = {**hooks.NEW, "event": "queuejob", "content": "token = 'former-s3cr3t'\n"}
    serve(monkeypatch, hook_plan, O)
    monkeypatch.setattr(hook_plan, "read", lambda _client: {"h": held})
    entry = {"content": "token = 'coming-s3cr3t'\n", "config": {"password": "config-s3cr3t"}, "secret": secret}
    plan = planned(hook_plan, hooks={"h": entry}, trial=False)
    assert plan.changes == ["hook h: its content differs", "hook h: its config differs"]
    assert [f"{word}-s3cr3t" in str(plan.diffs) for word in ("former", "coming", "config")] == [not secret] * 3
