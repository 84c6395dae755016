import base64
import os
import time
from types import SimpleNamespace

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.change import Plan
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import auth, munge
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf import render

OWN = {"ClusterName": "lab", "authtype": "auth/slurm", "CredType": "cred/slurm"}
KEY = b"0123456789abcdef" * 4


@pytest.mark.parametrize(
    ("key", "config", "wanted"),
    [
        ("", {}, True),
        ("", None, True),
        ("", OWN, False),
        ("given", OWN, True),
        ("", {"AuthType": "auth/slurm"}, True),
        ("", {**OWN, "AuthAltTypes": ["auth/jwt", "auth/munge"]}, True),
    ],
)
def test_munge_is_left_out_only_where_nothing_uses_it(key, config, wanted):
    assert munge.is_wanted(key, config) == wanted


def planned(tmp_path, config=OWN, active=True, started=None, force=False, check_mode=False):
    lines, findings = render.settings(config, "", Findings()), Findings(check_mode)
    state = SimpleNamespace(active=active, started=started or time.time() + 1)
    unit = SimpleNamespace(plan=Plan(), findings=findings, state=state, name="slurmd.service")
    keys = auth.declare({"key": base64.b64encode(KEY).decode()}, f"{tmp_path}/slurm.conf", lines, findings)
    return auth.plan_keys(unit, keys, lines, lines, force), unit


@pytest.mark.parametrize(
    ("case", "due", "refused"),
    [
        ({}, ["key"], True),
        ({"force": True}, ["key"], False),
        ({"check_mode": True}, ["key"], False),
        ({"active": False}, ["key"], False),
        ({"config": {"ClusterName": "lab"}}, [], False),
    ],
)
def test_a_key_in_use_is_guarded(tmp_path, case, due, refused):
    (tmp_path / "slurm.key").write_bytes(b"the former key")
    found, unit = planned(tmp_path, **case)
    assert (found, bool(unit.findings.faults)) == (due, refused)
    assert unit.plan.paths[f"{tmp_path}/slurm.key"].mode == 0o600
    assert [word for word in ("former", "0123456789") if word in str([unit.plan.diffs, unit.findings.faults])] == []


def test_a_second_daemon_restarts_for_the_key_that_the_first_ones_part_wrote(tmp_path):
    (tmp_path / "slurm.key").write_bytes(KEY)
    assert planned(tmp_path)[0] == []
    assert planned(tmp_path, started=os.path.getmtime(tmp_path / "slurm.key") - 5)[0] == ["key"]


@pytest.mark.parametrize(
    ("config", "path"),
    [
        ({}, ""),
        ({"AuthAltTypes": "auth/jwt", "StateSaveLocation": "/s/"}, "/s/jwt_hs256.key"),
        ({"AuthAltTypes": "jwt", "AuthAltParameters": "disable_token_creation,jwt_key=/k,a=1"}, "/k"),
    ],
)
def test_the_jwt_key_goes_where_slurm_seeks_it(config, path):
    assert auth.jwt_key_path(render.settings(config, "", Findings())) == path
