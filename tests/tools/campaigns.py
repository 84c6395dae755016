"""A model of a full cluster under a campaign, for the planner alone."""

import random

from ansible_collections.batchyard.hpc.plugins.module_utils import campaign
from ansible_collections.batchyard.hpc.plugins.module_utils.campaign import DONE, WAITING, WORKING, Job, Mark, Node

NAME, HOUR = "fix", 3600
NOBODY_HAS_LEFT = campaign.Left([], 0)


def full_cluster(count, dice):
    return {f"n{n}": Node(busy=True, jobs=(Job(str(n), dice.uniform(0, 72 * HOUR)),)) for n in range(count)}


def simulate(count, window, seed, step=HOUR):
    """Gives the nodes after each pass, and the moves that led there. An open node gets a new job at once."""
    dice, now = random.Random(seed), 0
    nodes = full_cluster(count, dice)
    while any(node.progress != DONE for node in nodes.values()):
        moves = campaign.plan(nodes, NAME, nodes, window, NOBODY_HAS_LEFT)
        for name in moves.open:
            nodes[name] = nodes[name]._replace(closed=False, reason="")
        for names, mark in ((moves.close, Mark(WAITING)), (moves.take, Mark(WORKING, 1, "run", 1))):
            nodes.update((name, nodes[name]._replace(closed=True, reason=mark.text(NAME))) for name in names)
        yield nodes, moves
        now += step
        nodes.update((name, Node(progress=DONE)) for name in moves.take)
        for name, node in nodes.items():
            if node.jobs and node.end < now:
                jobs = () if node.closed else (Job(name, now + dice.uniform(0, 72 * HOUR)),)
                nodes[name] = node._replace(busy=bool(jobs), jobs=jobs)
