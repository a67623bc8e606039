"""Regressions of one variable on a design, and their joint fit by Newton's method.

With x a row of the design, a measurement y has the log density
`y (own[0] + slopes @ x) - own[1] y^2 / 2`, and a category is as in regression/logistic.py. In these
parameters the likelihood is concave, and the two ends of a line can share their slopes.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import NUMBERS_A_PART, Budget
from exactpgm.data.table import Column, Sampling
from exactpgm.inference.factors.factor import Array, Categorical, Normal
from exactpgm.inference.sandwich import jackknife
from exactpgm.regression.least_squares import DETERMINED, LeastSquares, Part
from exactpgm.regression.logistic import Logistic
from exactpgm.regression.newton import Height, climb, summed
from exactpgm.results.fits import Coefficient

# Log odds with a variance above this are running off to infinity. They then get normal priors.
_UNSETTLED, _SLOPE_PRIOR_SD, _INTERCEPT_PRIOR_SD = 1e3, 2.5, 10.0
# A step holds at most this many arrays the size of a part of the rows, by measurement.
_ARRAYS_A_STEP = 10


@dataclass(frozen=True)
class Coding:
    """A variable's features: a standardised number, or an indicator of each level but the first."""

    name: str
    levels: tuple[str, ...] = ()
    centre: float = 0.0
    spread: float = 1.0
    # The number that each level of an ordered variable stands for.
    steps: tuple[float, ...] = ()

    @classmethod
    def of(cls, column: Column, ordered: bool = False) -> "Coding":
        if column.levels and not (ordered and has_order(column)):
            return cls(column.name, column.levels)
        steps = steps_of(column.levels)
        numbers = np.array(steps)[column.values] if steps else column.values
        return cls(column.name, column.levels, numbers.mean(), numbers.std() or 1.0, steps)

    @property
    def is_number(self) -> bool:
        return bool(self.steps) or not self.levels

    @property
    def terms(self) -> list[str]:
        return [self.name] if self.is_number else [f"{self.name}={x}" for x in self.levels[1:]]

    @property
    def own_size(self) -> int:
        """The parameters that the variable has with no parents."""
        return len(self.levels) - 1 if self.levels else 2

    @property
    def family(self) -> str:
        if self.is_number:
            return "ordinal" if self.steps else "linear"
        return "logistic" if len(self.levels) == 2 else "multinomial"

    def features(self, values: NDArray[Any]) -> Array:
        if not self.is_number:
            return np.asarray(values == np.arange(1, len(self.levels))[:, None], float)
        numbers = np.array(self.steps)[values] if self.steps else values
        return np.asarray((numbers[None] - self.centre) / self.spread)

    def of_levels(self) -> Array:
        return self.features(np.arange(len(self.levels)))

    def coefficients(
        self, contrasts: "Contrasts", parameters: Array, covariance: Array
    ) -> Iterator[Coefficient]:
        """Its regression in the data's units, with errors by the delta method."""
        nudged = self._in_units(contrasts.rows, parameters + 1e-30j * np.eye(len(parameters)))
        derivatives = nudged.imag * 1e30
        errors = np.sqrt(abs((covariance @ derivatives * derivatives).sum(axis=0)))
        outcomes: Sequence[str | None] = [None] if self.is_number else self.levels[1:]
        labels: list[tuple[str | None, str]] = [(level, "(intercept)") for level in self.levels[1:]]
        labels = labels or [(None, "(intercept)"), (None, "(noise sd)")]
        labels += product(outcomes, contrasts.labels[1:])
        for label, estimate, error in zip(labels, nudged[0].real, errors, strict=True):
            yield Coefficient(self.name, self.family, (), *label, float(estimate), float(error))

    def _in_units(self, contrasts: Array, points: NDArray[Any]) -> NDArray[Any]:
        own, slopes = np.split(points, [self.own_size], axis=1)
        slopes = slopes.reshape(len(points), len(self.terms), -1) @ contrasts[:, 1:].T
        shifts, slopes = slopes[:, :, 0], slopes[:, :, 1:].reshape(len(points), -1)
        if self.levels:
            steps = self.of_levels()[:, 1:] - self.of_levels()[:, :1]
            return np.hstack([own + shifts @ steps, slopes / self.spread])
        scale = self.spread / own[:, 1:]
        intercept = self.centre + scale * (own[:, :1] + shifts)
        return np.hstack([intercept, self.spread / np.sqrt(own[:, 1:]), slopes * scale])


