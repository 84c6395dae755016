# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reading a path's state, and steps that change it atomically and can put it back."""

import contextlib
import hashlib
import os
import pathlib
import stat
from functools import partial
from typing import Callable, List, NamedTuple, Optional

from .change import Plan, Step
from .errors import Findings, HpcError
from .runtime import Marker

FILE, DIRECTORY, LINK, OTHER = "file", "directory", "link", "special file"
DIFF_BYTES = 100 * 1024
# Dot-named, so that no Slurm pattern, systemd or udev picks it up. Fixed, so that the next run reuses a leftover.
TEMPORARY = ".batchyard-new"
LABEL = "security.selinux"
NOTE_SECRET = "note that a text is secret"

#: Turns a file's text into what a diff may show of it.
Mask = Callable[[str], str]
Undo = Optional[Callable[[], object]]


class Entry(NamedTuple):
    """What is, or should be, at a path. ``content`` is a link's target, and empty for a directory."""

    kind: str
    content: bytes
    mode: int
    uid: int = 0
    gid: int = 0


def read(path: str) -> Optional[Entry]:
    """Return what is at the path, without following a link, or None."""
    try:
        info = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    kind, content = OTHER, b""
    if stat.S_ISREG(info.st_mode):
        with open(path, "rb") as handle:
            kind, content = FILE, handle.read()
    elif stat.S_ISLNK(info.st_mode):
        kind, content = LINK, os.fsencode(os.readlink(path))
    elif stat.S_ISDIR(info.st_mode):
        kind = DIRECTORY
    return Entry(kind, content, stat.S_IMODE(info.st_mode), info.st_uid, info.st_gid)


def is_public(path: str) -> bool:
    """Whether every user may read the file, and reach it."""
    real = pathlib.Path(os.path.realpath(path))
    return bool(real.stat().st_mode & stat.S_IROTH) and all(each.stat().st_mode & stat.S_IXOTH for each in real.parents)


def put(path: str, entry: Optional[Entry]) -> None:
    """Make the path hold the entry, or nothing. A reader sees the old file or the new one, never a part."""
    current = read(path)
    if current == entry:
        return
    if entry is None:
        (os.rmdir if current and current.kind == DIRECTORY else os.unlink)(path)
    elif current and (current.kind, current.content) == (entry.kind, entry.content):
        # In place: a new modification time would make a unit look unloaded, and its process stale.
        _set_access(path, entry)
    else:
        _replace(path, entry)
    if read(path) != entry:
        raise HpcError(f"{path} does not read back as it was written")


def _replace(path: str, entry: Entry) -> None:
    # AnsibleModule.atomic_move would show a new file with the wrong mode for a moment.
    temporary = os.path.join(os.path.dirname(path), TEMPORARY)
    put(temporary, None)
    try:
        if entry.kind == DIRECTORY:
            os.mkdir(temporary, 0o700)
        elif entry.kind == LINK:
            os.symlink(entry.content, temporary)
        else:
            with open(temporary, "xb", opener=partial(os.open, mode=0o600)) as handle:
                handle.write(entry.content)
                handle.flush()
                os.fsync(handle.fileno())
        _set_access(temporary, entry)
        _keep_label(path, temporary)
        os.rename(temporary, path)
    except OSError as error:
        with contextlib.suppress(OSError):
            put(temporary, None)
        error.filename = error.filename or path
        raise


def _keep_label(path: str, temporary: str) -> None:
    """A new file takes its SELinux type from its directory, and the one that it replaces may have had its own."""
    with contextlib.suppress(OSError):
        if stat.S_ISREG(os.lstat(path).st_mode) and stat.S_ISREG(os.lstat(temporary).st_mode):
            os.setxattr(temporary, LABEL, os.getxattr(path, LABEL))


def _set_access(path: str, entry: Entry) -> None:
    os.chown(path, entry.uid, entry.gid, follow_symlinks=False)
    if entry.kind != LINK:
        os.chmod(path, entry.mode)


def restore(path: str, entry: Optional[Entry], modified_ns: int) -> None:
    """Put a file back with its old time, so that a daemon that was never stopped does not look stale."""
    put(path, entry)
    if entry and entry.kind == FILE and os.stat(path).st_mtime_ns != modified_ns:
        os.utime(path, ns=(modified_ns, modified_ns))


