"""The logistic regression of a category: binary, multinomial, or ordinal by adjacent categories.

With S the features of a level and x a row of the design, that level has the log odds
`own[level] + S @ slopes @ x`. The parameters are `own`, but for the first level's 0, and then the
slopes. No level may have two features that are not 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.regression.newton import Array, Height


class Logistic(NamedTuple):
    """`features` has a column for each level. The `design` has no constant."""

    features: Array
    design: Array

    def log_odds(self, parameters: Array) -> Array:
        """Of each level, in each row."""
        size, levels = self.features.shape
        slopes = self.features.T @ parameters[levels - 1 :].reshape(size, len(self.design))
        odds = slopes @ self.design
        odds[1:] += parameters[: levels - 1, None]
        return odds

    def height(self, parameters: Array, codes: NDArray[Any], weights: Array | None) -> Height:
        (features, design), own = self, self.features.shape[1] - 1
        odds, seen = self.log_odds(parameters), codes == np.arange(own + 1)[:, None]
        odds -= odds.max(axis=0)
        shares = np.exp(odds)
        shares /= (totals := shares.sum(axis=0))
        expected, logs = self.statistics(shares), np.log(totals)
        if weights is not None:
            expected *= np.sqrt(weights)
            shares, seen, logs = shares * weights, seen * weights, logs * weights
        information = -(expected @ expected.T)
        information[np.diag_indices(own)] += shares[1:].sum(axis=1)
        sums = shares @ design.T
        across = (features.T[:, :, None] * sums[:, None])[1:].reshape(own, -1)
        information[:own, own:] += across
        information[own:, :own] += across.T
        for place, squares in enumerate(features**2 @ shares):
            part = slice(own + place * len(design), own + (place + 1) * len(design))
            information[part, part] += (design * squares) @ design.T
        left = seen - shares
        gradient = np.append(left[1:].sum(axis=1), features @ (left @ design.T))
        return Height(float(np.einsum("ij,ij->", odds, seen) - logs.sum()), gradient, information)

    def statistics(self, shares: Array) -> Array:
        """The sufficient statistics' means in each row, for these probabilities of the levels."""
        own, size = len(shares) - 1, len(self.features)
        found = np.empty((own + size * len(self.design), shares.shape[1]))
        found[:own], crossed = shares[1:], found[own:].reshape(size, *self.design.shape)
        np.multiply((self.features @ shares)[:, None], self.design, out=crossed)
        return found