class Contrasts(NamedTuple):
    """Figures that a reader can use, in the data's units: each is a row times a design's slopes.

    The first is the intercept, and the first slope is the constant's.
    """

    labels: list[str]
    rows: Array

    @classmethod
    def of_lines(cls, inputs: Sequence[Coding]) -> "Contrasts":
        each = [own for own in inputs for _ in own.terms]
        rows = np.diag([1, *(1 / own.spread for own in each)])
        rows[0, 1:] = [-own.centre / own.spread for own in each]
        return cls(["(intercept)", *(term for own in inputs for term in own.terms)], rows)


def has_order(column: Column) -> bool:
    return column.order != "none" and len(column.levels) > 2


def steps_of(levels: Sequence[str]) -> tuple[float, ...]:
    """The levels' own numbers if they are rising numbers, or else their places."""
    try:
        numbers = np.array([float(level) for level in levels])
    except ValueError:
        numbers = np.array([math.nan])
    is_rising = np.isfinite(numbers).all() and (np.diff(numbers) > 0).all()
    return tuple(numbers.tolist() if is_rising else map(float, range(len(levels))))


class Equation(NamedTuple):
    """One regression. `places` says where its own parameters and then its slopes are kept.

    Each row's likelihood, scores and information count by its weight, if there are `weights`.
    """

    outcome: Coding
    values: NDArray[Any]
    design: Array
    places: NDArray[np.int64]
    weights: Array | None = None

    def on(self, rows: slice | NDArray[np.intp]) -> "Equation":
        weights = None if self.weights is None else self.weights[rows]
        return self._replace(values=self.values[rows], design=self.design[:, rows], weights=weights)

    def parts(self, budget: Budget) -> Iterator["Equation"]:
        """It on a few rows at a time. Most arrays of a step are far narrower than the widest.

        On very short arrays, threads would mostly wait for the GIL.
        """
        size = len(self.places)
        width = size // 4 + 1 if size**2 < NUMBERS_A_PART else size
        return map(self.on, budget.parts(len(self.values), width))

    def distribution(self, parameters: Array) -> Normal | Categorical:
        own, coding = parameters[self.places], self.outcome
        if coding.levels:
            return Categorical.proportional_to(self._logistic.log_odds(own))
        mean = coding.centre + coding.spread * (own[0] + own[2:] @ self.design) / own[1]
        return Normal(mean, coding.spread / np.sqrt(own[1]))

    def height(self, parameters: Array) -> Height:
        """Its derivatives are by the parameters at its own places."""
        if self.outcome.levels:
            return self._logistic.height(parameters[self.places], self.values, self.weights)
        fitted, variance = self.distribution(parameters), 1 / parameters[self.places[1]]
        weights = np.ones(len(self.values)) if self.weights is None else self.weights
        mean = self.outcome.features(fitted.figures()[0])[0]
        along = np.vstack([np.ones_like(mean), -mean, self.design])
        information = variance * (along * weights) @ along.T
        information[1, 1] += weights.sum() * variance**2 / 2
        value = float(weights @ fitted.log_density(self.values))
        return Height(value, self.scores(parameters).sum(axis=1), information)

    def scores(self, parameters: Array) -> Array:
        """Each row's gradient of the log-likelihood."""
        figures, coding = self.distribution(parameters).figures(), self.outcome
        if coding.levels:
            seen = self.values == np.arange(len(figures))[:, None]
            scores = self._logistic.statistics(seen - figures)
        else:
            y, mean = coding.features(self.values)[0], coding.features(figures[0])[0]
            of_spread = (mean**2 + 1 / parameters[self.places[1]] - y**2) / 2
            scores = np.vstack([y - mean, of_spread, (y - mean) * self.design])
        return scores if self.weights is None else scores * self.weights

    @property
    def _logistic(self) -> Logistic:
        return Logistic(self.outcome.of_levels(), self.design)


