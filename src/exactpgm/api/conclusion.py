"""From an engine's outcome to a result: check it, and work out what the ties leave determined."""

import time
from collections.abc import Sequence
from dataclasses import replace

from exactpgm.api.members import Members
from exactpgm.api.result import Result
from exactpgm.budget import Budget
from exactpgm.check import tolerance, verify
from exactpgm.check.limits import verify_limits
from exactpgm.engines.problem import Outcome, Problem, Request, ScoreProblem, Solution
from exactpgm.errors import CheckError
from exactpgm.graphs.graph import Graph
from exactpgm.graphs.structure import common_ends, common_part
from exactpgm.models.equivalence import representative
from exactpgm.models.registry import model_named
from exactpgm.results.learnt import RankedClass

# How long the runners-up may still be checked for, once the budget is spent.
_GRACE_SECONDS = 0.3


def conclude(
    blank: Result,
    nodes: Sequence[str],
    problem: Problem,
    request: Request,
    outcome: Outcome,
    budget: Budget,
) -> Result:
    """Fill in `blank`. Its graphs are on `nodes`, which adds the constant columns."""
    restrictions = blank.restrictions | outcome.restrictions
    # A user's own rules can tell the members of a class apart.
    if isinstance(problem, ScoreProblem) and outcome.solutions and not request.user_rules:
        solutions = tuple(map(Members(problem, restrictions, budget).first, outcome.solutions))
        is_tight = outcome.bound == outcome.values[0]
        bound = solutions[0].value if is_tight else outcome.bound
        outcome = replace(outcome, solutions=solutions, bound=bound)
    assert outcome.status != "infeasible"
    result = replace(
        blank,
        status=outcome.status,
        bound=outcome.bound,
        restrictions=restrictions,
        notes=(*blank.notes, *outcome.notes),
        statistics=outcome.statistics,
    )
    if not outcome.solutions:
        return result
    budget.report("checking the result")
    best = outcome.solutions[0]
    tied = _tied(problem, outcome)
    wanted = max(request.top, len(tied) if request.all_optimal else 1)
    classes = _checked(problem, outcome.solutions[:wanted], nodes, budget)
    result = replace(
        result,
        value=best.value,
        graph=classes[0].graph,
        equivalence_class=classes[0].equivalence_class,
    )
    if isinstance(problem, ScoreProblem) and model_named(problem.model).has_blocks:
        for each in classes:
            verify_limits(each.graph, result.restrictions)
    # A user's own objective ranks the graphs by more than their value, and leaves no bound on it.
    if outcome.own_costs is None:
        _verify_bound(result, problem)
    complete = outcome.status == "optimal" and outcome.complete
    if request.top > 1 or request.all_optimal:
        all_checked = len(classes) == len(outcome.solutions[:wanted])
        result = replace(result, classes=classes, classes_complete=complete and all_checked)
    if outcome.status != "optimal":
        return result
    if len(tied) > 1:
        verify(problem, *tied[1])
        result = replace(result, unique=False)
    if complete and (request.settle_ties or request.all_optimal or len(tied) < request.top):
        shared = (common_ends if model_named(problem.model).is_ancestral else common_part)(
            [representative(graph, problem.model, problem.targets) for graph, _ in tied]
        )
        result = replace(result, unique=len(tied) == 1, determined=shared.with_nodes(nodes))
    return result


def ranked(
    problem: Problem, graph: Graph, value: float | None, nodes: Sequence[str]
) -> RankedClass:
    """A graph that the checker has confirmed, with its class."""
    verify(problem, graph, value)
    whole = graph.with_nodes(nodes)
    return RankedClass(value, whole, representative(whole, problem.model, problem.targets))


def _checked(
    problem: Problem, solutions: Sequence[Solution], nodes: Sequence[str], budget: Budget
) -> tuple[RankedClass, ...]:
    classes = []
    in_time_at = time.monotonic()
    for graph, value in solutions:
        classes.append(ranked(problem, graph, value, nodes))
        if not budget.spent():
            in_time_at = time.monotonic()
        elif time.monotonic() - in_time_at > _GRACE_SECONDS:
            break
    return tuple(classes)


def _tied(problem: Problem, outcome: Outcome) -> list[Solution]:
    """The best solution, and those that are as good."""
    best, *others = outcome.solutions
    if costs := outcome.own_costs:
        return [
            each for each, cost in zip(outcome.solutions, costs, strict=True) if cost == costs[0]
        ]
    lead = best.value or 0
    return [best, *(o for o in others if abs((o.value or 0) - lead) <= problem.tie_tolerance)]


def _verify_bound(result: Result, problem: Problem) -> None:
    if result.value is None or result.bound is None:
        if result.status == "optimal":
            raise CheckError("the engine claimed an optimum without a bound")
        return
    room = result.value - result.bound if result.minimised else result.bound - result.value
    slack = tolerance(problem, result.value)
    if room < -slack or (result.status == "optimal" and room > slack):
        raise CheckError(
            f"the engine's bound {result.bound} does not fit the value {result.value} and the "
            f"status {result.status}"
        )
