"""New rows from a fitted distribution, with each column's own range, skew and whole numbers."""

import numpy as np

from exactpgm.data.table import Table
from exactpgm.inference.designs import require_own_values
from exactpgm.inference.factors.amounts import looks_normal
from exactpgm.inference.factors.factor import Array, Factor, Values
from exactpgm.inference.fitting import Distribution
from exactpgm.regression.supports import Support

# These further rows show where the model puts each quantile, to within 0.4% of the rows.
_PILOT_ROWS = 20_000
# A normal column is only clipped to its range, if that moves less than this share of the draws.
_FEW_OUTSIDE = 0.01


def sample_of(
    fitted: Distribution, rows: int, rng: np.random.Generator, is_textbook: bool
) -> Values:
    """Small misfits add up along a graph, so each measurement is mapped to its column's quantiles.

    Its children are drawn from the mapped values. A textbook model is sampled as it stands.
    """
    require_own_values(fitted.data, "a sample")
    values = Values()
    is_plain = is_textbook or not isinstance(fitted.data, Table)
    pilot = 0 if is_plain else _PILOT_ROWS
    for factor in fitted.factors:
        factor.draw(values, rows + pilot, rng)
        for v in () if is_plain else factor.block.nodes:
            values[v] = _like_the_column(values[v], v, factor, fitted)
    return {v: drawn[pilot:] for v, drawn in values.items()}


def _like_the_column(drawn: Array, v: int, factor: Factor, fitted: Distribution) -> Array:
    assert isinstance(fitted.data, Table) and isinstance(factor.data, Table)
    column, filled = fitted.data.columns[v], factor.data.columns[v].values
    if column.levels or column.follow_up:
        return drawn
    support = Support.of(column.values)
    is_within = np.mean((drawn < support.least) | (drawn > support.most)) < _FEW_OUTSIDE
    is_normal = factor.gaussian and is_within and looks_normal(column.values[~column.missing])
    # The rows of experiments do not have the distribution that the model gives.
    if not (is_normal or fitted.data.interventions):
        shares = np.interp(drawn, *_mid_shares(drawn[:_PILOT_ROWS]))
        order, weights = np.argsort(filled), factor.data.sampling.weights
        weights = np.ones(len(order)) if weights is None else weights[order]
        drawn = np.interp(shares, (weights.cumsum() - weights / 2) / weights.sum(), filled[order])
    return support.rounded(drawn.clip(support.least, support.most))


def _mid_shares(values: Array) -> tuple[Array, Array]:
    """Tied values stay together."""
    distinct, counts = np.unique(values, return_counts=True)
    return distinct, (counts.cumsum() - counts / 2) / len(values)
