import pytest

from ansible_collections.batchyard.hpc.plugins.module_utils.errors import HpcError
from ansible_collections.batchyard.hpc.plugins.module_utils.oar.hosts import variables_by_host
from tests.hosts import oar


@pytest.mark.parametrize("host_property", ["network_address", "host"])
@pytest.mark.parametrize(
    ("command", "job"), [("cat /var/lib/oar/3_resources", 3), ("oarstat -j 3 -p", 3), ("oarstat -j 4 -p", 4)]
)
def test_hosts_and_cores_agree_with_the_node_file(command, job, host_property):
    found = variables_by_host(oar.recorded(command)["stdout"].splitlines(keepends=True), host_property)
    listed = [host for host, variables in found.items() for _ in range(variables["oar_cores"])]
    assert listed == oar.recorded(f"cat /var/lib/oar/{job}")["stdout"].split()


def test_variables_have_one_shape_however_many_values():
    lines = [
        "host = 'n1', type = 'default', cpuset = '10', gpu = 'None', cores = '64'\n",
        "host = 'n1', type = 'default', cpuset = '9', gpu = '', cores = '64'\n",
    ]
    properties = {"cores": ["64"], "cpuset": ["9", "10"], "gpu": [], "host": ["n1"], "type": ["default"]}
    assert variables_by_host(lines, "host")["n1"] == {
        "oar_cores": 2,
        "oar_cpusets": ["9", "10"],
        "oar_cpuset": "9,10",
        "oar_gpu": "",
        "oar_host": "n1",
        "oar_type": "default",
        "oar_properties": properties,
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "no host"),
        ("host = '', type = 'licence'", "no host"),
        ("host = 'n1'", "Unknown property 'type'"),
        ("host = '{{ 1 + 1 }}', type = 'default'", "is not a host name"),
        ("host = '-v', type = 'default'", "is not a host name"),
    ],
)
def test_refusals(line, message):
    with pytest.raises(HpcError, match=message):
        variables_by_host([line], "host")
