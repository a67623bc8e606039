"""Edges of a long straight table that only stand in for bends too slight to be offered as curves.

No form makes a count or a category exactly straight in its causes. What is left passes for a faint
dependence on other columns. So a child's slopes on those are taken with its bends allowed for.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from graphlib import TopologicalSorter

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import mapped
from exactpgm.data.limits import MEMORY_ADVICE
from exactpgm.prepare.curves import unless_cut_short
from exactpgm.prepare.family_terms import FamilyTerms, pairs_to_try
from exactpgm.prepare.features import encoded
from exactpgm.prepare.forms import Columns
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import Parents, edge_count, joined
from exactpgm.scores.posterior.curves import Offer, Term
from exactpgm.scores.posterior.encoding import Encoding

# An edge that shows in so many rows has a partial correlation of about 0.1.
_ROWS_FOR_A_FIRM_EDGE = 1500
_PATIENCE = 2
# Of a time limit, so that the search has most of it.
_SHARE_OF_TIME = 0.3


def without_faint_bends(columns: Columns, encoding: Encoding, budget: Budget) -> Encoding:
    """The corrected encoding, if its network is sparser."""
    if (
        encoding.rows < 2 * _ROWS_FOR_A_FIRM_EDGE
        or encoding.curves
        or encoding.lacks_curves
        or any(encoding.arities)
        or len(encoding.matrix) > encoding.most_width
        or not columns.table.is_simple
        or (not columns.plain and set(columns.forms) == {"plain"})
    ):
        return encoding
    return unless_cut_short(partial(_corrected, columns), encoding, _SHARE_OF_TIME, budget)


def _corrected(columns: Columns, encoding: Encoding, budget: Budget) -> Encoding:
    patience = _PATIENCE * len(encoding.widths)
    coarse = replace(encoding, rows=_ROWS_FOR_A_FIRM_EDGE)
    firm = coarse.pilot(budget, columns.last_pilot, patience=patience)
    network = encoding.pilot(budget, firm)
    ends = [v for v, own in enumerate(joined(network) & ~joined(firm)) if own.any() and firm[v]]
    if not ends or edge_count(network) <= edge_count(firm):
        return encoding
    whole = FamilyTerms(columns, slice(None), 1, budget)
    listed = [_terms(own) if v in ends else [] for v, own in enumerate(firm)]
    offers = whole.curves(whole.possible(listed)).offers
    budget.require_memory(8 * encoding.matrix.nbytes, "allowing for bends", MEMORY_ADVICE)
    change = _change(encoding, firm, offers)
    values = mapped(encoding.values, lambda rows: rows @ change.T)
    matrix = change @ encoding.matrix @ change.T
    made = encoded(values, encoding.widths, np.zeros(len(firm)), budget, (matrix + matrix.T) / 2)
    rival = replace(encoding, matrix=made.matrix, values=made.values)
    return rival if edge_count(rival.pilot(budget, firm)) < edge_count(network) else encoding


def _terms(parents: list[int]) -> list[Term]:
    curves = [Term(u, u, degree) for u in parents for degree in (0, 1)]
    return curves + [Term(a, b, 0) for a, b in pairs_to_try(parents)]


def _change(encoding: Encoding, network: Parents, offers: Mapping[int, Offer]) -> Matrix:
    """A linear map of the features, which takes the bends' part out of these children's slopes.

    Each other variable keeps its regression on those before it in the network.
    """
    order = encoding.features(TopologicalSorter(dict(enumerate(network))).static_order())
    # Each row makes a feature's standardised residual on the earlier ones.
    residuals = np.linalg.inv(np.linalg.cholesky(encoding.matrix[np.ix_(order, order)]))
    corrected, places = residuals.copy(), np.argsort(order)
    for child, offer in offers.items():
        features = encoding.features([child])
        shared = _bend_with_lines(offer, features, encoding.features(network[child]))[:, order]
        before = slice(first := places[features[0]])
        own, earlier = slice(first, first + len(features)), residuals[before, before]
        corrected[own, before] += residuals[own, own] @ shared[:, before] @ earlier.T @ earlier
    return np.asarray(np.linalg.solve(corrected, residuals)[np.ix_(places, places)])


def _bend_with_lines(offer: Offer, child: list[int], parents: list[int]) -> Matrix:
    """The covariances with all the lines of what the terms add to a child's straight fit."""
    lines = offer.lines.matrix
    shared, own = np.hsplit(offer.cross, [len(lines)])
    slopes = np.linalg.solve(lines[np.ix_(parents, parents)], shared[:, parents].T).T
    own, shared = own - slopes @ shared[:, parents].T, shared - slopes @ lines[parents]
    return np.asarray(np.linalg.solve(own, shared[:, child]).T @ shared)
