"""Measurements that pile up at a limit, such as a detection floor or top-coded pay.

What is reported at the limit does not screen the column's neighbours off from each other, where
the value behind it would. That value is drawn from a Tobit regression on the neighbours, by
stochastic EM. A pile can also be real, as zeros often are, so the draws must remove an edge.
"""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.lazy_rows import Numbers, parts_of
from exactpgm.prepare.densities import coefficients, some_rows
from exactpgm.prepare.features import encoded, filled, normal_scores, side_by_side, widths_of
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import Parents, edge_count, joined
from exactpgm.scores.posterior.encoding import LEAST_NOISE

# A smaller share of the rows hides under 1% of the variance, and a larger leaves too few to fit.
_LEAST_PILE, _MOST_PILE, _FEWEST_ROWS = 0.05, 0.8, 100
_STEPS = 25


def has_pile(values: Matrix) -> bool:
    present = values[~np.isnan(values)]
    if len(present) < _FEWEST_ROWS:
        return False
    share = max(np.mean(present == end) for end in (present.min(), present.max()))
    return bool(_LEAST_PILE <= share <= _MOST_PILE)


def may_be_cut(values: Matrix) -> bool:
    """The zeros of a count are real. Drawing them out made false edges."""
    if not has_pile(values):
        return False
    is_count = np.nanmin(values) == 0 and 1 in values and not (values % 1 > 0).any()
    return not is_count


def uncut(
    v: int, values: Matrix, features: Sequence[Numbers], network: Parents, budget: Budget
) -> Matrix | None:
    """Normal scores of the column with its pile drawn out, if the network is then sparser."""
    pairs = joined(network)
    pairs[v], neighbours = False, pairs[v].copy()
    steps = pairs[:, neighbours].sum(axis=1)
    # A false edge around the column closes a cycle of three or four.
    is_near = neighbours | (steps > 1)
    if not steps[is_near].any():
        return None
    for child in (child for child, own in enumerate(network) if v in own):
        is_near[network[child]] = True
    others = [features[u] for u in np.flatnonzero(is_near).tolist() if u != v]
    drawn = drawn_behind(values, others, budget)
    before, after = (_edges([own, *others], budget) for own in (features[v], drawn))
    return drawn if after < before else None


def _edges(features: Sequence[Numbers], budget: Budget) -> int:
    noise, patience = np.full(len(features), LEAST_NOISE), 4 * len(features)
    encoding = encoded(side_by_side(features), widths_of(features), noise, budget)
    return edge_count(encoding.pilot(budget, patience=patience))


def drawn_behind(values: Matrix, features: Sequence[Numbers], budget: Budget) -> Matrix:
    """Normal scores, with the pile drawn from a regression on these features."""
    scores, others = normal_scores(values), filled(features)
    present = np.flatnonzero(~np.isnan(scores))
    own = scores[present]
    sign = 1 if np.sum(own == own.min()) >= np.sum(own == own.max()) else -1
    own = sign * own
    is_cut, rng = own == own.min(), np.random.default_rng(0)
    limit, (grid, shares) = own[~is_cut].min(), _normal_distribution()
    sample = np.arange(len(own))[some_rows(len(own))]
    design = np.column_stack([np.ones(len(sample)), others[present[sample]]])
    for step in range(_STEPS):
        budget.check()
        weights = coefficients(design, own[sample])
        spread = (own[sample] - design @ weights).std() + LEAST_NOISE
        if step + 1 < _STEPS:
            rows, means = sample[is_cut[sample]], design[is_cut[sample]] @ weights
        else:
            rows = np.flatnonzero(is_cut)
            fitted = np.concatenate([others[part] @ weights[1:] for part in parts_of(others)])
            means = weights[0] + fitted[present[rows]]
        below = np.interp((limit - means) / spread, grid, shares) * rng.random(len(rows))
        own[rows] = np.minimum(means + spread * np.interp(below, shares, grid), limit)
    drawn = scores.copy()
    drawn[present] = sign * (own - own.mean()) / own.std()
    return drawn


@cache
def _normal_distribution() -> tuple[Matrix, Matrix]:
    """As a table, since SciPy is slow to import."""
    grid = np.linspace(-7, 7, 1401)
    return grid, np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in grid])
