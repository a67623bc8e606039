"""The checker's likelihood of a Gaussian model with some pairs independent given the rest."""

import math

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget

_MOST_STEPS = 3000
# Newton's method is quick up to this size. Sweeps go on while so many of them halve the gap.
_FEW, _PATIENCE, _GAP = 10, 2000, 1e-12
_LARGEST_PRECISION = 1e12


def least_log_determinant(
    sample: NDArray[np.float64], joined: NDArray[np.bool_], budget: Budget
) -> float:
    """Of the fitted covariance, or -inf if there is no fit. `sample` has a unit diagonal."""
    if len(sample) > _FEW and (found := _by_regressions(sample, joined, budget)) is not None:
        return found
    return _by_newton(sample, joined, budget)


def _by_regressions(
    sample: NDArray[np.float64], joined: NDArray[np.bool_], budget: Budget
) -> float | None:
    """Regress each variable on its neighbours in turn. None if that proves nothing.

    The answer lies between a value from the covariance and one from the precision that the
    regressions imply, so their gap is the test of convergence.
    """
    size, covariance = len(sample), sample.copy()
    around = [np.flatnonzero(joined[v] & (np.arange(size) != v)) for v in range(size)]
    precision, least_gap, waited = np.zeros_like(sample), math.inf, 0
    while waited < _PATIENCE:
        budget.check()
        try:
            for v, others in enumerate(around):
                rows = covariance[others]
                slopes = np.linalg.solve(rows[:, others], sample[v, others])
                covariance[v] = covariance[:, v] = slopes @ rows
                covariance[v, v] = 1
                if (variance := 1 - slopes @ sample[v, others]) < 1 / _LARGEST_PRECISION:
                    return None
                precision[v, v], precision[v, others] = 1 / variance, -slopes / variance
            root = np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:
            return None
        ratios = np.linalg.eigvalsh(root.T @ (precision + precision.T) @ root / 2)
        gap = float((ratios - 1 - np.log(ratios)).sum()) if ratios[0] > 0 else math.inf
        if gap < _GAP:
            return float(2 * np.log(root.diagonal()).sum())
        least_gap, waited = (gap, 0) if gap < least_gap / 2 else (least_gap, waited + 1)
    return None


def _by_newton(sample: NDArray[np.float64], joined: NDArray[np.bool_], budget: Budget) -> float:
    """Damped steps on the precision's free entries, whitened by the last step's precision."""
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
