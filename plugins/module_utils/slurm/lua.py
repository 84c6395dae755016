# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Compiling a Lua script with the library that Slurm's own plugin uses. Nothing in the script is run."""

import contextlib
import ctypes
import re
from typing import Any, Optional


def library(plugin: str) -> Optional[Any]:
    """A plugin names several that it would try. The first that has a version is the one that it is linked to."""
    with open(plugin, "rb") as handle:
        names = re.findall(r"(?<=\0)liblua[-.0-9]*\.so[.0-9]*(?=\0)", handle.read().decode("latin-1"))
    for name in (name for name in names if re.search("[0-9]", name)):
        with contextlib.suppress(OSError):
            return ctypes.CDLL(name)
    return None


def syntax_error(lua: Any, source: str) -> str:
    """Lua's words, led by the line's number, or nothing."""
    # As when Lua reads a file, a first line such as #!/usr/bin/lua is skipped.
    code = re.sub(r"\A#.*", "", source).encode("utf-8", "surrogateescape")
    lua.luaL_newstate.restype = ctypes.c_void_p
    lua.lua_tolstring.restype = ctypes.c_char_p
    state = ctypes.c_void_p(lua.luaL_newstate())
    try:
        load = getattr(lua, "luaL_loadbufferx", None) or lua.luaL_loadbuffer
        failed = load(state, code, ctypes.c_size_t(len(code)), b"=line", None)
        return str(lua.lua_tolstring(state, -1, None).decode("utf-8", "replace").replace(":", " ", 1)) if failed else ""
    finally:
        lua.lua_close(state)
