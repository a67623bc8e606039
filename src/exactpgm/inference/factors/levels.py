"""The regression of a category: logistic, multinomial, or ordinal by adjacent categories."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Column
from exactpgm.inference.factors.cases import FIRST_SHARE, FITTED_AT_ONCE, Cases
from exactpgm.inference.factors.equations import (
    Coding,
    Equation,
    Solution,
    has_order,
    require_room,
    solve,
)
from exactpgm.inference.factors.factor import Array, Categorical, Values
from exactpgm.inference.factors.stepwise import selected
from exactpgm.inference.factors.terms import Terms
from exactpgm.regression.logistic import Logistic
from exactpgm.results.fits import Coefficient

# Ordered levels are also tried without their order, if that leaves this many rows a parameter.
ROWS_A_PARAMETER = 50
# A step of Newton's method takes rows x parameters^2 products, and so many take about 0.1 s.
MOST_PRODUCTS = 10**9
_FEWEST_ADDED, _STEPS_TO_CHOOSE, _FEWEST_ROWS = 40, 20, 3000


@dataclass(frozen=True)
class Levels:
    coding: Coding
    terms: Terms
    solution: Solution
    # Whether its lines alone had no finite maximum.
    is_separated: bool = False
    is_least_squares: ClassVar[bool] = False

    @property
    def log_likelihood(self) -> float:
        return self.solution.log_likelihood

    @property
    def dimension(self) -> int:
        return len(self.solution.parameters)

    def notes(self, name: str) -> Iterator[str]:
        if self.is_separated or not self.terms.is_curved:
            yield from self.solution.notes(name)

    def distribution(self, values: Values, rows: int) -> Categorical:
        return self.given(self.terms.on(values, rows)[1:])

    def working(self, cases: Cases, design: Array) -> tuple[Array, Array]:
        """Several log odds share one weight, and their residuals are made uncorrelated."""
        shares, features = np.exp(self.given(design[1:]).logs), self.coding.of_levels()
        expected = features @ shares
        variances = (features**2 @ shares - expected**2).mean(axis=0)
        roots = np.sqrt(variances.clip(0.02 * variances.mean() + 1e-12))
        residuals = (features[:, cases.outcome] - expected) / roots * np.sqrt(cases.weights)
        sizes, axes = np.linalg.eigh(residuals @ residuals.T / cases.rows)
        residuals = axes.T @ residuals / np.sqrt(sizes.clip(1e-3))[:, None]
        return roots * np.sqrt(cases.weights), residuals

    def refitted(self, cases: Cases, budget: Budget) -> "Levels":
        found = fit_levels(self.coding, self.terms, cases, budget, self.solution)
        return replace(found, is_separated=self.is_separated)

    def coefficients(self, name: str, cases: Cases, budget: Budget) -> Iterator[Coefficient]:
        covariance = self.solution.inverse
        if not cases.sampling.is_simple:
            whole = _equation(self.coding, self.terms, cases)
            covariance = self.solution.sandwich([whole], cases.sampling, budget)
        return self.coding.coefficients(
            self.terms.contrasts(), self.solution.parameters, covariance
        )

    def given(self, lines: Array) -> Categorical:
        """For a design without its constant."""
        odds = Logistic(self.coding.of_levels(), lines).log_odds(self.solution.parameters)
        return Categorical.proportional_to(odds)


def size_of(coding: Coding, terms: Terms) -> int:
    return coding.own_size + len(coding.terms) * (terms.width - 1)


def fit_levels(
    coding: Coding, terms: Terms, cases: Cases, budget: Budget, start: Solution | None = None
) -> Levels:
    require_room(size_of(coding, terms), terms.width, cases.rows, budget)
    equation = _equation(coding, terms, cases)
    if start and cases.rows > FITTED_AT_ONCE:
        start = solve([_telling_rows(equation, start, budget)], budget, start)
    # Curves often separate a few rows, and finding that out would take most of the time.
    solution = solve([equation], budget, start, with_prior=terms.is_curved)
    assert solution is not None
    return Levels(coding, terms, solution)


def best_levels(column: Column, lines: Terms, cases: Cases, budget: Budget) -> Levels:
    """It gets no more terms than can be fitted quickly to all the column's rows."""
    coding, free = Coding.of(column, ordered=True), Coding.of(column)
    affordable, size = math.isqrt(MOST_PRODUCTS // len(column.values)), size_of(coding, lines)
    added = max(affordable - size, _FEWEST_ADDED)
    some = cases.some(
        max(MOST_PRODUCTS // _STEPS_TO_CHOOSE // (size + _FEWEST_ADDED) ** 2, _FEWEST_ROWS)
    )
    fit = partial(fit_levels, coding, cases=some, budget=budget)
    found = [selected(fit, plain := fit(lines), some, budget, added // len(coding.terms))]
    if has_order(column) and size_of(free, found[0].terms) <= min(
        affordable, some.rows / ROWS_A_PARAMETER
    ):
        found.append(fit_levels(free, found[0].terms, some, budget))
    best = max(found, key=lambda own: own.log_likelihood - own.dimension * math.log(some.rows) / 2)
    best = replace(best, is_separated=plain.solution.has_prior)
    return best if some is cases else best.refitted(cases, budget)


def _telling_rows(whole: Equation, start: Solution, budget: Budget) -> Equation:
    """A weighted share of the rows, with all that surprise the start, as a rare level's do."""
    logs = (
        own.distribution(start.parameters).log_density(own.values) for own in whole.parts(budget)
    )
    squares = np.concatenate(list(logs)) ** 2 + 1e-12
    chances = (FIRST_SHARE / 2 * (1 + squares / squares.mean())).clip(max=1)
    some = whole.on(rows := np.flatnonzero(np.random.default_rng(0).random(len(chances)) < chances))
    return some._replace(weights=(1 if some.weights is None else some.weights) / chances[rows])


def _equation(coding: Coding, terms: Terms, cases: Cases) -> Equation:
    design, places = terms.on(cases.parents, cases.rows)[1:], np.arange(size_of(coding, terms))
    return Equation(coding, cases.outcome, design, places, cases.sampling.weights)
