import pytest

from tests.integration.accounting.database import Database


@pytest.fixture(scope="module")
def booted(lab):
    return Database(lab)


@pytest.fixture
def database(booted):
    """A running cluster that enforces accounting, whose database holds only what Slurm makes by itself."""
    booted.clear()
    return booted
