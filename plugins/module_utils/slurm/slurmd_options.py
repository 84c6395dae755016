# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The options of slurmd and sackd, as text."""

import re
from typing import List, Optional

from ..errors import Findings
from .conf.text import Line, setting, values

VARIABLE = "SLURMD_OPTIONS"
_LINE = r"(?m)^[ \t]*{}=((?:\\\n|.)*)$\n?"
_CONF_SERVER = re.compile(r"--conf-server[= ]+(\S+)")


def default_server(lines: List[Line]) -> str:
    """Each controller's address and port, the primary first, or nothing, which leaves slurmd to ask DNS."""
    hosts = [host.rstrip(")").rpartition("(")[2] for host in values(lines, "slurmctldhost")] or [
        setting(lines, "controladdr") or setting(lines, "controlmachine"),
        setting(lines, "backupaddr") or setting(lines, "backupcontroller"),
    ]
    port = setting(lines, "slurmctldport").partition("-")[0]
    addresses = [f"[{host}]" if ":" in host else host for host in values(lines, "slurmctldaddr") or hosts if host]
    return ",".join(f"{address}:{port}" if port else address for address in addresses)


def current(text: str, variable: str = VARIABLE) -> str:
    value = ["", *re.findall(_LINE.format(variable), text)][-1].replace("\\\n", "").strip()
    return str(value[1:-1] if re.fullmatch(r"\".*\"|'.*'", value) else value)


def server(options: str) -> str:
    return str(["", *_CONF_SERVER.findall(options)][-1])


def check(given: str, conf_server: str, findings: Findings, role: str = "slurmd") -> None:
    if re.search(r'[\x00-\x1f"\\$`]', given.strip()):
        findings.fault(
            "slurmd_options",
            "must be one line with no double quote, backslash, $ or backtick. Single quotes work: --conf 'Feature=a'",
        )
    elif given.count("'") % 2:
        findings.fault("slurmd_options", "has a quote that is not closed")
    if not re.fullmatch(r"[\w.:,\[\]-]*", conf_server):
        findings.fault(f"{role}_conf_server", f"expected host or host:port, got {conf_server!r}")


def wanted(text: str, given: str, conf_server: Optional[str], variable: str = VARIABLE) -> str:
    """The options: the given ones or else the host's own, with our ``conf_server``. None means not configless."""
    options = given or current(text, variable)
    conf_server = None if conf_server is None else conf_server or server(options)
    if server(options) == (conf_server or ""):
        return options
    rest = _CONF_SERVER.sub("", options).strip()
    return f"--conf-server {conf_server} {rest}".strip() if conf_server else rest


def rewrite(text: str, options: str, variable: str = VARIABLE) -> str:
    if current(text, variable) == options:
        return text
    kept = "".join(f"{line}\n" for line in re.sub(_LINE.format(variable), "", text).splitlines())
    # A dynamic node's own options often hold --conf "A=1 B=2".
    escaped = re.sub(r'(?<!\\)"', r'\\"', options)
    return f'{kept}{variable}="{escaped}"\n'


def names_itself(options: str) -> bool:
    """Whether slurmd is told its name, or registers as a dynamic node, and so need not be in slurm.conf."""
    return bool(re.search(r"(^|\s)-[NZF]", options))


def conf_file(options: str) -> str:
    """The slurm.conf that slurmd is told to read, if any."""
    return str(["", *re.findall(r"""(?:^|\s)-f\s*['"]?(/[^\s'"]+)""", options)][-1])
