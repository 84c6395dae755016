# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The types of PBS values: from what a user wrote to what qmgr takes, and when two spellings are the same value."""

import re
from functools import lru_cache
from typing import Any, Callable, Dict, Hashable, List

from ..hostlist import short_name
from ..values import clean_text, entries

BOOLEAN, INTEGER, FLOAT, DURATION, SIZE, STRING = "boolean", "integer", "float", "duration", "size", "string"
LIST, SET, QUEUE_TYPE, STATE, FLAGS, HOST = "list", "set", "queue type", "node state", "flags", "host name"
#: An integer that the server counts up, so a declared value is the least that it may be.
COUNTER = "counter"
#: A type that we do not know.
ANY = "any"
#: Followed by the type of each entity's value.
LIMIT_OF = "limit of "
LIMIT = LIMIT_OF + INTEGER

EXECUTION, ROUTE = "Execution", "Route"
OFFLINE, FREE = "offline", "free"
#: Torque shows a new node as offline, and refuses to change its state, for as long as it has this flag.
PENDING = "MOM-list-not-sent"

LARGEST = 2**63 - 1
WORD_BYTES = 8
_SIZE = re.compile(r"\+?([0-9]{1,20}) ?([kmgtp]?)([bw]?)")
_BARE_NAME = r"""[^][\s=,:"']+"""
_ENTITY = re.compile(rf"""\s*([ugpo])\s*:\s*({_BARE_NAME}|"[^]["']+"|'[^]["']+')\s*(?:=\s*(\S+)\s*)?""")


def _string(value: Any) -> str:
    if isinstance(value, bool):
        raise ValueError("expected text; put quotes around a word that YAML takes for a boolean")
    if isinstance(value, (dict, list, tuple)):
        raise ValueError("expected a single value")
    return clean_text(str(value)).strip()


