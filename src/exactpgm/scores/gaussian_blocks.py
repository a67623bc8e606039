"""Maximum likelihood for a block of continuous variables, by Newton's method on the precision.

The objective is self-concordant. So a damped step stays positive definite, a small decrement proves
that the maximum is near, and a decrement that stays large means that there is no maximum.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.standardising import DETERMINED
from exactpgm.data.table import Data
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block

_Matrix = NDArray[np.float64]
_MOST_STEPS = 500
# The log-likelihood is within this of its maximum.
_PRECISION = 1e-10


class GaussianBlock(NamedTuple):
    """The nodes have the mean `coefficients @ parents`, up to a constant, and this covariance."""

    log_likelihood: float
    coefficients: _Matrix
    covariance: _Matrix


def gaussian_dimension(block: Block) -> int:
    """A mean and a variance for each node, and a parameter for each edge at a node."""
    return 2 * len(block.nodes) + len(block.edges())


def fit_gaussian(data: Data, block: Block, budget: Budget) -> GaussianBlock | None:
    """The fit, or None if the likelihood has no maximum."""
    variables, size = [*block.nodes, *block.parents], len(block.nodes)
    moments = data.covariance(variables) * (1 - 1 / data.rows)
    spreads = np.sqrt(moments.diagonal())
    correlations = moments / np.outer(spreads, spreads)
    free = np.zeros_like(correlations, dtype=bool)
    for clique in (*block.cliques, block.parents):
        places = [variables.index(v) for v in clique]
        free[np.ix_(places, places)] = True
    budget.require_memory(16 * int(free.sum()) ** 2, "fitting this graph", "use fewer lines")

    precision = _maximise(correlations, free, data.rows, budget)
    if precision is None:
        if np.linalg.eigvalsh(correlations)[0] < DETERMINED:
            return None
        names = ", ".join(repr(data.names[v]) for v in variables)
        raise InputError(f"the columns {names} are too nearly collinear to be fitted together")
    own = precision[:size, :size]
    covariance = np.linalg.inv(own)
    coefficients = -covariance @ precision[:size, size:]
    to_residuals = np.hstack([np.eye(size), -coefficients])
    misfit = np.vdot(own, to_residuals @ correlations @ to_residuals.T)
    units = np.log(2 * math.pi * spreads[:size] ** 2).sum()
    return GaussianBlock(
        float(data.rows / 2 * (np.linalg.slogdet(own)[1] - misfit - units)),
        coefficients * np.outer(spreads[:size], 1 / spreads[size:]),
        covariance * np.outer(spreads[:size], spreads[:size]),
    )


def _maximise(
    sample: _Matrix, free: NDArray[np.bool_], rows: int, budget: Budget
) -> _Matrix | None:
    """The K with zeros outside `free` that maximises log det K - trace(K sample)."""
    i, j = np.nonzero(np.triu(free))
    precision = np.eye(len(sample))
    for _ in range(_MOST_STEPS):
        budget.check()
        try:
            root = np.linalg.inv(np.linalg.cholesky(precision))
            fitted = root.T @ root
            gradient = (fitted - sample)[i, j]
            curvature = fitted[i][:, i] * fitted[j][:, j] + fitted[i][:, j] * fitted[j][:, i]
            step = np.linalg.solve(curvature, gradient)
        except np.linalg.LinAlgError:
            return None
        squared_decrement = 2 * float(gradient @ step)
        if abs(squared_decrement) * rows < _PRECISION:
            return precision
        if squared_decrement < 0 or precision.diagonal().max() > 1 / DETERMINED:
            return None
        change = np.zeros_like(precision)
        change[i, j] = step
        precision = _advanced(precision, change + change.T, sample, math.sqrt(squared_decrement))
    return None


def _advanced(precision: _Matrix, change: _Matrix, sample: _Matrix, decrement: float) -> _Matrix:
    """The longest of the halved steps that gains enough, or the step that is sure to gain."""

    def objective(matrix: _Matrix) -> float:
        eigenvalues = np.linalg.eigvalsh(matrix)
        if eigenvalues[0] <= 0:
            return -math.inf
        return float(np.log(eigenvalues).sum() - np.vdot(matrix, sample))

    length, safe, now = 1.0, 1 / (1 + decrement), objective(precision)
    while (
        length > safe and objective(precision + length * change) < now + length * decrement**2 / 4
    ):
        length /= 2
    return precision + max(length, safe) * change
