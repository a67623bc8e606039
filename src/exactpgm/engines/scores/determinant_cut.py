"""The log-determinant cut of column generation, for the covariance that a good network fits.

cpp/scoring/determinant_cut.hpp says why it holds for any covariance. For this one the network meets
it with equality, so the cut credits every other network with the likelihood that it lacks, times
the cut's dual value. That leaves the cluster and span cuts a table with far weaker dependences.

A rival that lacks a weak edge must not be lifted above the network, or the bound would be loose.
So the covariance is moved towards one that the rival allows too, by alternating projections.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from exactpgm import _scoring
from exactpgm.engines.listed_families import Family
from exactpgm.scores.local_scores import LocalScores
from exactpgm.scores.pairwise import Pairwise

# The dual value leaves the network this many times the cost of its edges in likelihood, if it can.
_LEFT_OVER, _MOST_WEIGHT = 5, 0.9
# Towards a rival's covariance. If it is still lifted after these, the dual value falls.
_MOST_STEPS = 10
# It always falls a little, so that rivals cannot take turns for ever.
_DECAY = 0.99
# Round-off moves a log determinant by about 1e-16 times the sum of the variance inflation factors.
_ROUND_OFF, _LEAST_EIGENVALUE = 1e-15, 5e-7

Network = Sequence[Family]


class DeterminantCut:
    """The `credits` of any network's families add up to `least` or more.

    They are negated log-likelihoods times `weight`, which is the dual value and below 1.
    """

    def __init__(self, pairs: Pairwise, network: Network) -> None:
        self._rows, self._starts = pairs.rows, np.cumsum([0, *pairs.widths]).tolist()
        self._network, self._matrix = network, self._fitted(pairs.matrix, network)
        sizes = [pairs.widths[v] * pairs.widths[u] for v, parents in network for u in parents]
        cost = pairs.edge_cost * len(sizes) + pairs.penalty * sum(sizes)
        gain = -pairs.rows / 2 * float(np.linalg.slogdet(self._matrix)[1])
        self.weight = min(1 - _LEFT_OVER * cost / gain, _MOST_WEIGHT) if gain > 0 else 0
        self._compile()

    def credits(self, listed: LocalScores) -> NDArray[np.float64]:
        sets = np.split(np.ascontiguousarray(listed.parents), listed.starts[1:-1])
        found = [self.compiled.coefficients(*own) for own in enumerate(sets)]
        return self.compiled.dual * np.concatenate(found)

    def give_way(self, rival: Network, most: float) -> None:
        """Change the cut so that this network's credits pass the least by no more than `most`."""
        for steps_left in reversed(range(_MOST_STEPS)):
            theirs = self._fitted(self._matrix, rival)
            lost = np.linalg.slogdet(theirs)[1] - np.linalg.slogdet(self._matrix)[1]
            lift = self.compiled.dual * lost
            if lift <= most or not steps_left:
                break
            # The lift is about quadratic in the distance between the two.
            step = 1 - math.sqrt(0.9 * most / lift)
            self._matrix = self._fitted(
                self._matrix + step * (theirs - self._matrix), self._network
            )
        self.weight *= min(_DECAY, most / max(lift, most))
        self._compile()

    def _fitted(self, matrix: NDArray[np.float64], network: Network) -> NDArray[np.float64]:
        """The covariance of greatest likelihood among those that the network allows."""
        slopes, noise, starts = np.zeros_like(matrix), np.zeros_like(matrix), self._starts
        for child, parents in network:
            own = slice(starts[child], starts[child + 1])
            given = [x for v in parents for x in range(starts[v], starts[v + 1])]
            shared = matrix[given, own]
            slopes[own, given] = np.linalg.solve(matrix[given][:, given], shared).T
            noise[own, own] = matrix[own, own] - slopes[own, given] @ shared
        paths = np.linalg.inv(np.eye(len(matrix)) - slopes)
        fitted: NDArray[np.float64] = paths @ noise @ paths.T
        return (fitted + fitted.T) / 2

    def _compile(self) -> None:
        values = np.linalg.eigvalsh(self._matrix)
        if not values[0] > _LEAST_EIGENVALUE:
            self._matrix, values = np.eye(len(values)), np.ones(len(values))
        self.compiled = _scoring.DeterminantCut(self._matrix.ravel().tolist(), self._starts)
        self.compiled.dual = self.weight * self._rows / 2
        slack = _ROUND_OFF * values.sum() * (1 / values).sum()
        self.least = self.compiled.dual * float(np.log(values).sum() - slack)
