"""Which logarithms, curves and products a family has: forward selection by score tests.

A term must pay its BIC, and something for being the best of many. It must do so under a sandwich
variance too, or unequal variances, clusters and single far rows would pass for curves.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Protocol, TypeVar

import numpy as np

from exactpgm.budget import Budget
from exactpgm.inference.factors.cases import Cases
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.factors.forward import (
    MOST_CANDIDATES,
    Fees,
    Nest,
    Pool,
    curves_of,
    extended,
    products_of,
    robust_gain,
)
from exactpgm.inference.factors.gains import Gains
from exactpgm.inference.factors.terms import Terms

# These bound the time and memory of choosing, at about half a second and 50 MB.
MOST_ROWS, _MOST_NUMBERS, _WIDEST_PRODUCT, _MOST_ADDED = 10_000, 4_000_000, 30, 100
_ROUNDS, _ROWS_A_TERM, _LONGEST_CURVE = 3, 8, 12
# Twice the log-likelihood by which a logarithm must lead. A true line then loses under 1% of times.
_LEAD_OF_A_LOGARITHM = 6


class Regressed(Protocol):
    @property
    def terms(self) -> Terms: ...
    @property
    def log_likelihood(self) -> float: ...
    @property
    def is_least_squares(self) -> bool: ...

    def working(self, cases: Cases, design: Array) -> tuple[Array, Array]:
        """The roots of the weights, and the residuals, of a step of iterated least squares."""


R = TypeVar("R", bound=Regressed)


def selected(
    fit: Callable[[Terms], R], start: R, cases: Cases, budget: Budget, added: int = _MOST_ADDED
) -> R:
    """The lines, of which some may turn into logarithms, and up to so many `added` terms."""
    best = _with_logarithms(fit, start, cases, budget)
    room = start.terms.width + min(added, _MOST_ADDED)
    every = list(best.terms.inputs)

    def nests(bent: Collection[int]) -> list[Nest]:
        terms = best.terms
        return [
            *curves_of(terms, every, _LONGEST_CURVE),
            *products_of(terms, every, _WIDEST_PRODUCT, bent),
        ]

    best = refined(fit, best, nests(()), room, cases, budget)
    # Curves are multiplied only where something is bent already, so a straight family costs little.
    bent = {v for t in best.terms.terms if t.length or t.variables[1:] for v in t.variables}
    return refined(fit, best, nests(bent), room, cases, budget) if bent else best


def refined(
    fit: Callable[[Terms], R],
    best: R,
    nests: Sequence[Nest],
    room: int,
    cases: Cases,
    budget: Budget,
) -> R:
    """A few rounds of choosing terms and refitting, up to a width of `room`."""
    room = min(room, cases.rows // _ROWS_A_TERM)
    pool = Pool(best.terms, nests, min(_MOST_NUMBERS // cases.rows, MOST_CANDIDATES))
    if not pool.runs or room <= best.terms.width:
        return best
    lines = pool.lines(cases, budget)
    fees = Fees(math.log(cases.rows), 2 * math.log(2 * len(pool.whole.terms)), cases)
    for _ in range(_ROUNDS):
        responses = [(gains_of(best, lines, pool.runs, cases), True)]
        terms = extended(best.terms, pool, responses, fees, room, budget)
        if terms is best.terms or (tried := fit(terms)).log_likelihood <= best.log_likelihood:
            break
        best = tried
        if best.is_least_squares:  # The gains were exact, so another round would find nothing.
            break
    return best


def _with_logarithms(fit: Callable[[Terms], R], best: R, cases: Cases, budget: Budget) -> R:
    """A logarithm can beat the line only if it adds to it, which is cheaper to see."""
    logged = {v: own.logged for v, own in best.terms.inputs.items() if own.logged}
    if not logged or cases.rows < _ROWS_A_TERM * best.terms.width:
        return best
    values = np.vstack([own.terms(cases.parents[v]) for v, own in logged.items()])
    gains = gains_of(best, values, [slice(at, at + 1) for at in range(len(logged))], cases)
    for gain, v, line in sorted(zip(-gains.gains(), logged, values, strict=True)):
        if (
            -gain < _LEAD_OF_A_LOGARITHM
            or robust_gain(gains, line[None], cases.sampling.clusters) < 1
        ):
            continue
        budget.check()
        tried = fit(Terms({**best.terms.inputs, v: logged[v]}, best.terms.terms))
        if 2 * (tried.log_likelihood - best.log_likelihood) > _LEAD_OF_A_LOGARITHM:
            best = tried
    return best


def gains_of(fitted: Regressed, values: Array, runs: Sequence[slice], cases: Cases) -> Gains:
    design = fitted.terms.on(cases.parents, cases.rows)
    gains = Gains(values, runs, *fitted.working(cases, design))
    gains.take(design)
    return gains
