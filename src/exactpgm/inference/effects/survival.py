"""Effects on a time to an event: on its restricted mean, and on its hazard."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from exactpgm.budget import Budget
from exactpgm.data.table import Column, FollowUp
from exactpgm.errors import InputError
from exactpgm.inference.effects.sample import Sample
from exactpgm.inference.factors.factor import Array
from exactpgm.prepare.survival import KaplanMeier
from exactpgm.regression.newton import Height, climb

# Past the time that this share of a group is followed, its curve rests on too few rows.
_STILL_FOLLOWED = 0.1
# Against terms of unit spread this moves no printed digit, but a group without events stays finite.
_RIDGE = 1e-4


def usual_horizon(cause: Column, rows: FollowUp) -> float:
    """A round time to which every level of the cause is followed."""
    is_known = ~np.isnan(rows.times) & ~cause.missing
    times = rows.times[is_known]
    groups = _strata(cause.take(np.flatnonzero(is_known)))
    last = min(np.quantile(times[own], 1 - _STILL_FOLLOWED, method="lower") for own in groups)
    if last <= 0:
        raise InputError(f"in a group of {cause.name!r}, nearly all times are 0; give --horizon")
    digits = 1 - math.floor(math.log10(last))
    return round(math.floor(last * 10.0**digits + 1e-9) / 10.0**digits, digits)


def with_restricted_times(sample: Sample, horizon: float) -> Sample:
    """The outcome becomes pseudo-observations of the time that is lived before the horizon.

    Each is the Kaplan-Meier mean of the row's level of the cause, plus the row's influence on
    that. Without censoring, it is the row's own time.
    """
    assert sample.outcome.follow_up
    values = np.empty(sample.rows)
    for members in _strata(sample.cause):
        rows, weights = sample.outcome.follow_up.take(members), sample.weights_of(members)
        curve = KaplanMeier.of(rows, weights)
        if curve.times[-1] < horizon and curve.survival[-1] > 0:
            raise InputError(f"some group is followed only to {curve.times[-1]:g}; lower --horizon")
        ends = np.append(curve.times.clip(max=horizon), horizon)
        later = (curve.survival * np.diff(ends))[::-1].cumsum()[::-1]
        pulls = later / (curve.at_risk * (1 - curve.hazards)).clip(1e-300)
        influence = (pulls * curve.hazards).cumsum()[curve.places]
        influence -= rows.is_seen * pulls[curve.places]
        values[members] = ends[0] + later[0] + weights.sum() * influence
    return replace(sample, outcome=replace(sample.outcome, values=values, follow_up=None))


def require_events(cause: Column, rows: FollowUp) -> None:
    for code, level in enumerate(cause.levels):
        if not rows.is_seen[cause.values == code].any():
            raise InputError(
                f"no row with {cause.name}={level} has the event, so there is no hazard ratio; "
                "use --scale difference"
            )


def _strata(cause: Column) -> list[NDArray[np.intp]]:
    codes = cause.values if cause.levels else np.zeros(len(cause.values))
    return [np.flatnonzero(codes == code) for code in np.unique(codes)]


class Cox(NamedTuple):
    """Proportional hazards at some `slopes`, with Efron's rule for ties.

    `scores` has each row's part of the gradient. The products of `roots` are its part of the
    information, but for what changes with time.
    """

    slopes: Array
    log_likelihood: float
    information: Array
    scores: Array
    roots: Array

    @classmethod
    def fitted(cls, terms: Array, rows: FollowUp, weights: Array, budget: Budget) -> "Cox":
        sets = _RiskSets(rows, weights)
        terms = terms - terms.mean(axis=1, keepdims=True)

        def height_at(slopes: Array) -> Height:
            budget.check()
            fit = sets.at(slopes, terms)
            return Height(fit.log_likelihood, fit.scores.sum(axis=1), fit.information)

        summit = climb(height_at, np.zeros(len(terms)), _RIDGE)
        return sets.at(summit.parameters, terms)._replace(information=summit.information)


class _RiskSets:
    """Each event has its own. Of d tied events, the k-th counts the tied rows less k / d."""

    def __init__(self, rows: FollowUp, weights: Array) -> None:
        self.is_seen, self.weights = rows.is_seen, weights
        times, self.ties = np.unique(rows.times[rows.is_seen], return_counts=True)
        # A row's place is that of the last event time that it reaches, counted from 1.
        self.places = np.searchsorted(times, rows.times, "right")
        self.of_set = np.repeat(np.arange(len(times)), self.ties)
        ranks = np.arange(len(self.of_set)) - (self.ties.cumsum() - self.ties)[self.of_set]
        self.gone = ranks / self.ties[self.of_set]
        self.set_weights = (self._by_time(weights * self.is_seen) / self.ties)[self.of_set]

    def at(self, slopes: Array, terms: Array) -> Cox:
        logs = slopes @ terms
        logs = (logs - logs.max()).clip(-300)
        risks = self.weights * np.exp(logs)
        totals = self._over_sets(risks)
        means = np.array([self._over_sets(risks * line) for line in terms]) / totals
        hazards = self.set_weights / totals
        exposure = self._over_rows(hazards)
        usual = np.array([self._over_rows(hazards * line) for line in means])
        apart = terms - usual / exposure.clip(1e-300)
        at_event = np.array([self._of_sets(line)[self.places] for line in means])
        at_event /= np.append(1, self.ties)[self.places]
        events, expected = self.weights * self.is_seen, risks * exposure
        information = (terms * expected) @ terms.T - (means * self.set_weights) @ means.T
        return Cox(
            slopes,
            events @ logs - self.set_weights @ np.log(totals),
            information,
            events * (terms - at_event) - expected * apart,
            apart * np.sqrt(expected),
        )

    def _by_time(self, of_rows: Array) -> Array:
        return np.asarray(np.bincount(self.places, of_rows)[1:], float)

    def _of_sets(self, of_sets: Array) -> Array:
        return np.asarray(np.bincount(self.of_set + 1, of_sets), float)

    def _over_sets(self, of_rows: Array) -> Array:
        """For each risk set, the sum over its rows."""
        later, tied = (
            self._by_time(of_rows)[::-1].cumsum()[::-1],
            self._by_time(of_rows * self.is_seen),
        )
        return np.asarray(later[self.of_set] - self.gone * tied[self.of_set])

    def _over_rows(self, of_sets: Array) -> Array:
        """For each row, the sum over the risk sets that hold it."""
        earlier, tied = self._of_sets(of_sets).cumsum(), self._of_sets(of_sets * self.gone)
        return np.asarray(earlier[self.places] - self.is_seen * tied[self.places])
