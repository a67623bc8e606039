"""The independent checker. It shares no code with the engines, and sees every answer first."""

import math

from exactpgm.check.knowledge import broken
from exactpgm.check.value import value_of
from exactpgm.engines.problem import SCORE_TOLERANCE, Problem, ScoreProblem, TestingProblem
from exactpgm.errors import CheckError
from exactpgm.graphs.graph import Graph
from exactpgm.models.validity import why_invalid
from exactpgm.scores.table_score import TableScore

__all__ = ["tolerance", "value_of", "verify"]


def tolerance(problem: Problem, value: float) -> float:
    """How far two computations of one value may differ."""
    if not isinstance(problem, ScoreProblem):
        return 0
    # The ridge of 1e-7 lets each of up to 100 features of curves magnify round-off 1e7 times.
    is_curved = isinstance(problem.source, TableScore) and problem.source.is_curved
    return SCORE_TOLERANCE + (1e-7 if is_curved else 1e-9) * abs(value)


def verify(problem: Problem, graph: Graph, value: float | None) -> None:
    """Raise CheckError unless the graph is in the model, obeys the knowledge and has this value."""
    if graph.nodes != problem.names:
        raise CheckError("the engine's graph is not on the problem's variables")
    if reason := why_invalid(graph, problem.model):
        raise CheckError(f"the engine's graph is invalid: {reason}")
    if disobeyed := broken(problem.knowledge, graph, problem.model):
        raise CheckError(f"the engine's graph breaks the constraint: {disobeyed[0].cited()}")
    if isinstance(problem, TestingProblem):
        return
    actual = value_of(problem, graph)
    if actual is None:
        raise CheckError("the engine's graph is ruled out by the evidence")
    if value is None or not math.fabs(actual - value) <= tolerance(problem, actual):
        raise CheckError(f"the engine gave its graph the value {value}, but it has {actual}")
