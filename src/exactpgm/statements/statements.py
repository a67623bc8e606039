"""Weighted statements "x and y are (in)dependent given a set"."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from exactpgm.knowledge.constraints import Separation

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

    @classmethod
    def none(cls, names: tuple[str, ...]) -> "Statements":
        """No statement at all."""
        index, flags = np.empty(0, np.int32), np.empty(0, np.bool_)
        return cls(names, index, index, np.empty(0, np.uint64), flags, np.empty(0, np.int64), flags)

    def subset(self, keep: NDArray[np.bool_]) -> "Statements":
        arrays = ("x", "y", "given", "independent", "weight", "hard")
        return replace(self, **{name: getattr(self, name)[keep] for name in arrays})

    def as_constraints(self, source: str = "") -> Iterator[Separation]:
        """Each statement by name, without its weight."""
        columns = (column.tolist() for column in (self.x, self.y, self.given, self.independent))
        for x, y, mask, independent in zip(*columns, strict=True):
            given = tuple(name for place, name in enumerate(self.names) if mask >> place & 1)
            yield Separation(self.names[x], self.names[y], given, independent, source=source)

    def in_user_units(self, cost: int) -> float:
        """A sum of weights as it is reported."""
        return cost / int(10**self.decimals) if self.decimals else cost
