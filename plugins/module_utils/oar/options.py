# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""oarprint's command line, read as Perl's Getopt::Long reads it.

argparse refuses ``-F '-H %'``. getopt minds the case of long options and stops at the key under POSIXLY_CORRECT.
"""

from typing import Dict, Iterator, List, Optional, Sequence, Tuple

from ..errors import HpcError, suggestion

LETTERS = {"f": "file", "F": "format", "P": "properties", "C": "comma", "T": "token", "l": "list", "h": "help"}
NAMES = (*LETTERS.values(), "json")
SWITCHES = ("list", "help", "json")


class UsageError(HpcError):
    """The command line is wrong."""


def parse(argv: Sequence[str]) -> Tuple[Dict[str, str], List[str]]:
    """Return the options by their long names, and the other words. A switch that is on has an empty value."""
    options = {}
    others: List[str] = []
    words = iter(argv)
    for word in words:
        if word == "--":
            others.extend(words)
        elif word.startswith("--"):
            typed, equals, value = word.partition("=")
            name = _long_name(typed)
            options[name] = _value(name, typed, value if equals else None, words)
        elif word.startswith("-") and word != "-":
            options.update(_bundle(word[1:], words))
        else:
            others.append(word)
        if "help" in options:
            break
    return options, others


def _long_name(typed: str) -> str:
    start = typed[2:].lower()
    names = [LETTERS[start]] if start in LETTERS else [name for name in NAMES if name.startswith(start)]
    if len(names) != 1:
        raise UsageError(f"Unknown option: {typed}{suggestion(typed, ('--' + name for name in NAMES))}")
    return names[0]


def _bundle(letters: str, words: Iterator[str]) -> Iterator[Tuple[str, str]]:
    for position, letter in enumerate(letters, 1):
        if letter not in LETTERS:
            raise UsageError(f"Unknown option: -{letter}")
        name = LETTERS[letter]
        if name not in SWITCHES:
            yield name, _value(name, f"-{letter}", letters[position:] or None, words)
            return
        yield name, ""
        if name == "help":
            return


def _value(name: str, typed: str, attached: Optional[str], words: Iterator[str]) -> str:
    if name in SWITCHES:
        if attached is not None:
            raise UsageError(f"Option {typed} does not take an argument")
        return ""
    value = next(words, None) if attached is None else attached
    if value is None:
        raise UsageError(f"Option {typed} requires an argument")
    return value
