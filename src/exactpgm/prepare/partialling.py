"""Taking out of some columns all that subjects, times and nuisance terms explain.

A regression among the residuals has the slopes of one with those terms in it (Frisch and Waugh).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.data.groups import group_means
from exactpgm.data.table import Column, Design

_Matrix = NDArray[np.float64]
_Rows = NDArray[np.intp]
# A column that keeps less than this share of its length is wholly explained.
NOTHING_LEFT = 1e-6


class Partialling:
    """Each subject has a level, and with `ticks` a slope on those. Each of the `shocks` has a
    level too. `axes` span the other terms.

    `slopes` holds the ticks, centred and scaled to the length 1 within each subject.
    """

    def __init__(
        self, subjects: _Rows, shocks: _Rows | None, terms: _Matrix, ticks: _Matrix | None = None
    ) -> None:
        self._subjects, self.slopes = numbered(subjects), None
        if ticks is not None:
            centred = deviations(ticks[:, None], self._subjects)[:, 0]
            lengths = np.sqrt(np.bincount(self._subjects, centred**2))
            self.slopes = centred / np.where(lengths > 1e-9, lengths, np.inf)[self._subjects]
        self._two_ways = None
        if shocks is not None or ticks is not None:
            self._two_ways = _TwoWays(self._subjects, self.slopes, shocks)
        self.axes = np.empty((len(subjects), 0))
        self.axes = self.new_axes(terms)

    @classmethod
    def of(cls, design: Design, rows: _Rows | slice = slice(None)) -> "Partialling":
        size, timing = len(design.columns[0].values), design.timing
        subjects = np.zeros(size, np.intp) if design.subjects is None else design.subjects
        if not timing:
            return cls(subjects[rows], None, np.empty((size, 0))[rows])
        shocks = timing.moments[rows] if timing.has_shocks else None
        ticks = None if timing.own_trends is None else timing.own_trends[rows]
        return cls(subjects[rows], shocks, timing.terms[rows], ticks)

    def new_axes(self, terms: _Matrix) -> _Matrix:
        """An orthonormal basis of what these terms add."""
        left = self.residuals(terms / (np.linalg.norm(terms, axis=0) + 1e-300))
        sizes, directions = np.linalg.eigh(left.T @ left)
        is_new = sizes > 1e-9
        return np.asarray(left @ (directions[:, is_new] / np.sqrt(sizes[is_new])))

    def residuals(self, values: _Matrix) -> _Matrix:
        two_ways = self._two_ways
        left = two_ways.residuals(values) if two_ways else deviations(values, self._subjects)
        return np.asarray(left - self.axes @ (self.axes.T @ left))

    def without_time(self, values: _Matrix) -> _Matrix:
        """The subjects keep their levels, and each column its mean."""
        if self._two_ways is None and not self.axes.size:
            return values
        left = self.residuals(values)
        return np.asarray(left + values - deviations(values, self._subjects))


class _TwoWays:
    """The subjects and the times each span sparse orthonormal axes. Once the more numerous axes
    are taken out, the others are one small least squares.
    """

    def __init__(self, subjects: _Rows, slopes: _Matrix | None, shocks: _Rows | None) -> None:
        from scipy.sparse import csr_array, hstack

        def axes_of(groups: _Rows, values: _Matrix | None = None) -> Any:
            entries = np.bincount(groups)[groups] ** -0.5 if values is None else values
            return csr_array((entries, (np.arange(len(groups)), groups)))

        own = axes_of(subjects)
        if slopes is not None:
            own = hstack([own, axes_of(subjects, slopes)], format="csr")
        shared = csr_array((len(subjects), 0)) if shocks is None else axes_of(numbered(shocks))
        self._many, self._few = sorted((own, shared), key=lambda axes: -axes.shape[1])
        across = self._many.T @ self._few
        sizes, axes = np.linalg.eigh((self._few.T @ self._few - across.T @ across).toarray())
        is_seen = sizes > 1e-10
        self._inverse = axes[:, is_seen] / sizes[is_seen] @ axes[:, is_seen].T

    def residuals(self, values: _Matrix) -> _Matrix:
        left = self._within(values)
        return left - self._within(self._few @ (self._inverse @ (self._few.T @ left)))

    def _within(self, values: _Matrix) -> _Matrix:
        return np.asarray(values - self._many @ (self._many.T @ values))


def numbered(groups: _Rows) -> _Rows:
    return np.unique(groups, return_inverse=True)[1]


def deviations(values: _Matrix, groups: _Rows) -> _Matrix:
    if not groups.any():
        return np.asarray(values - values.mean(axis=0))
    return np.asarray(values - group_means(values.T, groups).T[groups])


def unexplained(values: _Matrix, count: int = 1) -> _Matrix:
    """What the other columns leave of the first few."""
    first, others = values[:, :count], values[:, count:]
    left = first - others @ np.linalg.lstsq(others, first, rcond=1e-9)[0]
    return np.asarray(left[:, 0] if count == 1 else left)


def matrix_power(covariance: _Matrix, power: float) -> _Matrix:
    """Of one matrix or several, in units near 1. It may be singular."""
    sizes, axes = np.linalg.eigh(covariance)
    return np.asarray(axes * sizes.clip(1e-12)[..., None, :] ** power @ axes.mT)


def is_quantity(column: Column) -> bool:
    """Whether one number a row can stand for the column."""
    return len(column.levels) <= 2 or column.order != "none"


def indicators(column: Column) -> _Matrix:
    """A measurement, or a column for each level but the first. NaN marks a missing value."""
    if not column.levels:
        return column.values[:, None]
    marks = column.values[:, None] == np.arange(1, len(column.levels))
    return np.where(column.missing[:, None], np.nan, marks)


def side_by_side(columns: Sequence[Column], rows: int) -> _Matrix:
    return np.reshape([column.numbers for column in columns], (len(columns), rows)).T
