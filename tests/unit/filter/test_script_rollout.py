import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.batchyard.hpc.plugins.filter.script_rollout import script_rollout


def pending(state, fingerprint="a"):
    return {"changes": ["differs"], "fingerprint": fingerprint, "node": {"state": state}}


def test_each_set_of_scripts_gets_one_idle_canary():
    previews = {"n1": pending("busy"), "n2": pending("idle"), "n3": pending("idle"), "g1": pending("idle", "b")}
    previews.update(same={"changes": [], "fingerprint": "a"}, unmanaged={"skipped": True})
    assert script_rollout(previews) == {"canaries": ["n2", "g1"], "others": ["n1", "n3"]}


def test_nodes_that_take_no_jobs_need_no_canary():
    previews = {"new": pending("no_slurmd"), "drained": pending("unavailable")}
    assert script_rollout(previews) == {"canaries": [], "others": ["new", "drained"]}


def test_no_idle_node_stops_the_play_unless_a_busy_one_may_serve():
    previews = {"n1": pending("busy"), "n2": pending("busy"), "n3": pending("unavailable")}
    with pytest.raises(AnsibleFilterError, match=r"n\[1-2\] change"):
        script_rollout(previews, on_busy="false")
    assert script_rollout(previews, on_busy="true")["canaries"] == ["n1"]
