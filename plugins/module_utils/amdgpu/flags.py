# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The plugin's command line: values checked by type, and names against what a build of the plugin offers."""

import re
from typing import Any, Dict, List, Mapping, NamedTuple, Sequence

from ansible.module_utils.parsing.convert_bool import boolean

from ..errors import Findings, suggestion

STRATEGY = "resource_naming_strategy"


class Kind(NamedTuple):
    pattern: str
    expected: str


SWITCH = Kind("true|false", "true or false")
TEXT = Kind(r"[^\x00-\x1f]+", "one line of text")
DIRECTORY = Kind(r"/[^\x00-\x1f]*", "an absolute path")
NUMBER = "[0-9]{1,9}"

KNOWN = {
    "pulse": Kind(NUMBER, "whole seconds with no unit, or 0 for no health check"),
    STRATEGY: Kind("single|mixed", "single or mixed"),
    "logtostderr": SWITCH,
    "alsologtostderr": SWITCH,
    "stderrthreshold": Kind("INFO|WARNING|ERROR|FATAL|[0-3]", "INFO, WARNING, ERROR or FATAL"),
    "v": Kind(NUMBER, "a whole number"),
    "vmodule": Kind(rf"[^\s=,]+={NUMBER}(,[^\s=,]+={NUMBER})*", "FILE=LEVEL pairs, separated by commas"),
    "log_dir": DIRECTORY,
    "log_link": DIRECTORY,
    "logbuflevel": Kind("-1|[0-3]", "a number from -1 to 3"),
    "log_backtrace_at": Kind(rf"[^\s:,]+:{NUMBER}(,[^\s:,]+:{NUMBER})*", "FILE:LINE"),
}


class Flag(NamedTuple):
    name: str
    value: str
    place: str


class CommandLine(NamedTuple):
    flags: List[Flag]
    #: What follows the flags. The plugin ignores it, but a site's wrapper may not.
    words: List[str]

    @property
    def arguments(self) -> List[str]:
        return [f"-{flag.name}={flag.value}" for flag in self.flags] + self.words

    def value(self, name: str, default: str = "") -> str:
        return next((flag.value for flag in self.flags if flag.name == name), default)


def parse(flags: Mapping[Any, Any], extra_args: Sequence[Any], findings: Findings, words_allowed: bool) -> CommandLine:
    """Validate both ways of giving flags."""
    place = "flags"
    given = [_flag(str(name), value, f"{place}.{name}", findings) for name, value in flags.items() if _given(value)]
    extra = _parse_arguments([str(each) for each in extra_args if _given(each)], "extra_args", findings)
    ignored = [word for word in extra.words if _is_flag(word)]
    if ignored:
        findings.fault("extra_args", bare_word(extra.words[0], ignored[0]))
    elif extra.words and not words_allowed:
        findings.fault("extra_args", f"the plugin would ignore {extra.words[0]!r}; write -flag=value")
    unique: Dict[str, Flag] = {}
    for flag in sorted(given) + extra.flags:
        if unique.setdefault(flag.name, flag).value != flag.value:
            findings.fault(flag.place, f"{unique[flag.name].place} gives -{flag.name} another value")
    line = CommandLine(list(unique.values()), extra.words)
    if line.value("logtostderr") != "true" and not line.value("log_dir"):
        findings.warn(place, "with neither logtostderr nor log_dir, the plugin writes log files into /tmp")
    return line


def _given(value: Any) -> bool:
    return value is not None and str(value).strip() != ""


def _name(spelling: str) -> str:
    name = spelling.strip().lstrip("-")
    usual = name.lower().replace("-", "_")
    return usual if usual in KNOWN else name


def _flag(spelling: str, value: Any, place: str, findings: Findings) -> Flag:
    name = _name(spelling)
    kind = KNOWN.get(name, TEXT)
    text = _spell(value, kind)
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]*", name):
        findings.fault(place, f"expected a flag's name alone, got {spelling!r}")
    elif isinstance(value, (dict, list)) or not re.fullmatch(kind.pattern, text):
        findings.fault(place, f"expected {kind.expected}, got {value!r}")
    return Flag(name, text, place)


def _spell(value: Any, kind: Kind) -> str:
    """The value as the plugin wants it, which minds letter case and reads a leading zero as octal."""
    text = str(value).strip()
    if kind is SWITCH or isinstance(value, bool):
        try:
            return "true" if boolean(text) else "false"
        except TypeError:
            return text
    if kind is not TEXT and re.fullmatch(NUMBER, text):
        return str(int(text))
    return next((each for each in (text, text.lower(), text.upper()) if re.fullmatch(kind.pattern, each)), text)


def _parse_arguments(arguments: List[str], place: str, findings: Findings) -> CommandLine:
    """Read arguments as Go does: it stops at the first that is not a flag, and silently ignores all the rest."""
    flags = []
    index = 0
    while index < len(arguments) and _is_flag(arguments[index]):
        here = f"{place}[{index}]"
        name, equals, value = arguments[index].partition("=")
        index += 1
        if any(map(_is_flag, value.split()[1:])) or len(name.split()) > 1:
            findings.fault(here, f"expected one argument in each item of a list, got {name + equals + value!r}")
            continue
        kind = KNOWN.get(_name(name))
        if not equals:
            if kind is not SWITCH and index < len(arguments) and not _is_flag(arguments[index]):
                value = arguments[index]
                index += 1
            elif kind is SWITCH or kind is None:
                value = "true"
            else:
                findings.fault(here, f"{name} needs a value: {kind.expected}")
                continue
        flags.append(_flag(name, value, here, findings))
    return CommandLine(flags, arguments[index:])


def _is_flag(argument: str) -> bool:
    return bool(re.match(r"--?[A-Za-z]", argument))


def bare_word(word: str, ignored: str) -> str:
    return f"the plugin stops reading flags at the bare word {word!r}, and would silently ignore {ignored}"


def offered(usage: str) -> List[str]:
    """The flags in what ``-h`` prints."""
    return re.findall(r"^  -([\w.-]+)", usage, re.MULTILINE)


def check_offered(line: CommandLine, names: Sequence[str], findings: Findings) -> None:
    for flag in line.flags:
        if flag.name not in names:
            hint = "; newer ones do" if flag.name in KNOWN else suggestion(flag.name, names)
            findings.fault(flag.place, f"this build of the plugin has no flag -{flag.name}{hint}")


def check_known(line: CommandLine, findings: Findings) -> None:
    """Judge names with no binary to ask. One that resembles none of AMD's may belong to a site's own build."""
    for flag in line.flags:
        if flag.name not in KNOWN:
            hint = suggestion(flag.name, KNOWN)
            report = findings.fault if hint else findings.warn
            report(flag.place, f"AMD's plugin has no flag -{flag.name}{hint or '; only the binary on a host can tell'}")
