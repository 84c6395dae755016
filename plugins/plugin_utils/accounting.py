# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The slurmdbd role's variables on the control node: its module calls, and its checks that need no host."""

from typing import Any, Dict, List, Mapping, Optional

from ..module_utils import specs
from ..module_utils.errors import Finding, Findings, suggestion
from ..module_utils.slurm.accounting import access, declaration, guards, planner
from ..module_utils.slurm.accounting.declaration import OPTIONS
from ..module_utils.slurm.conf.text import setting
from ..module_utils.slurm.slurmdbd import service

VARIABLE = "slurm_accounting"
PARTS = ("accounting", "accounting_tres")
Json = Dict[str, Any]


def options(given: Mapping[str, Any], findings: Findings) -> Optional[Json]:
    """Those of slurm_accounting from the role's, or None if nothing is declared."""
    declared = given.get("accounting")
    if not declared:
        return None
    for name in sorted(declared.keys() - OPTIONS.keys()):
        findings.fault(f"{VARIABLE}.{name}", f"expected one of {', '.join(OPTIONS)}{suggestion(name, OPTIONS)}")
    own = specs.options(declared, OPTIONS, f"{VARIABLE}.", findings)
    shared = {name: given.get(name) for name in ("for_role", "path", "slurm_config", "slurm_partitions")}
    return {name: value for name, value in {**own, **shared}.items() if value is not None}


def of_part(part: str, given: Mapping[str, Any], findings: Findings) -> Optional[Json]:
    """Deletions wait for the proof."""
    made = options(given, findings)
    names_tres = "accountingstoragetres" in (str(key).strip().lower() for key in given.get("slurm_config") or {})
    return {**made, "delete": False} if made and (part == "accounting" or names_tres) else None


def misread_names(variables: Mapping[str, Any]) -> List[Finding]:
    """From a host's variables as they were loaded. Rendering makes text of every key."""
    found = Findings()
    if "slurmdbd" in variables["group_names"]:
        declaration.check_keys_are_text(variables.get(VARIABLE), VARIABLE, found)
    return found.faults


def check_slurmdbd(given: Json, findings: Findings) -> None:
    """Another role may have variables of these names, and only a host can tell whose slurmdbd it runs."""
    is_ours = given["adopt"] or given["accounting"]
    found = findings if is_ours else Findings(names=findings.names)
    service.declare(given, found)
    findings.warnings += [] if is_ours else found.faults + found.warnings


def check_accounting(given: Json, findings: Findings) -> None:
    made = options(given, findings)
    if not made:
        return
    declared = declaration.declare(made, findings)
    findings.refuse_if_faulty()
    if declared.site and not (access.uses_slurmdbd(declared.site) or setting(declared.site, "include")):
        findings.warn(
            "slurm_config", "lacks AccountingStorageType: accounting_storage/slurmdbd, so Slurm ignores accounting"
        )
    for tres, place in guards.tres_of(declared).items():
        if declared.site and tres not in {*planner.BASIC_TRES, *planner.listed_tres(declared)}:
            findings.warn(place, f"slurm_config.AccountingStorageTRES lacks {tres}")
    planner.check_references(declared, findings)
