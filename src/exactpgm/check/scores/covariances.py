"""The checker's likelihood of a Gaussian model with some pairs independent given the rest."""

import math

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget

_MOST_STEPS = 3000
_LARGEST_PRECISION = 1e12


def least_log_determinant(
    sample: NDArray[np.float64], joined: NDArray[np.bool_], budget: Budget
) -> float:
    """Of the fitted covariance, or -inf if there is no fit. `sample` has a unit diagonal.

    Damped Newton steps on the precision's free entries, whitened by the last step's precision.
    """
    i, j = np.nonzero(np.tril(joined))
    budget.require_memory(24 * len(i) * sample.size, "fitting this graph", "use fewer lines")
    precision = np.eye(len(sample))
    for _ in range(_MOST_STEPS):
        budget.check()
        values, vectors = np.linalg.eigh(precision)
        if values[0] <= 0 or values[-1] > _LARGEST_PRECISION:
            break
        root = vectors / np.sqrt(values)
        half = root[i, :, None] * root[j, None, :]
        basis = (half + half.transpose(0, 2, 1)).reshape(len(i), -1)
        inverse = vectors * np.sqrt(values)
        misfit = np.eye(len(sample)) - inverse.T @ sample @ inverse
        step = np.linalg.lstsq(basis.T, misfit.ravel(), rcond=None)[0]
        decrement = float(np.linalg.norm(step @ basis))
        if decrement < 1e-7 + 1e-15 * values[-1]:
            return float(-np.log(values).sum() - misfit.trace())
        change = np.zeros_like(precision)
        change[i, j] = step / (1 + decrement * (decrement > 0.25))
        precision += change + change.T
    return -math.inf
