"""The outcome's regression on a design, with errors that suit the rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.inference.effects.sample import Sample
from exactpgm.inference.effects.survival import Cox
from exactpgm.inference.effects.terms import Design, Rows
from exactpgm.inference.factors.equations import Coding, Equation, has_order, require_room, solve
from exactpgm.inference.factors.factor import Array, Categorical
from exactpgm.inference.sandwich import Derivatives, jackknife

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
    width, is_linear = design.width(), not sample.outcome.levels or sample.groups is not None
    if width + (1 if sample.groups is None else sample.groups.max() + 1) >= sample.rows:
        return None
    require_room(width, 0, sample.rows, budget)
    squares = _LeastSquares(sample, design, budget)
    if sample.outcome.follow_up:
        return _hazards(sample, design, squares.unseen, budget)
    return squares.fitted() if is_linear else _logistic(sample, design, squares.unseen, budget)


class _LeastSquares:
    def __init__(self, sample: Sample, design: Design, budget: Budget) -> None:
        self.sample, self.design, self.budget, self.width = sample, design, budget, design.width()
        is_pooled, outcome = sample.groups is None, sample.outcome
        self.groups = np.broadcast_to(0, sample.rows) if sample.groups is None else sample.groups
        self.sizes = np.array([sample.rows]) if is_pooled else np.bincount(self.groups)
        self.count = len(reported_levels(outcome.levels)) or 1
        self.centres = np.zeros((len(self.sizes), self.width + self.count))
        sums = np.zeros_like(self.centres)
        for rows, lines in self._parts():
            if is_pooled:
                sums += lines @ sample.weights_of(rows)
            else:
                np.add.at(sums, self.groups[rows], lines.T)
        self.centres = sums / self.sizes[:, None]
        products = sum(
            self._weighted(own[: self.width], rows) @ own.T for rows, own in self._parts()
        )
        self.products, self.along = np.split(products, [self.width], axis=1)
        sizes, directions = np.linalg.eigh(self.products)
        is_seen = sizes > 1e-11 * max(sizes[-1], 1)
        self.unseen = directions[:, ~is_seen]
        self.inverse = directions[:, is_seen] / sizes[is_seen] @ directions[:, is_seen].T

    def fitted(self) -> Regression:
        slopes, clusters = (self.inverse @ self.along).T, self.sample.clusters
        freedom = self.sample.rows - len(self.sizes) - self.width + self.unseen.shape[1]

        def derivatives(rows: NDArray[np.intp]) -> tuple[Array, Array]:
            terms, outcomes = np.split(self._lines(rows), [self.width])
            residuals, terms = outcomes - slopes @ terms, np.vstack([terms, np.ones(len(rows))])
            weighted = self._weighted(terms, rows)
            return residuals[:, None] * weighted, weighted @ terms.T

        shift, moves = self._without_lag_bias()
        if clusters is None:
            covariance = self._robust(slopes, freedom)
        else:
            # Leaving a cluster out moves the intercept too, which is the last term.
            information = np.pad(self.products, (0, 1))
            information[-1, -1] = self.sample.rows
            covariance = jackknife(derivatives, information, clusters, self.budget, moves)
            kept = np.arange(len(covariance)) % len(information) < self.width
            covariance = covariance[np.ix_(kept, kept)]
            freedom = min(freedom, int(clusters.max()))

        def predict(terms: Array, observed: Array, rows: Rows, weights: Array) -> _Pair:
            gradient = np.kron(np.eye(self.count), (terms - observed) @ weights)
            return self._outcomes(rows) + (slopes + shift) @ (terms - observed), np.asarray(
                gradient
            )

        return Regression(self.design, covariance, max(freedom, 1), self.unseen, True, predict)

    def _without_lag_bias(self) -> tuple[Array, Array | None]:
        """What that adds to the slopes, and how much of it each cluster accounts for."""
        if (bias := self.sample.lag_bias) is None or self.count > 1:
            return np.zeros(self.width), None
        along = sum(own[: self.width] @ bias.lines[:, rows].T for rows, own in self._parts())
        as_terms = self.inverse @ along
        moves = (bias.shift - bias.without) @ as_terms.T
        return as_terms @ bias.shift, np.pad(moves, [(0, 0), (0, 1)])

    def _robust(self, slopes: Array, freedom: int) -> Array:
        """HC3, which allows for unequal variances."""
        covariance, exact = np.zeros((2, self.width, self.width))
        total = 0.0
        for rows, lines in self._parts():
            terms, residuals = lines[: self.width], lines[-1] - slopes[0] @ lines[: self.width]
            pulls = self.inverse @ self._weighted(terms, rows)
            room = 1 - self.sample.weights_of(rows) / self.sample.rows - (pulls * terms).sum(axis=0)
            # A row that is fitted exactly says nothing of its own variance.
            is_exact = room < 1e-8
            exact += pulls[:, is_exact] @ pulls[:, is_exact].T
            pulls *= residuals / np.where(is_exact, np.inf, room)
            covariance += pulls @ pulls.T
            total += residuals @ residuals
        return np.asarray(covariance + exact * total / max(freedom, 1))

    def _weighted(self, lines: Array, rows: Rows) -> Array:
        return lines if self.sample.weights is None else lines * self.sample.weights[rows]

    def _outcomes(self, rows: Rows) -> Array:
        outcome = self.sample.outcome
        if not outcome.levels:
            return np.asarray(outcome.values[rows][None])
        return np.array([outcome.values[rows] == k for k in reported_levels(outcome.levels)], float)

    def _lines(self, rows: Rows) -> Array:
        """The terms and then the outcomes, less their means."""
        lines = np.vstack([self.design.on(rows)(None), self._outcomes(rows)])
        lines -= self.centres.T if len(self.sizes) == 1 else self.centres[self.groups[rows]].T
        return lines

    def _parts(self) -> Iterator[tuple[slice, Array]]:
        parts = self.budget.parts(self.sample.rows, self.width)
        return ((rows, self._lines(rows)) for rows in parts)


def _logistic(sample: Sample, design: Design, unseen: Array, budget: Budget) -> Regression:
    outcome, width = sample.outcome, design.width()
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
    equation, reported = whole._replace(design=np.empty(0)), list(reported_levels(outcome.levels))

    def predict(at: Array, observed: Array, rows: Rows, weights: Array) -> _Pair:
        fitted = equation._replace(design=at).distribution(parameters)
        assert isinstance(fitted, Categorical)
        shares = np.exp(fitted.logs)
        # How each reported level's probability moves with each level's log odds.
        moves = shares[reported, None] * (np.eye(len(shares))[reported, :, None] - shares)
        moves *= weights
        slopes = (coding.of_levels() @ (moves @ at.T)).reshape(len(reported), -1)
        return shares[reported], np.hstack([moves[:, 1:].sum(axis=2), slopes])

    return Regression(design, covariance, freedom, unseen, False, predict)


def _hazards(sample: Sample, design: Design, unseen: Array, budget: Budget) -> Regression:
    """Cox's regression. A row's outcome is the log of its hazard over that which it has."""
    assert sample.outcome.follow_up
    require_room(design.width(), _COPIES_FOR_HAZARDS * design.width(), sample.rows, budget)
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
    terms = np.empty((design.width(), sample.rows))
    for rows in budget.parts(sample.rows, len(terms)):
        terms[:, rows] = design.on(rows)(None)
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
