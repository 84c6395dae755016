# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Talking to MariaDB or MySQL. A statement goes in on standard input, and a password in the environment."""

import os
import re
from typing import Dict, List, NamedTuple, Optional

from ... import commands, files
from ...errors import HpcError
from ..conf.text import Line, setting

DUMP_SECONDS = 24 * 3600
_TLS = {"ssl_ca": "ssl-ca", "ssl_capath": "ssl-capath", "ssl_cert": "ssl-cert", "ssl_key": "ssl-key"}


class Contents(NamedTuple):
    exists: bool = False
    #: The number of its tables' layout, or None before slurmdbd has made them.
    schema: Optional[int] = None
    has_clusters: bool = False


def client() -> Optional[str]:
    return commands.find("mariadb") or commands.find("mysql")


def literal(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'"


def as_root(statements: str, secret: str = "") -> str:
    """On this host's own server."""
    return _execute([client() or "mariadb"], statements, {}, secret)


def _execute(argv: List[str], statements: str, env: Dict[str, str], secret: str) -> str:
    options = ["--batch", "--skip-column-names", "--connect-timeout=10"]
    return _checked(commands.run([*argv, *options], stdin=statements, env=env), secret)


def _checked(output: commands.Output, secret: str) -> str:
    if output.rc != 0:
        # The client repeats a statement that fails, and the server may quote a part of it.
        words = re.sub(
            r"(?s) near '.*", "", [*output.words.splitlines()[-1:], *re.findall("ERROR .*", output.words)][-1]
        )
        raise HpcError(words.replace(secret, "********") if secret else words)
    return output.stdout


class Database:
    """The one that slurmdbd.conf names, reached as slurmdbd reaches it."""

    def __init__(self, lines: List[Line]) -> None:
        self.host, self.port = setting(lines, "storagehost", "localhost"), setting(lines, "storageport", "3306")
        self.name, self.password = setting(lines, "storageloc", "slurm_acct_db"), setting(lines, "storagepass")
        self._daemon_user = setting(lines, "slurmuser", "root")
        self.user = setting(lines, "storageuser", self._daemon_user)
        pairs = (item.partition("=") for item in setting(lines, "storageparameters").split(","))
        self._tls = [f"--{_TLS[key.lower()]}={value}" for key, _sign, value in pairs if key.lower() in _TLS]

    def __str__(self) -> str:
        return f"{self.name} on {self.host}" + (f":{self.port}" if self.port != "3306" else "")

    def _argv(self, program: str) -> List[str]:
        # With no password, the server goes by who is at the other end of its socket.
        switch = [] if self.password or os.geteuid() else ["runuser", "-u", self._daemon_user, "--"]
        address = [f"--host={self.host}", *([] if self.host == "localhost" else [f"--port={self.port}"])]
        # From 11.4 on the client would insist on a certificate, which slurmdbd does not.
        tls = self._tls or ["--loose-skip-ssl-verify-server-cert"]
        return [*switch, program, "--no-defaults", *address, f"--user={self.user}", *tls]

    @property
    def _env(self) -> Dict[str, str]:
        return {"MYSQL_PWD": os.fsdecode(self.password.encode("utf-8"))}

    def execute(self, statements: str) -> str:
        return _execute(self._argv(client() or "mariadb"), statements, self._env, self.password)

    def contents(self, as_administrator: bool = False) -> Contents:
        ask = as_root if as_administrator else self.execute
        found = ask(
            f"SELECT 'database' FROM information_schema.schemata WHERE schema_name = {literal(self.name)};"
            f" SELECT table_name FROM information_schema.tables WHERE table_schema = {literal(self.name)};"
        ).split()
        if not {"convert_version_table", "cluster_table"} <= set(found):
            return Contents("database" in found)
        schema, clusters = ask(
            f"SELECT COALESCE(MAX(version), -1) FROM `{self.name}`.convert_version_table;"
            f" SELECT COUNT(*) FROM `{self.name}`.cluster_table WHERE deleted = 0;"
        ).split()
        return Contents(True, None if schema == "-1" else int(schema), clusters != "0")

    def create(self) -> None:
        """slurmdbd 24.11 dies if it has to do this itself."""
        self.execute(f"CREATE DATABASE IF NOT EXISTS `{self.name}`")

    def dump(self, path: str) -> None:
        """The file appears only once it is whole, and only root can read it."""
        program = commands.find("mariadb-dump") or commands.find("mysqldump")
        if not program:
            raise HpcError("neither mariadb-dump nor mysqldump is installed")
        draft = os.path.join(os.path.dirname(path), files.TEMPORARY)
        options = ["--single-transaction", "--no-tablespaces", "--add-drop-database", "--databases", self.name]
        shell = ["sh", "-c", 'umask 077; exec "$@" > "$0"', draft]
        try:
            output = commands.run([*shell, *self._argv(program), *options], env=self._env, seconds=DUMP_SECONDS)
            _checked(output, self.password)
            with open(draft, "rb") as handle:
                os.fsync(handle.fileno())
            os.rename(draft, path)
        finally:
            if os.path.exists(draft):
                os.unlink(draft)
