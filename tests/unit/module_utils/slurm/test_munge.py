import base64

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.munge import declare

KEY = bytes(range(128))


def test_a_key_may_be_wrapped_as_base64_prints_it():
    assert declare({"key": base64.encodebytes(KEY).decode().replace("\n", "\r\n")}, Findings()) == KEY


@pytest.mark.parametrize("given", ["my-secret-passphrase!", "c2VjcmV0", "sécret", "QUJD" * 30_000], ids=range(4))
def test_a_bad_key_is_refused_without_being_shown(given):
    findings = Findings()
    declare({"key": given}, findings)
    assert len(findings.faults) == 1
    assert given not in str(findings.faults)
