# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What a change asks of the playbook next: a step on some hosts, or a question to a scheduler."""

import itertools
from typing import Dict, Generator, Iterable, List, Mapping, NamedTuple, Sequence, TypeVar, Union

from ...module_utils.phases import Json

#: After the canaries. The last size repeats.
BATCHES = (2, 8, 32, 128, 512, 2048)
NO_ANSWER = {"error": "its task ended with no answer; see Ansible's message above"}


class Batch(NamedTuple):
    """Answered by a mapping of each of its hosts to that host's answer."""

    stage: str
    orders: Dict[str, Json]
    #: All batches of the stage, which its play must know at its start.
    waves: Sequence[Sequence[str]]


class Question(NamedTuple):
    """Put to the first host that can be reached, a controller if possible. The answer names it as ``asker``."""

    scheduler: str
    request: Json
    #: The one controller that can answer, where each has a cluster of its own.
    of: str = ""


Work = Union[Batch, Question]
_Result = TypeVar("_Result")
Steps = Generator[Work, Json, _Result]


def growing(names: Iterable[str], sizes: Sequence[int] = BATCHES) -> List[List[str]]:
    rest = iter(names)
    waves = (list(itertools.islice(rest, size)) for size in itertools.chain(sizes, itertools.repeat(sizes[-1])))
    return list(itertools.takewhile(bool, waves))


def batches(stage: str, waves: Iterable[Sequence[str]], orders: Mapping[str, Json]) -> List[Batch]:
    filled = [wave for wave in waves if wave]
    return [Batch(stage, {name: orders[name] for name in wave}, filled) for wave in filled]
