# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The types of accounting's values. Each has one canonical text, which sacctmgr takes exactly. Empty text is unset."""

import re
import unicodedata
from fractions import Fraction
from functools import partial
from typing import Any, Callable, Dict, List, Mapping, NamedTuple

from ...errors import suggestion
from ...values import clean_text, entries

LONGEST_NAME, LONGEST_TEXT = 255, 20_000
MOST, MOST_TRES = 2**31 - 1, 2**63 - 1
UNSET = ("-1", "unlimited", "infinite")
QOS_FLAGS = (
    *("DenyOnLimit", "EnforceUsageThreshold", "NoDecay", "NoReserve", "OverPartQOS", "PartitionMaxNodes"),
    *("PartitionMinNodes", "PartitionTimeLimit", "Relative", "RequiresReservation", "UsageFactorSafe"),
)
_LEVELS = {"none": "", "operator": "Operator", "admin": "Administrator", "administrator": "Administrator"}
_LOWER = {code: code + 32 for code in range(ord("A"), ord("Z") + 1)}
_SYNTAX = re.compile(r"""[\x00-\x1f\x7f,[\]'"\\]""")
_TIME = re.compile(r"(?:([0-9]{1,5})-)?([0-9]{1,9})(?::([0-9]{1,4}))?(?::([0-9]{1,4}))?")
_AMOUNT = re.compile(r"([0-9]{1,20}(?:\.[0-9]{1,20})?) ?(?:([kmgtp])(?:i?b)?)?")


class Invalid(Exception):
    """Says what was expected."""


class Type(NamedTuple):
    #: For the reference.
    written: str
    #: From what a user gave, which is not null.
    parse: Callable[[Any], str]
    #: From what sacctmgr printed, which is not empty.
    read: Callable[[str], str] = str
    #: What to send, from the old value and the new one.
    send: Callable[[str, str], str] = lambda _old, new: new or "-1"
    #: As a user would write it.
    export: Callable[[str], Any] = str
    #: What a value reads back as, where Slurm prints less than it stores.
    echo: Callable[[str], str] = str
    #: Whether it may hold the character that separates sacctmgr's columns.
    is_free: bool = False


def lower(text: str) -> str:
    """As Slurm does it, to ASCII letters only."""
    return text.translate(_LOWER)


