"""The outcome's regression on a design, with errors that suit the rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.inference.effects.design import Design
from exactpgm.inference.effects.sample import Rows, Sample
from exactpgm.inference.effects.survival import Cox
from exactpgm.inference.factors.equations import Coding, Equation, has_order, require_room, solve
from exactpgm.inference.factors.factor import Array, Categorical
from exactpgm.inference.sandwich import Derivatives, jackknife, left_out
from exactpgm.regression.least_squares import LeastSquares, Part
from exactpgm.regression.logistic import Logistic

# Ordered levels get their own slopes if each then has this many rows.
_ROWS_A_FREE_SLOPE = 50
# Arrays as large as all the terms, which a step holds beside those of the step before.
_COPIES_FOR_HAZARDS = 12
_Pair = tuple[Array, Array]


class Regression(NamedTuple):
    """`predict(terms, observed terms, rows, weights)` gives outcomes, and their sums' gradient.

    The rows fix no combination of terms that has a part along `unseen`.
    """

    design: Design
    covariance: Array
    freedom: int
    unseen: Array
    is_linear: bool
    predict: Callable[[Array, Array, Rows, Array], tuple[Array, Array]]


def reported_levels(levels: tuple[str, ...]) -> range:
    """An outcome with two levels needs only its second."""
    return range(len(levels) == 2, len(levels))


def regressed(sample: Sample, design: Design, budget: Budget) -> Regression | None:
    """None if the rows are too few. Within subjects, a level's probability is linear too."""
    width, is_linear = design.width, not sample.outcome.levels or sample.groups is not None
    if width + (1 if sample.groups is None else sample.groups.max() + 1) >= sample.rows:
        return None
    require_room(width, 0, sample.rows, budget)
    linear = _Linear(sample, design, budget)
    if sample.outcome.follow_up:
        return _hazards(sample, design, linear.unseen, budget)
    return linear.fitted() if is_linear else _logistic(sample, design, linear.unseen, budget)


class _Linear:
    """Least squares on a constant and the design, within groups if the sample has them."""

    def __init__(self, sample: Sample, design: Design, budget: Budget) -> None:
        self.sample, self.design, self.budget = sample, design, budget
        self.centres: Array | None = None
        if sample.groups is not None:
            sums = np.zeros((sample.groups.max() + 1, len(self._lines(slice(1)))))
            for rows in self._runs():
                np.add.at(sums, sample.groups[rows], self._lines(rows).T)
            self.centres = sums / np.bincount(sample.groups)[:, None]
        self.squares = LeastSquares.of(lambda: map(self._part, self._runs()))
        self.unseen = self.squares.unseen[1:]

    def fitted(self) -> Regression:
        sample, (slopes, _, kept, products) = self.sample, self.squares
        freedom = sample.rows - kept.sum() - (0 if self.centres is None else len(self.centres) - 1)

        def derivatives(rows: NDArray[np.intp]) -> _Pair:
            terms, outcomes, weights = self._part(rows)
            weighted = terms if weights is None else terms * weights
            return (outcomes - slopes @ terms)[:, None] * weighted, weighted @ terms.T

        shift, moves = self._without_lag_bias()
        if sample.clusters is None:
            covariance = self._robust()
        else:
            covariance = jackknife(derivatives, products, sample.clusters, self.budget, moves)
            freedom = min(freedom, sample.clusters.max())
        is_slope = np.arange(len(covariance)) % len(products) > 0

        def predict(terms: Array, observed: Array, rows: Rows, weights: Array) -> _Pair:
            gradient = np.asarray(np.kron(np.eye(len(slopes)), (terms - observed) @ weights))
            return self._outcomes(rows) + (slopes + shift)[:, 1:] @ (terms - observed), gradient

        covariance = covariance[np.ix_(is_slope, is_slope)]
        return Regression(self.design, covariance, max(int(freedom), 1), self.unseen, True, predict)

    def _without_lag_bias(self) -> tuple[Array | float, Array | None]:
        """What that adds to the slopes, and how much of it each cluster accounts for."""
        if (bias := self.sample.lag_bias) is None or len(self.squares.slopes) > 1:
            return 0, None
        along = sum(self._part(rows)[0] @ bias.lines[:, rows].T for rows in self._runs())
        as_terms = self.squares.inverse @ along
        return as_terms @ bias.shift, (bias.shift - bias.without) @ as_terms.T

    def _robust(self) -> Array:
        """HC3, which allows for unequal variances."""
        (slopes,), (variance,), inverse = *self.squares[:2], self.squares.inverse
        sd, meat = variance**0.5 or 1, np.zeros(inverse.shape)
        for rows in self._runs():
            (terms, (outcome,), _), weights = self._part(rows), self.sample.weights_of(rows)
            pulls = terms * left_out(
                terms, weights * (outcome - slopes @ terms) / sd, weights, inverse
            )
            meat += pulls @ pulls.T
        return np.asarray(variance * inverse @ meat @ inverse)

    def _outcomes(self, rows: Rows) -> Array:
        outcome = self.sample.outcome
        if not outcome.levels:
            return np.asarray(outcome.values[rows][None])
        return np.array([outcome.values[rows] == k for k in reported_levels(outcome.levels)], float)

    def _lines(self, rows: Rows) -> Array:
        """One outcome's value is taken from all, so that a large mean costs no digits."""
        outcomes = self._outcomes(rows) - self._outcomes(slice(1))
        return np.vstack(
            [np.ones(outcomes.shape[1]), self.design.on(self.sample, rows)(None), outcomes]
        )

    def _part(self, rows: Rows) -> Part:
        lines, (groups, weights) = self._lines(rows), (self.sample.groups, self.sample.weights)
        if groups is not None and self.centres is not None:
            lines -= self.centres[groups[rows]].T
        lines[0], width = 1, 1 + self.design.width
        return lines[:width], lines[width:], weights if weights is None else weights[rows]

    def _runs(self) -> Iterator[slice]:
        return self.budget.parts(self.sample.rows, self.design.width)


