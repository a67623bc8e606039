"""Making small searches behave like hard ones, so that they are split whatever the machine."""

import math
from dataclasses import replace

from exactpgm.engines import dispatch
from exactpgm.engines.native import statement_parts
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
    monkeypatch.setattr(statement_parts, "suits", lambda *_: False)
    return cutoffs


def by_open_nodes(monkeypatch):
    """In this process, the whole search runs out of time, and the first slices take one node.

    Returns the list to which the nodes that each slice leaves are added.
    """
    slow_until(monkeypatch, math.inf)
    monkeypatch.setattr(statement_parts, "suits", lambda *_: True)
    go_on, left = statement_parts.go_on, []

    def hurried(core, request, nodes):
        core.budget.work = 1 if len(left) < 20 else math.inf
        outcome, nodes, set_up = go_on(core, request, nodes)
        left.append(nodes)
        return outcome, nodes, set_up

    monkeypatch.setattr(statement_parts, "go_on", hurried)
    return left
