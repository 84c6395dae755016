# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading the ``src`` of Slurm's files on the control node, so that one call to the host carries them all."""

import os
from typing import Any, Dict, Mapping, Optional, Sequence

from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase

from ..module_utils import roles
from ..module_utils.errors import Findings
from ..module_utils.slurm.conf.beside import MAX_BYTES
from . import script_sources


def filled(options: Mapping[str, Any], loader: Any, directories: Sequence[str], findings: Findings) -> Dict[str, Any]:
    """The options, with each file's text in place of its ``src``. A file that cannot be read is left out."""
    if not isinstance(options.get("files"), Mapping):
        return dict(options)
    files = dict(options["files"])
    for name, given in options["files"].items():
        if isinstance(given, Mapping) and given.get("src") and not given.get("content"):
            try:
                read = _read(str(given["src"]).strip(), loader, directories)
                files[name] = {**{key: given[key] for key in given if key != "src"}, **read}
            except (OSError, ValueError, AnsibleError) as error:
                findings.fault(f"files.{name}.src", str(error))
                del files[name]
    return {**options, "files": files}


def _read(source: str, loader: Any, directories: Sequence[str]) -> Dict[str, Any]:
    path = script_sources.find(source, directories)
    if not path:
        raise ValueError(script_sources.not_found([source], directories))
    if not os.path.isfile(path) or os.path.getsize(path) > MAX_BYTES:
        raise ValueError(f"{path} must be a file of at most {MAX_BYTES >> 20} MiB")
    found = script_sources.read(path, loader)
    try:
        return {"content": found.content.decode("utf-8"), **({"secret": True} if found.secret else {})}
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not text in UTF-8; save it as that") from None


class Action(ActionBase):
    """Runs the task's module with its options filled in."""

    _supports_async = True

    def fill(self, directories: Sequence[str], findings: Findings) -> Dict[str, Any]:
        return filled(self._task.args, self._loader, directories, findings)

    def run(self, tmp: Optional[str] = None, task_vars: Optional[Dict[str, Any]] = None) -> Dict[str, Any]:
        super().run(tmp, task_vars)
        findings = Findings(names=roles.variable_names(self._task.args))
        directories = script_sources.search_directories(self._loader, self._task.get_search_path(), task_vars or {})
        return script_sources.send(self, self.fill(directories, findings), findings, task_vars)
