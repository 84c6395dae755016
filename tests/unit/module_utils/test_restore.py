"""One host's restore point, with a part that changes a server's settings and no file."""

from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan, Step
from ansible_collections.batchyard.hpc.plugins.module_utils.phases import Host, Part


def host_of(server):
    def setting(values):
        plan = Plan()
        plan.steps.append(Step("set them", lambda: server.update(values)))
        plan.memo.update((name, server[name]) for name in values)
        return plan

    part = Part(
        {"values": {"type": "dict"}},
        plan=lambda params, _findings: setting(params["values"]),
        undo=lambda memo, _before: setting(memo),
        memo=lambda _options, plan: plan.memo,
    )
    return Host({"part": part}, lambda: "23.06")


def change(host, run, **values):
    request = {"run": run, "calls": [["part", {"values": values}]], "diff": False, "notes": {}, "undoable": True}
    request.update(seen=host.survey(request)["seen"], inherit=True, parts=[["part", {}]])
    host.apply(request)
    return request


def test_an_undo_goes_back_to_the_servers_settings_from_before_a_killed_run():
    server = {"max_run": 1, "comment": "old"}
    host = host_of(server)
    change(host, "killed", max_run=2)
    failed = change(host, "failed", max_run=3, comment="new")
    assert server == {"max_run": 3, "comment": "new"}
    assert (host.undo(failed)["left"], server) == ([], {"max_run": 1, "comment": "old"})
