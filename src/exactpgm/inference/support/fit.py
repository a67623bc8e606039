"""Whether a graph's independences hold exactly, or only roughly, as in most real tables."""

import math
from collections.abc import Collection
from statistics import NormalDist

from exactpgm.budget import Budget
from exactpgm.graphs.structure import strong_components
from exactpgm.inference.support.dependences import Dependences, Test
from exactpgm.inference.support.separations import Separations

# The median real table's tests are this many times as large as chance makes them.
OVERDISPERSION = 2.5
# About one real table in ten shows none.
_PRIOR_LOG_ODDS = -2.0
PRIOR_CHANCE = 1 / (1 + math.exp(-_PRIOR_LOG_ODDS))
# One missed edge is no sign of a rough fit, so a chi-square counts for no more than this.
_LARGEST = 9.0
# These settle the matter, at any width.
_MOST_PAIRS = 600


def chance_of_exact_fit(
    separations: Separations, tests: Dependences, fixed: Collection[str], budget: Budget
) -> float:
    """The graph says nothing of the pairs among the `fixed` variables of a design."""
    adjacent, order = separations.graph.adjacent, separations.order
    pieces = strong_components(order, adjacent.__getitem__, adjacent.__getitem__)
    piece_of = {v: place for place, piece in enumerate(pieces) for v in piece}
    joined = [v for v in order if adjacent[v]]
    log_odds = {True: 0.0, False: 0.0}
    for is_connected, nodes in ((True, joined), (False, order)):
        count = len(nodes) * (len(nodes) - 1) // 2
        for number in range(0, count, 1 + count // _MOST_PAIRS):
            budget.check()
            later = (1 + math.isqrt(1 + 8 * number)) // 2
            a, b = nodes[number - later * (later - 1) // 2], nodes[later]
            is_claimed = b not in adjacent[a] and not (a in fixed and b in fixed)
            if is_claimed and (piece_of[a] == piece_of[b]) == is_connected:
                log_odds[is_connected] += _log_ratio(tests.full(*separations.of(a, b)))
    # Columns of noise fit exactly, and must not vouch for the rest.
    total = _PRIOR_LOG_ODDS + log_odds[True] + min(log_odds[False], -_PRIOR_LOG_ODDS)
    return (1 + math.tanh(total / 2)) / 2


def _log_ratio(test: Test) -> float:
    """Of the test's likelihood under an exact independence, to that under a rough one."""
    chi_square = test.chi_square
    if test.degrees > 1:
        # The value with the same tail on one degree, by Wilson and Hilferty's cube root.
        variance, normal = 2 / (9 * test.degrees), NormalDist()
        z = ((chi_square / test.degrees) ** (1 / 3) - 1 + variance) / math.sqrt(variance)
        chi_square = normal.inv_cdf(normal.cdf(-min(z, _LARGEST**0.5)) / 2) ** 2
    return (math.log(OVERDISPERSION) - min(chi_square, _LARGEST) * (1 - 1 / OVERDISPERSION)) / 2
