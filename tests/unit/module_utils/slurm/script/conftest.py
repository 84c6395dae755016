import os

import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils import change, runtime
from ansible_collections.batchyard.hpc.plugins.module_utils.errors import Findings
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import processes, programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.script import bundle, declaration, planner
from ansible_collections.batchyard.hpc.plugins.plugin_utils import script_sources


@pytest.fixture(autouse=True)
def no_slurm(monkeypatch):
    """This machine may have a Slurm, or see the one of a throwaway host."""
    monkeypatch.setattr(processes, "daemons", list)
    monkeypatch.setattr(processes, "extern_steps", list)
    monkeypatch.setattr(programs, "is_configured", lambda: False)


@pytest.fixture
def run(tmp_path):
    """What the action plugin and the module do, in this process and as this user."""

    def run(check=False, **options):
        defaults = {name: spec.get("default") for name, spec in declaration.ARGUMENTS.items()}
        params = {**defaults, "owner": os.geteuid(), "group": os.getegid(), **options}
        findings = Findings(check)
        sets = script_sources.declare(params, None, [str(tmp_path)], findings)
        findings.refuse_if_faulty()
        params.update(bundle=bundle.pack(sets), src=None)
        if params["scripts"]:
            params["scripts"] = [{**entry, "src": None} for entry in params["scripts"]]
        with runtime.lock():
            plan = planner.plan(params, findings)
            changed = plan.changed if check else change.apply(plan)
        warnings = [str(warning) for warning in findings.warnings]
        run.plan = plan
        return {**plan.result, "changed": changed, "changes": plan.changes, "diff": plan.diffs, "warnings": warnings}

    return run
