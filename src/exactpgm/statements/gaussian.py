"""Partial correlations and Bayes factors among continuous variables.

The inverse of a set's correlation matrix holds every statement "two members given the rest", so
each set is inverted once. Methods take sets as the rows of an array, and the pairs as positions in
a row; they return a row for each set and a column for each pair.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.standardising import correlations, standardised
from exactpgm.data.table import Covariance, Data
from exactpgm.errors import InputError
from exactpgm.regression.least_squares import DETERMINED
from exactpgm.scores.posterior.encoding import LEAST_NOISE
from exactpgm.statements.triples import Floats, Indices

Positions = tuple[NDArray[Any], NDArray[Any]]

# A test given k variables needs k + SPARE_ROWS rows, which leaves Fisher's z one degree of freedom.
SPARE_ROWS = 4


def _correlations(scores: Floats) -> Floats:
    matrix: Floats = scores @ scores.T / scores.shape[1]
    np.fill_diagonal(matrix, 1)
    return matrix


class Gaussian:
    """The continuous variables of some data, which `covers` marks."""

    def __init__(self, data: Data, budget: Budget) -> None:
        self._names, self._rows, self._budget = data.names, data.rows, budget
        size = len(data.names)
        self.covers = np.ones(size, dtype=bool)
        self.incomplete = np.zeros(size, dtype=bool)
        self._noise = np.full(size, DETERMINED / 100)
        if isinstance(data, Covariance):
            self._matrix = correlations(data.matrix)
            return
        # Columns that differ can have the same ranks.
        self._noise[[column.order != "none" for column in data.columns]] = LEAST_NOISE
        self.covers[:] = [column.kind == "continuous" for column in data.columns]
        if not self.covers.any():
            return
        needed = 8 * size * (size + 2 * data.rows)
        budget.require_memory(needed, "the correlation matrix", "leave columns out with --drop")
        self._values = np.zeros((size, data.rows))
        for index in np.flatnonzero(self.covers):
            budget.check()
            self._values[index] = standardised(data.columns[index].values)
        self._missing = np.isnan(self._values)
        self.incomplete[:] = self._missing.any(axis=1)
        self._matrix = _correlations(self._values)

    def partial_correlations(self, sets: Indices, pairs: Positions) -> tuple[Floats, Floats]:
        """Each pair's correlation given the rest of its set, and a column of the rows used."""
        matrices, rows = self._matrices(sets)
        inverse = np.linalg.inv(matrices + np.eye(sets.shape[1]) * self._noise[sets, None])
        diagonal = inverse.diagonal(axis1=1, axis2=2)
        determined = np.abs(diagonal) > 1 / DETERMINED
        if determined.any() or (diagonal <= 0).any():
            worst = np.abs(diagonal).max(axis=1).argmax()
            involved = np.abs(diagonal[worst]) > np.abs(diagonal[worst]).max() * 1e-6
            raise InputError(
                f"the columns {self._listed(sets[worst][involved])} determine each other exactly, "
                "so they cannot be tested; leave one out with --drop"
            )
        x, y = pairs
        return -inverse[:, x, y] / np.sqrt(diagonal[:, x] * diagonal[:, y]), rows

    def log_factors(self, sets: Indices, pairs: Positions, ess: float) -> Floats:
        """The log Bayes factor for independence of Hyttinen, Eberhardt and Järvisalo (2014)."""
        matrices, rows = self._matrices(sets)
        size = sets.shape[1]
        posterior = matrices * rows[:, :, None] + (ess - 1) * np.eye(size)
        inverse = np.linalg.inv(posterior)
        x, y = pairs
        # By Jacobi's identity these are the determinants without x, y or both, over the whole one.
        without_x, without_y = inverse[:, x, x], inverse[:, y, y]
        without_both = without_x * without_y - inverse[:, x, y] ** 2
        exponent = (rows + ess + size - 2) / 2
        factors: Floats = (
            _constant(rows, size - 2, ess)
            + (exponent - 0.5) * np.log(without_both)
            - exponent * np.log(without_x * without_y)
        )
        return factors

    def _matrices(self, sets: Indices) -> tuple[Floats, Floats]:
        matrices = self._matrix[sets[:, :, None], sets[:, None, :]]
        rows = np.full((len(sets), 1), float(self._rows))
        for places, partial in self._by_missingness(sets):
            self._budget.check()
            present = ~self._missing[partial].any(axis=0)
            if present.sum() < sets.shape[1] - 2 + SPARE_ROWS:
                raise InputError(
                    f"only {present.sum()} rows have all of {self._listed(sets[places[0]])}, too "
                    "few for a test; lower --max-given, or leave a column out with --drop"
                )
            used, local = np.unique(sets[places], return_inverse=True)
            local = local.reshape(len(places), -1)
            matrix = _correlations(standardised(self._values[used][:, present]))
            matrices[places] = matrix[local[:, :, None], local[:, None, :]]
            rows[places] = present.sum()
        return matrices, rows

    def _by_missingness(self, sets: Indices) -> Iterator[tuple[list[int], list[int]]]:
        """The places of the sets that share their incomplete variables, and those variables."""
        if not self.incomplete.any():
            return
        groups: dict[frozenset[int], list[int]] = {}
        incomplete = frozenset(np.flatnonzero(self.incomplete).tolist())
        for place, members in enumerate(sets.tolist()):
            groups.setdefault(incomplete.intersection(members), []).append(place)
        yield from ((places, list(partial)) for partial, places in groups.items() if partial)

    def _listed(self, members: Indices) -> str:
        return ", ".join(repr(self._names[index]) for index in sorted(members))


def log_factor_at_zero(rows: Floats, given: int, ess: float) -> Floats:
    """What `Gaussian.log_factors` gives if all the variables are uncorrelated."""
    factors: Floats = _constant(rows, given, ess) + np.log(rows + ess - 1)
    return factors


def _constant(rows: Floats, given: int, ess: float) -> Floats:
    counts, places = np.unique(rows, return_inverse=True)
    gammas = np.array([_log_gamma_step((count + ess + given) / 2) for count in counts])
    own: Floats = gammas[places.reshape(rows.shape)]
    return _log_gamma_step((ess + given) / 2) - own - math.log(ess - 1)


def _log_gamma_step(start: float) -> float:
    return math.lgamma(start + 0.5) - math.lgamma(start)
