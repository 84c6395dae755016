# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Planning a declaration's files on a host."""

import os
from typing import Iterable, List, NamedTuple, Optional, Set

from ... import files, values
from ...change import Plan
from ...errors import Findings
from ...systemd.restart import NOTHING, RELOAD, RESTART
from .. import installed
from . import alike, checks, compare, includes, keys, table, text
from .beside import Content
from .declaration import Declaration
from .judge import judge
from .text import Line

COPY = ".before-batchyard"


class ConfChange(NamedTuple):
    """slurm.conf before and after, with its includes in place."""

    old: List[Line]
    new: List[Line]
    changed_keys: Set[str]
    #: The other files that change.
    beside: List[table.File]
    #: Slurm's, asked only if a file is written.
    version: Optional[keys.Version] = None
    #: What the daemon needs even if no key changes.
    due: str = NOTHING

    def action(self, restart_keys: Set[str]) -> str:
        return self.at_least(compare.action(self.changed_keys, restart_keys, self.beside, self.version)).due

    def at_least(self, action: str) -> "ConfChange":
        return self._replace(due=max(self.due, action, key=(NOTHING, RELOAD, RESTART).index))

    def with_text_of(self, plan: Plan, path: str) -> "ConfChange":
        """A daemon that was not told of a new comment would seem, to the next run, to have missed a change."""
        wanted, current = plan.paths.get(path), files.read(path)
        return self.at_least(RELOAD) if wanted and not (current and current.content == wanted.content) else self


def plan_files(plan: Plan, declaration: Declaration, findings: Findings, who: int = table.CONTROLLER) -> ConfChange:
    path, declaration = declaration.path, alike.with_includes_in_place(declaration, findings)
    lines = includes.follow(declaration.written, path, findings, declaration.given)
    if lines != declaration.lines:
        checks.slurm_conf(lines, declaration.place, findings)
    lying = alike.as_it_lies(declaration, path)
    beside = plan_beside(plan, lying, [each for each in lying.beside.values() if each.file.reach >= who], findings)
    rewritten = _plan_text(plan, path, lying.text, table.SLURM_CONF, "root", findings)
    old, version = includes.load(path) if rewritten or beside else lines, None
    if rewritten or beside or findings.faults:
        version = installed.version()
        if not (version or findings.faults):
            findings.missing(declaration.place, "Slurm is not installed here, so its parser could not check the file")
        judge(declaration, lines, version, findings)
    return ConfChange(old, lines, compare.changed_keys(old, lines), beside, version)


def plan_beside(plan: Plan, site: Declaration, contents: Iterable[Content], findings: Findings) -> List[table.File]:
    """Return the files that change."""
    user, changed = text.setting(site.lines, "slurmuser", "root"), []
    for file, whole, _lines, _place in contents:
        path = site.path_of(file.name)
        if whole:
            changed += [file] if _plan_text(plan, path, whole, file, user, findings) else []
        elif not os.path.isdir(path) and plan_removal(plan, path, only_ours=bool(file.form)):
            changed.append(file)
    return changed


def private_entry(content: bytes, mode: int, user: str) -> files.Entry:
    """slurmctld and sackd run as SlurmUser. That the user is there is checked elsewhere."""
    uid = values.user_id(user, "", Findings()) if os.geteuid() == 0 else os.geteuid()
    return files.Entry(files.FILE, content, mode, uid, values.primary_group(uid))


def _plan_text(plan: Plan, path: str, content: str, file: table.File, user: str, findings: Findings) -> bool:
    entry = files.Entry(files.FILE, content.encode("utf-8", "surrogateescape"), file.mode, os.geteuid(), os.getegid())
    entry = entry if file.mode & 0o004 else private_entry(entry.content, file.mode, user)
    current, header = files.read(path), text.HEADER.encode()
    replaced = current and current.kind == files.FILE and current.content != entry.content
    # Where a site gives the whole text, ours cannot be told from a hand-written one, so only the first is kept.
    keepable = entry.content.startswith(header) or not os.path.lexists(path + COPY)
    if current and replaced and keepable and not current.content.startswith(header):
        plan_copy(plan, path, current._replace(mode=current.mode & 0o700) if file.mask is files.hide else current)
    if file.mask is files.hide:
        files.note_secret(plan, entry.content)
    return files.plan_path(plan, path, entry, "path", findings, file.mask)


def plan_copy(plan: Plan, path: str, current: files.Entry) -> None:
    """Keep a hand-written file that is about to go. The copy is no drift, so the plan's changes leave it out."""
    plan.steps.append(files.step(path + COPY, files.read(path + COPY), current))
    plan.paths[path + COPY] = current


def plan_removal(plan: Plan, path: str, only_ours: bool = True) -> bool:
    current = files.read(path)
    goes = current is not None and (current.content.startswith(text.HEADER.encode()) or not only_ours)
    return goes and files.plan_entry(plan, path, current, None, files.hide)
