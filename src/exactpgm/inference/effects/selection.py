"""Which terms the outcome's regression has: every covariate's line, and the rest by evidence.

A curve or a product is taken if it helps to explain the outcome or the cause (double selection).
What is then left out has little to do with either, so the product of the two, which is the bias,
is smaller still. Terms of the propensity score are tried last, which makes the estimate consistent
if either regression is right.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.profiles import FEW_VALUES
from exactpgm.data.table import Column, Sampling
from exactpgm.inference.effects.design import Design
from exactpgm.inference.effects.sample import CAUSE, Sample
from exactpgm.inference.factors.cases import Cases
from exactpgm.inference.factors.equations import Coding
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.factors.forward import Fees, Pool, curves_of, extended, products_of
from exactpgm.inference.factors.gains import Gains
from exactpgm.inference.factors.levels import fit_levels
from exactpgm.inference.factors.stepwise import gains_of
from exactpgm.inference.factors.terms import Input, Term, Terms

# These bound the time and memory of choosing, at about a second and 100 MB.
_MOST_TERMS, _MOST_NUMBERS, _MOST_ROWS = 300, 10_000_000, 30_000
_WIDEST_PRODUCT, _MOST_LEVELS = 12, 10
# So many variables' curves take half of the pool, and leave the rest to products.
_MOST_CURVED, _MOST_PAIRED = 32, 150
_ROWS_A_TERM = 5
# A chance below this share of its level's frequency would give one row the weight of 25.
_LEAST_CHANCE = 0.04
# A row's chance of a level counts as none if it is this share of the level's frequency.
_NO_CHANCE = 0.1
# Times BIC. Such a term, if taken by chance, can move the estimate by four standard errors.
_FEE_TO_BALANCE = 2


class Selection(NamedTuple):
    """In `straight`, the cause has no curve. `lopsided` rows could hardly have had some level."""

    design: Design
    straight: Design
    lopsided: float = 0


def most_terms(outcome: Column) -> int:
    """What the rows can support. For levels, only those outside the commonest one count twice."""
    rows = len(outcome.values)
    if outcome.levels:
        rows = min(rows, 2 * (rows - int(np.bincount(outcome.values + 1).max())))
    return min(_MOST_TERMS, rows // _ROWS_A_TERM)


def selected(sample: Sample, budget: Budget) -> Selection:
    terms, room = _lines(sample), most_terms(sample.outcome) + 1
    pool = _pool(sample, terms)
    if not pool.runs or room <= terms.width:
        return Selection(Design(terms), Design(terms))
    rows = sample.some_rows(min(_MOST_ROWS, _MOST_NUMBERS // pool.numbers))
    groups = None if sample.groups is None else np.unique(sample.groups[rows], False, True)[1]
    none = np.zeros(len(rows), bool)
    cases = Cases(sample.cause.values[rows], sample.values_on(rows), Sampling(), none)
    lines = _within(groups, pool.lines(cases, budget))

    def response(column: Column, on: Terms) -> Gains:
        """Two levels are fitted by one weighted step from a logistic regression."""
        own, coding = cases._replace(outcome=column.values[rows]), Coding.of(column, ordered=True)
        if len(column.levels) == 2 and groups is None:
            return gains_of(fit_levels(coding, on, own, budget), lines, pool.runs, own)
        values = _within(groups, coding.features(own.outcome))
        spent = 0 if groups is None else groups.max() + 1
        gains = Gains(lines, pool.runs, np.ones(len(rows)), values, spent)
        gains.take(_within(groups, on.on(own.parents, own.rows)))
        return gains

    has_cause = np.array([CAUSE in term.variables for term in pool.candidates])
    responses = [(outcome := response(sample.outcome, terms), True | has_cause)]
    # A short panel's correction is for lines, so there only the outcome may ask for more.
    is_corrected = sample.lag_bias is not None and groups is not None
    if sample.covariates and len(sample.cause.levels) <= _MOST_LEVELS and not is_corrected:
        responses.append((response(sample.cause, Design(terms).fixed), ~has_cause))
    # A slope pays 2, as under AIC, and a choice pays by how many there are of its kind.
    kinds = 2 * has_cause + [term.length > 0 for term in pool.candidates]
    fees = Fees(2, 2 + 2 * np.log(np.bincount(kinds)[kinds] + 4))
    design = Design(extended(terms, pool, responses, fees, room, budget))
    if not sample.cause.levels:
        own = (t._replace(length=0) if CAUSE in t.variables else t for t in design.terms.terms)
        return Selection(design, Design(Terms(terms.inputs, tuple(own))))
    if len(responses) == 1 or groups is not None:
        return Selection(design, design)
    return _balanced(design, sample.cause, cases, outcome, budget)


def _lines(sample: Sample) -> Terms:
    """The cause, the subgroups and what has no name enter in their own units, or level by level."""
    inputs, joint = {CAUSE: Input(sample.cause, by_level=True)}, []
    for v, own in enumerate(sample.covariates, 1):
        is_literal = own is sample.subgroups or not own.name
        inputs[v] = Input(own, by_level=True) if is_literal else Input(own).drawn_in
        joint += [Term((CAUSE, v))] * (own is sample.subgroups)
    return Terms(inputs, (*Terms.lines(inputs).terms, *joint))


def _pool(sample: Sample, terms: Terms) -> Pool:
    """The covariates come in the order of their importance, so the last are the first to go."""
    named = [v for v, own in terms.inputs.items() if own.column.name]
    has_few = len(np.unique(sample.cause.values[:: 1 + sample.rows // _MOST_ROWS])) <= FEW_VALUES
    products = list(filter(None, products_of(terms, named[:_MOST_PAIRED], _WIDEST_PRODUCT)))
    nests = [*curves_of(terms, named[has_few:_MOST_CURVED]), *products]
    return Pool(terms, sorted(nests, key=lambda own: not own or CAUSE not in own[0].variables))


def _within(groups: NDArray[np.intp] | None, lines: Array) -> Array:
    """Less each subject's means, if rows are compared within subjects."""
    if groups is not None:
        sizes = np.bincount(groups)
        for line in lines:
            line -= (np.bincount(groups, line) / sizes)[groups]
    return lines


