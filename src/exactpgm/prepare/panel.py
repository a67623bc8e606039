"""A design's columns as numbers, sorted by the part that they play, and with none missing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.groups import PLAIN, group_effects, is_constant_within
from exactpgm.data.levels import question_levels
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.data.messages import sources
from exactpgm.data.table import Column, Design
from exactpgm.names import earlier_name
from exactpgm.prepare.lag_bias import ShortSeries
from exactpgm.prepare.partialling import (
    NOTHING_LEFT,
    Partialling,
    indicators,
    is_quantity,
    matrix_power,
    side_by_side,
)
from exactpgm.remedies import doubt

_Matrix = NDArray[np.float64]
_Rows = NDArray[np.intp]
# In standard deviations. Allowing for differences that are not there costs little.
_LIKELY = 3.0
# Regressions take time in the square of their terms, and hold some six copies of them.
_MOST_LEVELS, _BYTES_A_TERM = 300, 48
# Each fit leaves of the first guess about the share that is missing.
_SWEEPS_A_FIT, _FIRST_SWEEPS = 3, 12
# A first value lies further from its subject's mean than those that make that mean. Held as close
# as they are, it raised the slopes on the past by up to 0.6 standard errors.
_LOOSER = 2


@dataclass(frozen=True)
class Panel:
    """One series is a panel of one subject.

    `amounts` are taken as numbers, and `earlier` are their past values, lag by lag. `conditions`
    are categories that stay as they are. The subjects and time explain all of those `absorbed`.
    """

    design: Design
    partialling: Partialling
    amounts: list[Column]
    earlier: list[Column]
    conditions: list[Column]
    traits: list[Column]
    absorbed: list[Column]

    @classmethod
    def of(cls, origin: str, design: Design, budget: Budget) -> "Panel":
        """Columns with one value have no part in it."""
        _require_room(origin, design, budget)
        partialling, by_name = Partialling.of(design), {c.name: c for c in design.columns}
        traits = [by_name.pop(name) for name in design.traits]
        amounts, absorbed = list[Column](), list[Column]()
        for column in [c for c in by_name.values() if c.name not in design.earlier]:
            budget.check()
            if not _varies(column) or not _is_amount(origin, column, design, partialling):
                continue
            (absorbed if _is_absorbed(column, design) else amounts).append(by_name.pop(column.name))

        def past_of(columns: list[Column]) -> list[Column]:
            lags = range(1, design.lags + 1)
            return [by_name.pop(earlier_name(c.name, lag)) for lag in lags for c in columns]

        earlier, absorbed = past_of(amounts), [*absorbed, *past_of(absorbed)]
        conditions = list(filter(_varies, by_name.values()))
        return cls(design, partialling, amounts, earlier, conditions, traits, absorbed)

    @cached_property
    def subjects(self) -> _Rows:
        own = self.design.subjects
        return np.zeros(len(self.design.columns[0].values), np.intp) if own is None else own

    def terms(self, columns: Sequence[Column]) -> _Matrix:
        """Of conditions or traits, centred, with 0 for a missing value."""
        terms = np.hstack([np.empty((len(self.subjects), 0)), *map(indicators, columns)])
        return np.asarray(np.nan_to_num(terms - np.nanmean(terms, axis=0)))

    def series(self, numbers: _Matrix) -> ShortSeries:
        """Of complete `numbers`, with time taken out."""
        assert self.design.timing
        values = self.partialling.without_time(np.hstack([numbers, self.terms(self.conditions)]))
        runs = np.cumsum(self.design.timing.starts) - 1 if self.has_lag_bias else self.subjects
        sizes = len(self.amounts), len(self.earlier)
        return ShortSeries(values, *sizes, runs, self.terms(self.traits), self.partialling)

    @property
    def has_lag_bias(self) -> bool:
        return bool(self.earlier) and self.design.subjects is not None

    def completions(self, budget: Budget) -> Iterator[_Matrix]:
        """The amounts and their past, with each missing value drawn given all the others.

        This is Gibbs sampling in a vector autoregression, which is fitted anew every few sweeps
        (stochastic EM). A value is one cell of its series, on however many rows it stands.
        """
        numbers = side_by_side([*self.amounts, *self.earlier], len(self.subjects))
        if not np.isnan(numbers).any():
            yield numbers
            return
        design, width, rng = self.design, len(self.amounts), np.random.default_rng(0)
        places = np.arange(len(numbers))
        if design.timing:
            places += design.lags * np.cumsum(design.timing.starts)
        places = places[:, None] - np.arange(design.lags + 1)
        cells = np.empty((places.max() + 1, width))
        cells[places] = numbers.reshape(*places.shape, width)
        centre, scale = np.nanmean(cells, axis=0), np.nanstd(cells, axis=0) + 1e-300
        is_missing, cells = np.isnan(cells), np.nan_to_num((cells - centre) / scale)
        for _ in range(_FIRST_SWEEPS):  # The first guess is what the subject and the time suggest.
            drawn = cells[places].reshape(numbers.shape)
            drawn -= self.partialling.residuals(drawn) * np.isnan(numbers)
            cells[places] = drawn.reshape(*places.shape, width)
        spreads = _LOOSER * self.partialling.residuals(cells[places[:, 0]]).std(axis=0) + 1e-6
        guesses = cells.copy()
        # A run's first values have no equation, so they are held near that guess.
        priors = np.where(np.isin(np.arange(len(cells)), places[:, 0])[:, None], 0, spreads**-2)
        sizes, conditions = np.bincount(self.subjects), self.terms(self.conditions)
        for sweep in count():
            budget.check()
            drawn = cells[places].reshape(numbers.shape)
            left = self.partialling.residuals(np.hstack([drawn, conditions]))
            if not sweep % _SWEEPS_A_FIT:
                if sweep >= _FIRST_SWEEPS:
                    drawn_values = (cells * scale + centre)[places].reshape(numbers.shape)
                    yield np.where(np.isnan(numbers), drawn_values, numbers)
                filter_ = self._whitening(drawn, left, budget)
            levels = rng.standard_normal((len(sizes), width)) / np.sqrt(sizes)[:, None]
            noise = left @ filter_ + levels[self.subjects]
            for v, turn in np.ndindex(width, design.lags + 1):
                # These cells share no row, so they are independent given the rest.
                is_drawn = is_missing[:, v] & (np.arange(len(cells)) % (design.lags + 1) == turn)
                rows, lags = np.nonzero(is_drawn[places])
                cell, acts = places[rows, lags], filter_[lags * width + v]
                precision = np.bincount(cell, (acts**2).sum(axis=1), len(cells)) + priors[:, v]
                pull = np.bincount(cell, (acts * noise[rows]).sum(axis=1), len(cells))
                pull = pull + priors[:, v] * (cells[:, v] - guesses[:, v])
                moves, precision = np.zeros(len(cells)), precision[is_drawn]
                chance = rng.standard_normal(len(precision)) * np.sqrt(precision)
                moves[is_drawn] = (chance - pull[is_drawn]) / precision
                cells[:, v] += moves
                noise[rows] += moves[cell, None] * acts

    def _whitening(self, numbers: _Matrix, left: _Matrix, budget: Budget) -> _Matrix:
        """Takes the residuals `left` to each row's noise, uncorrelated and with the variance 1."""
        width = len(self.amounts)
        # One row more keeps the fit proper, however few the others are.
        products = left.T @ left
        products += np.diag(products.diagonal() + 1e-9) / len(left)
        slopes = np.linalg.solve(products[width:, width:], products[width:, :width])
        if self.has_lag_bias:
            slopes = self.series(numbers).fitted(budget).slopes[0]
        filter_ = np.vstack([np.eye(width), -slopes])
        spare = max(len(left) - int(self.subjects.max()) - 1 - len(slopes), 1)
        return filter_ @ matrix_power(filter_.T @ products @ filter_ / spare, -0.5)


