"""LCD: learning chain graphs by decomposition (Ma, Xie and Geng 2008).

The PC search runs within each clique of a triangulated independence graph, and once more over the
edges that cliques share. The first separator found for each pair then gives the complexes.
"""

from collections import Counter
from itertools import permutations

from exactpgm.budget import Budget
from exactpgm.engines.heuristics.decomposition import join_independence_graph, triangulated_cliques
from exactpgm.engines.heuristics.draft import Draft, Pair, thin
from exactpgm.engines.heuristics.frame import run_heuristic
from exactpgm.engines.heuristics.oracle import Given, Oracle
from exactpgm.engines.problem import Outcome, Request, TestingProblem


def solve(problem: TestingProblem, request: Request, budget: Budget) -> Outcome:
    return run_heuristic("lcd", _search, problem, request, budget)


def _search(draft: Draft, oracle: Oracle) -> None:
    oracle.budget.report("decomposing the variables")
    join_independence_graph(draft, oracle)
    cliques = triangulated_cliques(draft.adjacent, oracle.budget)
    oracle.budget.report("finding the skeleton")
    separators = _find_skeleton(cliques, draft, oracle)
    oracle.budget.report("finding the complexes")
    for (x, y), given in separators.items():
        draft.vote(x, y, [given], oracle)


def _find_skeleton(cliques: list[list[int]], draft: Draft, oracle: Oracle) -> dict[Pair, Given]:
    separators: dict[Pair, Given] = {}
    shared: Counter[Pair] = Counter()
    for clique in cliques:
        local = {node: set(clique) - {node} for node in clique}
        pairs = [pair for pair in permutations(clique, 2) if not draft.required(*pair)]
        shared.update(pairs)
        for x, y, given in thin(local, pairs, oracle, stable=False):
            separators.setdefault((min(x, y), max(x, y)), given)
            draft.part(x, y)
        for x, y in pairs:
            if x < y and (x, y) not in separators:
                draft.join(x, y)
    overlaps = sorted(pair for pair, count in shared.items() if count > 1)
    for x, y, given in thin(draft.adjacent, overlaps, oracle, stable=False):
        separators[min(x, y), max(x, y)] = given
    return separators
