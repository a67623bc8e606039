"""Making small searches behave like hard ones, so that they are split whatever the machine."""

from dataclasses import replace

from exactpgm.engines import dispatch
from exactpgm.engines.problem import Outcome, StatementProblem
from exactpgm.parallel.branching import ranked_branches


def slow_until(monkeypatch, constraints):
    """In this process, a problem with fewer constraints runs out of time, with a weak bound.

    Returns the list to which the cutoff of every other search is added.
    """
    solve, cutoffs = dispatch.solve, []

    def slow_solve(problem, request, budget):
        if len(problem.knowledge) >= constraints or not ranked_branches(problem, None):
            cutoffs.append(request.cutoff)
            return solve(problem, request, budget)
        any_graph = solve(problem, replace(request, top=1, all_optimal=False), budget)
        if any_graph.status == "infeasible":
            return any_graph
        budget.deadline = 0
        return Outcome("unknown", bound=0 if isinstance(problem, StatementProblem) else 1e9)

    monkeypatch.setattr(dispatch, "solve", slow_solve)
    return cutoffs
