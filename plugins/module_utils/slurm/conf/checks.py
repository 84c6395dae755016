# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What can be known to be wrong in Slurm's files without asking Slurm."""

import os
import re
from typing import Dict, Iterator, List, Optional, Tuple

from ...errors import Findings, suggestion
from .. import versions
from . import keys, nodes
from .text import Line, setting, values

_TIME = re.compile(r"(?i)infinite|unlimited|-1|([0-9]+-)?[0-9]+(:[0-9]+){0,2}")
_YES_OR_NO = (r"yes|no|true|false|up|down|[01]", "yes or no")
_CGROUP_VALUES = {
    r"constrain.*|ignoresystemd.*|enablecontrollers|signalchildrenprocesses|taskaffinity|rootownedcgroups": _YES_OR_NO,
    r"cgroupautomount|cgroupjobidpaths|memorylimitenforcement": _YES_OR_NO,
    r"allowed(ram|swap|kmem)space|max.*percent|memorylimitthreshold": (r"[0-9]+(\.[0-9]+)?", "a number"),
    r"min(ram|kmem)space|memoryswappiness|systemdtimeout": (r"[0-9]+k?|unlimited|infinite", "a whole number"),
}


def slurm_conf(lines: List[Line], place: str, findings: Findings) -> None:
    """Cross-check a slurm.conf. An Include that is left in the lines may define what the rest refers to."""
    defined = nodes.defined(lines, findings)
    _repeats(lines, findings)
    _partitions(lines, findings)
    _scripts(lines, findings)
    _directories(lines, findings)
    if values(lines, "include"):
        return
    if not setting(lines, "clustername"):
        findings.fault(place, "needs ClusterName")
    if not nodes.controllers(lines):
        findings.fault(place, "needs SlurmctldHost")
    nodes.check_references(lines, defined, findings)
    _generic_resources(lines, findings)


def unknown_keys(lines: List[Line]) -> Iterator[Tuple[Line, str, str]]:
    """Yield the line, the key as it was written and a suggestion, for each key that we do not know."""
    for line in lines:
        known = keys.RECORDS.get(line.key, {})
        if line.key not in keys.SLURM:
            yield line, as_written(line, line.key), suggestion(line.key, keys.SLURM.values())
        for key in line.fields:
            if key not in known:
                yield line, as_written(line, key), suggestion(key, known.values())


def key_names(lines: List[Line], findings: Findings) -> None:
    """Check the keys where no Slurm is at hand. A key unlike any that we know may be a newer Slurm's."""
    for line, name, hint in unknown_keys(lines):
        (findings.fault if hint else findings.warn)(line.place, f"{name} is not a known key{hint}")


def as_written(line: Line, key: str) -> str:
    return next((name for name in re.findall(r"[\w.]+", line.text) if name.lower() == key), key)


def _repeats(lines: List[Line], findings: Findings) -> None:
    first: Dict[str, Line] = {}
    for line in lines:
        earlier = first.setdefault(line.key, line)
        if earlier is not line and line.key not in keys.REPEATED:
            # Across files, overriding is a habit of many sites.
            same_file = earlier.place.rpartition(":")[0] == line.place.rpartition(":")[0]
            report = findings.fault if same_file and earlier.value != line.value else findings.warn
            report(line.place, f"{as_written(line, line.key)} is also set at {earlier.place}; Slurm takes the last")


def _partitions(lines: List[Line], findings: Findings) -> None:
    seen: Dict[str, str] = {}
    defaults = []
    for line in (line for line in lines if line.key == "partitionname"):
        if line.value in seen and line.value.upper() != "DEFAULT":
            findings.fault(line.place, f"the partition {line.value} is already defined, at {seen[line.value]}")
        seen[line.value] = line.place
        if line.fields.get("default", "").upper() == "YES":
            defaults.append(line)
        for key, name in keys.PARTITION_TIMES.items():
            if key in line.fields and not _TIME.fullmatch(line.fields[key]):
                findings.fault(line.place, f'{name} must be a time like "48:00:00" or "2-00:00:00", or INFINITE')
    if len(defaults) > 1:
        findings.warn(defaults[-1].place, f"{defaults[0].value} is a default partition too; Slurm takes the last")


