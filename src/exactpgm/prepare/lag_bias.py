"""A panel's slopes on its own past, free of the bias that they have within short series.

A subject's mean holds its later noise too, so a short series seems to swing back (Nickell's bias).
All here works on sums of products, for several samples of the subjects at once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.groups import group_means
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.prepare.partialling import Partialling, matrix_power

_Matrix = NDArray[np.float64]
_Rows = NDArray[np.intp]
_LONGEST_MEMORY = 100
_ROUNDS, _SETTLED = 60, 3e-4
# With fewer runs for each term than this, the regression between them is too loose to correct by.
_RUNS_A_TERM = 3
_RIDGE = 1e-9
# So many clusters give the variance of a slope to a third, and that of a row of slopes better.
CLUSTERS = 20


class Autoregression(NamedTuple):
    """By sample: the slopes of the present values, the covariance of their noise, and the products
    of all columns within subjects.
    """

    slopes: _Matrix
    noise: _Matrix
    products: _Matrix


@dataclass(frozen=True)
class ShortSeries:
    """`values` has `width` present values, then `past` earlier ones lag by lag, then other causes.

    Rows of one of the `runs` follow each other. `traits` do not change in a run. The nuisance
    terms are those that `partialling` took out.
    """

    values: _Matrix
    width: int
    past: int
    runs: _Rows
    traits: _Matrix
    partialling: Partialling

    def fitted(self, budget: Budget, clusters: _Rows | None = None) -> Autoregression:
        """The first sample is the whole panel. Each further one lacks one of the `clusters`."""
        sizes, width = np.bincount(self.runs), self.width
        firsts, means = np.cumsum(sizes) - sizes, group_means(self.values.T, self.runs).T
        within = self.values - means[self.runs]
        scale = _spreads(within, self.values)
        within /= scale
        first_values = (self.values / scale)[firsts, width : width + self.past]
        between = np.hstack([means / scale, first_values, self.traits[firsts]])
        between[:, len(scale) :] /= _spreads(between, between)[len(scale) :]
        between -= between.mean(axis=0)
        between = np.hstack([between, np.ones((len(sizes), 1))])
        lengths, kinds = np.unique(sizes, return_inverse=True)
        samples = 1 if clusters is None else int(clusters.max()) + 2
        size = 24 * samples * (len(lengths) + width) * between.shape[1] ** 2
        budget.require_memory(size, "fitting the panel", MEMORY_ADVICE)
        products = _products(within, clusters, samples)
        of_runs = None if clusters is None else clusters[firsts]
        by_length = np.stack(
            [
                _products(between[own], None if of_runs is None else of_runs[own], samples)
                for own in kinds == np.arange(len(lengths))[:, None]
            ],
            axis=1,
        )
        freedom = _products(np.sqrt(self._freedoms())[:, None], clusters, samples).clip(1)
        products = products / freedom + _RIDGE * np.eye(len(scale))
        by_length /= freedom[:, None]
        causes = products[:, width:]
        slopes: _Matrix = np.asarray(np.linalg.solve(causes[..., width:], causes[..., :width]))
        has_runs = len(sizes) >= _RUNS_A_TERM * (between.shape[1] - self.past)
        if has_runs and self.partialling.slopes is None:
            slopes = _by_likelihood(slopes, products, by_length, lengths, budget)
        else:
            slopes = _by_expectation(slopes, products, self.past, self._overlaps(), budget)
        units = np.outer(scale, scale)
        return Autoregression(
            slopes * scale[:width] / scale[width:, None],
            _covariance(slopes, products) * units[:width, :width],
            products * units,
        )

    def _freedoms(self) -> _Matrix:
        """The share of each row's noise that its run's mean and its subject's trend leave."""
        slopes = 0 if self.partialling.slopes is None else self.partialling.slopes
        return np.asarray((1 - 1 / np.bincount(self.runs)[self.runs] - slopes**2).clip(0))

    def _overlaps(self) -> _Matrix:
        """How much of a row's noise the means and the terms spread to the row so many later."""
        sizes, axes, slopes = np.bincount(self.runs), self.partialling.axes, self.partialling.slopes
        overlaps = []
        for k in range(1, min(sizes.max(), _LONGEST_MEMORY)):
            overlaps.append((1 - k / sizes).clip(0).sum() + (axes[k:] * axes[:-k]).sum())
            if slopes is not None:
                overlaps[-1] += (slopes[k:] * slopes[:-k])[self.runs[k:] == self.runs[:-k]].sum()
        return np.asarray(np.array(overlaps) / max(self._freedoms().sum(), 1))


