# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Setting some keys of a file of lines, and leaving the rest as it is. Pure."""

from typing import Callable, Dict, List, Mapping

from ..values import grouped

#: Gives a line's key, or nothing for a comment.
KeyOf = Callable[[str], str]


def by_key(text: str, key_of: KeyOf) -> Dict[str, List[str]]:
    return grouped((key_of(line), line) for line in text.splitlines() if key_of(line))


def edit(text: str, wanted: Mapping[str, List[str]], key_of: KeyOf, meaning: Callable[[str], object]) -> str:
    """A key's lines go where its first one was, or else to the end. Lines that mean the same stay."""
    held = by_key(text, key_of)
    due = {key: new for key, new in wanted.items() if [*map(meaning, new)] != [*map(meaning, held.get(key, []))]}
    if not due:
        return text
    result: List[str] = []
    left = dict(due)
    for line in text.splitlines():
        result += left.pop(key_of(line), []) if key_of(line) in due else [line]
    return "".join(f"{line}\n" for line in [*result, *(line for key in sorted(left) for line in left[key])])
