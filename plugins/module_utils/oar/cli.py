# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The oarprint command. Neither it nor what it imports may need Ansible."""

import json
import os
import signal
import sys
from typing import IO, Any, Dict, List, Optional, Sequence, Union

from .. import values
from ..errors import HpcError
from . import options, report, resources

# The exit codes of the Perl tool. Where the system refuses something, the code is errno.
BAD_OPTION = 1
FAILED = 255

USAGE = """\
Usage: oarprint [options] KEY

Print a line for each value of the property KEY among the resources of an OAR job, in natural order.

Options:
  -f, --file FILE         read FILE, or standard input for - (default: $OAR_RESOURCE_PROPERTIES_FILE)
  -P, --properties NAMES  the properties to show, separated by commas (default: KEY)
  -F, --format TEXT       the line, with a token in place of each property (default: %)
  -T, --token TEXT        the token of the format (default: %)
  -C, --comma TEXT        what separates the values of one property (default: ,)
  -l, --list              list the properties instead
      --json              print JSON: {value of KEY: {property: [values]}}, or with -l a list
  -h, --help              print this help

Examples:
  oarprint core -P host > machines                      # inside a job
  oarprint host -P host,cpuset -F '% has CPUs %' -C+
  oarstat -j 42 -p | oarprint host -f -                 # on the frontend
"""


def main() -> int:
    # Like any Unix filter, end without a word on a closed pipe or Ctrl-C.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        _run(sys.argv[1:])
    except options.UsageError as error:
        return _fail(f"{error}; see oarprint --help", BAD_OPTION)
    except HpcError as error:
        return _fail(str(error), FAILED)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror), error.errno)
    except MemoryError:
        return _fail("out of memory", FAILED)
    return 0


def _fail(message: str, code: Optional[int]) -> int:
    sys.stderr.write(f"oarprint: {message}\n")
    return code or FAILED


def _run(argv: Sequence[str]) -> None:
    given, words = options.parse(argv)
    if "help" in given:
        sys.stderr.write(USAGE)
        return
    path = given.get("file", os.environ.get("OAR_RESOURCE_PROPERTIES_FILE"))
    if path is None:
        raise HpcError("no input data available: outside a job, use -f FILE, or -f - after `oarstat -j ID -p |`")
    with _open(0 if path == "-" else path, "r") as stream:
        lines = _names(stream, given) if "list" in given else _groups(stream, given, words)
    with _open(1, "w") as output:
        output.writelines(line + "\n" for line in lines)


def _open(file: Union[int, str], mode: str) -> IO[str]:
    """Open text in the encoding of the command line, so that any byte of either comes out as it went in."""
    return open(file, mode, encoding=sys.getfilesystemencoding(), errors="surrogateescape", newline="\n")


def _names(stream: IO[str], given: Dict[str, str]) -> List[str]:
    names = report.in_natural_order({name for each in resources.parse(resources.lines_of(stream)) for name in each})
    return [_json(names)] if "json" in given else ["List of properties:", ", ".join(names)]


def _groups(stream: IO[str], given: Dict[str, str], words: List[str]) -> List[str]:
    if not words:
        raise HpcError("Need a property name, as in `oarprint host`; -l lists them")
    key = words[0]
    shown = values.entries(given.get("properties")) or [key]
    groups = report.group(resources.parse(resources.lines_of(stream), [key, *shown]), key, shown)
    if "json" in given:
        return [_json({value: dict(zip(shown, columns)) for value, columns in groups})]
    return list(report.format_lines(groups, given.get("format", "%"), given.get("token", "%"), given.get("comma", ",")))


def _json(data: Any) -> str:
    """JSON must be UTF-8, so here a stray byte becomes U+FFFD."""
    text = os.fsencode(json.dumps(data, ensure_ascii=False)).decode("utf-8", "replace")
    return os.fsdecode(text.encode("utf-8"))