def _spreads(values: _Matrix, whole: _Matrix) -> _Matrix:
    """Never so small that dividing by them would magnify the round-off in `whole`."""
    spreads = np.maximum(values.std(axis=0), _RIDGE * np.abs(whole).max(axis=0))
    return np.where(spreads > 0, spreads, 1)


def _products(values: _Matrix, clusters: _Rows | None, samples: int) -> _Matrix:
    products = np.repeat((values.T @ values)[None], samples, axis=0)
    for cluster in range(samples - 1):
        own = values[clusters == cluster]
        products[cluster + 1] -= own.T @ own
    return products


def _covariance(slopes: _Matrix, products: _Matrix) -> _Matrix:
    """Of the residuals of the first columns, given their slopes on the others."""
    width = slopes.shape[-1]
    left = products[..., :width] - products[..., width:] @ slopes
    return np.asarray(left[..., :width, :] - slopes.mT @ left[..., width:, :])


def _by_likelihood(
    slopes: _Matrix, within: _Matrix, between: _Matrix, lengths: _Rows, budget: Budget
) -> _Matrix:
    """Gaussian maximum likelihood, with each run's levels random and linear in its first values.

    Along the axes on which both the noise and the levels are uncorrelated, each equation is one
    generalised least squares. It starts within runs, since a second maximum lies above the truth.
    """
    width, size = slopes.shape[-1], within.shape[-1]
    whole, counts = between.sum(axis=1), between[:, :, -1, -1]
    runs = counts.sum(axis=1)[:, None]
    ridge = _RIDGE * np.eye(whole.shape[-1])
    padded = np.pad(within, [(0, 0), *[(0, len(ridge) - size)] * 2]) + ridge
    rest = whole[:, size:, :width] - whole[:, size:, width:size] @ slopes
    slopes = np.hstack([slopes, np.linalg.solve((whole + ridge)[:, size:, size:], rest)])
    for _ in range(_ROUNDS):
        budget.check()
        root = matrix_power(_covariance(slopes, padded), -0.5)
        spreads, turn = np.linalg.eigh(root @ _covariance(slopes, whole) @ root.mT)
        levels = ((spreads - (counts @ (1 / lengths))[:, None]) / runs).clip(0)
        weights, axes = 1 / (levels[:, :, None] + 1 / lengths), root.mT @ turn
        weighted = (weights @ between.reshape(*counts.shape, -1)).reshape(-1, width, *ridge.shape)
        weighted += padded[:, None]
        along = weighted[:, :, width:, :width] @ axes.mT[..., None]
        solved = np.linalg.solve(weighted[:, :, width:, width:], along)[..., 0]
        last, slopes = slopes, solved.mT @ np.linalg.inv(axes)
        if np.abs(slopes - last)[:, : size - width].max() < _SETTLED:
            break
    return slopes[:, : size - width]


def _by_expectation(
    slopes: _Matrix, within: _Matrix, past: int, overlaps: _Matrix, budget: Budget
) -> _Matrix:
    """The slopes whose expected estimate within runs is the one observed, by iteration."""
    samples, _, width = slopes.shape
    inverse = np.linalg.inv(within[:, width:, width:])[:, :, :past]
    shift = np.broadcast_to(np.eye(past - width, past), (samples, past - width, past))
    # A step that moves the fitted values by more than their spread comes of collinear causes.
    guess, last = slopes, np.full(samples, np.sqrt(width))
    for _ in range(_ROUNDS):
        budget.check()
        step = np.hstack([guess[:, :past].mT, shift])
        step /= np.abs(np.linalg.eigvals(step)).max(axis=1).clip(1)[:, None, None]
        echo, total = np.eye(past, width) @ _covariance(guess, within), 0
        for overlap in overlaps:
            total, echo = total + overlap * echo, step @ echo
        change = slopes + inverse @ total - guess
        # Where runs are short, the noise may leave no solution near the estimate.
        size = np.sqrt((change * (within[:, width:, width:] @ change)).sum(axis=(1, 2)))
        if not (moves := (size > _SETTLED) & (size < last)).any():
            break
        guess, last = guess + change * moves[:, None, None], np.where(moves, size, 0)
    return guess
