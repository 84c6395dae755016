# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Saying a thing once, however many hosts it is true of."""

from typing import Dict, Iterable, List

from ...module_utils import hostlist


def fold(hosts: Iterable[str]) -> str:
    """A host list that also folds full names, as in ``n[1-4].example.org``."""
    by_domain: Dict[str, List[str]] = {}
    for host in hosts:
        short = hostlist.short_name(host)
        by_domain.setdefault(host[len(short) :], []).append(short)
    items = (item + domain for domain, names in by_domain.items() for item in hostlist.ranges(names))
    return ",".join(sorted(items, key=lambda item: (hostlist.natural_key(item.replace("[", "")), item)))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