def bare(text: str) -> str:
    """As the database compares it, with no case and no accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).lower()


def items(text: str) -> List[str]:
    return text.split(",") if text else []


def joined(names: Any) -> str:
    return ",".join(sorted(set(names)))


def spelt(value: Any) -> str:
    """A name, in the case that it was given."""
    if not isinstance(value, str) or value in ("true", "false", "null"):
        raise Invalid(f"expected a name, but YAML made {value!r:.60} of it. Put it in quotes")
    text = value.strip()
    if not text or len(text.encode("utf-8", "replace")) > LONGEST_NAME or _SYNTAX.search(text):
        expected = f"a name of 1 to {LONGEST_NAME} bytes with no comma, bracket, quote, backslash or line break"
        raise Invalid(f"expected {expected}, got {value!r:.60}")
    return text


def name(value: Any) -> str:
    return lower(spelt(value))


def listed(value: Any) -> List[Any]:
    """The entries of a list or a comma string. What is not text stays as it is, to be refused."""
    given = value if isinstance(value, (list, tuple)) else [value]
    return [each for item in given for each in (entries(item) if isinstance(item, (str, type(None))) else [item])]


def _word(value: Any) -> str:
    return str(value).strip().lower()


def _count(value: Any) -> str:
    if _word(value) in UNSET:
        return ""
    if not re.fullmatch(r"[0-9]{1,20}", _word(value)) or int(_word(value)) > MOST:
        raise Invalid(f"expected a whole number from 0 to {MOST}, or null for none, got {value!r:.60}")
    return str(int(_word(value)))


def _share(value: Any) -> str:
    return "parent" if _word(value) in ("parent", str(MOST)) else _count(value)


def _factor(value: Any) -> str:
    if _word(value) in UNSET:
        return ""
    if not re.fullmatch(r"([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)(e-[0-9]{1,2})?", _word(value)):
        raise Invalid(f"expected a number from 0, such as 0.5, got {value!r:.60}")
    return f"{float(value):.6f}"


def _seconds(text: str) -> int:
    match = _TIME.fullmatch(text)
    if not match:
        raise Invalid(f'expected a time such as "90" (minutes), "48:00:00" or "2-00:00:00", got {text!r:.60}')
    parts = [int(part) for part in match.groups()[1:] if part]
    units = (3600, 60, 1) if match.group(1) or len(parts) == 3 else (60, 1)
    seconds = int(match.group(1) or 0) * 86400 + sum(part * unit for part, unit in zip(parts, units))
    if seconds > MOST:
        raise Invalid(f"expected a time under 68 years, or null for none, got {text!r:.60}")
    return seconds


def _clock(seconds: int) -> str:
    days = f"{seconds // 86400}-" if seconds >= 86400 else ""
    return f"{days}{seconds // 3600 % 24:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}"


def _time(step: int, value: Any) -> str:
    if _word(value) in UNSET:
        return ""
    # Nothing that YAML makes of a time with colons is under 60.
    if isinstance(value, (int, float)) and value >= 60:
        raise Invalid(
            f"arrived as the number {value}. YAML reads an unquoted 48:00:00 as 172800, which Slurm would take as"
            ' minutes. Put the time in quotes, as in "48:00:00" or "90"'
        )
    return _clock(-(-_seconds(_word(value)) // step) * step)


def _read_time(text: str) -> str:
    return _clock(_seconds(text)) if _TIME.fullmatch(text) else text


def _grace(value: Any) -> str:
    return str(_seconds(_word(value))) if ":" in str(value) else _count(value)


def _is_memory(tres: str) -> bool:
    return tres == "mem" or tres.startswith("bb/")


def _amount(tres: str, value: Any) -> Fraction:
    """In the TRES's own unit, which for memory is MB."""
    match = _AMOUNT.fullmatch(_word(value))
    if not match:
        raise Invalid(f"expected an amount of {tres} such as {'1.5G' if _is_memory(tres) else 16}, got {value!r:.60}")
    power = "kmgtp".index(match.group(2)) + (-1 if _is_memory(tres) else 1) if match.group(2) else 0
    return Fraction(match.group(1)) * Fraction(1024) ** power


def amounts(text: str) -> Dict[str, str]:
    return {tres: amount for tres, _sign, amount in (item.rpartition("=") for item in items(text))}


def _pairs(pairs: Mapping[str, object]) -> str:
    return ",".join(f"{tres}={pairs[tres]}" for tres in sorted(pairs))


def _tres(value: Any) -> str:
    given = (
        list(value.items()) if isinstance(value, Mapping) else [str(item).partition("=")[::2] for item in listed(value)]
    )
    if [(_word(tres), amount) for tres, amount in given] in ([(word, "")] for word in UNSET):
        return ""
    counts: Dict[str, int] = {}
    for raw, amount in given:
        tres = _word(raw)
        if not re.fullmatch(r"[a-z]+(/[\w.:@+-]+)?", tres) or tres in counts:
            raise Invalid(f"expected each TRES once, as in cpu=16,mem=64G,gres/gpu=2, got {raw!r:.60}")
        if amount is not None and _word(amount) not in UNSET:
            exact = _amount(tres, amount)
            if exact.denominator != 1 or exact > MOST_TRES:
                unit = "MB" if _is_memory(tres) else f"{tres} under 2^63"
                raise Invalid(f"expected a whole number of {unit}, got {amount!r:.60}")
            counts[tres] = int(exact)
    return _pairs(counts)


def _read_tres(text: str) -> str:
    return _pairs({lower(tres): int(_amount(lower(tres), amount)) for tres, amount in amounts(text).items()})


def _printed(megabytes: int) -> str:
    """Slurm's own way. It drops half a GB from a TB or more."""
    number, unit = float(megabytes), 0
    while number >= 1024 and int(number) % 512 == 0 and unit < 3:
        number, unit = number / 1024, unit + 1
    return (str(int(number)) if number.is_integer() else f"{number:.2f}") + "MGTP"[unit]


def _export_tres(text: str) -> Dict[str, Any]:
    return {tres: _printed(int(count)) if _is_memory(tres) else int(count) for tres, count in amounts(text).items()}


