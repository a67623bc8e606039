"""The regression of a measurement's location under one of its likelihoods."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.regression.least_squares import DETERMINED, LeastSquares, Part
from exactpgm.regression.likelihoods import Derivatives, Likelihood, NormalNoise
from exactpgm.regression.newton import PRECISION, Array, Height, climb, summed

# It keeps the slope of a group with nothing but zeros finite, and moves no other visibly.
_PRIOR_SD = 30.0
# Of the logarithm of a spread or a size.
_LARGEST_EXTRA = 20


class Outcomes(NamedTuple):
    """Some rows. The parameters are the slopes, and then any other one of the likelihood."""

    likelihood: Likelihood
    outcome: Array
    unfinished: NDArray[np.bool_]
    design: Array
    weights: Array | None

    def of_terms(self, kept: NDArray[np.bool_]) -> "Outcomes":
        return self if kept.all() else self._replace(design=self.design[kept])

    def squares(self) -> Part:
        return self.design, self.likelihood.linear(self.outcome)[None], self.weights

    def derivatives(self, parameters: Array) -> Derivatives:
        location = parameters[: len(self.design)] @ self.design
        extra = parameters[-1] * self.likelihood.has_parameter
        found = self.likelihood.derivatives(self.outcome, self.unfinished, location, extra)
        found = found._replace(bend=found.bend.clip(1e-12))
        return found if self.weights is None else Derivatives(*(o * self.weights for o in found))

    def height(self, rows: Derivatives) -> Height:
        rooted, size = self.design * np.sqrt(rows.bend), len(self.design)
        gradient, information = self.design @ rows.slope, rooted @ rooted.T
        if self.likelihood.has_parameter:
            gradient, inner = np.append(gradient, rows.extra_slope.sum()), information
            information = np.full((size + 1, size + 1), rows.extra_bend.sum())
            information[:size, :size] = inner
            information[size, :size] = information[:size, size] = self.design @ rows.across
        return Height(float(rows.logs.sum()), gradient, information)

    def scores(self, rows: Derivatives) -> Array:
        return np.vstack(
            [self.design * rows.slope, *[rows.extra_slope] * self.likelihood.has_parameter]
        )


class Maximum(NamedTuple):
    """A term that earlier ones determine is not `kept`, and its slope is 0.

    Least squares gives no `log_likelihood`, which needs no further pass over the design.
    """

    slopes: Array
    extra: float
    kept: NDArray[np.bool_]
    log_likelihood: float | None
    information: Array


def maximum(
    likelihood: Likelihood,
    parts: Callable[[], Iterable[Outcomes]],
    start: tuple[Array, float] | None = None,
    precision: float = PRECISION,
) -> Maximum:
    """By least squares, and from there or from the `start` of a like fit by Newton's method."""

    def height_at(point: Array) -> Height | None:
        if likelihood.has_parameter and abs(point[-1]) > _LARGEST_EXTRA:
            return None
        some = (own.of_terms(kept) for own in parts())
        return summed(own.height(own.derivatives(point)) for own in some)

    (slopes,), (variance,), kept, products = LeastSquares.of(lambda: map(Outcomes.squares, parts()))
    variance = max(variance, DETERMINED / 2)
    extra = math.log(variance) / 2 if isinstance(likelihood, NormalNoise) else -math.log(variance)
    if isinstance(likelihood, NormalNoise) and not likelihood.is_censored:
        information = np.pad(products[np.ix_(kept, kept)] / variance, (0, 1))
        information[-1, -1] = 2 * products[0, 0]
        return Maximum(slopes, extra, kept, None, information)
    slopes, extra = (start[0] * kept, start[1]) if start else (slopes, extra)
    extra = float(np.clip(extra, -_LARGEST_EXTRA, _LARGEST_EXTRA))
    first = np.append(slopes[kept], [extra] * likelihood.has_parameter)
    found, value, information, _ = climb(
        height_at, first, prior_of(likelihood), precision, is_warm=bool(start)
    )
    slopes[kept], extra = found[: kept.sum()], float(found[-1]) * likelihood.has_parameter
    return Maximum(slopes, extra, kept, value, information)


def prior_of(likelihood: Likelihood) -> float:
    """The precision of each parameter's."""
    return (not is_least_squares(likelihood)) / _PRIOR_SD**2


def is_least_squares(likelihood: Likelihood) -> bool:
    return isinstance(likelihood, NormalNoise) and not likelihood.is_censored