def _word(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return clean_text(str(int(value) if whole else value)).strip().lower()


def _boolean(value: Any) -> str:
    if _word(value) in ("true", "t", "yes", "y", "on", "1"):
        return "True"
    if _word(value) in ("false", "f", "no", "n", "off", "0"):
        return "False"
    raise ValueError("expected true or false")


def _integer(value: Any) -> str:
    if not re.fullmatch(r"[+-]?[0-9]{1,20}", _word(value)) or abs(int(_word(value))) > LARGEST:
        raise ValueError("expected a whole number that fits in 64 bits")
    return str(int(_word(value)))


def _float(value: Any) -> str:
    if not re.fullmatch(r"[+-]?([0-9]{1,20}(\.[0-9]{0,20})?|\.[0-9]{1,20})(e[+-]?[0-9]{1,2})?", _word(value)):
        raise ValueError("expected a number")
    return _word(float(_word(value)))


def _seconds(value: Any) -> int:
    match = re.fullmatch(r"([0-9]{1,12}(?::[0-9]{1,12}){0,3})(?:\.([0-9]+))?", _word(value))
    if not match:
        raise ValueError('expected a duration such as "48:00:00", or a number of seconds')
    parts = reversed(match.group(1).split(":"))
    rounding = (match.group(2) or "0") >= "5"
    return sum(int(part) * unit for part, unit in zip(parts, (1, 60, 3600, 86400))) + rounding


def _duration(value: Any) -> str:
    seconds = _seconds(value)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _bytes(value: Any) -> int:
    match = _SIZE.fullmatch(_word(value))
    if not match or int(match.group(1)) > LARGEST:
        raise ValueError("expected a whole size such as 512mb or 4gb")
    number, prefix, unit = match.groups()
    return int(number) * (WORD_BYTES if unit == "w" else 1) << 10 * " kmgtp".index(prefix or " ")


def _size(value: Any) -> str:
    _bytes(value)
    number, prefix, unit = _SIZE.findall(_word(value))[0]
    return f"{int(number)}{prefix}{unit or 'b'}"


def members(value: Any) -> List[str]:
    items = value if isinstance(value, (list, tuple)) else [value]
    if any(isinstance(item, (dict, bool)) for item in items):
        raise ValueError("expected a list of names; put quotes around one that YAML takes for a mapping or boolean")
    return entries(value)


def _queue_type(value: Any) -> str:
    for name in (EXECUTION, ROUTE):
        if name.lower().startswith(_word(value)):
            return name
    raise ValueError("expected execution or route")


def _state(value: Any) -> str:
    flags = set(entries(_string(value).lower()))
    if flags != {FREE} and not flags <= {OFFLINE, "down"}:
        raise ValueError("expected offline or free")
    return FREE if FREE in flags else OFFLINE


def is_offline(state: str) -> bool:
    flags = state.split(",")
    return OFFLINE in flags and PENDING not in flags


def _flags(value: Any) -> str:
    letters = set("".join(members(value)).lower())
    if not letters <= set("hqnfirm"):
        raise ValueError("expected some of the letters f, h, i, m, n, q and r")
    if letters >= {"i", "r"} or letters >= {"n", "f"} or (letters & {"n", "f"} and "h" not in letters):
        raise ValueError("expected at most one of i and r, at most one of n and f, and h beside n or f")
    return "".join(letter for letter in "hqnfirm" if letter in letters)


def limits(kind: str, value: Any, names_only: bool = False) -> Dict[str, str]:
    """Map each entity of a limit, such as ``u:alice``, to its value."""
    found: Dict[str, str] = {}
    for item in members(value):
        match = _ENTITY.fullmatch(item.strip("[]"))
        if not match or not (match.group(3) or names_only) or (match.group(1) == "o") != (match.group(2) == "PBS_ALL"):
            raise ValueError('expected limits such as "[u:PBS_GENERIC=5]", "[g:physics=20]" or "[o:PBS_ALL=100]"')
        # OpenPBS keeps the quotes of a name only where it needs them, as in "domain users".
        name = match.group(2).strip("\"'")
        entity = match.group(1) + ":" + (name if re.fullmatch(_BARE_NAME, name) else f'"{name}"')
        amount = "" if names_only else canonical(kind[len(LIMIT_OF) :], match.group(3))
        if found.setdefault(entity, amount) != amount:
            raise ValueError(f"expected one limit for {entity}")
    return found


def limit_text(amounts: Dict[str, str]) -> str:
    return ",".join(f"[{entity}={amount}]" for entity, amount in sorted(amounts.items()))


def _any(value: Any) -> str:
    if isinstance(value, bool):
        return str(value)
    return ",".join(members(value)) if isinstance(value, (list, tuple)) else _string(value)


_CANONICAL: Dict[str, Callable[[Any], str]] = {
    ANY: _any,
    BOOLEAN: _boolean,
    COUNTER: _integer,
    DURATION: _duration,
    FLAGS: _flags,
    FLOAT: _float,
    HOST: _string,
    INTEGER: _integer,
    LIST: lambda value: ",".join(members(value)),
    QUEUE_TYPE: _queue_type,
    SET: lambda value: ",".join(dict.fromkeys(members(value))),
    SIZE: _size,
    STATE: _state,
    STRING: _string,
}


def canonical(kind: str, value: Any) -> str:
    """Return the text for qmgr, empty for no value, or raise ValueError. A second application changes nothing."""
    if value is None or value == [] or (isinstance(value, str) and not clean_text(value).strip()):
        return ""
    if kind.startswith(LIMIT_OF):
        return limit_text(limits(kind, value))
    return _CANONICAL[kind](value)


_KEYS: Dict[str, Callable[[str], Hashable]] = {
    DURATION: _seconds,
    # OpenPBS keeps single precision.
    FLOAT: lambda text: f"{float(text):.6g}",
    SET: lambda text: frozenset(entries(text)),
    SIZE: _bytes,
    STATE: is_offline,
}


def _key(kind: str, text: str) -> Hashable:
    if kind.startswith(LIMIT_OF):
        return frozenset((entity, _key(kind[len(LIMIT_OF) :], amount)) for entity, amount in limits(kind, text).items())
    return _KEYS.get(kind, _CANONICAL[kind])(text)


@lru_cache(maxsize=4096)
def satisfies(kind: str, held: str, wanted: str) -> bool:
    """Whether the value that the server holds is the wanted one."""
    if kind == ANY:
        return any(satisfies(guess, held, wanted) for guess in (SET, BOOLEAN, INTEGER, DURATION, SIZE))
    if kind == HOST:
        return wanted.lower() in (held.lower(), host_key(held))
    try:
        return int(held) >= int(wanted) if kind == COUNTER else _key(kind, held) == _key(kind, wanted)
    except ValueError:
        return held == wanted


def exceeds(kind: str, left: str, right: str) -> bool:
    """Whether one amount is larger than another. Values of other types never are."""
    measures: Dict[str, Callable[[str], float]] = {INTEGER: int, FLOAT: float, DURATION: _seconds, SIZE: _bytes}
    try:
        return kind in measures and measures[kind](left) > measures[kind](right)
    except ValueError:
        return False


def host_key(host: str) -> str:
    """What two names of one host have in common."""
    return short_name(host).lower()
