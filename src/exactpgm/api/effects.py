"""`effect`: what setting one variable does to another."""

import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from exactpgm.api.resample_search import ResampleSearch
from exactpgm.api.resources import budget_for
from exactpgm.api.study import Study, class_of, on_gaps
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph, Pair
from exactpgm.inference.effects import Contrast, contrasts
from exactpgm.inference.possible_effects import percentile_intervals, possible_effects
from exactpgm.inference.readings import open_pairs
from exactpgm.inference.resampling import resample
from exactpgm.knowledge.isolated import without_isolated
from exactpgm.option_values import whole
from exactpgm.options import Options
from exactpgm.results.learnt import FORMAT_VERSION

_RESAMPLES = whole(20, 100_000)


class Effect(NamedTuple):
    """One answer, with its 95% interval. It holds if the open `directions` are as listed."""

    contrast: Contrast
    estimate: float
    low: float
    high: float
    error: float
    adjust_for: tuple[str, ...]
    has_path: bool
    directions: tuple[Pair, ...]


class RelearntInterval(NamedTuple):
    """A 95% interval over resamples, from each of which the graph was learnt again."""

    contrast: Contrast
    low: float
    high: float
    resamples: int


@dataclass(frozen=True)
class Effects:
    """What `effect` returns. docs/reference/answers.md describes each field."""

    cause: str
    outcome: str
    identified: bool
    effects: tuple[Effect, ...]
    settled_by: tuple[Pair, ...]
    through_lines: bool
    relearnt: tuple[RelearntInterval, ...] = ()
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        lists = {
            "effects": [_plain(each) for each in self.effects],
            "settled_by": [list(pair) for pair in self.settled_by],
            "relearnt": [_plain(each) for each in self.relearnt],
            "notes": list(self.notes),
        }
        return {"format": FORMAT_VERSION, **vars(self), **lists}

    def __str__(self) -> str:
        from exactpgm.display.answers import summarise_effects

        return summarise_effects(self)


def effect(
    source: Any, graph: Any, x: str, y: str, *, resamples: int | None = None, **options: Any
) -> Effects:
    """The total effect of x on y, for each way of reading the graph that the knowledge allows.

    With `resamples`, also an interval for which the graph is learnt again from each resample.
    """
    settings = Options.from_keywords(options)
    with budget_for(settings) as budget:
        study = Study.of(source, graph, settings, budget)
        cause, outcome = study.index(x, "the cause"), study.index(y, "the outcome")
        if cause == outcome:
            raise InputError(f"the cause and the outcome are both {x!r}")
        found = possible_effects(study.data, study.candidates(), x, y, budget)
        labels = contrasts(study.data, cause, outcome)
        relearnt = (
            () if resamples is None else tuple(_relearnt(study, settings, x, y, resamples, budget))
        )
    effects = tuple(
        Effect(label, value, low, high, error, each.adjusted, bool(each.through), each.directions)
        for each in found
        for label, (value, low, high, error) in zip(labels, each.figures().tolist(), strict=True)
    )
    return Effects(
        x,
        y,
        identified=len(found) == 1,
        effects=effects,
        settled_by=open_pairs([each.directions for each in found]),
        through_lines=any(each.is_through_lines for each in found),
        relearnt=relearnt,
        notes=(*study.notes(), *on_gaps(max(e.completions for e in found)), *study.on_ties()),
    )


def _relearnt(
    study: Study, options: Options, x: str, y: str, resamples: Any, budget: Budget
) -> Iterator[RelearntInterval]:
    try:
        resamples = _RESAMPLES.convert(resamples)
    except (ValueError, TypeError):
        raise InputError(f"--resamples must be {_RESAMPLES.expected}, not {resamples!r}") from None
    result = study.result
    options = replace(
        options,
        model=options.model or (result.model if result else None),
        objective=options.objective or (result.objective if result else None),
    )
    search = ResampleSearch(replace(Task.of(study.data, options), knowledge=study.knowledge), ())
    labels = contrasts(study.data, study.graph.index[x], study.graph.index[y])
    estimates, reasons = [], []
    budget.deadline = math.inf
    for number in range(resamples):
        budget.report(f"resampling: {number:,} of {resamples:,} done")
        budget.check()
        own = budget.share()
        own.deadline, own.listeners = time.monotonic() + options.time_limit, []
        record, data = search(number, own), resample(study.data, number, budget)
        try:
            if not record["graph"]:
                raise InputError(record["reason"])
            learnt = Graph.from_dict(record["graph"]).with_nodes(data.names)
            if not {x, y} <= learnt.index.keys() or labels != contrasts(
                data, learnt.index[x], learnt.index[y]
            ):
                raise InputError(f"it lacks a level of {x!r} or {y!r}")
            knowledge = without_isolated(study.knowledge, set(study.data.names) - set(data.names))
            candidates = class_of(learnt, search.task.model, data, knowledge)
            found = possible_effects(data, candidates, x, y, budget)
            estimates.append(np.array([each.estimates.values for each in found]))
        except InputError as error:
            reasons.append(str(error))
    if 2 * len(reasons) > resamples:
        raise InputError(f"over half of the resamples cannot be used. The first: {reasons[0]}")
    for label, (low, high) in zip(labels, percentile_intervals(estimates).tolist(), strict=True):
        yield RelearntInterval(label, low, high, len(estimates))


def _plain(record: Effect | RelearntInterval) -> dict[str, Any]:
    """A contrast's levels are left out where there are none."""
    levels = zip(("from", "to", "outcome"), record.contrast, strict=True)
    fields = {name: level for name, level in levels if level is not None} | record._asdict()
    del fields["contrast"]
    return dict(json.loads(json.dumps(fields)))
