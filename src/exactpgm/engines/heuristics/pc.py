"""Studený's recovery algorithm (1997), in a form that does not depend on the variables' order.

The skeleton comes from the stable PC search. Two non-adjacent nodes are the parents of a complex if
adding a neighbour to their separators makes them dependent; the separators vote on that.
"""

from itertools import combinations

from exactpgm.budget import Budget
from exactpgm.engines.heuristics.draft import Draft, thin
from exactpgm.engines.heuristics.frame import run_heuristic
from exactpgm.engines.heuristics.oracle import Given, Oracle
from exactpgm.engines.problem import Outcome, Request, TestingProblem

# Once a pair has a separator and this many sets were tried, larger sets are left out of its vote.
_ENOUGH_SETS = 256


def solve(problem: TestingProblem, request: Request, budget: Budget) -> Outcome:
    return run_heuristic("pc", _search, problem, request, budget)


def _search(draft: Draft, oracle: Oracle) -> None:
    oracle.budget.report("finding the skeleton")
    for x in range(oracle.size):
        later = [y for y in range(x + 1, oracle.size) if not draft.forbidden(x, y)]
        for y, answer in zip(later, oracle.ask((x, y, ()) for y in later), strict=True):
            if answer >= 0:
                draft.join(x, y)
    optional = [pair for pair in draft.edges() if not draft.required(*pair)]
    for _ in thin(draft.adjacent, optional + [(y, x) for x, y in optional], oracle, stable=True):
        pass
    oracle.budget.report("finding the complexes")
    for x in range(oracle.size):
        for y in _possible_partners(x, draft, oracle):
            draft.vote(x, y, _separators(x, y, draft, oracle), oracle)


def _possible_partners(x: int, draft: Draft, oracle: Oracle) -> list[int]:
    """The later nodes that may share a complex with x.

    The parents of a complex are dependent given any set that meets it, such as the neighbours of
    either. Asking that first spares nearly all pairs of a large graph their vote.
    """
    near = draft.adjacent
    others = [y for y in range(x + 1, oracle.size) if near[x] and near[y] and y not in near[x]]
    answers = oracle.ask((x, y, near[end]) for y in others for end in (x, y))
    return [y for place, y in enumerate(others) if max(answers[2 * place : 2 * place + 2]) >= 0]


def _separators(x: int, y: int, draft: Draft, oracle: Oracle) -> list[Given]:
    """The subsets of either node's neighbours that separate the two."""
    pools = [sorted(draft.adjacent[end]) for end in (x, y)]
    found: list[Given] = []
    tried = 0
    for size in range(min(max(map(len, pools)), oracle.largest_given) + 1):
        if found and tried >= _ENOUGH_SETS:
            break
        for pool in pools:
            answers = oracle.ask((x, y, given) for given in combinations(pool, size))
            judged = zip(combinations(pool, size), answers, strict=True)
            found += (given for given, answer in judged if answer < 0)
            tried += len(answers)
    return list(dict.fromkeys(found))
