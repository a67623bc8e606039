"""Clusters and sampling weights in the score: weighted moments, worth fewer independent rows."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from exactpgm.data.table import Sampling
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.posterior.encoding import FEWEST_ROWS, Encoding


def as_sampled(encoding: Encoding, sampling: Sampling) -> Encoding:
    """Of an encoding without tables. Its `rows` become the effective number of rows."""
    count = encoding.rows
    weights = np.ones(count) if sampling.weights is None else sampling.weights
    if sampling.weights is not None:
        values = np.asarray(encoding.values)
        values = values - weights @ values / count
        matrix = (values.T * weights) @ values / count + encoding.unseen
        encoding = encoding.whitened(values, matrix)
    rows = count**2 / float(weights @ weights) / _cluster_effect(encoding, sampling, weights)
    return replace(encoding, rows=max(round(rows), FEWEST_ROWS))


def _cluster_effect(encoding: Encoding, sampling: Sampling, weights: Matrix) -> float:
    """The factor by which clusters can raise a chance correlation's variance, for the worst pair.

    That is Moulton's: 1 + (size - 1) times the product of the two intraclass correlations. What
    the other variables leave of one can be more clustered than it is.
    """
    clusters, values = sampling.clusters, encoding.values
    if clusters is None or len(encoding.widths) < 2:
        return 1
    values = np.asarray(values)
    sizes, squares = np.bincount(clusters, weights), weights**2
    if (pairs := sizes @ sizes - squares.sum()) < 1e-9:
        return 1
    # Among more features than rows, nothing would be left of any without this ridge.
    ridge = len(encoding.matrix) / len(values) * np.eye(len(encoding.matrix))

    def intraclass(line: Matrix) -> float:
        totals = np.bincount(clusters, weights * line)
        shared = (totals @ totals * len(sizes) / max(len(sizes) - 1, 1) - squares @ line**2) / pairs
        return float(np.clip(shared / ((weights * line) @ line / len(line) + 1e-30), 0, 1))

    rests = np.linalg.solve(encoding.matrix + ridge, values.T)
    of_features = [max(map(intraclass, lines)) for lines in zip(values.T, rests, strict=True)]
    of_variables = sorted(np.mean(of_features[a:b]) for a, b in pairwise(encoding.starts))
    return float(1 + of_variables[-1] * of_variables[-2] * pairs / squares.sum())
