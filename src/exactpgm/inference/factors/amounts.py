"""The regression of a measurement under one likelihood.

The location is fitted as if the noise had one spread, so slopes are those of least squares, or of
the usual Poisson or tobit fit. The residuals then show how the noise varies, and its shape.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.standardising import DETERMINED
from exactpgm.data.table import Column
from exactpgm.inference.factors.cases import Cases
from exactpgm.inference.factors.equations import require_room
from exactpgm.inference.factors.factor import Array, Values, finite
from exactpgm.inference.factors.forward import curves_of
from exactpgm.inference.factors.likelihoods import (
    OWN_UNITS,
    Amounts,
    Derivatives,
    Likelihood,
    Noise,
    NormalNoise,
    Sizes,
)
from exactpgm.inference.factors.stepwise import refined
from exactpgm.inference.factors.terms import Input, Term, Terms
from exactpgm.inference.sandwich import jackknife, left_out
from exactpgm.regression.least_squares import LeastSquares, Part
from exactpgm.regression.newton import Height, climb, summed
from exactpgm.results.fits import Coefficient

# It keeps the slope of a group with nothing but zeros finite, and moves no other visibly.
_PRIOR_SD = 30.0
# Of the logarithm of a spread or a size.
_LARGEST_EXTRA = 20
# Jarque and Bera's statistic passes this in about one normal sample of 200, if that is small.
_NOT_NORMAL = 16
# The fitted location, as a parent of the spread.
_LOCATION = -1
_LONGEST_CURVE_OF_SPREAD, _TERMS_OF_A_SPREAD, _ROWS_FOR_A_SPREAD = 3, 24, 5000
# Of the mean size of a residual. It is added to each, so that no spread falls to nothing.
_LEAST_SPREAD = 0.02
# A logarithm's line is followed up to this multiple of the greatest fitted value.
_MOST_GROWTH = 2


class _Problem(NamedTuple):
    """The parameters are the slopes, and then any other one that the likelihood has."""

    likelihood: Likelihood
    outcome: Array
    unfinished: NDArray[np.bool_]
    design: Array
    weights: Array | None

    @property
    def prior(self) -> float:
        return (not _is_least_squares(self.likelihood)) / _PRIOR_SD**2

    def on(self, rows: Any) -> "_Problem":
        some: list[Any] = [own if own is None else own[..., rows] for own in self[1:]]
        return _Problem(self.likelihood, *some)

    def parts(self, budget: Budget) -> Iterator["_Problem"]:
        return map(self.on, budget.parts(len(self.outcome), max(len(self.design) // 4, 4)))

    def derivatives(self, parameters: Array) -> Derivatives:
        location = parameters[: len(self.design)] @ self.design
        extra = parameters[-1] * self.likelihood.has_parameter
        found = self.likelihood.derivatives(self.outcome, self.unfinished, location, extra)
        found = found._replace(bend=found.bend.clip(1e-12))
        return found if self.weights is None else Derivatives(*(o * self.weights for o in found))

    def height(self, rows: Derivatives) -> Height:
        rooted, size = self.design * np.sqrt(rows.bend), len(self.design)
        gradient, information = self.design @ rows.slope, rooted @ rooted.T
        if self.likelihood.has_parameter:
            gradient, inner = np.append(gradient, rows.extra_slope.sum()), information
            information = np.full((size + 1, size + 1), rows.extra_bend.sum())
            information[:size, :size] = inner
            information[size, :size] = information[:size, size] = self.design @ rows.across
        return Height(float(rows.logs.sum()), gradient, information)

    def height_at(self, parameters: Array, budget: Budget) -> Height | None:
        if self.likelihood.has_parameter and abs(parameters[-1]) > _LARGEST_EXTRA:
            return None
        return summed(own.height(own.derivatives(parameters)) for own in self.parts(budget))

    def scores(self, rows: Derivatives) -> Array:
        return np.vstack(
            [self.design * rows.slope, *[rows.extra_slope] * self.likelihood.has_parameter]
        )

    def squares(self, budget: Budget) -> Iterator[Part]:
        linear = self.likelihood.linear(self.outcome)
        for own in self._replace(outcome=linear).parts(budget):
            yield own.design, own.outcome[None], own.weights


class _Spread(NamedTuple):
    """A regression of the residuals' sizes. The log of the sd is its location plus `shift`."""

    sizes: "Amount"
    least: float
    most: float
    shift: float

    def log_sd(self, values: Values, location: Array) -> Array:
        logs = self.sizes.location(values | {_LOCATION: location}, len(location))
        return np.asarray(logs.clip(self.least, self.most) + self.shift)


