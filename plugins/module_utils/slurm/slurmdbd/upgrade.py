# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What must be so of the database before slurmdbd starts on it, and the dump before a conversion."""

import contextlib
import os
import time
from typing import NamedTuple, Optional

from ... import records, runtime
from ...change import Plan, Step
from ...errors import Findings, HpcError
from .. import versions
from ..conf.keys import Version
from .database import Contents, Database


class Record(NamedTuple):
    """Which slurmdbd has last had which database."""

    database: str = ""
    version: str = ""
    #: The dump, for as long as the conversion that followed it is not known to have ended.
    converting: str = ""

    @staticmethod
    def path() -> str:
        return os.path.join(runtime.state_directory(), "slurmdbd.json")

    @classmethod
    def load(cls) -> "Record":
        with contextlib.suppress(ValueError, TypeError, KeyError):
            stored = records.load(cls.path(), {})
            return cls(*(stored[field] for field in cls._fields))
        return cls()

    def save(self) -> None:
        records.save(self.path(), self._asdict())


class Start(NamedTuple):
    """A start of slurmdbd on a database."""

    database: Database
    #: The one that slurmdbd.conf has named so far, if it is another.
    former: Optional[Database]
    installed: Version
    last: Optional[Version]
    force: bool
    dumps: str

    def check(self, contents: Contents, findings: Findings) -> bool:
        """Say whether it needs a dump."""
        obstacle = versions.obstacle(self.installed, self.last, contents.schema)
        # Once an older dump is restored, only the admin knows that the last version is no longer this database's.
        if obstacle and not (self.force and not versions.obstacle(self.installed, None, contents.schema)):
            findings.fault("", obstacle)
        if self.former and not (contents.has_clusters or self.force) and _may_have_clusters(self.former):
            harm = (
                f"would move from {self.former} to {self.database}, which is empty, and slurmctld would lose its users"
            )
            findings.fault("config", f"{harm}. Copy the database there first, or set {findings.name('force')}")
        if self.last and contents.schema is None and not self.force:
            harm = f"{self.database} has lost its tables, and slurmctld would lose its users"
            findings.fault("config", f"{harm}. Restore a dump first, or set {findings.name('force')}")
        return versions.converts(self.installed, self.last, contents.schema)

    def plan(self, plan: Plan, findings: Findings) -> None:
        """The check is made here again, as the database may only answer by now."""

        def prepare() -> bool:
            contents, found = self.database.contents(), Findings(names=findings.names)
            needs_dump = self.check(contents, found)
            found.refuse_if_faulty()
            if not contents.exists:
                self.database.create()
            if needs_dump:
                plan.result["dump"] = self._dump()
            return needs_dump

        plan.steps.append(Step(f"prepare the database {self.database}", prepare))

    def _dump(self) -> str:
        before = versions.name(self.installed)
        path = os.path.join(self.dumps, f"{self.database.name}-{time.strftime('%Y%m%dT%H%M%S')}-before-{before}.sql")
        os.makedirs(self.dumps, 0o700, exist_ok=True)
        self.database.dump(path)
        Record(str(self.database), before, path).save()
        return path


def _may_have_clusters(database: Database) -> bool:
    try:
        return database.contents().has_clusters
    except HpcError:
        return True
