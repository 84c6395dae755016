# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The settings that PBS keeps in files: checking them, and the files' text. Pure."""

import re
from typing import Any, Dict, Mapping, NamedTuple, Optional

from .. import scripts, specs, values
from ..errors import Findings
from ..systemd import names
from .declaration import mapping, switch, within
from .table import OPENPBS, TORQUE

Environment = Dict[str, Optional[str]]

HEADER = "# Managed by Ansible (batchyard.hpc.pbsserver)\n"
#: Tells the role's own SUBMITFILTER line from one that a site wrote.
OUR_LINE = "# The next line is managed by Ansible (batchyard.hpc.{})"
LONGEST_WAIT = 1_000_000
_FILTER_LINE = re.compile(r"\s*SUBMITFILTER\s+(\S*)")
_HOST = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,254}"


class Settings(NamedTuple):
    """An empty value was not given."""

    pbsroot: str
    server_name: str
    env: Environment
    submitfilter: bytes
    ignoretorquecfg: bool


def parse(data: Mapping[str, Any], flavor: str, findings: Findings) -> Settings:
    """The options of pbs_service."""
    # The role takes 0 for the default.
    limits = specs.options(data, {"wait": {"type": "int"}, "timeout": {"type": "int"}}, "", findings)
    for option in filter(limits.get, limits):
        values.seconds(limits, option, findings, most=LONGEST_WAIT)
    for option in filter(data.get, ("service", "scheduler_service")):
        names.service(str(data[option]), option, findings)
    root, name, script = (data.get(key) for key in ("pbsroot", "server_name", "submitfilter"))
    name = str(name or "").strip()
    if name and not re.fullmatch(_HOST if flavor == OPENPBS else rf"{_HOST}(:[0-9]+)?(,{_HOST}(:[0-9]+)?)*", name):
        findings.fault("server_name", f"expected a host name, got {name[:80]!r}")
        name = ""
    content = scripts.clean(str(script or "").encode("utf-8", "replace"))
    if content and flavor == OPENPBS:
        findings.fault("submitfilter", "OpenPBS has no submit filter; its equivalent is a queuejob hook")
    elif content:
        scripts.check_form(content, "submitfilter", findings)
    return Settings(
        values.absolute_path(root, "pbsroot", findings) if root else "",
        name,
        _environment(data.get("env"), "env", findings),
        content,
        switch(data.get("ignoretorquecfg"), "ignoretorquecfg", findings),
    )


def of_other_role(options: Mapping[str, Any], flavor: str, findings: Findings) -> Settings:
    """The same for a MoM or a submit host, where the server's name is the option ``server``."""
    findings.names["server_name"] = findings.name("server")
    if options.get("binpath"):
        values.absolute_path(options["binpath"], "binpath", findings)
    return parse({**options, "server_name": options.get("server")}, flavor, findings)


def flavor_of(given: Any, place: str, findings: Findings) -> str:
    flavor = str(given or "auto").strip().lower()
    if flavor not in ("auto", TORQUE, OPENPBS):
        findings.fault(place, f"expected auto, {TORQUE} or {OPENPBS}, got {flavor[:80]!r}")
        return "auto"
    return flavor


def _environment(data: Any, place: str, findings: Findings) -> Environment:
    environment: Environment = {}
    for name, value in mapping(data, place, findings).items():
        text = None if value is None else str(value).rstrip("\r\n")
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", str(name)):
            findings.fault(within(place, name), "expected a name of letters, digits and _")
        elif isinstance(value, bool):
            findings.fault(within(place, name), "expected text; put quotes around a word that YAML takes for a boolean")
        elif isinstance(value, (dict, list)) or re.search(r"[\x00\n\r]|\\$", text or ""):
            findings.fault(within(place, name), "expected one line of text that does not end in a backslash")
        environment[str(name)] = text
    if environment and "PATH" not in environment:
        findings.warn(place, "this is the server's whole environment, and it has no PATH")
    return environment


def environment_text(environment: Environment) -> str:
    """A name without a value is taken from the environment in which the server starts."""
    return HEADER + "".join(
        f"{name}\n" if value is None else f"{name}={value}\n" for name, value in environment.items()
    )


def read_environment(text: str) -> Environment:
    found = re.findall(r"^([^#\s=]+)(=?)(.*)$", text, re.MULTILINE)
    return {name: value if equals else None for name, equals, value in found}


def filter_path(config: str) -> str:
    """The submit filter that a torque.cfg names."""
    return next((match.group(1) for match in map(_FILTER_LINE.match, config.split("\n")) if match), "")


def with_filter(config: str, path: str, role: str = "pbsserver") -> str:
    """A torque.cfg that names the filter, with all its other settings as they are."""
    if filter_path(config) == path:
        return config
    kept = [line for line in config.splitlines() if not (_FILTER_LINE.match(line) or line.startswith(OUR_LINE[:-3]))]
    return "\n".join([*kept, OUR_LINE.format(role), f"SUBMITFILTER {path}", ""])


def without_our_filter(config: str, path: str, role: str = "pbsserver") -> str:
    return config.replace(f"{OUR_LINE.format(role)}\nSUBMITFILTER {path}\n", "")


def with_server(pbs_conf: str, name: str) -> str:
    """An OpenPBS pbs.conf that names the server."""
    return with_setting(pbs_conf, "PBS_SERVER", name)


def with_setting(pbs_conf: str, key: str, value: str) -> str:
    text, count = re.subn(rf"(?m)^{key}=.*$", f"{key}={value}", pbs_conf)
    return text if count else f"{key}={value}\n{text}"
