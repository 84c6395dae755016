import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.oar.source import File, Query, choose

OWN_FILE = "/var/lib/oar/31_resources"
IN_JOB = {"OAR_JOB_ID": "31", "OAR_RESOURCE_PROPERTIES_FILE": OWN_FILE}


@pytest.mark.parametrize(
    ("job_id", "file", "environment", "expected"),
    [
        (None, None, IN_JOB, File(OWN_FILE, 31)),
        ("", "", IN_JOB, File(OWN_FILE, 31)),
        (None, None, {"OAR_RESOURCE_PROPERTIES_FILE": OWN_FILE}, File(OWN_FILE, None)),
        (None, None, {"OAR_JOB_ID": "3"}, Query(3)),
        (None, None, {**IN_JOB, "OAR_JOB_ID": "3"}, Query(3)),
        (4, None, IN_JOB, Query(4)),
        (" OAR_JOB_ID=4\r\n", None, {}, Query(4)),
        (None, "saved", IN_JOB, File("saved", None)),
    ],
)
def test_which_job(job_id, file, environment, expected):
    assert choose(job_id, file, environment) == expected


@pytest.mark.parametrize("job_id", ["abc", "-p", "3 4", [3], True, 3.5, "٣"])
def test_only_a_number_reaches_oarstat(job_id):
    with pytest.raises(HpcError, match="job_id: expected the number of one job"):
        choose(job_id, None, IN_JOB)


def test_both_or_neither_is_refused():
    with pytest.raises(HpcError, match="not both"):
        choose(3, "saved", {})
    with pytest.raises(HpcError, match="not inside an OAR job"):
        choose(None, None, {"OAR_JOB_ID": ""})
