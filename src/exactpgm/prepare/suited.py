"""How well a family fits under the likelihoods that `fit` has for values like its child's.

Levels, counts and piles have no density of noise. One that is made for them turns arrows round.
Each gain is a row's log-likelihood, less that under the values' own distribution.
"""

from typing import Protocol

import numpy as np

from exactpgm.prepare.densities import Blocks, Classified, Measured
from exactpgm.prepare.features import normal_scores
from exactpgm.regression.likelihoods import OWN_UNITS, Counts, Likelihood, NormalNoise
from exactpgm.regression.logistic import Logistic
from exactpgm.regression.maximum_likelihood import Outcomes, maximum
from exactpgm.regression.newton import climb
from exactpgm.regression.supports import Limit, Support
from exactpgm.scores.gaussian import Matrix

# A multinomial fit's time grows as the square of its slopes. With more, a discriminant serves.
_MOST_SLOPES, _MOST_ORDERED = 150, 12
# With a smaller share of the rows at its commonest value, a column is as good as continuous.
_LEAST_TIED = 0.1
# Of a log-likelihood, where an edge costs over 4. The prior keeps slopes finite.
_PRECISION, _PRIOR = 0.2, 0.01


class Child(Protocol):
    def gain(self, design: Blocks, factors: Blocks, cost: float) -> float:
        """The design starts with a constant. Each further parameter has this `cost` a row."""


def suited(values: Matrix, line: Matrix, is_ordered: bool, width: int) -> list[Child]:
    """For designs of about this `width`, which take the best of these.

    NaN is a missing value, and `line` has 0 there.
    """
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    if not is_ordered:
        is_small = len(counts) == 2 or 0 < (len(counts) - 1) * width <= _MOST_SLOPES
        return [_Levels(values, False) if is_small else Classified(line)]
    if len(counts) < 2 or counts.max() < _LEAST_TIED * counts.sum():
        return [Measured(line)]
    if len(counts) <= _MOST_ORDERED:
        return [_Levels(values, True)]
    if (support := Support.of(values)).pile is not None:
        hurdle = _Hurdle(values, support.pile)
        return (
            [hurdle, _censored(values, support)] if support.floor or support.ceiling else [hurdle]
        )
    if not (support.is_whole and support.least in (0, 1)):
        return [Measured(line)]
    # Each share is a parameter, which gains a half by chance.
    alone = counts @ np.log(counts / counts.sum()) - (len(counts) - 1) / 2
    return [_Amount(Counts(has_parameter=True), values - support.least, alone)]


class _Levels:
    """A logistic regression: multinomial, or by adjacent levels if they have an order."""

    def __init__(self, values: Matrix, is_ordered: bool) -> None:
        self._seen = ~np.isnan(values)
        _, self._codes, counts = np.unique(values[self._seen], False, True, True)
        places = np.linspace(0, 1, len(counts))
        self._features = places[None] if is_ordered else np.eye(len(counts))[1:]
        self._odds = np.log(counts[1:] / counts[0])
        self._alone = counts @ np.log(counts / counts.sum())

    def gain(self, design: Blocks, factors: Blocks, cost: float) -> float:
        model = Logistic(self._features, np.vstack(design)[1:].compress(self._seen, axis=1))
        first = np.append(self._odds, np.zeros(len(self._features) * len(model.design)))
        summit = climb(lambda at: model.height(at, self._codes, None), first, _PRIOR, _PRECISION)
        return float(summit.value - self._alone) / len(self._seen)


class _Hurdle:
    """Whether a row is off the pile, and the ranks of the rows that are."""

    def __init__(self, values: Matrix, pile: float) -> None:
        self._is_off = (values != pile) & ~np.isnan(values)
        self._chance = _Levels(np.where(np.isnan(values), np.nan, self._is_off), False)
        self._rest = Measured(normal_scores(values[self._is_off]))

    def gain(self, design: Blocks, factors: Blocks, cost: float) -> float:
        off = np.vstack(design).compress(self._is_off, axis=1)
        share = float(self._is_off.mean())
        spreading = [own.compress(self._is_off, axis=1) for own in factors]
        rest = share * self._rest.gain([off], spreading, cost / share)
        return self._chance.gain(design, (), cost) + rest - cost * (len(off) - 1)


class _Amount:
    def __init__(self, likelihood: Likelihood, values: Matrix, alone: float | None = None) -> None:
        self._likelihood, self._seen = likelihood, ~np.isnan(values)
        self._values = values[self._seen]
        self._alone = self._fitted([np.ones((1, len(values)))]) if alone is None else alone

    def gain(self, design: Blocks, factors: Blocks, cost: float) -> float:
        return (self._fitted(design) - self._alone) / len(self._seen)

    def _fitted(self, design: Blocks) -> float:
        lines, count = np.vstack(design).compress(self._seen, axis=1), len(self._values)
        rows = [Outcomes(self._likelihood, self._values, np.zeros(count, bool), lines, None)]
        value = maximum(self._likelihood, lambda: rows, precision=_PRECISION).log_likelihood
        assert value is not None
        return value


def _censored(values: Matrix, support: Support) -> _Amount:
    """A Tobit regression of the normal scores."""
    scores = normal_scores(values)
    steps = np.unique(scores[~np.isnan(scores)])
    floor = Limit(steps[1], steps[0]) if support.floor else None
    ceiling = Limit(steps[-2], steps[-1]) if support.ceiling else None
    return _Amount(NormalNoise(OWN_UNITS, 0, 1, floor, ceiling), scores)
