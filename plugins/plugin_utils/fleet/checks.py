# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Handing the roles' variables to the ``declare`` of their modules. No rule is stated here."""

import os
import re
from typing import Any, Callable, Dict, Mapping, NamedTuple, Optional, Tuple

from ...module_utils import scripts
from ...module_utils.amdgpu import declaration as gpu_plugin
from ...module_utils.amdgpu import driver, flags
from ...module_utils.errors import Findings
from ...module_utils.pbs import mom, prologue, settings, site, submit_host
from ...module_utils.slurm import login, munge, slurmctld, slurmd
from ...module_utils.slurm.conf import keys, rules
from ...module_utils.slurm.conf.declaration import Declaration, declare_for_roles
from ...module_utils.slurm.conf.judge import judge
from ...module_utils.slurm.script import declaration as script
from .. import accounting, file_sources, pbs_sources, script_sources, slurmd_scripts

#: Passwords and a node's hardware, the usual values that cannot be rendered, which nothing else refers to.
HARMLESS = re.compile(
    rf"(?i)slurm_config\.({'|'.join(keys.SECRETS)})|slurm_(jwt_)?key|slurm_nodes\[\d+\]\.(?!nodename$)\w+"
)


class Inputs(NamedTuple):
    """One distinct set of the variables that a check reads, as they are and as its modules' options."""

    variables: Dict[str, Any]
    options: Dict[str, Any]
    #: The places that have no usable value, and so are left out or at their default.
    unrendered: Tuple[str, ...]
    #: Where a relative source is sought, and Ansible's loader to read it.
    directories: Tuple[str, ...]
    loader: Any
    #: The PBS flavour for a server whose own is auto.
    pbs_flavor: str
    #: What the role's check ``slurm_files`` returned.
    slurm_files: Optional[Declaration]


def _slurm_files(given: Inputs, findings: Findings) -> Declaration:
    options = file_sources.filled(given.options, given.loader, given.directories, findings)
    if not all(map(HARMLESS.fullmatch, given.unrendered)):
        # Such a value may define what the rest refers to, like an Include that cannot be followed.
        config = {key: value for key, value in (options["config"] or {}).items() if key.lower() != "include"}
        options = {**options, "config": {**config, "Include": "unrendered"}}
    declaration = declare_for_roles(options, findings)
    if options["manage_config"]:
        judge(declaration, declaration.lines, None, findings)
    return declaration


def _daemon(declare: Callable[..., object]) -> Callable[[Inputs, Findings], object]:
    return lambda given, findings: given.slurm_files and declare(given.options, findings, given.slurm_files)


def _controller(options: Dict[str, Any], findings: Findings, files: Declaration) -> None:
    slurmctld.declare(options, findings, files)
    if options["manage_config"]:
        rules.check(files, findings)


def _node_scripts(given: Inputs, findings: Findings) -> None:
    if given.options["manage_scripts"]:
        entries = slurmd_scripts.of_role(given.options, Findings() if given.unrendered else findings)
        _scripts(given._replace(options={**given.options, "scripts": entries}), findings)


def _scripts(given: Inputs, findings: Findings) -> None:
    options = {**given.options, "scripts": given.options["scripts"] or []}
    sets = script_sources.declare(options, given.loader, given.directories, findings)
    unread = {fault.place for fault in findings.faults}
    for each in sets:
        if each.scripts == {} and each.purge and not each.keep and findings.name(f"{each.place}src") not in unread:
            findings.fault(*script.empty_source(each))
    texts = [(path, text, each) for each in sets for path, text in each.by_path().items()]
    sound = [(path, text, each) for path, text, each in texts if scripts.check_form(text.content, path, findings)]
    # An interpreter quotes the line that it rejects, so a script from a vault is left to the host.
    _syntax({path: text.content for path, text, each in sound if each.check_syntax and not text.secret}, findings)


def _syntax(contents: Mapping[str, bytes], findings: Findings) -> None:
    """Only bash is much the same everywhere, so other interpreters merely warn. One that is missing says nothing."""
    found = Findings(check_mode=True)
    scripts.check({path: text for path, text in contents.items() if scripts.check_form(text, path, Findings())}, found)
    for path, message in found.faults:
        shebang = scripts.check_form(contents[path], path, Findings())
        (findings.fault if shebang and os.path.basename(shebang.program) == "bash" else findings.warn)(path, message)


def _pbs(given: Inputs, findings: Findings) -> None:
    variables = pbs_sources.of_server(given.variables, _reader(given, findings))
    flavor = site.validate(variables, findings, given.pbs_flavor).schema.flavor
    files = site.file_settings(site.resolve(given.variables, Findings()), flavor, Findings())
    _syntax({"submitfilter": files.submitfilter}, findings)


def _reader(given: Inputs, findings: Findings) -> script_sources.SourceReader:
    return script_sources.SourceReader(given.loader, given.directories, findings)


def _pbs_flavor(given: Inputs, findings: Findings) -> str:
    stated = settings.flavor_of(given.options["flavor"], "flavor", findings)
    return given.pbs_flavor if stated == "auto" else stated


def _pbs_mom(given: Inputs, findings: Findings) -> None:
    mom.declare(given.options, _pbs_flavor(given, findings), findings)
    found = prologue.declare(pbs_sources.of_scripts(given.options, _reader(given, findings)), findings)
    _syntax({each.place: each.content for each in found.values() if each.content and not each.secret}, findings)


def _pbs_client(given: Inputs, findings: Findings) -> None:
    _syntax(
        {"submitfilter": submit_host.declare(given.options, _pbs_flavor(given, findings), findings).submitfilter},
        findings,
    )


def _amdgpu(given: Inputs, findings: Findings) -> None:
    flags.check_known(gpu_plugin.declare(given.options, findings).command_line, findings)
    driver.declare(given.options, findings)


class Check(NamedTuple):
    run: Callable[[Inputs, Findings], Any]
    #: A regular expression for the variables that it reads. It runs once for each distinct set of those.
    reads: str = ".*"


CHECKS = {
    "munge": Check(lambda given, findings: munge.declare(given.options, findings)),
    "slurm_files": Check(_slurm_files, "slurm_.*"),
    "slurmctld_scripts": Check(_scripts, "slurmctld_scripts"),
    "slurmctld": Check(_daemon(_controller)),
    "slurmd_scripts": Check(
        _node_scripts, "slurm_config|slurmd_.*(prolog|epilog|scripts|canary_timeout|canary_wait).*"
    ),
    "slurmd": Check(_daemon(slurmd.declare)),
    "slurm_login": Check(_daemon(login.declare)),
    "slurmdbd": Check(lambda given, findings: accounting.check_slurmdbd(given.options, findings)),
    "accounting": Check(lambda given, findings: accounting.check_accounting(given.options, findings), "slurm_.*"),
    "pbs": Check(_pbs),
    "pbsmom": Check(_pbs_mom),
    "pbsclient": Check(_pbs_client),
    "amdgpu": Check(_amdgpu),
}
