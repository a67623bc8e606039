"""Partial correlations among columns of any kind, each taken as the objective takes it.

A measurement, an ordered column or one of two levels is one feature, whose correlations have a
sign. Unordered levels are several contrasts, and get the largest canonical correlation.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers, is_long
from exactpgm.data.standardising import as_it_stands, correlations
from exactpgm.data.table import Column, Covariance, Data
from exactpgm.prepare.densities import some_rows
from exactpgm.prepare.features import contrasts, filled, normal_scores, side_by_side, widths_of
from exactpgm.prepare.splines import FARTHEST, Spline
from exactpgm.scores.gaussian import Matrix, products
from exactpgm.scores.posterior.encoding import Encoding
from exactpgm.scores.posterior.wide import Products

# Rarer levels are pooled.
MOST_LEVELS = 32
_RIDGE = 1e-9
# A feature with less of its variance left than this is determined, and correlates with nothing.
_LEAST_LEFT = 1e-5


@dataclass(frozen=True, eq=False)
class Associations:
    """The features' correlations. `signs` turn a lone feature to rise with its column."""

    matrix: Matrix
    values: Numbers
    features: Sequence[range]
    signs: Sequence[int]

    @classmethod
    def of(
        cls, data: Data, forms: Mapping[str, str], encoding: Encoding | None, budget: Budget
    ) -> "Associations":
        """The features of an encoding are kept. Those of any other column are made here."""
        size = len(data.names)
        if isinstance(data, Covariance):
            matrix = encoding.matrix if encoding else correlations(data.matrix)
            return cls(matrix, matrix[:0], [range(v, v + 1) for v in range(size)], [1] * size)
        matrix = np.empty((0, 0))
        values: Numbers = np.empty((data.rows, 0))
        starts: Sequence[int] = [0] * (size + 1)
        if encoding:
            matrix, values, starts = encoding.matrix, encoding.values, encoding.starts
        features = [range(starts[v], starts[v + 1]) for v in range(size)]
        made, width = [], len(matrix)
        for v, column in enumerate(data.columns):
            if not features[v]:
                budget.check()
                made.append(_features(column, forms.get(column.name)))
                features[v] = range(width, width := width + widths_of(made[-1:])[0])
                _require_room(data.rows, width, budget)
        if made:
            known, values = len(matrix), side_by_side([values, filled(made)])
            whole = products(values, budget)
            whole /= data.rows
            whole[:known, :known] = matrix
            matrix = whole
        signs = [
            sign_of(column, values, own[0]) if len(own) == 1 else 0
            for column, own in zip(data.columns, features, strict=True)
        ]
        return cls(matrix, values, features, signs)

    @cached_property
    def communalities(self) -> Matrix:
        """The sum of each feature's squared correlations."""
        if isinstance(matrix := cast(object, self.matrix), Products):
            return matrix.squares_by_row()
        return np.asarray(np.einsum("ij,ij->i", self.matrix, self.matrix))

    def without_rows(self, left_out: NDArray[np.bool_]) -> "Associations":
        """With the covariance on the other rows, which serves `within` as well."""
        kept = self.values[~left_out]
        if len(kept) < 2:
            return self
        unseen = self.matrix - products(self.values, Budget()) / len(self.values)
        return replace(self, matrix=np.cov(kept, rowvar=False, bias=True) + unseen)

    def within(
        self, family: Sequence[int], pairs: Iterable[tuple[int, int]]
    ) -> list[tuple[float, int]]:
        """The strength and sign of each pair, given the rest of the family."""
        used = [x for v in family for x in self.features[v]]
        precision = np.linalg.inv(self.matrix[np.ix_(used, used)] + _RIDGE * np.eye(len(used)))
        ends = np.cumsum([len(self.features[v]) for v in family]).tolist()
        part = {v: slice(e - len(self.features[v]), e) for v, e in zip(family, ends, strict=True)}
        found = []
        for a, b in pairs:
            at_a, at_b = precision[part[a], part[a]], precision[part[b], part[b]]
            across = precision[part[a], part[b]]
            if across.size == 1:
                squared = (across**2 / at_a / at_b).item()
                sign = -int(np.sign(across.item())) * self.signs[a] * self.signs[b]
            else:
                both_ways = np.linalg.solve(at_a, across) @ np.linalg.solve(at_b, across.T)
                squared, sign = np.linalg.eigvals(both_ways).real.max(initial=0), 0
            found.append((min(max(float(squared), 0), 1) ** 0.5, sign))
        return found

    def within_cells(
        self,
        family: Sequence[int],
        a: int,
        b: int,
        cells: NDArray[np.intp],
        rows: NDArray[np.bool_],
    ) -> tuple[float, int]:
        """The same for one pair, on these rows and given each row's cell as well."""
        given = [x for v in family if v not in (a, b) for x in self.features[v]]
        used, ends = [*self.features[a], *self.features[b], *given], len(self.features[a])
        values, cells = self.values[:, used], cells[rows]
        unseen = self.matrix[np.ix_(used, used)] - values.T @ values / len(values)
        values, counts = values[rows], np.bincount(cells).clip(1)
        for own in values.T:
            own -= (np.bincount(cells, own) / counts)[cells]
        places, rest = range(len(used)), len(used) - len(given)
        strength, sign = partial_correlation(
            values.T @ values / len(values) + unseen,
            places[:ends],
            places[ends:rest],
            places[rest:],
        )
        return strength, sign * self.signs[a] * self.signs[b]

    def bent(self, v: int, rows: NDArray[np.intp] | slice, most: int = 5) -> Matrix:
        """A column's features on these rows and, if it is one number, terms of a curve in it."""
        own = self.features[v]
        line = self.values[rows, own.start : own.stop]
        if len(own) != 1 or not most:
            return line
        held = line[:, 0].clip(-FARTHEST, FARTHEST)
        return np.hstack([line, Spline.of(held, most)(held)])

    def shares(self, v: int, given: Sequence[int]) -> NDArray[np.float64]:
        """For each feature, the share of its variance that v explains, of what the set leaves."""
        own, rest = self.features[v], [x for u in given for x in self.features[u]]
        used = [*rest, *own]
        block = self.matrix[np.ix_(used, used)] + _RIDGE * np.eye(len(used))
        try:
            loadings = (np.linalg.inv(np.linalg.cholesky(block)) @ self.matrix[used]) ** 2
        except np.linalg.LinAlgError:
            return np.zeros(len(self.matrix))
        left = 1 - loadings[: len(rest)].sum(axis=0)
        explained = loadings[len(rest) :].sum(axis=0)
        return np.where(left > _LEAST_LEFT, explained / left.clip(_LEAST_LEFT), 0)


