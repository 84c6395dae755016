# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The resources and queues that an OpenPBS attribute names inside its value. Pure."""

import ast
import math
import re
import shlex
from typing import Iterator, List

from ..values import entries
from .state import Attributes

#: What a formula may name beside resources and Python's own functions.
FORMULA_WORDS = (
    *("eligible_time", "queue_priority", "job_priority", "accrue_type"),
    *("fair_share_perc", "fairshare_perc", "fairshare_tree_usage", "fairshare_factor"),
)
_PYTHON = {*dir(math), "abs", "bool", "divmod", "float", "int", "max", "min", "pow", "round", "sum"}
PLACES = ("free", "pack", "scatter", "vscatter", "excl", "exclhost", "shared")


def resources(attribute: str, value: str) -> List[str]:
    """Raises ValueError for a value that cannot be parsed."""
    if attribute == "job_sort_formula":
        return _in_formula(value)
    if attribute in ("node_group_key", "restrict_res_to_release_on_suspend"):
        return entries(value)
    if attribute == "default_qsub_arguments":
        return list(_in_arguments(value))
    if attribute.endswith(".place"):
        return re.findall(r"group=([\w-]+)", value)
    if attribute.endswith(".preempt_targets"):
        return re.findall(r"(?i:Resource_List)\.([\w-]+)", value)
    return re.findall(r":([A-Za-z][\w-]*)=", f":{value}".replace("+", ":")) if attribute.endswith(".select") else []


def queues(attribute: str, value: str) -> List[str]:
    if attribute.endswith(".preempt_targets"):
        return re.findall(r"(?i:queue)=([\w-]+)", value)
    return re.findall(r"(?:^|\s)-q\s*([\w-]+)(?!\S)", value) if attribute == "default_qsub_arguments" else []


def naming(resource: str, held: Attributes) -> str:
    """The first attribute that has the resource in its name or its value, or nothing."""
    for attribute, value in held.items():
        try:
            if attribute.endswith(f".{resource}") or (resource in value and resource in resources(attribute, value)):
                return attribute
        except ValueError:
            continue
    return ""


def _in_formula(formula: str) -> List[str]:
    try:
        tree = ast.parse(formula, mode="eval")
    except SyntaxError:
        raise ValueError("expected a formula in Python's syntax") from None
    called = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    names = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called]
    return [name for name in names if name not in FORMULA_WORDS and name not in _PYTHON]


def _in_arguments(arguments: str) -> Iterator[str]:
    try:
        words = iter(shlex.split(arguments))
    except ValueError:
        raise ValueError("expected qsub's options, with each quote closed") from None
    for word in words:
        request = (word[2:] or next(words, "")) if word.startswith("-l") else ""
        for name, value in re.findall(r"(?:^|,)([A-Za-z][\w-]*)=([^,]*)", request):
            yield name
            yield from resources(f".{name}", value)
