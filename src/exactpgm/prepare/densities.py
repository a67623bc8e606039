"""How well a family fits if its noise may have any shape, and a spread that its parents change.

A Gaussian likelihood rewards whatever makes the noise look Gaussian: a transform, a curve, or an
arrow turned round. This one does not, but it reads every row, so it serves pilots alone.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm import _densities
from exactpgm.scores.gaussian import Matrix

# Each has a line of numbers for each of some features.
Blocks = Sequence[Matrix]
# Shapes are judged on so many rows, where a correlation of 0.1 has z = 7.
MOST_ROWS = 5000
_RIDGE = 1e-5


def some_rows(count: int) -> NDArray[np.intp] | slice:
    if count <= MOST_ROWS:
        return slice(None)
    return np.unique((count * _scattered(MOST_ROWS)).astype(np.intp))


def _scattered(count: int) -> Matrix:
    """Shares that fill the range evenly and have no period. Random numbers are slow to import."""
    return np.asarray(np.arange(count) * ((5**0.5 - 1) / 2) % 1)


def coefficients(design: Matrix, responses: Matrix) -> Matrix:
    """By least squares."""
    ridge = _RIDGE * np.eye(design.shape[1])
    return np.asarray(np.linalg.solve(design.T @ design + ridge, design.T @ responses))


class Measured:
    """A child with an order. Tied values are spread over the gap around them."""

    def __init__(self, line: Matrix) -> None:
        self._values = _untied(line.ravel())
        self._alone = _densities.entropy(self._values)

    def gain(self, design: Blocks, factors: Blocks = (), cost: float = math.inf) -> float:
        """The log-likelihood of a row, less that with no parents.

        The spread may follow the mean and the `factors`, at this `cost` for each parameter.
        """
        return self._alone - _densities.entropy_of_noise(self._values, design, factors, cost)


class Classified:
    """A child without an order, whose chances come from a linear discriminant."""

    def __init__(self, contrasts: Matrix) -> None:
        _, firsts, self._codes, counts = np.unique(
            contrasts @ np.sqrt(np.arange(2, contrasts.shape[1] + 2)),
            return_index=True,
            return_inverse=True,
            return_counts=True,
        )
        self._contrasts, self._levels = contrasts, contrasts[firsts]
        self._shares = counts / counts.sum()
        self._covariance = np.atleast_2d(np.cov(contrasts, rowvar=False, bias=True))
        self._seen = self._codes * len(contrasts) + np.arange(len(contrasts))

    def gain(self, design: Blocks, factors: Blocks = (), cost: float = math.inf) -> float:
        (rows, width), lines = self._contrasts.shape, np.vstack(design)
        fitted = coefficients(lines.T, self._contrasts).T @ lines
        fitted -= fitted.mean(axis=1, keepdims=True)
        explained = fitted @ fitted.T / rows
        slopes = np.linalg.solve(
            self._covariance - explained + np.eye(width) / rows, self._levels.T
        ).T
        odds = slopes @ fitted if width > 1 else slopes * fitted
        odds -= ((slopes @ explained) * self._levels).sum(1, keepdims=True) / 2
        odds -= odds.max(axis=0)
        seen = float(odds.take(self._seen).mean())
        return max(0.0, seen - float(np.log(self._shares @ np.exp(odds)).mean()))


def _untied(values: Matrix) -> Matrix:
    distinct, groups = np.unique(values, return_inverse=True)
    if len(distinct) in (1, len(values)):
        return values
    gaps = np.diff(distinct)
    below, above = np.append(gaps[0], gaps)[groups] / 2, np.append(gaps, gaps[-1])[groups] / 2
    # The same draws must serve if the column's sign is turned.
    draws = _scattered(len(values))
    if values[np.abs(values).argmax()] < 0:
        draws = 1 - draws
    return np.asarray(values - below + draws * (below + above))
