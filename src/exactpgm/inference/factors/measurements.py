"""Which likelihood a measurement has: of those that its values allow, the best by BIC."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.table import Column
from exactpgm.inference.factors.amounts import Amount, fit_amount
from exactpgm.inference.factors.cases import Cases
from exactpgm.inference.factors.distributions import Piled
from exactpgm.inference.factors.factor import Array, Values
from exactpgm.inference.factors.levels import Levels, best_levels
from exactpgm.inference.factors.stepwise import selected
from exactpgm.inference.factors.terms import Terms
from exactpgm.regression.least_squares import DETERMINED
from exactpgm.regression.likelihoods import (
    LOG_ODDS,
    LOGARITHM,
    OWN_UNITS,
    Counts,
    NormalNoise,
    Scale,
)
from exactpgm.regression.supports import Limit, Support
from exactpgm.results.fits import Coefficient

_ROWS_TO_CHOOSE = 2000
# The mean of an exponential can rest on a tail that no row shows. It ends at so many maxima.
_FARTHEST = 4
# Slopes in the data's own units are the easiest to read, so another scale pays for so many terms.
_FEE_OF_A_SCALE = 2
# Twice the log-likelihood by which counts must be more spread than Poisson's.
_OVERDISPERSED = 4
_SMALL_COUNT = 5
# The rows off a pile must be so many for each parameter, to have a regression of their own.
_ROWS_A_PARAMETER = 4


@dataclass(frozen=True)
class Hurdle:
    """Whether a row is off the `pile`, and a regression of the rows that are."""

    pile: float
    is_off: Levels
    rest: Amount

    @property
    def log_likelihood(self) -> float:
        return self.is_off.log_likelihood + self.rest.log_likelihood

    @property
    def dimension(self) -> int:
        return self.is_off.dimension + self.rest.dimension

    def distribution(self, values: Values, rows: int) -> Piled:
        chance = np.exp(self.is_off.distribution(values, rows).logs[0])
        return Piled(self.pile, chance, self.rest.distribution(values, rows))

    def refitted(self, cases: Cases, budget: Budget) -> "Hurdle":
        flags, rest = _split(cases, self.pile)
        amount = self.rest.refitted(rest, budget) if rest.rows > self.rest.dimension else self.rest
        return Hurdle(self.pile, self.is_off.refitted(flags, budget), amount)

    def coefficients(self, name: str, cases: Cases, budget: Budget) -> Iterator[Coefficient]:
        flags, rest = _split(cases, self.pile)
        for each in self.is_off.coefficients(name, flags, budget):
            yield each._replace(node=name, family="hurdle")
        outcome = self.is_off.coding.levels[1]
        for each in self.rest.coefficients(name, rest, budget):
            yield each._replace(outcome=outcome)


def best_measurement(
    column: Column, lines: Terms, cases: Cases, budget: Budget
) -> Amount | Hurdle | None:
    """None if the parents determine it. With no parents it keeps its own units and distribution."""
    if column.follow_up:
        return _fitted(_normal(LOGARITHM, cases, is_survival=True), lines, cases, budget)
    some, values = cases.some(_ROWS_TO_CHOOSE), column.values
    if not (linear_regression(lines, some, budget) or linear_regression(lines, cases, budget)):
        return None
    support = Support.of(values)
    if not lines.inputs or (support.least < 0 and support.pile is None):
        found = _fitted(_normal(OWN_UNITS, cases), lines, cases, budget)
        return replace(found, bounds=support.bounds)
    best = max(_tried(values, support, lines, some, budget), key=lambda own: _merit(own, some))
    if some is cases:
        return best
    if isinstance(best, Amount):
        return replace(_fitted(best.likelihood, lines, cases, budget), bounds=best.bounds)
    flags, rest = _split(cases, best.pile)
    amount = replace(_fitted(best.rest.likelihood, lines, rest, budget), bounds=best.rest.bounds)
    return Hurdle(best.pile, _chance(best.pile, lines, flags, budget), amount)


def linear_regression(lines: Terms, cases: Cases, budget: Budget) -> Amount | None:
    """None if it fits exactly."""
    found = fit_amount(_normal(OWN_UNITS, cases), lines, cases, budget)
    return None if math.exp(2 * found.extra) < DETERMINED else found


def _tried(
    values: Array, support: Support, lines: Terms, cases: Cases, budget: Budget
) -> Iterator[Amount | Hurdle]:
    """A density cannot be compared with a probability, so all treat a pile as having one."""
    pile, limits = support.pile, (support.floor, support.ceiling)
    if pile is not None:
        (flags, rest), others = _split(cases, pile), values[values != pile]
        if rest.rows >= _ROWS_A_PARAMETER * (lines.width + 1) and np.ptp(rest.outcome):
            floor, ceiling = (own if own and own.recorded != pile else None for own in limits)
            own = support._replace(
                least=others.min(), most=others.max(), floor=floor, ceiling=ceiling
            )
            amount = _best_amount(own, lines, rest, budget, is_truncated=pile == 0)
            yield Hurdle(pile, _chance(pile, lines, flags, budget), amount)
            if not any(own and own.recorded == pile for own in limits):
                return
    yield _best_amount(support, lines, cases, budget)


def _best_amount(
    support: Support, lines: Terms, cases: Cases, budget: Budget, is_truncated: bool = False
) -> Amount:
    floor, ceiling = support.floor, support.ceiling
    least = floor.at if floor else support.least
    most = ceiling.at if ceiling else support.most
    scales = [OWN_UNITS]
    # Over a narrow range, a logarithm is nearly a line.
    scales += [LOGARITHM] * bool(0 < 1.5 * least < most and support.least >= 0)
    scales += [LOG_ODDS] * bool(least > 0 and support.bounds[1] == 1 > most)
    fits = [_fitted(_normal(own, cases, floor, ceiling), lines, cases, budget) for own in scales]
    # Noise that is merely skewed is no reason to leave the data's own units.
    best = max(fits, key=lambda own: _merit(own, cases) + _gain_of_shape(own, cases))
    if support.is_whole and support.least >= 0 and not ceiling:
        likelihood = _counts(lines, cases, is_truncated, budget)
        # Whole numbers that are never small and vary widely, such as ages, need no such likelihood.
        if support.least <= _SMALL_COUNT or not likelihood.has_parameter:
            counts = _fitted(likelihood, lines, cases, budget)
            if all(_merit(counts, cases) > _merit(own, cases) for own in fits):
                best = counts
    low, high = support.bounds
    is_open = OWN_UNITS.family in best.likelihood.family
    return replace(best, bounds=(low, high if is_open else min(high, _FARTHEST * support.most)))


def _fitted(likelihood: NormalNoise | Counts, lines: Terms, cases: Cases, budget: Budget) -> Amount:
    fit = partial(fit_amount, likelihood, cases=cases, budget=budget)
    return selected(fit, fit(lines), cases, budget).with_noise(cases, budget)


def _normal(
    scale: Scale,
    cases: Cases,
    floor: Limit | None = None,
    ceiling: Limit | None = None,
    is_survival: bool = False,
) -> NormalNoise:
    low, high = (scale.ends[0] + cases.outcome.min()) / 2, (scale.ends[1] + cases.outcome.max()) / 2
    plain = NormalNoise(scale, 0, 1, floor, ceiling, is_survival, (low, high))
    values = plain.linear(cases.outcome)
    return replace(plain, centre=float(values.mean()), spread=float(values.std()) or 1.0)


def _counts(lines: Terms, cases: Cases, is_truncated: bool, budget: Budget) -> Counts:
    """Counts are judged beside the terms that a Poisson regression takes."""
    poisson = _fitted(Counts(False, is_truncated), lines, cases, budget)
    mean, variance = poisson.distribution(cases.parents, cases.rows).figures()
    excess = ((cases.outcome - mean) ** 2 - cases.outcome * variance / mean).sum()
    return Counts(bool(excess > math.sqrt(2 * _OVERDISPERSED * variance @ variance)), is_truncated)


def _chance(pile: float, lines: Terms, flags: Cases, budget: Budget) -> Levels:
    column = Column("", "discrete", flags.outcome, (f"{pile:g}", f"not {pile:g}"))
    return best_levels(column, lines, flags, budget)


def _split(cases: Cases, pile: float) -> tuple[Cases, Cases]:
    is_off = cases.outcome != pile
    return cases._replace(outcome=is_off.astype(np.int32)), cases.take(np.flatnonzero(is_off))


def _merit(model: Amount | Hurdle, cases: Cases) -> float:
    is_scaled = isinstance(model, Hurdle) or OWN_UNITS.family not in model.likelihood.family
    fee = (model.dimension + _FEE_OF_A_SCALE * is_scaled) * math.log(cases.rows) / 2
    return model.log_likelihood - fee


def _gain_of_shape(model: Amount, cases: Cases) -> float:
    """How much likelier the residuals are under their own density than under a normal one.

    That is a kernel estimate which leaves each residual out, on a scale that draws the tails in.
    """
    if not model.noise:
        return 0
    noise = model.residuals(cases)
    middle = np.median(noise)
    unit = float(np.mean(abs(noise - middle))) or 1.0
    drawn_in = np.arcsinh((noise - middle) / unit)
    logs = _log_density(drawn_in) - np.log(unit * np.cosh(drawn_in))
    return max(0, float(cases.weights @ (logs + (noise**2 + math.log(2 * math.pi)) / 2)))


def _log_density(values: Array) -> Array:
    steps, width = 8, 0.5 * values.std() * len(values) ** -0.2
    cells = ((values - values.min()) / width * steps).astype(np.intp)
    kernel = np.exp(-((np.arange(-4 * steps, 4 * steps + 1) / steps) ** 2) / 2)
    near = np.convolve(np.bincount(cells), kernel)[cells + 4 * steps] - 1
    return np.asarray(np.log((near + 0.1) / (len(values) * width * math.sqrt(2 * math.pi))))