def partial_correlation(
    matrix: Matrix, first: Sequence[int], second: Sequence[int], given: Sequence[int]
) -> tuple[float, int]:
    """Of two groups of a covariance's features: its size and, for lone features, its sign."""
    used = [*first, *second, *given]
    features = list(
        map(range, ends := [0, len(first), len(first) + len(second)], [*ends[1:], len(used)])
    )
    own = Associations(matrix[np.ix_(used, used)], matrix[:0], features, [1, 1, 1])
    return own.within(range(3), [(0, 1)])[0]


def _require_room(rows: int, width: int, budget: Budget) -> None:
    size = 8 * width * (3 * rows * (not is_long(rows)) + width)
    budget.require_memory(size, "describing the edges", "raise --memory-limit")


def _features(column: Column, form: str | None) -> Numbers:
    if form == "ranks" or (form is None and column.order == "stated"):
        return normal_scores(column.numbers)
    if form == "plain" or not column.levels:
        return as_it_stands(column.numbers)
    codes = column.values
    if len(column.levels) > MOST_LEVELS:
        ranks = np.argsort(np.argsort(-np.bincount(codes[codes >= 0]), kind="stable"))
        codes = np.where(codes < 0, -1, ranks[codes].clip(max=MOST_LEVELS - 1))
    return contrasts(codes)


def sign_of(column: Column, values: Numbers, feature: int) -> int:
    if not column.levels:
        return 1
    highest = np.flatnonzero(column.values == column.values.max())
    return int(np.sign(values[highest[some_rows(len(highest))], feature].sum()))
