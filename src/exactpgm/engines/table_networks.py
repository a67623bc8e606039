"""The best networks for a table: a graph first, and then the proof.

A default limit on parents narrows the proof and never the answer. It is raised to cover the best
graph that is known, and again if a better one then turns up beyond it.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from exactpgm.budget import Budget
from exactpgm.engines.best_found import OrderSearch, most_parents
from exactpgm.engines.listed_families import families_of
from exactpgm.engines.parent_set_search import Solver, default_cap, search_table
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.ranking import beats
from exactpgm.engines.relay import relay
from exactpgm.errors import LimitReached
from exactpgm.graphs.graph import Graph
from exactpgm.scores.table_score import TableScore


def best_networks(
    problem: ScoreProblem, request: Request, budget: Budget, solver: Solver
) -> Outcome:
    source = problem.source
    assert isinstance(source, TableScore)
    is_lawful, orders = _lawfulness(problem, budget), OrderSearch(source, problem.rules)

    def relayed() -> Budget:
        return relay(budget.share(), budget, bounds_hold=False, accepts=is_lawful)

    def is_wanted(found: Solution) -> bool:
        least = -math.inf if request.cutoff is None else request.cutoff - SCORE_TOLERANCE
        return (found.value or 0) >= least and is_lawful(found.graph)

    given = None
    if request.start:
        scores = (source.family(*family) for family in families_of(request.start))
        given = Solution(request.start, math.fsum(scores))
    found = orders.first(request.start, relayed())
    while True:
        best = next((each for each in (found, given) if each and is_wanted(each)), None)
        start = best.graph if best else None
        if start is None:
            budget.work = math.inf
        seen = [graph for graph in (found and found.graph, start) if graph]
        cap = default_cap(problem, source, max(map(most_parents, seen), default=0))
        try:
            outcome = search_table(
                problem, replace(request, start=start), budget, solver, cap, found
            )
        except LimitReached as limit:
            if not best:
                raise
            outcome = Outcome("unknown", notes=() if budget.spent() else (str(limit),))
        if best and beats(best, next(iter(outcome.solutions), None)):
            outcome = with_best(outcome, best)
        if not outcome.solutions:
            return outcome
        is_proved = outcome.status == "optimal"
        if is_proved and not (
            "max_parents" in outcome.restrictions and beats(outcome.solutions[0], found)
        ):
            return outcome
        found = orders.again(outcome.solutions[0].graph, relayed(), is_last=not is_proved)
        if not (found and is_wanted(found) and beats(found, outcome.solutions[0])):
            return outcome
        if not is_proved:
            return with_best(outcome, found)


def with_best(outcome: Outcome, best: Solution) -> Outcome:
    """An outcome led by a graph that is better than its own, and which it has not proved."""
    bound = None if outcome.bound is None else max(outcome.bound, best.value or 0)
    solutions = (best, *outcome.solutions)
    return replace(outcome, status="limit", solutions=solutions, bound=bound, complete=False)


def _lawfulness(problem: ScoreProblem, budget: Budget) -> Callable[[Graph], bool]:
    """The test of the knowledge that the search over orders may break."""
    rules = problem.rules
    if not (rules.ancestry or rules.no_immoralities or rules.separations):
        return lambda _: True
    from exactpgm.engines.native.class_members import MemberSearch

    assert isinstance(problem.source, TableScore)
    return MemberSearch(problem.source, rules, None, budget).is_lawful
