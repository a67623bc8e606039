"""Likelihoods of a measurement, each with a location and at most one other parameter.

Their distributions are given by quantile functions of a standard normal deviate. Draws, moments and
intervals all follow from those.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from exactpgm.regression.newton import Array
from exactpgm.regression.supports import Limit

_LARGEST_EXPONENT, _NUDGE = 100, 1e-3


def bounded_exp(logs: Array) -> Array:
    return np.exp(np.minimum(logs, _LARGEST_EXPONENT))


class Derivatives(NamedTuple):
    """Each row's log density, and its derivatives by the location and by the other parameter.

    The second derivatives, `bend` and those after it, have their signs turned.
    """

    logs: Array
    slope: Array
    bend: Array
    extra_slope: Any = 0
    extra_bend: Any = 0
    across: Any = 0


class Scale(NamedTuple):
    family: str
    forth: Callable[[Any], Any]
    back: Callable[[Any], Any]
    log_slope: Callable[[Any], Any]
    ends: tuple[float, float]


OWN_UNITS = Scale("linear", lambda y: y, lambda t: t, lambda y: 0.0, (-math.inf, math.inf))
LOGARITHM = Scale("log-normal", np.log, bounded_exp, lambda y: -np.log(y), (0, math.inf))
LOG_ODDS = Scale(
    "logit-normal",
    lambda y: np.log(y / (1 - y)),
    lambda t: 1 / (1 + bounded_exp(-t)),
    lambda y: -np.log(y * (1 - y)),
    (0, 1),
)


@dataclass(frozen=True)
class NormalNoise:
    """Normal noise on some scale, which is standardised. Its parameter is the log of its sd."""

    scale: Scale
    centre: float
    spread: float
    floor: Limit | None = None
    ceiling: Limit | None = None
    is_survival: bool = False
    # Other rows may hold a value that the scale lacks, such as 0. These stand in for it.
    inside: tuple[float, float] = (-math.inf, math.inf)
    has_parameter: ClassVar[bool] = True

    @property
    def is_censored(self) -> bool:
        return bool(self.floor or self.ceiling or self.is_survival)

    @property
    def family(self) -> str:
        return "censored " * self.is_censored + self.scale.family

    def linear(self, values: Array) -> Array:
        """On the scale of the location. A value at a limit stands at that limit."""
        return np.asarray((self.scale.forth(self._within(values)) - self.centre) / self.spread)

    def derivatives(
        self, values: Array, unfinished: Any, location: Array, extra: Any
    ) -> Derivatives:
        sd = np.exp(extra)
        noise = (self.linear(values) - location) / sd
        logs = self.scale.log_slope(self._within(values)) - math.log(self.spread) - extra
        logs = logs - (noise**2 + math.log(2 * math.pi)) / 2
        # Minus the first two derivatives by the noise, and whether the density has a factor 1 / sd.
        pull, bend, is_seen = noise, np.ones(len(noise)), np.ones(len(noise), bool)
        if self.is_censored:
            from scipy.special import log_ndtr

            below = values <= (self.floor.recorded if self.floor else -math.inf)
            above = unfinished | (values >= (self.ceiling.recorded if self.ceiling else math.inf))
            cut, pull = np.flatnonzero(below | above), noise.copy()
            sides, z = np.where(below[cut], 1, -1), noise[cut].clip(-1e4, 1e4)
            logs[cut], is_seen[cut] = log_ndtr(sides * z), False
            pull[cut] = -sides * np.exp(-(z**2 + math.log(2 * math.pi)) / 2 - logs[cut])
            bend[cut] = (pull[cut] * (pull[cut] - z)).clip(0, 1)
        across = bend * noise + pull
        by_extra = pull * noise - is_seen, across * noise, across / sd
        return Derivatives(logs, pull / sd, bend / sd**2, *by_extra)

    def log_likelihood(self, values: Array, weights: Array, extra: float) -> float:
        """Of uncensored rows whose residuals have just that spread."""
        own = math.log(self.spread) + extra + (math.log(2 * math.pi) + 1) / 2
        return float((weights * (self.scale.log_slope(self._within(values)) - own)).sum())

    def at(self, noise: Array, location: Array, extra: Any) -> Array:
        values = self.scale.back(self.centre + self.spread * (location + np.exp(extra) * noise))
        if self.floor:
            values = np.where(values < self.floor.at, self.floor.recorded, values)
        if self.ceiling:
            values = np.where(values > self.ceiling.at, self.ceiling.recorded, values)
        return np.asarray(values)

    def _within(self, values: Array) -> Array:
        low = self.floor.at if self.floor else self.inside[0]
        return values.clip(low, self.ceiling.at if self.ceiling else self.inside[1])


@dataclass(frozen=True)
class Counts:
    """Poisson, or negative binomial with the log of its size as the parameter.

    The location is the log of the mean, before any zeros are cut off.
    """

    has_parameter: bool = False
    is_truncated: bool = False
    centre: ClassVar[float] = 0.0
    spread: ClassVar[float] = 1.0

    @property
    def family(self) -> str:
        kind = "negative binomial" if self.has_parameter else "poisson"
        return "truncated " * self.is_truncated + kind

    def linear(self, values: Array) -> Array:
        return np.log(values + 0.5)

    def derivatives(
        self, values: Array, unfinished: Any, location: Array, extra: Any
    ) -> Derivatives:
        from scipy.special import betaln, gammaln

        mean, of_zero = bounded_exp(location), self._log_of_zero(location, extra)
        if self.has_parameter:
            size, sizes = (
                bounded_exp(extra),
                bounded_exp(extra + _NUDGE * np.array([[-1], [0], [1]])),
            )
            less, ways, more = _looked_up(
                lambda y: -np.log(y + sizes) - betaln(y + 1, sizes), values
            )
            share = mean / (mean + size)
            pull, slope = size * share, values * (1 - share)
            # Each line is as in `Derivatives`: for a count of 0, and what this count adds to that.
            zero = [of_zero, -pull, pull - pull * share, of_zero + pull]
            zero += [-zero[3] - pull * share, pull * share]
            logs, bend = ways + values * (location - extra + of_zero / size), slope * share
            rest = [logs, slope, bend, (more - less) / (2 * _NUDGE) - slope]
            rest += [(2 * ways - less - more) / _NUDGE**2 + bend, -bend]
        else:
            zero = [of_zero, -mean, mean]
            rest = [values * location - _looked_up(lambda y: gammaln(y + 1), values), values, 0]
        if self.is_truncated:
            kept = -np.expm1(of_zero) + 1e-100
            odds, by_location, by_extra = np.exp(of_zero) / kept**2, zero[1], zero[3 % len(zero)]
            zero = [of_zero - np.log(kept), *(own / kept for own in zero[1:])]
            pairs = (2, by_location**2), (4, by_extra**2), (5, by_location * by_extra)
            for place, product in pairs[: 3 if self.has_parameter else 1]:
                zero[place] -= odds * product
        return Derivatives(*map(np.add, zero, rest))

    def at(self, noise: Array, location: Array, extra: Any) -> Array:
        from scipy.special import nbdtrik, ndtr, pdtrik

        shares, mean = ndtr(noise.clip(-7, 7)), bounded_exp(location)
        zeros = np.exp(self._log_of_zero(location, extra))
        if self.is_truncated:
            shares = zeros + (1 - zeros) * shares
        size = bounded_exp(extra)
        counts = (
            nbdtrik(shares, size, size / (size + mean))
            if self.has_parameter
            else pdtrik(shares, mean)
        )
        counts = np.where(shares <= zeros, 0, np.ceil(np.where(np.isfinite(counts), counts, mean)))
        return np.maximum(counts, float(self.is_truncated))

    def moments(self, location: Array, extra: Any) -> Array:
        mean = bounded_exp(location)
        square = mean + mean**2 * (1 + self.has_parameter / bounded_exp(extra))
        if self.is_truncated:
            kept = -np.expm1(self._log_of_zero(location, extra)) + 1e-300
            mean, square = mean / kept, square / kept
        return np.array([mean, (square - mean**2).clip(0)])

    def _log_of_zero(self, location: Array, extra: Any) -> Array:
        if self.has_parameter:
            return np.asarray(-bounded_exp(extra) * np.logaddexp(0, location - extra))
        return -bounded_exp(location)


class Sizes(Counts):
    """Poisson's quasi-likelihood, which fits the mean of any positive values. Theirs is near 1."""

    def linear(self, values: Array) -> Array:
        return np.asarray(np.log((values + 1) / 2))

    def derivatives(
        self, values: Array, unfinished: Any, location: Array, extra: Any
    ) -> Derivatives:
        return Derivatives(values * location - (mean := bounded_exp(location)), values - mean, mean)


def _looked_up(function: Callable[[Array], Array], counts: Array) -> Array:
    """A slow function of counts, which is worked out once for each if they are small."""
    if counts.max() < len(counts) and ((places := counts.astype(np.intp)) == counts).all():
        return np.asarray(function(np.arange(counts.max() + 1)).take(places.clip(0), axis=-1))
    return function(counts)


Likelihood = NormalNoise | Counts
