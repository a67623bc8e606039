"""The search over pairs, stopped and taken up elsewhere from its open nodes."""

from collections.abc import Sequence

from exactpgm._chain import Wanted
from exactpgm.budget import Budget
from exactpgm.engines.native.statement_core import Core, OpenNode, Settings, cutoff_of
from exactpgm.engines.problem import Outcome, Request, StatementProblem
from exactpgm.engines.ranking import MOST_TIES_LISTED, MOST_TIES_SETTLED

WHOLE: OpenNode = 0, ""


def suits(problem: StatementProblem, budget: Budget) -> bool:
    """Not where growth may be far quicker, since that has no open nodes to hand on."""
    return not Core(problem, budget, Settings()).favours_growth


def go_on(
    core: Core, request: Request, nodes: Sequence[OpenNode]
) -> tuple[Outcome, list[OpenNode], float]:
    """The classes below the nodes; the nodes left, least bound first; about the seconds to set up.

    No later search comes back for ties, so they are sought at once. The outcome is `complete`
    if none was dropped.
    """
    ties = MOST_TIES_LISTED if request.all_optimal else MOST_TIES_SETTLED * request.settle_ties
    kept = max(ties, request.top)
    wanted = Wanted(request.top, ties + 1, cutoff_of(core.problem, request))
    ranked, left, set_up = core.go_on(wanted, nodes)
    solutions = core.solutions(ranked[:kept])
    bound = core.problem.statements.in_user_units(left[0][0]) if left else None
    outcome = Outcome("limit" if left else "optimal", solutions, bound, len(ranked) <= kept)
    return outcome, left, set_up / 1e9
