"""An effect from a regression, which is averaged over the rows with the cause at each value.

That is the g-formula, or standardisation. Its error is that of the fit, and that of averaging over
these rows and not others.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Covariance
from exactpgm.errors import InputError
from exactpgm.inference.effects.regression import Regression
from exactpgm.inference.effects.sample import Sample
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.factors.gaussian import Moments

# Unions of independent clusters are independent too. With this many, an error is known to 5%.
_BATCHES = 200


class Setting(NamedTuple):
    """The cause at a `value`, or else moved by `shift` from where it is."""

    value: Any = None
    shift: float = 0

    def of(self, observed: NDArray[Any]) -> NDArray[Any]:
        return observed + self.shift if self.value is None else np.full(len(observed), self.value)


class Estimates(NamedTuple):
    """With their covariance and degrees of freedom. Ratios are held as logarithms."""

    values: Array
    covariance: Array
    freedom: float | Array

    @property
    def errors(self) -> Array:
        return np.asarray(np.sqrt(abs(self.covariance.diagonal())))

    def intervals(self) -> Array:
        """For each: the estimate, and the two ends of its 95% interval."""
        from scipy.special import stdtrit

        margins = stdtrit(self.freedom, 0.975) * self.errors
        return np.column_stack([self.values, self.values - margins, self.values + margins])


class Means(NamedTuple):
    """For each setting and outcome: the mean, its gradient, and each batch of rows' pull on it."""

    values: Array
    gradients: Array
    pulls: Array

    def on_scale(self, scale: str) -> "Means":
        if scale in ("difference", "hazard"):  # A hazard's regression gives its logarithm.
            return self
        rest = 1 - self.values if scale == "odds" else np.ones(self.values.shape)
        if (self.values <= 0).any() or (rest <= 0).any():
            raise InputError(f"--scale {scale} needs positive means; use --scale difference")
        slopes = (1 / self.values / rest)[:, :, None]
        return Means(np.log(self.values / rest), self.gradients * slopes, self.pulls * slopes)

    def changes(self, unit: float) -> "Means":
        """From the first setting to each other one."""
        return Means(*((own[1:] - own[0]) / unit for own in self))


def means_of(
    regression: Regression,
    sample: Sample,
    settings: Sequence[Setting],
    members: NDArray[np.intp],
    budget: Budget,
) -> Means | None:
    """Over the rows `members`. None if the rows do not fix them, as where a cause never varies."""
    if sample.clusters is None:
        batches = np.random.default_rng(0).integers(_BATCHES, size=sample.rows)
    else:
        batches = sample.clusters % _BATCHES
    count, design = int(batches.max()) + 1, regression.design
    sums, gradients, moved = ([np.zeros(1)] * len(settings) for _ in range(3))
    for part in budget.parts(len(members), design.width):
        rows = members[part]
        terms_for, causes = design.on(sample, rows), sample.cause.values[rows]
        observed, weights = terms_for(None), sample.weights_of(rows)
        for place, setting in enumerate(settings):
            terms = terms_for(setting.of(causes))
            outcomes, gradient = regression.predict(terms, observed, rows, weights)
            outcomes = outcomes * weights
            sums[place] = sums[place] + [np.bincount(batches[rows], o, count) for o in outcomes]
            gradients[place] = gradients[place] + gradient
            moved[place] = moved[place] + (terms - observed).sum(axis=1)
    changes = np.array(moved[1:]) - moved[0]
    if (abs(changes @ regression.unseen).max(axis=1, initial=0) > 1e-6 * abs(changes).max(1)).any():
        return None
    sizes = np.bincount(batches[members], sample.weights_of(members), count)
    means = np.sum(sums, axis=2) / sizes.sum()
    pulls = sums - means[:, :, None] * sizes
    return Means(means, np.array(gradients) / sizes.sum(), pulls / sizes.sum())


def estimates_of(regression: Regression, means: Sequence[Means]) -> Estimates:
    values = np.concatenate([own.values.ravel() for own in means])
    gradients = np.vstack([own.gradients.reshape(own.values.size, -1) for own in means])
    pulls = np.vstack([own.pulls.reshape(own.values.size, -1) for own in means])
    covariance = gradients @ regression.covariance @ gradients.T + pulls @ pulls.T
    return Estimates(values, covariance, regression.freedom)


def pooled(each: Sequence[Estimates]) -> Estimates:
    """Over imputations, by Rubin's rules."""
    if len(each) == 1:
        return each[0]
    values = np.array([own.values for own in each])
    between = (1 + 1 / len(each)) * np.atleast_2d(np.cov(values.T))
    total = sum(own.covariance for own in each) / len(each) + between
    share = between.diagonal() / np.maximum(total.diagonal(), np.finfo(float).tiny)
    freedom = 1 / (1 / np.min([own.freedom for own in each]) + share**2 / (len(each) - 1))
    return Estimates(values.mean(axis=0), total, freedom)


def slope_in(data: Covariance, variables: Sequence[int]) -> Estimates | None:
    """Of the last variable on the one before it, given the others."""
    if (root := Moments.of(data, variables).root()) is None:
        return None
    freedom = data.rows - len(variables)
    slope, error = root[-1, -2:] / root[-2, -2]
    return Estimates(np.array([slope]), np.array([[error**2 / freedom]]), freedom)


def p_of_equality(estimates: Estimates, groups: int) -> float:
    """Wald's test that the groups, which come one after another, have the same effects."""
    from scipy.special import fdtrc

    size = len(estimates.values) // groups
    differences = np.kron(np.diff(np.eye(groups), axis=0), np.eye(size))
    apart, covariance = differences @ estimates.values, differences @ estimates.covariance
    covariance = covariance @ differences.T
    rank = max(int(np.linalg.matrix_rank(covariance, hermitian=True, rtol=1e-9)), 1)
    statistic = apart @ np.linalg.pinv(covariance, rtol=1e-9, hermitian=True) @ apart
    return float(fdtrc(rank, np.min(estimates.freedom), statistic / rank))


def robustness_value(estimate: float, error: float, rows: int) -> float:
    """The share of both variables' residual variance that a confounder must explain to cancel it.

    See Cinelli and Hazlett (2020).
    """
    square = (estimate / error) ** 2 / rows if error else 1e9
    return (math.sqrt(square**2 + 4 * square) - square) / 2