@dataclass(frozen=True)
class Amount:
    """A term that earlier ones determine is not `kept`, and its slope is 0."""

    likelihood: Likelihood
    terms: Terms
    slopes: Array
    extra: float
    kept: NDArray[np.bool_]
    log_likelihood: float
    highest: float
    information: Array
    bounds: tuple[float, float] = (-math.inf, math.inf)
    spread: _Spread | None = None
    noise: Noise | None = None

    @property
    def dimension(self) -> int:
        of_spread = self.spread.sizes.dimension - 1 if self.spread else 0
        return int(self.kept.sum()) + self.likelihood.has_parameter + of_spread

    @property
    def is_linear(self) -> bool:
        return self.likelihood.family == OWN_UNITS.family

    @property
    def is_least_squares(self) -> bool:
        return _is_least_squares(self.likelihood)

    def location(self, values: Values, rows: int) -> Array:
        return self.terms.times(self.slopes, values, rows)

    def distribution(self, values: Values, rows: int) -> Amounts:
        location = self.location(values, rows)
        if OWN_UNITS.family not in self.likelihood.family:
            most = self.highest + math.log(_MOST_GROWTH) / self.likelihood.spread
            location = np.minimum(location, most)
        extra = self.spread.log_sd(values, location) if self.spread else self.extra
        return Amounts(self.likelihood, location, extra, self.noise, self.bounds)

    def working(self, cases: Cases, design: Array) -> tuple[Array, Array]:
        _, slope, bend, *_ = self._problem(cases, design).derivatives(self._parameters)
        return np.sqrt(bend), slope[None] / np.sqrt(bend)

    def residuals(self, cases: Cases) -> Array:
        """In standard deviations of normal noise."""
        fitted = self.distribution(cases.parents, cases.rows)
        return np.asarray(
            (self.likelihood.linear(cases.outcome) - fitted.location) / np.exp(fitted.extra)
        )

    def with_noise(self, cases: Cases, budget: Budget) -> "Amount":
        """With the spread and the shape that its residuals show."""
        if not self.is_least_squares:
            return self
        found = self
        if self.terms.inputs:
            sizes = self._sizes(some := cases.some(_ROWS_FOR_A_SPREAD))
            location = Input(Column("", "continuous", sizes.parents[_LOCATION]))
            none = Terms({_LOCATION: location, **self.terms.inputs})
            narrow = [v for v, own in none.inputs.items() if own.width < some.rows**0.4]
            curves = curves_of(none, narrow, _LONGEST_CURVE_OF_SPREAD)
            nests = [[Term((v,)), *own] for v, own in zip(narrow, curves, strict=True)]
            fit = partial(fit_amount, Sizes(), cases=sizes, budget=budget)
            terms = refined(fit, fit(none), nests, _TERMS_OF_A_SPREAD, sizes, budget).terms
            found = self._with_spread(terms, cases, budget) if terms.terms else self
        noise = found.residuals(cases)
        return (
            found if looks_normal(noise) else replace(found, noise=Noise.of(noise, cases.weights))
        )

    def refitted(self, cases: Cases, budget: Budget) -> "Amount":
        found = fit_amount(self.likelihood, self.terms, cases, budget, self)
        found = replace(found, bounds=self.bounds)
        if self.spread:
            found = found._with_spread(self.spread.sizes.terms, cases, budget)
        if not self.noise:
            return found
        return replace(found, noise=Noise.of(found.residuals(cases), cases.weights))

    def coefficients(self, name: str, cases: Cases, budget: Budget) -> Iterator[Coefficient]:
        own, (labels, contrasts) = self.likelihood, self.terms.contrasts()
        covariance, width = self._covariance(cases, budget), int(self.kept.sum())
        estimates = own.spread * contrasts @ self.slopes
        estimates[0] += own.centre
        contrasts = own.spread * contrasts[:, self.kept]
        variances = (contrasts @ covariance[:width, :width] * contrasts).sum(axis=1)
        figures = [
            (label, float(estimate), finite(abs(variance) ** 0.5))
            if row.any()
            else (label, None, None)
            for label, estimate, variance, row in zip(
                labels, estimates, variances, contrasts, strict=True
            )
        ]
        if own.has_parameter:
            is_normal = isinstance(own, NormalNoise)
            value = own.spread * math.exp(self.extra) if is_normal else math.exp(-self.extra)
            error = finite(value * abs(covariance[-1, -1]) ** 0.5)
            figures.insert(1, ("(noise sd)" if is_normal else "(dispersion)", value, error))
        return (Coefficient(name, own.family, (), None, *each) for each in figures)

    @property
    def _parameters(self) -> Array:
        return np.append(self.slopes[self.kept], [self.extra] * self.likelihood.has_parameter)

    def _problem(self, cases: Cases, design: Array) -> _Problem:
        design = design if self.kept.all() else design[self.kept]
        return _Problem(
            self.likelihood, cases.outcome, cases.unfinished, design, cases.sampling.weights
        )

    def _covariance(self, cases: Cases, budget: Budget) -> Array:
        """HC3, or CR3 by clusters. The prior's part matters only where no row fixes a slope."""
        problem = self._problem(cases, self.terms.on(cases.parents, cases.rows))
        parameters, information, width = self._parameters, self.information, len(problem.design)
        inverse = np.linalg.pinv(information, hermitian=True)
        of_slopes = np.asarray(np.linalg.pinv(information[:width, :width], hermitian=True), float)

        def derivatives(rows: NDArray[np.intp]) -> tuple[Array, Array]:
            own = (some := problem.on(rows)).derivatives(parameters)
            return some.scores(own), some.height(own).information

        def meat(some: _Problem) -> Array:
            own = some.derivatives(parameters)
            own = own._replace(slope=left_out(some.design, own.slope, own.bend, of_slopes))
            return (scores := some.scores(own)) @ scores.T

        if (clusters := cases.sampling.clusters) is None:
            covariance = inverse @ sum(map(meat, problem.parts(budget))) @ inverse
        else:
            covariance = jackknife(derivatives, information, clusters, budget)
        return np.asarray(covariance + problem.prior * inverse @ inverse)

    def _sizes(self, cases: Cases) -> Cases:
        location = self.location(cases.parents, cases.rows)
        sizes = abs(self.likelihood.linear(cases.outcome) - location)
        sizes = sizes / (sizes.mean() or 1) + _LEAST_SPREAD
        return cases._replace(outcome=sizes, parents=cases.parents | {_LOCATION: location})

    def _with_spread(self, terms: Terms, cases: Cases, budget: Budget) -> "Amount":
        sizes = self._sizes(cases)
        fitted = fit_amount(Sizes(), terms, sizes.some(_ROWS_FOR_A_SPREAD), budget)
        logs, location = fitted.location(sizes.parents, sizes.rows), sizes.parents[_LOCATION]
        logs = logs.clip(*(ends := np.quantile(logs, [0.005, 0.995])))
        noise = (self.likelihood.linear(cases.outcome) - location) / np.exp(logs)
        shift = math.log(np.average(noise**2, weights=cases.weights) + DETERMINED) / 2
        gain = cases.weights @ (self.extra - shift - logs)
        spread = _Spread(fitted, ends[0], ends[1], shift)
        return replace(self, spread=spread, log_likelihood=self.log_likelihood + float(gain))


