"""The rows and columns from which an effect is estimated, and how those rows hang together."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column, Sampling, Table
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import components
from exactpgm.inference.effects.panels import LagBias, Observed
from exactpgm.inference.factors.factor import Values
from exactpgm.inference.fitting import Fitter
from exactpgm.inference.sandwich import sampling_in
from exactpgm.names import earlier_name, source_and_lag

_Rows = NDArray[np.intp]
Rows = slice | _Rows
# Its place among the variables of a regression. The covariates follow.
CAUSE = 0
# No error can be estimated from fewer.
_FEWEST_CHANGES = 10


@dataclass(frozen=True)
class Sample:
    """Complete columns. Rows are compared within `groups`, and are dependent within `clusters`.

    The last covariates may have no name. They are nuisance terms, and enter just as they are.
    """

    cause: Column
    outcome: Column
    covariates: Sequence[Column]
    groups: _Rows | None = None
    clusters: _Rows | None = None
    weights: NDArray[np.float64] | None = None
    subgroups: Column | None = None
    lag_bias: LagBias | None = None

    @property
    def rows(self) -> int:
        return len(self.cause.values)

    def values_on(self, rows: Rows) -> Values:
        return {v: own.values[rows] for v, own in enumerate((self.cause, *self.covariates))}

    def weights_of(self, rows: Rows) -> NDArray[np.float64]:
        return np.ones(len(self.cause.values[rows])) if self.weights is None else self.weights[rows]

    def some_rows(self, most: int) -> _Rows:
        """All of them, or a fixed random choice that keeps groups together."""
        if self.rows <= most:
            return np.arange(self.rows)
        groups = np.arange(self.rows) if self.groups is None else self.groups
        keys = np.random.default_rng(0).random(groups.max() + 1)[groups]
        return np.sort(np.argpartition(keys, most)[:most])


class Samples:
    """Draws each case's sample from one table, whose missing values are filled in just once."""

    def __init__(
        self,
        table: Table,
        graph: Graph,
        ends: tuple[str, str],
        used: Collection[str],
        budget: Budget,
    ) -> None:
        self._ends, self._design, self._observed = ends, table.design, None
        self._sampling = sampling_in(table)
        self.columns = {column.name: column for column in table.columns}
        if table.design and table.design.is_adjusted:
            self._observed = Observed(table, ends, budget)
            self.columns, self._sampling = self._observed.columns, Sampling(self._observed.clusters)
        self._table, self._graph, self._used, self._budget = table, graph, {*used, *ends}, budget
        self._completed: Sequence[Table] = ()

    def usable(self, adjusted: Sequence[str]) -> tuple[str, ...]:
        """A trait comes before the earlier values too, so they lie on its way.

        Beside its own past, a cause that seldom changes would be known from those few rows alone.
        """
        design, source = self._design, source_and_lag(self._ends[0])[0]
        if not design or not design.lags:
            return tuple(name for name in adjusted if name in self.columns)
        if source in design.traits:
            return tuple(name for name in adjusted if name not in design.earlier)
        now, before = (self.columns.get(name) for name in (source, earlier_name(source, 1)))
        if now and before and (abs(now.numbers - before.numbers) > 0).sum() < _FEWEST_CHANGES:
            return tuple(name for name in adjusted if source_and_lag(name)[0] != source)
        return tuple(adjusted)

    def of(
        self, adjusted: Sequence[str], on_the_way: Collection[str], by: str | None
    ) -> list[Sample]:
        """One sample, or one for each imputation. Rows on which the way was set are left out."""
        names, observed = [*self._ends, *adjusted], self._observed
        kept = np.ones(len(self.columns[names[0]].values), bool)
        for name in on_the_way:
            if (marks := self.columns[name].set_rows) is not None:
                kept &= ~marks
        if not kept.any():
            raise InputError("in every row, the outcome or a variable on the way to it was set")
        if self.columns[self._ends[1]].follow_up:  # Only its scores could be filled in.
            kept &= ~self.columns[self._ends[1]].missing
        tables = [self.columns]
        if observed:
            tables = observed.versions(names)
            kept &= ~np.any([tables[0][name].missing for name in names], axis=0)
        elif any(self.columns[name].missing[kept].any() for name in names):
            tables = [{c.name: c for c in table.columns} for table in self._imputations()]
        if kept.sum() < 2:
            raise InputError("the data cannot give this effect: there are too few complete rows")
        rows = None if kept.all() else np.flatnonzero(kept)
        sampling = self._sampling if rows is None else self._sampling.take(rows)
        samples, groups, lag_bias = [], None, None
        if observed and observed.groups is not None:
            groups = np.unique(observed.groups[kept], return_inverse=True)[1]
        for version, table in enumerate(tables):
            columns = [table[name] for name in names]
            if observed:
                columns += observed.nuisance(columns)
                lag_bias = observed.lag_bias([names[0], *adjusted], version, np.flatnonzero(kept))
            cause, outcome, *others = (own if rows is None else own.take(rows) for own in columns)
            subgroups = next((column for column in others if column.name == by), None)
            samples.append(Sample(cause, outcome, others, groups, *sampling, subgroups, lag_bias))
        return samples

    def _imputations(self) -> Sequence[Table]:
        if not self._completed:
            table = self._table
            table = table.select([v for v, name in enumerate(table.names) if name in self._used])
            graph = _for_imputing(self._graph, table.names, self._ends)
            self._completed = Fitter(table, graph, self._budget).completed
        return self._completed


def _for_imputing(graph: Graph, names: Sequence[str], ends: tuple[str, str]) -> Graph:
    """A model that lacked an edge into the cause or the outcome would fill it in as absent."""
    others = [v for own in components(graph) for v in own if v in names and v not in ends]
    pairs = [(a, b) for a, b in combinations(others, 2) if b in graph.adjacent[a]]
    return Graph(names, [*pairs, *((v, end) for v in others for end in ends), ends])
