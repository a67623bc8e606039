"""Maximum likelihood for a block of continuous variables, by Newton's method on the precision.

The objective is self-concordant. So a damped step stays positive definite, a small decrement proves
that the maximum is near, and a decrement that stays large means that there is no maximum.

Sums of products would square the condition number, so the sample and the fit are held as square
roots. Nearly collinear columns also get other axes, in which each clique's sample is uncorrelated.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Data
from exactpgm.errors import InputError
from exactpgm.graphs.blocks import Block
from exactpgm.regression.least_squares import DETERMINED
from exactpgm.scores.gaussian import log_spread, root_of

_Matrix = NDArray[np.float64]
_MOST_STEPS = 500
# The log-likelihood is within this of its maximum.
_PRECISION = 1e-10
# In the variables' own axes, the curvature's condition number is about this to the power -2.
_LEAST_FOR_PLAIN_AXES = 1e-4


class GaussianBlock(NamedTuple):
    """The nodes have the mean `coefficients @ parents`, up to a constant, and this covariance."""

    log_likelihood: float
    coefficients: _Matrix
    covariance: _Matrix


class StandardBlock(NamedTuple):
    """The log-likelihood that the nodes gain over independence, and a root of the fitted matrix."""

    gain: float
    root: _Matrix


def gaussian_dimension(block: Block) -> int:
    """A mean and a variance for each node, and a parameter for each edge at a node."""
    return 2 * len(block.nodes) + len(block.edges())


def fit_gaussian(data: Data, block: Block, budget: Budget) -> GaussianBlock | None:
    """The fit, or None if the likelihood has no maximum."""
    variables, size = [*block.nodes, *block.parents], len(block.nodes)
    rising = sorted(variables)
    root = root_of(data.select(rising), budget)[:, np.searchsorted(rising, variables)]
    if (fitted := fit_standardised(root, block, data, budget)) is None:
        return None
    logs = np.array([log_spread(data, v) for v in variables])
    units = logs[:size].sum() + size * (math.log(2 * math.pi) + 1) / 2
    # With the parents first, the triangle's last rows are what they leave of the nodes.
    in_units = np.roll(fitted.root * np.exp(logs), -size, axis=1)
    triangle = np.asarray(np.linalg.qr(in_units, "r"))
    return GaussianBlock(
        fitted.gain - data.rows * float(units),
        np.linalg.solve(triangle[:-size, :-size], triangle[:-size, -size:]).T,
        triangle[-size:, -size:].T @ triangle[-size:, -size:],
    )


def fit_standardised(
    root: _Matrix, block: Block, data: Data, budget: Budget
) -> StandardBlock | None:
    """`root` is one of the correlations of the nodes and then the parents."""
    variables = [*block.nodes, *block.parents]
    cliques = [[variables.index(v) for v in own] for own in (*block.cliques, block.parents) if own]
    if (found := _maximise(root, cliques, data.rows, budget)) is None:
        if _least_variance(root) < DETERMINED:
            return None
        names = ", ".join(repr(data.names[v]) for v in variables)
        raise InputError(f"the columns {names} are too nearly collinear to be fitted together")
    objective, fitted = found
    given = np.log(np.linalg.svd(root[:, len(block.nodes) :], compute_uv=False)).sum()
    return StandardBlock(float(data.rows * ((objective + len(variables)) / 2 + given)), fitted)


def _least_variance(root: _Matrix) -> float:
    """Of any combination of the columns, with weights of unit length."""
    if len(root) < root.shape[1]:
        return 0
    return float(np.linalg.svd(root, compute_uv=False)[-1]) ** 2


def _maximise(
    sample: _Matrix, cliques: list[list[int]], rows: int, budget: Budget
) -> tuple[float, _Matrix] | None:
    """The greatest log det K - trace(K S), and a root of that K's inverse.

    K is 0 outside the cliques, and `sample` is a root of S. A step adds to K the products of
    some pairs of axes.
    """
    size, least = sample.shape[1], min(_least_variance(sample[:, own]) for own in cliques)
    if least < DETERMINED:
        return None
    free = np.zeros((size, size), bool)
    for clique in cliques:
        free[np.ix_(clique, clique)] = True
    axes, pairs, rank = np.eye(size), np.triu(free), int(np.triu(free).sum())
    if least < _LEAST_FOR_PLAIN_AXES:
        axes = np.hstack(
            [axes[:, own] @ np.linalg.inv(np.linalg.qr(sample[:, own], "r")) for own in cliques]
        )
        owners = np.repeat(range(len(cliques)), [len(own) for own in cliques])
        pairs = np.triu(owners == owners[:, None])
    i, j = np.nonzero(pairs)
    budget.require_memory(32 * len(i) ** 2, "fitting this graph", "use fewer lines")
    along = sample @ axes
    observed = along.T @ along
    start = np.asarray(np.linalg.qr(axes.T, "r"))
    root = np.linalg.inv(start).T
    objective = 2 * np.log(np.abs(start.diagonal())).sum() - observed.trace()
    for _ in range(_MOST_STEPS):
        budget.check()
        along = root @ axes
        fitted = along.T @ along
        gradient = (fitted - observed)[i, j]
        curvature = fitted[i][:, i] * fitted[j][:, j] + fitted[i][:, j] * fitted[j][:, i]
        try:
            step = _solved(curvature, gradient, rank)
        except np.linalg.LinAlgError:
            return None
        squared_decrement = 2 * float(gradient @ step)
        if abs(squared_decrement) * rows < _PRECISION:
            return float(objective), root
        if (
            not squared_decrement > 0
            or (np.linalg.inv(root) ** 2).sum(axis=1).max() > 1 / DETERMINED
        ):
            return None
        half = along[:, i] * step @ along[:, j].T
        changes, directions = np.linalg.eigh(half + half.T)
        length, gain = _line_search(changes, 2 * float(step @ observed[i, j]))
        root = (directions / np.sqrt(1 + length * changes)).T @ root
        objective += gain
    return None


def _solved(curvature: _Matrix, gradient: _Matrix, rank: int) -> _Matrix:
    """Where cliques overlap, their axes give more pairs than there are parameters."""
    if rank == len(gradient):
        return np.asarray(np.linalg.solve(curvature, gradient))
    values, vectors = np.linalg.eigh(curvature)
    step: _Matrix = vectors[:, -rank:] @ (gradient @ vectors[:, -rank:] / values[-rank:])
    return step


def _line_search(changes: _Matrix, cost: float) -> tuple[float, float]:
    """The longest of the halved steps that gains enough, or one that is sure to gain; and its gain.

    Where K is the identity, a whole step adds `changes` to its eigenvalues and `cost` to the trace.
    """

    def gain(length: float) -> float:
        if length * changes[0] <= -1:
            return -math.inf
        return float(np.log1p(length * changes).sum()) - length * cost

    length, decrement = 1.0, float(np.linalg.norm(changes))
    safe = 1 / (1 + decrement)
    while length > safe and gain(length) < length * decrement**2 / 4:
        length /= 2
    return max(length, safe), gain(max(length, safe))
