# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is wrong in the text of a declared file, as far as this host can tell."""

import os
import re
from typing import Iterator, List

from ..errors import Finding, suggestion
from . import installed, lua
from .conf import topology
from .conf.beside import Content
from .conf.text import Line, setting
from .needs import Disk

#: For each Lua script, the key that turns it on, its plugin, and the functions without which that does not load.
LUA = {
    "job_submit.lua": ("jobsubmitplugins", "job_submit_lua", ("slurm_job_submit", "slurm_job_modify")),
    "cli_filter.lua": (
        "clifilterplugins",
        "cli_filter_lua",
        ("slurm_cli_setup_defaults", "slurm_cli_pre_submit", "slurm_cli_post_submit"),
    ),
    "jobcomp.lua": ("jobcomptype", "jobcomp_lua", ("slurm_jobcomp_log_record",)),
    "burst_buffer.lua": ("burstbuffertype", "burst_buffer_lua", ()),
}
_SPANK_WORDS = ("required", "optional", "include")


def faults(content: Content, conf: List[Line]) -> Iterator[Finding]:
    """``conf`` is slurm.conf. A secret file's words are not quoted."""
    name = content.file.name
    found = _of_lua(content, conf) if name.endswith(".lua") and content.text else iter(())
    if name == "topology.conf":
        found = topology.faults(content.text, content.place, conf)
    for finding in found:
        yield finding._replace(message="has a fault, not shown as the file is secret") if content.is_secret else finding


def _of_lua(content: Content, conf: List[Line]) -> Iterator[Finding]:
    key, plugin, functions = LUA.get(content.file.name, ("", "job_submit_lua", ()))
    path = installed.plugins(setting(conf, "plugindir")).get(plugin)
    library = lua.library(path) if path else None
    error = lua.syntax_error(library, content.text) if library else ""
    if error:
        yield Finding(content.place, f"Lua says: {error}")
    elif "lua" in setting(conf, key).lower() and not re.search(r"\b(dofile|require|load\w*|_G|_ENV)\b", content.text):
        for name in (name for name in functions if name not in content.text):
            yield Finding(content.place, f"lacks the function {name}, so Slurm would not load it")


def _spank_rows(content: Content) -> List[List[str]]:
    is_stack = re.fullmatch(r"plugstack\.conf(\.d/.*\.conf)?", content.file.name) and not content.is_secret
    return [line.partition("#")[0].split() for line in content.text.split("\n")] if is_stack else []


def spank_plugins(content: Content, conf: List[Line], disk: Disk) -> Iterator[Finding]:
    """The required plugins that this host lacks. A bare name is sought in PluginDir."""
    for number, words in enumerate(_spank_rows(content), 1):
        if len(words) > 1 and words[0].startswith("required"):
            directories = installed.plugin_directories(setting(conf, "plugindir"))
            paths = [words[1]] if words[1].startswith("/") else [os.path.join(each, words[1]) for each in directories]
            if paths and not any(map(disk.has, paths)):
                yield Finding(f"{content.place}:{number}", f"{words[1]} is not on this host, so every job would fail")


def spank_oddities(content: Content) -> Iterator[Finding]:
    for number, words in enumerate(_spank_rows(content), 1):
        if words and (len(words) < 2 or not words[0].startswith(_SPANK_WORDS)):
            hint = "" if words[0] in _SPANK_WORDS else suggestion(words[0], _SPANK_WORDS)
            expected = f"expected required, optional or include{hint}, and then a path"
            yield Finding(f"{content.place}:{number}", f"Slurm ignores this line; {expected}")