def _echo_tres(text: str) -> str:
    return _read_tres(_pairs(_export_tres(text)))


def _send_tres(old: str, new: str) -> str:
    """Slurm merges what it is sent with what it has."""
    return _pairs({**dict.fromkeys(amounts(old), "-1"), **amounts(new)})


def _words(known: Any, value: Any) -> str:
    spellings = {word.lower(): word for word in known}
    for word in listed(value):
        if _word(word) not in spellings:
            raise Invalid(f"expected some of {', '.join(known)}, got {word!r:.60}{suggestion(str(word), known)}")
    return joined(spellings[_word(word)] for word in listed(value))


def _read_words(known: Any, text: str) -> str:
    return joined(word for word in items(text) if word in known)


def _preempt_mode(value: Any) -> str:
    if _word(value) in ("off", "false"):
        raise Invalid("Slurm would store off as cluster, which is PreemptMode of slurm.conf. Give cluster, or null")
    modes = _words(("cluster", "cancel", "requeue", "suspend", "gang", "within", "priority"), value)
    if len({"cluster", "cancel", "requeue", "suspend"}.intersection(items(modes))) > 1:
        raise Invalid(f"expected only one of cluster, cancel, requeue and suspend, got {modes}")
    return joined(set(items(modes)) - {"cluster"})


def _names(value: Any) -> str:
    return joined(map(name, listed(value)))


def _read_names(text: str) -> str:
    return joined(filter(None, items(lower(text))))


def _qos_list(value: Any) -> str:
    names = items(_names(value))
    signed = [each[1:] for each in names if each[0] in "+-"]
    if not names:
        raise Invalid("Slurm cannot store an empty list. Give null to inherit, or MaxSubmitJobs: 0 to stop all jobs")
    if signed and (len(signed) < len(names) or len(set(signed)) < len(signed)):
        raise Invalid(f"expected a full list, or one sign before each name as in +gpu,-long, got {','.join(names):.80}")
    return ",".join(names)


def _text(value: Any) -> str:
    text = clean_text(str(value)).strip()
    if isinstance(value, (bool, list, Mapping)) or "\0" in text or len(text) > LONGEST_TEXT:
        raise Invalid(f"expected text of at most {LONGEST_TEXT:,} characters, in quotes, got {value!r:.60}")
    return re.sub("['\"]", "`", lower(text))


def _level(value: Any) -> str:
    if _word(value) not in _LEVELS:
        raise Invalid(f"expected None, Operator or Administrator, got {value!r:.60}")
    return _LEVELS[_word(value)]


def _as_it_is(_old: str, new: str) -> str:
    return new


COUNT = Type("a whole number", _count, export=int)
SHARE = Type("a whole number, or `parent`", _share, _share, export=lambda text: int(text) if text.isdigit() else text)
FACTOR = Type("a number", _factor, export=float)
MINUTES = Type("a time, rounded up to minutes", partial(_time, 60), _read_time)
TIME = Type("a time", partial(_time, 1), _read_time)
SECONDS = Type("seconds", _grace, _grace, export=int)
TRES = Type("TRES", _tres, _read_tres, _send_tres, _export_tres, _echo_tres)
FLAGS = Type(
    f"some of {', '.join(QOS_FLAGS)}", partial(_words, QOS_FLAGS), partial(_read_words, QOS_FLAGS), export=items
)
ACCOUNT_FLAGS = Type(
    "UsersAreCoords",
    partial(_words, ["UsersAreCoords"]),
    partial(_read_words, ["UsersAreCoords"]),
    lambda _old, new: new or "NoUsersAreCoords",
    items,
)
PREEMPT_MODE = Type(
    "cluster, cancel, requeue or suspend, with gang or within",
    _preempt_mode,
    _read_names,
    lambda _old, new: new or "cluster",
)
NAME = Type("a name", name, lower, is_free=True)
NAMES = Type("a list of names", _names, _read_names, _as_it_is, items, is_free=True)
QOS_LIST = NAMES._replace(written="a list of names, or of changes to the inherited list", parse=_qos_list)
TEXT = Type("text", _text, lower, _as_it_is, is_free=True)
LEVEL = Type("None, Operator or Administrator", _level, send=lambda _old, new: new or "None")
