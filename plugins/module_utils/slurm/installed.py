# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the Slurm that is installed on this host says of itself. No daemon is asked."""

import contextlib
import ctypes
import glob
import os
import re
import tempfile
from typing import Dict, List, Mapping, Optional

from .. import commands
from . import versions
from .conf.keys import Version
from .programs import find, run


def version() -> Optional[Version]:
    """The installed Slurm's version, or None. The clients, unlike the daemons, tell it only with a configuration."""
    for name in ("slurmd", "slurmctld", "scontrol"):
        program = find(name)
        found = versions.parse(_version_text(program)) if program else None
        if found:
            return found
    return None


def _version_text(program: str) -> str:
    if not program.endswith("scontrol"):
        return commands.run([program, "-V"]).stdout
    with tempfile.NamedTemporaryFile("w", encoding="ascii") as conf:
        conf.write("ClusterName=any\nSlurmctldHost=localhost\n")
        conf.flush()
        return run("scontrol", "-V", conf=conf.name).stdout


def parser_complaints(text: str, conf: str, beside: Mapping[str, str]) -> Optional[List[str]]:
    """What Slurm's parser says against a slurm.conf with no Include, or None if Slurm is not installed.

    ``conf`` is its path. Commands read files beside that, such as ca_cert.pem, before they do anything.
    ``beside`` has the texts of those that come with it, by name.
    """
    if not find("scontrol"):
        return None
    with tempfile.TemporaryDirectory() as directory:
        path = os.path.join(directory, "slurm.conf")
        for name, content in {**beside, "slurm.conf": text}.items():
            with open(os.path.join(directory, name), "w", encoding="utf-8", errors="surrogateescape") as handle:
                handle.write(content)
        for other in glob.glob(os.path.join(glob.escape(os.path.dirname(conf)), "*")):
            with contextlib.suppress(FileExistsError):
                os.symlink(other, os.path.join(directory, os.path.basename(other)))
        # Of the commands that need no controller, this one also builds the node table.
        output = run("scontrol", "show", "aliases", "any", conf=path, seconds=commands.DEFAULT_SECONDS)
    if output.rc == 0:
        return []
    return [re.sub(r"^(\w+: )?(error|fatal): (_\w+: )?", "", line) for line in output.words.splitlines()]


def prefix() -> str:
    return os.path.dirname(os.path.dirname(os.path.realpath(find("scontrol") or "/usr/bin/scontrol")))


def plugin_directories(plugin_dir: str) -> List[str]:
    usual = [f"{prefix()}/{pattern}" for pattern in ("lib*/slurm", "lib/*/slurm", "lib/*/slurm-wlm")]
    return [path for pattern in (plugin_dir.split(":") if plugin_dir else usual) for path in glob.glob(pattern)]


def default_conf() -> str:
    """Where this build seeks slurm.conf, or nothing if that cannot be told. No command prints it."""
    libraries = [f"{directory}/libslurmfull.so" for directory in plugin_directories("")]
    for library in filter(os.path.isfile, libraries):
        with open(library, "rb") as handle:
            paths = set(re.findall(rb"\0(/[!-~]{1,200}/slurm\.conf)(?=\0)", handle.read()))
        return next((path.decode() for path in sorted(paths) if not path.startswith(b"/run/")), "")
    return ""


def plugins(plugin_dir: str) -> Dict[str, str]:
    """The path of each installed plugin, by a name such as ``select_linear``. Empty if none can be found."""
    paths = [path for directory in plugin_directories(plugin_dir)[::-1] for path in glob.glob(f"{directory}/*_*.so")]
    return {os.path.basename(path)[: -len(".so")]: path for path in paths}


def absent_library(plugin: str) -> str:
    """The PMIx library that a plugin opens when a job starts, if it cannot be loaded.

    No package depends on it. Its name and its directory are two strings in the plugin.
    """
    with open(plugin, "rb") as handle:
        content = handle.read().decode("latin-1")
    names = re.findall(r"(?<=\0)libpmix\.so[.0-9]*(?=\0)", content)
    directories = ":".join(re.findall(r"(?<=\0)/[!-~]*(?=\0)", content)).split(":")
    for path in (os.path.join(directory, name) for name in names for directory in (*directories, "")):
        with contextlib.suppress(OSError):
            if os.path.isfile(path) or ctypes.CDLL(path):
                return ""
    return "".join(names[:1])


def megabytes(path: str) -> int:
    """The size of a directory's file system, as slurmd reports it for TmpDisk."""
    if not os.path.exists(path):
        return 0
    found = os.statvfs(path)
    return found.f_blocks * found.f_frsize >> 20


def hardware() -> Dict[str, str]:
    """This node as slurmd finds it: ``cpus``, ``realmemory`` and so on."""
    slurmd = find("slurmd")
    fields = re.findall(r"(\w+)=(\S*)", commands.run([slurmd, "-C"]).stdout if slurmd else "")
    return {key.lower(): value for key, value in fields}
