# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Asking for sacctmgr's lists in a form that can be read whatever the names and texts hold, and reading them.

sacctmgr has no escape for its separator. So each column of free text is followed by a copy of the row's first column.
"""

import re
from typing import Dict, Iterator, List, NamedTuple, Sequence, Set, Tuple

from ...errors import HpcError
from .datatypes import Invalid, items, joined, lower
from .model import Values
from .table import Key


class Listing(NamedTuple):
    #: The words after ``list``.
    words: Sequence[str]
    #: The column that is different in each row.
    anchor: str
    #: Columns of names, and those of keys.
    names: Sequence[str]
    keys: Sequence[Key]

    def _columns(self) -> List[Tuple[str, bool]]:
        return [*((name, True) for name in self.names), *((key.column, key.type.is_free) for key in self.keys)]

    def _copies(self) -> int:
        """A text may well repeat a name, but hardly twice over."""
        return 1 if self.anchor == "ID" else 2

    def arguments(self) -> List[str]:
        columns = [self.anchor]
        for column, is_free in [("", self.anchor != "ID"), *self._columns()]:
            columns += [column] if column else []
            # sacctmgr drops a repeated column, but not one with another width, which it then ignores.
            columns += [f"{self.anchor}%{len(columns) + copy}" for copy in range(self._copies() * is_free)]
        return ["list", *self.words, f"format={','.join(columns)}"]

    def rows(self, text: str) -> Iterator[Tuple[List[str], Values]]:
        """Each row's anchor and names as they are printed, and its keys that are set."""
        fence = r"\|\1" * self._copies()
        cells = [rf"\|(.*?){fence}" if is_free else r"\|([^|\n]*)" for _column, is_free in self._columns()]
        start = "([0-9]+)" if self.anchor == "ID" else rf"([^\n]+?){fence}"
        pattern, position = re.compile(f"(?s){start}{''.join(cells)}\n"), 0
        while position < len(text):
            match = pattern.match(text, position)
            if not match:
                raise HpcError(f"cannot read this line of sacctmgr's list: {text[position:].splitlines()[0]:.200}")
            position, fields, split = match.end(), match.groups(), 1 + len(self.names)
            yield list(fields[:split]), _values(self.keys, fields[split:])


def _values(keys: Sequence[Key], fields: Sequence[str]) -> Values:
    try:
        texts = [(key, key.type.read(field)) for key, field in zip(keys, fields) if field]
    except Invalid as error:
        raise HpcError(f"cannot read sacctmgr's list: {error}") from error
    return {key.name: text for key, text in texts if text not in ("", key.default)}


def direct_coordinators(dump: str, listed: Dict[str, str], parents: Dict[str, str]) -> Dict[str, str]:
    """Of each account. ``listed`` mixes them with inherited ones, and the dump has only this cluster's users."""
    direct: Dict[str, Set[str]] = {}
    # No name or text can hold a quote.
    for user, rest in re.findall(r"(?m)^User - '([^']*)'((?::\w+=(?:'[^']*'|[^:\n]*))*)", dump):
        named = re.findall(r":Coordinator='([^']*)'", rest)
        direct.setdefault(lower(user), set()).update(items(lower(",".join(named))))

    def is_direct(user: str, account: str) -> bool:
        if user in direct:
            return account in direct[user]
        return user not in items(listed.get(parents.get(account, ""), ""))

    found = {account: {user for user in items(users) if is_direct(user, account)} for account, users in listed.items()}
    return {account: joined(users) for account, users in found.items()}
