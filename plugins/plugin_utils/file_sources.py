# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading the ``src`` of Slurm's files on the control node, so that one call to the host carries them all."""

import os
from typing import Any, Dict, Mapping, Sequence

from ansible.errors import AnsibleError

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


class Action(script_sources.Action):
    def fill(self, directories: Sequence[str], findings: Findings) -> Dict[str, Any]:
        return filled(self._task.args, self._loader, directories, findings)
