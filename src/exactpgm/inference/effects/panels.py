"""Effects in series and panels, from the values as they were observed.

The table that a score sees has time and the subjects taken out, which would flatten a curve. Here
they are terms of the regression, and a short panel's lag bias is taken off the slopes afterwards.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column, Data, Table
from exactpgm.inference.factors.equations import has_order, steps_of
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.sandwich import clusters_in
from exactpgm.names import earlier_name
from exactpgm.prepare.lag_bias import Autoregression
from exactpgm.prepare.panel import Panel
from exactpgm.prepare.partialling import indicators, numbered

_Rows = NDArray[np.intp]
# So few numbers in a row, such as 1 to 4, are as often the codes of conditions.
_MOST_CODES = 5
# Each cluster that is left out costs a fit of the whole panel. So many give an error to a tenth.
_MOST_CLUSTERS = 50
_MOST_SHOCKS, _IMPUTATIONS = 100, 8
# The largest tenth of Gaussian steps holds 44% of their squares, and that of a policy nearly all.
_HELD_BY_JUMPS = 0.9
# A step is correlated with the next by 0 if it lasts, and by -0.5 if it is undone.
_UNDONE = -0.25


class LagBias(NamedTuple):
    """What must be added to the slopes on these `lines`: in all, and without each cluster."""

    lines: Array
    shift: Array
    without: Array


class Observed:
    """A design's columns, and for each of its rows the subject and the cluster."""

    def __init__(self, table: Table, ends: tuple[str, str], budget: Budget) -> None:
        assert table.design
        self._design, self._ends, self._budget = table.design, ends, budget
        self._panel = Panel.of("the table", table.design, budget)
        self.columns = {c.name: self._as_used(c) for c in table.design.columns}
        self.groups = None if ends[0] in table.design.traits else table.design.subjects
        self._is_biased = bool(self._panel.earlier) and ends[0] not in table.design.traits
        self.clusters = clusters_in(table.design)
        if self._is_biased and self.clusters is not None:
            self.clusters = self.clusters % _MOST_CLUSTERS
        # Under --missing rows, none is left in the table.
        self._may_impute = any(column.missing.any() for column in table.columns)
        self._fitted = cache(self._autoregression)

    @cached_property
    def _completions(self) -> list[Array]:
        return list(islice(self._panel.completions(self._budget), _IMPUTATIONS))

    def _autoregression(self, version: int) -> Autoregression:
        return self._panel.series(self._completions[version]).fitted(self._budget, self.clusters)

    def versions(self, names: Sequence[str]) -> list[dict[str, Column]]:
        """The columns once, or once for each imputation of the amounts. Categories stay missing."""
        amounts = [*self._panel.amounts, *self._panel.earlier]
        if not (self._may_impute and any(c.missing.any() for c in amounts if c.name in names)):
            return [self.columns]
        versions = []
        for lines in (own.T for own in self._completions):
            filled = (
                self._as_used(_with_values(*pair)) for pair in zip(amounts, lines, strict=True)
            )
            versions.append(self.columns | {column.name: column for column in filled})
        return versions

    def nuisance(self, used: Sequence[Column]) -> list[Column]:
        """Among very many terms, what they explain of each variable stands for them (Mundlak)."""
        if not (timing := self._design.timing):
            return []
        lines, moments = list(timing.terms.T), numbered(timing.moments)
        if timing.own_trends is not None or (timing.has_shocks and moments.max() >= _MOST_SHOCKS):
            values = self._panel.terms(used)
            lines = list((values - self._panel.partialling.without_time(values)).T)
        elif timing.has_shocks:
            times = tuple(map(str, range(moments.max() + 1)))
            return [Column("", "discrete", moments.astype(np.int32), times)]
        return [Column("", "continuous", line) for line in lines if np.ptp(line) > 1e-9]

    def lag_bias(self, names: Sequence[str], version: int, rows: _Rows) -> LagBias | None:
        """For the outcome's regression on these others: its slopes in the panel's autoregression,
        less those within subjects.
        """
        panel = self._panel
        amounts = [column.name for column in (*panel.amounts, *panel.earlier)]
        if not self._is_biased or self._ends[1] not in amounts:
            return None
        numbers, width = self._completions[version], len(panel.amounts)
        owners = [*amounts, *(c.name for c in panel.conditions for _ in indicators(c).T)]
        y, x = owners.index(self._ends[1]), np.flatnonzero(np.isin(owners, names))
        fitted = self._fitted(version)
        # The covariance of all columns, were the noise unrelated to the past.
        causes = fitted.products[:, width:, width:]
        identity = np.broadcast_to(np.eye(causes.shape[1]), causes.shape)
        paths = np.concatenate([fitted.slopes, identity], axis=2)
        corrected = paths.mT @ causes @ paths
        corrected[:, :width, :width] += fitted.noise
        shifts = _slopes(corrected, x, y) - _slopes(fitted.products, x, y)
        if (outcome := self._design_column(self._ends[1])).levels[2:]:
            shifts *= np.nanstd(self.columns[outcome.name].values) / np.nanstd(outcome.numbers)
        lines = np.hstack([numbers, panel.terms(panel.conditions)])[np.ix_(rows, x)].T
        assert self.clusters is not None
        return LagBias(lines, shifts[0], shifts[1:][np.unique(self.clusters[rows])])

    def _design_column(self, name: str) -> Column:
        return next(column for column in self._design.columns if column.name == name)

    def _as_used(self, column: Column) -> Column:
        """Within subjects, levels that are numbers, such as days or doses, count by their units.

        So do the ordered levels of a panel's outcome, whose lag bias is known only for a mean.
        """
        design = self._design
        if design.subjects is None or column.name in design.traits or not has_order(column):
            return column
        are_numbers = all(map(_is_number, column.levels))
        steps = steps_of(column.levels) if are_numbers else np.arange(len(column.levels))
        are_codes = len(steps) <= _MOST_CODES and set(np.diff(steps)) == {1}
        if (are_codes or not are_numbers) and not (design.lags and column.name == self._ends[1]):
            return column
        values = np.append(steps, np.nan)[column.values]
        return replace(column, kind="continuous", values=values, levels=(), order="none")


