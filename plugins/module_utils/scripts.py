# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Telling beforehand whether a daemon will be able to run a script. No script is ever run here."""

import codecs
import os
import re
import shlex
import shutil
import sys
import tempfile
from functools import lru_cache
from typing import Callable, Dict, List, Mapping, NamedTuple, Optional, Sequence, Tuple

from . import commands
from .errors import Findings, HpcError

#: Where ``env`` looks when the environment has no PATH.
NO_PATH = "/bin:/usr/bin"
#: The PATH that systemd gives a service.
USUAL_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

ELF = b"\x7fELF"
ELF_HEADER_BYTES = 52
ELF_MACHINE = slice(18, 20)
I386_ON_X86_64 = (b"\x03\0", b"\x3e\0")
# The kernel reads no more of a first line.
SHEBANG_BYTES = 255
SHELL = re.compile(r"(a|ba|da|k|mk|z)?sh")
PYTHON = re.compile(r"(platform-)?python[0-9.]*")

# Both judge every file of the current directory, and print the name and the complaint of each bad one.
SHELL_CHECKER = """for name in *; do words=$("$@" "$name" 2>&1) || printf '%s\\0%s\\0' "$name" "$words"; done"""
PYTHON_CHECKER = """
import os, sys
for name in os.listdir("."):
    try:
        compile(open(name, "rb").read(), name, "exec")
    except (SyntaxError, ValueError, TypeError) as error:
        sys.stdout.write("%s\\0line %s: %s\\0" % (name, getattr(error, "lineno", 1), getattr(error, "msg", error)))
"""
#: What a directory of scripts may hold beside them.
NOT_A_SCRIPT = re.compile(
    r"\..*|#.*#|readme([._-].*)?|thumbs\.db|desktop\.ini"
    r"|.*(~|\.(md|rst|bak|old|orig|rej|save|sw[op]|tmp|rpm(new|save|orig)|(dpkg|ucf)-[a-z]+))",
    re.IGNORECASE | re.DOTALL,
)
# Jinja, outside a comment. Not the {{.Name}}, {{ json . }} or {{ end }} of Go, nor the {{x}} of Python's format.
TEMPLATE = re.compile(
    rb"\{\{(?:-? +(?!(?:end|else) )[A-Za-z_]|[A-Za-z]+_)[\w.\[\]'\"]{0,200} *(?:\|[^{}\n]{0,200})?-?\}\}"
    rb"|\{%-? +(?:if|for|set) "
)


class Shebang(NamedTuple):
    """A script's first line. ``program`` is what reads the script: the interpreter, or what ``env`` is to find."""

    interpreter: str
    program: str
    #: A PATH that the line itself sets, as in ``env -S PATH=/opt/bin mysh``.
    search_path: str = ""


def clean(content: bytes) -> bytes:
    """Drop the byte order mark and the CRLF line ends that Windows editors add. Binary data stays as it is."""
    if b"\0" in content:
        return content
    return (content[3:] if content.startswith(codecs.BOM_UTF8) else content).replace(b"\r\n", b"\n")


def check_form(content: bytes, place: str, findings: Findings) -> Optional[Shebang]:
    """Report what no host could execute. Needs no host. Returns the first line of a sound script."""
    if _is_program(content):
        return None
    _warn_of_template(content, place, findings)
    try:
        return _parse(_first_line(content))
    except ValueError as error:
        findings.fault(place, str(error))
        return None


def _warn_of_template(content: bytes, place: str, findings: Findings) -> None:
    for number, line in enumerate(content.split(b"\n") if TEMPLATE.search(content) else [], 1):
        if TEMPLATE.search(line) and not line.lstrip().startswith(b"#"):
            advice = "a source is installed as written, so render it first, as with the template lookup"
            findings.warn(place, f"line {number} seems to hold a Jinja template; {advice}")
            return


def _is_program(content: bytes) -> bool:
    return content.startswith(ELF) and len(content) >= ELF_HEADER_BYTES


def _first_line(content: bytes) -> str:
    if not content.strip():
        raise ValueError("the script is empty; it needs at least a first line such as #!/bin/sh")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise ValueError("the script is saved as UTF-16; save it as UTF-8")
    if content.startswith(codecs.BOM_UTF8):
        raise ValueError("the script starts with a byte order mark, which hides its #! line")
    if not content.startswith(b"#!"):
        if content.lstrip().startswith(b"#!"):
            raise ValueError("blank space comes before the #! line, which must be the very start of the script")
        raise ValueError("the script has no #! line; start it with one such as #!/bin/bash")
    line = content[: SHEBANG_BYTES + 1].partition(b"\n")[0]
    if b"\r" in line:
        raise ValueError("the #! line ends in a carriage return (CRLF); save the script with Unix line ends")
    if len(line) > SHEBANG_BYTES or b"\0" in line:
        raise ValueError(f"the #! line must be text of at most {SHEBANG_BYTES} bytes")
    return os.fsdecode(line[2:]).strip(" \t")


