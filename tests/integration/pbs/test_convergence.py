"""From a random state to a random declaration, one run arrives and a second plans nothing."""

import pytest

from tests.integration.pbs.checks import succeeds, unchanged
from tests.integration.pbs.pairs import SIZE, Maker

pytestmark = pytest.mark.hosts

QUICK = 6
SEEDS = [pytest.param(seed, marks=[] if seed < QUICK else pytest.mark.soak) for seed in range(200)]


def holds(value, spellings):
    """A server lists every value in its own spelling, but a size in the unit that it was given."""
    if spellings is None:
        return value is None
    return value in ([size.lower().rstrip("b") + "b" for size in spellings] if spellings in SIZE else spellings[:1])


@pytest.mark.parametrize("seed", SEEDS)
def test_pair(pbs, seed):
    pair = Maker(seed, pbs.flavor).pair()
    pbs.qmgr(*pair.setup)
    if pair.offline:
        pbs.settle()
        pbs.sh(["pbsnodes", "-o", *pair.offline])

    for call in pair.calls:
        succeeds(pbs, call)

    state = pbs.state()
    state["server"] = {"": state["server"]}
    for kind, objects in pair.expected.items():
        assert state[kind].keys() == objects.keys()
        for name, attributes in objects.items():
            found = state[kind][name]
            wrong = {
                key: (found.get(key), value) for key, value in attributes.items() if not holds(found.get(key), value)
            }
            assert not wrong, (kind, name, pair.calls)
            assert kind != "queue" or found.keys() <= attributes.keys()
    for call in pair.calls:
        unchanged(pbs, call)
