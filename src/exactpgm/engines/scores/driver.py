"""The one search by score: find a graph, list candidates, prove, and widen the scope.

A default limit narrows a proof and never the answer. Graphs are sought without it, and it is raised
to hold the best one known. docs/methods/order-search.md follows a run.
"""

from exactpgm.budget import Budget
from exactpgm.engines.native.listed_networks import solve_listed
from exactpgm.engines.problem import Outcome, Request, ScoreProblem
from exactpgm.engines.scores.incumbent import Attempt, Incumbent
from exactpgm.engines.scores.ladder import ladder
from exactpgm.engines.scores.space import Run, Solver


def solve(
    problem: ScoreProblem, request: Request, budget: Budget, solver: Solver = solve_listed
) -> Outcome:
    """The best graphs, to within `SCORE_TOLERANCE`. Under the model dag, `solver` proves them."""
    assert request.cutoff is None
    incumbent = Incumbent(problem, request.options.max_block, budget)
    for space in ladder(Run(problem, request, budget, incumbent, solver), solve):
        space.find()
        while True:
            known = incumbent.best
            with incumbent.surviving_limits():
                for scope, prove, may_answer in space.listings():
                    with incumbent.stage(f"searching {space.name}", scope) as facts:
                        incumbent.record(Attempt(scope, prove(), may_answer))
                        facts["status"] = incumbent.last.outcome.status
                    del prove  # Its list can be most of the memory.
                    if incumbent.last.is_settled:
                        break
            is_proved = incumbent.last.is_settled
            # Where a proof has beaten the local search, that may now get beyond the proof's scope.
            is_narrow = incumbent.last.scope.max_parents is not None
            may_widen = is_narrow and incumbent.has_improved_on(known)
            if budget.spent() or (is_proved and not may_widen):
                break
            known = incumbent.best
            space.improve(is_last=not is_proved)
            if not (is_proved and incumbent.has_improved_on(known)):
                break
    return space.described(incumbent.answer())
