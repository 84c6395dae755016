# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What oarprint makes of resources: groups by a key property, and a line for each group."""

import re
from typing import Dict, Iterable, Iterator, List, Sequence, Set, Tuple

from ..errors import HpcError
from ..hostlist import natural_key
from .resources import Resource

#: A value of the key, and for each shown property the distinct values that come with it.
Group = Tuple[str, List[List[str]]]


def in_natural_order(values: Iterable[str]) -> List[str]:
    ordered = sorted(values)  # Settles ties such as n01 and n1.
    return sorted(ordered, key=natural_key) if len(ordered) > 1 else ordered


def group(resources: Iterable[Resource], key: str, shown: Sequence[str]) -> Iterator[Group]:
    """Read all the resources, keeping only what is shown, and then yield the groups. All is in natural order."""
    groups: Dict[str, List[Set[str]]] = {}
    for resource in resources:
        if resource[key] not in groups:
            groups[resource[key]] = [set() for _name in shown]
        for values, name in zip(groups[resource[key]], shown):
            values.add(resource[name])
    for value in in_natural_order(groups):
        yield value, [in_natural_order(values) for values in groups.pop(value)]


def format_lines(groups: Iterable[Group], template: str, token: str, comma: str) -> Iterator[str]:
    """Put each property in place of a token. Properties beyond the last token follow, each after a space."""
    if not token:
        raise HpcError("the token of the format cannot be empty")
    if token not in template:
        # The Perl tool takes a regular expression, so scripts written for it escape tokens such as \| and \$.
        token = re.sub(r"\\(\W)", r"\1", token)
    texts = template.split(token) if token in template else [template, ""]
    for _value, columns in groups:
        cells = [comma.join(values) for values in columns]
        filled = "".join(cell + text for cell, text in zip(cells, texts[1:]))
        yield " ".join([texts[0] + filled, *cells[len(texts) - 1 :]])
