# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The scripts' way from the control node to the host.

They travel as one ``no_log`` string. That keeps their text out of syslog and the result, and unlike ``no_log`` on
each text, it does not blank out the diff.
"""

import base64
import io
import json
import zlib
from typing import List, Sequence

from ...errors import HpcError
from .declaration import Script, ScriptSet


def pack(sets: Sequence[ScriptSet]) -> str:
    """A line of JSON that lists the scripts and their sizes, then their bytes."""
    index, contents = [], []
    for each in sets:
        scripts = each.scripts or {}
        listed = [[name, len(script.content), script.secret] for name, script in scripts.items()]
        index.append({"scripts": None if each.scripts is None else listed, "skipped": each.skipped})
        contents += [script.content for script in scripts.values()]
    data = b"".join([json.dumps(index).encode(), b"\n", *contents])
    return base64.b64encode(zlib.compress(data, 1)).decode()


def unpack(bundle: str, sets: Sequence[ScriptSet]) -> List[ScriptSet]:
    try:
        stream = io.BytesIO(zlib.decompress(base64.b64decode(bundle)))
        index = json.loads(stream.readline())
    except (ValueError, zlib.error) as error:
        raise HpcError("bundle: only the action plugin sets this option") from error
    filled = []
    for each, item in zip(sets, index):
        scripts = {name: Script(stream.read(size), secret) for name, size, secret in item["scripts"] or []}
        filled.append(each._replace(scripts=None if item["scripts"] is None else scripts, skipped=item["skipped"]))
    return filled
