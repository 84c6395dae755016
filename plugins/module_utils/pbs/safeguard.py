# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""A module's own proof: a trial job before its steps, and one after them that must do as well."""

from typing import Callable, List, Optional

from ..change import Plan, Step
from ..errors import HpcError
from . import aftermath, moms, trial
from .client import Client
from .trial import Outcome, Settings, Trial

Settle = Callable[[List[str]], object]
ADVICE = "If that is meant, give the trial what the new rules ask for, in pbs_trial_user or pbs_trial_options"


def around(
    plan: Plan, client: Client, settings: Optional[Settings], runs: bool, settle: Optional[Settle] = None
) -> None:
    """Call it once the plan has its steps. Unless the job ``runs``, it is only submitted.

    ``settle`` is for hooks, and waits until they have reached the given MoMs.
    """
    if settings is None:
        return
    wait: Settle = settle or list
    before: List[Outcome] = []
    nodes: List[str] = []
    was: aftermath.Json = {}

    def begin() -> None:
        if client.answers():
            nodes.extend(trial.sample(moms.of(client.state()["node"]).values()) if runs else [])
            before.extend(Trial(client, settings).run(nodes))
            was.update(aftermath.snapshot(client, bool(settle)) if runs else {})

    def prove() -> None:
        wait(nodes)
        after = Trial(client, settings).run(nodes) if before else []
        closed = aftermath.closed(client, was) if was else {}
        for name, node in closed.items():
            raise HpcError(f"{name} went offline: {moms.note(node) or 'a hook has closed it'}")
        for each in trial.blamed(before, after):
            where = f"on {each.node}, " if each.node else ""
            raise HpcError(f"{where}{each}" + (f". {ADVICE}" if each.result == trial.TURNED_AWAY else ""))
        plan.result["trial"] = [f"{each.node}: {each}" if each.node else str(each) for each in after]

    def mend() -> None:
        if was:
            wait(nodes)
            plan.mended += aftermath.mend(client, was)

    plan.steps.insert(0, Step("try a job before the change", begin, quiet=True))
    plan.steps.append(Step("prove the change", prove, quiet=True))
    plan.recovery.append(Step("open the nodes and release the jobs that the change has stopped", mend))
