# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Which job an inventory is made from: the plugin's options first, then OAR's environment variables."""

import os
import re
from typing import Any, Mapping, NamedTuple, Optional, Union

from ..errors import HpcError


class File(NamedTuple):
    """A properties file, and its job where the environment tells."""

    path: str
    job_id: Optional[int]


class Query(NamedTuple):
    """A job to ask oarstat about."""

    job_id: int


def choose(job_id: Any, file: Optional[str], environment: Mapping[str, str]) -> Union[File, Query]:
    has_id = job_id not in (None, "")
    if has_id and file:
        raise HpcError("give job_id or file, not both")
    if has_id:
        return Query(_number(job_id, "job_id"))
    if file:
        return File(file, None)
    own_file = environment.get("OAR_RESOURCE_PROPERTIES_FILE", "")
    if environment.get("OAR_JOB_ID"):
        number = _number(environment["OAR_JOB_ID"], "OAR_JOB_ID")
        # Whoever sets OAR_JOB_ID inside another job means the job that they name.
        of_another_job = re.fullmatch(rf"(?!{number}_)[0-9]+_resources", os.path.basename(own_file))
        return File(own_file, number) if own_file and not of_another_job else Query(number)
    if own_file:
        return File(own_file, None)
    raise HpcError("not inside an OAR job: set OAR_JOB_ID, pass `-e oar_job_id=ID`, or give job_id or file")


def _number(value: Any, place: str) -> int:
    """oarstat takes anything but a number to mean the job in $OAR_JOB_ID, so nothing else may reach it."""
    match = re.fullmatch(r"(?:OAR_JOB_ID=)?([0-9]{1,18})", str(value).strip())
    if not match:
        raise HpcError(f"{place}: expected the number of one job, got {str(value)[:60]!r}")
    return int(match.group(1))
