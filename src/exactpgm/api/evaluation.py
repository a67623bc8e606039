"""The objective's value for a graph that the user gives."""

from dataclasses import dataclass, replace
from typing import Any

from exactpgm.api.given_graphs import given_graph, reading_in
from exactpgm.api.interface import takes
from exactpgm.api.nodes import searched_part
from exactpgm.api.resources import budget_for
from exactpgm.api.task import Task, read_evidence
from exactpgm.check import value_of
from exactpgm.check.limits import beyond_limits
from exactpgm.check.value import why_infeasible
from exactpgm.engines.problem import ScoreProblem
from exactpgm.io.sources import path_of
from exactpgm.models.model import ModelName
from exactpgm.options import Options, ProblemOptions
from exactpgm.spelling import spelt


@dataclass(frozen=True)
class Evaluation:
    """`value` is None for a graph that is not feasible, and `reason` then says why."""

    model: ModelName
    objective: str
    value: float | None
    feasible: bool
    reason: str | None
    notes: tuple[str, ...]

    def __str__(self) -> str:
        from exactpgm.display.wording import describe_objective, number

        if self.value is None:
            return f"infeasible: {self.reason}"
        return f"{number(self.value)}\n{describe_objective(self.objective)}"


@takes(ProblemOptions)
def score(source: Any, graph: Any, options: ProblemOptions) -> Evaluation:
    """The objective's value for a graph of your own. The defaults are those of `learn`.

    Parameters
    ----------
    source : path, data frame or array
        Any input of `learn`.
    graph : Graph, result or path
        Its model is used, if it names one and `model` is not given.

    Returns
    -------
    Evaluation
        With no `value`, but a `reason`, if the graph breaks the knowledge or a hard statement.

    Examples
    --------
    >>> result = exactpgm.learn(frame, model="dag")
    >>> abs(exactpgm.score(frame, result).value - result.value) < 1e-4
    True
    >>> exactpgm.score(frame, result, forbid="a~c").feasible
    False
    """
    given, own_model = given_graph(graph, options.model)
    reading = reading_in(graph)
    transform = options.transform or reading.get("transform")
    settings = replace(Options.of(options), model=options.model or own_model, transform=transform)
    if options.factors is None and "factors" in reading:
        settings = replace(settings, factors=reading["factors"])
    with budget_for(settings) as budget:
        task = Task.of(read_evidence(source, settings, budget, given, reading), settings)
        part = searched_part(given, task.evidence, task.model, path_of(graph) or "the graph")
        problem, notes = task.optimisation(budget), task.notes(budget)
    value = value_of(problem, part)
    reason = spelt(why_infeasible(problem, part) or "") if value is None else None
    is_limited = options.max_block and isinstance(problem, ScoreProblem)
    if is_limited and beyond_limits(part, {"max_block": options.max_block}):
        value, reason = None, f"it has a block of more than {options.max_block} nodes"
    return Evaluation(task.model, task.objective, value, value is not None, reason, notes)
