"""The best undirected graphs by score. docs/methods/undirected.md explains the search."""

import math
from typing import Literal

import numpy as np

from exactpgm import _undirected
from exactpgm.budget import Budget
from exactpgm.engines.problem import SCORE_TOLERANCE, Outcome, Request, ScoreProblem, Solution
from exactpgm.engines.ranking import MOST_TIES_LISTED, MOST_TIES_SETTLED, ranked
from exactpgm.graphs.graph import Graph
from exactpgm.knowledge.restrictions import Restrictions
from exactpgm.knowledge.rules import ABSENT, SYMMETRIC, Rules
from exactpgm.scores.pairwise import ends_of
from exactpgm.scores.table_score import TableScore

# The compiled search's states of a pair.
_OUT, _IN, _OPEN = range(3)
# For the local search, roughly in nanoseconds; and how many times that if time is given.
_LOCAL_WORK, _WITH_TIME = 1.5e9, 10
# Few proofs end between this share of the default work and all of it.
_SHARE_OF_WORK = 0.5
_BYTES_A_PAIR_OF_FEATURES = 160

_Separation = tuple[int, int, tuple[int, ...], bool]


def solve(problem: ScoreProblem, request: Request, budget: Budget) -> Outcome:
    """The source is a table with a score that has a pairwise form."""
    assert isinstance(problem.source, TableScore)
    score, rules, names = problem.source.pairwise(), problem.rules, problem.names
    if not rules.states.all():
        return Outcome("infeasible", complete=True)
    budget.require_memory(
        _BYTES_A_PAIR_OF_FEATURES * score.matrix.size,
        "the search over undirected graphs",
        "leave columns out with --drop",
    )
    spare = MOST_TIES_SETTLED if request.top > 1 else 0
    most = request.top + (MOST_TIES_LISTED if request.all_optimal else spare)

    def solution(gain: float, ends: list[int]) -> Solution:
        lines = [(names[u], names[v]) for u, v in zip(ends[::2], ends[1::2], strict=True)]
        return Solution(Graph(names, undirected=lines), score.empty + gain)

    def poll(phase: str, gain: float | None, bound: float | None, ends: list[int] | None) -> bool:
        graph, value = (None, None) if gain is None or ends is None else solution(gain, ends)
        bound = None if bound is None or restrictions else score.empty + bound
        budget.report(phase or "looking for a good graph", value, bound, graph)
        return budget.spent()

    restrictions: Restrictions = {}
    if score.most_features < len(score.matrix) and len(names) > 1:
        restrictions["max_features"] = score.most_features
    states = [rules.states == ABSENT, rules.states == SYMMETRIC]
    budget.report("looking for a good graph")
    found, is_complete, bound, nodes, work = _undirected.search(
        *score.arguments(),
        allowed=np.select(states, [_OUT, _IN], _OPEN).astype(np.uint8),
        most_neighbours=rules.max_neighbours.tolist(),
        most_features=score.most_features,
        separations=_separations(rules),
        first_graphs=[*([ends_of(request.start)] if request.start else []), _sparsest(rules)],
        top=request.top,
        most=most,
        tie=SCORE_TOLERANCE,
        cutoff=-math.inf if request.cutoff is None else request.cutoff - score.empty,
        local_work=_LOCAL_WORK * (1 if budget.work < math.inf else _WITH_TIME),
        most_work=_SHARE_OF_WORK * budget.work,
        poll=poll,
    )
    budget.spend(work)
    statistics = {"nodes": nodes}
    if not found:
        status: Literal["infeasible", "unknown"] = "infeasible" if is_complete else "unknown"
        return Outcome(status, complete=is_complete, restrictions=restrictions)

    best = found[0][0]
    tied = sum(gain >= best - SCORE_TOLERANCE for gain, _ in found)
    overflowed = request.all_optimal and tied == most
    solutions = ranked((solution(*each) for each in found), "undirected")
    is_optimal = bound <= best + SCORE_TOLERANCE
    bound = solutions[0].value or 0 if is_optimal else score.empty + bound
    return Outcome(
        "optimal" if is_optimal else "limit",
        tuple(solutions[: max(request.top, tied if request.all_optimal else 1)]),
        bound=bound if bound < math.inf else None,
        complete=is_complete and not overflowed,
        restrictions=restrictions,
        notes=(f"at least {most:,} graphs tie; no more were listed",) if overflowed else (),
        statistics=statistics,
    )


def _separations(rules: Rules) -> list[_Separation]:
    """Along lines, a node leads to another unless nothing at all is needed to separate them."""
    return [*rules.separations, *((a, b, (), not leads) for a, b, leads in rules.ancestry)]


def _sparsest(rules: Rules) -> list[int]:
    """The required edges, with a direct one for each required dependence where that is allowed."""
    joined = rules.states == SYMMETRIC
    for x, y, _, independent in _separations(rules):
        if not independent and rules.states[x, y] & SYMMETRIC:
            joined[x, y] = joined[y, x] = True
    ends: list[int] = np.argwhere(np.triu(joined)).ravel().tolist()
    return ends
