# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading the files that PBS's hooks, prologue and epilogue come from, on the control node."""

import base64
from typing import Any, Dict

from ..module_utils.pbs import prologue
from .script_sources import SourceReader

Options = Dict[str, Any]
SOURCES = {"src": "content", "config_src": "config"}


def of_hooks(hooks: Any, place: str, reader: SourceReader) -> Any:
    """The hooks with their files' texts. What is not of the right form is left for the module to refuse."""
    if not isinstance(hooks, dict):
        return hooks
    return {k: _of_hook(v, f"{place}.{k}", reader) if isinstance(v, dict) else v for k, v in hooks.items()}


def _of_hook(hook: Options, place: str, reader: SourceReader) -> Options:
    filled = {key: value for key, value in hook.items() if key not in SOURCES}
    for source, key in SOURCES.items():
        if hook.get(source) and key in hook:
            reader.findings.fault(f"{place}.{source}", f"{key} is given too; give one or the other")
        script = reader.file(str(hook[source]), f"{place}.{source}") if hook.get(source) else None
        try:
            filled.update({key: script.content.decode("utf-8")} if script else {})
        except UnicodeDecodeError:
            reader.findings.fault(f"{place}.{source}", "is not text in UTF-8")
        filled.update({"secret": True} if script and script.secret else {})
    return filled


def of_server(variables: Options, reader: SourceReader) -> Options:
    return {k: of_hooks(v, k, reader) if k == "pbsserver_hooks" else v for k, v in variables.items()}


def of_scripts(options: Options, reader: SourceReader) -> Options:
    named = {name: f"{name}_source" for name in prologue.NAMES if options.get(f"{name}_source")}
    found = {name: reader.file(str(options[option]), option) for name, option in named.items()}
    sources = {k: {"content": base64.b64encode(v.content).decode(), "secret": v.secret} for k, v in found.items() if v}
    return {**options, "sources": sources}
