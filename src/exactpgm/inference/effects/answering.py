"""From a question about an effect to its estimate in each case."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from exactpgm.budget import Budget
from exactpgm.data.messages import listed
from exactpgm.data.table import Column, Covariance, Data
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.effects.cases import Case
from exactpgm.inference.effects.estimates import (
    Estimates,
    Means,
    Setting,
    estimates_of,
    means_of,
    pooled,
    slope_in,
)
from exactpgm.inference.effects.panels import without_past
from exactpgm.inference.effects.regression import regressed, reported_levels
from exactpgm.inference.effects.sample import Sample, Samples
from exactpgm.inference.effects.selection import Selection, most_terms, selected
from exactpgm.inference.effects.survival import require_events, usual_horizon, with_restricted_times
from exactpgm.inference.factors.equations import Coding
from exactpgm.inference.factors.factor import Array
from exactpgm.inference.values import value_in
from exactpgm.results.effects import Contrast

# A slope is taken over this share of the cause's spread.
_NUDGE = 1e-4
_CURVE_AT = (0.025, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.9, 0.975)
_OF_SUMS = ("difference", "hazard")
_ROWS_TO_RANK, _ROWS_A_COVARIATE = 20_000, 5


@dataclass(frozen=True)
class Question:
    """`contrast` holds two values of the cause, and `by` names the column of the subgroups.

    In a panel, a change that `is_lasting` holds no earlier value fixed.
    """

    cause: str
    outcome: str
    contrast: tuple[str, str] | None = None
    by: str | None = None
    scale: str = "difference"
    horizon: float | None = None
    is_lasting: bool = False


class Answer(NamedTuple):
    """`left_out` are covariates beyond what the rows support. `curve` has rows of x and figures."""

    case: Case
    estimates: Estimates
    adjusted: tuple[str, ...] = ()
    rows: int = 0
    imputations: int = 1
    lopsided: float = 0
    left_out: tuple[str, ...] = ()
    curve: Array | None = None
    is_curved: bool = False
    unused_rows: int = 0


class Answering:
    """`labels` name the estimates of each answer: a subgroup, if any, and a contrast."""

    def __init__(
        self, data: Data, graph: Graph, question: Question, cases: Sequence[Case], budget: Budget
    ) -> None:
        self._data, self.question, self._budget = data, question, budget
        ends = (question.cause, question.outcome)
        if isinstance(data, Covariance):
            if question != Question(*ends):
                raise InputError("a covariance matrix gives one slope, and takes no other question")
            self.labels: list[tuple[str | None, Contrast]] = [(None, Contrast(None, None, None))]
            return
        used = {name for case in cases for name in case.adjusted or ()}
        data = without_past(data) if question.is_lasting else data
        self._samples = Samples(data, graph, ends, used, budget)
        cause, outcome = (self._samples.columns[name] for name in ends)
        self.question = _suited(question, cause, outcome)
        self._settings, self._unit, changes = _settings(cause, question.contrast)
        levels: list[str | None] = [
            outcome.levels[level] for level in reported_levels(outcome.levels)
        ]
        self._groups = self._subgroups()
        self.labels = [
            (group, Contrast(*change, level))
            for group, change, level in product(self._groups or [None], changes, levels or [None])
        ]

    def answers(self, cases: Sequence[Case], with_curve: bool) -> Iterator[Answer]:
        """Only the first case gets a curve."""
        for place, case in enumerate(cases):
            self._budget.report("estimating the effect")
            if case.adjusted is None:
                size = len(self.labels)
                yield Answer(case, Estimates(np.zeros(size), np.zeros((size, size)), 1))
            elif isinstance(self._data, Covariance):
                yield self._from_covariance(self._data, case)
            else:
                yield self._from_rows(case, with_curve and not place)

    def _subgroups(self) -> tuple[str, ...]:
        if (by := self.question.by) is None:
            return ()
        if not self._samples.columns[by].levels:
            raise InputError(
                f"--by takes categories, and {by!r} is a measurement; cut it into some"
            )
        return self._samples.columns[by].levels

    def _from_covariance(self, data: Covariance, case: Case) -> Answer:
        adjusted, ends = case.adjusted or (), (self.question.cause, self.question.outcome)
        kept = adjusted if _ROWS_A_COVARIATE * len(adjusted) <= data.rows else case.needed
        estimates = slope_in(data, [data.names.index(name) for name in (*kept, *ends)])
        if estimates is None:
            raise self._not_estimable(kept)
        left_out = tuple(name for name in adjusted if name not in kept)
        return Answer(case, estimates, kept, data.rows, left_out=left_out)

    def _from_rows(self, case: Case, with_curve: bool) -> Answer:
        question, adjusted = self.question, self._samples.usable(case.adjusted or ())
        if question.by is not None and question.by not in adjusted:
            raise InputError(
                f"--by: {question.by!r} may come after {question.cause!r}, and then its groups "
                "cannot be compared; if it comes first, say so with --tier"
            )
        needed = {*case.needed, *filter(None, [question.by])}
        kept = _supported(self._samples.columns, adjusted, needed, question)
        samples = self._samples.of(kept, case.on_the_way, question.by)
        if question.horizon:
            samples = [with_restricted_times(sample, question.horizon) for sample in samples]
        self._budget.report("estimating the effect")
        # Imputations share their terms, or they would differ by more than their missing values.
        chosen = selected(samples[0], self._budget)
        found = [self._from_sample(sample, chosen, with_curve) for sample in samples]
        if any(own is None for own in found):
            raise self._not_estimable(kept)
        effects, curves = zip(*filter(None, found), strict=True)
        curve = None
        if curves[0] is not None:
            curve = np.column_stack([self._grid(), pooled(curves).intervals()])
            curve[:, 1:] = np.exp(curve[:, 1:]) if question.scale == "hazard" else curve[:, 1:]
        return Answer(
            case,
            pooled(effects),
            tuple(name for name in adjusted if name in kept),
            samples[0].rows,
            len(samples),
            chosen.lopsided,
            tuple(name for name in adjusted if name not in kept),
            curve,
            chosen.design != chosen.straight,
            len(self._samples.columns[question.cause].values) - samples[0].rows,
        )

    def _from_sample(
        self, sample: Sample, chosen: Selection, with_curve: bool
    ) -> tuple[Estimates, Estimates | None] | None:
        budget, question = self._budget, self.question

        design = chosen.design if question.contrast else chosen.straight
        if (regression := regressed(sample, design, budget)) is None:
            return None
        parts = [np.arange(sample.rows)]
        if sample.subgroups is not None:
            parts = [np.flatnonzero(sample.subgroups.values == k) for k in range(len(self._groups))]
        elif regression.is_linear and design.is_additive and question.scale in _OF_SUMS:
            parts = [np.arange(1)]  # Every row changes alike.
        changes: list[Means] = []
        for members in parts:
            if not len(members):
                return None
            if (means := means_of(regression, sample, self._settings, members, budget)) is None:
                return None
            changes.append(means.on_scale(question.scale).changes(self._unit))
        effects = estimates_of(regression, changes)
        if not with_curve or sample.cause.levels or len(sample.outcome.levels) > 2:
            return effects, None
        curved = regression if design == chosen.design else regressed(sample, chosen.design, budget)
        settings, everyone = [Setting(x) for x in self._grid()], np.arange(sample.rows)
        means = curved and means_of(curved, sample, settings, everyone, budget)
        return effects, estimates_of(curved, [means]) if curved and means else None

    def _grid(self) -> Array:
        values = self._samples.columns[self.question.cause].values
        return np.unique(np.nanquantile(values, _CURVE_AT, method="nearest"))

    def _not_estimable(self, adjusted: Sequence[str]) -> InputError:
        apart = f"apart from {listed(adjusted)}" if adjusted else "in them"
        return InputError(
            "the data cannot give this effect: there are too few rows, or "
            f"{self.question.cause!r} does not vary {apart}"
        )


def _suited(question: Question, cause: Column, outcome: Column) -> Question:
    """With its horizon, if it is about a restricted mean time."""
    if cause.follow_up:
        raise InputError(f"{cause.name!r} is a time to an event, which can only be the outcome")
    if question.scale == "odds" and not outcome.levels:
        raise InputError(f"--scale odds needs levels, and {outcome.name!r} is a measurement")
    if not outcome.follow_up:
        if question.scale == "hazard" or question.horizon:
            raise InputError(
                f"--scale hazard and --horizon need a time to an event, and {outcome.name!r} is "
                "none; learn the graph with --survival TIME,EVENT"
            )
        return question
    if question.scale != "hazard":
        return replace(
            question, horizon=question.horizon or usual_horizon(cause, outcome.follow_up)
        )
    if question.horizon:
        raise InputError("a hazard ratio is over all the time, so it takes no --horizon")
    require_events(cause, outcome.follow_up)
    return question


def _settings(
    cause: Column, contrast: tuple[str, str] | None
) -> tuple[list[Setting], float, list[tuple[str | None, str | None]]]:
    """The cause before a change and after each one, the size of a change, and their labels."""
    if contrast:
        values = [value_in(cause, text) for text in contrast]
        if values[0] == values[1]:
            raise InputError(f"--from and --to are both {contrast[0]!r}")
        start, end = (cause.levels[int(v)] for v in values) if cause.levels else contrast
        return [Setting(value) for value in values], 1, [(start, end)]
    if cause.levels:
        settings = [Setting(code) for code in range(len(cause.levels))]
        return settings, 1, [(cause.levels[0], end) for end in cause.levels[1:]]
    unit = _NUDGE * float(np.nanstd(cause.values))
    return [Setting(shift=-unit / 2), Setting(shift=unit / 2)], unit, [(None, None)]


def _supported(
    columns: dict[str, Column], adjusted: Sequence[str], needed: set[str], question: Question
) -> list[str]:
    """As many covariates as the rows support: those `needed`, then the closest to either end."""
    cause, outcome = columns[question.cause], columns[question.outcome]
    step = 1 + len(cause.values) // _ROWS_TO_RANK

    def centred(column: Column) -> Array:
        numbers = column.numbers[::step]
        numbers = np.nan_to_num(numbers - np.nanmean(numbers))
        return np.asarray(numbers / (np.linalg.norm(numbers) or 1))

    ends = np.array([centred(cause), centred(outcome)])
    closeness = {name: float(abs(ends @ centred(columns[name])).max()) for name in adjusted}
    kept, room = [], most_terms(outcome) - max(len(cause.levels) - 1, 1)
    for name in sorted(adjusted, key=lambda name: (name not in needed, -closeness[name])):
        column = columns[name]
        width = 1 if column.order != "none" else len(Coding(name, column.levels).terms)
        if name in needed or width <= room:
            kept.append(name)
            room -= width
    return kept
