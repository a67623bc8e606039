"""The curves that a column may add to its line: natural cubic splines, smoothest first.

The basis is that of Demmler and Reinsch. On the sample its terms have mean 0 and variance 1, and
are uncorrelated with each other and with the line. The first is like a square, the second like a
cube, and so on, so a few leading terms are a simpler curve. Each is straight beyond the last knots.
"""

from dataclasses import dataclass

import numpy as np

from exactpgm.scores.gaussian import Matrix

# In standard deviations. Values are held within it, so that no term rests on a few far rows.
FARTHEST = 4
_ROWS_TO_SEE_A_SHAPE = 20_000
# A direction with less variance than this, relative to the most, is not in the sample.
_ROUND_OFF = 1e-11


@dataclass(frozen=True, eq=False)
class Spline:
    """`roughness` is each term's integrated squared second derivative, the first's being 1.

    A ridge penalty in proportion to it gives a smoothing spline.
    """

    knots: Matrix
    weights: Matrix
    roughness: Matrix

    @classmethod
    def of(cls, values: Matrix, most: int, tail: float = 0.01) -> "Spline":
        """With up to `most` terms, and fewer if the values are few. NaN is a missing value.

        A share `tail` of the rows lies beyond each outer knot.
        """
        sample = np.sort(values[~np.isnan(values)])
        sample = sample[:: 1 + len(sample) // _ROWS_TO_SEE_A_SHAPE]
        knots = _knots(sample, most + 2, tail)
        if len(knots) < 3:
            return cls(knots, np.empty((0, 0)), np.empty(0))
        raw = _truncated_powers(sample, knots)
        moments = raw.T @ raw / len(sample)
        beyond_line = np.vstack(
            [-np.linalg.solve(moments[:2, :2], moments[:2, 2:]), np.eye(len(knots) - 2)]
        )
        variances, axes = np.linalg.eigh(beyond_line.T @ moments @ beyond_line)
        seen = variances > _ROUND_OFF * moments.max()
        white = beyond_line @ axes[:, seen] / np.sqrt(variances[seen])
        roughness, axes = np.linalg.eigh(white[2:].T @ _bending(knots) @ white[2:])
        return cls(knots, white @ axes, roughness / roughness[:1])

    @property
    def width(self) -> int:
        return len(self.roughness)

    def __call__(self, values: Matrix) -> Matrix:
        """A row for each value, and a column for each term."""
        if not self.width:
            return np.empty((len(values), 0))
        return _truncated_powers(values, self.knots) @ self.weights


def _knots(sample: Matrix, count: int, tail: float) -> Matrix:
    """Halfway between even spacing, which serves the tails, and quantiles, which serve the bulk."""
    distinct: Matrix = sample[np.diff(sample, prepend=-np.inf) > 0]
    if len(distinct) <= count:
        return distinct
    shares = np.linspace(tail, 1 - tail, count)
    quantiles = sample[np.rint(shares * (len(sample) - 1)).astype(int)]
    if quantiles[0] == quantiles[-1]:
        return distinct[:1]
    return np.asarray((quantiles + np.linspace(quantiles[0], quantiles[-1], count)) / 2)


def _truncated_powers(values: Matrix, knots: Matrix) -> Matrix:
    """The constant, the line, and a natural cubic for each knot but the last two."""
    x, at = ((own - knots[0]) / (knots[-1] - knots[0]) for own in (values, knots))
    inside = x.clip(max=1)
    past = np.maximum(inside - at[:-1, None], 0)
    # Past the last knot the tangent is followed, since far cubes would cancel all their digits.
    cubes = past * past * (past + 3 * (x - inside)) / (1 - at[:-1, None])
    return np.vstack([np.ones(len(x)), x, cubes[:-1] - cubes[-1]]).T


def _bending(knots: Matrix) -> Matrix:
    """The integrals of the products of those cubics' second derivatives, up to a factor."""
    at = (knots - knots[0]) / (knots[-1] - knots[0])
    ramps = np.maximum(at - at[:-1, None], 0) / (1 - at[:-1, None])
    bends, steps = ramps[:-1] - ramps[-1], np.diff(at)
    left, right = bends[:, :-1], bends[:, 1:]
    return np.asarray((2 * left + right) * steps @ left.T + (left + 2 * right) * steps @ right.T)
