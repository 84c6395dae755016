# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Checking scripts with the controller's interpreters, in place of the host's."""

import os
from typing import Dict, Mapping

from ...module_utils import scripts
from ...module_utils.errors import Findings


def check(contents: Mapping[str, bytes], findings: Findings) -> None:
    """Only bash is much the same everywhere, so other interpreters merely warn. One that is missing says nothing."""
    by_certainty: Dict[bool, Dict[str, bytes]] = {True: {}, False: {}}
    for place, content in contents.items():
        shebang = scripts.check_form(content, place, Findings())
        if shebang:
            by_certainty[os.path.basename(shebang.program) == "bash"][place] = content
    for is_certain, some in by_certainty.items():
        found = Findings(check_mode=True)
        scripts.check(some, found)
        (findings.faults if is_certain else findings.warnings).extend(found.faults)
