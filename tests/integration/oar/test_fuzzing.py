import random

import pytest

from tests.unit.module_utils.oar.fuzzing import fuzz

pytestmark = pytest.mark.soak


def test_a_million_damaged_files_give_resources_or_an_error():
    outcomes = fuzz(random.Random(2), 1_000_000)
    assert min(outcomes["read"], outcomes["refused"]) > 10_000
