"""Newton's method for the maximum of a log-likelihood."""

import math
from collections.abc import Callable, Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
# Of a log-likelihood.
PRECISION = 1e-9
_MOST_STEPS, _MOST_TRIES = 200, 30
# Damping rises by this factor when a step fails, and falls by it when one succeeds.
_DAMPING = 4
# A step of d in a standardised slope leaves an error of under d^2 / 2. So one whose square is
# under this share of the standard error lands within a twentieth of that error.
_NEAR = 0.1


class Height(NamedTuple):
    """A log-likelihood at one point, its gradient, and its curvature with the sign turned."""

    value: float
    gradient: Array
    information: Array


class Summit(NamedTuple):
    """`value` is without the prior, and `information` is with it."""

    parameters: Array
    value: float
    information: Array
    is_reached: bool = True


def summed(parts: Iterable[Height]) -> Height:
    return reduce(lambda a, b: Height(a[0] + b[0], a[1] + b[1], a[2] + b[2]), parts)


def climb(
    height_at: Callable[[Array], Height | None],
    parameters: Array,
    prior: Array | float = 0,
    precision: float = PRECISION,
    is_warm: bool = False,
) -> Summit:
    """The maximum under normal priors with these precisions. A point with no height is ruled out.

    A start that `is_warm` is a fit to similar rows. The last step is then taken unseen, as soon as
    it is sure to land well within the standard errors, and often it is the only one.
    """

    def fee(point: Array) -> float:
        return float(prior * point @ point / 2)

    here, damping = height_at(parameters), 0.0
    assert here
    for _ in range(_MOST_STEPS):
        gradient, information = here.gradient - prior * parameters, here.information
        # Nested categories make a design singular. This gives them vast errors instead.
        information[np.diag_indices(len(gradient))] += (
            prior + 1e-13 * abs(information.diagonal()) + 1e-30
        )
        step, reached = _ascent(information, gradient), here.value - fee(parameters)
        if not gradient @ step > precision + 1e-13 * abs(reached):
            break
        if is_warm and (step**4 < _NEAR**2 * abs(np.linalg.inv(information).diagonal())).all():
            value = reached + gradient @ step / 2 + fee(parameters + step)
            return Summit(parameters + step, float(value), information)
        # Wild steps are along what few rows fix, as for a rare level. Levenberg's damping shortens
        # just those, where halving would hold back all the others too.
        for _ in range(_MOST_TRIES):
            if damping:
                step = _ascent(information + damping * np.eye(len(step)), gradient)
            there = height_at(point := parameters + step)
            if there and reached < there.value - fee(point) < math.inf:
                parameters, here, damping = point, there, damping / _DAMPING
                break
            damping += (_DAMPING - 1) * float(gradient @ step / (step @ step))
        else:
            break
    else:
        return Summit(parameters, here.value, information, is_reached=False)
    return Summit(parameters, here.value, information)


def _ascent(information: Array, gradient: Array) -> Array:
    step = np.linalg.solve(information, gradient)
    if gradient @ step < 0:  # Far from the top, a likelihood need not be concave.
        sizes, axes = np.linalg.eigh(information)
        step = axes @ (gradient @ axes / abs(sizes))
    return np.asarray(step)
