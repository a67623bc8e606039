"""How many hidden factors a table has. They must fit clearly better than edges do without them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.prepare.hidden_factors.model import FactorModel
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import joined
from exactpgm.scores.posterior.encoding import Encoding, threshold

# A cause of fewer columns is a few edges <-> of an ancestral graph.
FEWEST_CHILDREN = 5
# Factors must gain what this many edges cost. With 1, a dense table in 144 gave a false alarm.
_MARGIN = 2
_COUNTS_TRIED_AT_ONCE = 3
_TEMPERING, _FEWEST_TEMPERED_ROWS = 10, 300
# Copies of the correlations that are held at once.
_MATRICES = 16


class Found(NamedTuple):
    """A model, and its `gain` over the best network that was found without any factor."""

    model: FactorModel
    gain: float


def margin(encoding: Encoding) -> float:
    return _MARGIN * threshold(encoding.rows, len(encoding.widths))


def most_factors(encoding: Encoding) -> int:
    """Each needs three columns to be told apart from their own noise."""
    return int(np.count_nonzero(encoding.widths)) // 3


class FactorSearch:
    """Columns in full tables take no part."""

    def __init__(self, encoding: Encoding, budget: Budget) -> None:
        budget.require_memory(_MATRICES * encoding.matrix.nbytes, "seeking factors", MEMORY_ADVICE)
        self._size, self._budget = len(encoding.widths), budget
        codes = (None,) * self._size
        self._lines = replace(encoding, values=encoding.values[:0], codes=codes, curves=None)
        self._none = FactorModel.without_factors(self._lines, self._lines.pilot(budget))

    def with_count(self, count: int) -> Found:
        model = self._none
        for _ in range(count):
            model = self._one_more(model)
        tried = model, self._at_once(count), *self._from_fewer_rows(count)
        best = max(tried, key=lambda own: own.value)
        return self._against_none(best.refined(self._budget, self._size))

    def improvements(self) -> Iterator[Found]:
        """Each is better than the one before, and clearly so if it has more factors."""
        best = self._none

        def grown() -> Iterator[FactorModel]:
            count = -1
            while count < (count := best.count) < most_factors(self._lines):
                yield self._one_more(best)

        def together() -> Iterator[FactorModel]:
            if _triangles(best).sum() >= 6 * FEWEST_CHILDREN:
                yield from map(self._at_once, _likely_counts(self._lines))

        def is_better(model: FactorModel) -> bool:
            return _is_broad(model) and all(
                model.value - rival.value > margin(self._lines) * (model.count > rival.count)
                for rival in (best, self._none)
            )

        for model in filter(is_better, chain(self._from_fewer_rows(None), grown(), together())):
            found = self._against_none(model.refined(self._budget, self._size))
            if is_better(found.model):
                best = found.model
                yield found

    def _from_fewer_rows(self, count: int | None) -> Iterator[FactorModel]:
        """The same correlations, counted as fewer rows: a tempered search.

        With many rows, edges take up all that a rough factor misses, and then hold it in place.
        """
        if self._lines.rows >= 2 * _FEWEST_TEMPERED_ROWS:
            rows = max(self._lines.rows // _TEMPERING, _FEWEST_TEMPERED_ROWS)
            search = FactorSearch(replace(self._lines, rows=rows), self._budget)
            found = [search.with_count(count)] if count else list(search.improvements())
            for model, _ in found[-1:]:
                model = replace(model, observed=self._lines)
                yield model.beside(model.remaining, self._budget, closely=True).fitted(self._budget)

    def _against_none(self, model: FactorModel) -> Found:
        """The factors must not get the credit for what a longer search finds without them."""
        networks = self._none.network, model.remaining
        rivals = (FactorModel.without_factors(self._lines, own) for own in networks)
        refined = (own.refined(self._budget, self._size) for own in rivals)
        self._none = max(refined, key=lambda own: own.value)
        return Found(model, model.value - self._none.value)

    def _one_more(self, model: FactorModel) -> FactorModel:
        tried = (model.with_factor(start).fitted(self._budget) for start in _starts(model))
        return max(tried, key=lambda own: (_is_broad(own), own.value))

    def _at_once(self, count: int) -> FactorModel:
        """From a plain factor analysis. Of overlapping traits, no single one may pay."""
        model = FactorModel.without_factors(self._lines, [[] for _ in range(self._size)])
        for component in np.linalg.eigh(self._lines.matrix)[1].T[: -count - 1 : -1]:
            model = model.with_factor(component)
        return model.beside(model.remaining, self._budget).rotated().refined(self._budget)


def _is_broad(model: FactorModel) -> bool:
    return all(len(model.children(f)) >= FEWEST_CHILDREN for f in range(model.count))


def _likely_counts(lines: Encoding) -> list[int]:
    """Where the eigenvalues fall most, among those that are above the largest of pure noise."""
    values = np.linalg.eigvalsh(lines.matrix)[::-1]
    above = np.count_nonzero(values > (1 + (len(values) / lines.rows) ** 0.5) ** 2)
    counts = range(1, min(above, np.count_nonzero(lines.widths) // FEWEST_CHILDREN) + 1)
    return sorted(counts, key=lambda count: values[count] / values[count - 1])[
        :_COUNTS_TRIED_AT_ONCE
    ]


def _triangles(model: FactorModel) -> Matrix:
    """How many each pair is in."""
    pairs = joined(model.remaining).astype(float)
    return np.asarray(pairs * (pairs @ pairs))


def _starts(model: FactorModel) -> Iterator[Matrix]:
    """Sums of the features that may be near another factor.

    A factor of few columns leaves triangles in the network. One of many leaves faint correlations
    that no edge pays for.
    """
    matrix, weights = model.observed.matrix, model.uncorrelated_weights()
    unexplained = np.eye(len(matrix)) - matrix @ weights.T @ weights
    rest = unexplained @ matrix
    if (triangles := _triangles(model)).any():
        shares = np.repeat(abs(_leading(triangles)), model.observed.widths)
        shares /= np.sqrt(rest.diagonal())
        yield (_leading(rest * shares * shares[:, None]) * shares) @ unexplained
    innovations = model.innovations()
    yield (rest @ innovations.T @ _leading(innovations @ matrix @ innovations.T)) @ unexplained


def _leading(matrix: Matrix) -> Matrix:
    return np.linalg.eigh(matrix)[1][:, -1]