def _scripts(lines: List[Line], findings: Findings) -> None:
    for line in lines:
        if line.key not in keys.NODE_SCRIPTS and line.key not in keys.CONTROLLER_SCRIPTS:
            continue
        is_pattern = re.search(r"[*?[]", line.value)
        if is_pattern and line.key not in keys.PATTERN_SCRIPTS:
            findings.fault(line.place, "Slurm takes no pattern for a task script; name one file")
        elif not line.value.startswith("/") and (is_pattern or "/" in line.value):
            findings.fault(line.place, f"expected an absolute path, got {line.value!r}")
        elif re.search(r"\{.*,.*\}", line.value):
            findings.fault(line.place, "Slurm does not expand braces; use * or [...]")


def _directories(lines: List[Line], findings: Findings) -> None:
    state = os.path.normpath(setting(lines, "statesavelocation"))
    for line in lines:
        if line.key in ("slurmdspooldir", "statesavelocation") and not line.value.startswith("/"):
            findings.fault(line.place, f"expected an absolute path, got {line.value!r}")
        elif line.key == "slurmdspooldir" and os.path.normpath(line.value) == state:
            findings.fault(line.place, "is also the StateSaveLocation; the two need different owners and modes")


def _generic_resources(lines: List[Line], findings: Findings) -> None:
    types = set(",".join(values(lines, "grestypes")).split(","))
    for line in lines:
        names = {item.partition(":")[0] for item in line.fields.get("gres", "").split(",") if item}
        for name in sorted(names - types):
            findings.warn(line.place, f"Slurm ignores the Gres {name} unless GresTypes lists it")


def for_version(lines: List[Line], version: keys.Version, findings: Findings) -> None:
    """Refuse what this Slurm reads without complaint, but does not do."""
    seen = set()
    for line in (line for line in lines if line.key in keys.PATTERN_SCRIPTS):
        if line.key in seen and version < keys.SEVERAL_SCRIPTS:
            findings.fault(line.place, "before 24.05 Slurm runs only the last of several values; use one pattern")
        if not line.value.startswith("/") and version < keys.PUSHED_SCRIPTS:
            findings.fault(line.place, "before 23.11 Slurm needs an absolute path here")
        seen.add(line.key)
    for line in lines if version < keys.NODE_FUNCTIONS else []:
        if "{" in line.fields.get("nodes", ""):
            findings.fault(line.place, "before 24.11 Slurm takes no function such as feature{x}; use a NodeSet")


def gres_conf(lines: List[Line], known: keys.Spellings, _version: Optional[keys.Version], findings: Findings) -> None:
    for line in lines:
        for key in line.fields:
            if key not in known:
                hint = suggestion(key, known.values())
                findings.fault(line.place, f"{as_written(line, key)} is not a key of gres.conf{hint}")
        if "name" not in line.fields and "autodetect" not in line.fields:
            findings.fault(line.place, "needs Name or AutoDetect")
        nodes.expand(line.fields.get("nodename", ""), line.place, findings)


def cgroup_conf(lines: List[Line], known: keys.Spellings, version: Optional[keys.Version], findings: Findings) -> None:
    """A fault in cgroup.conf stops every slurmd that reads it, and Slurm has no command to check the file."""
    for line in lines:
        since, gone = keys.CGROUP_SINCE.get(line.key), keys.CGROUP_GONE.get(line.key)
        if line.key not in known:
            hint = suggestion(line.key, known.values())
            report = findings.warn if version and version > keys.NEWEST and not hint else findings.fault
            report(line.place, f"is not a key of cgroup.conf{hint}")
        elif version and since and version < since:
            findings.fault(line.place, f"needs Slurm {versions.name(since)} or newer")
        elif gone and (version or gone) >= gone:
            report = findings.fault if version else findings.warn
            report(line.place, f"was dropped in Slurm {versions.name(gone)}, and now stops slurmd; remove it")
        elif version == (21, 8) and line.key == "taskaffinity" and re.fullmatch("(?i)yes|true|up|1", line.value):
            findings.fault(line.place, "stops Slurm 21.08; add task/affinity to TaskPlugin instead")
        for names, (form, expected) in _CGROUP_VALUES.items():
            if re.fullmatch(names, line.key) and not re.fullmatch(form, line.value.lower()):
                findings.fault(line.place, f"expected {expected}, got {line.value!r}")