def _balanced(
    design: Design, cause: Column, cases: Cases, outcome: Gains, budget: Budget
) -> Selection:
    """With the propensity score and its inverse as terms, where they add to the fit."""
    if design.fixed.width * len(cause.levels) > 2 * _MOST_TERMS:
        return Selection(design, design)
    propensity = fit_levels(Coding.of(cause), design.fixed, cases, budget)
    lines = design.fixed.on(cases.parents, cases.rows)[1:]
    shares = np.bincount(cases.outcome, minlength=len(cause.levels))[:, None] / cases.rows
    lopsided = float((propensity.given(lines).figures() < _NO_CHANCE * shares).any(axis=0).mean())

    def score(fixed: Array, causes: NDArray[Any]) -> Array:
        return propensity.given(fixed).figures()[1:]

    def inverse(fixed: Array, causes: NDArray[Any]) -> Array:
        chances = np.maximum(propensity.given(fixed).figures(), _LEAST_CHANCE * shares + 1e-9)
        weights = (causes == np.arange(len(shares))[:, None]) / chances
        return np.asarray(weights[1:] - weights[0])

    taken = []
    for make in score, inverse:
        made = make(lines, cases.outcome)
        if (
            outcome.gain_of(made)
            > _FEE_TO_BALANCE * math.log(cases.rows) * len(made) * outcome.count
        ):
            outcome.take(made)
            taken.append(make)

    def balancing(fixed: Array, causes: NDArray[Any]) -> Array:
        return np.vstack([make(fixed, causes) for make in taken])

    if taken:
        design = Design(design.terms, balancing, len(taken) * (len(shares) - 1))
    return Selection(design, design, lopsided)
