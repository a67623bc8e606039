"""A Gaussian network in which some roots are hidden, fitted by structural EM.

All is done on the features' correlations, so the number of rows costs nothing.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.scores.gaussian import Matrix
from exactpgm.scores.orders import Parents, edge_count
from exactpgm.scores.posterior.encoding import Encoding
from exactpgm.scores.priors import PRIORS

_MOST_STEPS, _MOST_NETWORKS = 60, 6
# In log-likelihood, for a step of EM and for a new network.
_SETTLED_STEP, _SETTLED_NETWORK = 0.05, 1.0
# EM creeps, so for an estimate it goes on until its steps are this many times smaller.
_CLOSER = 20
_ROTATIONS, _PROMAX_POWER = 50, 3


@dataclass(frozen=True, eq=False)
class FactorModel:
    """Given a row's features x, the factors have the mean `weights @ x` and covariance `doubt`.

    In `network`, they are numbered after the variables of `observed`, which has only lines.
    """

    observed: Encoding
    weights: Matrix
    doubt: Matrix
    network: Parents

    @classmethod
    def without_factors(cls, observed: Encoding, network: Parents) -> "FactorModel":
        return cls(observed, np.empty((0, len(observed.matrix))), np.empty((0, 0)), network)

    @property
    def count(self) -> int:
        return len(self.weights)

    @property
    def size(self) -> int:
        return len(self.observed.widths)

    @cached_property
    def moments(self) -> Matrix:
        """The expected covariance of the features and then the factors."""
        return _moments(self.observed.matrix, self.weights, self.doubt)

    @cached_property
    def completed(self) -> Encoding:
        """As if the factors were in the table."""
        widths = (*self.observed.widths, *(1,) * self.count)
        spreads = np.sqrt(self.moments.diagonal())
        matrix = self.moments / spreads / spreads[:, None]
        return Encoding(self.observed.rows, widths, matrix, matrix[:0], (None,) * len(widths))

    @cached_property
    def value(self) -> float:
        """The network's score with the factors integrated out, or a lower bound on that."""
        variances = self.moments.diagonal()[len(self.observed.matrix) :]
        entropy = np.linalg.slogdet(self.doubt)[1] - np.log(variances).sum()
        fit = self.completed.value(self.network) + self.observed.rows / 2 * float(entropy)
        # A factor is not sparse: any number of children is as likely as any other.
        charged, due = (PRIORS["sparse"](self.size + more).edge for more in (self.count, 0))
        fit += charged * edge_count(self.network) - due * edge_count(self.network[self.size :])
        fit -= due * edge_count(self.remaining)
        counts = (len(self.children(factor)) for factor in range(self.count))
        return fit - sum(math.log((self.size + 1) * math.comb(self.size, own)) for own in counts)

    @property
    def remaining(self) -> Parents:
        """The network among the observed variables."""
        return [[u for u in own if u < self.size] for own in self.network[: self.size]]

    def children(self, factor: int) -> list[int]:
        return [v for v in range(self.size) if self.size + factor in self.network[v]]

    def strengths(self) -> list[dict[int, float]]:
        """Each factor's partial correlation with each child. Unordered levels get the largest."""
        layout, found = self.completed, [dict[int, float]() for _ in range(self.count)]
        for factor, own in enumerate(found):
            for v in self.children(factor):
                others = [u for u in self.network[v] if u != self.size + factor]
                count = 1 + layout.widths[v]
                inverse = np.linalg.inv(layout.among([self.size + factor, v, *others]))
                partial = np.linalg.inv(inverse[:count, :count])
                size = math.sqrt(max(1 - 1 / (partial[0, 0] * inverse[0, 0]), 0))
                own[v] = math.copysign(size, partial[0, 1])
        return found

    def _loadings(self) -> Matrix:
        """Each feature's slopes on the standardised factors, given its parents."""
        matrix, width = self.completed.matrix, len(self.observed.matrix)
        return _slopes(matrix, _families(self.completed, self.network))[0][:width, width:]

    def with_factor(self, scores: Matrix) -> "FactorModel":
        """One more, which starts as this sum of the features, and a little noise."""
        weights = np.vstack(
            [self.weights, scores / math.sqrt(scores @ self.observed.matrix @ scores)]
        )
        doubt = np.pad(self.doubt, (0, 1))
        doubt[-1, -1] = 0.2
        return FactorModel(self.observed, weights, doubt, [*self.network, []])

    def ranked(self) -> "FactorModel":
        """With the factor that explains most first."""
        totals = [sum(r * r for r in own.values()) for own in self.strengths()]
        factors = sorted(range(self.count), key=lambda factor: -totals[factor])
        places = [*range(self.size), *(self.size + factor for factor in factors)]
        new = {v: place for place, v in enumerate(places)}
        network = [[new[u] for u in self.network[v]] for v in places]
        doubt = self.doubt[np.ix_(factors, factors)]
        return FactorModel(self.observed, self.weights[factors], doubt, network)

    def fitted(self, budget: Budget) -> "FactorModel":
        return self.loosened(budget).rotated().refined(budget)

    def loosened(self, budget: Budget, patience: int = 0) -> "FactorModel":
        """With each factor acting on every column, which leaves it free to move."""
        model = self
        for _ in range(_MOST_NETWORKS):
            before = model
            remaining = model.conditioned().pilot(budget, model.remaining, patience=patience)
            model = model.beside(remaining, budget)
            if before is not self and model.value < before.value + _SETTLED_NETWORK:
                break
        return model

    def beside(self, remaining: Parents, budget: Budget, closely: bool = False) -> "FactorModel":
        """The best factors for this network of the observed variables, if they act on them all."""
        factors, widths = list(range(self.size, self.size + self.count)), self.observed.widths
        network = [own + factors if widths[v] else [] for v, own in enumerate(remaining)]
        network += (factors[:place] for place in range(self.count))
        return replace(self, network=network)._by_em(budget, _CLOSER if closely else 1)

    def refined(self, budget: Budget, patience: int = 0) -> "FactorModel":
        """With only the arrows from factors that pay for themselves."""
        allowed = ~np.eye(self.size + self.count, dtype=bool)
        allowed[self.size :, : self.size] = False
        model = self
        for _ in range(_MOST_NETWORKS):
            before = model
            network = model.completed.pilot(budget, model.network, allowed, patience)
            model = replace(model, network=network)._by_em(budget)
            if model.value < before.value + _SETTLED_NETWORK:
                break
        return model

    def uncorrelated_weights(self) -> Matrix:
        """For factors that span the same space, and have the identity as their covariance."""
        width = len(self.observed.matrix)
        return np.linalg.solve(np.linalg.cholesky(self.moments[width:, width:]), self.weights)

    def conditioned(self) -> Encoding:
        shared = self.uncorrelated_weights() @ self.observed.matrix
        return self.observed.whitened(shared[:0], self.observed.matrix - shared.T @ shared)

    def innovations(self) -> Matrix:
        """The sums of features that are left of each, given its parents and the factors' means."""
        slopes, noise = _slopes(self.completed.matrix, _families(self.completed, self.network))
        width = len(self.observed.matrix)
        means = self.weights / np.sqrt(self.moments.diagonal()[width:, None])
        left = np.eye(width) - slopes[:width, :width] - slopes[:width, width:] @ means
        return np.asarray(left / np.sqrt(noise[:width, None]))

    def _by_em(self, budget: Budget, closeness: int = 1) -> "FactorModel":
        if not self.count:
            return self
        matrix, width = self.observed.matrix, len(self.observed.matrix)
        families, moments = _families(self.completed, self.network), self.completed.matrix
        likelihood = -math.inf
        for _ in range(_MOST_STEPS * closeness):
            budget.check()
            slopes, noise = _slopes(moments, families)
            residuals = np.eye(len(moments)) - slopes
            precision = (residuals[:, width:].T / noise) @ residuals
            doubt: Matrix = np.asarray(np.linalg.inv(precision[:, width:]), float)
            weights = -doubt @ precision[:, :width]
            moments = _moments(matrix, weights, doubt)
            before = likelihood
            likelihood = np.linalg.slogdet(doubt)[1] - np.log(noise).sum()
            if (likelihood - before) * self.observed.rows / 2 < _SETTLED_STEP / closeness:
                break
        return replace(self, weights=weights, doubt=(doubt + doubt.T) / 2)

    def rotated(self) -> "FactorModel":
        """By promax, so that each acts on few columns."""
        if self.count < 2:
            return self
        width = len(self.observed.matrix)
        root = np.linalg.cholesky(self.completed.matrix[width:, width:])
        loadings, turn = self._loadings() @ root, np.eye(self.count)
        for _ in range(_ROTATIONS):
            own = loadings @ turn
            left, _, right = np.linalg.svd(loadings.T @ (own**3 - own * (own**2).mean(axis=0)))
            turn = left @ right
        oblique = np.linalg.lstsq(loadings, (loadings @ turn) ** _PROMAX_POWER)[0]
        change = np.linalg.inv(root @ oblique) / np.sqrt(self.moments.diagonal()[width:])
        return replace(self, weights=change @ self.weights, doubt=change @ self.doubt @ change.T)


