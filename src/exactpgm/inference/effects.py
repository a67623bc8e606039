"""The average effect of one variable on another, by regression on an adjustment set.

The fitted regression is averaged over the rows with the cause set to each value (the g-formula).
Its form is the one with the best BIC.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column, Covariance, Data, Table
from exactpgm.errors import InputError
from exactpgm.inference.factors.choice import AMPLE_ROWS_A_CELL
from exactpgm.inference.factors.equations import Coding, Equation, has_order, solve
from exactpgm.inference.factors.factor import Array, Categorical, groups, levels_of
from exactpgm.inference.factors.gaussian import Moments
from exactpgm.inference.imputation import pooled_error

# A design for any values of the cause, with the other variables as they are.
_Form = Callable[[NDArray[Any]], Array]
_MOST_TERMS, _ROWS_A_TERM = 300, 10
# The slope is taken over this share of the cause's spread.
_NUDGE = 1e-4


class Contrast(NamedTuple):
    """The cause's two levels, and the outcome's level whose probability changes, if any."""

    start: str | None
    end: str | None
    outcome: str | None


class Estimates(NamedTuple):
    """One for each contrast, with standard errors and their degrees of freedom."""

    values: Array
    errors: Array
    freedom: float | Array

    def margins(self) -> Array:
        """Half the widths of the 95% intervals."""
        from scipy.special import stdtrit

        return np.asarray(stdtrit(self.freedom, 0.975) * self.errors)


def contrasts(data: Data, cause: int, outcome: int) -> list[Contrast]:
    """An outcome with two levels needs only its second."""
    settings, levels = levels_of(data, cause), levels_of(data, outcome)
    changes: Sequence[tuple[str | None, str | None]] = [(settings[0], end) for end in settings[1:]]
    outcomes: Sequence[str | None] = levels[len(levels) == 2 :] or [None]
    return [
        Contrast(*change, level) for change, level in product(changes or [(None, None)], outcomes)
    ]


def estimate(
    tables: Sequence[Data], cause: int, outcome: int, adjusted: Sequence[int], budget: Budget
) -> Estimates:
    """From one table, or pooled over several completions of one. These variables have no gaps."""
    each = [
        _from_table(table, cause, outcome, adjusted, budget)
        if isinstance(table, Table)
        else _from_covariance(table, cause, outcome, adjusted)
        for table in tables
    ]
    found = [own for own in each if own is not None]
    if len(found) < len(each):
        names = tables[0].names
        others = ", ".join(repr(names[v]) for v in adjusted)
        raise InputError(
            f"the data cannot give this effect: there are too few rows, or {names[cause]!r} does "
            "not vary" + (f" apart from {others}" if adjusted else " in them")
        )
    if len(found) == 1:
        return found[0]
    values, errors, freedom = (np.array(part) for part in zip(*found, strict=True))
    pooled = pooled_error(values, errors)
    from_gaps = 1 - (errors**2).mean(axis=0) / np.maximum(pooled**2, np.finfo(float).tiny)
    freedom = 1 / (1 / freedom.min() + from_gaps**2 / (len(found) - 1))
    return Estimates(values.mean(axis=0), pooled, freedom)


def _from_covariance(
    data: Covariance, cause: int, outcome: int, adjusted: Sequence[int]
) -> Estimates | None:
    freedom = data.rows - len(adjusted) - 2
    if (root := Moments.of(data, [*adjusted, cause, outcome]).root()) is None:
        return None
    slope, error = root[-1, -2:] / root[-2, -2]
    return Estimates(np.array([slope]), np.array([error / math.sqrt(freedom)]), freedom)


def _from_table(
    table: Table, cause: int, outcome: int, adjusted: Sequence[int], budget: Budget
) -> Estimates | None:
    x, y = table.columns[cause], table.columns[outcome]
    if x.levels:
        first, *rest = (np.full(table.rows, code) for code in range(len(x.levels)))
        changes, unit = [(first, other) for other in rest], 1.0
    else:
        unit = _NUDGE * (x.values.std() or 1.0)
        changes = [(x.values - unit / 2, x.values + unit / 2)]
    fits = []
    for form in _forms(x, [table.columns[v] for v in adjusted], y):
        budget.check()
        design = form(x.values)
        if len(design) + 1 < table.rows and _is_estimable(design, form, changes):
            fits += [(fit, form) for fit in _regressions(y, design, budget)]
    if not fits:
        return None
    best, form = max(fits, key=lambda pair: pair[0].bic)
    values, variances = [], []
    for before, after in changes:
        (old, old_gradient), (new, new_gradient) = (
            best.predict(form(before)),
            best.predict(form(after)),
        )
        gains, gradient = (new - old) / unit, (new_gradient - old_gradient) / unit
        values.append(gains.mean(axis=1))
        of_fit = (gradient @ best.covariance * gradient).sum(axis=1)
        variances.append(of_fit + gains.var(axis=1) / table.rows)
    return Estimates(np.concatenate(values), np.sqrt(abs(np.concatenate(variances))), best.freedom)


def _forms(x: Column, others: Sequence[Column], y: Column) -> Iterator[_Form]:
    """Additive; with squares; with the cause's interactions; and a full table of the categories."""
    rows, coding = len(x.values), Coding.of(x)

    def stack(parts: Sequence[Array]) -> Array:
        return np.vstack([np.empty((0, rows)), *parts])

    def crossed(left: Array, right: Array) -> Array:
        return np.asarray((left[:, None] * right).reshape(-1, rows))

    def is_small(terms: int) -> bool:
        return terms * max(1, len(y.levels) - 1) <= min(_MOST_TERMS, rows / _ROWS_A_TERM)

    def with_cause(fixed: Array, modifiers: Array) -> _Form:
        modifiers = np.vstack([np.ones(rows), modifiers])
        return lambda values: np.vstack([crossed(coding.features(values), modifiers), fixed])

    plain, none = stack([Coding.of(c).features(c.values) for c in others]), stack([])
    measures = stack([Coding.of(c).features(c.values) for c in others if not c.levels])
    categories = [c for c in others if c.levels]
    cells, width = groups([c.values for c in categories], rows), len(coding.terms)
    if categories and is_small(len(cells) * (width + 1) + len(measures)):
        indicators = np.zeros((len(cells), rows))
        for place, (_, members) in enumerate(cells):
            indicators[place, members] = 1
        yield with_cause(stack([indicators[1:], measures]), indicators[1:])
        sizes = [len(own) for _, own in groups([c.values for c in (x, *categories)], rows)]
        is_table = x.levels and y.levels and not len(measures)
        is_full = len(sizes) == len(cells) * (width + 1)
        if is_table and is_full and AMPLE_ROWS_A_CELL * len(sizes) * len(y.levels) <= rows:
            return
    yield with_cause(plain, none)
    if any(map(has_order, others)):
        yield with_cause(stack([Coding.of(c, True).features(c.values) for c in others]), none)
    if len(measures) and is_small(len(plain) + len(measures) + width):
        yield with_cause(stack([plain, measures**2]), none)
    if len(plain) and is_small((len(plain) + 1) * (width + 1)):
        yield with_cause(plain, plain)


