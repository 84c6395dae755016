# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The planner of pbs_client: a host on which users run qsub."""

import hashlib
import os
import re
import socket
import stat
from typing import Any, Dict, List, Optional

from .. import restore
from ..change import Plan, Step
from ..entry import FOR_ROLE
from ..errors import Findings, HpcError
from ..restore import Saved
from ..runtime import Marker
from . import daemons, home, service, settings, trial
from .client import CLIENT_ARGUMENTS, Client, Params, pbs_conf, pbs_conf_path
from .table import OPENPBS, TORQUE
from .trial import Outcome, Trial

ARGUMENTS: Dict[str, Dict[str, Any]] = {
    **CLIENT_ARGUMENTS,
    **FOR_ROLE,
    **trial.ARGUMENTS,
    "server": {"type": "str"},
    "submitfilter": {"type": "str"},
    "pbsroot": {"type": "str"},
}
#: For each flavour, how its server turns a host away, and what admits it.
ADMISSION = {
    TORQUE: (
        ("Bad UID|ruserok", "Add {host} to the server's submit_hosts, or for a node set allow_node_submit"),
        ("not allowed|Unauthorized", "Add {host} to the server's acl_hosts, as acl_host_enable is true"),
    ),
    OPENPBS: (
        ("Bad UID", "Set the server's flatuid, or put {host} into its /etc/hosts.equiv; the user must exist there too"),
        ("not allowed|errno=15008", "Add {host} to the server's acl_hosts, as acl_host_enable is true"),
    ),
}
UNREACHED = "does not answer|cannot connect|No Permission"


def declare(params: Params, flavor: str, findings: Findings) -> settings.Settings:
    """Needs no host."""
    trial.declare(params, findings)
    return settings.of_other_role(params, flavor, findings)


def export(client: Client) -> Dict[str, Any]:
    path = home.locate(client)
    script = home.text(settings.filter_path(home.text(f"{path}/torque.cfg")) or "/dev/null")
    found = {"pbsclient_server": home.server_name(path, client.flavor)}
    # The server's own role has the filter of its host.
    is_own = client.flavor == TORQUE and script and not daemons.SERVER.pid(path)
    return {**found, **({"pbsclient_submitfilter": script} if is_own else {})}


def _proven(server: str) -> Marker:
    return Marker(f"pbs-submitted-to-{hashlib.sha256(server.encode()).hexdigest()[:12]}", lasting=True)


def attempt(client: Client, trying: trial.Settings) -> List[Outcome]:
    """A refusal of this host says what admits it."""
    outcomes = Trial(client, trying).submit_only()
    for each in outcomes:
        advice = _admission(client.flavor, each)
        if advice:
            return [each._replace(words=f"{each.words.rstrip('.')}. {advice.format(host=socket.getfqdn())}")]
        if not is_shut_out(client.flavor, each):
            _proven(home.server_name(home.locate(client), client.flavor)).set()
    return outcomes


def _admission(flavor: str, outcome: Outcome) -> str:
    found = (advice for pattern, advice in ADMISSION[flavor] if re.search(pattern, outcome.words))
    # Torque's refusal of one user or group starts like that of a host.
    return "" if re.search("(user|group) ACL", outcome.words) else next(found, "")


def is_shut_out(flavor: str, outcome: Outcome) -> bool:
    """Whether no user at all could submit from this host."""
    return outcome.is_bad and bool(_admission(flavor, outcome) or re.search(UNREACHED, outcome.words))


def is_blamed(before: Optional[Outcome], after: Outcome) -> bool:
    """Whether the change has stopped the job, and not a rule of the site's. ``before`` is None if none was tried."""
    is_filtered = "administratively rejected" in after.words or after.result == trial.FAILED
    if before is None:
        return after.is_bad and is_filtered
    return after.is_bad and (not before.is_bad or (is_filtered and before.words != after.words))


def plan(params: Params, findings: Findings) -> Plan:
    planned = Plan()
    client = service.find(params, planned, findings)
    flavor = client.flavor if client else OPENPBS if params["flavor"] == OPENPBS else TORQUE
    wanted, trying = declare(params, flavor, findings), trial.on_host(params, findings)
    planned.result["flavor"] = flavor
    if client and flavor == OPENPBS:
        _check_openpbs(findings)
    findings.refuse_if_faulty()
    if not client:
        return planned
    path = wanted.pbsroot or home.locate(client)
    directory, former = home.Home(planned, path, flavor, wanted, findings), home.server_name(path, flavor)
    renamed = directory.server_name()
    # The role of a daemon on this host has the same file, and in a survey may be about to change it.
    if (
        renamed
        and findings.coming.isdisjoint(planned.paths)
        and any(each.pid(path) for each in (daemons.SERVER, daemons.MOM))
    ):
        findings.missing("server", f"a PBS daemon on this host has the server {former}; its own role must change that")
    if flavor == TORQUE:
        directory.submit_filter("pbsclient")
        service.keep_authenticator(planned, renamed, findings)
    is_proven = not trying or _proven(wanted.server_name or former).is_set()
    planned.facts.update(configured=True, server=wanted.server_name or former, unproven=not is_proven)
    planned.facts["client"] = {name: params[name] for name in CLIENT_ARGUMENTS}
    planned.memo.update({"renamed": True} if renamed and flavor == TORQUE else {})
    if trying and (planned.changed or not is_proven):
        _plan_trial(planned, client, trying, findings)
    return planned


def _check_openpbs(findings: Findings) -> None:
    conf = pbs_conf()
    helper = f"{conf.get('PBS_EXEC')}/sbin/pbs_iff"
    if "PBS_EXEC" not in conf:
        findings.missing("", f"OpenPBS has no PBS_EXEC in {pbs_conf_path()}; run its libexec/pbs_postinstall")
    elif conf.get("PBS_AUTH_METHOD", "resvport") == "resvport" and os.path.exists(helper):
        info = os.stat(helper)
        if info.st_uid or not info.st_mode & stat.S_ISUID:
            findings.missing("", f"{helper} is not setuid root, so only root can reach the server; chmod 4755 it")


def _plan_trial(planned: Plan, client: Client, trying: trial.Settings, findings: Findings) -> None:
    before: List[Outcome] = []

    def prove() -> None:
        for each in attempt(client, trying):
            if is_shut_out(client.flavor, each) or is_blamed(next(iter(before), None), each):
                raise HpcError(str(each))
            if each.is_bad:
                findings.warn("", f"{each}. That is the site's own rule; see pbs_trial_user and pbs_trial_options")
            planned.result["trial"] = [str(each)]

    if planned.changed:
        planned.steps.insert(
            0, Step("try a job", lambda: before.extend(Trial(client, trying).submit_only()), quiet=True)
        )
    planned.steps.append(Step("submit a job from this host", prove, quiet=True))


def undo(memo: Params, before: Dict[str, Saved]) -> Plan:
    planned = Plan()
    if restore.plan_files(planned, before) and memo.get("renamed"):
        service.keep_authenticator(planned, True, Findings())
    return planned
