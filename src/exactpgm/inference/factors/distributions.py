"""A measurement's distribution in each row, for draws, moments and intervals."""

import math
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.inference.factors.factor import Array
from exactpgm.regression.likelihoods import OWN_UNITS, Counts, Likelihood, bounded_exp

DEVIATES = np.linspace(-4.5, 4.5, 91)
_SHARES = np.exp(-(DEVIATES**2) / 2) / np.exp(-(DEVIATES**2) / 2).sum()
_MOST_VALUES = 2000
_NORMAL = NormalDist()  # SciPy takes longer to import than most fits do.


class Noise(NamedTuple):
    """A shape that is not normal: the value at each of some normal deviates."""

    deviates: Array
    values: Array
    # Stand-ins at `DEVIATES`, whose mean and variance are exactly those of the residuals.
    nodes: Array

    @classmethod
    def of(cls, residuals: Array, weights: Array | None) -> "Noise":
        if weights is None:
            values, shares = np.sort(residuals), np.full(len(residuals), 1 / len(residuals))
        else:
            order = np.argsort(residuals)
            values, shares = residuals[order], weights[order] / weights.sum()
        ends = np.append(0, shares.cumsum())
        totals = np.interp(
            np.append(0, _SHARES.cumsum()), ends, np.append(0, (shares * values).cumsum())
        )
        nodes, mean = np.diff(totals) / _SHARES, shares @ values
        ratio = shares @ (values - mean) ** 2 / (_SHARES @ (nodes - mean) ** 2 + 1e-300)
        kept = np.arange(len(values))
        if len(kept) > _MOST_VALUES:  # Evenly in the deviates, so that the tails keep every value.
            kept = np.searchsorted(
                ends[1:-1], [*map(_NORMAL.cdf, np.linspace(-6, 6, _MOST_VALUES))]
            )
            kept = kept[np.diff(kept, prepend=-1) > 0]
        middles = (ends[kept] + shares[kept] / 2).clip(1e-12, 1 - 1e-12)
        deviates = np.array([*map(_NORMAL.inv_cdf, middles.tolist())])
        return cls(deviates, values[kept], mean + (nodes - mean) * math.sqrt(ratio))


class Amounts(NamedTuple):
    """A measurement's distribution in each row. Its density is always that of the likelihood."""

    likelihood: Likelihood
    location: Array
    extra: Any
    noise: Noise | None
    bounds: tuple[float, float]

    def at(self, deviates: Any) -> Array:
        noise = np.broadcast_to(deviates, len(self.location))
        if self.noise:
            noise = np.interp(noise, self.noise.deviates, self.noise.values)
        return self.likelihood.at(noise, self.location, self.extra).clip(*self.bounds)

    def draw(self, rng: np.random.Generator) -> Array:
        if not isinstance(own := self.likelihood, Counts) or own.is_truncated:
            return self.at(rng.standard_normal(len(self.location)))
        mean, size = bounded_exp(self.location), bounded_exp(self.extra)
        mean = rng.gamma(size, mean / size) if own.has_parameter else mean
        return np.asarray(rng.poisson(mean.clip(max=1e18)), float).clip(*self.bounds)

    def log_density(self, values: NDArray[Any]) -> Array:
        return self.likelihood.derivatives(values, False, self.location, self.extra).logs

    def figures(self) -> Array:
        if isinstance(self.likelihood, Counts):
            return self.likelihood.moments(self.location, self.extra)
        nodes = self.noise.nodes if self.noise else DEVIATES / math.sqrt(_SHARES @ DEVIATES**2)
        values = self.likelihood.at(nodes[:, None], self.location, self.extra)
        if self.likelihood.family != OWN_UNITS.family:
            values = values.clip(*self.bounds)
        mean, within = _SHARES @ values, _SHARES @ values.clip(*self.bounds)
        # Least squares is unbiased as it stands, so a mean yields only where it comes near a bound.
        held = mean.clip(*((bound + within) / 2 for bound in self.bounds))
        return np.array([held, _SHARES @ (values - mean) ** 2])


class Piled(NamedTuple):
    """One value with some `chance`, and otherwise the `rest`."""

    pile: float
    chance: Array
    rest: Amounts

    def at(self, deviates: Any) -> Array:
        from scipy.special import ndtr, ndtri

        shares, left = ndtr(deviates), (1 - self.chance).clip(1e-12)
        below, above = (
            self.rest.at(ndtri((own / left).clip(1e-12, 1 - 1e-12)))
            for own in (shares, shares - self.chance)
        )
        above = np.where(shares > self.chance, np.maximum(above, self.pile), self.pile)
        return np.where((shares < left) & (below < self.pile), below, above)

    def draw(self, rng: np.random.Generator) -> Array:
        return np.where(rng.random(len(self.chance)) < self.chance, self.pile, self.rest.draw(rng))

    def log_density(self, values: NDArray[Any]) -> Array:
        is_piled = values == self.pile
        logs = np.log(np.where(is_piled, self.chance, 1 - self.chance).clip(1e-300))
        return np.asarray(logs + np.where(is_piled, 0, self.rest.log_density(values)))

    def figures(self) -> Array:
        (mean, variance), left = self.rest.figures(), 1 - self.chance
        gap = mean - self.pile
        return np.array([self.pile + left * gap, left * (variance + self.chance * gap**2)])
