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
from exactpgm.data.standardising import DETERMINED
from exactpgm.data.table import Column
from exactpgm.inference.factors.cases import FIRST_SHARE, FITTED_AT_ONCE, Cases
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
# A design of more numbers is made anew in each pass. Beside it, so many arrays have every row.
_MOST_HELD, _ARRAYS = 2_000_000, 6


class _Rows(NamedTuple):
    """Some of them. The parameters are the slopes, and then any other one of the likelihood."""

    likelihood: Likelihood
    outcome: Array
    unfinished: NDArray[np.bool_]
    design: Array
    weights: Array | None

    @classmethod
    def of(cls, likelihood: Likelihood, cases: Cases, rows: Any, design: Array) -> "_Rows":
        weights = None if cases.sampling.weights is None else cases.sampling.weights[rows]
        return cls(likelihood, cases.outcome[rows], cases.unfinished[rows], design, weights)

    def of_terms(self, kept: NDArray[np.bool_]) -> "_Rows":
        return self if kept.all() else self._replace(design=self.design[kept])

    def squares(self) -> Part:
        return self.design, self.likelihood.linear(self.outcome)[None], self.weights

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

    def scores(self, rows: Derivatives) -> Array:
        return np.vstack(
            [self.design * rows.slope, *[rows.extra_slope] * self.likelihood.has_parameter]
        )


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
        most = self.highest + math.log(_MOST_GROWTH) / self.likelihood.spread
        location = self.location(values, rows).clip(max=most)
        extra = self.spread.log_sd(values, location) if self.spread else self.extra
        return Amounts(self.likelihood, location, extra, self.noise, self.bounds)

    def working(self, cases: Cases, design: Array) -> tuple[Array, Array]:
        rows = _Rows.of(self.likelihood, cases, slice(None), design[self.kept])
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
            some = _Rows.of(self.likelihood, cases, rows, design[:, rows]).of_terms(self.kept)
            return some.scores(own := some.derivatives(parameters)), some.height(own).information

        def meat(some: _Rows) -> Array:
            own = some.derivatives(parameters)
            own = own._replace(slope=left_out(some.design, own.slope, own.bend, of_slopes))
            return np.asarray((scores := some.scores(own)) @ scores.T)

        if (clusters := cases.sampling.clusters) is None:
            parts = _parts(self.likelihood, self.terms, cases, budget)
            covariance = inverse @ sum(meat(own.of_terms(self.kept)) for own in parts) @ inverse
        else:
            design = self.terms.on(cases.parents, cases.rows)
            covariance = jackknife(derivatives, information, clusters, budget)
        return np.asarray(covariance + _prior(self.likelihood) * inverse @ inverse)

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

    def parts() -> Iterable[_Rows]:
        budget.check()
        return held or _parts(likelihood, terms, cases, budget)

    def height_at(point: Array) -> Height | None:
        if likelihood.has_parameter and abs(point[-1]) > _LARGEST_EXTRA:
            return None
        some = (own.of_terms(kept) for own in parts())
        return summed(own.height(own.derivatives(point)) for own in some)

    (slopes,), (variance,), kept, products = LeastSquares.of(lambda: map(_Rows.squares, parts()))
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
        found, value, information, _ = climb(
            height_at, first, _prior(likelihood), is_warm=bool(start)
        )
        slopes[kept], extra = found[: kept.sum()], float(found[-1]) * likelihood.has_parameter
    highest = math.inf
    if OWN_UNITS.family not in likelihood.family:
        highest = max(float((slopes @ own.design).max()) for own in parts())
    return Amount(likelihood, terms, slopes, extra, kept, value, highest, information)


def looks_normal(values: Array) -> bool:
    z = (values - values.mean()) / (values.std() or 1)
    squares = z * z
    misfit = len(z) * (np.mean(squares * z) ** 2 + (np.mean(squares**2) - 3) ** 2 / 4) / 6
    return bool(misfit < _NOT_NORMAL)


def _parts(likelihood: Likelihood, terms: Terms, cases: Cases, budget: Budget) -> Iterator[_Rows]:
    for rows, design in terms.in_parts(cases.parents, cases.rows):
        budget.check()
        yield _Rows.of(likelihood, cases, rows, design)


def _prior(likelihood: Likelihood) -> float:
    return (not _is_least_squares(likelihood)) / _PRIOR_SD**2


def _is_least_squares(likelihood: Likelihood) -> bool:
    return isinstance(likelihood, NormalNoise) and not likelihood.is_censored
