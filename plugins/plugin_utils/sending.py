# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Running one of the collection's modules from an action plugin."""

import gc
from typing import Any, Dict


def send(action: Any, **call: Any) -> Dict[str, Any]:
    """``call`` holds the arguments of Ansible's ``_execute_module``."""
    # Python turns a file's name into bytes by the locale that it starts in, so a module gets the control node's.
    given = action._task.environment or []
    action._task.environment = [*(given if isinstance(given, list) else [given]), {"LC_ALL": "C.UTF-8"}]
    # Ansible parses every file that it packs. The collector would spend as long again on walking those trees.
    gc.disable()
    try:
        return dict(action._execute_module(**call))
    finally:
        # Nor need it free them: Ansible packs a module once, and this worker ends with its task.
        gc.freeze()
        gc.enable()
