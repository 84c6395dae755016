# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The one file that runs pbs_mom: finding it, and having OpenPBS's check a config that is not in place yet."""

import contextlib
import os
import re
import socket
import tempfile
from typing import NamedTuple, Optional

from .. import commands, files
from ..errors import HpcError
from . import home, logs
from .client import USUAL_DIRECTORIES, NotInstalled, Params, pbs_conf, pbs_conf_path
from .table import OPENPBS, TITLES, TORQUE

#: What OpenPBS's MoM wants in its home before it reads its config.
SKELETON = ("mom_logs", "spool", "aux", "checkpoint", "undelivered", "mom_priv/jobs", "mom_priv/hooks/tmp")


class Program(NamedTuple):
    path: str
    flavor: str
    home: str

    @property
    def config(self) -> str:
        return f"{self.home}/mom_priv/config"

    @property
    def logs(self) -> str:
        return f"{self.home}/mom_logs"

    def objection(self, config: str) -> str:
        """OpenPBS's MoM reads the config in a private home, and then ends, as the port that it is given is taken."""
        with contextlib.ExitStack() as stack:
            # It refuses a config below a directory that anyone may write to, such as /tmp.
            private = stack.enter_context(tempfile.TemporaryDirectory(prefix="batchyard-mom-", dir="/run"))
            taken = stack.enter_context(socket.socket())
            taken.bind(("", 0))
            taken.listen(1)
            port = taken.getsockname()[1]
            for directory in SKELETON:
                os.makedirs(f"{private}/{directory}", 0o700)
            os.chmod(f"{private}/spool", 0o1777)
            without_port = re.sub(r"(?m)^\s*\$port\s.*$", "", config)
            files.put(f"{private}/mom_priv/config", files.Entry(files.FILE, os.fsencode(without_port), 0o600))
            output = commands.run([self.path, "-d", private, "-M", str(port), "-R", str(port + 1)], seconds=120)
            said = [line.rpartition(";")[2] for line in logs.since(f"{private}/mom_logs", ("", 0))]
        if f"port = {port}," in output.words:
            return ""
        if "parsing failed" not in output.words:
            raise HpcError(f"pbs_mom did not get as far as the config: {said[-1] if said else output.words}")
        return "; ".join(line for line in said if re.search("fail|not found|Illegal|abort", line)) or output.words


def find(params: Params) -> Program:
    given, prefix = params.get("binpath"), pbs_conf().get("PBS_EXEC")
    usual = [given] if given else [*([f"{prefix}/bin"] if prefix else []), *USUAL_DIRECTORIES]
    beside = [path for each in usual for path in (f"{os.path.dirname(each.rstrip('/'))}/sbin", each)]
    path: Optional[str] = commands.find("pbs_mom", beside)
    if not path:
        raise NotInstalled("There is no pbs_mom on this host; install Torque's or OpenPBS's MoM, or set binpath.")
    version = commands.run([path, "--version"])
    flavor = OPENPBS if "pbs_version" in version.stdout + version.stderr else TORQUE
    if params.get("flavor") not in (None, "auto", flavor):
        raise HpcError(f"The flavor is given as {params['flavor']}, but {path} is {TITLES[flavor]}'s.")
    if flavor == OPENPBS and not prefix:
        raise NotInstalled(f"OpenPBS has no PBS_EXEC in {pbs_conf_path()}; run its libexec/pbs_postinstall.")
    return Program(path, flavor, os.path.normpath(params.get("pbsroot") or _home(path, flavor) or home.USUAL[flavor]))


def _home(path: str, flavor: str) -> str:
    if flavor == OPENPBS:
        return pbs_conf().get("PBS_MOM_HOME") or pbs_conf().get("PBS_HOME", "")
    about = commands.run([path, "--about"])
    return "".join(re.findall(r"(?i)(?:homedir|serverhome): +(\S+)", about.stdout + about.stderr)[:1])
