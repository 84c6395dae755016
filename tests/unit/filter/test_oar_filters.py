import pytest
from ansible.errors import AnsibleFilterError

from ansible_collections.batchyard.hpc.plugins.filter.oar_resources import oar_resources
from ansible_collections.batchyard.hpc.plugins.filter.oarprint import oarprint

TEXT = " host = 'n10' , core = '3' \n host = 'n2' , core = '2' \n host = 'n2' , core = '1' "


def test_resources_keep_the_order_of_the_input():
    assert oar_resources(TEXT) == [
        {"host": "n10", "core": "3"},
        {"host": "n2", "core": "2"},
        {"host": "n2", "core": "1"},
    ]


@pytest.mark.parametrize("data", [TEXT, TEXT.splitlines(), oar_resources(TEXT)])
def test_oarprint_takes_text_lines_or_resources(data):
    assert oarprint(data, "host") == ["n2", "n10"]
    assert oarprint(data, "core", "host") == ["n2", "n2", "n10"]
    assert oarprint(data, "host", ["host", "core"], format="@=@", token="@", comma="+") == ["n2=1+2", "n10=3"]


def test_errors_name_the_filter_and_the_place():
    with pytest.raises(AnsibleFilterError, match="oar_resources: line 3: cut short"):
        oar_resources(TEXT[:-2])
    with pytest.raises(AnsibleFilterError, match=r"oarprint: item 1: Unknown property 'cores' \(did you mean core\?\)"):
        oarprint(oar_resources(TEXT), "cores")
