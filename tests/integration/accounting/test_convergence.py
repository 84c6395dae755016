"""From a random state to a random declaration, judged by the rows that MariaDB holds."""

import random

import pytest

from tests.integration.accounting.worlds import Dice

pytestmark = pytest.mark.hosts


def test_a_few_pairs(database):
    walk(database, 20, 3)


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(20))
def test_ten_pairs(database, seed):
    walk(database, seed, 10)


def walk(database, seed, pairs):
    dice, old = Dice(random.Random(seed), database.is_new), database.empty
    for _pair in range(pairs):
        new = dice.next_world(old)
        declared = dice.declaration(old, new)
        print(declared)
        database.apply(**declared)
        assert database.rows() == new
        old = new
