"""Cuts the variables into overlapping cliques, within which LCD can look for separators."""

from itertools import combinations

from exactpgm.budget import Budget
from exactpgm.engines.heuristics.draft import Adjacency, Draft
from exactpgm.engines.heuristics.oracle import Oracle


def join_independence_graph(draft: Draft, oracle: Oracle) -> None:
    """Join the pairs that are dependent given all other variables."""
    answers = oracle.given_all_others() if oracle.size > 1 else None
    if answers is None:
        for node in range(oracle.size):
            for other in _markov_blanket(node, oracle):
                draft.join(node, other)
        return
    for pair, answer in zip(combinations(range(oracle.size), 2), answers, strict=True):
        if answer >= 0:
            draft.join(*pair)


def _markov_blanket(node: int, oracle: Oracle) -> set[int]:
    """The node's neighbours in that graph, found by growing and shrinking a small set (IAMB)."""
    blanket: set[int] = set()
    outside = [other for other in range(oracle.size) if other != node]
    while outside:
        answers = oracle.ask((node, other, blanket) for other in outside)
        if max(answers) < 0:
            break
        if len(blanket) == oracle.largest_given < oracle.size - 2:
            # The set can grow no further, so no node can be ruled out.
            return blanket.union(outside)
        blanket.add(outside.pop(answers.index(max(answers))))
    while blanket:
        members = sorted(blanket)
        answers = oracle.ask((node, other, blanket - {other}) for other in members)
        if min(answers) >= 0:
            break
        blanket.remove(members[answers.index(min(answers))])
    return blanket


def triangulated_cliques(adjacent: Adjacency, budget: Budget) -> list[list[int]]:
    """The maximal cliques after triangulating by least fill-in, with ties broken by name."""
    near = {node: set(others) for node, others in adjacent.items()}

    def fill_in(node: int) -> int:
        budget.check()
        return sum(len(near[node] - near[other]) - 1 for other in near[node])

    fills = {node: fill_in(node) for node in near}
    cliques: list[set[int]] = []
    while near:
        node = min(fills, key=fills.__getitem__)
        others, fill = near.pop(node), fills.pop(node)
        if not any(node in clique and others <= clique for clique in cliques):
            cliques.append(others | {node})
        for other in others:
            near[other] = (near[other] | others) - {other, node}
        for changed in others.union(*(near[other] for other in others if fill)):
            fills[changed] = fill_in(changed)
    return [sorted(clique) for clique in reversed(cliques)]