def step(path: str, before: Optional[Entry], after: Optional[Entry], undo: Undo = None) -> Step:
    verb = "remove" if after is None else "make" if after.kind == DIRECTORY else "write"
    undo = undo or partial(restore, path, before, os.lstat(path).st_mtime_ns if before else 0)
    return Step(f"{verb} {path}", partial(put, path, after), undo)


def hide(_text: str) -> str:
    """The mask of a file that is secret as a whole."""
    return ""


def _secrecy(content: bytes) -> Marker:
    return Marker(f"secret-{hashlib.sha256(content).hexdigest()[:32]}", lasting=True)


def note_secret(plan: Plan, content: bytes) -> None:
    """Have the host remember that a text is secret, for the diff of a later run that replaces it with a plain one."""
    if content and not was_secret(content):
        plan.steps.insert(0, Step(NOTE_SECRET, _secrecy(content).set, quiet=True))


def was_secret(content: bytes) -> bool:
    return _secrecy(content).is_set()


def describe(entry: Optional[Entry], mask: Mask = str) -> str:
    """The text that stands for an entry in a diff."""
    if entry is None:
        return ""
    header = f"# {entry.kind}, mode {entry.mode:04o}, owner {entry.uid}:{entry.gid}\n"
    if mask is not hide and (len(entry.content) > DIFF_BYTES or b"\0" in entry.content):
        return f"{header}({len(entry.content)} bytes)\n"
    return header + mask(entry.content.decode("utf-8", "replace"))


def show(plan: Plan, path: str, before: Optional[Entry], after: Optional[Entry], mask: Mask = str) -> None:
    """Note in the plan, and in its diff, that a path changes."""
    plan.paths[path] = after
    old, new = describe(before, hide if before and was_secret(before.content) else mask), describe(after, mask)
    only_access = [f"{path} differs only in its mode or owner"] if before and after and before[:2] == after[:2] else []
    plan.show(path, old, new + "(other content, not shown)\n" if old == new else new, only_access)


def plan_entry(
    plan: Plan, path: str, before: Optional[Entry], after: Optional[Entry], mask: Mask = str, undo: Undo = None
) -> bool:
    """Add the step and the diff that turn ``before`` into ``after``, if they differ, and say whether they do."""
    if before != after:
        plan.steps.append(step(path, before, after, undo))
        show(plan, path, before, after, mask)
    return before != after


def missing_directories(path: str, place: str, findings: Findings) -> List[str]:
    """List the directories to make so that the path is one, outermost first. Something in the way is a fault."""
    missing: List[str] = []
    while not os.path.isdir(path):
        if os.path.lexists(path):
            findings.fault(place, f"{path} must be a directory, but something else is there")
            return []
        missing.insert(0, path)
        path = os.path.dirname(path)
    return missing


def plan_parents(plan: Plan, path: str, place: str, findings: Findings) -> None:
    """Add steps that make the missing parents of an absolute path, 0755 and the caller's own."""
    wanted = Entry(DIRECTORY, b"", 0o755, os.geteuid(), os.getegid())
    for directory in missing_directories(os.path.dirname(path), place, findings):
        if directory not in plan.paths:
            plan_entry(plan, directory, None, wanted)


def plan_path(
    plan: Plan, path: str, wanted: Entry, place: str, findings: Findings, mask: Mask = str, undo: Undo = None
) -> bool:
    """Read an absolute path and plan it, with its parents, to be a file or directory. Say whether it will change.

    A link is replaced by a wanted file, but followed to a wanted directory.
    """
    if wanted.kind == DIRECTORY and os.path.isdir(path):
        path = os.path.realpath(path)
    current = read(path)
    if current and current.kind not in ((FILE, LINK) if wanted.kind == FILE else (DIRECTORY,)):
        findings.fault(place, f"{path} must be a {wanted.kind}, but it is a {current.kind}")
        return False
    plan_parents(plan, path, place, findings)
    return plan_entry(plan, path, current, wanted, mask, undo)
