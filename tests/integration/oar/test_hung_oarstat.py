import pytest

from tests.hosts import oar
from tests.hosts.host import CODE

pytestmark = pytest.mark.hosts

ASK = """
from ansible_collections.batchyard.hpc.plugins.module_utils.oar.oarstat import Job
Job(5, "/usr/local/bin/setuid --reuid=nobody sh -c 'sleep 600'", 2).state()
"""


def test_the_timeout_holds_for_a_command_that_cannot_be_killed(lab):
    """The real oarstat is setuid, and hangs while its database does."""
    host = lab.boot("frontend", oar.IMAGE)
    host.run("install -m 4755 /usr/bin/setpriv /usr/local/bin/setuid")
    done = host.run(["env", f"PYTHONPATH={CODE}", "python3", "-c", ASK], user="alice", check=False, timeout=30)
    assert done.stderr.strip().endswith("did not answer within 2 seconds")
