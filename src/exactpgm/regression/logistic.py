"""The logistic regression of a category: binary, multinomial, or ordinal by adjacent categories.

With S the features of a level and x a row of the design, that level has the log odds
`own[level] + S @ slopes @ x`. The parameters are `own`, but for the first level's 0, and then the
slopes. No level may have two features that are not 0.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm import _logistic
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
        found = _logistic.height(
            self.features, self.design, parameters, codes.astype(np.int32, copy=False), weights
        )
        return Height(found[0], found[1], found[2].reshape(len(parameters), len(parameters)))

    def statistics(self, shares: Array) -> Array:
        """The sufficient statistics' means in each row, for these probabilities of the levels."""
        own, size = len(shares) - 1, len(self.features)
        found = np.empty((own + size * len(self.design), shares.shape[1]))
        found[:own], crossed = shares[1:], found[own:].reshape(size, *self.design.shape)
        np.multiply((self.features @ shares)[:, None], self.design, out=crossed)
        return found
