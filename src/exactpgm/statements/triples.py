"""Lists the triples "x, y given a set", in batches that fit in memory."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int32]
Floats = NDArray[np.float64]

# Large enough to hide NumPy's overhead, and small enough to stop promptly between batches.
BATCH = 1 << 17


class Triples(NamedTuple):
    """Parallel arrays of variable indices. `given` has a row for each triple."""

    x: Indices
    y: Indices
    given: Indices

    def select(self, chosen: NDArray[np.bool_]) -> "Triples":
        return Triples(self.x[chosen], self.y[chosen], self.given[chosen])

    def within(self, marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which triples have only marked variables."""
        return np.asarray(marked[self.members()].all(axis=1))

    def members(self) -> Indices:
        """A row for each triple: x, y, and then the set."""
        return np.column_stack(self)


def count_triples(variables: int, largest_given: int) -> int:
    sets = sum(comb(max(variables - 2, 0), size) for size in range(largest_given + 1))
    return comb(variables, 2) * sets


def as_bits(sets: Indices) -> NDArray[np.uint64]:
    """Each row of distinct indices as a bit mask."""
    masks: NDArray[np.uint64] = (np.uint64(1) << sets.astype(np.uint64)).sum(axis=-1)
    return masks


def subsets(variables: Sequence[int], size: int, batch: int) -> Iterator[Indices]:
    """All subsets of one size in lexicographic order, as the rows of arrays."""
    if size == 0:
        yield np.zeros((1, 0), dtype=np.int32)
        return
    remaining = combinations(variables, size)
    while len(flat := np.fromiter(chain.from_iterable(islice(remaining, batch)), np.int32)):
        yield flat.reshape(-1, size)


def triples_by_set(variables: int, size: int) -> Iterator[Triples]:
    """All triples with a set of this size. Those that share a set come together."""
    first, second = np.triu_indices(variables - size, 1)
    for sets in subsets(range(variables), size, BATCH // len(first) + 1):
        outside = np.ones((len(sets), variables), dtype=bool)
        np.put_along_axis(outside, sets, False, axis=1)
        others = outside.nonzero()[1].astype(np.int32).reshape(len(sets), -1)
        given = sets.repeat(len(first), axis=0)
        yield Triples(others[:, first].ravel(), others[:, second].ravel(), given)
