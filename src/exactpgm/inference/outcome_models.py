"""Regressions of an outcome on a cause and an adjustment set, in forms from plain to rich."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column
from exactpgm.inference.factors.choice import AMPLE_ROWS_A_CELL
from exactpgm.inference.factors.equations import Coding, Equation, has_order, solve
from exactpgm.inference.factors.factor import Array, Categorical, groups

Terms = Literal["additive", "steps", "squares", "interactions", "table"]
_MOST_PARAMETERS, _ROWS_A_PARAMETER = 200, 10
# A slope is taken over this share of the cause's spread.
_NUDGE = 1e-4


class Form(NamedTuple):
    """`steps` is additive, with ordered categories as numbers."""

    terms: Terms
    is_outcome_ordered: bool = True


class Regression(NamedTuple):
    """`predict` gives a design's outcomes in each row, and the gradient of their means."""

    form: Form
    bic: float
    covariance: Array
    freedom: int
    predict: Callable[[Array], tuple[Array, Array]]


class OutcomeModels:
    """The columns have no gaps."""

    def __init__(self, x: Column, y: Column, others: Sequence[Column], budget: Budget) -> None:
        self.x, self.y, self.others, self.budget = x, y, others, budget
        self.rows, self.coding = len(x.values), Coding.of(x)
        self.measures = self._features([c for c in others if not c.levels])
        self.categories = [c.values for c in others if c.levels]
        # The cause's values before a change and after each change, and the size of a change.
        self.before: NDArray[Any] = np.zeros(self.rows, np.int64)
        self.after: list[NDArray[Any]] = [self.before + code for code in range(1, len(x.levels))]
        self.unit = 1.0 if x.levels else _NUDGE * self.coding.spread
        if not x.levels:
            self.before, self.after = x.values - self.unit / 2, [x.values + self.unit / 2]

    def best(self) -> Regression | None:
        """By BIC, or None if the rows fix the effect in no form."""
        fits = [fit for terms in self._worth_trying() if (fit := self.fitted(Form(terms)))]
        best = max(fits, key=lambda fit: fit.bic, default=None)
        if (
            best
            and has_order(self.y)
            and len(best.covariance) * len(self.y.levels) <= _MOST_PARAMETERS
        ):
            free = self.fitted(Form(best.form.terms, is_outcome_ordered=False))
            return free if free and free.bic > best.bic else best
        return best

    def fitted(self, form: Form) -> Regression | None:
        self.budget.check()
        design = self.design(form.terms, self.x.values)
        if len(design) + 1 >= self.rows or not self._is_estimable(form.terms, design):
            return None
        return self._categorical(form, design) if self.y.levels else self._linear(form, design)

    def design(self, terms: Terms, causes: NDArray[Any]) -> Array:
        """For these values of the cause, with the other variables as they are."""
        own, plain = self.coding.features(causes), self._features(self.others, terms == "steps")
        if terms == "squares":
            return np.vstack([own, plain, self.measures**2])
        if terms == "interactions":
            return np.vstack([own, plain, *(own[:, None] * plain)])
        if terms == "table":
            cells = self._cells == np.arange(1, self._cells.max() + 1)[:, None]
            return np.vstack([own, cells, self.measures, *(own[:, None] * cells)])
        return np.vstack([own, plain])

    @cached_property
    def _cells(self) -> NDArray[np.int64]:
        cells = np.empty(self.rows, np.int64)
        for number, (_, members) in enumerate(groups(self.categories, self.rows)):
            cells[members] = number
        return cells

    def _features(self, columns: Sequence[Column], ordered: bool = False) -> Array:
        each = (Coding.of(column, ordered).features(column.values) for column in columns)
        return np.vstack([np.empty((0, self.rows)), *each])

    def _worth_trying(self) -> Iterator[Terms]:
        width, cells = len(self.coding.terms) + 1, int(self._cells.max()) + 1
        plain = sum(len(Coding.of(column).terms) for column in self.others)
        most = min(_MOST_PARAMETERS, self.rows / _ROWS_A_PARAMETER) / len(
            Coding.of(self.y, True).terms
        )
        if self.categories and cells * width + len(self.measures) <= most:
            yield "table"
            if self._is_ample_table(cells * width):
                return
        yield "additive"
        if any(map(has_order, self.others)):
            yield "steps"
        if len(self.measures) and plain + len(self.measures) + width <= most:
            yield "squares"
        if plain and (plain + 1) * width <= most:
            yield "interactions"

    def _is_ample_table(self, cells: int) -> bool:
        return (
            all(column.levels for column in (self.x, self.y, *self.others))
            and len(groups([self.x.values, self._cells], self.rows)) == cells
            and AMPLE_ROWS_A_CELL * cells * len(self.y.levels) <= self.rows
        )

    def _is_estimable(self, terms: Terms, design: Array) -> bool:
        """Whether the rows fix each change, which they do not where the cause never varies."""
        centred = design - design.mean(axis=1, keepdims=True)
        sizes, directions = np.linalg.eigh(centred @ centred.T)
        unseen = directions[:, sizes <= 1e-11 * max(sizes[-1], 1)]
        wanted = (
            (self.design(terms, after) - self.design(terms, self.before)).mean(axis=1)
            for after in self.after
        )
        return not unseen.size or all(abs(c @ unseen).max() < 1e-6 * abs(c).max() for c in wanted)

    def _linear(self, form: Form, design: Array) -> Regression:
        """Least squares, with errors that allow for unequal variances (HC3)."""
        rows, y = self.rows, self.y.values - self.y.values.mean()
        centred = design - design.mean(axis=1, keepdims=True)
        weights = np.linalg.pinv(centred @ centred.T, rtol=1e-11, hermitian=True) @ centred
        slopes = weights @ y
        squares = (y - slopes @ centred) ** 2
        room = 1 - 1 / rows - (weights * centred).sum(axis=0)
        freedom = round(room.sum())
        # A row that is fitted exactly says nothing of its own variance.
        variances = np.where(
            room > 1e-8, squares / np.maximum(room, 1e-8) ** 2, squares.sum() / freedom
        )
        unexplained = max(squares.mean(), 1e-20 * y.var(), np.finfo(float).tiny)
        bic = -(rows * math.log(unexplained) + len(design) * math.log(rows)) / 2

        def predict(at: Array) -> tuple[Array, Array]:
            return slopes[None] @ at, at.mean(axis=1)[None]

        return Regression(form, bic, (weights * variances) @ weights.T, freedom, predict)

    def _categorical(self, form: Form, design: Array) -> Regression:
        rows, y, coding = self.rows, self.y, Coding.of(self.y, form.is_outcome_ordered)
        size = coding.own_size + len(coding.terms) * len(design)
        equation = Equation(coding, y.values, design, np.arange(size))
        solution = solve([equation], self.budget)
        assert solution is not None
        reported = np.arange(len(y.levels) == 2, len(y.levels))

        def predict(at: Array) -> tuple[Array, Array]:
            fitted = equation._replace(design=at).distribution(solution.parameters)
            assert isinstance(fitted, Categorical)
            shares = np.exp(fitted.logs)
            # How each reported level's probability moves with each level's log odds.
            moves = shares[reported, None] * (np.eye(len(shares))[reported, :, None] - shares)
            slopes = (coding.of_levels() @ (moves @ at.T)).reshape(len(reported), -1)
            return shares[reported], np.hstack([moves[:, 1:].sum(axis=2), slopes]) / rows

        log_likelihood = equation.distribution(solution.parameters).log_density(y.values).sum()
        bic = float(log_likelihood - size * math.log(rows) / 2)
        return Regression(form, bic, solution.inverse, max(1, rows - size), predict)
