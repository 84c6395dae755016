# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plugin's binary: installing a checked copy, and asking it which flags it has."""

import hashlib
import os

from .. import commands, files
from ..change import Plan, Step
from ..errors import Findings, HpcError
from . import flags

USAGE_SECONDS = 30


def plan_copy(plan: Plan, source: str, path: str, digest: str, findings: Findings) -> str:
    """Plan the path to hold the binary with this SHA-256, and return where that binary is now, if anywhere."""
    for candidate in (source, path):
        entry = files.read(os.path.realpath(candidate))
        if entry and hashlib.sha256(entry.content).hexdigest() == digest:
            files.plan_path(plan, path, files.Entry(files.FILE, entry.content, 0o755), "binary", findings)
            return candidate
        if entry and candidate == source:
            # Also if the installed binary has it: that is an upgrade whose checksum was forgotten.
            findings.missing("binary_src", f"{source} does not have the SHA-256 {digest}")
    if not os.path.exists(source):
        findings.missing("binary_src", f"{source} does not exist")
    # Only a preview gets past those findings, and there an earlier task would have brought the file.
    plan.paths[path] = files.Entry(files.FILE, b"", 0o755)
    plan.show(path, "(another binary)\n" if os.path.exists(path) else "", f"(the binary with SHA-256 {digest})\n")
    plan.steps.append(Step(f"write {path}", lambda: False))
    return ""


def check_flags(path: str, line: flags.CommandLine, findings: Findings) -> None:
    """Hold the flags to what the binary lists, or with no binary that runs, to what AMD's is known to have."""
    usage = _usage(path, findings) if path else ""
    if usage:
        flags.check_offered(line, flags.offered(usage), findings)
    else:
        flags.check_known(line, findings)


def _usage(path: str, findings: Findings) -> str:
    if not os.path.exists(path):
        findings.missing("binary", f"{path} is not installed")
        return ""
    try:
        output = commands.run([path, "-h"], seconds=USAGE_SECONDS)
    except HpcError as error:
        findings.fault("binary", str(error))
        return ""
    usage = output.stderr + output.stdout
    if flags.offered(usage):
        return usage
    if "error while loading shared libraries" in usage:
        findings.missing("binary", f"{output.words}; the plugin needs libdrm, libdrm_amdgpu and hwloc")
    else:
        findings.fault("binary", f"{path} -h lists no flags, so it cannot be the plugin: {output.words[:300]}")
    return ""
