"""What the scores of measurements share.

Columns are standardised, so no pruning depends on their units.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import LazyRows, Numbers, summed
from exactpgm.data.standardising import correlations, standardised
from exactpgm.data.table import Covariance, Data, Table

Matrix = NDArray[np.float64]

# Below this eigenvalue an inverse is too inexact to bound a score.
_WELL_CONDITIONED = 1e-6
_MOST_INVERTED, _MOST_FACTORED, _SHIFT = 200, 1500, 1e-9
# Of the sum of the variance inflation factors, as in cpp/common/dense.hpp.
_MOST_TRUSTED_INFLATION = 1e5
# Rows are reduced in blocks of about this many operations, so that a limit is noticed.
_BLOCK_WORK = 3 * 10**8


def standard_rows(table: Table, variables: Sequence[int]) -> Matrix:
    values = np.empty((table.rows, len(variables)))
    for place, v in enumerate(variables):
        values[:, place] = standardised(_near_one(table.columns[v].values)[0])
    return values


def log_spread(data: Data, v: int) -> float:
    """The log of a measurement's standard deviation, whose square may overflow or vanish.

    The divisor is the number of rows. A constant has -inf.
    """
    if isinstance(data, Covariance):
        return (math.log(data.matrix[v, v]) + math.log1p(-1 / data.rows)) / 2
    return log_deviation(data.columns[v].values)


def log_deviation(values: Matrix) -> float:
    if values.min() == values.max():
        return -math.inf
    values, power = _near_one(values)
    return math.log(values.std()) + power * math.log(2)


def _near_one(values: Matrix) -> tuple[Matrix, int]:
    """The values over a power of 2, and that power. Even subnormal ones lose no digit."""
    power = math.frexp(np.abs(values).max())[1]
    return np.ldexp(values, -power), power


def root_of(data: Data, budget: Budget) -> Matrix:
    """A few rows whose sums of products are the correlations. A discrete column has zeros."""
    if isinstance(data, Covariance):
        eigenvalues, vectors = np.linalg.eigh(correlations(data.matrix))
        root: Matrix = (vectors * np.sqrt(eigenvalues.clip(0))).T
        return root
    measures = [v for v, column in enumerate(data.columns) if not column.levels]
    size = len(measures)
    budget.require_memory(16 * size * data.rows, "scoring this table", "use fewer rows or columns")
    values = root = standard_rows(data, measures) / math.sqrt(data.rows)
    # One step of a wide table's reduction would take seconds, and save little.
    if 0 < size < data.rows and size**3 < 10 * _BLOCK_WORK:
        root, step = values[:0], max(size, _BLOCK_WORK // size**2)
        for start in range(0, data.rows, step):
            if start:
                budget.check()
            root = np.asarray(np.linalg.qr(np.vstack([root, values[start : start + step]]), "r"))
    if size == len(data.columns):
        return root
    whole = np.zeros((len(root) if size else 0, len(data.columns)))
    whole[:, measures] = root[: len(whole)]
    return whole


def products(rows: Numbers, budget: Budget) -> Matrix:
    """The sums of products of the columns, in steps short enough for a limit to be noticed."""
    size = rows.shape[1]
    # The compiled terms take a copy, and a search has a few bytes for each pair.
    budget.require_memory(
        24 * size * size, "holding the correlations", "leave columns out with --drop"
    )
    if isinstance(rows, LazyRows):
        return summed(lambda part: (block := rows[part]).T @ block, rows, size * size, budget)
    step = max(16, 10 * _BLOCK_WORK // max(rows.size, 1))
    if step >= size:
        return rows.T @ rows
    matrix = np.empty((size, size))
    for start in range(0, size, step):
        budget.check()
        own, later = slice(start, start + step), slice(start + step, size)
        matrix[own, own] = rows[:, own].T @ rows[:, own]
        matrix[own, later] = rows[:, own].T @ rows[:, later]
        matrix[later, own] = matrix[own, later].T
    return matrix


def saturated_gain(matrix: Matrix, rows: int) -> float | None:
    """The most log-likelihood that any graph gains over independence, given the correlations."""
    if len(matrix) >= min(rows, _MOST_FACTORED):
        return None
    try:
        # The shift lowers the determinant by more than round-off can raise it.
        factor = np.linalg.cholesky(matrix - _SHIFT * np.eye(len(matrix)))
    except np.linalg.LinAlgError:
        return None
    return -rows * float(np.log(factor.diagonal()).sum())


def regression_terms(
    matrix: Matrix, root: Matrix, rows: int, penalty: float, own: int, most: float
) -> _scoring.Terms:
    """A Gaussian log-likelihood, less `penalty` for each parent and for `own` more parameters.

    A set of over `most` variables has no score. With no `root`, the matrix is taken as exact.
    """
    size = len(matrix)
    constants = [
        -penalty * k * (k - 1 + 2 * own) / 2 if k <= most else -math.inf for k in range(size + 1)
    ]
    tops = np.full(size, math.inf)
    if 0 < size < min(rows, _MOST_INVERTED) and np.linalg.eigvalsh(matrix)[0] > _WELL_CONDITIONED:
        inflations = np.linalg.inv(matrix).diagonal()
        # No parents fit a child better than all the other variables do.
        tops = rows / 2 * (np.log(inflations) + 1e-6) - own * penalty
        if inflations.sum() < _MOST_TRUSTED_INFLATION:
            root = root[:0]  # No subset is more collinear than the whole, so none need be watched.
    return _scoring.gaussian_terms(matrix, root, constants, [rows / 2] * (size + 1), tops, penalty)
