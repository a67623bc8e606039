"""The native engine for Bayesian networks. docs/methods/network-search.md describes it."""

from exactpgm.budget import Budget
from exactpgm.engines.native.listed_networks import solve_listed
from exactpgm.engines.network_sources import search_parent_sets
from exactpgm.engines.problem import Outcome, Request, ScoreProblem


def solve(problem: ScoreProblem, request: Request, budget: Budget) -> Outcome:
    """The best DAGs for a table or for listed scores. "Optimal" is within `SCORE_TOLERANCE`."""
    return search_parent_sets(problem, request, budget, solve_listed)