def fit_amount(
    likelihood: Likelihood, terms: Terms, cases: Cases, budget: Budget, start: Amount | None = None
) -> Amount:
    """By least squares, and from there or from a `start` with the same terms by Newton's method."""
    require_room(terms.width, 2 * terms.width, cases.rows, budget)
    design, weights = terms.on(cases.parents, cases.rows), cases.sampling.weights
    problem = _Problem(likelihood, cases.outcome, cases.unfinished, design, weights)
    (slopes,), (variance,), kept, products = LeastSquares.of(partial(problem.squares, budget))
    variance = max(variance, DETERMINED / 2)
    extra = math.log(variance) / 2 if isinstance(likelihood, NormalNoise) else -math.log(variance)
    if isinstance(likelihood, NormalNoise) and not likelihood.is_censored:
        information = np.pad(products[np.ix_(kept, kept)] / variance, (0, 1))
        information[-1, -1] = 2 * products[0, 0]
        value = likelihood.log_likelihood(cases.outcome, cases.weights, extra)
    else:
        slopes, extra = (start.slopes * kept, start.extra) if start else (slopes, extra)
        extra = float(np.clip(extra, -_LARGEST_EXTRA, _LARGEST_EXTRA))
        first = np.append(slopes[kept], [extra] * likelihood.has_parameter)
        problem = problem if kept.all() else problem._replace(design=design[kept])
        height_at = partial(problem.height_at, budget=budget)
        found, value, information, _ = climb(height_at, first, problem.prior, is_warm=bool(start))
        slopes[kept], extra = found[: kept.sum()], float(found[-1]) * likelihood.has_parameter
    highest = float((slopes @ design).max())
    return Amount(likelihood, terms, slopes, extra, kept, value, highest, information)


def looks_normal(values: Array) -> bool:
    z = (values - values.mean()) / (values.std() or 1)
    squares = z * z
    misfit = len(z) * (np.mean(squares * z) ** 2 + (np.mean(squares**2) - 3) ** 2 / 4) / 6
    return bool(misfit < _NOT_NORMAL)


def _is_least_squares(likelihood: Likelihood) -> bool:
    return isinstance(likelihood, NormalNoise) and not likelihood.is_censored