def _logistic(sample: Sample, design: Design, unseen: Array, budget: Budget) -> Regression:
    outcome, width = sample.outcome, design.width
    is_ample = _ROWS_A_FREE_SLOPE * width * len(outcome.levels) <= sample.rows
    coding = Coding.of(outcome, has_order(outcome) and not is_ample)
    size = coding.own_size + len(coding.terms) * width
    require_room(size, width, sample.rows, budget)
    terms = _all_terms(sample, design, budget)
    whole = Equation(coding, outcome.values, terms, np.arange(size), sample.weights)
    solution = solve([whole], budget)
    assert solution is not None
    parameters = solution.parameters

    def derivatives(rows: NDArray[np.intp]) -> _Pair:
        return (own := whole.on(rows)).scores(parameters), own.height(parameters).information

    covariance, freedom = _covariance(solution.inverse, derivatives, sample, budget)
    features, reported = coding.of_levels(), list(reported_levels(outcome.levels))

    def predict(at: Array, observed: Array, rows: Rows, weights: Array) -> _Pair:
        shares = Categorical.proportional_to(Logistic(features, at).log_odds(parameters)).figures()
        # How each reported level's probability moves with each level's log odds.
        moves = shares[reported, None] * (np.eye(len(shares))[reported, :, None] - shares)
        moves *= weights
        slopes = (features @ (moves @ at.T)).reshape(len(reported), -1)
        return shares[reported], np.hstack([moves[:, 1:].sum(axis=2), slopes])

    return Regression(design, covariance, freedom, unseen, False, predict)


def _hazards(sample: Sample, design: Design, unseen: Array, budget: Budget) -> Regression:
    """Cox's regression. A row's outcome is the log of its hazard over that which it has."""
    assert sample.outcome.follow_up
    require_room(design.width, _COPIES_FOR_HAZARDS * design.width, sample.rows, budget)
    terms, weights = _all_terms(sample, design, budget), sample.weights_of(slice(None))
    fit = Cox.fitted(terms, sample.outcome.follow_up, weights, budget)
    slopes = fit.slopes

    def derivatives(rows: NDArray[np.intp]) -> _Pair:
        return fit.scores[:, rows], fit.roots[:, rows] @ fit.roots[:, rows].T

    def predict(at: Array, observed: Array, rows: Rows, weights: Array) -> _Pair:
        return (slopes @ (at - observed))[None], ((at - observed) @ weights)[None]

    inverse = np.asarray(np.linalg.inv(fit.information), float)
    return Regression(
        design, *_covariance(inverse, derivatives, sample, budget), unseen, True, predict
    )


def _all_terms(sample: Sample, design: Design, budget: Budget) -> Array:
    terms = np.empty((design.width, sample.rows))
    for rows in budget.parts(sample.rows, len(terms)):
        terms[:, rows] = design.on(sample, rows)(None)
    return terms


def _covariance(
    inverse: Array, derivatives: Derivatives, sample: Sample, budget: Budget
) -> tuple[Array, int]:
    """Of a likelihood's maximum, from its inverse information; and the degrees of freedom."""
    freedom = max(sample.rows - len(inverse), 1)
    if sample.clusters is None and sample.weights is None:
        return inverse, freedom
    units = np.arange(sample.rows) if sample.clusters is None else sample.clusters
    information = np.asarray(np.linalg.inv(inverse), float)
    return jackknife(derivatives, information, units, budget), min(freedom, max(units.max(), 1))
