"""How a server stores a value of each type. Every value is text, as the server lists it."""

import re

from .errors import BadSyntax, NotModelled, Refusal

LISTS = ("acl", "list")
STRICTER_ON_OPENPBS = {"boolean": r"[tf]\w*[A-Z]\w*", "duration": r":.*|(.*:){3}.*"}
LIMIT = re.compile(r"\[\s*([ugpo]):([^\s=\]]+)\s*(?:=\s*([^\s\]]+)\s*)?\]")


def scalar(kind, text, flavor):
    """Raises ValueError for text that is not of the type."""
    if flavor == "openpbs" and re.fullmatch(STRICTER_ON_OPENPBS.get(kind, "(?!)"), text):
        raise ValueError(text)
    return _SCALARS.get(kind, str)(text)


def _match(pattern, text):
    match = re.fullmatch(pattern, text, re.IGNORECASE)
    if not match:
        raise ValueError(text)
    return match


def _boolean(text):
    return str(bool(_match("(true|t|y|1)|false|f|n|0", text)[1]))


def _integer(text):
    return str(max(-(2**63), min(int(_match(r"[+-]?\d+", text)[0]), 2**63 - 1)))


def _duration(text):
    whole, fraction = _match(r"(\d*(?::\d*){0,3})(?:\.(\d+))?", text).groups("0")
    parts = zip(reversed(whole.split(":")), (1, 60, 3600, 86400), strict=False)
    seconds = sum(int(part or 0) * unit for part, unit in parts) + (fraction[0] >= "5")
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _size(text):
    number, prefix, unit = _match(r"(\d+)([kmgtp]?)([bw]?)", text.lower()).groups()
    return f"{int(number)}{prefix}{unit or 'b'}"


def _queue_type(text):
    for name in ("Execution", "Route"):
        if text and name.lower().startswith(text.lower()):
            return name
    raise ValueError(text)


_SCALARS = {
    "boolean": _boolean,
    "integer": _integer,
    "float": lambda text: f"{float(text):g}",
    "duration": _duration,
    "size": _size,
    "queue_type": _queue_type,
}


def members(text):
    return [member.strip() for member in text.split(",") if member.strip()]


def change_list(old, setting, order=None):
    """``order`` is the sort key of an ACL, which also refuses duplicates. A plain list has none."""
    given = members(setting.value)
    result = [] if setting.operator == "=" else members(old)
    if setting.operator == "-=":
        for member in given:
            if member in result:
                result.remove(member)
    else:
        result += given
    if order and len(set(result)) < len(result):
        raise Refusal("duplicate", setting.name)
    return ",".join(sorted(result, key=order) if order else result)


def user_order(entry):
    user, _at, host = entry.lstrip("+-").partition("@")
    return user, bool(host), host_order(host)


def host_order(entry):
    """Descending, compared from the right, which puts wildcards last."""
    return [-ord(letter) for letter in reversed(entry.lstrip("+-"))]


def change_limit(old, setting, normalise):
    """OpenPBS's limits, such as ``[u:alice=10],[o:PBS_ALL=50]``."""
    result = {} if setting.operator == "=" else {f"{kind}:{who}": most for kind, who, most in LIMIT.findall(old)}
    given = [LIMIT.fullmatch(member) for member in members(setting.value)]
    if not all(match and (match[1] == "o") == (match[2] == "PBS_ALL") for match in given):
        raise BadSyntax
    if len({match.group(1, 2) for match in given}) < len(given):
        raise ValueError(setting.value)
    for match in given:
        entity = f"{match[1]}:{match[2]}"
        if setting.operator != "-=":
            result[entity] = normalise(match[3] or "")
        elif match[3] in (None, result.get(entity)):
            result.pop(entity, None)
    return ",".join(f"[{entity}={most}]" for entity, most in sorted(result.items()))


def arithmetic(kind, old, setting, flavor):
    if flavor == "torque" and setting.operator == "+=":
        raise Refusal("internal", setting.name)
    if kind != "integer":
        raise NotModelled(f"{setting.operator} on a {kind}, which can crash a server or lose a queue")
    return str(int(old or 0) + int(setting.value) * (1 if setting.operator == "+=" else -1))
