"""A first DAG for toulbar2 to beat, by simulated annealing over orders of the nodes."""

import math
import random
from collections.abc import Iterator
from functools import reduce
from operator import and_

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.engines.toulbar2.candidates import Candidates

_SWEEPS_PER_NODE = 3
_MOST_SWEEPS = 100
_LAST_TEMPERATURE = 0.001


def annealed_choices(candidates: Candidates, budget: Budget) -> Iterator[list[int]]:
    """Ever cheaper acyclic choices of one row for each child."""
    size = len(candidates.names)
    orders = _Orders(candidates)
    rng = random.Random(budget.seed)
    order, lowest = list(range(size)), orders.impossible
    sweeps = min(_SWEEPS_PER_NODE * size, _MOST_SWEEPS)
    # Start at a tenth of what a node typically gains from having parents at all.
    hottest = 1 + np.mean(np.maximum.reduceat(candidates.cost, candidates.starts[:-1])) / 3
    for sweep in range(sweeps):
        temperature = hottest * _LAST_TEMPERATURE ** (sweep / sweeps)
        for node in rng.sample(order, size):
            budget.check()
            order.remove(node)
            costs = orders.costs_of_inserting(node, order)
            least = min(costs)
            if least < lowest:
                lowest, place = least, costs.index(least)
                yield orders.rows([*order[:place], node, *order[place:]])
            chances = [math.exp((least - cost) / temperature) for cost in costs]
            order.insert(rng.choices(range(size), chances)[0], node)


class _Orders:
    """A child's sets are the bits of an integer, the cheapest highest, so a choice is one AND."""

    def __init__(self, candidates: Candidates) -> None:
        rows = [candidates.rows_of(child) for child in range(len(candidates.names))]
        self.ends = candidates.starts[1:].tolist()
        self.impossible = 2**60
        self.costs = [[self.impossible, *candidates.cost[own][::-1].tolist()] for own in rows]
        self.lacking = [[_bits(~column) for column in candidates.has[own].T] for own in rows]

    def rows(self, order: list[int]) -> list[int]:
        rows = {
            v: self.ends[v] - self._open(v, order[i:]).bit_length() for i, v in enumerate(order)
        }
        return [rows[node] for node in sorted(order)]

    def costs_of_inserting(self, node: int, order: list[int]) -> list[int]:
        """The cost of the whole order, for each place that the node could take in it."""
        others, changes = 0, []
        for place, other in enumerate(order):
            sets = self._open(other, order[place:])
            with_node = self.costs[other][sets.bit_length()]
            others += with_node
            without = self.costs[other][(sets & self.lacking[other][node]).bit_length()]
            changes.append(without - with_node)
        costs, sets = [], self.lacking[node][node]
        others += sum(changes)
        for other, change in zip(reversed(order), reversed(changes), strict=True):
            costs.append(others + self.costs[node][sets.bit_length()])
            sets &= self.lacking[node][other]
            others -= change
        return [others + self.costs[node][sets.bit_length()], *reversed(costs)]

    def _open(self, child: int, not_earlier: list[int]) -> int:
        return reduce(and_, map(self.lacking[child].__getitem__, not_earlier))


def _bits(flags: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(flags).tobytes()) >> (-len(flags) % 8)
