# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Slurm's files on a configless node, whose commands would obey them in place of the controller's."""

import contextlib
import hashlib
import os
import re

from .. import commands, files
from ..change import Plan
from ..errors import Findings, HpcError
from . import daemon
from .conf import table
from .conf.plan import plan_copy, plan_removal

#: Each lists paths as their package brought them, with a digest.
_QUERIES = (("dpkg-query", "--show", "--showformat=${Conffiles}\\n"), ("rpm", "--query", "--dump", "--file", "{path}"))
_ALGORITHMS = {32: "md5", 64: "sha256"}


def plan_leftovers(
    plan: Plan, path: str, fetched: str, set_aside: bool, findings: Findings, role: str = "slurmd"
) -> None:
    for file in (file for file in table.BESIDE if file.form):
        plan_removal(plan, os.path.join(os.path.dirname(path), file.name))
    current = files.read(path)
    if not (current and os.path.isfile(path)) or daemon.same_file(path, fetched) or plan_removal(plan, path):
        return
    if set_aside or is_the_packages(path, current.content):
        plan_copy(plan, path, current)
        files.plan_entry(plan, path, current, None, files.hide)
    else:
        phrase = f"commands on this node obey {path}, not the controller"
        daemon.report_stale(plan, "configless", phrase, f"remove that file, or set {role}_set_aside_conf", findings)


def is_the_packages(path: str, content: bytes) -> bool:
    for name, *words in _QUERIES:
        program = commands.find(name)
        # A host in FIPS mode has no md5.
        with contextlib.suppress(HpcError, ValueError):
            listing = (
                commands.run([program, *(word.replace("{path}", path) for word in words)]).stdout if program else ""
            )
            digests = re.findall(rf"(?m)^ ?{re.escape(path)} .*?\b([0-9a-f]{{64}}|[0-9a-f]{{32}})\b", listing)
            if any(hashlib.new(_ALGORITHMS[len(digest)], content).hexdigest() == digest for digest in digests):
                return True
    return False
