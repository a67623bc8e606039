"""The search for networks, by where their scores come from: a table or a file."""

from exactpgm.budget import Budget
from exactpgm.engines.parent_set_search import Solver, search_file
from exactpgm.engines.problem import Outcome, Request, ScoreProblem
from exactpgm.scores.local_scores import LocalScores


def search_parent_sets(
    problem: ScoreProblem, request: Request, budget: Budget, solver: Solver
) -> Outcome:
    """Answer the request with `solver`, an engine that is given listed scores only."""
    if isinstance(problem.source, LocalScores):
        return search_file(problem, request, budget, solver)
    from exactpgm.engines.table_networks import best_networks

    return best_networks(problem, request, budget, solver)
