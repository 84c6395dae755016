"""What a real systemd shows only by luck of timing."""

import itertools

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.systemd import restart, systemctl


def test_a_crash_loop_that_is_active_at_every_look_is_a_failure(monkeypatch):
    states = (systemctl.State({"ActiveState": "active", "InvocationID": str(run)}) for run in itertools.count())
    monkeypatch.setattr(systemctl, "state", lambda unit: next(states))
    monkeypatch.setattr(systemctl, "run", lambda *words, **limits: systemctl.commands.Output(0, "", ""))
    monkeypatch.setattr(systemctl, "journal", lambda unit, since: [])
    with pytest.raises(HpcError, match="it ended, and systemd started it again"):
        restart.start("demo.service", restart.Watch(settle=5))


@pytest.mark.parametrize(
    ("needs", "unhealthy", "stale", "choice"),
    [
        ("none", "", False, ("none", "")),
        ("reconfigure", "", False, ("reconfigure", "")),
        ("restart", "", True, ("restart", "")),
        ("reconfigure", "it is silent", False, ("restart", "it is silent")),
        ("reconfigure", "", True, ("restart", "a.service has not been restarted since its settings changed")),
    ],
)
def test_restart_reload_or_nothing(needs, unhealthy, stale, choice):
    assert restart.choose("a.service", needs, unhealthy, stale) == choice
