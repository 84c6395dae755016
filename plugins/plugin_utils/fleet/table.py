# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Saying a thing once for all the hosts of which it is true."""

import re
from typing import Any, Dict, Iterable, List, Mapping, Tuple

from ...module_utils.hostlist import natural_key
from .messages import fold

HOSTS_COLUMN = 30
LONGEST_LINE = 400
MOST_LINES = 25


def rows(said: Iterable[Tuple[str, str]], whole: bool = False) -> List[Dict[str, Any]]:
    """From pairs of a host, or nothing, and a text. Unless ``whole``, each text becomes one short line."""
    shared: Dict[str, Dict[str, None]] = {}
    cleaned: Dict[str, str] = {}
    for host, text in sorted(said, key=lambda pair: natural_key(pair[0])):
        if text not in cleaned:
            parts = [_line(each, 2 * LONGEST_LINE) for each in text.splitlines()[:MOST_LINES] if each.strip()]
            cleaned[text] = "\n".join(parts) if whole else _line(text, LONGEST_LINE)
        shared.setdefault(cleaned[text], {})[host] = None
    listed = [(what, list(hosts)) for what, hosts in shared.items()]
    listed.sort(key=lambda row: (natural_key(row[1][0]), -len(row[1]), row[1]))
    return [
        {"hosts": fold(filter(None, names)), "what": what, "names": [*filter(None, names)]} for what, names in listed
    ]


def _line(text: str, longest: int) -> str:
    """One printable line, without the password or the query of a URL."""
    text = re.sub(r"(://)(?:[^/\s]*@)?([^?\s]*)(?:\?\S*)?", r"\1\2", " ".join(text.split()))
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= longest else f"{text[:longest]}..."


def lines(made: Mapping[str, Any], titles: Mapping[str, str], most: int, rest_is_in: str) -> List[str]:
    printed = []
    for kind, title in titles.items():
        shown = made[kind][:most]
        if shown:
            width = min(max(len(row["hosts"]) for row in shown), HOSTS_COLUMN) + 1
            printed.append(f"{title}:")
        for row in shown:
            first, *more = row["what"].split("\n")
            printed.append(f"  {row['hosts'] + ':':{width}} {first}" if row["hosts"] else f"  {first}")
            printed += [f"      {line}" for line in more]
        if len(made[kind]) > most:
            printed.append(f"  and {len(made[kind]) - most:,} more, which {rest_is_in} lists")
    return printed
