"""batchyard.hpc.drift when ssh fails. No host exists."""

import os

from tests.hosts.controller import playbook


def test_a_host_that_could_not_be_checked_fails_a_scheduled_job(tmp_path):
    ssh = tmp_path / "ssh"
    ssh.write_text("#!/bin/sh\necho 'ssh: connect to host n1 port 22: No route to host' >&2\nexit 255\n")
    ssh.chmod(0o755)
    run = playbook(
        "batchyard.hpc.drift",
        [{"slurmd": {"hosts": {"n1": {"ansible_ssh_executable": str(ssh)}}}}],
        variables={"drift_fail": "true"},
        fails=True,
        bin_dir=os.environ.get("BATCHYARD_ANSIBLE_BIN"),
    )
    assert "Unreachable:\n  n1: No route to host\n1 host: 0 clean, 0 drifted, 0 refused, 1 unreachable." in run.output
