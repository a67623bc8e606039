"""Repeated measures, as rows that a score may take for independent.

A subject with m rows gives m - 1 contrasts, which are free of all that sets the subject apart.
A trait, which never changes, has only the subjects to speak for it. docs/methods/designs.md says
how both kinds of evidence come to stand in one table.
"""

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.prepare.lag_bias import CLUSTERS
from exactpgm.prepare.panel import Panel
from exactpgm.prepare.partialling import deviations, matrix_power

_Matrix = NDArray[np.float64]
_Rows = NDArray[np.intp]
_ROWS_A_SPREAD = 3


class Contrasts:
    """Each subject gives up one row, its pivot. The contrasts stand on the rows that are `kept`."""

    def __init__(self, panel: Panel) -> None:
        self._panel, subjects = panel, panel.subjects
        self._sizes = sizes = np.bincount(subjects)
        firsts = np.cumsum(sizes) - sizes
        # The fullest row goes, and among those another for each subject, so that no condition is
        # always the one to go.
        turns = (np.arange(len(subjects)) - firsts[subjects] - subjects) % sizes[subjects]
        lacking = np.sum([column.missing for column in panel.design.columns], axis=0)
        self._pivots = np.lexsort((turns, lacking, subjects))[firsts]
        self.kept = np.delete(np.arange(len(subjects)), self._pivots)

    def of(self, values: _Matrix) -> _Matrix:
        """The reflection that takes each subject's mean to its pivot keeps all products."""
        left = self._panel.partialling.residuals(values)
        at_pivots = left[self._pivots] / (np.sqrt(self._sizes) + 1)[:, None]
        return np.asarray(left - at_pivots[self._panel.subjects])[self.kept]

    def rebuilt(self, origin: str, numbers: _Matrix, budget: Budget) -> _Matrix:
        """The amounts and their past, so that regressions on them are those within subjects."""
        panel, kept = self._panel, self.kept
        amounts, earlier = np.split(numbers, [len(panel.amounts)], axis=1)
        conditions, traits = (
            panel.terms(panel.conditions),
            _centred(panel.terms(panel.traits)[kept]),
        )
        causes = np.hstack([earlier, conditions])
        if len(kept) < 2 * ((terms := causes.shape[1] + traits.shape[1]) + 1):
            raise InputError(
                f"{origin}: beyond one for each subject there are {len(kept):,} rows, too few "
                f"for {terms:,} traits, categories and earlier values; --drop some columns"
            )
        slopes, noise = _fit(self.of(causes), self.of(amounts))
        past = self.of(earlier)
        if panel.has_lag_bias:
            slopes, noise, trust = self._without_lag_bias(numbers, noise, budget)
            past *= trust
        if panel.traits:
            past = _fit(traits, past)[1]
        shown = np.hstack([past, _centred(conditions[kept])])
        values = shown @ slopes + _fit(np.hstack([shown, traits]), noise)[1]
        if panel.traits:
            unexplained = amounts - causes @ slopes
            own_levels = (unexplained - deviations(unexplained, panel.subjects))[kept]
            values += _trait_effects(traits, _centred(own_levels), noise, self._sizes)
        return np.asarray(np.hstack([values, past]) + numbers.mean(axis=0))

    def _without_lag_bias(
        self, numbers: _Matrix, noise: _Matrix, budget: Budget
    ) -> tuple[_Matrix, _Matrix, _Matrix]:
        """The slopes, the noise that goes with them, and how far to shrink each earlier value.

        The corrected slopes vary more than a score expects. With a smaller spread in their cause,
        it expects as much as the jackknife finds.
        """
        panel, width = self._panel, noise.shape[1]
        has_enough = len(self._sizes) >= CLUSTERS
        clusters = panel.subjects % CLUSTERS if has_enough else None
        slopes, covariances, products = panel.series(numbers).fitted(budget, clusters)
        trust = np.ones(len(slopes[0]))
        if has_enough:
            scale = np.sqrt(products[0].diagonal()[width:])
            inverse = np.linalg.inv(products[0, width:, width:] / np.outer(scale, scale))
            expected = np.outer(inverse.diagonal() / scale**2, covariances[0].diagonal())
            found = slopes[1:].var(axis=0) * (CLUSTERS - 1) * len(noise)
            trust = 1 / np.sqrt((found / expected).mean(axis=1).clip(1))
        spreads = np.sqrt(covariances[0].diagonal())
        noise = noise / spreads
        before, after = noise.T @ noise / len(noise), covariances[0] / np.outer(spreads, spreads)
        noise = noise @ matrix_power(before, -0.5) @ matrix_power(after, 0.5) * spreads
        return slopes[0], noise, trust[: len(panel.earlier)]


def _centred(values: _Matrix) -> _Matrix:
    return np.asarray(values - values.mean(axis=0))


def _fit(terms: _Matrix, values: _Matrix) -> tuple[_Matrix, _Matrix]:
    """The slopes and the residuals of least squares, in whatever units."""
    scale = np.where(terms.any(axis=0), np.linalg.norm(terms, axis=0), 1)
    slopes = np.linalg.lstsq(terms / scale, values, rcond=1e-9)[0] / scale[:, None]
    return slopes, values - terms @ slopes


def _trait_effects(traits: _Matrix, levels: _Matrix, noise: _Matrix, sizes: _Rows) -> _Matrix:
    """What the traits explain of the subjects' levels, scaled to be as telling against `noise`.

    The scaling is the square root of one covariance over the other. If both follow one graph, it
    scales each variable's own noise, and so gives no trait an effect that it did not have.
    """
    weights = sizes - 1
    count, width = np.count_nonzero(weights), noise.shape[1]
    unexplained = _fit(traits, levels)[1]
    explained, freedom = (
        levels - unexplained,
        count - 1 - np.linalg.matrix_rank(traits / (np.abs(traits).max(axis=0) + 1e-300)),
    )
    if 2 * freedom < count:
        unexplained, freedom = levels, max(count - 1, 1)
    scale = np.linalg.norm(noise, axis=0) / np.sqrt(len(noise)) + 1e-9 * levels.std(axis=0) + 1e-300
    between = (unexplained / scale).T @ (unexplained / scale) / len(levels) * count / freedom
    between *= (weights**2).sum() / weights.sum()
    trust = min(1, freedom / (_ROWS_A_SPREAD * width))
    between = trust * between + (1 - trust) * np.diag(np.diag(between))
    variances, axes = np.linalg.eigh((noise / scale).T @ (noise / scale) / len(noise))
    root = np.sqrt(variances.clip(1e-12))
    ratios, turn = np.linalg.eigh((axes / root).T @ between @ (axes / root))
    # Subjects cannot differ by less than the noise of their means.
    ratios = ratios.clip((weights**2 / sizes).sum() / weights.sum())
    scaling = (axes / root) @ (turn / np.sqrt(ratios)) @ turn.T @ (axes * root).T
    return np.asarray(explained / scale @ scaling * scale)