@lru_cache(maxsize=32)
def _parse(line: str) -> Shebang:
    interpreter, argument = [*re.split(r"[ \t]+", line, maxsplit=1), ""][:2]
    if not interpreter.startswith("/"):
        raise ValueError(f"the #! line must name an interpreter by its absolute path, not {interpreter!r}")
    name = os.path.basename(interpreter)
    if name == "env" and argument.startswith("-S"):
        return _parse_split(interpreter, argument[2:])
    needs_one_word = name == "env" or SHELL.fullmatch(name) or (PYTHON.fullmatch(name) and argument[:2] != "-W")
    if needs_one_word and len(argument.split()) > 1:
        raise ValueError(f"the #! line hands {argument!r} to {name} as one word; set options inside the script")
    if name == "env" and not argument:
        raise ValueError("the #! line gives env no program to run")
    return Shebang(interpreter, argument if name == "env" else interpreter)


def _parse_split(interpreter: str, argument: str) -> Shebang:
    search_path = ""
    words = iter(shlex.split(argument))
    for word in words:
        if word in ("-u", "-C"):
            next(words, None)
        elif word.startswith("PATH=") and "$" not in word:
            search_path = word[len("PATH=") :]
        elif not word.startswith("-") and "=" not in word:
            return Shebang(interpreter, word, search_path)
    raise ValueError("the #! line gives env no program to run")


def check(
    contents: Mapping[str, bytes], findings: Findings, search_path: str = USUAL_PATH, syntax: bool = True
) -> None:
    """Report all that would stop the scripts, keyed by their place, from starting on this host."""
    by_program: Dict[str, List[Tuple[str, bytes]]] = {}
    which = lru_cache(maxsize=None)(shutil.which)
    for place, content in contents.items():
        shebang = check_form(content, place, findings)
        program = _locate(shebang, search_path, which, place, findings) if shebang else None
        if program and syntax:
            by_program.setdefault(program, []).append((place, content))
        elif _is_program(content):
            _check_machine(content, place, findings)
    for program, scripts in by_program.items():
        _check_syntax(program, scripts, findings)


def _locate(
    shebang: Shebang, search_path: str, which: Callable[..., Optional[str]], place: str, findings: Findings
) -> Optional[str]:
    if not which(shebang.interpreter):
        findings.missing(place, f"its interpreter {shebang.interpreter} is missing on this host, or not executable")
        return None
    search_path = shebang.search_path or search_path
    program = which(shebang.program, path=search_path)
    if not program:
        why = "; the script gets no PATH, so name the interpreter in full" if search_path == NO_PATH else ""
        findings.missing(place, f"env will not find its interpreter {shebang.program} in {search_path}{why}")
    return program


def _check_machine(content: bytes, place: str, findings: Findings) -> None:
    with open(sys.executable, "rb") as handle:
        native = handle.read(ELF_HEADER_BYTES)[ELF_MACHINE]
    if content[ELF_MACHINE] != native and (content[ELF_MACHINE], native) != I386_ON_X86_64:
        findings.fault(place, f"this program was built for another processor than this host's {os.uname().machine}")


def _checker(program: str) -> Sequence[str]:
    name = os.path.basename(program)
    if PYTHON.fullmatch(name):
        return [program, "-E", "-S", "-c", PYTHON_CHECKER]
    if not SHELL.fullmatch(name):
        return []
    # With -n, bash never runs the script's own "shopt -s extglob".
    options = ["-O", "extglob"] if os.path.basename(os.path.realpath(program)) == "bash" else []
    return ["/bin/sh", "-c", SHELL_CHECKER, "check", program, *options, "-n"]


def _check_syntax(program: str, scripts: List[Tuple[str, bytes]], findings: Findings) -> None:
    argv = _checker(program)
    if not argv:
        return
    with tempfile.TemporaryDirectory(prefix="batchyard-syntax-") as directory:
        places: Dict[str, str] = {}
        for place, content in scripts:
            name = f"script{len(places):04}"
            places[name] = place
            with open(os.path.join(directory, name), "wb") as handle:
                handle.write(content)
        output = commands.run(argv, cwd=directory, seconds=commands.DEFAULT_SECONDS + len(scripts) // 4)
    if output.rc != 0:
        raise HpcError(f"{program} could not check the scripts' syntax: {output.words}")
    fields = output.stdout.split("\0")
    for name, words in sorted(zip(fields[::2], fields[1::2])):
        complaint = words.replace(f"{name}: ", "").partition("\n")[0][:300]
        findings.fault(places[name], f"{os.path.basename(program)} finds a syntax error: {complaint}")