def _require_room(origin: str, design: Design, budget: Budget) -> None:
    question_levels(origin, design.columns, _MOST_LEVELS, "in this design")
    terms = sum(len(column.levels) or 1 for column in design.columns)
    size = _BYTES_A_TERM * len(design.columns[0].values) * terms
    budget.require_memory(size, "allowing for the design", MEMORY_ADVICE)


def _varies(column: Column) -> bool:
    return not is_constant_within(column.numbers, np.zeros(len(column.values), np.intp))


def _is_amount(origin: str, column: Column, design: Design, partialling: Partialling) -> bool:
    """A category is taken as a number only if the subjects or time bear on it, or on its past."""
    if not column.levels or (is_quantity(column) and design.lags and design.subjects is not None):
        return True
    marks = indicators(column)
    marks, effect = np.nan_to_num(marks - np.nanmean(marks, axis=0)), 0.0
    if design.subjects is not None:
        effect = group_effects(marks.T, design.subjects).max()
    if not is_quantity(column):
        if effect > PLAIN:
            cause = (
                f"subjects differ in {column.name!r}, and its levels have no order to compare by"
            )
            choices = {"unless you give one with --ordinal": {"drop": sources([column.name])}}
            raise doubt("unordered-levels", origin, cause, choices)
        return False
    if (timing := design.timing) and timing.has_shocks:
        effect = max(
            effect, group_effects(marks.T, np.unique(timing.moments, return_inverse=True)[1]).max()
        )
    if terms := partialling.axes.shape[1]:
        gains = ((partialling.axes.T @ marks) ** 2).sum(axis=0) / (marks.var(axis=0) + 1e-300)
        effect = max(effect, np.sqrt(2 * gains.max()) - np.sqrt(2 * terms - 1))  # Fisher's deviate.
    return bool(effect > _LIKELY)


def _is_absorbed(column: Column, design: Design) -> bool:
    if not (design.timing and design.timing.allowed):
        return False
    known = np.flatnonzero(~column.missing)
    values = column.numbers[known, None]
    left = Partialling.of(design, known).residuals(values)
    return bool(np.abs(left).max() <= NOTHING_LEFT * np.ptp(values))
