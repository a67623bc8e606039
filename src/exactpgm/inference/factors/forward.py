"""Forward selection of curves and products, by score tests. Fits and effects differ in the fees."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.inference.factors.cases import Cases
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.factors.gains import Gains
from exactpgm.inference.factors.terms import Term, Terms

# Terms of the same variables, each of which is the start of the next.
Nest = list[Term]
MOST_CANDIDATES = 1000
_LENGTHS_IN_PRODUCTS, _MOST_REFUSALS, _ROWS_A_PART = (0, 1, 2, 4), 5, 2500


def curves_of(terms: Terms, variables: Iterable[int], longest: float = math.inf) -> Iterator[Nest]:
    for v in variables:
        yield [Term((v,), length) for length in terms.inputs[v].lengths if length <= longest]


def products_of(
    terms: Terms, variables: Sequence[int], widest: int, bent: Collection[int] = ()
) -> Iterator[Nest]:
    """Those of `bent` variables may be curved, and come first. So do the narrow, and the early."""

    def rank(pair: tuple[int, ...]) -> tuple[int, ...]:
        return -sum(v in bent for v in pair), terms.width_of(Term(pair)), variables.index(pair[1])

    for pair in sorted(combinations(variables, 2), key=rank):
        lengths = _LENGTHS_IN_PRODUCTS if any(v in bent for v in pair) else (0,)
        widths = {terms.width_of(Term(pair, n)): Term(pair, n) for n in reversed(lengths)}
        yield [widths[width] for width in sorted(widths) if width <= widest]


class Pool:
    """The candidates of as many nests as fit in `room`. Each is a run of the lines of `whole`."""

    def __init__(self, terms: Terms, nests: Iterable[Nest], room: int = MOST_CANDIDATES) -> None:
        self.candidates, self.runs, longest, end = list[Term](), list[slice](), [], 0
        for nest in filter(None, nests):
            if end + terms.width_of(nest[-1]) <= room:
                self.candidates += nest
                self.runs += (slice(end, end + terms.width_of(term)) for term in nest)
                longest.append(nest[-1])
                end = self.runs[-1].stop
        self.whole = Terms(terms.inputs, tuple(longest))
        self.widths = np.array([run.stop - run.start for run in self.runs])
        # What choosing holds for each row.
        self.numbers = end + end // 4 + 5 * terms.width

    def lines(self, cases: Cases, budget: Budget) -> Array:
        budget.require_memory(8 * cases.rows * self.numbers, "choosing a regression", MEMORY_ADVICE)
        lines = np.empty((self.whole.width - 1, cases.rows))
        for rows, design in self.whole.in_parts(cases.parents, cases.rows, _ROWS_A_PART):
            lines[:, rows] = design[1:]
        return lines


class Fees(NamedTuple):
    """In chi-square: for each slope, and for each candidate's being the best of many.

    With `cases`, a term must pay under a sandwich variance too.
    """

    slope: float
    choice: Array | float
    cases: Cases | None = None


def extended(
    terms: Terms,
    pool: Pool,
    responses: Sequence[tuple[Gains, Any]],
    fees: Fees,
    room: int,
    budget: Budget,
) -> Terms:
    """Up to a width of `room`. Each response comes with a mask of the candidates open to it."""
    refused = np.zeros(len(pool.runs), bool)
    while refused.sum() < _MOST_REFUSALS:
        budget.check()
        widths = {term.variables: terms.width_of(term) for term in terms.terms}
        added = pool.widths - [widths.get(term.variables, 0) for term in pool.candidates]
        # Once a curve is found, it pays only AIC to grow, as the best shape is then the aim.
        curved = {t.variables for t in terms.terms if t.length and not t.variables[1:]}
        grows = np.array([term.variables in curved for term in pool.candidates])
        of_slopes, choice = added * np.where(grows, 2, fees.slope), np.where(grows, 0, fees.choice)
        merits = sum((own.gains() - of_slopes * own.count).clip(0) * on for own, on in responses)
        is_open = (added > 0) & (added <= room - terms.width) & ~refused
        merits = np.where(is_open, merits - choice, 0)
        if merits[place := int(merits.argmax())] <= 0:
            break
        first = responses[0][0]
        lines, fee = first.lines_of(place), of_slopes[place] * first.count + choice[place]
        if fees.cases and robust_gain(first, lines, fees.cases.sampling.clusters) <= fee:
            refused[place] = True
            continue
        terms = terms.with_term(pool.candidates[place])
        for own, on in responses:
            if np.broadcast_to(on, len(merits))[place]:
                own.take(lines)
    return terms


def robust_gain(gains: Gains, lines: Array, clusters: NDArray[np.intp] | None) -> float:
    """A score test by rows, and a Wald test by clusters, as their number would cap a score test."""
    axes, total = gains.new_axes(lines), 0.0
    for residuals in gains.residuals:
        along, scores = axes @ residuals, [axes * residuals]
        if clusters is not None and clusters.max() > 2 * len(axes) > 0:
            left = axes * (residuals - along @ axes)
            scores.append(np.array([np.bincount(clusters, own) for own in left]))
        total += min(along @ np.linalg.pinv(own @ own.T, hermitian=True) @ along for own in scores)
    return total