def _moments(matrix: Matrix, weights: Matrix, doubt: Matrix) -> Matrix:
    width, shared = len(matrix), weights @ matrix
    whole = np.empty((width + len(weights),) * 2)
    whole[:width, :width], whole[width:, :width], whole[:width, width:] = matrix, shared, shared.T
    whole[width:, width:] = shared @ weights.T + doubt
    return whole


def _families(layout: Encoding, network: Parents) -> NDArray[np.intp]:
    """For each feature, those that it is regressed on. Spare places point past the last feature."""
    listed = [
        [*layout.features(parents), *range(layout.starts[v], x)]
        for v, parents in enumerate(network)
        for x in layout.features([v])
    ]
    most = max(1, *map(len, listed))
    return np.array([[*own, *range(len(listed) + len(own), len(listed) + most)] for own in listed])


def _slopes(moments: Matrix, families: NDArray[np.intp]) -> tuple[Matrix, Matrix]:
    """All the regressions at once: a row of slopes for each feature, and the variance left."""
    width, children = len(moments), np.arange(len(moments))[:, None]
    padded = np.eye(width + families.shape[1])
    padded[:width, :width] = moments
    pulls = padded[children, families]
    found = np.linalg.solve(padded[families[:, :, None], families[:, None]], pulls[..., None])[
        ..., 0
    ]
    slopes = np.zeros((width, len(padded)))
    slopes[children, families] = found
    return slopes[:, :width], moments.diagonal() - (found * pulls).sum(axis=1)
