"""The objective's value for a graph that the user gives."""

from dataclasses import dataclass, replace
from typing import Any

from exactpgm.api.resources import budget_for
from exactpgm.api.task import Task, given_graph
from exactpgm.check import value_of
from exactpgm.check.value import why_infeasible
from exactpgm.errors import InputError
from exactpgm.io.sources import path_of, read_input
from exactpgm.models.model import ModelName
from exactpgm.options import Options


@dataclass(frozen=True)
class Evaluation:
    """`value` is None for a graph that is not feasible, and `reason` then says why."""

    model: ModelName
    objective: str
    value: float | None
    feasible: bool
    reason: str | None
    notes: tuple[str, ...]


def score(source: Any, graph: Any, **options: Any) -> Evaluation:
    """Evaluate a graph, a result or a graph file on an input. The keywords are those of `learn`."""
    given, own_model = given_graph(graph)
    settings = Options.from_keywords(options)
    if settings.asp:
        raise InputError("score cannot evaluate --asp rules; use learn with --engine clingo")
    settings = replace(settings, model=settings.model or own_model)
    with budget_for(settings) as budget:
        task = Task.of(read_input(source, settings, budget), settings)
        part = task.searched_part(given, path_of(graph) or "the graph")
        problem = task.optimisation(budget)
    value = value_of(problem, part)
    reason = why_infeasible(problem, part) if value is None else None
    return Evaluation(task.model, task.objective, value, value is not None, reason, task.notes())
