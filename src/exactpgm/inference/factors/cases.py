"""The rows to which one family is fitted."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.table import Sampling, Table
from exactpgm.graphs.blocks import Block
from exactpgm.inference.factors.factor import Array, Values
from exactpgm.inference.sandwich import sampling_in

# Of more rows than this, a share is fitted first. One step on them all then usually ends the fit.
FITTED_AT_ONCE, FIRST_SHARE = 40_000, 1 / 8


class Cases(NamedTuple):
    """Where a row is `unfinished`, its outcome is only known to be at least so much."""

    outcome: NDArray[Any]
    parents: Values
    sampling: Sampling
    unfinished: NDArray[np.bool_]

    @classmethod
    def of(cls, table: Table, block: Block) -> "Cases":
        column = table.columns[block.nodes[0]]
        outcome, unfinished = column.values, np.zeros(table.rows, bool)
        if column.follow_up:
            is_known = ~np.isnan(column.follow_up.times)
            outcome = np.where(is_known, column.follow_up.times, outcome)
            outcome = outcome.clip(outcome[outcome > 0].min() / 2)
            unfinished = is_known & ~column.follow_up.is_seen
        parents = {u: table.columns[u].values for u in block.parents}
        sampling = sampling_in(table)
        return cls(outcome, parents, sampling, unfinished)

    @property
    def rows(self) -> int:
        return len(self.outcome)

    @property
    def weights(self) -> Array:
        return np.ones(self.rows) if self.sampling.weights is None else self.sampling.weights

    def take(self, rows: NDArray[Any]) -> "Cases":
        parents = {u: values[rows] for u, values in self.parents.items()}
        return Cases(self.outcome[rows], parents, self.sampling.take(rows), self.unfinished[rows])

    def some(self, most: int) -> "Cases":
        """All of them, or a fixed random choice."""
        if self.rows <= most:
            return self
        return self.take(np.sort(np.random.default_rng(0).choice(self.rows, most, replace=False)))
