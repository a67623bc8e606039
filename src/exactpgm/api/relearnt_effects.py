"""An effect's interval over resamples, from each of which the graph is learnt again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from exactpgm.api.resample_search import ResampleSearch
from exactpgm.api.resampling import Resampling
from exactpgm.api.study import Study, class_of
from exactpgm.api.task import Task
from exactpgm.budget import Budget
from exactpgm.errors import InputError
from exactpgm.graphs.graph import Graph
from exactpgm.inference.effects.answering import Answering, Question
from exactpgm.inference.effects.cases import cases_of
from exactpgm.inference.effects.hidden_causes import identified
from exactpgm.inference.resampling import resample
from exactpgm.knowledge.isolated import without_isolated
from exactpgm.models.pag import partial_graph
from exactpgm.models.registry import model_named
from exactpgm.options import Options
from exactpgm.parallel.jobs import Record, for_workers
from exactpgm.results.effects import Contrast, RelearntInterval

Labels = Sequence[tuple[str | None, Contrast]]


@dataclass(frozen=True)
class _ResampledEffect:
    """The job of learning a resample's graph, and of estimating the effects that it allows."""

    search: ResampleSearch
    question: Question
    labels: Labels

    def __call__(self, number: int, budget: Budget) -> Record:
        record = self.search(number, budget)
        if not record["graph"]:
            return record
        # A search that used up its time still has its graph.
        rest = Budget(memory=budget.memory, seed=budget.seed, ceiling=budget.ceiling)
        try:
            return record | {"effects": self._effects(number, record, rest)}
        except InputError as error:
            return record | {"status": "refused", "graph": None, "reason": str(error)}

    def _effects(self, number: int, record: Record, budget: Budget) -> list[list[float]]:
        task, x, y = self.search.task, self.question.cause, self.question.outcome
        assert task.data is not None
        data = replace(task, evidence=resample(task.data, number, budget)).prepared(budget).data
        lacking = InputError(f"it lacks a level of {x!r} or {y!r}")
        if not {x, y} <= set(data.names):
            raise lacking
        graph = Graph.from_dict(record["graph"]).with_nodes(data.names)
        knowledge = without_isolated(task.knowledge, set(task.data.names) - set(data.names))
        if not model_named(task.model).is_ancestral:
            candidates = class_of(graph, task.model, data, knowledge)
            cases = cases_of(candidates, knowledge, x, y, False, budget).listed
        elif case := identified(partial_graph(graph), graph, x, y):
            cases = [case]
        else:
            return []
        answering = Answering(data, graph, self.question, cases, budget)
        if answering.labels != self.labels:
            raise lacking
        return [own.estimates.values.tolist() for own in answering.answers(cases, False)]


def relearnt_intervals(
    study: Study,
    options: Options,
    question: Question,
    labels: Labels,
    resamples: int,
    budget: Budget,
    note: Callable[[str], None],
) -> tuple[RelearntInterval, ...]:
    """Each resample has one vote, which its cases share."""
    result, data = study.result, study.prepared.given
    options = replace(
        options,
        model=options.model or (result.model if result else None),
        objective=options.objective or (result.objective if result else None),
        transform=options.transform or (result.reading.get("transform") if result else None),
    )
    task = replace(Task.of(data, options), options=for_workers(options), knowledge=study.knowledge)
    job = _ResampledEffect(ResampleSearch(task, ()), question, labels)
    records = Resampling(job, resamples, options, budget, note).run(data)
    budget.check()
    found = [record["effects"] for record in records if record["graph"]]
    if 2 * len(found) < resamples:
        raise InputError("over half of the resamples gave no graph; raise --time-limit")
    if unidentified := found.count([]):
        note(f"In {unidentified} of the resamples, the graph does not identify the effect.")
    if 2 * len(found := list(filter(None, found))) < resamples:
        return ()
    votes = np.concatenate([np.full(len(own), 1 / len(own)) for own in found])
    ends = np.quantile(
        np.concatenate(found), [0.025, 0.975], 0, method="inverted_cdf", weights=votes
    )
    ends = ends if question.scale == "difference" else np.exp(ends)
    return tuple(
        RelearntInterval(contrast, low, high, len(found))
        for (_, contrast), (low, high) in zip(labels, ends.T.tolist(), strict=True)
    )