class Solution(NamedTuple):
    """`has_prior` is true if there was no finite maximum. The information includes that prior."""

    parameters: Array
    log_likelihood: float
    information: Array
    has_prior: bool

    @property
    def inverse(self) -> Array:
        return np.asarray(np.linalg.inv(self.information), float)

    def sandwich(self, equations: Sequence[Equation], sampling: Sampling, budget: Budget) -> Array:
        """The covariance that leaving out each cluster shows, or each row if there are none."""
        parameters, rows = self.parameters, len(equations[0].values)

        def derivatives(members: NDArray[np.intp]) -> tuple[Array, Array]:
            some, scores = [own.on(members) for own in equations], np.zeros((size, len(members)))
            for own in some:
                scores[own.places] += own.scores(parameters)
            return scores, _height(some, parameters, budget).information

        size, inverse = len(parameters), self.inverse
        units = np.arange(rows) if sampling.clusters is None else sampling.clusters
        # Where only the prior holds a slope, no row's scores show its error.
        of_prior = inverse * _prior(equations, size) @ inverse * self.has_prior
        return np.asarray(of_prior + jackknife(derivatives, self.information, units, budget))

    def notes(self, names: str) -> Iterator[str]:
        if self.has_prior:
            yield (
                f"Some level of {names} is ruled out or certain in part of the table, or its terms "
                "are nearly collinear, so a weak prior keeps the log odds finite."
            )


def solve(
    equations: Sequence[Equation],
    budget: Budget,
    start: Solution | None = None,
    is_valid: Callable[[Array], bool] = lambda parameters: True,
    with_prior: bool = False,
) -> Solution | None:
    """Maximise the sum of the log-likelihoods. None if a measurement is determined exactly.

    A `start` is a fit to similar rows. The memory is that of `require_room`.
    """
    size = 1 + max(int(equation.places.max()) for equation in equations)
    if (first := start.parameters if start else _first(equations, size, budget)) is None:
        return None

    def height_at(point: Array) -> Height | None:
        return _height(equations, point, budget) if is_valid(point) else None

    prior = _prior(equations, size)
    with_prior |= start.has_prior if start else any(_has_empty_cell(e, budget) for e in equations)
    if not with_prior:
        found = Solution(*climb(height_at, first, is_warm=bool(start))[:3], has_prior=False)
        if (abs(found.inverse.diagonal()[prior > 0]) < _UNSETTLED).all():
            return found
    return Solution(*climb(height_at, first, prior, is_warm=bool(start))[:3], has_prior=True)


def require_room(parameters: int, features: int, rows: int, budget: Budget) -> None:
    """For the features of all the rows, if they are yet to be made, and for the steps of a fit."""
    size = 8 * (features * rows + _ARRAYS_A_STEP * max(parameters**2, NUMBERS_A_PART))
    advice = "raise --memory-limit, or use fewer levels or edges"
    budget.require_memory(size, f"a regression with {parameters:,} parameters", advice)


def _has_empty_cell(equation: Equation, budget: Budget) -> bool:
    """Whether two levels never occur together, so that there is no maximum to look for."""
    if equation.outcome.is_number:
        return False
    parts = equation.parts(budget)
    return not np.all(sum(own.outcome.features(own.values) @ abs(own.design).T for own in parts))


def _height(equations: Sequence[Equation], parameters: Array, budget: Budget) -> Height:
    value, gradient, information = 0.0, 0 * parameters, np.zeros((len(parameters),) * 2)
    for equation in equations:
        own = summed(part.height(parameters) for part in equation.parts(budget))
        value += own.value
        gradient[equation.places] += own.gradient
        information[np.ix_(equation.places, equation.places)] += own.information
    return Height(value, gradient, information)


def _prior(equations: Sequence[Equation], size: int) -> Array:
    prior = np.zeros(size)
    for outcome, _, _, places, _ in equations:
        if outcome.levels:
            prior[places] = _SLOPE_PRIOR_SD**-2
            prior[places[: outcome.own_size]] = _INTERCEPT_PRIOR_SD**-2
    return prior


def _first(equations: Sequence[Equation], size: int, budget: Budget) -> Array | None:
    """A lone measurement starts at its fit, and all else with no slopes."""
    first = np.zeros(size)
    for equation in equations:
        own = equation.places[: equation.outcome.own_size]
        if equation.outcome.levels:
            counts = np.bincount(equation.values, equation.weights, len(own) + 1) + 0.5
            first[own] = np.log(counts[1:] / counts[0])
            continue
        (slopes,), (variance,), *_ = LeastSquares.of(partial(_with_constant, equation, budget))
        if variance < DETERMINED:
            return None
        if len(equations) == 1:
            first[equation.places] = np.insert(slopes, 1, 1.0) / variance
        else:
            first[own[1]] = 1.0
    return first


def _with_constant(equation: Equation, budget: Budget) -> Iterator[Part]:
    for outcome, values, design, _, weights in equation.parts(budget):
        yield np.vstack([np.ones(len(values)), design]), outcome.features(values), weights
