"""A table's encoding given its hidden factors. They act on every column, as nuisance terms do."""

from dataclasses import replace

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import mapped
from exactpgm.errors import InputError, LimitReached
from exactpgm.prepare.forms import Columns, Form, straight_encoding
from exactpgm.prepare.hidden_factors.search import (
    FEWEST_CHILDREN,
    FactorSearch,
    Found,
    margin,
    most_factors,
)
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.posterior.curves import Curves, Lines
from exactpgm.scores.posterior.encoding import Encoding
from exactpgm.scores.posterior.factors import Factors

# Of a time limit. The factors that were found by then are kept.
_SHARE_OF_TIME = 0.4


def given_factors(encoding: Encoding, wanted: int | str, budget: Budget) -> Encoding:
    """`wanted` is a number or auto."""
    budget.report("looking for hidden factors")
    if isinstance(wanted, int):
        if wanted > (most := most_factors(encoding)):
            raise InputError(
                f"--factors {wanted}: a factor needs three columns that are not in full tables, so "
                f"these data allow {most}"
            )
        return conditioned(encoding, FactorSearch(encoding, budget).with_count(wanted), budget)
    found, is_finished = [], True
    try:
        if np.count_nonzero(encoding.widths) >= FEWEST_CHILDREN:
            for each in FactorSearch(encoding, budget.share(_SHARE_OF_TIME)).improvements():
                found = [each]
    except LimitReached:
        is_finished = False
    budget.check()
    given = conditioned(encoding, found[0], budget) if found else encoding
    return replace(given, factors=(given.factors or Factors())._replace(is_finished=is_finished))


def table_given_factors(
    columns: Columns, untabled: list[Form], encoding: Encoding, wanted: int | str, budget: Budget
) -> Encoding:
    """A factor acts through lines, so it must make up for the full tables that it displaces.

    `untabled` are the columns' forms before any was tabled. Their final forms are settled here.
    """
    forms = [
        old if new == "table" else new for old, new in zip(untabled, columns.forms, strict=True)
    ]
    lines, lost = encoding, 0.0
    if forms != columns.forms:
        codes = {v: own for v, own in enumerate(encoding.codes) if own is not None}
        codes = {v: own for v, own in codes.items() if forms[v] == "table"}
        lines = straight_encoding(replace(columns, forms=forms), codes, budget)
        lines = replace(lines, curves=encoding.curves)
    given = given_factors(lines, wanted, budget)
    assert given.factors
    if given.factor_count and lines is not encoding:
        lost = max(_beyond(encoding, columns.rough_encoding(budget), budget), 0)
        lost = max(lost - _beyond_lines(lines, budget), 0)
        given = replace(given, factors=given.factors._replace(gain=given.factors.gain - lost))
    if wanted == "auto" and not is_clear(given):
        assert given.factors
        return replace(encoding, factors=given.factors._replace(strengths=(), gain=0))
    columns.forms = forms
    return given


def conditioned(encoding: Encoding, found: Found, budget: Budget) -> Encoding:
    """The `gain` is net of what curves and full tables gain only when there is no factor."""
    sparse = found.model.ranked()
    weights = sparse.loosened(budget, sparse.size).uncorrelated_weights()
    shared = weights @ encoding.matrix
    left = np.eye(len(encoding.matrix)) - weights.T @ shared
    given = encoding.whitened(left, encoding.matrix - shared.T @ shared)
    change = given.values
    given = replace(given, values=mapped(encoding.values, lambda rows: rows @ change))
    if encoding.curves:
        given = replace(given, curves=_curves_given(encoding.curves, encoding, weights))
    lost = max(_beyond_lines(encoding, budget) - _beyond_lines(given, budget), 0)
    return replace(given, factors=Factors(sparse.strengths(), found.gain - lost))


def is_clear(encoding: Encoding) -> bool:
    return encoding.factors is not None and encoding.factors.gain > margin(encoding)


def _beyond_lines(encoding: Encoding, budget: Budget) -> float:
    if not (encoding.curves or any(encoding.arities)):
        return 0
    lines = replace(encoding, codes=(None,) * len(encoding.widths), curves=None)
    return _beyond(encoding, lines, budget)


def _beyond(encoding: Encoding, lines: Encoding, budget: Budget) -> float:
    """How much more a quickly found network scores in the first than in the second."""
    network = lines.pilot(budget)
    return encoding.value(encoding.pilot(budget, network)) - lines.value(network)


def _curves_given(curves: Curves, encoding: Encoding, weights: Matrix) -> Curves:
    """The factors' means are sums of lines, which gives their covariance with each term."""
    (first, *_), offers = curves.offers.values(), {}
    lines, rows, most_width = first.lines
    of_lines = np.zeros((len(weights), len(lines)))
    used = [x for v, own in enumerate(curves.places) if encoding.widths[v] for x in own]
    of_lines[:, used] = weights
    # These lines may lack the corrections of the encoding, so the variance is their own.
    doubt = np.eye(len(weights)) - weights @ encoding.matrix @ weights.T
    of_lines = np.linalg.solve(np.linalg.cholesky(of_lines @ lines @ of_lines.T + doubt), of_lines)
    shared = of_lines @ lines
    given = Lines(lines - shared.T @ shared, rows, most_width)
    for child, offer in curves.offers.items():
        of_terms = offer.cross[:, : len(lines)] @ of_lines.T
        cross = offer.cross - of_terms @ np.hstack([shared, of_terms.T])
        offers[child] = offer._replace(lines=given, cross=cross)
    return replace(curves, offers=offers)