def _is_estimable(
    design: Array, form: _Form, changes: Sequence[tuple[NDArray[Any], NDArray[Any]]]
) -> bool:
    """Whether the rows fix each contrast, which they do not where the cause never varies."""
    centred = design - design.mean(axis=1, keepdims=True)
    sizes, directions = np.linalg.eigh(centred @ centred.T)
    unseen = directions[:, sizes <= 1e-11 * max(sizes[-1], 1)]
    wanted = ((form(after) - form(before)).mean(axis=1) for before, after in changes)
    return not unseen.size or all(abs(c @ unseen).max() < 1e-6 * abs(c).max() for c in wanted)


class _Regression(NamedTuple):
    """`predict` gives a design's outcomes in each row, and the gradient of their means."""

    bic: float
    covariance: Array
    freedom: int
    predict: Callable[[Array], tuple[Array, Array]]


def _regressions(y: Column, design: Array, budget: Budget) -> Iterator[_Regression]:
    if not y.levels:
        yield _linear(y.values, design)
        return
    yield _categorical(Coding.of(y, ordered=True), y, design, budget)
    if has_order(y) and len(design) * len(y.levels) <= _MOST_TERMS:
        yield _categorical(Coding.of(y), y, design, budget)


def _linear(y: Array, design: Array) -> _Regression:
    """Least squares, with errors that allow for unequal variances (HC3)."""
    rows, centred = len(y), design - design.mean(axis=1, keepdims=True)
    weights = np.linalg.pinv(centred @ centred.T, rtol=1e-11, hermitian=True) @ centred
    slopes = weights @ (y - y.mean())
    squares = (y - y.mean() - slopes @ centred) ** 2
    room = 1 - 1 / rows - (weights * centred).sum(axis=0)
    freedom = round(room.sum())
    # A row that is fitted exactly says nothing of its own variance.
    variances = np.where(
        room > 1e-8, squares / np.maximum(room, 1e-8) ** 2, squares.sum() / freedom
    )
    unexplained = max(squares.mean(), 1e-20 * y.var(), np.finfo(float).tiny)
    bic = -(rows * math.log(unexplained) + len(design) * math.log(rows)) / 2
    covariance = (weights * variances) @ weights.T
    return _Regression(
        bic, covariance, freedom, lambda at: (slopes[None] @ at, at.mean(axis=1)[None])
    )


def _categorical(coding: Coding, y: Column, design: Array, budget: Budget) -> _Regression:
    rows, size = len(y.values), coding.own_size + len(coding.terms) * len(design)
    equation = Equation(coding, y.values, design, np.arange(size))
    solution = solve([equation], budget)
    assert solution is not None
    reported = np.arange(len(y.levels) == 2, len(y.levels))

    def predict(at: Array) -> tuple[Array, Array]:
        moved = equation._replace(design=at)
        fitted = moved.distribution(solution.parameters)
        assert isinstance(fitted, Categorical)
        shares = np.exp(fitted.logs)
        certain = (np.eye(len(shares))[:, [level]] * shares[level] for level in reported)
        own = np.array([moved.statistics(weights).mean(axis=1) for weights in certain])
        return shares[reported], own - shares[reported] @ moved.statistics(shares).T / rows

    log_likelihood = equation.distribution(solution.parameters).log_density(y.values).sum()
    bic = float(log_likelihood - size * math.log(rows) / 2)
    return _Regression(bic, solution.inverse, max(1, rows - size), predict)
