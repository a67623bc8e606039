"""The native search over weighted statements: a good graph, then the proof, then the ties.

docs/methods/chain-graph-search.md describes the method.
"""

import math
import time

from exactpgm._chain import Wanted, kernel
from exactpgm.budget import Budget
from exactpgm.engines.native.statement_core import Core, Ranked, Settings, cutoff_of
from exactpgm.engines.problem import Outcome, Request, StatementProblem
from exactpgm.engines.ranking import MOST_TIES_SETTLED, seconds_for_ties
from exactpgm.models.equivalence import tie_key

_COSTLY, _FEW_TIES = 1000, 8
_BYTES_A_CLASS = 64 << 10
# Handing over more classes than this would hold up a run that has been told to stop.
_MOST_AFTER_A_STOP = 500


def solve(
    problem: StatementProblem, request: Request, budget: Budget, settings: Settings | None = None
) -> Outcome:
    """The best classes among the graphs that obey the problem's rules and hard statements."""
    started = time.monotonic()
    settings = settings or Settings()
    core = Core(problem, budget, settings)
    top = min(request.top, _room(budget))
    cutoff = cutoff_of(problem, request)
    wanted = Wanted(top, cutoff=cutoff)
    descents = _descents(len(problem.names), core.slots) if settings.local_search else 0
    guessed = core.improve(wanted, request.start, descents)
    # One more unit adds next to nothing to a costly proof, and then the proof meets every tie.
    meets_ties = top == 1 and bool(guessed) and guessed[0][0] >= _COSTLY
    if meets_ties:
        wanted = Wanted(1, _FEW_TIES, cutoff, only_few_ties=True)
    ranked, bound = core.prove(wanted, guessed, request.effort.for_statements(len(problem.names)))
    has_all_ties = meets_ties and bound is None and len(ranked) < _FEW_TIES
    ranked = ranked if has_all_ties else ranked[:top]
    if not ranked and bound is None:
        return Outcome("infeasible", complete=True, statistics={"nodes": core.nodes})

    proved_at = time.monotonic()
    complete = bound is None and (top == request.top or len(ranked) < top)
    if bound is None:
        share = seconds_for_ties(proved_at - started)
        ranked, settled = _settle(core, request, ranked, guessed, share, has_all_ties)
        complete = complete and settled
    if not complete and budget.spent():
        ranked = ranked[:_MOST_AFTER_A_STOP]
    bound = min(cost for cost in (bound, ranked[0][0] if ranked else None) if cost is not None)
    return Outcome(
        "unknown" if not ranked else "optimal" if bound == ranked[0][0] else "limit",
        core.solutions(ranked),
        problem.statements.in_user_units(bound),
        complete,
        seconds_on_ties=time.monotonic() - proved_at,
        statistics={
            "nodes": core.nodes,
            "method": core.method.name,
            "kernel": kernel(),
        },
    )


def _settle(
    core: Core, request: Request, proved: Ranked, guessed: Ranked, share: float, has_all_ties: bool
) -> tuple[Ranked, bool]:
    """The classes to return once their costs are proved, and whether they are all that was asked.

    Which of several tied classes the proof met depends on how its threads ran. This does not.
    """
    budget, best = core.budget, proved[0][0]
    wants_ties = request.all_optimal or request.settle_ties
    guessed_optimum = [found for found in guessed[:1] if found[0] == best]
    if guessed_optimum and not wants_ties and request.top == 1:
        return guessed_optimum, True
    if has_all_ties:
        return proved if wants_ties else proved[:1], True
    budget.report("settling ties", bound=core.problem.statements.in_user_units(best))
    most = _room(budget) if request.all_optimal else MOST_TIES_SETTLED if wants_ties else 0
    wanted = Wanted(len(proved), most + 1, cutoff=proved[-1][0], floor=best)
    ranked, unfinished = core.settle(wanted, proved, math.inf if request.all_optimal else share)
    if unfinished is not None and not request.all_optimal and request.top == 1:
        # How far the ties got is a matter of timing, so lead with an optimum that is not.
        first = guessed_optimum or core.first_found(best) or proved
        keys = [tie_key(core.graph(edges), core.problem.model) for _, edges in first + ranked]
        ranked = first + [tied for tied, key in zip(ranked, keys[1:], strict=True) if key > keys[0]]
    kept = max(len(proved), most)
    complete = not wants_ties or (unfinished is None and len(ranked) <= kept)
    return ranked[:kept], complete


def _descents(size: int, slots: int) -> int:
    """Few where the proof is quick anyway, and few where each one is slow."""
    affordable = 1_000_000_000 // max(1, slots * size**2)
    return max(1, min(affordable, max(2, min(size - 3, 12)) ** 2 // 2))


def _room(budget: Budget) -> int:
    return max(1, budget.memory // _BYTES_A_CLASS)
