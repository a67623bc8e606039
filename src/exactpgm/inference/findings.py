"""Describing a result's edges, as far as time allows: their directions, figures and gains."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from exactpgm.budget import Budget
from exactpgm.data.limits import is_wide
from exactpgm.engines.problem import ScoreProblem
from exactpgm.errors import LimitReached
from exactpgm.inference.allowance import allowance
from exactpgm.inference.directions import Directions
from exactpgm.inference.edge_losses import removal_losses
from exactpgm.results.findings import EdgeFinding
from exactpgm.results.learnt import Learnt
from exactpgm.scores.table_score import TableScore

R = TypeVar("R", bound=Learnt)
# An edge whose gain implies this many times its correlation acts through an interaction.
_HIDDEN_STRENGTH = 1.5


def with_directions(result: R) -> R:
    """The result with its `edges`, but with no figure that takes time."""
    problem = result.run.problem if result.run else None
    return Directions(result, problem).unmeasured(result) if result.graph else result


def with_support(result: R, whole: Budget) -> R:
    """The result with its `edges`, and no figure but their support, if time allows that."""
    from exactpgm.inference.figures import with_figures

    assert result.run
    directions, budget = Directions(result, result.run.problem), allowance(whole)
    with suppress(LimitReached, MemoryError):
        return next(with_figures(directions.unmeasured(result), directions, budget))
    return directions.unmeasured(result)


def described(result: R, whole: Budget) -> R:
    """The result with as many figures as time allows, and a note if that is not all."""
    run = result.run
    if run is None or run.problem is None or result.graph is None:
        return with_directions(result)
    graph, directions = result.graph.with_nodes(run.problem.names), Directions(result, run.problem)
    # Among candidates the search is linear in the edges, as describing them is.
    searched = result.seconds * (5 if is_wide(len(graph.nodes)) else 1)
    result, budget = directions.unmeasured(result), allowance(whole, searched)
    try:
        if run.data and len(graph.nodes) > 1:
            from exactpgm.inference.figures import with_figures

            for further in with_figures(result, directions, budget):
                result = further
        if isinstance(run.problem, ScoreProblem):
            result = replace(result, edges=tuple(_with_gains(result, budget)))
            budget.check()
    except (LimitReached, MemoryError):
        note = "time or memory did not suffice for all the figures that describe the edges"
        result = replace(result, notes=(*result.notes, note))
    return result


def _with_gains(result: Learnt, budget: Budget) -> Iterator[EdgeFinding]:
    gains = {frozenset(pair): gain for pair, gain in removal_losses(result, budget).items()}
    assert result.run
    problem = result.run.problem
    source = problem.source if isinstance(problem, ScoreProblem) else None
    tabled = {source.names[v] for v in source.counted} if isinstance(source, TableScore) else set()
    for edge in result.edges:
        gain = gains.get(frozenset((edge.a, edge.b)))
        if (
            gain is not None
            and edge.strength is not None
            and result.rows
            and tabled & {edge.a, edge.b}
        ):
            # The correlation that would gain as much, had it no penalty to pay.
            implied = math.sqrt(-math.expm1(-2 * max(gain, 0) / result.rows))
            if implied > _HIDDEN_STRENGTH * edge.strength:
                edge = edge._replace(strength=round(implied, 6), sign=0, shape="joint")
        yield edge._replace(gain=gain and round(gain, 6))
