"""The regression of a measurement under one likelihood.

The location is fitted as if the noise had one spread, so slopes are those of least squares, or of
the usual Poisson or tobit fit. The residuals then show how the noise varies, and its shape.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column
from exactpgm.inference.factors.cases import FIRST_SHARE, FITTED_AT_ONCE, Cases
from exactpgm.inference.factors.distributions import Amounts, Noise
from exactpgm.inference.factors.equations import require_room
from exactpgm.inference.factors.factor import Array, Values, finite
from exactpgm.inference.factors.forward import curves_of
from exactpgm.inference.factors.stepwise import refined
from exactpgm.inference.factors.terms import Input, Term, Terms
from exactpgm.inference.sandwich import jackknife, left_out
from exactpgm.regression.least_squares import DETERMINED
from exactpgm.regression.likelihoods import (
    OWN_UNITS,
    Likelihood,
    NormalNoise,
    Sizes,
)
from exactpgm.regression.maximum_likelihood import Outcomes, is_least_squares, maximum, prior_of
from exactpgm.results.fits import Coefficient

# Jarque and Bera's statistic passes this in about one normal sample of 200, if that is small.
_NOT_NORMAL = 16
# The fitted location, as a parent of the spread.
_LOCATION = -1
_LONGEST_CURVE_OF_SPREAD, _TERMS_OF_A_SPREAD, _ROWS_FOR_A_SPREAD = 3, 24, 5000
# Of the mean size of a residual. It is added to each, so that no spread falls to nothing.
_LEAST_SPREAD = 0.02
# A logarithm's line is followed up to this multiple of the greatest fitted value.
_MOST_GROWTH = 2
# A design of more numbers is made anew in each pass. Beside it, so many arrays have every row.
_MOST_HELD, _ARRAYS = 2_000_000, 6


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
        return is_least_squares(self.likelihood)

    def location(self, values: Values, rows: int) -> Array:
        return self.terms.times(self.slopes, values, rows)

    def distribution(self, values: Values, rows: int) -> Amounts:
        most = self.highest + math.log(_MOST_GROWTH) / self.likelihood.spread
        location = self.location(values, rows).clip(max=most)
        extra = self.spread.log_sd(values, location) if self.spread else self.extra
        return Amounts(self.likelihood, location, extra, self.noise, self.bounds)

    def working(self, cases: Cases, design: Array) -> tuple[Array, Array]:
        rows = _outcomes(self.likelihood, cases, slice(None), design[self.kept])
        _, slope, bend, *_ = rows.derivatives(self._parameters)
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
            found
            if looks_normal(noise)
            else replace(found, noise=Noise.of(noise, cases.sampling.weights))
        )

    def refitted(self, cases: Cases, budget: Budget) -> "Amount":
        found = self
        if cases.rows > FITTED_AT_ONCE and not self.is_least_squares:
            some = cases.some(int(FIRST_SHARE * cases.rows))
            found = fit_amount(self.likelihood, self.terms, some, budget, self)
        found = fit_amount(self.likelihood, self.terms, cases, budget, found)
        found = replace(found, bounds=self.bounds)
        if self.spread:
            found = found._with_spread(self.spread.sizes.terms, cases, budget)
        if not self.noise:
            return found
        return replace(found, noise=Noise.of(found.residuals(cases), cases.sampling.weights))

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

    def _covariance(self, cases: Cases, budget: Budget) -> Array:
        """HC3, or CR3 by clusters. The prior's part matters only where no row fixes a slope."""
        parameters, information, width = self._parameters, self.information, self.kept.sum()
        inverse = np.linalg.pinv(information, hermitian=True)
        of_slopes = np.asarray(np.linalg.pinv(information[:width, :width], hermitian=True), float)

        def derivatives(rows: NDArray[np.intp]) -> tuple[Array, Array]:
            some = _outcomes(self.likelihood, cases, rows, design[:, rows]).of_terms(self.kept)
            return some.scores(own := some.derivatives(parameters)), some.height(own).information

        def meat(some: Outcomes) -> Array:
            own = some.derivatives(parameters)
            own = own._replace(slope=left_out(some.design, own.slope, own.bend, of_slopes))
            return np.asarray((scores := some.scores(own)) @ scores.T)

        if (clusters := cases.sampling.clusters) is None:
            parts = _parts(self.likelihood, self.terms, cases, budget)
            covariance = inverse @ sum(meat(own.of_terms(self.kept)) for own in parts) @ inverse
        else:
            design = self.terms.on(cases.parents, cases.rows)
            covariance = jackknife(derivatives, information, clusters, budget)
        return np.asarray(covariance + prior_of(self.likelihood) * inverse @ inverse)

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
    is_held = cases.rows * terms.width <= _MOST_HELD
    require_room(terms.width, _ARRAYS + is_held * terms.width, cases.rows, budget)
    held = list(_parts(likelihood, terms, cases, budget)) if is_held else None

    def parts() -> Iterable[Outcomes]:
        budget.check()
        return held or _parts(likelihood, terms, cases, budget)

    first = (start.slopes, start.extra) if start else None
    slopes, extra, kept, value, information = maximum(likelihood, parts, first)
    if value is None:
        assert isinstance(likelihood, NormalNoise)
        value = likelihood.log_likelihood(cases.outcome, cases.weights, extra)
    highest = math.inf
    if OWN_UNITS.family not in likelihood.family:
        highest = max(float((slopes @ own.design).max()) for own in parts())
    return Amount(likelihood, terms, slopes, extra, kept, value, highest, information)


def looks_normal(values: Array) -> bool:
    z = (values - values.mean()) / (values.std() or 1)
    squares = z * z
    misfit = len(z) * (np.mean(squares * z) ** 2 + (np.mean(squares**2) - 3) ** 2 / 4) / 6
    return bool(misfit < _NOT_NORMAL)


def _parts(
    likelihood: Likelihood, terms: Terms, cases: Cases, budget: Budget
) -> Iterator[Outcomes]:
    for rows, design in terms.in_parts(cases.parents, cases.rows):
        budget.check()
        yield _outcomes(likelihood, cases, rows, design)


def _outcomes(likelihood: Likelihood, cases: Cases, rows: Any, design: Array) -> Outcomes:
    weights = None if cases.sampling.weights is None else cases.sampling.weights[rows]
    return Outcomes(likelihood, cases.outcome[rows], cases.unfinished[rows], design, weights)