def may_last(data: Data, cause: str, outcome: str) -> bool:
    """Whether this is a panel with earlier values, in which both are present values that vary."""
    design = data.design if isinstance(data, Table) else None
    if not (design and design.static and design.timing):
        return False
    return {earlier_name(cause, 1), earlier_name(outcome, 1)} <= set(design.earlier)


def moves_in_jumps(data: Data, cause: str) -> bool:
    """Whether a few changes that last are nearly all its movement, as with a law or a tax."""
    assert isinstance(data, Table) and data.design and data.design.timing
    by_name = {column.name: column for column in data.design.columns}
    values = np.array([by_name[name].numbers for name in (cause, earlier_name(cause, 1))])
    if not by_name[cause].levels and np.nanmin(values) > 0:
        values = np.log(values)  # Or the largest subjects would seem to jump.
    steps = values[0] - values[1]
    if np.isnan(steps).all():
        return False
    steps = np.nan_to_num(steps - np.nanmedian(steps))
    squares = np.sort(steps**2)[::-1]
    with_next = (steps[1:] * steps[:-1])[~data.design.timing.starts[1:]].sum()
    is_held = squares[: len(squares) // 10].sum() > _HELD_BY_JUMPS * squares.sum()
    return bool(is_held and with_next > _UNDONE * squares.sum())


def without_past(table: Table) -> Table:
    """The panel as `--lags 0` reads it, for `Observed` alone."""
    assert table.design and table.design.static
    design = replace(table.design.static, traits=table.design.traits, contrasted=True)
    return replace(table, design=design)


def _slopes(covariances: Array, x: _Rows, y: int) -> Array:
    scale = np.sqrt(covariances[0].diagonal()[x])
    among = covariances[:, x[:, None], x] / np.outer(scale, scale)
    return np.asarray(
        np.linalg.solve(among, (covariances[:, x, y] / scale)[..., None])[..., 0] / scale
    )


def _with_values(column: Column, values: Array) -> Column:
    if column.levels:
        return replace(
            column, values=values.round().clip(0, len(column.levels) - 1).astype(np.int32)
        )
    return replace(column, values=values)


def _is_number(level: str) -> bool:
    return level.lstrip("-").replace(".", "", 1).isdecimal()
