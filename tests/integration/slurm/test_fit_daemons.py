"""Each refusal, and each setting that is let through, held to what the real daemons do with the same files."""

from dataclasses import replace

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.conf.declaration import declare
from tests.hosts import slurm
from tests.integration.slurm.fit_cases import CASES, site

pytestmark = [pytest.mark.hosts, pytest.mark.soak]

IMAGE = replace(slurm.INSTALLED, installed=(*slurm.PACKAGES, "slurm-wlm-jwt-plugin"), available=("libpmix-dev",))
RESET = """
systemctl kill -s KILL slurmctld slurmd; systemctl stop slurmctld slurmd; systemctl reset-failed
rm -rf /etc/slurm/* /var/lib/slurm/slurm*d/*
printf lab | install -o slurm /dev/stdin /var/lib/slurm/slurmctld/clustername
"""
TRIAL = """
since=$(date +%s.%N)
explain() { journalctl -o cat --since "@$since" -u slurmctld -u slurmd | grep -E 'fatal|error' | tail -8; }
systemctl start --no-block slurmctld slurmd
for _ in $(seq 100); do
    systemctl is-failed -q slurmctld slurmd && explain && exit 1
    ss -ltn | grep -q :6817 && state=$(timeout 2 sinfo -hN -o '%T %E' 2>&1)
    case $state in idle*|inval*|drain*|down*|*fatal*) break;; esac
    sleep 0.2
done
echo "$state"
cd /tmp
timeout 20 runuser -u alice -- srun -I5 "$@" true 2>&1 || { explain; exit 1; }
"""


@pytest.fixture(scope="module")
def head(lab):
    host = lab.boot("head", IMAGE)
    host.sh("systemctl start munge")
    return host


def write(host, options):
    files = declare(options, Findings())
    for name, text in {"slurm.conf": files.text, **{name: each.text for name, each in files.beside.items()}}.items():
        if text:
            host.write(f"/etc/slurm/{name}", text)


@pytest.mark.parametrize("name", CASES)
def test_settings_are_refused_exactly_if_no_job_would_run(head, name):
    options, refusal, setup = CASES[name]
    head.sh(RESET + setup)
    write(head, site())
    result = head.module("slurm_conf", options)

    write(head, options)
    stated = (options["nodes"] or [{}])[0].get("Gres")
    asks = [f"--gres={stated.split(',')[-1]}"] if stated else []
    trial = head.run(["bash", "-c", TRIAL, "trial", *asks], check=False)
    said = f"{result.get('msg')}\n{trial.stdout}"
    assert (result["failed"], trial.returncode != 0) == (bool(refusal), bool(refusal)), said
    assert refusal in result.get("msg", ""), said
