"""Least squares, from rows that come a few at a time."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.regression.newton import Array

# A design, the outcomes, and the rows' weights if they have any.
Part = tuple[Array, Array, Array | None]
# A standardised variable is determined by others if they leave it less variance than this.
DETERMINED = 1e-12
# Of a term's sum of squares: what earlier terms must leave of it, and what round-off can take.
_LEAST_LEFT, _ROUND_OFF = 1e-10, 1e-13
# A smaller share of an outcome's sum of squares has lost half of its digits by subtraction.
_LEAST_SUBTRACTED = 1e-4


class LeastSquares(NamedTuple):
    """`slopes` has a row for each outcome, and `variances` are the residuals' mean squares.

    A term that earlier ones determine is not `kept`, and its slope is 0. `products` are the sums
    of products of all the terms.
    """

    slopes: Array
    variances: Array
    kept: NDArray[np.bool_]
    products: Array

    @classmethod
    def of(cls, parts: Callable[[], Iterable[Part]]) -> "LeastSquares":
        """The first term is the constant, and the others are about as large."""
        products, along, squares = (np.zeros(()) for _ in range(3))
        for design, outcomes, weights in parts():
            weighted = design if weights is None else design * weights
            products, along = products + weighted @ design.T, along + outcomes @ weighted.T
            squares = squares + _sums_of_squares(outcomes, weights)
        # A term that is nothing but round-off must not be measured by its own size.
        sizes = products.diagonal() + 1e-3 * products[0, 0]
        pivots = np.linalg.cholesky(products + np.diag(_ROUND_OFF * sizes)).diagonal() ** 2
        kept, slopes = pivots > _LEAST_LEFT * sizes, np.zeros(along.shape)
        slopes[:, kept] = np.linalg.solve(products[np.ix_(kept, kept)], along.T[kept]).T
        left = squares - (slopes * along).sum(axis=1)
        if (left < _LEAST_SUBTRACTED * squares).any():
            left = sum(_sums_of_squares(y - slopes @ x, weights) for x, y, weights in parts())
        return cls(slopes, left / products[0, 0], kept, products)

    @property
    def inverse(self) -> Array:
        """Of the products. It is 0 for the terms that are not kept."""
        inverse, among = np.zeros(self.products.shape), np.ix_(self.kept, self.kept)
        inverse[among] = np.linalg.inv(self.products[among])
        return inverse

    @property
    def unseen(self) -> Array:
        """The combinations of the terms that are 0 in every row, as columns of unit length."""
        found = (np.eye(len(self.kept)) - self.inverse @ self.products)[:, ~self.kept]
        return np.asarray(found / np.linalg.norm(found, axis=0))


def _sums_of_squares(lines: Array, weights: Array | None) -> Array:
    return np.asarray(np.einsum("ij,ij->i", lines, lines if weights is None else lines * weights))
