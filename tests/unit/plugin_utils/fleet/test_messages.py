import pytest

from ansible_collections.batchyard.hpc.plugins.plugin_utils.fleet import messages

CUT = 'Data could not be sent to remote host "192.0.2.11". Make sure this host can be reached over ssh: '


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (f"{CUT}ssh: connect to host 192.0.2.11 port 22: Connection refused\r\n", "Connection refused"),
        (CUT, "no answer"),
        ("", "no answer"),
    ],
)
def test_why_a_host_was_lost_is_told_without_its_address(message, cause):
    assert messages.why_lost(message) == cause
