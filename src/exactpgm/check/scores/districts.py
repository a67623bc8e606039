"""The posterior score of a district of several nodes (docs/methods/hidden-causes.md)."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.check.scores.posterior import charges, features_of
from exactpgm.graphs.graph import Graph

if TYPE_CHECKING:
    from exactpgm.scores.posterior.score import Posterior

_MOST_SWEEPS, _PRECISION, _SLOWEST_RATE = 2000, 1e-7, 0.99


def district_score(
    source: "Posterior", graph: Graph, district: Sequence[str], budget: Budget
) -> float:
    table, index = source.encoding, graph.index
    nodes = sorted(index[v] for v in district)
    arrows = [(index[u], index[v]) for v in district for u in graph.parents[v]]
    bidirected = [(index[a], index[b]) for a, b in graph.bidirected if a in district]
    variables = [*nodes, *sorted({u for u, _ in arrows} - set(nodes))]
    features = features_of(table, variables)
    if not all(table.widths[v] for v in variables) or len(features) > max(3, table.rows // 4 + 1):
        return -math.inf
    owners = np.array([v for v in variables for _ in range(table.widths[v])])
    own = owners[np.isin(owners, nodes)]
    slopes, covariances = np.zeros((len(own), len(owners)), bool), own == own[:, None]
    for u, v in arrows:
        slopes[np.ix_(own == v, owners == u)] = True
    for u, v in bidirected:
        covariances[np.ix_(own == u, own == v)] = covariances[np.ix_(own == v, own == u)] = True
    np.fill_diagonal(covariances, False)
    sample = table.matrix[np.ix_(features, features)]
    gain = _fitted(sample, slopes, covariances, table.rows, budget)
    of_a_parameter, of_an_edge = charges(table, len(source.names))
    cost = sum(
        source.prior.edge + of_an_edge + of_a_parameter * table.widths[u] * table.widths[v]
        for u, v in (*arrows, *bidirected)
    )
    return gain - cost - source.prior.hidden * len(bidirected)


def _fitted(
    sample: NDArray[np.float64],
    slopes: NDArray[np.bool_],
    covariances: NDArray[np.bool_],
    rows: int,
    budget: Budget,
) -> float:
    """The log-likelihood gained by iterative conditional fitting, which starts from least squares.

    The masks mark the free parameters. Each residual and regressor is a combination of features.
    """
    size, unit = len(slopes), np.eye(len(sample))
    residuals, errors = unit[:size].copy(), np.eye(size)
    likelihood = last_gain = 0.0
    for sweep in range(_MOST_SWEEPS + 1):
        budget.check()
        for i in range(size):
            others, spouses = np.arange(size) != i, covariances[i] & (sweep > 0)
            inverse = np.linalg.inv(errors[np.ix_(others, others)])
            regressors = np.vstack([unit[slopes[i]], inverse[spouses[others]] @ residuals[others]])
            cross = regressors @ sample
            coefficients = np.linalg.solve(cross @ regressors.T, cross[:, i])
            of_parents, errors[i, spouses] = np.split(coefficients, [slopes[i].sum()])
            residuals[i] = unit[i] - of_parents @ unit[slopes[i]]
            errors[:, i] = errors[i]
            explained = errors[i, others] @ inverse @ errors[i, others]
            errors[i, i] = sample[i, i] - coefficients @ cross[:, i] + explained
        misfit = np.linalg.solve(errors, residuals @ sample @ residuals.T).trace() - size
        gain = -rows / 2 * float(np.linalg.slogdet(errors)[1] + misfit) - likelihood
        likelihood += gain
        if sweep > 1:
            is_quick = gain > 0 and gain < last_gain * _SLOWEST_RATE
            if gain <= _PRECISION * (1 - (gain / last_gain if is_quick else _SLOWEST_RATE)):
                break
        last_gain = gain
    return likelihood
