import pytest

from tests.hosts.cluster import Cluster
from tests.hosts.lab import Lab


@pytest.fixture(scope="module", params=["configless", pytest.param("own_files", marks=pytest.mark.soak)])
def cluster(request, tmp_path_factory):
    with Lab.create() as lab:
        yield Cluster(lab, tmp_path_factory.mktemp("site"), request.param == "configless")
