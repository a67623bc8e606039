"""Weighted statements "x and y are (in)dependent given a set"."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_VARIABLES = 64


@dataclass(frozen=True, eq=False)
class Statements:
    """Parallel arrays with one entry a statement, over variables in name order.

    `x < y` index `names`, and bit i of `given` stands for `names[i]`. A graph that contradicts a
    statement pays its `weight`, or is ruled out if the statement is `hard`. A triple may occur
    more than once, even with opposite claims; one that is absent costs nothing either way.

    Weights are whole numbers, so that ties are exact, and sum to less than 2**53. They count
    units of 10**-decimals.
    """

    names: tuple[str, ...]
    x: NDArray[np.int32]
    y: NDArray[np.int32]
    given: NDArray[np.uint64]
    independent: NDArray[np.bool_]
    weight: NDArray[np.int64]
    hard: NDArray[np.bool_]
    decimals: int = 0

    def __len__(self) -> int:
        return len(self.x)

    def in_user_units(self, cost: int) -> float:
        """A sum of weights as it is reported."""
        return cost / int(10**self.decimals) if self.decimals else cost
